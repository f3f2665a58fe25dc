"""Pictures with opacity, and painting them into a frame."""

from __future__ import annotations

import math
from collections.abc import Sequence

import cv2
import numpy as np

from patchcsk_ros.sim.painting import texture
from patchcsk_ros.tracking.arrays import Pixels
from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.region import Region
from training.layers import UNIT, Layer, board
from training.photos import Photo, Pose, posed


def paint(image: Pixels, sprite: Layer, region: Region, mask: Pixels, level: int) -> None:
    """Puts the sprite's source box on `region`, and `level` into the mask where it is opaque."""
    outer = region.box(1).grown(1.1)
    if not outer.intersection(Box(0, 0, *image.shape[1::-1])).area:
        return
    left, top, right, bottom = outer.pixel_bounds(*image.shape[1::-1])
    pixels, source, _ = sprite
    cos, sin = math.cos(region.roll), math.sin(region.roll)
    zooms = np.divide(source[2:], (region.width, region.height))[:, None]
    turn = zooms * [[cos, sin], [-sin, cos]]
    start = turn @ (left + 0.5 - region.x, top + 0.5 - region.y) + source.centre - 0.5
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    warped = cv2.warpAffine(pixels, np.c_[turn, start], (right - left, bottom - top), None, flags)
    part, clear = (
        image[top:bottom, left:right],
        cv2.cvtColor(255 - warped[..., 3], cv2.COLOR_GRAY2BGR),
    )
    part[:] = cv2.add(
        cv2.multiply(part, clear, scale=1 / 255), cv2.cvtColor(warped, cv2.COLOR_BGRA2BGR)
    )
    mask[top:bottom, left:right][warped[..., 3] > 127] = level


def piece(picture: Pixels, random: np.random.Generator) -> Layer:
    height, width = (int(side * random.uniform(0.2, 0.6)) + 1 for side in picture.shape[:2])
    top, left = random.integers(0, np.subtract(picture.shape[:2], (height, width)) + 1)
    return card(picture[top : top + height, left : left + width])


def card(picture: Pixels) -> Layer:
    return board(cv2.resize(picture, (64, 64), interpolation=cv2.INTER_AREA), UNIT)


def pattern(random: np.random.Generator) -> Layer:
    return card(texture(int(random.integers(10**6, 10**7))))


def any_card(photos: Sequence[Photo], random: np.random.Generator) -> Layer:
    if random.random() < 0.15:
        return pattern(random)
    return piece(photos[random.integers(len(photos))].pixels, random)


def any_thing(photos: Sequence[Photo], random: np.random.Generator) -> Layer:
    draw = random.random()
    if draw < 0.15:
        return card(random.integers(0, 256, (1, 1, 3), np.uint8))
    return (
        posed(photos[random.integers(len(photos))], Pose())
        if draw < 0.45
        else any_card(photos, random)
    )


def look_alike(sprite: Layer, random: np.random.Generator) -> Layer:
    """The same colours and the same kind of pattern, but another picture."""
    left, top, right, bottom = sprite.source.pixel_bounds(*sprite.pixels.shape[1::-1])
    flipped = sprite.pixels[top:bottom, left:right][::-1]
    return Layer(
        np.roll(flipped, random.integers(right - left), axis=1),
        Box(0, 0, right - left, bottom - top),
        UNIT,
    )


def ball(picture: Pixels, turn: complex) -> Layer:
    """With the picture on it, and turned by so many radians to the right and downward."""
    down, right = np.mgrid[-1:1:64j, -1:1:64j].astype(np.float32)
    scale = len(picture) / math.pi
    x, y = (np.arcsin(right) - turn.real) * scale, (np.arcsin(down) - turn.imag) * scale
    pixels = cv2.remap(picture, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    return Layer(pixels * (np.hypot(right, down) < 1)[..., None], Box(0, 0, 64, 64), UNIT)


def lamp(random: np.random.Generator) -> Layer:
    pixels = np.zeros((32, 32, 4), np.uint8)
    cv2.circle(
        pixels, (16, 16), 14, (*random.integers(100, 256, 3).tolist(), 255), cv2.FILLED, cv2.LINE_AA
    )
    return Layer(pixels, Box(0.5, 0.5, 32, 32), UNIT)
