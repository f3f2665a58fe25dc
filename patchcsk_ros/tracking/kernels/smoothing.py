"""Separable filters on small square images. Beyond its edge, an image is mirrored."""

import cython

from patchcsk_ros.tracking.kernels.buffers import Workspace, padded
from patchcsk_ros.tracking.kernels.primitives import LANES, load, memcpy, splat, store


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def mirrored(index: cython.int, count: cython.int) -> cython.int:
    """The edge itself is not repeated. `count` is at least 2."""
    while not 0 <= index < count:
        index = -index if index < 0 else 2 * (count - 1) - index
    return index


@cython.cfunc
def filter_separably(
    image: cython.p_float,
    side: cython.int,
    depth: cython.int,
    across: cython.p_float,
    across_taps: cython.int,
    down: cython.p_float,
    down_taps: cython.int,
    result: cython.p_float,
) -> cython.void:
    """Of an image (side, side, depth). Tap number `taps // 2` weighs the pixel itself."""
    length: cython.int = side * depth
    width: cython.int = padded(length)
    work = Workspace()
    line = work.zeros(width + across_taps * depth)
    rows = work.scratch((side + down_taps) * width)
    first: cython.int = across_taps // 2
    for y in range(side):
        source = image + y * length
        memcpy(line + first * depth, source, 4 * length)
        for tap in range(across_taps - 1):
            x: cython.int = tap if tap < first else tap + side
            for i in range(depth):
                line[x * depth + i] = source[mirrored(x - first, side) * depth + i]
        _weighted_sums(line, depth, across, across_taps, rows + (y + down_taps // 2) * width, width)
    first = down_taps // 2
    for tap in range(down_taps - 1):
        y = tap if tap < first else tap + side
        memcpy(rows + y * width, rows + (mirrored(y - first, side) + first) * width, 4 * width)
    # Each row of sums replaces the first of its terms, which no later row needs.
    _weighted_sums(rows, width, down, down_taps, rows, side * width)
    for y in range(side):
        memcpy(result + y * length, rows + y * width, 4 * length)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _weighted_sums(
    values: cython.p_float,
    step: cython.Py_ssize_t,
    weights: cython.p_float,
    taps: cython.int,
    sums: cython.p_float,
    count: cython.int,
) -> cython.void:
    for at in range(0, count, LANES):
        total = splat(0)
        for tap in range(taps):
            total += load(values + at + tap * step) * weights[tap]
        store(sums + at, total)
