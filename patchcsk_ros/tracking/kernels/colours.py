"""Histograms of colour, with 16 levels of each of blue, green and red."""

from typing import Any

import cython
import numpy as np

from patchcsk_ros.tracking.kernels.buffers import Workspace, aligned, data_of, written
from patchcsk_ros.tracking.kernels.elementary import clamped
from patchcsk_ros.tracking.kernels.primitives import (
    LANES,
    if_above,
    load,
    p_index,
    rint,
    splat,
    sqrt,
    store,
)

_BINS = 4096
_CORE = 0.8
_UNSEEN = 1e-3


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def colour_bin(blue: cython.uint, green: cython.uint, red: cython.uint) -> cython.uint:
    return (blue >> 4) << 8 | (green >> 4) << 4 | red >> 4


@cython.final
@cython.cclass
class _Part:
    """The pixels of a map of bins in an area whose sides are scaled and then lengthened."""

    left: cython.int
    top: cython.int
    right: cython.int
    bottom: cython.int
    size: cython.Py_ssize_t


@cython.cfunc
@cython.exceptval(check=False)
def _part(
    area: Any,
    factor: cython.double,
    margin: cython.double,
    rows: cython.Py_ssize_t,
    columns: cython.Py_ssize_t,
) -> _Part:
    """At least one pixel, and none outside the map."""
    if rows < 1 or columns < 1:
        raise ValueError("a map of bins must have pixels")
    x: cython.double = area[0]
    y: cython.double = area[1]
    across: cython.double = area[2]
    down: cython.double = area[3]
    across, down = (across * factor + margin) / 2, (down * factor + margin) / 2
    part: _Part = _Part.__new__(_Part)
    part.left = cython.cast(cython.int, clamped(rint(x - across), 0, columns - 1))
    part.top = cython.cast(cython.int, clamped(rint(y - down), 0, rows - 1))
    part.right = cython.cast(cython.int, clamped(rint(x + across), part.left + 1, columns))
    part.bottom = cython.cast(cython.int, clamped(rint(y + down), part.top + 1, rows))
    part.size = cython.cast(cython.Py_ssize_t, part.right - part.left) * (part.bottom - part.top)
    return part


def colour_bins(pixels: Any) -> Any:
    work, bins = Workspace(), np.empty(pixels.shape[:2], np.intp)
    count: cython.Py_ssize_t = bins.size
    source, target = work.pixels(pixels, 3 * count), cython.cast(p_index, data_of(bins))
    for i in range(count):
        target[i] = colour_bin(source[3 * i], source[3 * i + 1], source[3 * i + 2])
    return bins


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def looked_up(table: cython.p_float, colour: cython.Py_ssize_t) -> cython.float:
    """No value of `colour` reads outside the table."""
    return table[colour & (_BINS - 1)]


def colours_learned(model: Any, bins: Any, area: Any, rate: cython.float) -> Any:
    """A new model (3, bins): the target's histogram, the background's, and the likelihood."""
    rows: cython.Py_ssize_t = bins.shape[0]
    columns: cython.Py_ssize_t = bins.shape[1]
    work, learned = Workspace(), aligned((3, _BINS))
    old, new = work.floats(model, 3 * _BINS), written(learned, 3 * _BINS)
    values = work.indices(bins, rows * columns)
    core, box = _part(area, _CORE, 0, rows, columns), _part(area, 1, 0, rows, columns)
    wide = _part(area, 1, (area[2] + area[3]) / 2, rows, columns)
    for at in range(0, 2 * _BINS, LANES):
        kept = load(old + at) * splat(1 - rate)
        # Left to fade, a colour would become a denormal number, which is slow.
        store(new + at, if_above(kept, splat(1e-12), kept, splat(0)))
    share: cython.float = rate / core.size
    for y in range(core.top, core.bottom):
        _count(new, values + y * columns, core.left, core.right, share)
    share = rate / max(wide.size - box.size, 1)
    for y in range(wide.top, wide.bottom):
        if box.top <= y < box.bottom:
            _count(new + _BINS, values + y * columns, wide.left, box.left, share)
            _count(new + _BINS, values + y * columns, box.right, wide.right, share)
        else:
            _count(new + _BINS, values + y * columns, wide.left, wide.right, share)
    for at in range(0, _BINS, LANES):
        # Squared, so that a colour which the background shares counts for little.
        ratio = load(new + at) / (load(new + at) + load(new + _BINS + at) + splat(_UNSEEN))
        store(new + 2 * _BINS + at, ratio * ratio)
    return learned


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _count(
    histogram: cython.p_float,
    bins: p_index,
    start: cython.Py_ssize_t,
    stop: cython.Py_ssize_t,
    share: cython.float,
) -> cython.void:
    for x in range(start, stop):
        histogram[bins[x] & (_BINS - 1)] += share


def colour_rarity(histogram: Any, bins: Any) -> Any:
    """Each pixel's likelihood of being the target's, against the colours of the whole map."""
    work, rarity = Workspace(), np.empty(bins.shape, np.float32)
    count: cython.Py_ssize_t = rarity.size
    target, values = work.floats(histogram, _BINS), work.indices(bins, count)
    table, results = work.zeros(_BINS), written(rarity, count)
    _count(table, values, 0, count, 1)
    for at in range(0, _BINS, LANES):
        others = load(table + at) * splat(3.0 / max(count, 1))
        ratio = load(target + at) / (load(target + at) + others + splat(_UNSEEN))
        store(table + at, ratio * ratio)
    for i in range(count):
        results[i] = looked_up(table, values[i])
    return rarity


def colour_contrast(likelihoods: Any, bins: Any, area: Any) -> Any:
    """The mean likelihood in the area's core, less that of the whole map."""
    rows: cython.Py_ssize_t = bins.shape[0]
    columns: cython.Py_ssize_t = bins.shape[1]
    work, core = Workspace(), _part(area, _CORE, 0, rows, columns)
    table, values = work.floats(likelihoods, _BINS), work.indices(bins, rows * columns)
    inside: cython.double = 0
    everywhere: cython.double = 0
    for y in range(rows):
        everywhere += _row_total(table, values + y * columns, 0, columns)
        if core.top <= y < core.bottom:
            inside += _row_total(table, values + y * columns, core.left, core.right)
    return inside / core.size - everywhere / (rows * columns)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _row_total(
    table: cython.p_float, bins: p_index, start: cython.Py_ssize_t, stop: cython.Py_ssize_t
) -> cython.float:
    total: cython.float = 0
    for x in range(start, stop):
        total += looked_up(table, bins[x])
    return total


def colour_match(histogram: Any, bins: Any, area: Any) -> Any:
    """The Bhattacharyya coefficient of a histogram and that of the area's core."""
    rows: cython.Py_ssize_t = bins.shape[0]
    columns: cython.Py_ssize_t = bins.shape[1]
    work, core = Workspace(), _part(area, _CORE, 0, rows, columns)
    target, values = work.floats(histogram, _BINS), work.indices(bins, rows * columns)
    counts = work.zeros(_BINS)
    for y in range(core.top, core.bottom):
        _count(counts, values + y * columns, core.left, core.right, 1)
    # The sum of sqrt(p q) over bins is the mean of sqrt(q / p) over pixels.
    total: cython.double = 0
    for y in range(core.top, core.bottom):
        for x in range(core.left, core.right):
            colour = values[y * columns + x]
            total += sqrt(looked_up(target, colour) / looked_up(counts, colour))
    return total / sqrt(core.size)
