"""Resampling a turned rectangle. Each pixel is held as one word, 0x00RRGGBB."""

from typing import Any

import cython
import numpy as np

from patchcsk_ros.tracking.kernels.buffers import Workspace, data_of, padded
from patchcsk_ros.tracking.kernels.elementary import clamped, cosine, sine
from patchcsk_ros.tracking.kernels.primitives import (
    Py_buffer,
    PyBUF_STRIDES,
    PyBuffer_Release,
    PyObject_GetBuffer,
    fabs,
    isfinite,
    memcpy,
    memset,
    p_index,
    sqrt,
    word_at,
)

_MAX_SPAN_IN_SAMPLES = 3  # a thin region that lies askew spans far more pixels than it holds
_MAX_BLOCK = 16  # along each axis, so that a block's sum fits in 16 bits
_MAX_SIDE = 16384
_FAR = 1e9
_TURN = 6.283185307179586
_BLUE_AND_RED = 0xFF00FF


def place_sample(
    region: Any,
    columns: cython.int,
    rows: cython.int,
    averaged: cython.int,
    frame_width: cython.int,
    frame_height: cython.int,
) -> Any:
    """The rows and the columns of the frame to read, and where the sample lies in that window."""
    x: cython.double = region[0]
    y: cython.double = region[1]
    width: cython.double = region[2]
    height: cython.double = region[3]
    roll: cython.double = region[4]
    if not (isfinite(x + y + width * height + roll) and width * height != 0):
        raise ValueError(f"cannot sample {region}")
    if min(columns, rows, averaged, frame_width, frame_height) < 1:
        raise ValueError("a sample and a frame must have pixels")
    cos, sin = cosine(roll / _TURN), sine(roll / _TURN)
    across, down = width / columns, height / rows
    most: cython.double = _MAX_SPAN_IN_SAMPLES * cython.cast(cython.double, max(columns, rows))
    extent_x, extent_y = (
        fabs(cos * width) + fabs(sin * height),
        fabs(sin * width) + fabs(cos * height),
    )
    pitch_x: cython.double = max(_pitch(across, down, cos, sin), extent_x / most)
    pitch_y: cython.double = max(_pitch(down, across, cos, sin), extent_y / most)
    xs, block_x, xx, xy, left = _span(
        x, extent_x, pitch_x, averaged, frame_width, cos * across, -sin * down
    )
    ys, block_y, yx, yy, top = _span(
        y, extent_y, pitch_y, averaged, frame_height, sin * across, cos * down
    )
    return ys, xs, (block_x, block_y, xx, xy, left, yx, yy, top)


@cython.cfunc
@cython.exceptval(check=False)
def _pitch(
    along: cython.double, other: cython.double, cos: cython.double, sin: cython.double
) -> cython.double:
    """The distance between samples along one of the frame's axes."""
    if sin == 0:
        return along
    return along * other / sqrt(cos * other * cos * other + sin * along * sin * along)


