"""How the background moves through the picture."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from patchcsk_ros.tracking import kernels
from patchcsk_ros.tracking.arrays import Floats, Pixels
from patchcsk_ros.tracking.dcf.fourier import fourier_grid
from patchcsk_ros.tracking.dcf.sampling import sample_grey
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.region import Region

PIXELS = 64
_GRID = fourier_grid(PIXELS, PIXELS)
_CORRELATOR = kernels.PhaseCorrelator(_GRID.transform)
_TAPER = np.sqrt(_GRID.hann())
# It makes the peak a Gaussian, which can be refined, and mutes the frequencies that alias.
_SMOOTHING = _CORRELATOR.spectrum(_GRID.gaussian(0.8), None)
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

    _spectrum: Floats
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
        self._spectrum = spectrum_of(grey)
        self._level = int(grey.sum(dtype=np.uint32)) / grey.size + _DARK_LEVELS


def spectrum_of(sample: Pixels | Floats) -> Floats:
    """Of a square of `PIXELS`, with its borders faded out."""
    spectrum: Floats = _CORRELATOR.spectrum(sample, _TAPER)
    return spectrum


def shift_between(before: Floats, after: Floats) -> tuple[complex, float]:
    """In pixels of the two samples, and how much of them moved that way, from 0 to 1."""
    x, y, height = _CORRELATOR.shift(before, after, _SMOOTHING)
    return complex(x, y), height
