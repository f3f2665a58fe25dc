"""A linear correlation filter that is fitted to a memory of past views.

It is confined to the target's area, as in BACF, so everything else in each view is a real negative
example. The views are merged as in ECO, and the loss and its solver follow DiMP:

    Σ weight · |hinge(filter ⋆ view − label)|² + |√penalty · filter|²

where the hinge forgives most of a response below zero away from the target.
"""

from __future__ import annotations

import copy
import math
from typing import NamedTuple

import numpy as np

from patchcsk_ros.tracking import kernels
from patchcsk_ros.tracking.arrays import Floats
from patchcsk_ros.tracking.dcf.fourier import BATCH, FourierGrid

_BACKGROUND_LABEL = 0.05
_FIRST_STEPS = 15
_SUPPORT_MARGIN = 0.2  # cells


class FilterParameters(NamedTuple):
    views: int = 8  # from 3 to 16
    view_seconds: float = 0.2  # frames within this time are averaged into one view
    rate: float = 0.03
    first_share: float = 0.1  # of the weight always stays with the first view
    label_sigma: float = 0.075  # in sides of the target
    support: float = 1.05
    penalty: float = 0.005
    edge_penalty: float = 6.0  # times more at the middle of an edge, where the background shows
    hinge: float = 0.9


class MemoryFilter:
    """A view is the spectra of a batch of features, with the target in the middle."""

    _grid: FourierGrid
    _parameters: FilterParameters

    def __init__(
        self,
        grid: FourierGrid,
        view: Floats,
        channels: int,
        target: tuple[float, float],
        parameters: FilterParameters,
    ) -> None:
        """`target` is its width and height in cells."""
        self._grid, self._channels, self._parameters = grid, channels, parameters
        area = target[0] * target[1]
        self._loss = np.empty((4, grid.size), np.float32)
        self.label, self.forgiven, self.support, self.penalty = self._loss
        self.label[:] = grid.gaussian(parameters.label_sigma * math.sqrt(area))
        self.forgiven[:] = parameters.hinge * (self.label < _BACKGROUND_LABEL)
        # From the middle, in halves of the target's sides.
        across = np.abs(np.arange(grid.columns) - (grid.columns - 1) / 2) * 2 / target[0]
        down = np.abs(np.arange(grid.rows) - (grid.rows - 1) / 2)[:, None] * 2 / target[1]
        reach_x, reach_y = (parameters.support + 2 * _SUPPORT_MARGIN / side for side in target)
        self.support[:] = ((across < reach_x) & (down < reach_y)).ravel()
        self._cells = np.flatnonzero(self.support)
        self._least_penalty = parameters.penalty * area
        squared_radii = (across * across + down * down).ravel()
        self.penalty[:] = self._least_penalty * (1 + parameters.edge_penalty * squared_radii)

        # The arrays in these two lists are never written to, so copies of the filter share them.
        self.views, self._looks = [view], [self._look(view)]
        self._weights, self._power = _zeros(BATCH), _zeros(len(view), BATCH)
        self._responses = _zeros(grid.size, BATCH)  # with a view in each lane
        kernels.blend_power(self._power, view, 1)
        self._weights[0] = 1
        self._open, self._open_for, self._frames = 0, math.inf, 1
        self.taps, self._spectra = _zeros(grid.size, BATCH), _zeros(*view.shape)
        self._wider_spectra: dict[int, Floats] = {}
        self.descend(_FIRST_STEPS)

    def copy(self) -> MemoryFilter:
        twin = copy.copy(self)
        for name in ("taps", "_spectra", "_weights", "_power", "_responses"):
            own = getattr(self, name)
            setattr(twin, name, kernels.aligned(own.shape))
            getattr(twin, name)[:] = own
        twin.views, twin._looks, twin._wider_spectra = self.views[:], self._looks[:], {}
        return twin

    @property
    def weights(self) -> Floats:
        """Of the views in use. They sum to 1."""
        return self._lane_weights()[: len(self.views)]

    def respond(self, spectra: Floats, grid: FourierGrid) -> Floats:
        """The response over a square window that is at least as large as the views."""
        taps = self._spectra if grid.size == self._grid.size else self._widened(grid)
        response: Floats = kernels.filter_response(grid.transform, spectra, taps)
        return response

    def add(self, view: Floats, seconds: float, frames: int = 1, share: float = 0.0) -> None:
        """Remembers a view, as so many `frames` in so many `seconds`, with at least `share`."""
        self._frames += frames
        # A young memory is the plain mean of its frames, so that the first does not outweigh them.
        rate = max(frames * max(self._parameters.rate, 1 / self._frames), share)
        self._weights *= np.float32(1 - rate)
        self._open_for += seconds
        if self._open_for > 0.99 * self._parameters.view_seconds:
            self._looks[self._open] = self._look(self.views[self._open])
            self._open, self._open_for = self._free_slot(), 0.0
        slot = self._open
        self._weights[slot] = weight = float(self._weights[slot]) + rate
        self.views[slot] = kernels.blended(self.views[slot], view, rate / weight)
        self._responses[:, slot] = self.respond(self.views[slot], self._grid)
        kernels.blend_power(self._power, view, rate)

    def descend(self, steps: int = 1) -> None:
        """Preconditioned conjugate gradients, from the last solution."""
        kernels.descend(
            self._grid.transform,
            self.views,
            self._lane_weights(),
            self._loss,
            self._power,
            self._channels,
            self._least_penalty,
            (self.taps, self._spectra, self._responses),
            steps,
        )
        self._wider_spectra = {}

    def _lane_weights(self) -> Floats:
        weights = self._weights * np.float32(1 - self._parameters.first_share)
        weights[0] = float(weights[0]) + self._parameters.first_share
        return weights

    def _widened(self, grid: FourierGrid) -> Floats:
        """The spectra of the taps, in the middle of a larger grid."""
        if grid.size not in self._wider_spectra:
            rows, columns = self._grid.rows, self._grid.columns
            taps, margin = _zeros(grid.rows, grid.columns, BATCH), (grid.rows - rows) // 2
            middle = taps[margin : margin + rows, margin : margin + columns]
            middle[:] = self.taps.reshape(rows, columns, BATCH)
            self._wider_spectra[grid.size] = grid.forward(taps)
        return self._wider_spectra[grid.size]

    def _look(self, view: Floats) -> Floats:
        """The features within the target."""
        return self._grid.inverse(view).take(self._cells, axis=0)

    def _free_slot(self) -> int:
        """Merges the two closest views if none is free. The first is never one of them."""
        if len(self.views) < self._parameters.views:
            self.views.append(_zeros(*self.views[0].shape))
            self._looks.append(_zeros(*self._looks[0].shape))
            return len(self.views) - 1
        kept, freed = (1 + int(each) for each in kernels.closest_pair(self._looks[1:]))
        total = self._weights[kept] + self._weights[freed]
        share = self._weights[freed] / (total + np.float32(1e-12))
        for values in (self.views, self._looks):
            values[kept] = kernels.blended(values[kept], values[freed], share)
        self._responses[:, kept] += share * (self._responses[:, freed] - self._responses[:, kept])
        self._weights[kept], self._weights[freed] = total, 0
        return freed


def _zeros(*shape: int) -> Floats:
    zeros: Floats = kernels.aligned(shape)
    zeros.fill(0)
    return zeros
