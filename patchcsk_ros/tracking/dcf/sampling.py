"""Resampling a region of a frame to a fixed size, at a cost that does not depend on the region."""

from __future__ import annotations

import cv2

from patchcsk_ros.tracking import kernels
from patchcsk_ros.tracking.arrays import Pixels
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.region import Region


def sample_grey(frame: Frame, region: Region, columns: int, rows: int, averaged: int = 1) -> Pixels:
    """The region along its own axes, as (rows, columns). Beyond the frame, its edge repeats.

    Against aliasing, each sample is the mean of up to `averaged` pixels along each axis.
    """
    return _sample(frame, region, columns, rows, averaged, is_grey=True)


def sample_bgr(frame: Frame, region: Region, columns: int, rows: int, averaged: int = 1) -> Pixels:
    """As `sample_grey`, but (rows, columns, 3) even if the frame is grey."""
    return _sample(frame, region, columns, rows, averaged, is_grey=False)


def to_grey(pixels: Pixels) -> Pixels:
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)


def to_bgr(pixels: Pixels) -> Pixels:
    return pixels if pixels.ndim == 3 else cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR)


def _sample(
    frame: Frame, region: Region, columns: int, rows: int, averaged: int, is_grey: bool
) -> Pixels:
    ys, xs, place = kernels.place_sample(region, columns, rows, averaged, frame.width, frame.height)
    sample: Pixels = kernels.resample(frame.window(ys, xs), place, columns, rows, is_grey)
    return sample
