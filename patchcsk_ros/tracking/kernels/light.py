"""How a wide BGR sample is lit."""

from typing import Any

import cython
import numpy as np

from patchcsk_ros.tracking.kernels.buffers import FLOATS, Workspace, written

_DARK_LEVELS = 10.0
_EVEN_LEVEL = 100.0
_LIGHT_STEP = 4


def row_levels(pixels: Any) -> Any:
    """The mean green of each row, and the green with each row brought to one mean level."""
    rows: cython.Py_ssize_t = pixels.shape[0]
    columns: cython.Py_ssize_t = pixels.shape[1]
    work, levels, even = Workspace(), np.empty(rows, FLOATS), np.empty((rows, columns), FLOATS)
    source = work.pixels(pixels, 3 * rows * columns)
    level, target = written(levels, rows), written(even, rows * columns)
    for y in range(rows):
        total: cython.int = 0
        for x in range(columns):
            total += source[3 * x + 1]
        level[y] = cython.cast(cython.double, total) / max(columns, 1) + _DARK_LEVELS
        gain: cython.float = _EVEN_LEVEL / level[y]
        for x in range(columns):
            target[x] = gain * source[3 * x + 1]
        source, target = source + 3 * columns, target + columns
    return levels, even


def level_and_colour(pixels: Any) -> Any:
    """The mean level, and the mean difference between neighbouring colours."""
    rows: cython.Py_ssize_t = pixels.shape[0]
    columns: cython.Py_ssize_t = pixels.shape[1]
    work = Workspace()
    source = work.pixels(pixels, 3 * rows * columns)
    level: cython.long = 0
    colour: cython.long = 0
    count: cython.double = 0
    for y in range(0, rows, _LIGHT_STEP):
        for x in range(0, columns, _LIGHT_STEP):
            at = source + 3 * (y * columns + x)
            green: cython.int = at[1]
            level += at[0] + green + at[2]
            colour += abs(green - at[0]) + abs(green - at[2])
            count += 1
    return level / (3 * count) + _DARK_LEVELS, colour / (2 * count)


def quartile_ratio(levels: Any, earlier: Any) -> Any:
    """Of the factors by which the levels have changed: the upper quartile over the lower."""
    count: cython.Py_ssize_t = len(levels)
    if not count:
        raise ValueError("there are no levels")
    work = Workspace()
    new, old, ratios = work.floats(levels, count), work.floats(earlier, count), work.scratch(count)
    for i in range(count):
        ratios[i] = new[i] / old[i]
    low: cython.float = 0
    high: cython.float = 0
    for i in range(count):
        below: cython.int = 0
        for j in range(count):
            below += ratios[j] < ratios[i]
        low = max(low, ratios[i]) if below <= count // 4 else low
        high = max(high, ratios[i]) if below <= 3 * count // 4 else high
    return high / low
