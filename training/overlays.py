"""What stays fixed in the picture while the target moves: burnt-in marks and a projector's dots."""

from __future__ import annotations

import cv2
import numpy as np

from patchcsk_ros.tracking.arrays import Pixels
from patchcsk_ros.tracking.box import Box
from training.layers import Layer

_PIXELS = 128


def overlay(random: np.random.Generator) -> Layer:
    """Its source box is about the target's size."""
    sprite, middle = np.zeros((_PIXELS, _PIXELS, 4), np.uint8), _PIXELS // 2
    side = random.uniform(22, 60)
    (_crosshair, _text, _dots)[random.integers(3)](sprite, random)
    x, y = (middle + random.normal(0, 0.1 * side, 2)).tolist()
    source = Box.around(x, y, *(side * np.exp(random.normal(0, 0.2, 2))).tolist())
    return Layer(sprite, source, Box.around(0, 0, 1, 1))


def _strokes(random: np.random.Generator) -> list[tuple[tuple[int, ...], int]]:
    """Colours and thicknesses: a bright line, often with a dark outline."""
    colour = (255, 255, 255) if random.random() < 0.6 else random.integers(0, 256, 3).tolist()
    return [((0, 0, 0, 255), 3)] * (random.random() < 0.7) + [((*colour, 255), 1)]


def _crosshair(sprite: Pixels, random: np.random.Generator) -> None:
    gap, arm, radius = random.integers((0, 9, -20), (6, 30, 20)).tolist()
    for colour, thickness in _strokes(random):
        for way in ((1, 0), (-1, 0), (0, 1), (0, -1)):
            ends = ((_PIXELS // 2 + np.multiply(way, reach)).tolist() for reach in (gap, arm))
            cv2.line(sprite, *ends, colour, thickness)
        if radius > 5:
            cv2.circle(sprite, (_PIXELS // 2,) * 2, radius, colour, thickness)


def _text(sprite: Pixels, random: np.random.Generator) -> None:
    text = "".join(random.choice(list("0123456789:- RECAM"), 18))
    size, corner = random.uniform(0.3, 0.7), random.integers((-30, 58), (50, 80)).tolist()
    for colour, thickness in _strokes(random):
        cv2.putText(sprite, text, corner, cv2.FONT_HERSHEY_SIMPLEX, size, colour, thickness)


def _dots(sprite: Pixels, random: np.random.Generator) -> None:
    dots = (random.random(sprite.shape[:2]) < random.uniform(0.008, 0.04)).astype(np.float32)
    glow = cv2.GaussianBlur(dots, (0, 0), 0.9) * random.uniform(2, 5)
    sprite[:] = 255 * glow.clip(0, 1)[..., None]
