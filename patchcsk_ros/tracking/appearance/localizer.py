"""The first stage: where in a wide window is the target as a whole?"""

from __future__ import annotations

import copy
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from patchcsk_ros.tracking import kernels
from patchcsk_ros.tracking.appearance.colours import Area, ColourModel
from patchcsk_ros.tracking.arrays import Floats, Indices
from patchcsk_ros.tracking.dcf.features import CELL_PIXELS, FeatureParameters, describe
from patchcsk_ros.tracking.dcf.fourier import FourierGrid, fourier_grid
from patchcsk_ros.tracking.dcf.memory_filter import FilterParameters, MemoryFilter
from patchcsk_ros.tracking.dcf.sampling import sample_bgr
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.region import Region

_MAX_ASPECT = 4.0
_BINS_PER_CELL = 2
_RIVAL_SIDES = 0.55
_INSISTING_STEPS = 10
_FAINT_SHARE = 0.05


class LocalizerParameters(NamedTuple):
    target_cells: float = 7.0
    window_cells: int = 24
    tile_cells: int = 36
    averaged: int = 2  # see `sample_grey`
    colour_weight: float = 0.6
    colour_width: float = 1.25  # in sides of the target
    least_peak: float = 0.1
    colour_rate: float = 0.04
    nearness_sides: float = 1.3
    features: FeatureParameters = FeatureParameters()
    filter: FilterParameters = FilterParameters()


class View(NamedTuple):
    """A square of cells over `window`: the spectra of its features, and its pixels' colours."""

    window: Region
    grid: FourierGrid
    spectra: Floats
    bins: Indices

    def cells_to(self, region: Region) -> tuple[float, float]:
        x, y = self.window.offset_to(region)
        return x * self.grid.columns, y * self.grid.rows

    def centred_on(self, region: Region) -> Floats:
        return self.grid.recentred(self.spectra, self.cells_to(region))


class Candidate(NamedTuple):
    """The best place in a view, its `cell` in a response, and the filter's peak there."""

    region: Region
    view: View
    cell: int
    peak: float
    merit: float


