"""Names for the array types that the tracker passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
Floats = NDArray[np.floating[Any]]
Spectra = NDArray[np.complexfloating[Any, Any]]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]
