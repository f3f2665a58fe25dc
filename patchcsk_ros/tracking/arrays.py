"""Names for the array types that the tracker passes around."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
# In quotes, because NumPy 1.21 cannot subscript its number types.
Floats: TypeAlias = "NDArray[np.floating[Any]]"
Spectra: TypeAlias = "NDArray[np.complexfloating[Any, Any]]"
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]