class Localizer:
    colours: ColourModel
    _filter: MemoryFilter
    _parameters: LocalizerParameters

    def __init__(self, frame: Frame, region: Region, parameters: LocalizerParameters) -> None:
        self._parameters = parameters
        stretch = math.sqrt(min(max(region.width / region.height, 1 / _MAX_ASPECT), _MAX_ASPECT))
        self._cells = parameters.target_cells * stretch, parameters.target_cells / stretch
        self._bumps = [_bump(side * parameters.colour_width) for side in self._cells]
        view = self.view(frame, region)
        grid = view.grid
        self._nearness = grid.gaussian(parameters.nearness_sides * parameters.target_cells)
        (across, down), (width, height) = np.abs(grid.shifts).T, self._cells
        self._apart = np.flatnonzero(
            (across > width * _RIVAL_SIDES) | (down > height * _RIVAL_SIDES)
        )
        self._beside = np.array([0, 1, -1, grid.rows, -grid.rows]) % grid.size
        self._filter = MemoryFilter(
            grid, view.spectra, parameters.features.channels, self._cells, parameters.filter
        )
        self.colours = ColourModel(view.bins, self.area(view, region))

    def copy(self) -> Localizer:
        twin = copy.copy(self)
        twin._filter, twin.colours = self._filter.copy(), copy.copy(self.colours)
        return twin

    def find(self, frame: Frame, expected: Region, avoid: Sequence[Region] = ()) -> Candidate:
        """Looks around `expected`, and prefers what is near it."""
        return self._best(self.view(frame, expected), expected, self._nearness, avoid)

    def scan(self, frame: Frame, centre: Region, avoid: Sequence[Region]) -> Candidate:
        """Looks over a whole tile, for a target of the size and roll of `centre`."""
        view = self.view(frame, centre, self._parameters.tile_cells)
        return self._best(view, centre, None, avoid)

    def at(self, view: View, region: Region) -> Candidate:
        """A place that something else has proposed."""
        grid, (x, y) = view.grid, view.cells_to(region)
        cell = (round(y) * grid.columns + round(x)) % grid.size
        peak = float(self.response(view)[cell])
        return Candidate(region, view, cell, peak, peak)

    def tile_reach(self, region: Region) -> tuple[float, float]:
        """The width and height, in pixels, within which `scan` sees a target whole."""
        cells, (width, height) = self._parameters.tile_cells, self._cells
        return region.scaled(cells / width - 1, cells / height - 1).box()[2:]

    def peaks(self, candidate: Candidate) -> tuple[float, float]:
        """This filter's response at a candidate from `find`, and its highest one elsewhere."""
        response = self.response(candidate.view)
        here = kernels.highest_at(response, candidate.cell, self._beside)
        elsewhere = kernels.highest_at(response, candidate.cell, self._apart)
        return max(here, 0.0), max(elsewhere, 0.0)

    def colour_lead(self, candidate: Candidate, colours: ColourModel) -> float:
        """How much more of these colours a candidate has than any place apart from it: -1 to 1."""
        shares = self.colour_shares(candidate.view, colours)
        here = float(shares[candidate.cell])
        elsewhere = float(kernels.highest_at(shares, candidate.cell, self._apart))
        return (here - elsewhere) / (max(here, elsewhere) + _FAINT_SHARE)

    def colour_contrast(self, view: View, region: Region) -> float:
        return self.colours.contrast(view.bins, self.area(view, region))

    def learn(self, view: View, region: Region, seconds: float, frames: int) -> None:
        """Learns the target at `region` in a view from `find`, as much as `frames` frames would."""
        self._filter.add(view.centred_on(region), seconds, frames)
        self._filter.descend()
        self.colours.learn(
            view.bins, self.area(view, region), frames * self._parameters.colour_rate
        )

    def force(self, frame: Frame, region: Region, share: float) -> None:
        """Gives this view of the target a `share` of the whole memory."""
        view = self.view(frame, region)
        self._filter.add(view.centred_on(region), math.inf, share=share)
        self._filter.descend(_INSISTING_STEPS)
        self.colours.learn(view.bins, self.area(view, region), share)

    def view(self, frame: Frame, region: Region, cells: int = 0) -> View:
        parameters = self._parameters
        cells = cells or parameters.window_cells
        window = region.scaled(cells / self._cells[0], cells / self._cells[1])
        side, grid = cells * CELL_PIXELS, fourier_grid(cells, cells)
        pixels = sample_bgr(frame, window, side, side, parameters.averaged)
        spectra = kernels.view_spectra(grid.transform, describe(pixels, parameters.features))
        return View(window, grid, spectra, kernels.view_bins(pixels))

    def area(self, view: View, region: Region) -> Area:
        """The target, in the pixels of `view.bins`."""
        (x, y), middle, zoom = view.cells_to(region), len(view.bins) / 2, _BINS_PER_CELL
        return middle + x * zoom, middle + y * zoom, self._cells[0] * zoom, self._cells[1] * zoom

    def response(self, view: View) -> Floats:
        """The filter's response at each of `view.grid.shifts`."""
        return self._filter.respond(view.spectra, view.grid)

    def colour_shares(self, view: View, colours: ColourModel) -> Floats:
        """Laid out as a response: how much of a box at each shift has the target's colours."""
        (across, down), order = self._bumps, view.grid.from_middle
        shares: Floats = kernels.colour_shares(colours.table, view.bins, across, down, order)
        return shares

    def _best(
        self, view: View, size: Region, prior: Floats | None, avoid: Sequence[Region]
    ) -> Candidate:
        grid, (width, height) = view.grid, self._cells
        cell, x, y, peak, merit = kernels.best_cell(
            grid.transform,
            grid.shifts,
            self.response(view),
            self.colour_shares(view, self.colours),
            self._parameters.colour_weight,
            prior,
            # Over a whole tile, some patch of background is likely to have the colours alone.
            self._parameters.least_peak,
            [(*view.cells_to(region), width / 2, height / 2) for region in avoid],
        )
        found = size.at(view.window.shifted(x / grid.columns, y / grid.rows).centre)
        return Candidate(found, view, cell, peak, merit)


def _bump(cells: float) -> Floats:
    """A Hann kernel. Its even size centres it on cell corners, where a response's shifts lie."""
    taps = 2 * max(int(cells / 2), 1)
    weights = np.square(kernels.sines_of(np.arange(1, taps + 1) / (2 * (taps + 1))))
    kernel: Floats = (weights / math.fsum(weights.tolist())).astype(np.float32)
    return kernel
