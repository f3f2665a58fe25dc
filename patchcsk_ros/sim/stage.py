"""What an episode shows: a target, a bystander, and the things that pass by as faults."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Generic, NamedTuple, TypeVar

import cv2
import numpy as np

from patchcsk_ros.sim.painting import clutter, texture
from patchcsk_ros.sim.world import AHEAD, LEFT, Lens, Path, Thing, World
from patchcsk_ros.tracking.arrays import Floats, Pixels

LENS = Lens(320, 240, 260.0)
SCENE_FAULTS = ("pole", "cover", "look-alike", "twin", "hidden swap", "vanishing")

ThingT = TypeVar("ThingT", bound=Thing)


class Props(NamedTuple):
    """Pictures to build worlds from, such as crops of real video."""

    walls: Sequence[Pixels]
    things: Sequence[Pixels]


class Pictures:
    """Generated ones, or the props. No thing's picture is given out twice."""

    def __init__(self, random: np.random.Generator, props: Props | None) -> None:
        self._random, self._props = random, props
        self._unused = random.permutation(len(props.things)).tolist() if props else []

    def thing(self) -> Pixels:
        if not self._props:
            large = texture(int(self._random.integers(10**6)))
            small: Pixels = cv2.resize(large, (96, 96), interpolation=cv2.INTER_AREA)
            return small
        return self._props.things[int(self._unused.pop())]

    def wall(self) -> Pixels:
        if self._props:
            return self._props.walls[self._random.integers(len(self._props.walls))]
        return clutter(2 * LENS.width, LENS.height + 80, int(self._random.integers(10**6)))


class Stage(ABC, Generic[ThingT]):
    target: ThingT
    bystander: ThingT
    range: float  # to the target, at the start
    _free_behind: float  # metres between the target and the wall
    _unit = 1.0  # faults are laid out for a room, and shrink by this on a table

    def __init__(self, random: np.random.Generator, pictures: Pictures) -> None:
        self._random, self._pictures = random, pictures
        self.lookalikes: list[ThingT] = []
        self.twins: list[ThingT] = []
        self._passing: list[ThingT] = []

    @abstractmethod
    def world(self) -> World: ...

    @abstractmethod
    def _screen(self, picture: Pixels, width: float, height: float) -> ThingT:
        """A flat thing that faces the camera. Its path is still to be given."""

    def is_turning(self, seconds: float) -> bool:
        """Whether the target shows the camera another side than a moment before."""
        return False

    def _clear_of_the_target(self, thing: ThingT, offset: Floats) -> Floats:
        return offset

    def add_fault(self, name: str, at: float) -> None:
        """Adds the things of a fault, which cross the line of sight at about `at`."""
        random, target, pictures = self._random, self.target, self._pictures
        in_front = -random.uniform(0.15, 0.5)
        free = min(self._free_behind / self._unit, 1)
        anywhere = in_front if random.random() < 0.5 else random.uniform(0.3, 0.7) * free
        if name == "pole":
            picture, width = pictures.thing(), target.width * random.uniform(0.15, 0.5)
            self._pass(self._screen(picture, width, 2 * self._unit), in_front, at)
        elif name == "cover":
            picture, larger = pictures.thing(), random.uniform(1.1, 2)
            cover = self._screen(picture, larger * target.width, larger * target.height)
            self._pass(cover, in_front, at)
        elif name == "look-alike":
            # The same colours and the same kind of pattern, but another picture.
            picture = np.hstack(np.array_split(target.picture[::-1], 2, axis=1)[::-1])
            self.lookalikes.append(self._pass(replace(target, picture=picture), anywhere, at))
        elif name == "twin":
            self.twins.append(self._pass(target, anywhere, at))
        elif name == "hidden swap":
            cover = self._screen(pictures.thing(), 3 * target.width, 1.5 * target.height)
            self._pass(cover, -0.5, at)
            self.twins.append(self._pass(target, -0.05, at))

    def _pass(self, thing: ThingT, behind: float, at: float) -> ThingT:
        random, target, unit = self._random, self.target, self._unit
        speed = unit * random.choice([-1, 1]) * random.uniform(0.25, 0.9)
        higher = target.height * random.uniform(-0.15, 0.15)
        # Clear of the target on the first frame, where a user would draw the box.
        at = max(at, (thing.width + target.width + 0.3 * unit) / abs(speed))
        nearest = self._clear_of_the_target(thing, np.array([unit * behind, 0, higher]))
        self._passing.append(beside(target, thing, lambda t: nearest + speed * (t - at) * LEFT))
        return self._passing[-1]


def beside(target: Thing, thing: ThingT, offset: Path) -> ThingT:
    """A copy of `thing`, whose path is the target's plus an offset."""
    return replace(thing, path=lambda seconds: target.path(seconds) + offset(seconds))


def wandering(
    random: np.random.Generator, distance: float, fastest: Sequence[float]
) -> tuple[Path, Floats]:
    """A path that starts about so far ahead, and the middle of its far end."""
    speeds, rates = random.uniform(0, fastest), random.uniform(0.35, 1.0, 3)
    reach, phases = speeds / rates, random.uniform(0, 2 * np.pi, 3)
    start = np.array([distance, random.uniform(-0.3, 0.3), random.uniform(-0.1, 0.1)])
    middle = start - reach * np.sin(phases)
    return (lambda t: middle + reach * np.sin(rates * t + phases)), middle + reach[0] * AHEAD
