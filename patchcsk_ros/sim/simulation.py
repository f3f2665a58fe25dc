"""The simulator node's scene: a robot, a target that wanders before it, and what can go wrong."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from patchcsk_ros.following.law import Command
from patchcsk_ros.sim.painting import clutter, texture
from patchcsk_ros.sim.robot import Robot
from patchcsk_ros.sim.scene import FOCAL_LENGTH, HEIGHT, WIDTH
from patchcsk_ros.sim.sensor import Capture, Conditions, Noise, Sensor
from patchcsk_ros.sim.world import Card, Lens, View, Wall
from patchcsk_ros.tracking.arrays import Floats
from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.options import flag

TARGET_WIDTH, _TARGET_HEIGHT = 0.3, 0.25
LENS = Lens(WIDTH, HEIGHT, FOCAL_LENGTH)
_WALL_X = 5.0


@dataclass(frozen=True)
class SimulatorSettings(Conditions):
    covered: bool = flag(False, "Hide the target")
    pole: bool = flag(False, "A pole passes to and fro in front of the target")
    twin: bool = flag(False, "The target's twin passes to and fro behind it")


def _wandering(seconds: float) -> Floats:
    ahead = 1.8 + 0.3 * (1 - math.cos(0.25 * seconds))
    return np.array([ahead, 0.3 * math.cos(0.4 * seconds), 0.2 * math.sin(0.3 * seconds)])


class Simulation:
    def __init__(self) -> None:
        self.robot, self._seconds = Robot(), 0.0
        self._wall = Wall(clutter(2 * WIDTH, 2 * HEIGHT, seed=1), _WALL_X)
        self._sensor = Sensor(LENS, Noise())
        self._target = target = Card(texture(seed=1), TARGET_WIDTH, _TARGET_HEIGHT, _wandering)
        self._extras = {
            "covered": target.beside(
                clutter(160, 120, 2), 0.6, 0.5, lambda _: np.array([-0.1, 0, 0])
            ),
            "pole": target.beside(
                clutter(16, 400, 3), 0.06, 1.5, lambda t: np.array([-0.5, 0.5 * math.sin(t), 0])
            ),
            "twin": target.beside(
                target.picture,
                target.width,
                target.height,
                lambda t: np.array([0.5, 1.2 * math.cos(0.5 * t), 0]),
            ),
        }

    def advance(self, command: Command, seconds: float) -> None:
        self._seconds += seconds
        self.robot.advance(command, seconds)

    def true_box(self) -> Box | None:
        """None while the target is outside the picture."""
        placed = self._view([]).of(self._target)
        return placed.box if placed else None

    def capture(self, settings: SimulatorSettings) -> Capture | None:
        extras = [card for name, card in self._extras.items() if getattr(settings, name)]
        return self._sensor.capture(self._view(extras), self._target, settings)

    def _view(self, extras: list[Card]) -> View:
        return View(LENS, self.robot, self._wall, [self._target, *extras], self._seconds)
