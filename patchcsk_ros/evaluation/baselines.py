"""The paper's two baselines, at the frame's own resolution as published. Neither reports loss.

Each has one large window of any size, which suits OpenCV's transform and not our batches of 16.
"""

from __future__ import annotations

import math
from collections import deque

import cv2
import numpy as np

from patchcsk_ros.tracking.arrays import Floats, Pixels, Spectra
from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.dcf.csk import KERNEL_SIGMA, REGULARISATION
from patchcsk_ros.tracking.dcf.fourier import FourierGrid
from patchcsk_ros.tracking.dcf.sampling import to_grey

_RATE = 0.075
_INVERSE = cv2.DFT_INVERSE | cv2.DFT_SCALE


def _forward(line: Floats) -> Spectra:
    """The half spectrum of (1, size). OpenCV leaves out two imaginary parts, which are zero."""
    parts = np.empty((1, line.size + 2), np.float32)
    cv2.dft(line, parts[:, 1:-1])
    parts[:, 0] = parts[:, 1]
    parts[:, 1 :: line.size] = 0
    return parts.view(np.complex64)


def _inverse(spectrum: Spectra) -> Floats:
    parts = spectrum.view(np.float32)
    packed = parts[:, 1:-1].copy()
    packed[:, 0] = parts[:, 0]
    line: Floats = cv2.dft(packed, packed, _INVERSE)
    return line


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
        right, down = self._grid.shifts[_inverse(response).argmax()].tolist()
        self._box = self._box._replace(x=self._box.x + right, y=self._box.y + down)


class Csk(_WindowTracker):
    """Henriques et al., 2012: one kernel filter over the whole target, of a fixed size."""

    def __init__(self, frame: Pixels, box: Box) -> None:
        super().__init__(box)
        self._label = _forward(self._grid.gaussian(math.sqrt(box.area) / 16)[None]).real
        self._model = self._solve(_forward(self._sample(frame)))

    def update(self, frame: Pixels) -> Box:
        known, alphas = self._model
        self._move_to_peak(alphas * self._kernel(_forward(self._sample(frame)), known))
        self._model += _RATE * (self._solve(_forward(self._sample(frame))) - self._model)
        return self._box

    def _solve(self, window: Spectra) -> Spectra:
        kernel = np.abs(self._kernel(window, window).real)
        return np.array([window, self._label / (kernel + REGULARISATION)])

    def _kernel(self, a: Spectra, b: Spectra) -> Spectra:
        distances = self._energy(a) + self._energy(b) - 2 * _inverse(a * b.conj())
        return _forward(np.exp(distances / -(self._grid.size * KERNEL_SIGMA**2)))

    def _energy(self, half: Spectra) -> float:
        """By Parseval: all but the first and the last frequency count twice."""
        twice = 2 * np.vdot(half, half).real - half[0, 0].real ** 2 - half[0, -1].real ** 2
        return float(twice) / self._grid.size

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
        self._label = _forward(np.exp(-0.5 * np.hypot(*self._grid.shifts.T) / 2.25)[None])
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
        self._peaks.append(max(float(_inverse(self._filter * context).max()), 1e-9))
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
        return _forward((window - window.mean()) * weights / weights.sum())

    def _solve(self, context: Spectra) -> Spectra:
        solved: Spectra = self._label / (context + np.float32(1e-12))
        return solved
