"""The ways in which cameras lay out pixels, each as a `Frame` over the message's own buffer."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from patchcsk_ros.tracking.arrays import Pixels
from patchcsk_ros.tracking.frame import take_window

Levels = tuple[float, float]

_FEW = 16


class Image(ABC):
    """A frame as the camera sent it. `levels` are the sample values shown as black and white."""

    def __init__(self, samples: NDArray[Any], is_colour: bool, nbytes: int) -> None:
        self.samples = samples
        self.height, self.width = samples.shape[:2]
        self.is_colour = is_colour
        self.nbytes = nbytes
        self.levels: Levels = (0.0, 256.0)

    @property
    def is_deep(self) -> bool:
        """Whether the samples need `levels` to become bytes."""
        return bool(self.samples.dtype != np.uint8)

    def repeats(self, other: Image) -> bool:
        """Whether every sample is the same. A few are enough to tell most frames apart."""
        few = np.s_[:: max(self.height // _FEW, 1), :: max(self.width // _FEW, 1)]
        may_be_nan = self.samples.dtype.kind == "f"
        return all(
            np.array_equal(self.samples[part], other.samples[part], equal_nan=may_be_nan)
            for part in (few, ...)
        )

    def with_levels(self, levels: Levels) -> Image:
        image = copy.copy(self)
        image.levels = levels
        return image

    @abstractmethod
    def window(self, rows: slice, columns: slice) -> Pixels: ...

    def _to_bytes(self, samples: NDArray[Any]) -> Pixels:
        if not self.is_deep:
            return samples
        black, white = self.levels
        with np.errstate(all="ignore"):  # float images may hold anything
            scaled = (samples.astype(np.float64) - black) * (256 / (white - black))
        missing = np.isnan(scaled)
        if missing.any():
            # As the mean of its neighbours a hole makes no edge to lock onto.
            known = np.where(missing, 0, scaled.clip(0, 255))
            count, total = _sums_of_nine(~missing), _sums_of_nine(known)
            scaled = np.where(missing, total // np.maximum(count, 1), known)
        converted: Pixels = scaled.clip(0, 255).astype(np.uint8)
        return converted


def _sums_of_nine(values: NDArray[Any]) -> NDArray[np.int32]:
    """Around each pixel, in whole numbers, which every processor adds up alike."""
    sums = cv2.boxFilter(values.astype(np.uint8), cv2.CV_32S, (3, 3), normalize=False)
    return np.reshape(sums, values.shape)


class PackedImage(Image):
    """Grey (h, w), or colour (h, w, 3 or 4) with the channels of each pixel together."""

    def __init__(self, samples: NDArray[Any], nbytes: int, red_first: bool = False) -> None:
        super().__init__(samples, samples.ndim == 3, nbytes)
        channels = samples.shape[2] if self.is_colour else 1
        self._conversion = {
            (3, True): cv2.COLOR_RGB2BGR,
            (4, True): cv2.COLOR_RGBA2BGR,
            (4, False): cv2.COLOR_BGRA2BGR,
        }.get((channels, red_first))

    def window(self, rows: slice, columns: slice) -> Pixels:
        if self._conversion is None and not self.is_deep:
            return self.samples[rows, columns]
        pixels = self._to_bytes(take_window(self.samples, rows, columns))
        return pixels if self._conversion is None else cv2.cvtColor(pixels, self._conversion)


# OpenCV names a pattern by its second row and column, and ROS by its first.
_DEMOSAIC = {
    "rggb": cv2.COLOR_BayerBG2BGR,
    "bggr": cv2.COLOR_BayerRG2BGR,
    "gbrg": cv2.COLOR_BayerGR2BGR,
    "grbg": cv2.COLOR_BayerGB2BGR,
}
_MAX_DEMOSAIC_STEP = 3


class BayerImage(Image):
    """A colour mosaic (h, w) whose top left 2x2 pixels read `pattern`."""

    def __init__(self, samples: NDArray[Any], pattern: str, nbytes: int) -> None:
        super().__init__(samples, True, nbytes)
        self._pattern = pattern

    def window(self, rows: slice, columns: slice) -> Pixels:
        if max(rows.step, columns.step) > _MAX_DEMOSAIC_STEP:
            return self._nearest_sites(rows, columns)
        top, left = max(rows.start - 2, 0) & ~1, max(columns.start - 2, 0) & ~1
        mosaic = self.samples[top : rows.stop + 2, left : columns.stop + 2]
        colour = cv2.cvtColor(self._to_bytes(mosaic), _DEMOSAIC[self._pattern])
        return take_window(
            colour,
            slice(rows.start - top, rows.stop - top, rows.step),
            slice(columns.start - left, columns.stop - left, columns.step),
        )

    def _nearest_sites(self, rows: slice, columns: slice) -> Pixels:
        """Each colour from the pixel's own 2x2 block, so that the cost follows the output."""
        tops = np.minimum(np.r_[rows], self.height - 2) & ~1
        lefts = np.minimum(np.r_[columns], self.width - 2) & ~1
        sites = (divmod(self._pattern.index(colour), 2) for colour in "bgr")
        planes = [self.samples[np.ix_(tops + down, lefts + right)] for down, right in sites]
        return self._to_bytes(np.dstack(planes))
