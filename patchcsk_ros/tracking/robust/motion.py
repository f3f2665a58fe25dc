"""Where the target will be next."""

from __future__ import annotations

import cv2
import numpy as np

from patchcsk_ros.tracking.dcf.fourier import fourier_grid
from patchcsk_ros.tracking.dcf.sampling import sample_grey
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.region import Region

_SMOOTHING = 0.5
_MEMORY = 0.9
_MAX_STEPS_AHEAD = 8
_SURROUNDINGS = 20.0
_SAMPLE_PIXELS = 64
_TAPER = np.sqrt(fourier_grid(_SAMPLE_PIXELS, _SAMPLE_PIXELS).hann()).reshape(_SAMPLE_PIXELS, -1)


class MotionModel:
    """Constant velocity, trusted only as far as it has lately come true.

    On a shaking camera the last step says little about the next, and prediction would do harm.
    """

    def __init__(self) -> None:
        self._velocity = 0j
        self._step_seconds = 0.0
        self._agreement = self._activity = 0.0

    def predict(self, region: Region, seconds: float) -> Region:
        if self._agreement <= 0:
            return region
        horizon = min(seconds, _MAX_STEPS_AHEAD * self._step_seconds)
        ahead = self._velocity * horizon * self._agreement / self._activity
        return region.at(region.x + ahead.real, region.y + ahead.imag)

    def observe(self, before: Region, after: Region, seconds: float) -> None:
        # In distances, so that two frames with almost one stamp cannot outweigh the rest.
        moved, expected = complex(after.x - before.x, after.y - before.y), self._velocity * seconds
        self._agreement = _MEMORY * self._agreement + (moved * expected.conjugate()).real
        self._activity = _MEMORY * self._activity + max(abs(moved), abs(expected)) ** 2
        usual = self._step_seconds or seconds
        self._step_seconds = usual + _SMOOTHING * (seconds - usual)
        self._velocity += _SMOOTHING * (moved - expected) / self._step_seconds


def camera_shift(before: Frame, after: Frame, region: Region) -> Region:
    """`region`, moved as its wider surroundings have moved between two frames."""
    side = _SURROUNDINGS * (region.width * region.height) ** 0.5
    left, top, right, bottom = (
        Region(region.x, region.y, side, side).box().pixel_bounds(after.width, after.height)
    )
    window = Region((left + right) / 2, (top + bottom) / 2, right - left, bottom - top)
    samples = [
        sample_grey(frame, window, _SAMPLE_PIXELS, _SAMPLE_PIXELS) for frame in (before, after)
    ]
    (x, y), _ = cv2.phaseCorrelate(*((s - np.float32(cv2.mean(s)[0])) * _TAPER for s in samples))
    # Flat frames give a shift of half the sample, or none that is finite.
    if not max(abs(x), abs(y)) < 0.45 * _SAMPLE_PIXELS:
        return region
    return region.at(
        region.x + x * window.width / _SAMPLE_PIXELS, region.y + y * window.height / _SAMPLE_PIXELS
    )
