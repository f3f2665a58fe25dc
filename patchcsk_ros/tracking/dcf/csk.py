"""CSK (eq. 1 to 4) for a batch of windows at once, in single precision."""

from __future__ import annotations

import numpy as np

from patchcsk_ros.tracking.arrays import Floats, Spectra
from patchcsk_ros.tracking.dcf.fourier import FourierGrid

KERNEL_SIGMA = 0.2
REGULARISATION = 0.01


class CskFilters:
    """A Gaussian-kernel ridge regression over all cyclic shifts, for each window of (n, size)."""

    def __init__(
        self, grid: FourierGrid, windows: Floats, label: Floats, tolerance: float = 0
    ) -> None:
        """A window within `tolerance` of its model, as a share of its energy, is not learned."""
        self._tolerance = tolerance
        self._grid = grid
        self._label = grid.forward(label[None]).real
        self._sharpness = np.float32(2 / (grid.size * KERNEL_SIGMA**2))
        self._use(self._solve(windows))

    def respond(self, windows: Floats) -> Spectra:
        """Eq. 4: the spectra of the responses, each of which peaks at its window's shift."""
        products = self._grid.forward(windows)
        products *= self._conjugates
        mean_energies = _half_energies(windows) + self._half_energies
        responses = self._kernel(products, mean_energies)
        responses *= self._model[1]
        return responses

    def train(self, windows: Floats, rates: Floats) -> None:
        """Blends each window into its model, at its own rate (n,)."""
        change = self._solve(windows) - self._model
        if self._tolerance:
            # Relearning what is already known would only add up small errors into drift.
            novelty = _half_energies(change[0].view(np.float32))[:, 0] * 2 / self._grid.size
            rates = rates * np.clip(
                novelty / (self._tolerance * self._half_energies[:, 0] + 1e-9) - 1, 0, 1
            )
        self._use(self._model + rates.astype(np.float32)[:, None] * change)

    def _solve(self, windows: Floats) -> Spectra:
        """Eq. 3: the spectra (2, n, frequencies) of the windows and of their coefficients α."""
        spectra = self._grid.forward(windows)
        kernel = self._kernel(spectra * spectra.conj(), 2 * _half_energies(windows))
        return np.array([spectra, self._label * (1 / (np.abs(kernel.real) + REGULARISATION))])

    def _kernel(self, products: Spectra, mean_energies: Floats) -> Spectra:
        """The spectrum of exp(−|a − shifted b|² / Nσ²), from a·b* and (|a|² + |b|²) / 2."""
        exponent = self._grid.inverse(products)
        exponent -= mean_energies
        exponent *= self._sharpness
        return self._grid.forward(np.exp(exponent, out=exponent))

    def _use(self, model: Spectra) -> None:
        self._model = model
        self._conjugates = model[0].conj()
        # Parseval, for half a spectrum: all but the first and the last entry count twice.
        parts = model[0].view(np.float32)
        twice = 2 * _half_energies(parts) - (parts[:, :1] ** 2 + parts[:, -2:-1] ** 2) / 2
        self._half_energies = twice / self._grid.size


def _half_energies(rows: Floats) -> Floats:
    energies: Floats = np.einsum("ij,ij->i", rows, rows)[:, None] / 2
    return energies
