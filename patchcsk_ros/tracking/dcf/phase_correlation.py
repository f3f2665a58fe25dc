"""The shift between two square samples."""

from __future__ import annotations

import numpy as np

from patchcsk_ros.tracking import kernels
from patchcsk_ros.tracking.arrays import Floats, Pixels
from patchcsk_ros.tracking.dcf.fourier import fourier_grid

PIXELS = 64
_GRID = fourier_grid(PIXELS, PIXELS)
_CORRELATOR = kernels.PhaseCorrelator(_GRID.transform)
_TAPER = np.sqrt(_GRID.hann())
# It makes the peak a Gaussian, which can be refined, and mutes the frequencies that alias.
_SMOOTHING = _CORRELATOR.spectrum(_GRID.gaussian(0.8), None)


def spectrum_of(sample: Pixels | Floats) -> Floats:
    """Of a square of `PIXELS`, with its borders faded out."""
    spectrum: Floats = _CORRELATOR.spectrum(sample, _TAPER)
    return spectrum


def shift_between(before: Floats, after: Floats) -> tuple[complex, float]:
    """In pixels of the two samples, and how much of them moved that way, from 0 to 1."""
    x, y, height = _CORRELATOR.shift(before, after, _SMOOTHING)
    return complex(x, y), height
