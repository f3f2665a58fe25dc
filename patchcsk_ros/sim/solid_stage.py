"""A solid target that wanders, turns, tips, rounds a corner or is circled, in a room or on a table.

The world's axes are the camera's at the start. So a camera that looks down at a table has a tilted
room before it, and one that is carried round its target sees the room turn.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from patchcsk_ros.sim import shapes
from patchcsk_ros.sim.solids import Solid, SolidWorld, board, rotation
from patchcsk_ros.sim.stage import LENS, Pictures, Stage, wandering
from patchcsk_ros.sim.world import AHEAD, Path, Thing, World
from patchcsk_ros.tracking.arrays import Floats, Pixels

BOX, CYLINDER, LUMP, FIGURE = SHAPES = "box", "cylinder", "lump", "figure"
STILL, WANDERS, TURNS, TIPS, CORNER, CIRCLED = MOTIONS = (
    "still",
    "wanders",
    "turns",
    "tips",
    "corner",
    "circled",
)
TABLE_RANGE, _TABLE_SIDE = 0.6, 0.05
_ROOM_SIDE = 7.0
_PANEL_PIXELS = 96


class Plot(NamedTuple):
    """What the target is and does."""

    shape: str
    motion: str
    is_printed: bool
    is_on_a_table: bool = False

    @classmethod
    def drawn(
        cls, random: np.random.Generator, is_on_a_table: bool, shape: str = "", motion: str = ""
    ) -> Plot:
        """A figure neither tips nor stands on a table."""
        drawn = str(random.choice(SHAPES[:-1] if is_on_a_table or motion == TIPS else SHAPES))
        shape, motions = shape or drawn, [STILL, TURNS, CIRCLED]
        if not is_on_a_table:
            motions = [WANDERS, TURNS, TURNS, CORNER, CIRCLED, TURNS if shape == FIGURE else TIPS]
        drawn = str(random.choice(motions))
        return cls(shape, motion or drawn, random.random() < 0.7, is_on_a_table)


class SolidStage(Stage[Solid]):
    def __init__(self, random: np.random.Generator, pictures: Pictures, plot: Plot) -> None:
        super().__init__(random, pictures)
        self.plot = plot
        if plot.is_on_a_table:
            self._unit, self._dip = 0.15, random.uniform(0.3, 1.3)
            self.range, sides = TABLE_RANGE, _TABLE_SIDE * random.uniform(0.85, 1.15, 3)
        elif plot.shape == FIGURE:
            self._dip, self.range = 0.0, random.uniform(2.6, 3.6)
            sides = random.uniform(1.5, 1.9) * np.array([0.3, 0.3, 1])
        else:
            self._dip, self.range = 0.0, random.uniform(1.3, 2.4)
            sides = self.range * random.uniform(0.13, 0.22) * random.uniform(0.75, 1.3, 3)
        shape, picture = self._shape(*sides.tolist()), self._picture()
        self._radius = float(math.hypot(*sides[:2]) / 2)
        self._angle = self._turning()
        start = self._start(sides[2])
        self._free_behind = _ROOM_SIDE * self._unit
        path = self._path(start)
        yaw = random.uniform(0, math.tau) if random.random() < 0.5 else 0.0
        yaw = math.pi if plot.motion == CORNER else yaw
        self.target = _measured(Solid(picture, 0, 0, path, shape, lambda t: self._attitude(t, yaw)))
        self._furnish(start, float(sides[2]))

    def world(self) -> World:
        solids = [self.target, self.bystander, *self._passing]
        return SolidWorld(LENS, self._room, self._light, solids)

    def is_turning(self, seconds: float) -> bool:
        return self._angle(seconds) != self._angle(seconds - 0.01)

    def _shape(self, length: float, width: float, height: float) -> shapes.Shape:
        if self.plot.shape == BOX:
            return shapes.cuboid(length, width, height)
        if self.plot.shape == CYLINDER:
            return shapes.cylinder(width, height)
        if self.plot.shape == LUMP:
            return shapes.lump(length, width, height, self._random)
        return shapes.figure(height)

    def _picture(self) -> Pixels:
        if self.plot.is_printed:
            size = _PANEL_PIXELS, _PANEL_PIXELS
            panels = (self._pictures.thing() for _ in range(shapes.PANELS))
            strip = np.hstack([cv2.resize(p, size, interpolation=cv2.INTER_AREA) for p in panels])
            return (
                np.vstack(np.hsplit(strip, shapes.PANELS)) if self.plot.shape == FIGURE else strip
            )
        bands = np.repeat([0, 1, 2], [10, 20, 20]) * (self.plot.shape == FIGURE)
        hsv = self._random.integers((0, 130, 130), (180, 256, 256), (3, 1, 3), np.uint8)
        plain: Pixels = cv2.cvtColor(hsv, cv2.COLOR_HSV2BGR)[bands].repeat(4, axis=1)
        return plain

    def _turning(self) -> Callable[[float], float]:
        """The radians that it has turned, tipped or been circled by."""
        random, motion = self._random, self.plot.motion
        least, most = {TIPS: (40, 90), CIRCLED: (45, 90), CORNER: (90, 90)}.get(motion, (90, 300))
        whole = math.radians(random.uniform(least, most)) * (motion not in (STILL, WANDERS))
        rate = math.radians(random.uniform(10, 30) * (1.5 if self.plot.shape == FIGURE else 1))
        sign, begins = random.choice([-1, 1]), random.uniform(0.5, 3)
        return lambda seconds: float(sign * min(max(seconds - begins, 0) * rate, whole))

    def _start(self, height: float) -> Floats:
        """Where its middle is. A camera on the floor looks at it from up to half a metre higher."""
        if self.plot.is_on_a_table:
            return np.array([self.range + _TABLE_SIDE / 2, *self._random.uniform(-0.12, 0.12, 2)])
        lower = self._random.uniform(0, 0.1 if self.plot.shape == FIGURE else 0.2) * self.range
        return np.array([self.range, self._random.uniform(-0.3, 0.3), -lower])

    def _path(self, start: Floats) -> Path:
        random = self._random
        if self.plot.motion == WANDERS:
            is_by_the_wall = random.random() < 0.25
            free, far_end = wandering(
                random, self.range, [0.02 if is_by_the_wall else 0.15, 0.35, 0]
            )
            if is_by_the_wall:
                self._free_behind = far_end[0] - self.range + random.uniform(0.02, 0.15)
            shift = start - free(0)
            return lambda seconds: free(seconds) + shift
        if self.plot.motion == CORNER:
            times = np.linspace(0, 30, 3001)
            headings = np.array([self._angle(seconds) for seconds in times])
            # Slowly enough for a robot with the default limits to keep up.
            steps = random.uniform(0.08, 0.17) * times[1] * np.exp(1j * headings)
            way = np.cumsum(steps) - steps

            def path(seconds: float) -> Floats:
                place = complex(np.interp(seconds, times, way).item())
                return np.array([start[0] + place.real, start[1] + place.imag, start[2]])

            return path
        return lambda _: start

    def _attitude(self, seconds: float, yaw: float) -> Floats:
        if self.plot.motion == TIPS:
            return rotation(yaw, self._angle(seconds) - self._dip)
        return rotation(yaw + self._angle(seconds), -self._dip)

    def _furnish(self, start: Floats, height: float) -> None:
        """The room about the target's starting place, its light, and the bystander."""
        random, unit, is_circled = self._random, self._unit, self.plot.motion == CIRCLED

        def attitude(seconds: float) -> Floats:
            return rotation(self._angle(seconds) * is_circled, -self._dip)

        # A target that tips is held clear of the floor.
        floor = -(math.hypot(height / 2, self._radius) if self.plot.motion == TIPS else height / 2)
        low = np.array([-_ROOM_SIDE * unit, -_ROOM_SIDE * unit, floor])
        high = np.array([self._radius + self._free_behind, _ROOM_SIDE * unit, _ROOM_SIDE * unit])
        walls = self._pictures.wall()
        if random.random() < (0.15 if self.plot.is_printed else 0.5):
            walls = np.full((4, 4, 3), random.integers(90, 190), np.uint8)
        shape = shapes.room(low, high, tile=4 * unit)
        self._room = Solid(walls, 0, 0, lambda _: start, shape, attitude)
        self._light = rotation(random.uniform(-1.2, 1.2)) @ (1, 0, -random.uniform(0.3, 1.5))
        side = 0.3 * unit
        # A camera that circles must not get the bystander between itself and the target.
        away_from = self._angle(math.inf) if is_circled else start[1]
        place = np.array(
            [0, -math.copysign(0.9 * unit + self._radius, away_from), floor + side / 2]
        )
        self.bystander = Solid(
            np.tile(self._pictures.thing(), (1, shapes.PANELS, 1)),
            side,
            side,
            lambda seconds: start + attitude(seconds) @ place,
            shapes.cuboid(side, side, side),
            attitude,
        )

    def _screen(self, picture: Pixels, width: float, height: float) -> Solid:
        return board(Thing(picture, width, height, self.target.path))

    def _clear_of_the_target(self, thing: Solid, offset: Floats) -> Floats:
        """One that passes behind does so along the floor."""
        clearance = self._radius * (2 if thing.shape is self.target.shape else 1)
        offset = offset + math.copysign(clearance, offset[0]) * AHEAD
        cleared: Floats = rotation(pitch=-self._dip * (offset[0] > 0)) @ offset
        return cleared


def _measured(solid: Solid) -> Solid:
    """With the sides that a tape measure would give, held across the first line of sight."""
    x, y, z = solid.path(0).tolist()
    line_of_sight = rotation(math.atan2(y, x)) @ rotation(pitch=-math.atan2(z, math.hypot(x, y)))
    _, width, height = np.ptp(solid.vertices(0) @ line_of_sight, axis=0).tolist()
    return replace(solid, width=width, height=height)
