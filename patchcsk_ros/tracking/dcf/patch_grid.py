"""The grid of patches: each is tracked by CSK, and trusted by its confidence (steps 1 to 3, 5)."""

from __future__ import annotations

import copy
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from patchcsk_ros.tracking import kernels
from patchcsk_ros.tracking.arrays import Floats, Indices
from patchcsk_ros.tracking.dcf.csk import CskFilters
from patchcsk_ros.tracking.dcf.fourier import BATCH, FourierGrid, fourier_grid, unbatched
from patchcsk_ros.tracking.dcf.sampling import sample_grey
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.region import Region

TARGET_PIXELS = 30
_MIN_PATCH_PIXELS = 8
_LABEL_SIGMA = 1 / 16
_LABEL_FLOOR = 1e-6


@dataclass(frozen=True)
class PatchParameters:
    """How patches learn: untrusted ones at a share of the rate, and none within `tolerance`."""

    rate: float
    untrusted_share: float
    tolerance: float = 0.0


class Matches(NamedTuple):
    """What each patch found, row by row. `shifts` (n, xy) are in sides of the target."""

    shifts: Floats
    confidences: Floats
    heights: Floats
    trusted: Indices
    spectra: Floats  # of the responses, in batches
    batches: Floats  # of the windows

    @property
    def windows(self) -> Floats:
        """(n, size)"""
        return unbatched(self.batches, len(self.shifts))

    @property
    def confidence(self) -> float:
        """The mean over the trusted patches."""
        return min(math.fsum(self.confidences[self.trusted].tolist()) / len(self.trusted), 1.0)

    def correlation(self, other: Matches) -> float:
        """Of all its windows with those of another match on the same grid."""
        return float(kernels.correlation(self.batches, other.batches))


def grid_offsets(columns: int, rows: int) -> Floats:
    """Eq. 5: the patches' centres (n, xy) about the target's, in sides of the target."""
    down, across = np.divmod(np.arange(columns * rows), columns)
    return np.column_stack([(across + 0.5) / columns - 0.5, (down + 0.5) / rows - 0.5])


class PatchGrid:
    _grid: FourierGrid
    _filters: CskFilters

    def __init__(
        self, frame: Frame, region: Region, columns: int, rows: int, parameters: PatchParameters
    ) -> None:
        self.columns, self.rows, self._parameters = columns, rows, parameters
        self.offsets = grid_offsets(columns, rows)
        width, height = (max(round(TARGET_PIXELS / n), _MIN_PATCH_PIXELS) for n in (columns, rows))
        self._patch = width, height
        self._pixels_per_side = width * columns, height * rows
        self._grid = fourier_grid(2 * height, 2 * width)
        self._taper = self._grid.hann()
        label = self._grid.gaussian(_LABEL_SIGMA * math.sqrt(width * height))
        self._label_support = np.flatnonzero(label > _LABEL_FLOOR)
        self._label_roots = np.sqrt(
            label[self._label_support] / np.float32(math.fsum(label.tolist()))
        )
        self._filters = CskFilters(
            self._grid, self._windows(frame, region), label, parameters.tolerance
        )

    def copy(self) -> PatchGrid:
        twin = copy.copy(self)
        twin._filters = copy.copy(self._filters)  # training replaces their arrays
        return twin

    def match(self, frame: Frame, region: Region, trusted_count: int) -> Matches:
        windows = self._windows(frame, region)
        spectra = self._filters.respond(windows)
        shifts, confidences, heights, order = kernels.patch_peaks(
            self._grid.transform,
            spectra,
            len(self.offsets),
            self._label_support,
            self._label_roots,
            *self._pixels_per_side,
        )
        return Matches(shifts, confidences, heights, order[:trusted_count], spectra, windows)

    def vote(self, matches: Matches, growth: tuple[float, float]) -> tuple[float, float]:
        """Step 5: the target's shift in its sides, where it has grown by these factors."""
        width, height = self._pixels_per_side
        spread = (growth[0] - 1) * width, (growth[1] - 1) * height
        x, y = kernels.patch_vote(
            self._grid.transform, matches.spectra, matches.trusted, self.offsets, *spread
        )
        return x / width, y / height

    def train(self, frame: Frame, region: Region, trusted: Indices, frames: int = 1) -> None:
        """Learns the patches at `region`, as much as `frames` frames would."""
        windows, rate = self._windows(frame, region), frames * self._parameters.rate
        rates = np.empty(len(windows) * BATCH, np.float32)
        rates.fill(rate * self._parameters.untrusted_share)
        rates[trusted] = rate
        self._filters.train(windows, rates)

    def _windows(self, frame: Frame, region: Region) -> Floats:
        """Step 1: a window of twice its size around each patch, in batches, from one sample."""
        (width, height), columns, rows = self._patch, self.columns, self.rows
        window = region.scaled(1 + 1 / columns, 1 + 1 / rows)
        grey = sample_grey(frame, window, (columns + 1) * width, (rows + 1) * height)
        transform = self._grid.transform
        windows: Floats = kernels.patch_windows(transform, grey, columns, rows, self._taper)
        return windows