@cython.cfunc
@cython.exceptval(check=False)
def _span(
    centre: cython.double,
    extent: cython.double,
    pitch: cython.double,
    most: cython.int,
    limit: cython.int,
    per_column: cython.double,
    per_row: cython.double,
) -> tuple:  # type: ignore[type-arg]
    """The pixels to read along one axis, and how many of them make one block to be averaged.

    Then, in blocks: the sample's steps along that axis, and its centre.
    """
    whole = cython.cast(cython.Py_ssize_t, clamped(pitch + 1e-9, 1, _FAR))
    most = min(most, _MAX_BLOCK)
    step: cython.Py_ssize_t = (whole + most - 1) // most
    block: cython.Py_ssize_t = (whole + step - 1) // step
    stride: cython.Py_ssize_t = step * block
    # Starting on a multiple of the stride takes the same pixels from frame to frame.
    start: cython.Py_ssize_t = (
        cython.cast(cython.Py_ssize_t, clamped(centre - extent / 2 - block, 0, limit - 1))
        // stride
        * stride
    )
    stop = cython.cast(
        cython.Py_ssize_t,
        clamped(centre + extent / 2 + stride + (stride - step) + 1, start + 1, limit),
    )
    block = min(block, (stop - start + step - 1) // step)
    pixels: cython.double = step * block
    # Whole numbers lie at the blocks' centres, and the region's coordinates at pixel corners.
    middle: cython.double = (centre - 0.5 - start - (pixels - step) / 2) / pixels
    return slice(start, stop, step), block, per_column / pixels, per_row / pixels, middle


def resample(
    window: Any, placement: Any, columns: cython.int, rows: cython.int, is_grey: cython.bint
) -> Any:
    """The sample that `place_sample` placed, from a grey or BGR window with any strides."""
    view = cython.declare(Py_buffer)
    PyObject_GetBuffer(window, cython.address(view), PyBUF_STRIDES)
    try:
        if view.itemsize != 1 or not (view.ndim == 2 or (view.ndim == 3 and view.shape[2] == 3)):
            raise ValueError(
                f"a window must be grey or BGR bytes, not {window.dtype} {window.shape}"
            )
        block_x: cython.int = placement[0]
        block_y: cython.int = placement[1]
        if not (0 < block_x <= _MAX_BLOCK and 0 < block_y <= _MAX_BLOCK):
            raise ValueError(f"cannot average blocks of {block_x} by {block_y}")
        width, height = view.shape[1] // block_x, view.shape[0] // block_y
        if not (0 < width <= _MAX_SIDE and 0 < height <= _MAX_SIDE):
            raise ValueError(f"cannot sample a window of shape {window.shape}")
        sample = np.empty([rows, columns] if is_grey else [rows, columns, 3], np.uint8)
        work = Workspace()
        # One more row and column repeat the edge, so that every pixel has its four neighbours.
        words = cython.cast(
            cython.p_uint,
            work.scratch((width + 1) * (height + 1) + 3 * width + 8 * padded(columns)),
        )
        spare = words + (width + 1) * (height + 1)
        for y in range(height):
            row = words + y * (width + 1)
            source = cython.cast(cython.p_uchar, view.buf) + y * block_y * view.strides[0]
            _read_blocks(source, view.strides, view.ndim == 3, block_x, block_y, width, row, spare)
            if is_grey:
                for x in range(width):
                    row[x] = luma(row[x] & 255, row[x] >> 8 & 255, row[x] >> 16 & 255)
            row[width] = row[width - 1]
        memcpy(words + height * (width + 1), words + (height - 1) * (width + 1), 4 * (width + 1))
    finally:
        PyBuffer_Release(cython.address(view))
    xx: cython.double = placement[2]
    xy: cython.double = placement[3]
    left: cython.double = placement[4]
    yx: cython.double = placement[5]
    yy: cython.double = placement[6]
    top: cython.double = placement[7]
    left -= xx * (columns - 1) / 2 + xy * (rows - 1) / 2
    top -= yx * (columns - 1) / 2 + yy * (rows - 1) / 2
    target = cython.cast(cython.p_uchar, data_of(sample))
    xs, ys = cython.cast(cython.p_int, spare), cython.cast(cython.p_int, spare) + padded(columns)
    corners = spare + 2 * padded(columns)
    for y in range(rows):
        _coordinates(left + xy * y, xx, width, columns, xs)
        _coordinates(top + yy * y, yx, height, columns, ys)
        _interpolate(words, width + 1, xs, ys, corners, columns, target, is_grey)
        target += columns if is_grey else 3 * columns
    return sample


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def luma(blue: cython.uint, green: cython.uint, red: cython.uint) -> cython.uint:
    """BT.601, rounded as OpenCV does it."""
    return (3735 * blue + 19235 * green + 9798 * red + 16384) >> 15


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _read_words(
    source: cython.p_uchar,
    step: cython.Py_ssize_t,
    to_next_colour: cython.Py_ssize_t,
    count: cython.int,
    words: cython.p_uint,
) -> cython.void:
    """The top byte of each word is arbitrary."""
    if to_next_colour == 0:
        for x in range(count):
            words[x] = source[x * step] * 0x10101
        return
    # A pixel's fourth byte is there to be read if another pixel follows it.
    whole: cython.int = count - 1 if to_next_colour == 1 and step > 0 else 0
    for x in range(whole):
        words[x] = word_at(source + x * step)
    for x in range(whole, count):
        pixel = source + x * step
        words[x] = pixel[0] | pixel[to_next_colour] << 8 | pixel[2 * to_next_colour] << 16


@cython.cfunc
@cython.exceptval(check=False)
def _read_blocks(
    source: cython.p_uchar,
    strides: p_index,
    is_colour: cython.bint,
    across: cython.int,
    down: cython.int,
    count: cython.int,
    means: cython.p_uint,
    spare: cython.p_uint,
) -> cython.void:
    """The means of one row of blocks."""
    to_next_colour: cython.Py_ssize_t = strides[2] if is_colour else 0
    if across * down == 1:
        _read_words(source, strides[1], to_next_colour, count, means)
        return
    outer, green = spare, spare + count
    memset(spare, 0, 8 * count)
    for y in range(down):
        for first in range(across):
            start = source + y * strides[0] + first * strides[1]
            _read_words(start, across * strides[1], to_next_colour, count, means)
            for x in range(count):
                outer[x] += means[x] & _BLUE_AND_RED
                green[x] += means[x] >> 8 & 255
    share: cython.uint = 65536 // (across * down)
    for x in range(count):
        blue, red = (outer[x] & 65535) * share + 32768, (outer[x] >> 16) * share + 32768
        means[x] = blue >> 16 | (green[x] * share + 32768) >> 16 << 8 | red >> 16 << 16


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _coordinates(
    start: cython.double,
    step: cython.double,
    limit: cython.int,
    count: cython.int,
    places: cython.p_int,
) -> cython.void:
    """Along one row of the sample, in 32nds of a pixel, and inside the window."""
    first: cython.float = clamped(32 * start + 0.5, -_FAR, _FAR)
    pace: cython.float = clamped(32 * step, -_FAR, _FAR)
    last: cython.float = 32 * (limit - 1)
    zero: cython.float = 0
    for x in range(count):
        place: cython.float = first + pace * x
        place = place if place > zero else zero
        places[x] = cython.cast(cython.int, place if place < last else last)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _interpolate(
    words: cython.p_uint,
    stride: cython.int,
    xs: cython.p_int,
    ys: cython.p_int,
    corners: cython.p_uint,
    count: cython.int,
    target: cython.p_uchar,
    is_grey: cython.bint,
) -> cython.void:
    """One row, bilinearly. Only the loop that fetches the corners is not vectorised."""
    above, below, results = corners, corners + 2 * count, corners + 4 * count
    for x in range(count):
        results[x] = (ys[x] >> 5) * stride + (xs[x] >> 5)
    for x in range(count):
        corner = words + results[x]
        memcpy(above + 2 * x, corner, 8)
        memcpy(below + 2 * x, corner + stride, 8)
    for x in range(count):
        right: cython.uint = xs[x] & 31
        down: cython.uint = ys[x] & 31
        a, b, c, d = above[2 * x], above[2 * x + 1], below[2 * x], below[2 * x + 1]
        upper = _mixed(a & _BLUE_AND_RED, b & _BLUE_AND_RED, right)
        lower = _mixed(c & _BLUE_AND_RED, d & _BLUE_AND_RED, right)
        blue: cython.uint = _mixed(upper & 65535, lower & 65535, down) + 512
        red: cython.uint = _mixed(upper >> 16, lower >> 16, down) + 512
        upper, lower = (
            _mixed(a >> 8 & 255, b >> 8 & 255, right),
            _mixed(c >> 8 & 255, d >> 8 & 255, right),
        )
        results[x] = blue >> 10 | (_mixed(upper, lower, down) + 512) >> 10 << 8 | red >> 10 << 16
    if is_grey:
        for x in range(count):
            target[x] = results[x] & 255
    else:
        for x in range(count):
            word = results[x]
            target[3 * x], target[3 * x + 1], target[3 * x + 2] = (
                word & 255,
                word >> 8 & 255,
                word >> 16,
            )


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _mixed(a: cython.uint, b: cython.uint, share: cython.uint) -> cython.uint:
    """32 times the value that lies `share` 32nds of the way from a to b."""
    return (a << 5) + (b - a) * share
