"""Cyclic signals on a grid of pixels or cells: transforms, labels, shifts and peaks.

A map is stored row after row and transformed as one line, at about half the cost of a 2-D FFT.
Shifting the line shifts the map; only what wraps around a side lands one row off.

Maps are transformed in batches of 16, which lie side by side: (size, 16). Their half spectra are
(size / 2 + 1, 2, 16), with the real part first. Lanes that are not in use hold zeros.
"""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from patchcsk_ros.tracking import kernels
from patchcsk_ros.tracking.arrays import Floats

BATCH = 16


class FourierGrid:
    """Index 0 of a response means no shift."""

    def __init__(self, rows: int, columns: int) -> None:
        self.rows, self.columns, self.size = rows, columns, rows * columns
        down, right = np.divmod(np.arange(self.size) + columns // 2, columns)
        down = (down + rows // 2) % rows - rows // 2
        self.shifts = np.column_stack([right - columns // 2, down]).astype(np.float32)
        # The index in an ordinary map of the cell that is each shift away from its middle.
        self.from_middle = (down + rows // 2) * columns + right
        self.transform = kernels.Transform(rows, columns)

    def __reduce_ex__(self, protocol: object) -> tuple[object, ...]:
        return fourier_grid, (self.rows, self.columns)

    def forward(self, batch: Floats) -> Floats:
        spectra: Floats = self.transform.forward(batch)
        return spectra

    def inverse(self, spectra: Floats) -> Floats:
        batch: Floats = self.transform.inverse(spectra)
        return batch

    def gains(self, symmetric: Floats) -> Floats:
        """The spectrum of one map that is symmetric about index 0, which makes it real."""
        return self.forward(batched(symmetric[None])[0])[:, 0, 0].copy()

    def gaussian(self, sigma: float) -> Floats:
        """1 at no shift."""
        squares = np.square(self.shifts[:, 0]) + np.square(self.shifts[:, 1])
        values: Floats = kernels.exponentials_of(squares / np.float32(-2 * sigma * sigma))
        return values

    def hann(self) -> Floats:
        """A window that is symmetric about the middle of the map and nowhere zero."""
        sides = (self.rows, self.columns)
        down, across = (np.square(kernels.sines_of((np.arange(n) + 0.5) / (2 * n))) for n in sides)
        return np.outer(down, across).astype(np.float32).ravel()

    def recentred(self, spectra: Floats, shift: tuple[float, float]) -> Floats:
        """With what lay at `shift` brought to no shift."""
        moved: Floats = kernels.recentred(self.transform, spectra, *shift)
        return moved

    def refine(self, response: Floats, peak: int) -> tuple[float, float]:
        """The shift of a peak in one map, refined by a Gaussian through its neighbours."""
        shift: tuple[float, float] = kernels.refine(self.transform, response, peak)
        return shift


def batched(maps: Floats) -> Floats:
    """Maps (n, size) as batches (batches, size, 16)."""
    filled = np.zeros((-(-len(maps) // BATCH) * BATCH, maps.shape[1]), np.float32)
    filled[: len(maps)] = maps
    return filled.reshape(-1, BATCH, maps.shape[1]).swapaxes(1, 2).copy()


def unbatched(batches: Floats, count: int) -> Floats:
    """The first `count` maps (count, size) of one batch or several."""
    return batches.swapaxes(-1, -2).reshape(-1, batches.shape[-2])[:count]


@lru_cache(maxsize=16)
def fourier_grid(rows: int, columns: int) -> FourierGrid:
    return FourierGrid(rows, columns)
