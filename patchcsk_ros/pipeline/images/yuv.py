"""Luma and chroma planes as BGR, with the same bytes on every processor and in every OpenCV."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from patchcsk_ros.pipeline.images.layouts import Image
from patchcsk_ros.tracking.arrays import Floats, Pixels

_GAIN_STEPS = 512


class Coding(NamedTuple):
    """The shares of red and blue in luma. The default is BT.601, as V4L2 cameras send it."""

    red: float = 0.299
    blue: float = 0.114
    is_full_range: bool = False


_V4L2 = Coding()


class YuvImage(Image):
    """Luma (h, w), and chroma planes that are thinned by `shifts` powers of two (down, across)."""

    def __init__(
        self,
        y: Pixels,
        u: Pixels,
        v: Pixels,
        shifts: tuple[int, int],
        nbytes: int,
        coding: Coding = _V4L2,
    ) -> None:
        super().__init__(y, True, nbytes)
        self._chroma, self._shifts, self._matrix = (u, v), shifts, _matrix_of(coding)

    def window(self, rows: slice, columns: slice) -> Pixels:
        yuv = cv2.merge([self.samples[rows, columns], *self._chroma_under(rows, columns)])
        converted: Pixels = cv2.transform(yuv, self._matrix)
        return converted

    def _chroma_under(self, rows: slice, columns: slice) -> list[Pixels]:
        """For each pixel, the chroma sample that covers it."""
        down, across = self._shifts
        top, left = rows.start >> down, columns.start >> across
        part = np.s_[top : ((rows.stop - 1) >> down) + 1, left : ((columns.stop - 1) >> across) + 1]
        if rows.step == columns.step == 1:  # OpenCV repeats samples far faster than NumPy
            y, x = rows.start - (top << down), columns.start - (left << across)
            height, width = rows.stop - rows.start, columns.stop - columns.start
            factors = {"fx": 1 << across, "fy": 1 << down, "interpolation": cv2.INTER_NEAREST}
            enlarged = (cv2.resize(plane[part], None, **factors) for plane in self._chroma)
            return [plane[y : y + height, x : x + width] for plane in enlarged]
        ys = (np.arange(rows.start, rows.stop, rows.step) >> down) - top
        xs = (np.arange(columns.start, columns.stop, columns.step) >> across) - left
        return [plane[part][ys].take(xs, axis=1) for plane in self._chroma]


@cache
def _matrix_of(coding: Coding) -> Floats:
    """From (Y, U, V, 1) to (B, G, R).

    OpenCV applies it in single precision or in 10-bit fixed point, by version and processor. With
    gains of 9 fractional bits both are exact, and an offset in the tenth bit leaves no ties.
    """
    red, blue, is_full_range = coding
    black, luma, chroma = (0, 1, 1) if is_full_range else (16, 255 / 219, 255 / 224)
    to_blue, to_red, green = 2 * chroma * (1 - blue), 2 * chroma * (1 - red), 1 - red - blue
    rows = (to_blue, 0), (-to_blue * blue / green, -to_red * red / green), (0, to_red)
    gains = np.round(np.array([(luma, *row) for row in rows]) * _GAIN_STEPS) / _GAIN_STEPS
    return np.column_stack([gains, 0.5 / _GAIN_STEPS - gains @ [black, 128, 128]])
