"""A generated scene of several targets that cross each other, and what a detector sees of it."""

from __future__ import annotations

import math

import cv2
import numpy as np

from patchcsk_ros.io.late_detector import jittered
from patchcsk_ros.pipeline.detections import Detection
from patchcsk_ros.sim.painting import clutter, paste, texture
from patchcsk_ros.sim.scene import HEIGHT, LAP_FRAMES, WIDTH
from patchcsk_ros.tracking.arrays import Pixels
from patchcsk_ros.tracking.box import Box

CLASS = "tile"
MOST = 8
_HIDDEN_SHARE = 0.5


class Crowd:
    """Each target is in front of those before it, and back at its start after a lap."""

    def __init__(self, count: int, seed: int = 0) -> None:
        self._background = clutter(WIDTH, HEIGHT, seed)
        self._pictures = [_tinted(texture(seed + n), n / count) for n in range(count)]
        self._random = np.random.default_rng(seed)

    def true_boxes(self, index: int) -> list[Box]:
        count, boxes = len(self._pictures), []
        for number in range(count):
            way = -1 if number % 2 else 1
            turn = math.tau * (way * index / LAP_FRAMES + number / count)
            zoom, reach = 1.2 ** math.sin(turn), 1 - 0.5 * number / count
            x, y = (
                WIDTH / 2 - 260 * reach * math.cos(turn),
                HEIGHT / 2 + 170 * reach * math.sin(turn),
            )
            boxes.append(Box.around(x, y, 52 * zoom, 68 * zoom))
        return boxes

    def frame(self, index: int) -> Pixels:
        image = self._background.copy()
        for picture, box in zip(self._pictures, self.true_boxes(index), strict=True):
            paste(image, picture, box)
        return image

    def detect(self, index: int) -> list[Detection]:
        boxes = self.true_boxes(index)
        return [
            Detection(jittered(box, self._random), CLASS, 0.9)
            for number, box in enumerate(boxes, 1)
            if all(box.intersection(o).area < _HIDDEN_SHARE * box.area for o in boxes[number:])
        ]


def _tinted(picture: Pixels, turns: float) -> Pixels:
    hsv = cv2.cvtColor(picture, cv2.COLOR_BGR2HSV_FULL)
    hsv[..., 0] += np.uint8(256 * turns)
    tinted: Pixels = cv2.cvtColor(hsv, cv2.COLOR_HSV2BGR_FULL)
    return tinted
