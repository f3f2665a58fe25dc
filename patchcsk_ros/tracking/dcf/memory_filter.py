"""A linear correlation filter that is fitted to a memory of past views.

It is confined to the target's area, as in BACF, so everything else in each view is a real negative
example. The views are merged as in ECO, and the loss and its solver follow DiMP:

    Σ weight · |hinge(filter ⋆ view − label)|² + |√penalty · filter|²

where the hinge forgives most of a response below zero away from the target.
"""

from __future__ import annotations

import copy
from dataclasses import dataclass
from functools import cache

import numpy as np

from patchcsk_ros.tracking.arrays import Floats, Spectra
from patchcsk_ros.tracking.dcf.fourier import FourierGrid

_BACKGROUND_LABEL = 0.05
_FIRST_STEPS = 15


@dataclass(frozen=True)
class FilterParameters:
    views: int = 8
    view_seconds: float = 0.2  # frames within this time are averaged into one view
    rate: float = 0.03
    first_share: float = 0.1  # of the weight always stays with the first view
    label_sigma: float = 0.075  # in sides of the target
    support: float = 1.05
    penalty: float = 0.005
    edge_penalty: float = 6.0  # times more at the middle of an edge, where the background shows
    hinge: float = 0.9


class MemoryFilter:
    """A view is the spectra (channels, frequencies) of features with the target in the middle."""

    def __init__(
        self,
        grid: FourierGrid,
        view: Spectra,
        target: tuple[float, float],
        parameters: FilterParameters,
    ) -> None:
        """`target` is its width and height in cells."""
        self._grid, self._parameters = grid, parameters
        area = target[0] * target[1]
        self.label = grid.gaussian(parameters.label_sigma * area**0.5)
        is_background = self.label < _BACKGROUND_LABEL
        self.forgiven: Floats = parameters.hinge * is_background.astype(np.float32)
        down, across = np.divmod(np.arange(grid.size), grid.columns)
        off_middle = np.abs([across - (grid.columns - 1) / 2, down - (grid.rows - 1) / 2]).T
        inside = (off_middle < np.multiply(target, parameters.support / 2) + 0.2).all(axis=1)
        self.support, self._cells = inside.astype(np.float32), np.flatnonzero(inside)
        squared_radii = ((2 * off_middle / target) ** 2).sum(axis=1)
        self._least_penalty = np.float32(parameters.penalty * area)
        self.penalty = (1 + parameters.edge_penalty * squared_radii).astype(np.float32)
        self.penalty *= self._least_penalty

        self.views = np.zeros((parameters.views, *view.shape), np.complex64)
        self._weights = np.zeros(parameters.views, np.float32)
        self._responses = np.zeros((parameters.views, grid.size), np.float32)
        self._looks = np.zeros((parameters.views, len(view) * len(self._cells)), np.float32)
        self.views[0], self._weights[0], self._looks[0] = view, 1, self._look(view)
        self._power = (view * view.conj()).real
        self._count, self._open, self._open_for, self._frames = 1, 0, np.inf, 1
        self.taps = np.zeros((len(view), grid.size), np.float32)
        self._conjugates = {grid.size: np.zeros_like(view)}
        self.descend(_FIRST_STEPS)

    def copy(self) -> MemoryFilter:
        twin = copy.copy(self)
        for name in ("views", "_weights", "_responses", "_looks"):  # the rest is never written to
            setattr(twin, name, getattr(self, name).copy())
        return twin

    @property
    def weights(self) -> Floats:
        """Of the views in use. They sum to 1."""
        weights = self._weights[: self._count] * np.float32(1 - self._parameters.first_share)
        weights[0] += self._parameters.first_share
        return weights

    def respond(self, spectra: Spectra, grid: FourierGrid) -> Floats:
        """The response over a window that is at least as large as the views."""
        if grid.size not in self._conjugates:
            taps = self.taps.reshape(-1, self._grid.rows, self._grid.columns)
            margin = (grid.rows - self._grid.rows) // 2
            padded = np.pad(taps, ((0, 0), (margin, margin), (margin, margin)))
            self._conjugates[grid.size] = grid.forward(padded.reshape(len(taps), -1)).conj()
        return grid.inverse(_total(spectra * self._conjugates[grid.size])[None]).ravel()

    def add(self, view: Spectra, seconds: float, frames: int = 1, share: float = 0.0) -> None:
        """Remembers a view, as so many `frames` in so many `seconds`, with at least `share`."""
        self._frames += frames
        # A young memory is the plain mean of its frames, so that the first does not outweigh them.
        rate = np.float32(max(frames * max(self._parameters.rate, 1 / self._frames), share))
        self._weights *= 1 - rate
        self._open_for += seconds
        if self._open_for > 0.99 * self._parameters.view_seconds:
            self._looks[self._open] = self._look(self.views[self._open])
            self._open, self._open_for = self._free_slot(), 0.0
        slot = self._open
        self._weights[slot] += rate
        self.views[slot] += rate / self._weights[slot] * (view - self.views[slot])
        self._responses[slot] = self.respond(self.views[slot], self._grid)
        self._power = self._power + rate * ((view * view.conj()).real - self._power)

    def descend(self, steps: int = 1) -> None:
        """Preconditioned conjugate gradients, from the last solution."""
        grid, weights = self._grid, self.weights[:, None]
        views, responses = self.views[: self._count], self._responses[: self._count]
        mean_power = _ones(len(self._power)) @ self._power / len(self._power)
        damping = 2 / (self._power + (mean_power + 2 * self._least_penalty))
        direction, last_slope = None, 0.0
        for _ in range(steps):
            counted: Floats = weights * (1 - self.forgiven * (responses < 0))
            errors = grid.forward(counted * (self.label - responses)).conj()
            downhill = grid.inverse(_total(np.multiply(views.swapaxes(0, 1), errors, order="C")))
            downhill -= self.penalty * self.taps
            downhill *= self.support
            step = grid.inverse(grid.forward(downhill) * damping)
            step *= self.support
            slope = float(np.vdot(downhill, step))
            if direction is not None:
                step += np.float32(slope / (last_slope + 1e-20)) * direction
            direction, last_slope = step, slope
            conjugates = grid.forward(step).conj()
            change = grid.inverse(_total(views * conjugates))
            curvature = np.vdot(change * counted, change) + np.vdot(step * self.penalty, step)
            length = np.float32(np.vdot(downhill, step) / (curvature + 1e-20))
            self.taps = self.taps + length * step
            self._conjugates = {grid.size: self._conjugates[grid.size] + length * conjugates}
            responses += length * change

    def _look(self, view: Spectra) -> Floats:
        """The features within the target."""
        return self._grid.inverse(view).take(self._cells, axis=1).ravel()

    def _free_slot(self) -> int:
        """Merges the two closest views if none is free. The first is never one of them."""
        if self._count < len(self.views):
            self._count += 1
            return self._count - 1
        products = self._looks[1:] @ self._looks[1:].T
        distances = np.add.outer(np.diag(products), np.diag(products)) - 2 * products
        np.fill_diagonal(distances, np.inf)
        kept, freed = (1 + each for each in divmod(int(distances.argmin()), len(distances)))
        total = self._weights[kept] + self._weights[freed]
        share = self._weights[freed] / (total + np.float32(1e-12))
        for values in (self.views, self._looks, self._responses):
            values[kept] += share * (values[freed] - values[kept])
        self._weights[kept], self._weights[freed] = total, 0
        return freed


def _total(spectra: Spectra) -> Spectra:
    """The sum over the last axis but one. As a product it is a quarter faster than `sum`."""
    total: Spectra = (_ones(spectra.shape[-2]) @ spectra.view(np.float32)).view(np.complex64)
    return total


@cache
def _ones(count: int) -> Floats:
    return np.ones(count, np.float32)
