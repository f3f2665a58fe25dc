"""A wheeled base with a pan-tilt head, which follows its commands with a lag."""

from __future__ import annotations

import cmath
import copy
import math
from collections.abc import Callable

import numpy as np

from patchcsk_ros.following.law import Command
from patchcsk_ros.tracking.arrays import Floats

_MOST_TILT = 1.0
_MOMENT = 1e-4


class Robot:
    """The floor is the complex plane: it starts at 0 and faces +x, with +y on its left.

    Panning turns the camera as turning the base does, so one heading stands for both.
    """

    def __init__(self, lag: float = 0.0) -> None:
        self.position, self.heading, self.tilt = 0j, 0.0, 0.0
        self.speed, self._lag = Command(), lag

    def advance(self, command: Command, seconds: float) -> None:
        share = -math.expm1(-seconds / self._lag) if self._lag else 1.0
        self.speed = Command(
            *(v + share * (c - v) for v, c in zip(self.speed, command, strict=True))
        )
        self.heading += self.speed.angular * seconds
        self.tilt = min(max(self.tilt + self.speed.tilt * seconds, -_MOST_TILT), _MOST_TILT)
        self.position += cmath.rect(self.speed.linear * seconds, self.heading)

    def axes(self) -> Floats:
        """(3, 3): the optical frame's right, down and forward as rows, in a world with z up."""
        cos, sin = math.cos(self.heading), math.sin(self.heading)
        level, dip = math.cos(self.tilt), math.sin(self.tilt)
        return np.array(
            [[sin, -cos, 0], [-dip * cos, -dip * sin, -level], [level * cos, level * sin, -dip]]
        )

    def sees(self, point: Floats) -> Floats:
        """A point of the world, in the optical frame."""
        seen: Floats = self.axes() @ (point - (self.position.real, self.position.imag, 0))
        return seen

    def sees_moving(self, path: Callable[[float], Floats], seconds: float) -> Floats:
        """The velocity of a point on its path, as it shows in the optical frame."""
        later = copy.copy(self)
        later.advance(self.speed, _MOMENT)
        return (later.sees(path(seconds + _MOMENT)) - self.sees(path(seconds))) / _MOMENT
