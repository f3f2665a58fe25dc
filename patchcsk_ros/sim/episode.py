"""A seeded episode for the closed loop: a robot, a stage, and the faults that strike them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from patchcsk_ros.following.settings import ARM, PAN_TILT, FollowerSettings
from patchcsk_ros.sim.card_stage import CardStage
from patchcsk_ros.sim.sensor import Conditions, Noise
from patchcsk_ros.sim.solid_stage import Plot, SolidStage
from patchcsk_ros.sim.stage import SCENE_FAULTS, Pictures, Props, Stage
from patchcsk_ros.sim.world import Thing

SECONDS = 10.0
GRASP_RANGE = 0.1
DEPTH, BOTH, SIZE, SCALE = "depth", "both", "size", "scale"  # what the robot has for a range
_LATENESS = 0.6
_CENTRE_PIXELS, _RANGE_SHARE = 0.3, 0.005  # deviations of a good calibration
_FROZEN_PICTURE = "frozen picture"
# Those that change the camera's `Conditions` for a while, and for how many seconds at most.
_CAMERA_FAULTS: dict[str, tuple[dict[str, Any], float]] = {
    _FROZEN_PICTURE: ({"frozen": True}, 4),
    "outage": ({"paused": True}, 3),
    "long outage": ({"paused": True}, 6),
    "dim light": ({"light": 0.4}, 4),
    "depth holes": ({"depth_image": "holes"}, 4),
    "depth of the wall": ({"depth_image": "wall"}, 4),
    "frozen depth": ({"depth_image": "frozen"}, 4),
    "no depth": ({"depth_image": "none"}, 4),
}
BAD_STAMPS, LATE_FRAMES, RESTART = "bad stamps", "late frames", "restart"
FAULTS = (*_CAMERA_FAULTS, *SCENE_FAULTS, BAD_STAMPS, LATE_FRAMES, RESTART)


class Fault(NamedTuple):
    name: str
    start: float
    end: float


class Setup(NamedTuple):
    """What an episode is given. All that is left empty is drawn from its seed."""

    is_solid: bool = False
    mode: str = ""
    ranging: str = ""
    shape: str = ""
    motion: str = ""
    props: Props | None = None
    is_miscalibrated: bool = True


class Episode:
    stage: Stage[Any]

    def __init__(self, seed: int, faults: Sequence[str] = (), setup: Setup | None = None) -> None:
        self.seed, setup = seed, setup or Setup()
        self._random = random = np.random.default_rng(seed)
        pictures = Pictures(random, setup.props)
        self.rate = int(random.choice([30, 30, 15]))
        self.latency, self.lag = random.uniform(0.02, 0.08), random.uniform(0.03, 0.2)
        self.noise = Noise(
            random.uniform(1, 4), random.uniform(0.002, 0.015), random.uniform(0, 0.006)
        )
        self.has_detector = random.random() < 0.25
        drawn = str(random.choice([DEPTH, DEPTH, BOTH, SIZE, SCALE]))
        self.ranging = setup.ranging or drawn
        has_depth = self.ranging in (DEPTH, BOTH) or any("depth" in name for name in faults)
        self._usual = Conditions(depth_image="sound" if has_depth else "none")
        if setup.is_solid:
            self._set_solids(pictures, setup, may_be_noise_free=_FROZEN_PICTURE not in faults)
        else:
            self.stage = CardStage(random, pictures)
        self.follower = self._follower_settings(setup)
        self.faults = [self._schedule(name) for name in faults]
        self.centre_error = random.normal(0, _CENTRE_PIXELS, 2) * setup.is_miscalibrated
        bias, size_error = random.normal(0, _RANGE_SHARE, 2) * setup.is_miscalibrated
        self.noise = self.noise._replace(depth_bias=bias)
        side = "height" if setup.is_solid and random.random() < 0.5 else "width"
        size = getattr(self.target, side) * (1 + size_error)
        self.known_size = {f"target_{side}": size} if self.ranging in (BOTH, SIZE) else {}

    @classmethod
    def mixed(cls, seed: int, setup: Setup | None = None) -> Episode:
        """With one to three faults, or in one episode of four with none."""
        random = np.random.default_rng([seed, 1])
        return cls(seed, random.choice(FAULTS, random.integers(4), replace=False).tolist(), setup)

    @property
    def target(self) -> Thing:
        target: Thing = self.stage.target
        return target

    @property
    def is_simulated_time(self) -> bool:
        """Only a simulator has no noise, and the nodes are then on its clock."""
        return not self.noise.picture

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

    def hidden(self, seconds: float) -> list[Thing]:
        return [self.target] if self.fault_at(seconds, "vanishing") else []

    def _set_solids(self, pictures: Pictures, setup: Setup, may_be_noise_free: bool) -> None:
        random = self._random
        is_on_a_table = setup.mode == ARM if setup.mode else random.random() < 0.25
        plot = Plot.drawn(random, is_on_a_table, setup.shape, setup.motion)
        self.stage = SolidStage(random, pictures, plot)
        is_noise_free = random.random() < 0.25 and may_be_noise_free
        self.noise = Noise.none() if is_noise_free else self.noise._replace(has_rough_edges=True)

    def _follower_settings(self, setup: Setup) -> FollowerSettings:
        random, stage, has_range = self._random, self.stage, self.ranging != SCALE
        if isinstance(stage, SolidStage) and stage.plot.is_on_a_table:
            return FollowerSettings(enabled=True, mode=ARM, target_range=GRASP_RANGE * has_range)
        is_head = random.random() < 0.2
        if setup.mode == PAN_TILT or (is_head and not setup.mode):
            return FollowerSettings(enabled=True, mode=PAN_TILT)
        if has_range and random.random() < 0.3 and not setup.motion:
            return FollowerSettings(
                enabled=True, target_range=stage.range * random.uniform(0.8, 1.1)
            )
        return FollowerSettings(enabled=True)

    def _schedule(self, name: str) -> Fault:
        random, start = self._random, self._random.uniform(1, 6)
        if name == "long outage":
            return Fault(name, start / 2, start / 2 + random.uniform(5.1, _CAMERA_FAULTS[name][1]))
        if name in SCENE_FAULTS:
            self.stage.add_fault(name, start + 1)
        longest = _CAMERA_FAULTS[name][1] if name in _CAMERA_FAULTS else 3
        return Fault(name, start, start + random.uniform(0.2, longest))
