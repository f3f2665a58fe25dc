import sys

from patchcsk_ros.cli.main import main

sys.exit(main())
