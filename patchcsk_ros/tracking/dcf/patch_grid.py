"""The grid of patches: each is tracked by CSK, and trusted by its confidence (steps 1 to 3, 5)."""

from __future__ import annotations

import copy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from patchcsk_ros.tracking.arrays import Floats, Indices, Pixels, Spectra
from patchcsk_ros.tracking.dcf.csk import CskFilters
from patchcsk_ros.tracking.dcf.fourier import fourier_grid
from patchcsk_ros.tracking.dcf.sampling import sample_grey
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.region import Region

TARGET_PIXELS = 30
_MIN_PATCH_PIXELS = 8
_LABEL_SIGMA = 1 / 16
_LABEL_FLOOR = 1e-6
_CONTRAST = 0.25
_NOISE_LEVELS = 5.0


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
    spectra: Spectra
    windows: Floats

    @property
    def confidence(self) -> float:
        """The mean over the trusted patches."""
        return min(float(self.confidences[self.trusted].sum()) / len(self.trusted), 1.0)


def grid_offsets(columns: int, rows: int) -> Floats:
    """Eq. 5: the patches' centres (n, xy) about the target's, in sides of the target."""
    down, across = np.divmod(np.arange(columns * rows), columns)
    return np.column_stack([(across + 0.5) / columns - 0.5, (down + 0.5) / rows - 0.5])


class PatchGrid:
    def __init__(
        self, frame: Frame, region: Region, columns: int, rows: int, parameters: PatchParameters
    ) -> None:
        self.columns, self.rows, self._parameters = columns, rows, parameters
        self.offsets = grid_offsets(columns, rows)
        width, height = (max(round(TARGET_PIXELS / n), _MIN_PATCH_PIXELS) for n in (columns, rows))
        self._patch = width, height
        self._pixels_per_side = np.array([width * columns, height * rows], np.float32)
        self._grid = fourier_grid(2 * height, 2 * width)
        self._taper = self._grid.hann()
        self._averaging = np.full((self._grid.size, 1), 1 / self._grid.size, np.float32)
        label = self._grid.gaussian(_LABEL_SIGMA * (width * height) ** 0.5)
        self._label_support = np.flatnonzero(label > _LABEL_FLOOR)
        self._label_roots = np.sqrt(label / label.sum())[self._label_support]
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
        responses = self._grid.inverse(spectra)
        peaks = responses.argmax(axis=1)
        shifts = self._grid.refine_all(responses, peaks) / self._pixels_per_side
        confidences, heights = self._confidences(responses, peaks)
        trusted = (-confidences).argsort(kind="stable")[:trusted_count]
        return Matches(shifts, confidences, heights, trusted, spectra, windows)

    def vote(self, matches: Matches, growth: tuple[float, float]) -> tuple[float, float]:
        """Step 5: the target's shift in its sides, where it has grown by these factors."""
        spread = self.offsets[matches.trusted] * np.subtract(growth, 1) * self._pixels_per_side
        votes = matches.spectra[matches.trusted] * self._grid.recentring(spread)
        total = self._grid.inverse(votes.sum(axis=0, keepdims=True))[0]
        x, y = self._grid.refine(total, int(total.argmax())) / self._pixels_per_side
        return float(x), float(y)

    def train(self, frame: Frame, region: Region, trusted: Indices, frames: int = 1) -> None:
        """Learns the patches at `region`, as much as `frames` frames would."""
        rates = np.full(len(self.offsets), self._parameters.rate * self._parameters.untrusted_share)
        rates[trusted] = self._parameters.rate
        self._filters.train(self._windows(frame, region), frames * rates)

    def _windows(self, frame: Frame, region: Region) -> Floats:
        """Step 1: a window of twice its size around each patch, (n, size), from one sample."""
        (width, height), columns, rows = self._patch, self.columns, self.rows
        window = region.scaled(1 + 1 / columns, 1 + 1 / rows)
        grey = sample_grey(frame, window, (columns + 1) * width, (rows + 1) * height)
        down, right = grey.strides
        shape, strides = (rows, columns, 2 * height, 2 * width), (height * down, width * right)
        overlapping: Pixels = np.ndarray(shape, np.uint8, grey.data, 0, (*strides, down, right))
        windows = overlapping.astype(np.float32, order="C").reshape(rows * columns, -1)
        # Each is given the same contrast, unless all that it has is noise.
        windows -= windows @ self._averaging
        spreads = np.sqrt(np.einsum("ij,ij->i", windows, windows) / self._grid.size)
        windows *= (_CONTRAST / (spreads + _NOISE_LEVELS))[:, None]
        windows *= self._taper
        return windows

    def _confidences(self, responses: Floats, peaks: Indices) -> tuple[Floats, Floats]:
        """Eq. 10: the Bhattacharyya coefficient of each response and the label, peaks aligned."""
        clipped = np.maximum(responses, 0)
        near = self._grid.around(clipped, peaks, self._label_support)
        confidences: Floats = (
            np.sqrt(near / (clipped.sum(axis=1)[:, None] + 1e-12)) @ self._label_roots
        )
        return confidences, near[:, 0]
