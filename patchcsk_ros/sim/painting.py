"""Seeded textures, and pasting them at sub-pixel boxes, for scenes whose truth is known."""

from __future__ import annotations

import cv2
import numpy as np

from patchcsk_ros.tracking.arrays import Pixels
from patchcsk_ros.tracking.box import Box

_TEXTURE_SIDE = 192
_WARM = np.array([(30, 40, 200), (20, 130, 250), (60, 220, 250), (240, 245, 250), (40, 30, 70)])


def clutter(width: int, height: int, seed: int) -> Pixels:
    """Muted shapes of all sizes on a smooth ground."""
    random = np.random.default_rng(seed)
    ground = random.integers(70, 170, (height // 80 + 2, width // 80 + 2, 3), dtype=np.uint8)
    image: Pixels = cv2.resize(ground, (width, height), interpolation=cv2.INTER_CUBIC)
    count = width * height // 900
    colours = random.integers(40, 190, (count, 1)) + random.integers(-30, 30, (count, 3))
    _scatter_shapes(image, colours, 4, 36, random)
    return image


def texture(seed: int) -> Pixels:
    """A bold pattern. Every seed draws from the same colours."""
    random = np.random.default_rng(seed)
    image = np.full((_TEXTURE_SIDE, _TEXTURE_SIDE, 3), _WARM[1], np.uint8)
    _scatter_shapes(image, _WARM[np.arange(110) % len(_WARM)], 8, 24, random)
    return image


def _scatter_shapes(
    image: Pixels, colours: Pixels, smallest: int, largest: int, random: np.random.Generator
) -> None:
    height, width = image.shape[:2]
    for colour in colours.tolist():
        x, y = int(random.integers(width)), int(random.integers(height))
        a, b = random.integers(smallest, largest, 2).tolist()
        if random.random() < 0.5:
            cv2.rectangle(image, (x - a, y - b), (x + a, y + b), colour, cv2.FILLED)
        else:
            angle = random.uniform(0, 180)
            cv2.ellipse(image, (x, y), (a, b), angle, 0, 360, colour, cv2.FILLED, cv2.LINE_AA)
    cv2.GaussianBlur(image, (0, 0), 0.8, dst=image)


def paste(image: Pixels, picture: Pixels, box: Box) -> None:
    """Draws `picture` over `box`, with soft edges where the box ends within a pixel."""
    left, top, right, bottom = box.pixel_bounds(image.shape[1], image.shape[0])
    zoom_x, zoom_y = box.width / picture.shape[1], box.height / picture.shape[0]
    if min(zoom_x, zoom_y) < 1:  # against aliasing
        picture = cv2.GaussianBlur(picture, (0, 0), 0.5 / zoom_x, sigmaY=0.5 / zoom_y)
    shift_x, shift_y = box.x - left + (zoom_x - 1) / 2, box.y - top + (zoom_y - 1) / 2
    placed = cv2.warpAffine(
        picture,
        np.array([[zoom_x, 0, shift_x], [0, zoom_y, shift_y]]),
        (right - left, bottom - top),
        borderMode=cv2.BORDER_REPLICATE,
    )
    xs, ys = np.arange(left, right), np.arange(top, bottom)
    across = (np.minimum(xs + 1, box.x + box.width) - np.maximum(xs, box.x)).clip(0, 1)
    down = (np.minimum(ys + 1, box.y + box.height) - np.maximum(ys, box.y)).clip(0, 1)
    cover = np.outer(down, across).astype(np.float32)
    under = image[top:bottom, left:right]
    under[:] = cv2.blendLinear(placed, under, cover, 1 - cover)
