import sys
from pathlib import Path

# At the end, so that an installed patchcsk_ros is still the one that is tested.
sys.path.append(str(Path(__file__).parents[2]))
