"""What the localizer makes of a square of cells, besides its filter's response."""

from typing import Any

import cython
import numpy as np

from patchcsk_ros.tracking.kernels.buffers import Workspace, data_of, written
from patchcsk_ros.tracking.kernels.colours import colour_bin, looked_up
from patchcsk_ros.tracking.kernels.fft import Transform
from patchcsk_ros.tracking.kernels.primitives import BATCH, fabs, memset, p_index
from patchcsk_ros.tracking.kernels.shifts import highest, refined_x, refined_y
from patchcsk_ros.tracking.kernels.smoothing import filter_separably


def view_spectra(plan: Transform, features: Any) -> Any:
    """Without each channel's mean."""
    spectra = plan.forward(features)
    memset(data_of(spectra), 0, 8 * BATCH)
    return spectra


def view_bins(pixels: Any) -> Any:
    """The colours' bins, of a square BGR sample that is shrunk bilinearly from 3 pixels to 2."""
    side: cython.int = len(pixels)
    count: cython.int = side // 3 * 2
    work, bins = Workspace(), np.empty((count, count), np.intp)
    source, target = (
        work.pixels(pixels, 3 * cython.cast(cython.Py_ssize_t, side) * side),
        cython.cast(p_index, data_of(bins)),
    )
    line = cython.cast(cython.p_uint, work.scratch(3 * side))
    for y in range(count):
        middle = source + 3 * side * (y // 2 * 3 + 1)
        outer = middle + 3 * side if y % 2 else middle - 3 * side
        for i in range(3 * side):
            line[i] = 3 * outer[i] + middle[i]
        for x in range(count // 2):
            three = line + 9 * x
            target[2 * x], target[2 * x + 1] = (
                _mixed_bin(three, three + 3),
                _mixed_bin(three + 6, three + 3),
            )
        target += count
    return bins


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _mixed_bin(near: cython.p_uint, far: cython.p_uint) -> cython.uint:
    blue, green, red = 3 * near[0] + far[0], 3 * near[1] + far[1], 3 * near[2] + far[2]
    return colour_bin((blue + 8) >> 4, (green + 8) >> 4, (red + 8) >> 4)


def colour_shares(likelihoods: Any, bins: Any, across: Any, down: Any, from_middle: Any) -> Any:
    """The cells' mean likelihoods, smoothed and put in a response's order. A cell is 2 × 2 bins."""
    cells: cython.int = len(bins) // 2
    if min(cells, len(across), len(down)) < 2:
        raise ValueError("there are too few cells or taps")
    size: cython.int = cells * cells
    work, shares = Workspace(), np.empty(size, np.float32)
    table, values = work.floats(likelihoods, 4096), work.indices(bins, 4 * size)
    means, order = work.scratch(size), work.indices_below(from_middle, size, size)
    quarter: cython.float = 0.25
    for y in range(cells):
        for x in range(cells):
            upper = values + 4 * y * cells + 2 * x
            lower = upper + 2 * cells
            total: cython.float = looked_up(table, upper[0]) + looked_up(table, upper[1])
            total += looked_up(table, lower[0]) + looked_up(table, lower[1])
            means[y * cells + x] = quarter * total
    along_x, along_y = work.floats(across, len(across)), work.floats(down, len(down))
    filter_separably(means, cells, 1, along_x, len(across), along_y, len(down), means)
    target = written(shares, size)
    for i in range(size):
        target[i] = means[order[i]]
    return shares


def best_cell(
    plan: Transform,
    shifts: Any,
    response: Any,
    shares: Any,
    colour_weight: cython.float,
    prior: Any,
    least_peak: cython.float,
    avoided: Any,
) -> Any:
    """The cell with the most merit, its refined shift in x and y, its response and its merit.

    Merit is weighted by the `prior`. If that is None, a cell needs a response of `least_peak`.
    Each of `avoided` is the centre and the half sides of a box of shifts.
    """
    size: cython.int = plan.size
    work = Workspace()
    responses, colours = work.floats(response, size), work.floats(shares, size)
    merits = work.scratch(2 * size)
    preferred, places = merits + size, work.floats(shifts, 2 * size)
    for i in range(size):
        merits[i] = responses[i] + colour_weight * colours[i]
    if prior is None:
        for i in range(size):
            preferred[i] = merits[i] if responses[i] > least_peak else 0
    else:
        weights = work.floats(prior, size)
        for i in range(size):
            preferred[i] = merits[i] * weights[i]
    for each in avoided:
        box = work.doubles(each, 4)
        for i in range(size):
            if fabs(places[2 * i] - box[0]) < box[2] and fabs(places[2 * i + 1] - box[1]) < box[3]:
                preferred[i] = -1
    cell = highest(preferred, size, 1)
    return (
        cell,
        refined_x(plan, merits, 1, cell),
        refined_y(plan, merits, 1, cell),
        responses[cell],
        merits[cell],
    )


def highest_at(response: Any, cell: cython.Py_ssize_t, offsets: Any) -> Any:
    """The maximum over these offsets from a cell, cyclically."""
    size: cython.Py_ssize_t = len(response)
    count: cython.Py_ssize_t = len(offsets)
    if not (count and 0 <= cell < size):
        raise ValueError(f"there is no maximum of {count} cells around cell {cell} of {size}")
    work = Workspace()
    values, steps = work.floats(response, size), work.indices_below(offsets, count, size)
    top: cython.float = -3e38
    for i in range(count):
        at = cell + steps[i]
        top = max(top, values[at if at < size else at - size])
    return top
