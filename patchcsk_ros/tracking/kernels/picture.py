"""Comparisons of small pictures (24, 24, 3). Weights are given for each of their values."""

from typing import Any

import cython
import numpy as np

from patchcsk_ros.tracking.kernels.buffers import Workspace, aligned, written
from patchcsk_ros.tracking.kernels.elementary import exponential
from patchcsk_ros.tracking.kernels.fit import solve
from patchcsk_ros.tracking.kernels.primitives import (
    BATCH,
    LANES,
    Batch,
    batch_sum,
    load,
    memcpy,
    memset,
    splat,
    sqrt,
    square_roots,
    store,
)
from patchcsk_ros.tracking.kernels.smoothing import filter_separably
from patchcsk_ros.tracking.kernels.sums import add_scaled, dot

_SIDE = 24
_ROW = 72
_VALUES = 1728
_DETAIL_PIXELS = 1.2
_DETAIL_TAPS = 11
_MOTIONS = 5


def picture_view(pixels: Any) -> Any:
    """The pixels, slightly blurred."""
    work, view = Workspace(), aligned((_SIDE, _SIDE, 3))
    source, target = work.pixels(pixels, _VALUES), written(view, _VALUES)
    for i in range(_VALUES):
        target[i] = source[i]
    taps = cython.declare(Batch)
    taps[0], taps[1], taps[2] = 0.25, 0.5, 0.25
    filter_separably(target, _SIDE, 3, taps, 3, taps, 3, target)
    return view


@cython.cfunc
@cython.exceptval(check=False)
def _centre(
    values: cython.p_float, weights: cython.p_float, centred: cython.p_float
) -> cython.void:
    """Takes each colour's weighted mean off. The weights of each colour sum to a third."""
    blue: cython.float = 0
    green: cython.float = 0
    red: cython.float = 0
    sums = cython.declare(Batch)
    # Three batches hold a whole number of pixels, so each of their lanes keeps to one colour.
    for batch in range(3):
        for lane in range(0, BATCH, LANES):
            total = splat(0)
            for at in range(batch * BATCH + lane, _VALUES, 3 * BATCH):
                total += load(values + at) * load(weights + at)
            store(sums + lane, total)
        for lane in range(BATCH):
            colour: cython.int = (batch * BATCH + lane) % 3
            blue += sums[lane] if colour == 0 else 0
            green += sums[lane] if colour == 1 else 0
            red += sums[lane] if colour == 2 else 0
    for at in range(0, _VALUES, 3):
        centred[at] = values[at] - 3 * blue
        centred[at + 1] = values[at + 1] - 3 * green
        centred[at + 2] = values[at + 2] - 3 * red


@cython.cfunc
@cython.exceptval(check=False)
def _multiply(a: cython.p_float, b: cython.p_float, results: cython.p_float) -> cython.void:
    for at in range(0, _VALUES, LANES):
        store(results + at, load(a + at) * load(b + at))


def picture_normalised(view: Any, weights: Any) -> Any:
    """With each colour's weighted mean taken off and a spread of 1; and the spread that it had."""
    work, normalised = Workspace(), np.empty(_VALUES, np.float32)
    shares, values = work.floats(weights, _VALUES), written(normalised, _VALUES)
    _centre(work.floats(view, _VALUES), shares, values)
    weighted = work.scratch(_VALUES)
    _multiply(values, shares, weighted)
    spread: cython.double = sqrt(dot(values, weighted, _VALUES)) + 1e-3
    for at in range(0, _VALUES, LANES):
        store(values + at, load(values + at) * splat(1 / spread))
    return normalised, spread


