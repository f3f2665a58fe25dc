"""A seeded episode for the closed loop: a robot, a world, and the faults that strike it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import cv2
import numpy as np

from patchcsk_ros.following.settings import PAN_TILT, FollowerSettings
from patchcsk_ros.sim.painting import clutter, texture
from patchcsk_ros.sim.sensor import Conditions, Noise
from patchcsk_ros.sim.world import Card, Lens, Wall
from patchcsk_ros.tracking.arrays import Floats, Pixels

LENS = Lens(320, 240, 260.0)
SECONDS = 10.0
_LATENESS = 0.6
_CENTRE_PIXELS, _RANGE_SHARE = 0.3, 0.005  # deviations of a good calibration
# Those that change the camera's `Conditions` for a while, and for how many seconds at most.
_CAMERA_FAULTS: dict[str, tuple[dict[str, Any], float]] = {
    "frozen picture": ({"frozen": True}, 4),
    "outage": ({"paused": True}, 3),
    "long outage": ({"paused": True}, 6),
    "dim light": ({"light": 0.4}, 4),
    "depth holes": ({"depth_image": "holes"}, 4),
    "depth of the wall": ({"depth_image": "wall"}, 4),
    "frozen depth": ({"depth_image": "frozen"}, 4),
    "no depth": ({"depth_image": "none"}, 4),
}
_SCENE_FAULTS = ("pole", "cover", "look-alike", "twin", "hidden swap", "vanishing")
BAD_STAMPS, LATE_FRAMES, RESTART = "bad stamps", "late frames", "restart"
FAULTS = (*_CAMERA_FAULTS, *_SCENE_FAULTS, BAD_STAMPS, LATE_FRAMES, RESTART)


class Props(NamedTuple):
    """Pictures to build worlds from, such as crops of real video."""

    walls: Sequence[Pixels]
    things: Sequence[Pixels]


class Fault(NamedTuple):
    name: str
    start: float
    end: float


class Episode:
    """All that is not given is drawn from the seed."""

    def __init__(
        self,
        seed: int,
        faults: Sequence[str] = (),
        props: Props | None = None,
        is_miscalibrated: bool = True,
    ) -> None:
        self.seed, self._props = seed, props
        self._random = random = np.random.default_rng(seed)
        self._unused = random.permutation(len(props.things)).tolist() if props else []
        self.rate = int(random.choice([30, 30, 15]))
        self.latency, self.lag = random.uniform(0.02, 0.08), random.uniform(0.03, 0.2)
        self.noise = Noise(
            random.uniform(1, 4), random.uniform(0.002, 0.015), random.uniform(0, 0.006)
        )
        self.has_detector = random.random() < 0.25
        ranging = str(random.choice(["depth", "depth", "both", "width", "scale"]))
        has_depth = ranging in ("depth", "both") or any("depth" in name for name in faults)
        self._usual = Conditions(depth_image="sound" if has_depth else "none")
        self._build_world()
        self.target_width = self.target.width if ranging in ("both", "width") else 0.0
        self.follower = FollowerSettings(enabled=True)
        if random.random() < 0.2:
            self.follower = replace(self.follower, mode=PAN_TILT)
        elif ranging != "scale" and random.random() < 0.3:
            self.follower = replace(
                self.follower, target_range=self._range * random.uniform(0.8, 1.1)
            )
        self.faults = [self._schedule(name) for name in faults]
        self.centre_error = random.normal(0, _CENTRE_PIXELS, 2) * is_miscalibrated
        bias, width_error = random.normal(0, _RANGE_SHARE, 2) * is_miscalibrated
        self.noise = self.noise._replace(depth_bias=bias)
        self.target_width *= 1 + width_error

    @classmethod
    def mixed(cls, seed: int, props: Props | None = None) -> Episode:
        """With one to three faults, or in one episode of four with none."""
        random = np.random.default_rng([seed, 1])
        return cls(seed, random.choice(FAULTS, random.integers(4), replace=False).tolist(), props)

    def fault_at(self, seconds: float, name: str) -> Fault | None:
        return next((f for f in self.faults if f.name == name and f.start <= seconds < f.end), None)

    def conditions(self, seconds: float) -> Conditions:
        conditions = self._usual
        for name, (changes, _) in _CAMERA_FAULTS.items():
            if self.fault_at(seconds, name):
                conditions = replace(conditions, **changes)
        return conditions

    def delay(self, seconds: float) -> float:
        """From a frame's capture to its answer."""
        return self.latency + _LATENESS * bool(self.fault_at(seconds, LATE_FRAMES))

    def reaches_the_tracker(self, seconds: float) -> bool:
        """Whether it gets a picture of this moment. The last late frames are overtaken."""
        conditions, late = self.conditions(seconds), self.fault_at(seconds, LATE_FRAMES)
        return not (
            conditions.paused or conditions.frozen or (late and late.end - seconds < _LATENESS)
        )

    def cards(self, seconds: float) -> list[Card]:
        is_gone = self.fault_at(seconds, "vanishing") is not None
        return [*([] if is_gone else [self.target]), self.bystander, *self._others]

    def _build_world(self) -> None:
        random = self._random
        self._range, is_by_the_wall = random.uniform(1.3, 2.4), random.random() < 0.25
        # Slowly enough for a robot with the default limits to keep up.
        speeds = random.uniform(0, [0.02 if is_by_the_wall else 0.15, 0.35, 0.06])
        rates = random.uniform(0.35, 1.0, 3)
        reach, phases = speeds / rates, random.uniform(0, math.tau, 3)
        start = np.array([self._range, random.uniform(-0.3, 0.3), random.uniform(-0.1, 0.1)])
        middle = start - reach * np.sin(phases)
        picture, side = self._thing(), self._range * random.uniform(0.13, 0.24)
        stretch = math.sqrt(min(max(picture.shape[1] / picture.shape[0], 0.4), 2.5))
        sides = side * stretch, side / stretch
        self.target = Card(picture, *sides, lambda t: middle + reach * np.sin(rates * t + phases))
        behind = random.uniform(0.08, 0.2) if is_by_the_wall else random.uniform(0.8, 3)
        self.wall = Wall(self._backdrop(), float(middle[0] + reach[0] + behind))
        self._room = behind
        place = np.array(
            [self.wall.x - 0.02, middle[1] + random.choice([-0.5, 0.5]), 0.25 * self.wall.x]
        )
        self.bystander = Card(self._thing(), side, side, lambda _: place)
        self.lookalikes: list[Card] = []
        self.twins: list[Card] = []
        self._others: list[Card] = []

    def _schedule(self, name: str) -> Fault:
        random, start = self._random, self._random.uniform(1, 6)
        if name == "long outage":
            return Fault(name, start / 2, start / 2 + random.uniform(5.1, _CAMERA_FAULTS[name][1]))
        if name in _SCENE_FAULTS:
            self._stage(name, start + 1)
        longest = _CAMERA_FAULTS[name][1] if name in _CAMERA_FAULTS else 3
        return Fault(name, start, start + random.uniform(0.2, longest))

    def _stage(self, name: str, at: float) -> None:
        """Adds the cards of a fault, which cross the line of sight at about `at`."""
        random, target = self._random, self.target
        sides = target.width, target.height
        in_front = -random.uniform(0.15, 0.5)
        anywhere = (
            in_front if random.random() < 0.5 else random.uniform(0.3, 0.7) * min(self._room, 1)
        )
        if name == "pole":
            self._pass(self._thing(), target.width * random.uniform(0.15, 0.5), 2, in_front, at)
        elif name == "cover":
            cover, larger = self._thing(), random.uniform(1.1, 2)
            self._pass(cover, larger * target.width, larger * target.height, in_front, at)
        elif name == "look-alike":
            self.lookalikes.append(self._pass(self._alike(), *sides, anywhere, at))
        elif name == "twin":
            self.twins.append(self._pass(target.picture, *sides, anywhere, at))
        elif name == "hidden swap":
            self._pass(self._thing(), 3 * target.width, 1.5 * target.height, -0.5, at)
            self.twins.append(self._pass(target.picture, *sides, -0.05, at))

    def _pass(self, picture: Pixels, width: float, height: float, behind: float, at: float) -> Card:
        speed = self._random.choice([-1, 1]) * self._random.uniform(0.25, 0.9)
        higher = self.target.height * self._random.uniform(-0.15, 0.15)
        # Clear of the target on the first frame, where a user would draw the box.
        at = max(at, (width + self.target.width + 0.3) / abs(speed))

        def offset(seconds: float) -> Floats:
            return np.array([behind, speed * (seconds - at), higher])

        self._others.append(self.target.beside(picture, width, height, offset))
        return self._others[-1]

    def _thing(self) -> Pixels:
        if not self._props:
            large = texture(int(self._random.integers(10**6)))
            small: Pixels = cv2.resize(large, (96, 96), interpolation=cv2.INTER_AREA)
            return small
        return self._props.things[int(self._unused.pop())]

    def _alike(self) -> Pixels:
        """The same colours and the same kind of pattern, but another picture."""
        halves = np.array_split(self.target.picture[::-1], 2, axis=1)
        return np.hstack(halves[::-1])

    def _backdrop(self) -> Pixels:
        if self._props:
            return self._props.walls[self._random.integers(len(self._props.walls))]
        return clutter(2 * LENS.width, LENS.height + 80, int(self._random.integers(10**6)))
