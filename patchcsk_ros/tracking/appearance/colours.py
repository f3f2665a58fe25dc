"""The colours of the target and of its surroundings, as in Staple."""

from __future__ import annotations

import numpy as np

from patchcsk_ros.tracking import kernels
from patchcsk_ros.tracking.arrays import Floats, Indices, Pixels

_BINS = 16**3

# A centre and a size, in the pixels of a map of bins.
Area = tuple[float, float, float, float]


def colour_bins(pixels: Pixels) -> Indices:
    """The histogram bin of each BGR pixel."""
    bins: Indices = kernels.colour_bins(pixels)
    return bins


class ColourModel:
    table: Floats  # the likelihood of each bin

    def __init__(self, bins: Indices, target: Area) -> None:
        self._model: Floats = np.zeros((3, _BINS), np.float32)
        self.learn(bins, target, 1.0)

    def likelihood(self, bins: Indices) -> Floats:
        """How surely each pixel, by its colour alone, is the target's: 0 to 1."""
        likelihood: Floats = self.table.take(bins)
        return likelihood

    def rarity(self, bins: Indices) -> Floats:
        """As `likelihood`, but against the colours of this whole map."""
        rarity: Floats = kernels.colour_rarity(self._model[0], bins)
        return rarity

    def contrast(self, bins: Indices, target: Area) -> float:
        """How much more the area's colours are the target's than those of the whole map."""
        return float(kernels.colour_contrast(self.table, bins, target))

    def match(self, bins: Indices, target: Area) -> float:
        """The Bhattacharyya coefficient of the area's colours and the target's."""
        return float(kernels.colour_match(self._model[0], bins, target))

    def learn(self, bins: Indices, target: Area, rate: float) -> None:
        # A new array, so that a shallow copy keeps what it knew.
        self._model = kernels.colours_learned(self._model, bins, target, rate)
        self.table = self._model[2]