def picture_pattern(view: Any) -> Any:
    """Its detail, with the same contrast everywhere."""
    work, pattern = Workspace(), np.empty(_VALUES, np.float32)
    values, detail, power = (
        work.floats(view, _VALUES),
        written(pattern, _VALUES),
        work.scratch(_VALUES),
    )
    taps = cython.declare(Batch)
    for tap in range(BATCH):
        distance: cython.double = (tap - _DETAIL_TAPS // 2) / _DETAIL_PIXELS
        taps[tap] = exponential(-distance * distance / 2) if tap < _DETAIL_TAPS else 0
    total = batch_sum(taps)
    for tap in range(_DETAIL_TAPS):
        taps[tap] /= total
    filter_separably(values, _SIDE, 3, taps, _DETAIL_TAPS, taps, _DETAIL_TAPS, detail)
    for at in range(0, _VALUES, LANES):
        store(detail + at, load(values + at) - load(detail + at))
    _multiply(detail, detail, power)
    filter_separably(power, _SIDE, 3, taps, _DETAIL_TAPS, taps, _DETAIL_TAPS, power)
    for at in range(0, _VALUES, LANES):
        store(detail + at, load(detail + at) / square_roots(load(power + at) + splat(1)))
    return pattern


def pattern_fits(first: Any, second: Any, weights: Any) -> Any:
    """The correlations of two patterns, for each row of `weights`."""
    count: cython.Py_ssize_t = len(weights)
    work, fits = Workspace(), []
    a, b, rows = (
        work.floats(first, _VALUES),
        work.floats(second, _VALUES),
        work.floats(weights, count * _VALUES),
    )
    weighted = work.scratch(_VALUES)
    for row in range(count):
        _multiply(a, rows + row * _VALUES, weighted)
        shared: cython.double = dot(weighted, b, _VALUES)
        power: cython.double = dot(weighted, a, _VALUES)
        _multiply(b, rows + row * _VALUES, weighted)
        fits.append(shared / sqrt(power * dot(weighted, b, _VALUES) + 1e-9))
    return fits


def picture_differences(first: Any, second: Any, inside: Any) -> Any:
    """The mean absolute difference over the pixels `inside`, of each inner row and column."""
    work = Workspace()
    a, b, counts = (
        work.floats(first, _VALUES),
        work.floats(second, _VALUES),
        work.floats(inside, _SIDE * _SIDE),
    )
    rows = work.zeros(3 * _SIDE)
    columns, sizes = rows + _SIDE, rows + 2 * _SIDE
    for y in range(_SIDE):
        for x in range(_SIDE):
            at, weight = y * _ROW + 3 * x, counts[y * _SIDE + x]
            apart: cython.float = (
                abs(a[at] - b[at]) + abs(a[at + 1] - b[at + 1]) + abs(a[at + 2] - b[at + 2])
            )
            rows[y] += apart * weight
            columns[x] += apart * weight
            sizes[x] += 3 * weight
    return [rows[i] / sizes[i] for i in range(1, _SIDE - 1)], [
        columns[i] / sizes[i] for i in range(1, _SIDE - 1)
    ]


def picture_solver(
    view: Any,
    normalised: Any,
    weights: Any,
    spread: cython.double,
    aspect: cython.float,
    damping: cython.double,
) -> Any:
    """Gauss and Newton's matrix from a difference to a shift, two growths and a roll."""
    work, solver = Workspace(), aligned((_MOTIONS, _VALUES))
    values, unit, shares = (
        work.floats(view, _VALUES),
        work.floats(normalised, _VALUES),
        work.floats(weights, _VALUES),
    )
    slopes, weighted = work.scratch(_MOTIONS * _VALUES), work.scratch(_MOTIONS * _VALUES)
    _motion_slopes(values, _SIDE / spread, aspect, slopes)
    for i in range(_MOTIONS):
        # What normalising takes out of a picture, it takes out of its slopes too.
        slope, own = slopes + i * _VALUES, weighted + i * _VALUES
        _centre(slope, shares, slope)
        _multiply(slope, shares, own)
        add_scaled(slope, unit, -dot(own, unit, _VALUES), _VALUES)
        _multiply(slope, shares, own)
    normal = cython.cast(cython.p_double, work.scratch(2 * _MOTIONS * (2 * _MOTIONS + 1)))
    matrix, inverse = normal + _MOTIONS * _MOTIONS, normal + 2 * _MOTIONS * _MOTIONS
    for i in range(_MOTIONS):
        for j in range(i + 1):
            entry: cython.double = dot(weighted + i * _VALUES, slopes + j * _VALUES, _VALUES)
            normal[i * _MOTIONS + j] = normal[j * _MOTIONS + i] = entry + damping * (i == j)
    rows = written(solver, _MOTIONS * _VALUES)
    memset(rows, 0, 4 * _MOTIONS * _VALUES)
    for i in range(_MOTIONS):
        memcpy(matrix, normal, 8 * _MOTIONS * _MOTIONS)
        for j in range(_MOTIONS):
            inverse[j] = i == j
        solve(matrix, inverse, _MOTIONS)
        for j in range(_MOTIONS):
            add_scaled(rows + i * _VALUES, weighted + j * _VALUES, inverse[j], _VALUES)
    return solver


@cython.cfunc
@cython.exceptval(check=False)
def _motion_slopes(
    values: cython.p_float, gain: cython.float, aspect: cython.float, slopes: cython.p_float
) -> cython.void:
    """How the picture changes with each motion. Differences are one-sided at the border."""
    for row in range(_SIDE):
        up, down = max(row - 1, 0), min(row + 1, _SIDE - 1)
        y: cython.float = (row + 0.5) / _SIDE - 0.5
        for column in range(_SIDE):
            left, right = max(column - 1, 0), min(column + 1, _SIDE - 1)
            x: cython.float = (column + 0.5) / _SIDE - 0.5
            along_x: cython.float = gain / (right - left)
            along_y: cython.float = gain / (down - up)
            for colour in range(3):
                line, upright = values + row * _ROW + colour, values + 3 * column + colour
                dx: cython.float = (line[3 * right] - line[3 * left]) * along_x
                dy: cython.float = (upright[down * _ROW] - upright[up * _ROW]) * along_y
                slope = slopes + row * _ROW + 3 * column + colour
                slope[0], slope[_VALUES], slope[2 * _VALUES], slope[3 * _VALUES] = (
                    dx,
                    dy,
                    dx * x,
                    dy * y,
                )
                slope[4 * _VALUES] = dy * (x * aspect) - dx * (y / aspect)
