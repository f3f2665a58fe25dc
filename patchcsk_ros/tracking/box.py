"""Axis-aligned boxes, and which of them can be tracked."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from patchcsk_ros.tracking.arrays import Floats
from patchcsk_ros.tracking.exact import exp, log

MIN_SIDE = 4.0
MAX_TIMES_THE_FRAME = 4.0

Offset = Sequence[float]  # as in `offset_between`
NO_OFFSET = (0.0,) * 4


class Box(NamedTuple):
    """Pixels, 0-based, x to the right and y down. Pixel (0, 0) covers 0 to 1 on both axes."""

    x: float
    y: float
    width: float
    height: float

    @classmethod
    def around(cls, centre_x: float, centre_y: float, width: float, height: float) -> Box:
        return box_of(centre_x - width / 2, centre_y - height / 2, width, height)

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    @property
    def area(self) -> float:
        return self.width * self.height

    def holds(self, x: float, y: float) -> bool:
        return 0 <= x - self.x <= self.width and 0 <= y - self.y <= self.height

    def grown(self, factor: float) -> Box:
        """This box with both sides multiplied by `factor`, about its centre."""
        return Box.around(*self.centre, self.width * factor, self.height * factor)

    def intersection(self, other: Box) -> Box:
        """The part that both boxes cover; it has no area where they are apart."""
        left, top = max(self.x, other.x), max(self.y, other.y)
        right = min(self.x + self.width, other.x + other.width)
        bottom = min(self.y + self.height, other.y + other.height)
        return box_of(left, top, max(right - left, 0.0), max(bottom - top, 0.0))

    def iou(self, other: Box) -> float:
        shared = self.intersection(other).area
        return min(shared / (self.area + other.area - shared), 1.0) if shared > 0 else 0.0

    def pixel_bounds(self, frame_width: int, frame_height: int) -> tuple[int, int, int, int]:
        """Left, top, right and bottom of the frame's pixels under this box; never empty."""
        left = min(max(math.floor(self.x), 0), frame_width - 1)
        top = min(max(math.floor(self.y), 0), frame_height - 1)
        right = min(max(math.ceil(self.x + self.width), left + 1), frame_width)
        bottom = min(max(math.ceil(self.y + self.height), top + 1), frame_height)
        return left, top, right, bottom

    def sparse_slices(self, frame_width: int, frame_height: int, count: int) -> tuple[slice, slice]:
        """Rows and columns that take about `count` by `count` of the pixels under this box.

        The steps are odd, so that they fall in step with neither a mosaic nor interlaced holes.
        """
        left, top, right, bottom = self.pixel_bounds(frame_width, frame_height)
        down, across = ((side // count) | 1 for side in (bottom - top, right - left))
        return slice(top, bottom, down), slice(left, right, across)

    def __str__(self) -> str:
        return "({:g}, {:g}, {:g}, {:g})".format(*self)


def box_of(x: float, y: float, width: float, height: float) -> Box:
    """As `Box(…)`, without the interpreted constructor of a named tuple."""
    return tuple.__new__(Box, (x, y, width, height))


def offset_between(start: Box, end: Box) -> Floats:
    """Four numbers: the centre's, in widths and heights, and the logarithms of the sizes'."""
    (x, y), (start_x, start_y), (width, height) = end.centre, start.centre, start[2:]
    shift = (x - start_x) / width, (y - start_y) / height
    return np.array([*shift, log(end.width / width), log(end.height / height)])


def moved(box: Box, offset: Offset | Floats) -> Box:
    right, down, wider, taller = float(offset[0]), float(offset[1]), offset[2], offset[3]
    if not (right or down or wider or taller):
        return box  # the way through its centre would round it
    width, height = float(box.width), float(box.height)
    x, y = box.x + width / 2 + right * width, box.y + height / 2 + down * height
    width, height = width * exp(wider), height * exp(taller)
    return box_of(x - width / 2, y - height / 2, width, height)


def check_box(box: Box) -> None:
    """Raises ValueError unless `box` could be tracked in some frame."""
    if not all(map(math.isfinite, box)):
        raise ValueError(f"box {box} is not finite")
    if box.width <= 0 or box.height <= 0:
        raise ValueError(f"box {box} is empty: its width and height must be positive")
    if all(0 <= value <= 1 for value in box):
        raise ValueError(f"box {box} lies within 0 to 1, but pixels are expected")
    if min(box.width, box.height) < MIN_SIDE:
        raise ValueError(f"box {box} is too small: each side needs {MIN_SIDE:g} pixels")


def check_box_in_frame(box: Box, frame_width: int, frame_height: int) -> None:
    """Raises ValueError unless `box` can be tracked in a frame of this size."""
    check_box(box)
    frame = f"the {frame_width}x{frame_height} frame"
    visible = box.intersection(Box(0, 0, frame_width, frame_height))
    if visible.area == 0:
        raise ValueError(f"box {box} is outside {frame}")
    if min(visible.width, visible.height) < MIN_SIDE:
        raise ValueError(f"box {box} has a side of under {MIN_SIDE:g} pixels inside {frame}")
    if max(box.width / frame_width, box.height / frame_height) > MAX_TIMES_THE_FRAME:
        raise ValueError(f"box {box} is over {MAX_TIMES_THE_FRAME:g} times the size of {frame}")
