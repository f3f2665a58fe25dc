"""A camera on a wheeled robot, and a target that wanders in front of it."""

from __future__ import annotations

import math

import numpy as np

from patchcsk_ros.sim.painting import clutter, paste, texture
from patchcsk_ros.sim.scene import FOCAL_LENGTH, HEIGHT, WIDTH
from patchcsk_ros.tracking.arrays import Pixels
from patchcsk_ros.tracking.box import Box

TARGET_WIDTH = 0.3
_TARGET_HEIGHT = 0.25
_NEAREST = 0.2


class Simulation:
    """The floor is the complex plane: the robot starts at 0 and faces +x, with +y on its left."""

    def __init__(self) -> None:
        self._seconds = 0.0
        self._position, self._heading = 0j, 0.0
        self._panorama = clutter(round(2 * math.pi * FOCAL_LENGTH), HEIGHT, seed=1)
        self._target = texture(seed=1)
        self._cover = clutter(WIDTH, HEIGHT, seed=2)

    def advance(self, linear: float, angular: float, seconds: float) -> None:
        self._seconds += seconds
        self._heading += angular * seconds
        self._position += linear * seconds * self._facing()

    def true_box(self) -> Box | None:
        """None while the target is behind the camera."""
        target = complex(
            1.8 + 0.3 * (1 - math.cos(0.25 * self._seconds)), 0.3 * math.cos(0.4 * self._seconds)
        )
        ahead = (target - self._position) / self._facing()
        if ahead.real < _NEAREST:
            return None
        zoom = FOCAL_LENGTH / ahead.real
        centre_x = WIDTH / 2 - zoom * ahead.imag
        return Box.around(centre_x, HEIGHT / 2, zoom * TARGET_WIDTH, zoom * _TARGET_HEIGHT)

    def frame(self, covered: bool = False) -> Pixels:
        columns = np.arange(WIDTH) - round(self._heading * FOCAL_LENGTH)
        image: Pixels = self._panorama.take(columns, axis=1, mode="wrap")
        if box := self.true_box():
            paste(image, self._target, box)
            if covered:
                left, top, right, bottom = box.grown(1.5).pixel_bounds(WIDTH, HEIGHT)
                image[top:bottom, left:right] = self._cover[top:bottom, left:right]
        return image

    def _facing(self) -> complex:
        return complex(math.cos(self._heading), math.sin(self._heading))
