"""CSK (eq. 1 to 4) for many windows at once, in single precision."""

from __future__ import annotations

import numpy as np

from patchcsk_ros.tracking import kernels
from patchcsk_ros.tracking.arrays import Floats
from patchcsk_ros.tracking.dcf.fourier import FourierGrid

KERNEL_SIGMA = 0.2
REGULARISATION = 0.01


class CskFilters:
    """A Gaussian-kernel ridge regression over all cyclic shifts, for each of many windows."""

    _grid: FourierGrid

    def __init__(
        self, grid: FourierGrid, windows: Floats, label: Floats, tolerance: float = 0
    ) -> None:
        """A window within `tolerance` of its model, as a share of its energy, is not learned."""
        self._grid, self._label, self._tolerance = grid, grid.gains(label), 0.0
        self._models: Floats | None = None
        self.train(windows, np.ones_like(windows[:, 0]))
        self._tolerance = tolerance

    def respond(self, windows: Floats) -> Floats:
        """Eq. 4: the spectra of the responses, each of which peaks at its window's shift."""
        transform = self._grid.transform
        spectra: Floats = kernels.csk_respond(transform, self._models, windows, KERNEL_SIGMA)
        return spectra

    def train(self, windows: Floats, rates: Floats) -> None:
        """Eq. 3: blends each window into its model, at its own rate (batches, 16)."""
        self._models = kernels.csk_train(
            self._grid.transform,
            self._models,
            windows,
            self._label,
            rates,
            KERNEL_SIGMA,
            REGULARISATION,
            self._tolerance,
        )
