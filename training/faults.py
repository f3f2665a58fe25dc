"""What cameras and light do to a sample."""

from __future__ import annotations

import cv2
import numpy as np

from patchcsk_ros.tracking.arrays import Floats, Pixels
from patchcsk_ros.tracking.network.inputs import PIXELS

_NOISE = np.random.default_rng(0).normal(0, 1, (8 * PIXELS, PIXELS, 3)).astype(np.float32)
_ROWS = np.linspace(0, 1, PIXELS, dtype=np.float32)[:, None, None]


def palette(random: np.random.Generator) -> Floats:
    """A mixing of colours (3, 4) for a whole clip: reordered, grey, negative or fainter."""
    mixing = np.eye(3)[random.permutation(3)] if random.random() < 0.5 else np.eye(3)
    if random.random() < 0.15:
        mixing = np.tile(random.dirichlet((2, 2, 2)), (3, 1))
    gain = np.exp(random.normal(0, 0.2)) * (-1 if random.random() < 0.12 else 1)
    return np.column_stack([gain * mixing, np.full(3, 128 * (1 - gain) + random.normal(0, 12))])


def spoiled(pixels: Pixels, mixing: Floats, unrest: float, random: np.random.Generator) -> Pixels:
    """In the clip's palette. With an `unrest` of 1 the light often differs from frame to frame."""
    draws = random.random(8) / max(unrest, 1e-9)
    gains = np.exp(random.normal(0, 0.4 if draws[0] < 0.3 else 0.03))
    gains *= np.exp(random.normal(0, 0.2 if draws[1] < 0.2 else 0.01, (3, 1)))
    mixing = gains * mixing
    if draws[2] < 0.06:  # a camera's night mode
        mixing = np.tile(random.dirichlet((1, 1, 1)) @ mixing, (3, 1))
    image = cv2.transform(pixels, mixing).astype(np.float32)
    if draws[3] < 0.15:  # bands of flickering light, or a shadow
        wave = np.sin(_ROWS * np.float32(random.uniform(1, 9)) + np.float32(random.uniform(0, 3)))
        image *= 1 - np.float32(random.uniform(0.2, 0.65)) * wave**2
    if draws[4] < 0.12:
        image = cv2.blur(image, (int(random.choice([3, 5, 9])), int(random.choice([1, 1, 3]))))
    if draws[5] < 0.08:  # beyond the frame, its edge repeats
        edge = int(random.integers(4, PIXELS // 4 + 2))
        image[:, :edge] = image[:, edge, None]
    if draws[6] < 0.04:  # something burnt into the picture
        for x, y, width, height in random.integers((8, 8, 1, 1), (56, 56, 12, 4), (5, 4)).tolist():
            image[y : y + height, x : x + width] = 255 * (x % 2)
    start = int(random.integers(len(_NOISE) - PIXELS))
    noise = _NOISE[start : start + PIXELS]
    noisy: Pixels = cv2.addWeighted(
        image, 1, noise, random.choice([0, 1.5, 3, 6]), 0, dtype=cv2.CV_8U
    )
    return noisy
