"""How the background moves through the picture."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from patchcsk_ros.tracking.arrays import Floats, Pixels, Spectra
from patchcsk_ros.tracking.dcf.fourier import fourier_grid
from patchcsk_ros.tracking.dcf.sampling import sample_grey
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.region import Region

PIXELS = 64
_GRID = fourier_grid(PIXELS, PIXELS)
_TAPER = np.sqrt(_GRID.hann())
# It makes the peak a Gaussian, which can be refined, and mutes the frequencies that alias.
_SMOOTHING = _GRID.forward(_GRID.gaussian(0.8)[None]).real
_CHANGED_SHARE = 0.4
_CHANGED_LOG_LEVEL = 0.35
_DARK_LEVELS = 10.0
_USUAL_RATE = 0.2
_AIM_SIDES = 2.0
_AIM_SIZES = (0.75, 1.3)


@dataclass(frozen=True)
class CameraParameters:
    surrounding_sides: float = 14.0
    min_response: float = 0.15


class CameraMotion:
    """By phase correlation of the target's wider surroundings. Shifts are in pixels, as x + iy."""

    _spectrum: Spectra
    _level: float

    def __init__(self, frame: Frame, target: Region, parameters: CameraParameters) -> None:
        self._parameters = parameters
        self.step = self.total = 0j
        self.is_known = True
        self.has_changed = False  # the last two frames had far less in common than is usual
        self._usual_response = 0.5
        self._aim(frame, target)

    def update(self, frame: Frame, target: Region) -> None:
        before, level, window = self._spectrum, self._level, self._window
        self._take(frame)
        shift, response = shift_between(before, self._spectrum)
        self.has_changed = (
            response < _CHANGED_SHARE * self._usual_response
            or abs(math.log(self._level / level)) > _CHANGED_LOG_LEVEL
        )
        self._usual_response += _USUAL_RATE * (response - self._usual_response)
        self.is_known = response > self._parameters.min_response
        self.step = complex(shift.real * window.width, shift.imag * window.height) / PIXELS
        self.step *= self.is_known
        self.total += self.step
        is_same_size = _AIM_SIZES[0] < target.side / self._target.side < _AIM_SIZES[1]
        if self._target.sides_to(target) > _AIM_SIDES or not is_same_size:
            self._aim(frame, target)

    def _aim(self, frame: Frame, target: Region) -> None:
        side = self._parameters.surrounding_sides * target.side
        width, height = min(side, frame.width), min(side, frame.height)
        x = min(max(target.x, width / 2), frame.width - width / 2)
        y = min(max(target.y, height / 2), frame.height - height / 2)
        self._target, self._window = target, Region(x, y, width, height)
        self._take(frame)

    def _take(self, frame: Frame) -> None:
        grey = sample_grey(frame, self._window, PIXELS, PIXELS)
        self._spectrum, self._level = spectrum_of(grey), cv2.mean(grey)[0] + _DARK_LEVELS


def spectrum_of(sample: Pixels | Floats) -> Spectra:
    """Of a square of `PIXELS`, with its borders faded out."""
    return _GRID.forward((sample.reshape(1, -1) - np.float32(cv2.mean(sample)[0])) * _TAPER)


def shift_between(before: Spectra, after: Spectra) -> tuple[complex, float]:
    """In pixels of the two samples, and how much of them moved that way, from 0 to 1."""
    product = after * before.conj()
    product *= _SMOOTHING / (np.abs(product) + np.float32(1e-3))
    correlation = _GRID.inverse(product)[0]
    peak = int(correlation.argmax())
    return complex(*_GRID.refine(correlation, peak)), float(correlation[peak])
