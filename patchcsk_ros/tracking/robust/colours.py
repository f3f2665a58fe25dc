"""The colours of the target and of its surroundings, as in Staple."""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from patchcsk_ros.tracking.arrays import Floats, Indices, Pixels

_BITS = 4
_BINS = 2 ** (3 * _BITS)
_BIN_STRIDES = np.array([2 ** (2 * _BITS), 2**_BITS, 1], np.float32)
_CORE = 0.8
_UNSEEN = 1e-3

# A centre and a size, in the pixels of a map of bins.
Area = tuple[float, float, float, float]


def colour_bins(pixels: Pixels) -> Indices:
    """The histogram bin of each BGR pixel."""
    coarse = (pixels >> (8 - _BITS)).reshape(-1, 3).astype(np.float32)
    bins: Indices = (coarse @ _BIN_STRIDES).astype(np.intp).reshape(pixels.shape[:2])
    return bins


class ColourModel:
    def __init__(self, bins: Indices, target: Area) -> None:
        self._target, self._background = np.zeros((2, _BINS), np.float32)
        self.learn(bins, target, 1.0)

    def likelihood(self, bins: Indices) -> Floats:
        """How surely each pixel, by its colour alone, is the target's: 0 to 1."""
        likelihood: Floats = self._likelihood.take(bins)
        return likelihood

    def rarity(self, bins: Indices) -> Floats:
        """As `likelihood`, but against the colours of this whole map."""
        shares = np.bincount(bins.ravel(), minlength=_BINS).astype(np.float32) / bins.size
        rarity: Floats = np.square(self._target / (self._target + 3 * shares + _UNSEEN)).take(bins)
        return rarity

    def contrast(self, bins: Indices, target: Area) -> float:
        """How much more the area's colours are the target's than those of the whole map."""
        likelihood = self.likelihood(bins)
        return float(cv2.mean(_inside(likelihood, target, _CORE))[0] - cv2.mean(likelihood)[0])

    def match(self, bins: Indices, target: Area) -> float:
        """The Bhattacharyya coefficient of the area's colours and the target's."""
        core = _inside(bins, target, _CORE).ravel()
        # The sum of sqrt(p q) over bins is the mean of sqrt(q / p) over pixels.
        shares = self._target.take(core) / np.bincount(core).take(core)
        return float(np.sqrt(shares).sum() / len(core) ** 0.5)

    def learn(self, bins: Indices, target: Area, rate: float) -> None:
        core, box, wide = (
            np.bincount(_inside(bins, target, *growth).ravel(), minlength=_BINS).astype(np.float32)
            for growth in ((_CORE, 0), (1, 0), (1, (target[2] + target[3]) / 2))
        )
        # New arrays, so that a shallow copy keeps what it knew.
        self._target, self._background = (
            model * np.float32(1 - rate) + counts * np.float32(rate / max(counts.sum(), 1))
            for model, counts in ((self._target, core), (self._background, wide - box))
        )
        # Squared, so that a colour which the background shares counts for little.
        total = self._target + self._background + np.float32(_UNSEEN)
        self._likelihood = np.square(self._target / total)


def _inside(bins: NDArray[Any], area: Area, factor: float, margin: float = 0) -> NDArray[Any]:
    def span(centre: float, side: float) -> slice:
        half = (side * factor + margin) / 2
        start = min(max(round(centre - half), 0), len(bins) - 1)
        return slice(start, max(round(centre + half), start + 1))

    x, y, width, height = area
    return bins[span(y, height), span(x, width)]
