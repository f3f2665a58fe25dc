"""Bands of flickering light, as a rolling shutter shows them, and a frame without them."""

from __future__ import annotations

import numpy as np

from patchcsk_ros.tracking import kernels
from patchcsk_ros.tracking.arrays import Floats, Pixels
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.region import Region

_RATE = 0.25  # a frame, of both running means
_FLICKER = 0.15  # the share by which the rows' levels change against each other, on most frames
_LARGEST_GAIN = 2.0


class Flicker:
    """It watches the mean level of each row of a window."""

    def __init__(self, window: Region, levels: Floats) -> None:
        self._last = self._usual = levels
        self._window, self._unrest, self._frames = window, 0.0, 1

    def removed(self, frame: Frame, window: Region, levels: Floats, is_level: bool) -> Frame:
        """`is_level` says that the camera has not tilted, which would change the rows too."""
        last, self._last = self._last, levels
        if window is not self._window:
            self._window, self._usual, self._frames = window, levels, 1
            return frame
        change = min(kernels.quartile_ratio(levels, last) - 1, 3 * _FLICKER) * is_level
        self._unrest += _RATE * (change - self._unrest)
        self._frames += 1
        self._usual = kernels.blended(self._usual, levels, max(_RATE / 2, 1 / self._frames))
        if self._unrest < _FLICKER:
            return frame
        return _EvenFrame(
            frame, window, (self._usual / levels).clip(1 / _LARGEST_GAIN, _LARGEST_GAIN)
        )


class _EvenFrame:
    def __init__(self, frame: Frame, window: Region, gains: Floats) -> None:
        self._frame, self.width, self.height = frame, frame.width, frame.height
        rows = (np.arange(frame.height) + 0.5 - window.y) / window.height + 0.5
        self._gains = gains.take(np.floor(rows * len(gains)).astype(int), mode="clip")

    def window(self, rows: slice, columns: slice) -> Pixels:
        pixels = self._frame.window(rows, columns)
        gains = self._gains[rows].reshape(-1, *[1] * (pixels.ndim - 1))
        return np.minimum(pixels * gains, 255).astype(np.uint8)
