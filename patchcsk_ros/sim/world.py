"""What the two simulated worlds, of cards and of solids, have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from patchcsk_ros.sim.robot import Robot
from patchcsk_ros.tracking.arrays import Floats, Pixels
from patchcsk_ros.tracking.box import Box

Path = Callable[[float], Floats]  # where in the world, at a time in seconds

FARTHEST = 60.0
AHEAD, LEFT = np.eye(3)[:2]


class Lens(NamedTuple):
    width: int
    height: int
    focal_length: float

    @property
    def matrix(self) -> Floats:
        f = self.focal_length
        return np.array([[f, 0, (self.width - 1) / 2], [0, f, (self.height - 1) / 2], [0, 0, 1]])

    def shows(self, box: Box) -> bool:
        return box.intersection(Box(0, 0, self.width, self.height)).area > 1


@dataclass(frozen=True, eq=False)
class Thing:
    """Its sides are in metres, as the camera first has them before it. `path` is its middle's."""

    picture: Pixels
    width: float
    height: float
    path: Path


class Placed(NamedTuple):
    """`point` is in the optical frame, on the thing's visible surface in the middle of its box.

    The thing's own middle lies `thickness` metres behind that.
    """

    thing: Thing
    box: Box
    point: Floats
    thickness: float = 0.0


class View(ABC):
    """What the camera has before it at one moment. `placed` runs from far to near."""

    placed: list[Placed]

    @abstractmethod
    def picture(self) -> Pixels: ...

    @abstractmethod
    def depth(self, left_out: Thing | None = None) -> Floats:
        """(h, w), in metres along the optical axis."""

    def of(self, thing: Thing) -> Placed | None:
        """None while it is outside the picture."""
        return next((each for each in self.placed if each.thing is thing), None)

    def covered_share(self, thing: Thing, but_for: Iterable[Thing] = ()) -> float:
        """Of its box, by the one box that covers most of it."""
        if not (own := self.of(thing)):
            return 1.0
        things = [each.thing for each in self.placed]
        nearer = (p for p in self.placed[things.index(thing) + 1 :] if p.thing not in but_for)
        return max((own.box.intersection(p.box).area / own.box.area for p in nearer), default=0.0)


class World(ABC):
    @abstractmethod
    def view(self, robot: Robot, seconds: float, hidden: Sequence[Thing] = ()) -> View: ...


def far_to_near(things: Iterable[Thing], seconds: float) -> list[Thing]:
    """By the world's x, so that two things never pass through each other as the camera turns."""
    return sorted(things, key=lambda thing: -thing.path(seconds)[0])
