"""Normalised correlation of a thumbnail, with another or over a wider picture."""

from typing import Any

import cython
import numpy as np

from patchcsk_ros.tracking.kernels.buffers import Workspace, padded, written
from patchcsk_ros.tracking.kernels.primitives import (
    BATCH,
    LANES,
    load,
    splat,
    sqrt,
    square_roots,
    store,
)

_SIDE = 12
_AREA = 144
_NOISE_LEVELS = 2.0


def thumbnail_unit(pixels: Any) -> Any:
    """Its three planes with no mean and about unit length, and the spread that they had."""
    work, unit = Workspace(), np.empty(3 * _AREA, np.float32)
    source, values = work.pixels(pixels, 3 * _AREA), written(unit, 3 * _AREA)
    energy: cython.double = 3 * _AREA * _NOISE_LEVELS * _NOISE_LEVELS
    for colour in range(3):
        total: cython.double = 0
        for at in range(_AREA):
            total += source[3 * at + colour]
        for at in range(_AREA):
            value: cython.double = source[3 * at + colour] - total / _AREA
            values[colour * _AREA + at] = value
            energy += value * value
    gain: cython.float = 1 / sqrt(energy)
    for at in range(3 * _AREA):
        values[at] *= gain
    return unit, sqrt(energy / (3 * _AREA))


def thumbnail_match(
    area: Any,
    unit: Any,
    x: cython.double,
    y: cython.double,
    reach: cython.double,
    hole: cython.double,
) -> Any:
    """The highest correlation in a square picture, and its shift from the middle.

    It looks within `reach` pixels of the shift (x, y), but not within `hole` of it.
    """
    size: cython.int = len(area)
    middle: cython.double = (size - _SIDE) / 2.0
    if not (
        abs(x) < middle + reach and abs(y) < middle + reach and 0 <= reach < 1e4 and middle >= 0
    ):
        return 0.0, x, y
    left = cython.cast(cython.int, max(middle + x - reach + 0.5, 0))
    top = cython.cast(cython.int, max(middle + y - reach + 0.5, 0))
    columns = cython.cast(cython.int, min(middle + x + reach + 0.5, 2 * middle)) - left + 1
    rows = cython.cast(cython.int, min(middle + y + reach + 0.5, 2 * middle)) - top + 1
    work = Workspace()
    pixels = work.pixels(area, 3 * size * size) + 3 * (top * size + left)
    found = _correlations(work, pixels, size, work.floats(unit, 3 * _AREA), columns, rows)
    pitch = padded(columns)
    best: cython.int = -1
    for row in range(rows):
        for column in range(columns):
            is_apart = max(abs(left + column - middle - x), abs(top + row - middle - y)) >= hole
            if is_apart and (best < 0 or found[row * pitch + column] > found[best]):
                best = row * pitch + column
    if best < 0:
        return 0.0, x, y
    x, y = left + best % pitch - middle, top + best // pitch - middle
    if 0 < best % pitch < columns - 1:
        x += _parabola_peak(found[best - 1], found[best], found[best + 1])
    if 0 < best // pitch < rows - 1:
        y += _parabola_peak(found[best - pitch], found[best], found[best + pitch])
    return found[best], x, y


@cython.cfunc
@cython.exceptval(check=False)
def _parabola_peak(
    before: cython.double, peak: cython.double, after: cython.double
) -> cython.double:
    return min(max((after - before) / max(4 * peak - 2 * (before + after), 1e-6), -0.5), 0.5)


@cython.cfunc
def _correlations(
    work: Workspace,
    pixels: cython.p_uchar,
    size: cython.int,
    unit: cython.p_float,
    columns: cython.int,
    rows: cython.int,
) -> cython.p_float:
    """(rows, padded columns). Sums of so few bytes and their squares are exact in floats."""
    pitch = padded(columns)
    wide: cython.int = pitch + BATCH
    plane: cython.int = (rows + _SIDE - 1) * wide
    planes, found = work.zeros(3 * plane), work.scratch(rows * pitch)
    for row in range(rows + _SIDE - 1):
        for colour in range(3):
            source, to = pixels + 3 * row * size + colour, planes + colour * plane + row * wide
            for column in range(columns + _SIDE - 1):
                to[column] = cython.cast(cython.int, source[3 * column]) - 128
    sums = work.zeros(4 * wide)  # down each column: of each colour, and of all their squares
    for row in range(rows):
        for column in range(0, columns + _SIDE - 1, LANES):
            squares = splat(0)
            for colour in range(3):
                total = splat(0)
                for down in range(_SIDE):
                    value = load(planes + colour * plane + (row + down) * wide + column)
                    total, squares = total + value, squares + value * value
                store(sums + colour * wide + column, total)
            store(sums + 3 * wide + column, squares)
        for column in range(0, columns, LANES):
            blue, green, red = splat(0), splat(0), splat(0)
            for down in range(_SIDE):
                line, taps = planes + (row + down) * wide + column, unit + down * _SIDE
                for across in range(_SIDE):
                    blue += load(line + across) * taps[across]
                    green += load(line + plane + across) * taps[_AREA + across]
                    red += load(line + 2 * plane + across) * taps[2 * _AREA + across]
            energy = splat(3 * _AREA * _NOISE_LEVELS * _NOISE_LEVELS)
            for colour in range(4):
                total = splat(0)
                for across in range(_SIDE):
                    total += load(sums + colour * wide + column + across)
                if colour < 3:
                    energy -= total * total / splat(_AREA)
                else:
                    energy += total
            store(found + row * pitch + column, (blue + green + red) / square_roots(energy))
    return found
