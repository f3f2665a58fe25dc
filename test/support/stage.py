"""Scenes with sensor noise, built from generated pictures or from crops of real video."""

import math
from functools import cache

import cv2
import numpy as np

from patchcsk_ros import Box
from patchcsk_ros.sim.painting import clutter, paste, texture

SIZE = (640, 360)
# A video whose first frame is the background, then crops (video, x, y, width, height) of the
# target and of another object.
REAL = {
    "face": ("CarScale", ("David", 128, 79, 64, 78), ("Dog1", 120, 95, 90, 80)),
    "car": ("Deer", ("Suv", 141, 124, 91, 40), ("DragonBaby", 140, 70, 100, 100)),
    "toy": ("MotorRolling", ("Dog1", 130, 100, 70, 60), ("FaceOcc1", 110, 70, 120, 150)),
}


@cache
def _noise(shape):
    return np.random.default_rng(0).normal(0, 3, (shape[0] + 64, *shape[1:])).round().astype("i2")


class Stage:
    def __init__(self, background, target, other):
        self.background, self.target, self.other = background, target, other
        self._random = np.random.default_rng(1)

    @classmethod
    def generated(cls):
        return cls(clutter(*SIZE, 3), texture(3), texture(53))

    @classmethod
    def real(cls, otb, name):
        def first_frame(video):
            return cv2.imread(str(min((otb / video / "img").iterdir())))

        video, *crops = REAL[name]
        pictures = [first_frame(v)[y : y + h, x : x + w] for v, x, y, w, h in crops]
        return cls(cv2.resize(first_frame(video), SIZE), *pictures)

    def clean(self, *targets, others=()):
        image = self.background.copy()
        for picture, boxes in ((self.target, targets), (self.other, others)):
            for box in boxes:
                if box.intersection(Box(0, 0, *SIZE)).area > 1:
                    paste(image, picture, box)
        return image

    def frame(self, *targets, others=()):
        return self.noisy(self.clean(*targets, others=others))

    def noisy(self, image):
        start = self._random.integers(64)
        return cv2.add(image, _noise(image.shape)[start : start + len(image)], dtype=cv2.CV_8U)

    def turned(self, box, roll, is_round=False):
        """The target alone, turned clockwise about the middle of `box`."""
        layer, mask = self.clean(box.grown(1.04)), np.zeros(SIZE[::-1], np.float32)
        if is_round:
            cv2.ellipse(mask, (np.subtract(box.centre, 0.5), box[2:], 0), 1, cv2.FILLED)
        else:
            left, top, right, bottom = box.pixel_bounds(*SIZE)
            mask[top:bottom, left:right] = 1
        layer, mask = (rolled(each, box.centre, roll) for each in (layer, mask))
        return self.noisy(cv2.blendLinear(layer, self.background, mask, 1 - mask))


def rolled(image, centre, roll, zoom=1.0):
    matrix = cv2.getRotationMatrix2D(tuple(np.subtract(centre, 0.5)), -math.degrees(roll), zoom)
    return cv2.warpAffine(image, matrix, image.shape[1::-1], borderMode=cv2.BORDER_REFLECT)
