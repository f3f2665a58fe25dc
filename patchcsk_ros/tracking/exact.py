"""Functions with the same last bit everywhere. Those of `math` follow the C library."""

from __future__ import annotations

from collections.abc import Callable

from patchcsk_ros.tracking import kernels

exp: Callable[[float], float] = kernels.exp
log: Callable[[float], float] = kernels.log
hypot: Callable[[float, float], float] = kernels.hypot
cos_and_sin: Callable[[float], tuple[float, float]] = kernels.cos_and_sin


def length(way: complex) -> float:
    return hypot(way.real, way.imag)


def square(value: float) -> float:
    return value * value


def sigmoid(log_odds: float) -> float:
    return 1 / (1 + exp(-log_odds))


def rate_over(seconds: float, time_constant: float) -> float:
    """The share by which a running mean moves in so many seconds."""
    return 1 - exp(-seconds / time_constant)
