"""Undoing lens distortion for one point, by OpenCV's models.

OpenCV's own inverses give other last bits in each version, and do not say when they have failed.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from patchcsk_ros.tracking.exact import cos_and_sin, hypot, length

_CONVERGED, _TOLERANCE = 1e-10, 1e-6  # at a focal length of 1
_MOST_STEPS = 500
_NOT_COVERED = "the target lies outside the part of the image that the calibration covers"


class Vector(NamedTuple):
    """In the optical frame: x right, y down, z forward."""

    x: float
    y: float
    z: float

    def times(self, factor: float) -> Vector:
        return Vector(self.x * factor, self.y * factor, self.z * factor)


def pinhole_ray(seen: complex, coefficients: Sequence[float]) -> Vector:
    """The unit ray that lands on `seen`, which is x + iy at a focal length of 1."""
    x, y = seen.real, seen.imag
    if any(coefficients):
        x, y = _undistorted(x, y, coefficients)
    return Vector(x, y, 1.0).times(1 / hypot(hypot(x, y), 1))


def fisheye_ray(seen: complex, coefficients: Sequence[float]) -> Vector:
    """As `pinhole_ray`, for the equidistant model, in which distance from the axis is an angle."""
    k1, k2, k3, k4 = _padded(coefficients, 4)
    angle = radius = length(seen)
    for _ in range(_MOST_STEPS):  # Newton's method
        a2 = angle * angle
        miss = angle * (1 + a2 * (k1 + a2 * (k2 + a2 * (k3 + a2 * k4)))) - radius
        slope = 1 + a2 * (3 * k1 + a2 * (5 * k2 + a2 * (7 * k3 + a2 * 9 * k4)))
        if abs(miss) < _CONVERGED or not slope > 0:  # the model folds back where it falls
            break
        angle -= miss / slope
    if not (abs(miss) < _TOLERANCE and 0 <= angle < math.pi):
        raise ValueError(_NOT_COVERED)
    cos, sin = cos_and_sin(angle)
    outward = sin / radius if radius else 0.0
    return Vector(seen.real * outward, seen.imag * outward, cos)


def _undistorted(u: float, v: float, coefficients: Sequence[float]) -> tuple[float, float]:
    """By fixed-point iteration, which cannot settle where the model has folded back."""
    k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4 = _padded(coefficients, 12)
    x, y = u, v
    for _ in range(_MOST_STEPS):
        r2 = x * x + y * y
        gain = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))
        right = 2 * p1 * x * y + p2 * (r2 + 2 * x * x) + r2 * (s1 + r2 * s2)
        down = 2 * p2 * x * y + p1 * (r2 + 2 * y * y) + r2 * (s3 + r2 * s4)
        miss = abs(x * gain + right - u) + abs(y * gain + down - v)
        if miss < _CONVERGED or not gain > 0:
            break
        x, y = (u - right) / gain, (v - down) / gain
    if not (miss < _TOLERANCE and gain > 0):
        raise ValueError(_NOT_COVERED)
    return x, y


def _padded(coefficients: Sequence[float], count: int) -> list[float]:
    return [*coefficients, *[0.0] * count][:count]
