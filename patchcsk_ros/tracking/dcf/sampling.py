"""Resampling a region of a frame to a fixed size, at a cost that does not depend on the region."""

from __future__ import annotations

import math

import cv2
import numpy as np

from patchcsk_ros.tracking.arrays import Pixels
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.region import Region

_WARP = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
# A thin region that lies askew spans far more pixels than it holds.
_MAX_SPAN_IN_SAMPLES = 3


def sample_grey(frame: Frame, region: Region, columns: int, rows: int, averaged: int = 1) -> Pixels:
    """The region along its own axes, as (rows, columns). Beyond the frame, its edge repeats.

    Against aliasing, each sample is the mean of up to `averaged` pixels along each axis.
    """
    return _sample(frame, region, columns, rows, averaged, is_grey=True)


def sample_bgr(frame: Frame, region: Region, columns: int, rows: int, averaged: int = 1) -> Pixels:
    """As `sample_grey`, but (rows, columns, 3) even if the frame is grey."""
    return to_bgr(_sample(frame, region, columns, rows, averaged, is_grey=False))


def to_grey(pixels: Pixels) -> Pixels:
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)


def to_bgr(pixels: Pixels) -> Pixels:
    return pixels if pixels.ndim == 3 else cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR)


def _sample(
    frame: Frame, region: Region, columns: int, rows: int, averaged: int, is_grey: bool
) -> Pixels:
    x, y, width, height, roll = region
    cos, sin = math.cos(roll), math.sin(roll)
    across, down, most = width / columns, height / rows, _MAX_SPAN_IN_SAMPLES * max(columns, rows)
    extent_x, extent_y = abs(cos * width) + abs(sin * height), abs(sin * width) + abs(cos * height)
    pitch_x = max(across * down / math.hypot(cos * down, sin * across), extent_x / most)
    pitch_y = max(across * down / math.hypot(sin * down, cos * across), extent_y / most)
    xs, block_x = _span(x, extent_x, pitch_x, averaged, frame.width)
    ys, block_y = _span(y, extent_y, pitch_y, averaged, frame.height)
    pixels = to_grey(frame.window(ys, xs)) if is_grey else frame.window(ys, xs)
    if block_x * block_y > 1:
        size = pixels.shape[1] // block_x, pixels.shape[0] // block_y
        whole = pixels[: size[1] * block_y, : size[0] * block_x]
        pixels = cv2.resize(whole, size)  # between two pixels, interpolation is their mean
    if pixels.shape[:2] == (1, 1):  # OpenCV 4.5 cannot warp a single colour pixel
        pixels = pixels.repeat(2, axis=0).repeat(2, axis=1)
    step_x, step_y = xs.step * block_x, ys.step * block_y
    # OpenCV puts whole numbers at pixel centres, and our coordinates at pixel corners.
    centre_x = (x - 0.5 - xs.start - (step_x - xs.step) / 2) / step_x
    centre_y = (y - 0.5 - ys.start - (step_y - ys.step) / 2) / step_y
    xx, xy = cos * width / step_x / columns, -sin * height / step_x / rows
    yx, yy = sin * width / step_y / columns, cos * height / step_y / rows
    left = centre_x - xx * (columns - 1) / 2 - xy * (rows - 1) / 2
    top = centre_y - yx * (columns - 1) / 2 - yy * (rows - 1) / 2
    to_source, size = np.array(((xx, xy, left), (yx, yy, top))), (columns, rows)
    resampled: Pixels = cv2.warpAffine(pixels, to_source, size, None, _WARP, cv2.BORDER_REPLICATE)
    return resampled


def _span(centre: float, extent: float, pitch: float, most: int, limit: int) -> tuple[slice, int]:
    """The pixels to read along one axis, and how many of them make one block to be averaged."""
    whole = max(int(pitch + 1e-9), 1)
    step = -(-whole // most)
    block = -(-whole // step)
    stride = step * block
    # Starting on a multiple of the stride takes the same pixels from frame to frame.
    start = int(min(max(centre - extent / 2 - block, 0), limit - 1)) // stride * stride
    stop = int(min(max(centre + extent / 2 + stride + (stride - step) + 1, start + 1), limit))
    return slice(start, stop, step), min(block, -((start - stop) // step))
