"""The shift between two square samples."""

from __future__ import annotations

from functools import cache

import numpy as np

from patchcsk_ros.tracking import kernels
from patchcsk_ros.tracking.arrays import Floats, Pixels
from patchcsk_ros.tracking.dcf.fourier import fourier_grid

PIXELS = 64


@cache
def tables() -> tuple[kernels.PhaseCorrelator, Floats, Floats]:
    """The smoothing makes the peak a Gaussian, which can be refined, and mutes what aliases."""
    grid = fourier_grid(PIXELS, PIXELS)
    correlator = kernels.PhaseCorrelator(grid.transform)
    return correlator, np.sqrt(grid.hann()), correlator.spectrum(grid.gaussian(0.8), None)


def spectrum_of(sample: Pixels | Floats) -> Floats:
    """Of a square of `PIXELS`, with its borders faded out."""
    correlator, taper, _ = tables()
    spectrum: Floats = correlator.spectrum(sample, taper)
    return spectrum


def shift_between(before: Floats, after: Floats) -> tuple[complex, float]:
    """In pixels of the two samples, and how much of them moved that way, from 0 to 1."""
    correlator, _, smoothing = tables()
    x, y, height = correlator.shift(before, after, smoothing)
    return complex(x, y), height
