"""The functions of `math` whose last bit would depend on the C library, or on the processor."""

from typing import Any

import cython

from patchcsk_ros.tracking.kernels.elementary import cosine, exponential, logarithm, sine

_TURN = 6.283185307179586


def exp(x: cython.double) -> Any:
    return exponential(x)


def log(x: cython.double) -> Any:
    if not x > 0:
        raise ValueError(f"{x} has no logarithm")
    return logarithm(x)


def cos(radians: cython.double) -> Any:
    return cosine(radians / _TURN)


def sin(radians: cython.double) -> Any:
    return sine(radians / _TURN)
