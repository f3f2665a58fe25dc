"""Black and white levels for images of more than 8 bits, steady from frame to frame."""

from __future__ import annotations

import math

import numpy as np

from patchcsk_ros.pipeline.images.layouts import Image, Levels
from patchcsk_ros.tracking.arrays import Floats
from patchcsk_ros.tracking.box import Box

_SAMPLES_A_SIDE = 32
_HEADROOM = 0.25
_DRIFT_RATE = 0.01
_MIN_SHARE_IN_RANGE = 0.1
_LARGEST_SAMPLE = 1e30


class Exposure:
    """Levels taken around one target, so that a hot spot elsewhere cannot flatten it."""

    def __init__(self) -> None:
        self._levels: Levels | None = None

    def apply(self, image: Image, target: Box | None = None, in_sight: bool = True) -> Image:
        """`image` with levels for `target`, or for all of it. They adapt only while in sight."""
        if not image.is_deep:
            return image
        whole = Box(0, 0, image.width, image.height)
        samples = _finite_samples(image, target.grown(2) if target else whole)
        if samples.size:
            wanted = _colour_levels(image, whole) if image.is_colour else _grey_levels(samples)
            if self._levels is None or _is_off_scale(image, whole, samples, self._levels):
                self._levels = wanted
            elif in_sight:
                black, white = np.add(self._levels, _DRIFT_RATE * np.subtract(wanted, self._levels))
                self._levels = (float(black), float(white))
        return image.with_levels(self._levels) if self._levels else image


def _finite_samples(image: Image, box: Box) -> Floats:
    where = box.sparse_slices(image.width, image.height, _SAMPLES_A_SIDE)
    with np.errstate(invalid="ignore"):
        samples = image.samples[where].astype(np.float64)
    samples = samples[..., :3] if samples.ndim == 3 else samples
    return samples[np.abs(samples) < _LARGEST_SAMPLE]


def _grey_levels(samples: Floats) -> Levels:
    ordered = np.sort(samples)
    outliers = len(ordered) // 100
    low, high = float(ordered[outliers]), float(ordered[-1 - outliers])
    margin = max(_HEADROOM * (high - low), 1e-6 * abs(high), 1e-12)
    return low - margin, high + margin


def _colour_levels(image: Image, whole: Box) -> Levels:
    """Black stays at zero to keep the hues. A 16-bit message often holds 10 or 12 bits."""
    brightest = _finite_samples(image, whole).max(initial=1e-12)
    fraction, twos = math.frexp(brightest)
    return 0.0, math.ldexp(1, twos - (fraction == 0.5))  # the next power of two


def _is_off_scale(image: Image, whole: Box, near: Floats, levels: Levels) -> bool:
    """Whether the whole picture has left the levels, as after a thermal camera recalibrates."""

    def is_outside(samples: Floats) -> bool:
        inside = np.count_nonzero((samples >= levels[0]) & (samples <= levels[1]))
        return bool(inside < _MIN_SHARE_IN_RANGE * samples.size)

    return is_outside(near) and is_outside(_finite_samples(image, whole))
