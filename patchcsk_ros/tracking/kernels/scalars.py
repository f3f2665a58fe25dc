"""The functions of `math` whose last bit would depend on the C library, or on the processor."""

from typing import Any

import cython

from patchcsk_ros.tracking.kernels.elementary import cosine, exponential, logarithm, sine
from patchcsk_ros.tracking.kernels.primitives import sqrt

_TURN = 6.283185307179586


def exp(x: cython.double) -> Any:
    return exponential(x)


def log(x: cython.double) -> Any:
    if not x > 0:
        raise ValueError(f"{x} has no logarithm")
    return logarithm(x)


def cos_and_sin(radians: cython.double) -> Any:
    return (1.0, 0.0) if radians == 0 else (cosine(radians / _TURN), sine(radians / _TURN))


def hypot(x: cython.double, y: cython.double) -> Any:
    return sqrt(x * x + y * y)
