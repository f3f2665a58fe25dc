"""The paper's two baselines, at the frame's own resolution as published. Neither reports loss."""

from __future__ import annotations

import math
from collections import deque

import cv2
import numpy as np

from patchcsk_ros.tracking.arrays import Floats, Pixels, Spectra
from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.dcf.csk import CskFilters
from patchcsk_ros.tracking.dcf.fourier import FourierGrid
from patchcsk_ros.tracking.dcf.sampling import to_grey

_RATE = 0.075


class _WindowTracker:
    """A grey window of twice the target's size that moves by whole pixels."""

    def __init__(self, box: Box) -> None:
        self._box = box
        self._grid = FourierGrid(2 * max(round(box.height), 1), 2 * max(round(box.width), 1))
        self._taper = self._grid.hann()

    def _window(self, frame: Pixels) -> Floats:
        x, y = np.clip(self._box.centre, 0, frame.shape[1::-1])
        size, centre = (self._grid.columns, self._grid.rows), (round(x) - 0.5, round(y) - 0.5)
        return to_grey(cv2.getRectSubPix(frame, size, centre)).reshape(1, -1) / np.float32(255)

    def _move_to_peak(self, response: Spectra) -> None:
        right, down = self._grid.shifts[self._grid.inverse(response).argmax()].tolist()
        self._box = self._box._replace(x=self._box.x + right, y=self._box.y + down)


class Csk(_WindowTracker):
    """Henriques et al., 2012: one kernel filter over the whole target, of a fixed size."""

    def __init__(self, frame: Pixels, box: Box) -> None:
        super().__init__(box)
        label = self._grid.gaussian(math.sqrt(box.area) / 16)
        self._filter = CskFilters(self._grid, self._sample(frame), label)

    def update(self, frame: Pixels) -> Box:
        self._move_to_peak(self._filter.respond(self._sample(frame)))
        self._filter.train(self._sample(frame), np.array([_RATE]))
        return self._box

    def _sample(self, frame: Pixels) -> Floats:
        return (self._window(frame) - 0.5) * self._taper


class Stc(_WindowTracker):
    """Zhang et al., 2014: a linear filter on the target's context, with scale from peak heights."""

    _PEAK_RATIOS = 5
    _SCALE_PERIOD = 7
    _SCALE_RATE = 0.25

    def __init__(self, frame: Pixels, box: Box) -> None:
        super().__init__(box)
        rows, columns = self._grid.rows, self._grid.columns
        self._radii = np.hypot(
            *np.divmod(np.arange(rows * columns), columns)
            - np.array([[rows - 1], [columns - 1]]) / 2
        ).astype(np.float32)
        self._label = self._grid.forward(np.exp(-0.5 * np.hypot(*self._grid.shifts.T) / 2.25)[None])
        self._sigma = (box.width + box.height) / 2
        self._factor = 1.0
        self._frames = 1
        self._peaks: deque[float] = deque(maxlen=self._PEAK_RATIOS + 1)
        self._filter = self._solve(self._context(frame))

    def update(self, frame: Pixels) -> Box:
        # The factor compounds, and on some videos would run to zero or to infinity.
        if 1 < self._box.width * self._factor < 10 * frame.shape[1]:
            self._sigma *= self._factor
            self._box = self._box.grown(self._factor)
        self._move_to_peak(self._filter * self._context(frame))
        context = self._context(frame)
        self._peaks.append(max(float(self._grid.inverse(self._filter * context).max()), 1e-9))
        self._frames += 1
        if self._frames % self._SCALE_PERIOD == 0:
            peaks = np.array(self._peaks)
            measured = float(np.sqrt(peaks[1:] / peaks[:-1]).mean())
            self._factor += self._SCALE_RATE * (measured - self._factor)
        self._filter += _RATE * (self._solve(context) - self._filter)
        return self._box

    def _context(self, frame: Pixels) -> Spectra:
        weights = self._taper * np.exp(-0.5 * (self._radii / self._sigma) ** 2)
        window = self._window(frame)
        return self._grid.forward((window - window.mean()) * weights / weights.sum())

    def _solve(self, context: Spectra) -> Spectra:
        solved: Spectra = self._label / (context + np.float32(1e-12))
        return solved
