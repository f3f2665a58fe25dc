"""Small colour pictures of a region, and where else in a frame they fit."""

from __future__ import annotations

from typing import NamedTuple

import cv2

from patchcsk_ros.tracking.arrays import Floats, Pixels
from patchcsk_ros.tracking.dcf.sampling import sample_bgr
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.region import Region

PIXELS = 12
PERFECT_CORRELATION = 1.02  # a little over 1, so that what is left of it is never zero
_SAME_PLACE_PIXELS = 6
_OWN_PIXELS = 3


def thumbnail(frame: Frame, region: Region, sides: float = 1.0) -> Pixels:
    """`sides` times the region, at 12 pixels to each of its own sides."""
    size = 2 * round(sides * PIXELS / 2)
    return sample_bgr(frame, region.scaled(size / PIXELS, size / PIXELS), size, size, averaged=2)


class Trace(NamedTuple):
    """A thumbnail's best correlation at one place, and anywhere else."""

    own: float
    other: float
    other_region: Region


def trace(picture: Pixels, area: Pixels, around: Region, place: Region | None = None) -> Trace:
    """Looks for `picture` in `area`, a wider thumbnail of `around`. `own` is -1 with no `place`."""
    correlation: Floats = cv2.matchTemplate(area, picture, cv2.TM_CCOEFF_NORMED)
    middle, own = len(correlation) // 2, -1.0
    if place:
        column, row = (middle + round(PIXELS * sides) for sides in around.offset_to(place))
        own = float(_square(correlation, column, row, _OWN_PIXELS).max(initial=-1))
        _square(correlation, column, row, _SAME_PLACE_PIXELS)[:] = -1
    _, other, _, (column, row) = cv2.minMaxLoc(correlation)
    return Trace(own, other, around.shifted((column - middle) / PIXELS, (row - middle) / PIXELS))


def _square(values: Floats, column: int, row: int, reach: int) -> Floats:
    top, left = max(row - reach, 0), max(column - reach, 0)
    return values[top : max(row + reach + 1, 0), left : max(column + reach + 1, 0)]
