"""Ridges are pixels that are brighter, or darker, than both sides along a row or a column."""

from typing import Any

import cython
import numpy as np

from patchcsk_ros.tracking.kernels.buffers import Workspace, data_of

_CHANGE_LEVELS = 8


def fixed_ridges(
    before: Any, after: Any, across: cython.int, least_height: cython.int, most_error: cython.int
) -> Any:
    """A map of the ridges that two grey windows share, and three sums of ridges' heights.

    A ridge's sides are `across` pixels from it. The sums are of ridges whose sides have both
    changed: of those that stayed as their sides brightened, of those that stayed as they darkened,
    and of all. One that stays has changed by less than `most_error` levels.
    """
    rows: cython.int = before.shape[0]
    columns: cython.int = before.shape[1]
    count: cython.Py_ssize_t = cython.cast(cython.Py_ssize_t, rows) * columns
    work, shared = Workspace(), np.zeros((rows, columns), np.uint8)
    old, new = work.pixels(before, count), work.pixels(after, count)
    marks, sums = (
        cython.cast(cython.p_uchar, data_of(shared)),
        cython.cast(cython.p_int, work.zeros(3)),
    )
    for y in range(rows):
        at: cython.Py_ssize_t = cython.cast(cython.Py_ssize_t, y) * columns
        for is_down in range(1 + (across <= y < rows - across)):
            margin: cython.int = 0 if is_down else across
            _ridges_of_row(
                old + at + margin,
                new + at + margin,
                across * columns if is_down else across,
                columns - 2 * margin,
                least_height,
                most_error,
                marks + at + margin,
                sums,
            )
    return shared, sums[0], sums[1], sums[2]


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _agreed(a: cython.int, b: cython.int) -> cython.int:
    """The smaller of the two if they have one sign, and otherwise 0."""
    return max(min(a, b), 0) + min(max(a, b), 0)


@cython.cfunc
@cython.exceptval(check=False)
def _ridges_of_row(
    old: cython.p_uchar,
    new: cython.p_uchar,
    step: cython.Py_ssize_t,
    count: cython.int,
    least_height: cython.int,
    most_error: cython.int,
    marks: cython.p_uchar,
    sums: cython.p_int,
) -> cython.void:
    brightened: cython.int = 0
    darkened: cython.int = 0
    total: cython.int = 0
    for x in range(count):
        was: cython.int = _agreed(old[x] - old[x - step], old[x] - old[x + step])
        now: cython.int = _agreed(new[x] - new[x - step], new[x] - new[x + step])
        own: cython.int = new[x] - old[x]
        low: cython.int = new[x - step] - old[x - step]
        high: cython.int = new[x + step] - old[x + step]
        side: cython.int = _agreed(low, high)
        height: cython.int = max(was, -was) if max(was, -was) > least_height else 0
        marks[x] |= (height > 0) & (2 * was * now > was * was)
        height = height if max(side, -side) > _CHANGE_LEVELS else 0
        # Paint does not change at all, and projected light changes with the scene.
        lit: cython.int = 2 * own - low - high
        error: cython.int = min(2 * max(own, -own), max(lit, -lit))
        limit: cython.int = 4 * min(max(side, -side), most_error)
        kept: cython.int = height if 2 * error < min(height, limit) else 0
        brightened += kept if side > 0 else 0
        darkened += kept if side < 0 else 0
        total += height
    sums[0], sums[1], sums[2] = sums[0] + brightened, sums[1] + darkened, sums[2] + total
