"""Undoing lens distortion for one point.

OpenCV does not say when its inverse has failed, so each ray is projected back.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from patchcsk_ros.tracking.arrays import Floats

_TOLERANCE = 1e-6  # at a focal length of 1
_UNTIL_EXACT = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 500, 1e-10
_UNIT, _NOWHERE = np.eye(3), np.zeros(3)
_undistort = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)  # renamed in OpenCV 5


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
        point, lens = np.array([[[x, y]]]), _padded(coefficients, 12)
        x, y = (
            _undistort(point, _UNIT, lens, R=_UNIT, P=_UNIT, criteria=_UNTIL_EXACT).ravel().tolist()
        )
        _check(cv2.projectPoints(np.array([[x, y, 1]]), _NOWHERE, _NOWHERE, _UNIT, lens)[0], point)
    return Vector(x, y, 1.0).times(1 / math.hypot(x, y, 1))


def fisheye_ray(seen: complex, coefficients: Sequence[float]) -> Vector:
    """As `pinhole_ray`, for the equidistant model, in which distance from the axis is an angle."""
    # OpenCV stops at a right angle to the axis. So it is given the same lens for half the angles.
    point = np.array([[[seen.real, seen.imag]]]) / 2
    lens = _padded(coefficients, 4) * 4.0 ** np.arange(1, 5)
    halved = cv2.fisheye.undistortPoints(point, _UNIT, lens)
    _check(cv2.fisheye.distortPoints(halved, _UNIT, lens), point)
    x, y = halved.ravel().tolist()
    squared = x * x + y * y  # the tangent of half the angle, squared
    return Vector(2 * x, 2 * y, 1 - squared).times(1 / (1 + squared))


def _padded(coefficients: Sequence[float], count: int) -> Floats:
    return np.array([*coefficients, *[0.0] * count][:count])


def _check(landed: Floats, wanted: Floats) -> None:
    if not np.abs(landed - wanted).max() < _TOLERANCE:
        raise ValueError(
            "the target lies outside the part of the image that the calibration covers"
        )
