"""Undoing lens distortion for one point.

OpenCV's inverse stops after five steps, pixels short in the corners of a wide lens, and does not
say when it has failed.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

_TOLERANCE = 1e-9
_NUDGE = 1e-6
_MAX_STEPS = 30


class Vector(NamedTuple):
    """In the optical frame: x right, y down, z forward."""

    x: float
    y: float
    z: float

    def times(self, factor: float) -> Vector:
        return Vector(self.x * factor, self.y * factor, self.z * factor)


def pinhole_ray(seen: complex, coefficients: Sequence[float]) -> Vector:
    """The unit ray that lands on `seen`, which is x + iy at a focal length of 1."""
    k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4 = [*coefficients, *[0.0] * 12][:12]

    def distort(point: complex) -> complex:
        x, y = point.real, point.imag
        r2 = x * x + y * y
        radial = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))
        return complex(
            x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x) + r2 * (s1 + s2 * r2),
            y * radial + 2 * p2 * x * y + p1 * (r2 + 2 * y * y) + r2 * (s3 + s4 * r2),
        )

    point = _invert(distort, seen)
    return Vector(point.real, point.imag, 1.0).times(1 / math.hypot(abs(point), 1))


def fisheye_ray(seen: complex, coefficients: Sequence[float]) -> Vector:
    """As `pinhole_ray`, for the equidistant model, in which distance from the axis is an angle."""
    k1, k2, k3, k4 = [*coefficients, *[0.0] * 4][:4]

    def distort(point: complex) -> complex:
        a2 = abs(point) ** 2
        return point * (1 + a2 * (k1 + a2 * (k2 + a2 * (k3 + a2 * k4))))

    point = _invert(distort, seen)
    angle = abs(point)
    sideways = point * (math.sin(angle) / angle if angle else 1)
    return Vector(sideways.real, sideways.imag, math.cos(angle))


def _invert(distort: Callable[[complex], complex], seen: complex) -> complex:
    """Newton's method. Raises ValueError beyond the radius at which the model folds back."""
    point = seen
    for _ in range(_MAX_STEPS):
        landed = distort(point)
        along_x = (distort(point + _NUDGE) - landed) / _NUDGE
        along_y = (distort(point + _NUDGE * 1j) - landed) / _NUDGE
        determinant = _cross(along_x, along_y)
        if not (determinant > 0 and along_x.real > 0):
            break
        miss = seen - landed
        if abs(miss) < _TOLERANCE:
            return point
        point += complex(_cross(miss, along_y), _cross(along_x, miss)) / determinant
    raise ValueError("the target lies outside the part of the image that the calibration covers")


def _cross(a: complex, b: complex) -> float:
    return a.real * b.imag - a.imag * b.real
