"""Labelled video, cut down to what examples are made from."""

from __future__ import annotations

import math
import re
import zlib
from collections.abc import Iterator
from typing import NamedTuple

import cv2

from patchcsk_ros.evaluation.datasets import Target
from patchcsk_ros.tracking.arrays import Pixels
from patchcsk_ros.tracking.box import MIN_SIDE, Box
from patchcsk_ros.tracking.dcf.sampling import sample_bgr
from patchcsk_ros.tracking.frame import ArrayFrame
from patchcsk_ros.tracking.region import Region

CROP_PIXELS, CROP_BOX = 144, Box(52, 52, 40, 40)
_MOST_CROPS, _MOST_FRAMES, _FRAME_WIDTH = 500, 16, 512
_MOST_SEARCHED, _DISTRACTORS, _THUMBNAIL, _SEARCH_SIDES = 40, 3, 8, 11
_VALIDATION_SHARE = 7  # one scene in so many


class Crop(NamedTuple):
    """The target's surroundings, stretched so that its box is `CROP_BOX`."""

    pixels: Pixels
    seconds: float
    aspect: float  # the logarithm of the box's width over its height


class WholeFrame(NamedTuple):
    pixels: Pixels
    box: Box | None


class Clip(NamedTuple):
    name: str
    crops: list[Crop]
    frames: list[WholeFrame]
    distractors: list[Pixels]  # crops of the other places that look most like the target


def scene_of(name: str) -> str:
    """Targets that share footage have the same name, but for a last number or word."""
    return re.sub(r"[._-][^._-]*$", "", name)


def is_for_validation(name: str) -> bool:
    return zlib.crc32(scene_of(name).encode()) % _VALIDATION_SHARE == 0


def read_clip(target: Target) -> Clip:
    clip, count = Clip(target.name, [], [], []), len(target.truth)
    for index, ((pixels, seconds), box) in enumerate(
        zip(target.stills(), target.truth, strict=True)
    ):
        if box and min(box[2:]) >= MIN_SIDE and index % -(-count // _MOST_CROPS) == 0:
            clip.crops.append(Crop(_crop(pixels, box), seconds, math.log(box.width / box.height)))
        if box and min(box[2:]) >= MIN_SIDE and index % -(-count // _MOST_SEARCHED) == 0:
            clip.distractors.extend(_crop(pixels, each) for each in _look_alikes(pixels, box))
        if index % -(-count // _MOST_FRAMES) == 0:
            zoom = min(_FRAME_WIDTH / pixels.shape[1], 1)
            small = cv2.resize(pixels, None, None, zoom, zoom, cv2.INTER_AREA)
            clip.frames.append(WholeFrame(small, box and Box(*(zoom * side for side in box))))
    return clip


def _crop(pixels: Pixels, box: Box) -> Pixels:
    window = Region.of(box.grown(CROP_PIXELS / CROP_BOX.width))
    return sample_bgr(ArrayFrame(pixels), window, CROP_PIXELS, CROP_PIXELS, averaged=2)


def _look_alikes(pixels: Pixels, box: Box) -> Iterator[Box]:
    side, window = _THUMBNAIL * _SEARCH_SIDES, Region.of(box.grown(_SEARCH_SIDES))
    area = sample_bgr(ArrayFrame(pixels), window, side, side, averaged=2)
    middle = row = column = (side - _THUMBNAIL) // 2
    target = area[row : row + _THUMBNAIL, column : column + _THUMBNAIL]
    likeness = cv2.matchTemplate(area, target, cv2.TM_CCOEFF_NORMED)
    for _ in range(_DISTRACTORS):
        reach = _THUMBNAIL - 1
        cv2.rectangle(
            likeness, (column - reach, row - reach), (column + reach, row + reach), -1, -1
        )
        column, row = cv2.minMaxLoc(likeness)[3]
        place = Region.of(box).shifted((column - middle) / _THUMBNAIL, (row - middle) / _THUMBNAIL)
        if place.share_in(*pixels.shape[1::-1]) > 0.7:
            yield place.box()
