"""A linear correlation filter that is confined to the target's area, as in BACF.

Confined, it can be trained against real background from a wide window, and run over any other.
"""

from __future__ import annotations

import numpy as np

from patchcsk_ros.tracking.arrays import Floats, Spectra
from patchcsk_ros.tracking.dcf.fourier import FourierGrid

LABEL_SIGMA = 0.075
SUPPORT = 1.22
PENALTY = 0.2
_STEPS = 2
_FIRST_STEPS = 8
_SHRINKAGE = 0.99


class BacfFilter:
    def __init__(self, grid: FourierGrid, spectra: Spectra, target: tuple[float, float]) -> None:
        """`spectra` (channels, frequencies) show a target of `target` cells in their middle."""
        self._grid = grid
        self._label = grid.forward(
            grid.gaussian(LABEL_SIGMA * (target[0] * target[1]) ** 0.5)[None]
        )
        across, down = (
            np.abs(np.arange(cells) - (cells - 1) / 2) < SUPPORT * side / 2 + 0.2
            for cells, side in zip((grid.columns, grid.rows), target, strict=True)
        )
        self._support = (_SHRINKAGE * np.outer(down, across)).astype(np.float32).ravel()
        self._appearance = spectra.copy()
        self._filter, self._multiplier = np.zeros_like(spectra), np.zeros_like(spectra)
        self.solve(_FIRST_STEPS)

    def respond(self, spectra: Spectra, grid: FourierGrid) -> Floats:
        """The response over a window that is at least as large as the one trained on."""
        if grid.size not in self._conjugates:
            taps = self._taps.reshape(-1, self._grid.rows, self._grid.columns)
            margin = (grid.rows - self._grid.rows) // 2
            padded = np.pad(taps, ((0, 0), (margin, margin), (margin, margin)))
            self._conjugates[grid.size] = grid.forward(padded.reshape(len(taps), -1)).conj()
        total = (spectra * self._conjugates[grid.size]).sum(axis=0, keepdims=True)
        return grid.inverse(total).ravel()

    def absorb(self, centred: Spectra, rate: float) -> None:
        """Blends in a view that has the target in its middle."""
        self._appearance += np.float32(rate) * (centred - self._appearance)

    def solve(self, steps: int = _STEPS) -> None:
        """ADMM, warm-started: fit the label per frequency, then cut back to the support."""
        x, conjugate = self._appearance, self._appearance.conj()
        penalty = np.float32(PENALTY * self._grid.size)
        pull = x * (self._label / penalty)
        damping = 1 / ((x * conjugate).real.sum(axis=0) + penalty)
        for _ in range(steps):
            free = pull + self._filter - self._multiplier
            free -= x * ((conjugate * free).sum(axis=0) * damping)  # Sherman-Morrison
            free += self._multiplier
            self._taps = self._grid.inverse(free) * self._support
            self._filter = self._grid.forward(self._taps)
            self._multiplier = free - self._filter
        self._conjugates = {self._grid.size: self._filter.conj()}
