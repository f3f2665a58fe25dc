"""Fine texture on a large target aliases when few pixels are read. For that alone, more are."""

from __future__ import annotations

import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from patchcsk_ros.tracking.arrays import Pixels
from patchcsk_ros.tracking.dcf.sampling import sample_grey
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.region import Region

_MOST_READ = 9  # along each axis, for one pixel that is asked for
_SAMPLES = 30
_LEAST_SIDE = 150
_FINE_SHARE = 0.6
_NOISE_LEVELS = 3.0


class SmoothedFrame:
    """A frame in which a pixel of a thinned window is the mean of those that it stands for."""

    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        self.width, self.height = frame.width, frame.height

    def window(self, rows: slice, columns: slice) -> Pixels:
        (ys, at_rows, down), (xs, at_columns, across) = (
            _denser(rows, self.height),
            _denser(columns, self.width),
        )
        sums = block_sums(self._frame.window(ys, xs), across, down)
        sums = sums.take(at_rows, axis=0, mode="clip").take(at_columns, axis=1, mode="clip")
        return ((sums + across * down // 2) // (across * down)).astype(np.uint8)


def aliases(frame: Frame, region: Region) -> bool:
    """Whether the region's detail that is finer than a sample rivals all that is coarser."""
    if region.side < _LEAST_SIDE:
        return False
    coarse = sample_grey(SmoothedFrame(frame), region, _SAMPLES, _SAMPLES)
    middle = Region(round(region.x), round(region.y), _LEAST_SIDE, _LEAST_SIDE)
    pixels = sample_grey(frame, middle, _LEAST_SIDE, _LEAST_SIDE)
    side = round(region.side / _SAMPLES) | 1
    fine = _spread(pixels.astype(np.int32) * side**2 - block_sums(pixels, side, side)) / side**2
    return fine > _FINE_SHARE * _spread(coarse) + _NOISE_LEVELS


def block_sums(pixels: Pixels, across: int, down: int) -> NDArray[np.int32]:
    """Whole numbers, which every version of OpenCV adds up alike."""
    sums: NDArray[np.int32] = cv2.boxFilter(pixels, cv2.CV_32S, (across, down), normalize=False)
    return sums


def _spread(levels: NDArray[Any]) -> float:
    values = levels.ravel().tolist()
    return math.sqrt(len(values) * sum(v * v for v in values) - sum(values) ** 2) / len(values)


def _denser(thin: slice, limit: int) -> tuple[slice, list[int], int]:
    """A slice with a finer step, where the thin one's pixels lie in it, and how many make one."""
    step = -(-thin.step // _MOST_READ)
    start = max(thin.start - thin.step, 0) // step * step
    places = [round((pixel - start) / step) for pixel in range(thin.start, thin.stop, thin.step)]
    return slice(start, min(thin.stop + thin.step, limit), step), places, thin.step // step | 1
