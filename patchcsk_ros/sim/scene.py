"""The demo scene: a target that roams, stretches unequally and passes behind a pillar."""

from __future__ import annotations

import math

import cv2
import numpy as np

from patchcsk_ros.sim.painting import clutter, paste, texture
from patchcsk_ros.tracking.arrays import Pixels
from patchcsk_ros.tracking.box import Box

WIDTH, HEIGHT = 640, 480
FOCAL_LENGTH = 500.0
LAP_FRAMES = 360
PILLAR = Box(380, 0, 96, 250)


def true_box(index: int) -> Box:
    """Where the target is on a frame, in sight or not. It is back at its start after a lap."""
    turn = 2 * math.pi * index / LAP_FRAMES
    return Box.around(
        330 - 230 * math.cos(turn),
        250 + 125 * math.sin(turn),
        72 * 1.5 ** math.sin(turn),
        64 * 1.25 ** math.sin(2 * turn),
    )


class Scene:
    def __init__(self, seed: int = 0) -> None:
        self._background = clutter(WIDTH, HEIGHT, seed)
        self._target = texture(seed)
        self._pillar = _brickwork(int(PILLAR.width), int(PILLAR.height))

    def frame(self, index: int) -> Pixels:
        image = self._background.copy()
        paste(image, self._target, true_box(index))
        paste(image, self._pillar, PILLAR)
        return image


def _brickwork(width: int, height: int) -> Pixels:
    image = np.full((height, width, 3), (70, 62, 58), np.uint8)
    for course, top in enumerate(range(0, height, 18)):
        for left in range(-16 * (course % 2), width, 32):
            cv2.rectangle(image, (left + 1, top + 1), (left + 30, top + 16), (128, 112, 100), -1)
    return image
