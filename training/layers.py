"""Scenes as stacks of pictures, and the sample that a window on one gives."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from patchcsk_ros.tracking.arrays import Pixels
from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.network.inputs import PIXELS, SIDES
from training.figures import Side

UNIT = Box(-0.5, -0.5, 1, 1)  # the target's true box in every scene
_WARP = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
_TILE = 32


class Layer(NamedTuple):
    """The part `source` of a picture lies on `place` in the scene. One with opacity is a sprite."""

    pixels: Pixels
    source: Box
    place: Box


def seen(layers: Sequence[Layer], box: Box) -> Pixels:
    """The sample around `box`. The first layer is the background."""
    window = box.grown(SIDES)
    image = _warped(layers[0], window, cv2.BORDER_REFLECT)
    for layer in layers[1:]:
        if layer.place.intersection(window).area:
            sprite = _warped(layer, window, cv2.BORDER_CONSTANT)  # its colours are premultiplied
            clear = cv2.cvtColor(255 - sprite[..., 3], cv2.COLOR_GRAY2BGR)
            image = cv2.add(
                cv2.multiply(image, clear, scale=1 / 255), cv2.cvtColor(sprite, cv2.COLOR_BGRA2BGR)
            )
    return image


def _warped(layer: Layer, window: Box, border: int) -> Pixels:
    pixels, source, place = layer
    zoom_x, zoom_y = source.width / place.width, source.height / place.height
    step_x, step_y = zoom_x * window.width / PIXELS, zoom_y * window.height / PIXELS
    left = source.x + zoom_x * (window.x - place.x) + (step_x - 1) / 2
    top = source.y + zoom_y * (window.y - place.y) + (step_y - 1) / 2
    to_source = np.array([[step_x, 0, left], [0, step_y, top]])
    warped: Pixels = cv2.warpAffine(pixels, to_source, (PIXELS, PIXELS), None, _WARP, border)
    return warped


def sprite(side: Side, texture: Pixels, place: Box) -> Layer:
    """A figure's view with this texture on it."""
    u, v, shade, opacity = cv2.split(side.surface)
    places = (each * np.float32((len(texture) - 1) / 255) for each in (u, v))
    colours = cv2.remap(texture, *places, cv2.INTER_LINEAR)
    shaded = cv2.multiply(colours, cv2.cvtColor(shade, cv2.COLOR_GRAY2BGR), scale=1 / 230)
    return Layer(cv2.merge([shaded, opacity]), side.box, place)


def board(picture: Pixels, place: Box) -> Layer:
    whole = Box(0, 0, *picture.shape[1::-1])
    return Layer(cv2.cvtColor(picture, cv2.COLOR_BGR2BGRA), whole, place)


def texture(pictures: Sequence[Pixels], random: np.random.Generator) -> Pixels:
    """Four by four tiles: plain, or pieces of these pictures, and perhaps tinted."""
    kind = random.random()
    if kind < 0.2:
        colours = random.integers(0, 256, (4 if kind < 0.08 else 1, 1, 3), np.uint8)
        plain: Pixels = cv2.resize(colours, (4 * _TILE,) * 2, interpolation=cv2.INTER_NEAREST)
        return plain
    tiles = []
    for index in range(4):
        picture = pictures[index % len(pictures) if kind < 0.8 else 0]
        side = int(min(picture.shape[:2]) * random.uniform(0.15, 0.9)) + 2
        top, left = (int(random.integers(length - side + 1)) for length in picture.shape[:2])
        tiles.append(cv2.resize(picture[top : top + side, left : left + side], (_TILE, _TILE)))
    if kind < 0.45:  # each side has other colours
        tiles = [_tinted(tile, random) for tile in tiles]
    image: Pixels = np.vstack([np.hstack(tiles[n:] + tiles[:n]) for n in range(4)])
    return _tinted(image, random) if random.random() < 0.4 else image


def _tinted(image: Pixels, random: np.random.Generator) -> Pixels:
    mixing = np.eye(3, 4) * random.uniform(0.4, 2) + random.normal(0, 0.3, (3, 4))
    mixing[:, 3] = random.uniform(30, 225, 3) - mixing[:, :3] @ cv2.mean(image)[:3]
    tinted: Pixels = cv2.transform(image, mixing)
    return tinted
