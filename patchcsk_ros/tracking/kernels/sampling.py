"""Resampling a turned rectangle. Each pixel is held as one word, 0x00RRGGBB."""

from typing import Any

import cython
import numpy as np

from patchcsk_ros.tracking.kernels.buffers import BYTES, Workspace, data_of, padded
from patchcsk_ros.tracking.kernels.elementary import clamped, cosine, sine
from patchcsk_ros.tracking.kernels.primitives import (
    BATCH,
    Py_buffer,
    PyBUF_STRIDES,
    PyBuffer_Release,
    PyObject_GetBuffer,
    fabs,
    isfinite,
    memcpy,
    p_index,
    prefetch,
    sqrt,
    word_at,
)

_MAX_SPAN_IN_SAMPLES = 3  # a thin region that lies askew spans far more pixels than it holds
_MAX_BLOCK = 16  # along each axis, so that a block's sum fits in 16 bits
_MAX_SIDE = 16384
_BAND_PIXELS = 768
_CACHE_LINE = 64
_ROWS_AHEAD = 4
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
    x: cython.double = region.x
    y: cython.double = region.y
    width: cython.double = region.width
    height: cython.double = region.height
    roll: cython.double = region.roll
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
    shape = window.shape
    if window.dtype != BYTES or len(shape) < 2 or (len(shape) > 2 and shape[2:] != (3,)):
        raise ValueError(f"a window must be grey or BGR bytes, not {window.dtype} {shape}")
    block_x: cython.int = placement[0]
    block_y: cython.int = placement[1]
    if not (0 < block_x <= _MAX_BLOCK and 0 < block_y <= _MAX_BLOCK):
        raise ValueError(f"cannot average blocks of {block_x} by {block_y}")
    width: cython.int = shape[1] // block_x
    height: cython.int = shape[0] // block_y
    if min(width, height, columns, rows) < 1 or max(width, height, columns, rows) > _MAX_SIDE:
        raise ValueError(f"cannot sample {rows} by {columns} from a window of shape {shape}")
    # One more row and column repeat the edge, so that every pixel has its four neighbours.
    stride: cython.int = padded(width + 1)
    # Several rows are taken at once, since short loops would leave most of a vector unused.
    band: cython.int = max(_BAND_PIXELS // columns, 1)
    room: cython.int = padded(band * columns) + BATCH
    work = Workspace()
    words = cython.cast(cython.p_uint, work.scratch(stride * (height + 3) + 6 * room))
    spare = words + stride * (height + 1)
    view = cython.declare(Py_buffer)
    PyObject_GetBuffer(window, cython.address(view), PyBUF_STRIDES)
    # A frame is seldom in the cache, and the processor cannot foresee a window's next row.
    reach: cython.Py_ssize_t = width * block_x * view.strides[1]
    hop: cython.Py_ssize_t = max(view.strides[1], _CACHE_LINE)
    fetched: cython.int = 0
    for y in range(height):
        while fetched < min((y + 1) * block_y + _ROWS_AHEAD, height * block_y):
            ahead = cython.cast(cython.p_uchar, view.buf) + fetched * view.strides[0]
            for at in range((reach + hop - 1) // hop):
                prefetch(ahead + at * hop)
            fetched += 1
        row = words + y * stride
        source = cython.cast(cython.p_uchar, view.buf) + y * block_y * view.strides[0]
        _read_blocks(source, view.strides, view.ndim == 3, block_x, block_y, width, row, spare)
        row[width] = row[width - 1]
    PyBuffer_Release(cython.address(view))
    memcpy(words + height * stride, words + (height - 1) * stride, 4 * stride)
    if is_grey:
        for i in range(stride * (height + 1)):
            words[i] = luma(words[i] & 255, words[i] >> 8 & 255, words[i] >> 16 & 255)

    xx: cython.double = placement[2]
    xy: cython.double = placement[3]
    left: cython.double = placement[4]
    yx: cython.double = placement[5]
    yy: cython.double = placement[6]
    top: cython.double = placement[7]
    left -= xx * (columns - 1) / 2 + xy * (rows - 1) / 2
    top -= yx * (columns - 1) / 2 + yy * (rows - 1) / 2
    sample = np.empty([rows, columns] if is_grey else [rows, columns, 3], BYTES)
    target, places, shares = cython.cast(cython.p_uchar, data_of(sample)), spare, spare + room
    count: cython.int = 0
    for y in range(rows):
        _place_row(
            left + xy * y,
            xx,
            width,
            top + yy * y,
            yx,
            height,
            columns,
            places + count,
            shares + count,
        )
        count += columns
        if count == band * columns or y == rows - 1:
            _interpolate(words, stride, places, shares, spare + 2 * room, count, is_grey)
            _write_pixels(places, count, target, is_grey)
            target, count = target + (count if is_grey else 3 * count), 0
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
    whole: cython.int = (count - 1) // 4 * 4 if to_next_colour == 1 and step > 0 else 0
    for x in range(0, whole, 4):
        for i in range(4):
            words[x + i] = word_at(source + (x + i) * step)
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
    """The means of one row of blocks, and then arbitrary words up to a multiple of `BATCH`."""
    to_next_colour: cython.Py_ssize_t = strides[2] if is_colour else 0
    if across * down == 1:
        _read_words(source, strides[1], to_next_colour, count, means)
        return
    length: cython.int = padded(count)
    outer, green = spare, spare + length
    for y in range(down):
        for first in range(across):
            start = source + y * strides[0] + first * strides[1]
            _read_words(start, across * strides[1], to_next_colour, count, means)
            kept: cython.uint = 1 if y or first else 0
            for x in range(length):
                outer[x] = (outer[x] & -kept) + (means[x] & _BLUE_AND_RED)
                green[x] = (green[x] & -kept) + (means[x] >> 8 & 255)
    share: cython.uint = 65536 // (across * down)
    for x in range(length):
        blue, red = (outer[x] & 65535) * share + 32768, (outer[x] >> 16) * share + 32768
        means[x] = blue >> 16 | (green[x] * share + 32768) >> 16 << 8 | red >> 16 << 16


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _place_row(
    x: cython.double,
    x_step: cython.double,
    width: cython.int,
    y: cython.double,
    y_step: cython.double,
    height: cython.int,
    count: cython.int,
    places: cython.p_uint,
    shares: cython.p_uint,
) -> cython.void:
    """Writes each sample's upper left word, and how far beyond it the sample lies, in 32nds."""
    first_x: cython.float = clamped(32 * x + 0.5, -_FAR, _FAR)
    first_y: cython.float = clamped(32 * y + 0.5, -_FAR, _FAR)
    pace_x: cython.float = clamped(32 * x_step, -_FAR, _FAR)
    pace_y: cython.float = clamped(32 * y_step, -_FAR, _FAR)
    stride: cython.int = padded(width + 1)
    for i in range(padded(count)):
        across = _within(first_x + pace_x * i, 32 * (width - 1))
        down = _within(first_y + pace_y * i, 32 * (height - 1))
        places[i], shares[i] = (down >> 5) * stride + (across >> 5), (down & 31) << 5 | across & 31


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _within(place: cython.float, last: cython.float) -> cython.int:
    zero: cython.float = 0
    place = place if place > zero else zero
    return cython.cast(cython.int, place if place < last else last)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _interpolate(
    words: cython.p_uint,
    stride: cython.int,
    places: cython.p_uint,
    shares: cython.p_uint,
    corners: cython.p_uint,
    count: cython.int,
    is_grey: cython.bint,
) -> cython.void:
    """Replaces each place by its pixel. Only the loop that fetches corners is not vectorised."""
    length: cython.int = padded(count)
    above, below = corners, corners + 2 * length
    for i in range(count):
        corner = words + places[i]
        memcpy(above + 2 * i, corner, 8)
        memcpy(below + 2 * i, corner + stride, 8)
    if is_grey:
        for i in range(length):
            upper = _mixed(above[2 * i], above[2 * i + 1], shares[i] & 31)
            lower = _mixed(below[2 * i], below[2 * i + 1], shares[i] & 31)
            places[i] = (_mixed(upper, lower, shares[i] >> 5) + 512) >> 10
        return
    for i in range(length):
        right, down = shares[i] & 31, shares[i] >> 5
        a, b, c, d = above[2 * i], above[2 * i + 1], below[2 * i], below[2 * i + 1]
        upper = _mixed(a & _BLUE_AND_RED, b & _BLUE_AND_RED, right)
        lower = _mixed(c & _BLUE_AND_RED, d & _BLUE_AND_RED, right)
        blue: cython.uint = _mixed(upper & 65535, lower & 65535, down) + 512
        red: cython.uint = _mixed(upper >> 16, lower >> 16, down) + 512
        upper, lower = (
            _mixed(a >> 8 & 255, b >> 8 & 255, right),
            _mixed(c >> 8 & 255, d >> 8 & 255, right),
        )
        places[i] = blue >> 10 | (_mixed(upper, lower, down) + 512) >> 10 << 8 | red >> 10 << 16


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _mixed(a: cython.uint, b: cython.uint, share: cython.uint) -> cython.uint:
    """32 times the value that lies `share` 32nds of the way from a to b."""
    return (a << 5) + (b - a) * share


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _write_pixels(
    words: cython.p_uint, count: cython.int, target: cython.p_uchar, is_grey: cython.bint
) -> cython.void:
    if is_grey:
        for i in range(count):
            target[i] = words[i] & 255
        return
    for i in range(count):
        word = words[i]
        target[3 * i], target[3 * i + 1], target[3 * i + 2] = (
            word & 255,
            word >> 8 & 255,
            word >> 16,
        )
