"""A scene is a run of shots."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from patchcsk_ros.tracking.arrays import Pixels
from patchcsk_ros.tracking.box import MIN_SIDE, Box


class Shot(NamedTuple):
    """`box` is around the whole target, and None if that is absent."""

    pixels: Pixels
    seconds: float
    box: Box | None
    hidden: float = 0.0  # the share of the target, as far as it is known

    @property
    def can_start(self) -> bool:
        inside = self.box and self.box.intersection(Box(0, 0, *self.pixels.shape[1::-1]))
        return bool(inside and min(inside[2:]) > MIN_SIDE + 1)

    def truth_for(self, reported: Box | None) -> Box | None:
        """For a target that is mostly hidden, both a box on it and silence are right."""
        return self.box if self.hidden < (0.95 if reported else 0.6) else None


Shots = Iterator[Shot]
