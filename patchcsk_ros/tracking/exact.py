"""Functions with the same last bit everywhere. Those of `math` follow the C library."""

from __future__ import annotations

import math

from patchcsk_ros.tracking import kernels


def exp(x: float) -> float:
    return float(kernels.exp(x))


def log(x: float) -> float:
    return float(kernels.log(x))


def cosine(radians: float) -> float:
    return float(kernels.cos(radians)) if radians else 1.0


def sine(radians: float) -> float:
    return float(kernels.sin(radians)) if radians else 0.0


def cos_and_sin(radians: float) -> tuple[float, float]:
    return cosine(radians), sine(radians)


def hypot(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


def length(way: complex) -> float:
    return hypot(way.real, way.imag)


def square(value: float) -> float:
    return value * value


def sigmoid(log_odds: float) -> float:
    return 1 / (1 + exp(-log_odds))


def rate_over(seconds: float, time_constant: float) -> float:
    """The share by which a running mean moves in so many seconds."""
    return 1 - exp(-seconds / time_constant)
