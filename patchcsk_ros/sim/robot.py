"""A camera that a base, a head or an arm moves as commanded, with a lag."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable

import numpy as np

from patchcsk_ros.following.law import Command
from patchcsk_ros.tracking.arrays import Floats

_MOST_TILT = 1.0
_MOMENT = 1e-4


class Robot:
    """It starts at the origin and faces +x, with +y on its left and +z above.

    Panning turns the camera as turning the base does, so one heading stands for both.
    """

    def __init__(self, lag: float = 0.0) -> None:
        self.position: Floats = np.zeros(3)
        self.heading = self.tilt = self.roll = 0.0
        self.speed, self._lag = Command(), lag

    def advance(self, command: Command, seconds: float) -> None:
        share = -math.expm1(-seconds / self._lag) if self._lag else 1.0
        self.speed = speed = Command(
            *(v + share * (c - v) for v, c in zip(self.speed, command, strict=True))
        )
        self.heading += speed.angular * seconds
        self.tilt = min(max(self.tilt + speed.tilt * seconds, -_MOST_TILT), _MOST_TILT)
        self.roll += speed.roll * seconds
        self.position = self.position + speed.translation @ self.axes() * seconds

    def axes(self) -> Floats:
        """(3, 3): the optical frame's right, down and forward as rows."""
        cos, sin = math.cos(self.heading), math.sin(self.heading)
        level, dip = math.cos(self.tilt), math.sin(self.tilt)
        along, across = math.cos(self.roll), math.sin(self.roll)
        unrolled = [
            [sin, -cos, 0],
            [-dip * cos, -dip * sin, -level],
            [level * cos, level * sin, -dip],
        ]
        axes: Floats = np.array([[along, across, 0], [-across, along, 0], [0, 0, 1]]) @ unrolled
        return axes

    def sees(self, point: Floats) -> Floats:
        """A point of the world, or rows of them, in the optical frame."""
        seen: Floats = (point - self.position) @ self.axes().T
        return seen

    def sees_moving(self, path: Callable[[float], Floats], seconds: float) -> Floats:
        """The velocity of a point on its path, as it shows in the optical frame."""
        later = copy.copy(self)
        later.advance(self.speed, _MOMENT)
        return (later.sees(path(seconds + _MOMENT)) - self.sees(path(seconds))) / _MOMENT
