"""The first stage: where in a wide window is the target as a whole?"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from patchcsk_ros.tracking.arrays import Floats, Indices, Spectra
from patchcsk_ros.tracking.dcf import features
from patchcsk_ros.tracking.dcf.bacf import BacfFilter
from patchcsk_ros.tracking.dcf.fourier import FourierGrid, fourier_grid
from patchcsk_ros.tracking.dcf.sampling import sample_grey_and_colour
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.robust.colours import Area, ColourModel, colour_bins

TARGET_CELLS = 8.0
WINDOW_CELLS = 28
TILE_CELLS = 48
COLOUR_WEIGHT = 0.42
NEARNESS_SIDES = 1.3
FILTER_RATE = 0.025
COLOUR_RATE = 0.04
_MAX_ASPECT = 4.0


class View(NamedTuple):
    """A square of cells over `window`: the spectra of its features, and its pixels' colours."""

    window: Region
    grid: FourierGrid
    spectra: Spectra
    bins: Indices


class Candidate(NamedTuple):
    """The best place in a view. `sharpness` is the response's `peak` over its RMS."""

    region: Region
    peak: float
    sharpness: float
    colour_match: float
    view: View


class Localizer:
    def __init__(self, frame: Frame, region: Region) -> None:
        stretch = math.sqrt(min(max(region.width / region.height, 1 / _MAX_ASPECT), _MAX_ASPECT))
        self._cells = TARGET_CELLS * stretch, TARGET_CELLS / stretch
        # An even size centres the box filter on cell corners, where the response's shifts lie.
        self._even_cells = tuple(2 * round(side / 2) for side in self._cells)
        view = self._view(frame, region, WINDOW_CELLS)
        self._nearness = view.grid.gaussian(NEARNESS_SIDES * TARGET_CELLS)
        self._filter = BacfFilter(view.grid, view.spectra, self._cells)
        self._colours = ColourModel(view.bins, self._area(view, 0, 0))
        self._frames_learned = 1

    def find(self, frame: Frame, expected: Region, avoid: Sequence[Region] = ()) -> Candidate:
        """Looks around `expected`, and prefers what is near it."""
        return self._best(
            self._view(frame, expected, WINDOW_CELLS), expected, self._nearness, avoid
        )

    def scan(self, frame: Frame, centre: Region, avoid: Sequence[Region]) -> Candidate:
        """Looks over a whole tile, for a target of the size of `centre`."""
        return self._best(self._view(frame, centre, TILE_CELLS), centre, np.float32(1), avoid)

    def tile_reach(self, region: Region) -> tuple[float, float]:
        """The width and height, in pixels, within which `scan` sees a target whole."""
        width, height = self._cells
        return region.width * (TILE_CELLS / width - 1), region.height * (TILE_CELLS / height - 1)

    def learn(self, view: View, region: Region, frames: int) -> None:
        """Learns the target at `region` in a view from `find`, as much as `frames` frames would."""
        x, y = (WINDOW_CELLS * sides for sides in view.window.offset_to(region))
        self._frames_learned += frames
        # A young model is the plain mean of its views, so that the first does not outweigh them.
        rate = frames * max(FILTER_RATE, 1 / self._frames_learned)
        self._filter.absorb(view.spectra * view.grid.recentring(np.array([x, y])), rate)
        self._colours.learn(view.bins, self._area(view, x, y), frames * COLOUR_RATE)

    def solve(self) -> None:
        """Brings the filter up to date with what has been learned."""
        self._filter.solve()

    def _view(self, frame: Frame, region: Region, cells: int) -> View:
        window, grid = (
            region.scaled(cells / self._cells[0], cells / self._cells[1]),
            fourier_grid(cells, cells),
        )
        grey, colour = sample_grey_and_colour(frame, window, cells * features.CELL_PIXELS)
        spectra = grid.forward(features.describe(grey, colour))
        spectra[:, 0] = 0  # each channel's mean
        return View(window, grid, spectra, colour_bins(colour))

    def _best(
        self, view: View, size: Region, prior: Floats | np.float32, avoid: Sequence[Region]
    ) -> Candidate:
        grid, cells = view.grid, view.grid.rows
        response = self._filter.respond(view.spectra, grid)
        likelihood = cv2.resize(self._colours.likelihood(view.bins), (cells, cells))
        colour_share = cv2.blur(likelihood, self._even_cells).take(grid.from_middle)
        merit = (response + np.float32(COLOUR_WEIGHT) * colour_share) * prior
        for region in avoid:
            apart = np.abs(grid.shifts - np.multiply(view.window.offset_to(region), cells))
            merit[(apart < np.divide(self._cells, 2)).all(axis=1)] = -1
        index = int(merit.argmax())
        x, y = grid.refine(response, index)
        found = view.window.shifted(x / cells, y / cells)
        peak = max(float(response[index]), 0.0)
        sharpness = peak / math.sqrt(float(response @ response) / grid.size + 1e-8)
        colour_match = self._colours.match(view.bins, self._area(view, x, y))
        return Candidate(size.at(found.x, found.y), peak, sharpness, colour_match, view)

    def _area(self, view: View, x: float, y: float) -> Area:
        """The target, at a shift in cells, in the pixels of `view.bins`."""
        middle, zoom = len(view.bins) / 2, len(view.bins) / view.grid.rows
        return middle + x * zoom, middle + y * zoom, self._cells[0] * zoom, self._cells[1] * zoom
