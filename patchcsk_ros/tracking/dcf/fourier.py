"""Cyclic signals on a grid of pixels or cells: transforms, labels, shifts and peaks.

A map is stored row after row and transformed as one line, at about half the cost of a 2-D FFT.
Shifting the line shifts the map; only what wraps around a side lands one row off.
"""

from __future__ import annotations

import math
from functools import lru_cache

import cv2
import numpy as np

from patchcsk_ros.tracking.arrays import Floats, Indices, Spectra

_INVERSE = cv2.DFT_ROWS | cv2.DFT_INVERSE | cv2.DFT_SCALE
# A neighbour below this share of its peak, or negative, counts as this share.
_PEAK_FLOOR = 0.02
# From the logarithms of (peak, left, up, right, down) to the slope and the curvature in x and y.
_SLOPE_AND_CURVATURE = np.array(
    [[0, 0, 4, 4], [-1, 0, -2, 0], [0, -1, 0, -2], [1, 0, -2, 0], [0, 1, 0, -2]], np.float32
)


class FourierGrid:
    """Maps are (..., size) arrays. Index 0 of a response means no shift."""

    def __init__(self, rows: int, columns: int) -> None:
        self.rows, self.columns, self.size = rows, columns, rows * columns
        down, right = np.divmod(np.arange(self.size) + columns // 2, columns)
        down = (down + rows // 2) % rows - rows // 2
        self.shifts = np.column_stack([right - columns // 2, down]).astype(np.float32)
        # The index in an ordinary map of the cell that is each shift away from its middle.
        self.from_middle = (down + rows // 2) * columns + right
        # Frequency k of the line is k / size along a row, and k / rows, aliased, down a column.
        k = np.arange(self.size // 2 + 1)
        cycles = np.array([k / self.size, (k / rows + 0.5) % 1 - 0.5])
        self._phase_slopes = (2 * np.pi * cycles).astype(np.float32)
        self._cross = np.array([0, -1, -columns, 1, columns])

    # OpenCV's FFT costs half of SciPy's at these sizes. It packs a row's spectrum without the
    # imaginary parts of its first and last entries, which are zero.

    def forward(self, maps: Floats) -> Spectra:
        """The half spectra (n, size / 2 + 1) of single-precision maps (n, size)."""
        parts = np.empty((len(maps), self.size + 2), np.float32)
        cv2.dft(maps, parts[:, 1:-1], cv2.DFT_ROWS)
        parts[:, 0] = parts[:, 1]
        parts[:, 1 :: self.size] = 0
        return parts.view(np.complex64)

    def inverse(self, spectra: Spectra) -> Floats:
        parts = spectra.view(np.float32)
        packed = parts[:, 1:-1].copy()
        packed[:, 0] = parts[:, 0]
        maps: Floats = cv2.dft(packed, packed, _INVERSE)
        return maps

    def gaussian(self, sigma: float) -> Floats:
        """1 at no shift."""
        values: Floats = np.exp((self.shifts**2).sum(axis=1) / np.float32(-2 * sigma**2))
        return values

    def hann(self) -> Floats:
        """A window that is symmetric about the middle of the map and nowhere zero."""
        sides = (self.rows, self.columns)
        down, across = (np.sin(np.pi * (np.arange(n) + 0.5) / n) ** 2 for n in sides)
        return np.outer(down, across).astype(np.float32).ravel()

    def recentring(self, shifts: Floats) -> Spectra:
        """Factors for spectra that bring what lies at `shifts` (..., xy) to no shift."""
        phase = shifts.astype(np.float32) @ self._phase_slopes
        factors = np.empty(phase.shape, np.complex64)
        factors.real, factors.imag = np.cos(phase), np.sin(phase)
        return factors

    def around(self, maps: Floats, peaks: Indices, offsets: Indices) -> Floats:
        """The values (n, offsets) of `maps` (n, size) at these distances from their `peaks`."""
        values: Floats = maps[np.arange(len(maps))[:, None], (peaks[:, None] + offsets) % self.size]
        return values

    def refine_all(self, maps: Floats, peaks: Indices) -> Floats:
        """The shifts (n, xy) of `peaks`, refined by a Gaussian through their neighbours."""
        cross = self.around(maps, peaks, self._cross)
        floor = np.maximum(_PEAK_FLOOR * cross[:, :1], 1e-12)
        fit = np.log(np.maximum(cross, floor)) @ _SLOPE_AND_CURVATURE
        shifts: Floats = self.shifts[peaks] + fit[:, :2] / np.maximum(fit[:, 2:], 1e-3)
        return shifts

    def refine(self, response: Floats, peak: int) -> tuple[float, float]:
        """As `refine_all` for one map, where plain floats are several times faster."""
        cross = response.take(peak + self._cross, mode="wrap").tolist()
        floor = max(_PEAK_FLOOR * cross[0], 1e-12)
        top, left, up, right, down = (math.log(max(min(v, cross[0]), floor)) for v in cross)
        x, y = self.shifts[peak].tolist()
        return (
            x + (right - left) / max(4 * top - 2 * (left + right), 1e-3),
            y + (down - up) / max(4 * top - 2 * (up + down), 1e-3),
        )


@lru_cache(maxsize=16)
def fourier_grid(rows: int, columns: int) -> FourierGrid:
    return FourierGrid(rows, columns)
