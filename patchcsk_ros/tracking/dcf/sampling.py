"""Resampling a region of a frame to a fixed size, at a cost that does not depend on the region."""

from __future__ import annotations

import cv2
import numpy as np

from patchcsk_ros.tracking.arrays import Pixels
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.region import Region

_WARP = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP


def sample_grey(frame: Frame, region: Region, columns: int, rows: int) -> Pixels:
    """The region as (rows, columns). Beyond the frame, its edge repeats."""
    pixels, within = _cut(frame, region, columns, rows)
    return _resample(to_grey(pixels), within, columns, rows)


def sample_grey_and_colour(frame: Frame, region: Region, side: int) -> tuple[Pixels, Pixels]:
    """The region as a grey square, and as a BGR one of half the side even if the frame is grey."""
    pixels, within = _cut(frame, region, side, side)
    colour = to_bgr(_resample(pixels, within, side // 2, side // 2))
    return _resample(to_grey(pixels), within, side, side), colour


def to_grey(pixels: Pixels) -> Pixels:
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)


def to_bgr(pixels: Pixels) -> Pixels:
    return pixels if pixels.ndim == 3 else cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR)


def _cut(frame: Frame, region: Region, columns: int, rows: int) -> tuple[Pixels, Region]:
    """The pixels under the region, thinned to under twice the size wanted, and its place there."""
    x, y, width, height = region
    xs, ys = _span(x, width, columns, frame.width), _span(y, height, rows, frame.height)
    # OpenCV puts whole numbers at pixel centres, and our coordinates at pixel corners.
    centre_x, centre_y = (x - 0.5 - xs.start) / xs.step, (y - 0.5 - ys.start) / ys.step
    return frame.window(ys, xs), Region(centre_x, centre_y, width / xs.step, height / ys.step)


def _span(centre: float, extent: float, samples: int, limit: int) -> slice:
    step = max(int(extent / samples), 1)
    # Starting on a multiple of the step takes the same pixels from frame to frame.
    start = int(min(max(centre - extent / 2 - 1, 0), limit - 1)) // step * step
    stop = int(min(max(centre + extent / 2 + step + 1, start + 1), limit))
    return slice(start, stop, step)


def _resample(pixels: Pixels, region: Region, columns: int, rows: int) -> Pixels:
    pitch_x, pitch_y = region.width / columns, region.height / rows
    left, top = region.x - pitch_x * (columns - 1) / 2, region.y - pitch_y * (rows - 1) / 2
    to_source = np.array(((pitch_x, 0, left), (0, pitch_y, top)))
    size = (columns, rows)
    resampled: Pixels = cv2.warpAffine(pixels, to_source, size, None, _WARP, cv2.BORDER_REPLICATE)
    return resampled
