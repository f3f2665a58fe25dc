"""The simulator node's scene: a robot, a target that wanders before it, and what can go wrong."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from patchcsk_ros.following.law import Command
from patchcsk_ros.options import choice, flag, number
from patchcsk_ros.sim import shapes
from patchcsk_ros.sim.cards import CardWorld, Wall
from patchcsk_ros.sim.painting import clutter, texture
from patchcsk_ros.sim.robot import Robot
from patchcsk_ros.sim.scene import FOCAL_LENGTH, HEIGHT, WIDTH
from patchcsk_ros.sim.sensor import Capture, Conditions, Noise, Sensor
from patchcsk_ros.sim.solids import Solid, SolidWorld, board, rotation
from patchcsk_ros.sim.stage import beside
from patchcsk_ros.sim.world import Lens, Thing, World
from patchcsk_ros.tracking.arrays import Floats
from patchcsk_ros.tracking.box import Box

TARGET_WIDTH, _TARGET_HEIGHT = 0.3, 0.25
LENS = Lens(WIDTH, HEIGHT, FOCAL_LENGTH)
SOLID = "solid"
_WALL_X = 5.0
_ROOM = np.array([-5, -5, -0.6]), np.array([_WALL_X, 5, 3])
_LIGHT = np.array([1, -0.5, -0.8])


@dataclass(frozen=True)
class SimulatorSettings(Conditions):
    world: str = choice(
        "Flat cards, or solids, which need MuJoCo; fixed at start-up", "cards", SOLID
    )
    noisy: bool = flag(True, "Whether picture and depth have noise; fixed at start-up")
    real_time_factor: float = number(
        1.0, "How fast simulated time runs, with use_sim_time; fixed at start-up", 0.01, 10
    )
    covered: bool = flag(False, "Hide the target")
    pole: bool = flag(False, "A pole passes to and fro in front of the target")
    twin: bool = flag(False, "The target's twin passes to and fro behind it")


class _Cast(NamedTuple):
    """The target, and each extra under the name of the setting that shows it."""

    target: Thing
    covered: Thing
    pole: Thing
    twin: Thing


def _wandering(seconds: float) -> Floats:
    ahead = 1.8 + 0.3 * (1 - math.cos(0.25 * seconds))
    return np.array([ahead, 0.3 * math.cos(0.4 * seconds), 0.2 * math.sin(0.3 * seconds)])


def _cards() -> _Cast:
    target = Thing(texture(seed=1), TARGET_WIDTH, _TARGET_HEIGHT, _wandering)
    cover = replace(target, picture=clutter(160, 120, 2), width=0.6, height=0.5)
    pole = replace(target, picture=clutter(16, 400, 3), width=0.06, height=1.5)
    return _Cast(
        target,
        beside(target, cover, lambda _: np.array([-0.3, 0, 0])),
        beside(target, pole, lambda t: np.array([-0.5, 0.5 * math.sin(t), 0])),
        beside(target, target, lambda t: np.array([0.5, 1.2 * math.cos(0.5 * t), 0])),
    )


def _parcel(card: Thing) -> Solid:
    """It turns to and fro, by up to 35 degrees."""
    picture = np.hstack([texture(seed) for seed in range(1, 1 + shapes.PANELS)])
    shape = shapes.cuboid(card.width, card.width, card.height)
    sides = card.width, card.height
    return Solid(picture, *sides, card.path, shape, lambda t: rotation(0.6 * math.sin(0.3 * t)))


class Simulation:
    _world: World

    def __init__(self, settings: SimulatorSettings | None = None) -> None:
        """Raises ValueError for a solid world where MuJoCo is missing."""
        settings = settings or SimulatorSettings()
        self.robot, self.seconds = Robot(), 0.0
        noise = Noise(has_rough_edges=settings.world == SOLID) if settings.noisy else Noise.none()
        self._sensor, self._cast = Sensor(LENS, noise), _cards()
        walls = clutter(2 * WIDTH, 2 * HEIGHT, seed=1)
        if settings.world == SOLID:
            target, cover, pole, twin = self._cast
            solids = _parcel(target), board(cover), board(pole), _parcel(twin)
            room = Solid(walls, 0, 0, lambda _: np.zeros(3), shapes.room(*_ROOM, tile=10))
            self._cast, self._world = _Cast(*solids), SolidWorld(LENS, room, _LIGHT, solids)
        else:
            self._world = CardWorld(LENS, Wall(walls, _WALL_X), self._cast)

    def advance(self, command: Command, seconds: float) -> None:
        self.seconds += seconds
        self.robot.advance(command, seconds)

    def true_box(self) -> Box | None:
        """None while the target is outside the picture."""
        placed = self._world.view(self.robot, self.seconds, self._cast[1:]).of(self._cast.target)
        return placed.box if placed else None

    def capture(self, settings: SimulatorSettings) -> Capture | None:
        extras = zip(_Cast._fields[1:], self._cast[1:], strict=True)
        hidden = [thing for name, thing in extras if not getattr(settings, name)]
        view = self._world.view(self.robot, self.seconds, hidden)
        return self._sensor.capture(view, self._cast.target, settings)
