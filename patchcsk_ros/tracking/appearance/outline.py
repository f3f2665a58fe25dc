"""Whether the target fills the corners of its box. That decides its upright box once it turns."""

from __future__ import annotations

import numpy as np

from patchcsk_ros.tracking import kernels
from patchcsk_ros.tracking.appearance.colours import ColourModel, colour_bins
from patchcsk_ros.tracking.arrays import Floats, Pixels
from patchcsk_ros.tracking.dcf.sampling import sample_bgr
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.region import Region

_SIDES, _PIXELS = 1.5, 32
_TURN = 0.05
_SAME_LEVELS = 15.0
_LIKE_THE_MIDDLE = (0.45, 0.7)
_MEMORY = 0.9


def _zones() -> Floats:
    """Weights (3, pixels) that average the box's middle, its corners and its surroundings."""
    x, y = np.abs(np.indices((_PIXELS, _PIXELS)).reshape(2, -1) + 0.5 - _PIXELS / 2)
    square, circle = (
        2 * _SIDES / _PIXELS * each for each in (np.maximum(x, y), np.sqrt(x * x + y * y))
    )
    zones = np.array([circle < 0.9, (circle > 1.08) & (square < 0.9), square > 1.1], np.float32)
    weights: Floats = zones / zones.sum(axis=1, keepdims=True)
    return weights


_ZONES = _zones()
_SAMENESS = kernels.exponentials_of(np.arange(256) / -_SAME_LEVELS)


class Outline:
    """A corner is the target's if it has the target's colours, and stays the same as it turns."""

    def __init__(self, frame: Frame, region: Region) -> None:
        self.squareness = 0.0
        self._first, self._roll = _sample(frame, region).astype(np.int16), region.roll
        self._corners = self._middle = 0.0

    def update(self, frame: Frame, region: Region, colours: ColourModel) -> None:
        if abs(region.roll - self._roll) < _TURN:
            return
        pixels, self._roll = _sample(frame, region), region.roll
        change = np.abs(pixels - self._first)
        change = np.maximum(np.maximum(change[..., 0], change[..., 1]), change[..., 2])
        belonging = _SAMENESS[change] + colours.likelihood(colour_bins(pixels))
        middle, corners, around = kernels.matrix_product(_ZONES, belonging)
        self._corners = _MEMORY * self._corners + corners - around
        self._middle = _MEMORY * self._middle + middle - around
        filled = self._corners / self._middle if self._middle > 0 else 0.0
        low, high = _LIKE_THE_MIDDLE
        self.squareness = min(max((filled - low) / (high - low), 0.0), 1.0)


def _sample(frame: Frame, region: Region) -> Pixels:
    return sample_bgr(frame, region.scaled(_SIDES, _SIDES), _PIXELS, _PIXELS, averaged=2)
