"""Photographs with a mask of their object. It is cut out, so that it can bend and move alone."""

from __future__ import annotations

import math
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from patchcsk_ros.tracking.arrays import Floats, Pixels
from patchcsk_ros.tracking.box import Box
from training.layers import UNIT, Layer

_OBJECT_PIXELS, _CANVAS = 52, 96
_KNOTS = 6
_GRID = np.dstack([*np.indices((_CANVAS, _CANVAS), np.float32)[::-1]]) - (_CANVAS - 1) / 2


class Photo(NamedTuple):
    """`cutout` is square, with premultiplied colours. `scenery` is what is left without it."""

    pixels: Pixels
    cutout: Pixels
    scenery: Layer


def read_photos(pictures: Path, masks: Path) -> list[Photo]:
    """A mask is a PNG with its picture's name, and is white on the object."""
    photos = []
    for path in sorted(pictures.iterdir()):
        pixels = cv2.imread(str(path))
        mask = cv2.imread(str(masks / f"{path.stem}.png"), cv2.IMREAD_GRAYSCALE)
        if pixels is None or mask is None or mask.shape != pixels.shape[:2] or mask.max() < 128:
            raise ValueError(f"{path} needs a mask of its own size in {masks}, with an object")
        photos.append(_cut(pixels, mask))
    return photos


def _cut(pixels: Pixels, mask: Pixels) -> Photo:
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask // 128)
    largest = 1 + int(stats[1:, cv2.CC_STAT_AREA].argmax())
    zoom = _OBJECT_PIXELS / stats[largest, 2:4].max()
    box = Box(*(zoom * stats[largest, :4]).tolist())
    opacity = 255 * (labels == largest).astype(np.uint8)
    layer = np.dstack([pixels * (opacity[..., None] > 0), opacity])
    small, layer = (
        cv2.resize(each, None, None, zoom, zoom, cv2.INTER_AREA) for each in (pixels, layer)
    )
    to_middle = np.c_[np.eye(2), np.round(_CANVAS / 2 - np.array(box.centre))]
    hole = cv2.dilate(layer[..., 3].copy(), np.ones((3, 3), np.uint8))
    scenery = Layer(cv2.inpaint(small, hole, 2, cv2.INPAINT_TELEA), box, UNIT)
    return Photo(pixels, cv2.warpAffine(layer, to_middle, (_CANVAS, _CANVAS)), scenery)


class Pose(NamedTuple):
    """`bends` are the shifts of a coarse grid, in pixels."""

    bends: Floats = np.zeros((_KNOTS, _KNOTS, 2))
    roll: float = 0.0
    shear: float = 0.0
    facing: int = 1

    def wandered(self, spread: float, random: np.random.Generator) -> Pose:
        roll, shear = random.normal(0, 0.2 * spread, 2).tolist()
        bends = self.bends + random.normal(0, 3.2 * spread, self.bends.shape)
        facing = -self.facing if random.random() < 0.2 * spread**2 else self.facing
        return Pose(bends, self.roll + roll, self.shear + shear, facing)


def posed(photo: Photo, pose: Pose, place: Box = UNIT) -> Layer:
    cos, sin = math.cos(pose.roll), math.sin(pose.roll)
    turn = np.array([[pose.facing, pose.shear], [0, 1]]) @ [[cos, -sin], [sin, cos]]
    places = cv2.transform(_GRID, np.c_[turn, [(_CANVAS - 1) / 2] * 2])
    places += cv2.resize(pose.bends.astype(np.float32), (_CANVAS, _CANVAS))
    sprite = cv2.remap(photo.cutout, places, None, cv2.INTER_LINEAR)
    box = Box(*cv2.boundingRect(sprite[..., 3] // 64))
    return Layer(sprite, box if box.area else Box(0, 0, _CANVAS, _CANVAS), place)


def tinted_like(sprite: Layer, other: Layer) -> Layer:
    """With the other's mean colour, so that only its pattern and outline tell them apart."""
    own, wanted = (np.array(cv2.sumElems(each.pixels)) + 1 for each in (sprite, other))
    mixing = np.eye(4)
    mixing[:3, 3] = (wanted / wanted[3] - own / own[3])[:3]
    return sprite._replace(pixels=cv2.transform(sprite.pixels, mixing))
