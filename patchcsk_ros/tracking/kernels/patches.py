"""The grid of patches: their windows, their peaks and their vote. Patch i is in lane i % BATCH."""

from typing import Any

import cython
import numpy as np

from patchcsk_ros.tracking.kernels.buffers import Workspace, aligned, data_of, padded, written
from patchcsk_ros.tracking.kernels.fft import Transform, ifft
from patchcsk_ros.tracking.kernels.primitives import (
    BATCH,
    LANES,
    Batch,
    if_above,
    larger,
    load,
    memset,
    p_index,
    splat,
    sqrt,
    square_roots,
    store,
)
from patchcsk_ros.tracking.kernels.shifts import highest, phase_factors, refined_x, refined_y

_CONTRAST = 0.25
_NOISE_LEVELS = 5.0


def patch_windows(
    plan: Transform, grey: Any, columns: cython.int, rows: cython.int, taper: Any
) -> Any:
    """Step 1: the windows (batches, size, BATCH), which overlap by half, of one grey sample."""
    width, height = plan.columns // 2, plan.rows // 2
    if min(columns, rows) < 1 or plan.columns % 2 or plan.rows % 2:
        raise ValueError("a grid needs a patch, and windows of even sides")
    stride: cython.Py_ssize_t = (columns + 1) * width
    work = Workspace()
    pixels, weights = work.pixels(grey, stride * (rows + 1) * height), work.floats(taper, plan.size)
    batches: cython.Py_ssize_t = padded(columns * rows) // BATCH
    windows = aligned((batches, plan.size, BATCH))
    values = written(windows, batches * plan.map_floats)
    memset(values, 0, 4 * batches * plan.map_floats)
    for patch in range(columns * rows):
        corner = pixels + patch // columns * height * stride + patch % columns * width
        target = values + patch // BATCH * plan.map_floats + patch % BATCH
        for y in range(plan.rows):
            for x in range(plan.columns):
                target[x * BATCH] = corner[y * stride + x]
            target += plan.columns * BATCH
    for batch in range(batches):
        for lane in range(0, BATCH, LANES):
            _normalise_windows(values + batch * plan.map_floats + lane, plan.size, weights)
    return windows


@cython.cfunc
@cython.exceptval(check=False)
def _normalise_windows(
    values: cython.p_float, size: cython.int, taper: cython.p_float
) -> cython.void:
    """Each is given the same contrast, unless all that it has is noise."""
    mean, energy = splat(0), splat(0)
    for i in range(size):
        mean += load(values + i * BATCH)
    mean /= splat(size)
    for i in range(size):
        centred = load(values + i * BATCH) - mean
        energy += centred * centred
    gain = splat(_CONTRAST) / (square_roots(energy / splat(size)) + splat(_NOISE_LEVELS))
    for i in range(size):
        store(values + i * BATCH, (load(values + i * BATCH) - mean) * gain * taper[i])


def patch_peaks(
    plan: Transform,
    spectra: Any,
    count: cython.int,
    support: Any,
    roots: Any,
    width: cython.double,
    height: cython.double,
) -> Any:
    """The shifts, confidences and heights of `count` responses, and their order by confidence.

    Shifts are in units of `width` and `height`. The confidence is eq. 10: the Bhattacharyya
    coefficient of a response and the label, whose square `roots` at `support` are given.
    """
    shifts, order = np.empty((count, 2), np.float32), np.empty(count, np.intp)
    confidences, heights = np.empty(count, np.float32), np.empty(count, np.float32)
    shift, confidence, top = (
        written(shifts, 2 * count),
        written(confidences, count),
        written(heights, count),
    )
    near: cython.Py_ssize_t = len(support)
    work = Workspace()
    offsets, label = work.indices_below(support, near, plan.size), work.floats(roots, near)
    source = work.floats(
        spectra, cython.cast(cython.Py_ssize_t, padded(count) // BATCH) * plan.spectrum_floats
    )
    maps = work.scratch(plan.map_floats)
    peaks, masses = cython.declare(Batch), cython.declare(Batch)
    for patch in range(count):
        lane: cython.int = patch % BATCH
        if lane == 0:
            ifft(plan, source + patch // BATCH * plan.spectrum_floats, maps)
            _peaks_and_masses(maps, plan.size, peaks, masses)
        peak = cython.cast(cython.int, peaks[lane])
        shift[2 * patch] = refined_x(plan, maps + lane, BATCH, peak) / width
        shift[2 * patch + 1] = refined_y(plan, maps + lane, BATCH, peak) / height
        top[patch] = max(maps[peak * BATCH + lane], 0)
        overlap: cython.double = 0
        for i in range(near):
            at: cython.Py_ssize_t = peak + offsets[i]
            value: cython.double = maps[(at if at < plan.size else at - plan.size) * BATCH + lane]
            overlap += sqrt(max(value, 0)) * label[i]
        confidence[patch] = overlap / sqrt(masses[lane] + 1e-12)
    _sort_descending(confidence, count, cython.cast(p_index, data_of(order)))
    return shifts, confidences, heights, order


@cython.cfunc
@cython.exceptval(check=False)
def _peaks_and_masses(
    maps: cython.p_float, size: cython.int, peaks: cython.p_float, masses: cython.p_float
) -> cython.void:
    """Writes each map's first maximum, and the sum of what is positive in it."""
    for lane in range(0, BATCH, LANES):
        top, peak, mass = load(maps + lane), splat(0), splat(0)
        for i in range(size):
            values = load(maps + i * BATCH + lane)
            peak = if_above(values, top, splat(i), peak)
            top = larger(values, top)
            mass += larger(values, splat(0))
        store(peaks + lane, peak)
        store(masses + lane, mass)


@cython.cfunc
@cython.exceptval(check=False)
def _sort_descending(values: cython.p_float, count: cython.int, order: p_index) -> cython.void:
    for i in range(count):
        place: cython.int = i
        while place and values[order[place - 1]] < values[i]:
            order[place] = order[place - 1]
            place -= 1
        order[place] = i


def patch_vote(
    plan: Transform,
    spectra: Any,
    trusted: Any,
    offsets: Any,
    spread_x: cython.double,
    spread_y: cython.double,
) -> Any:
    """Step 5: the peak of the trusted responses' sum, each less its offset times the spread."""
    count: cython.int = len(offsets)
    voters: cython.Py_ssize_t = len(trusted)
    work = Workspace()
    source = work.floats(
        spectra, cython.cast(cython.Py_ssize_t, padded(count) // BATCH) * plan.spectrum_floats
    )
    patches, places = work.indices_below(trusted, voters, count), work.doubles(offsets, 2 * count)
    total, maps = work.zeros(plan.spectrum_floats), work.scratch(plan.map_floats)
    factors = work.scratch(plan.size + 2)
    for i in range(voters):
        patch = patches[i]
        phase_factors(plan, places[2 * patch] * spread_x, places[2 * patch + 1] * spread_y, factors)
        vote = source + patch // BATCH * plan.spectrum_floats + patch % BATCH
        for k in range(0, plan.size + 2, 2):
            real, imaginary = vote[k * BATCH], vote[(k + 1) * BATCH]
            total[k * BATCH] += real * factors[k] - imaginary * factors[k + 1]
            total[(k + 1) * BATCH] += real * factors[k + 1] + imaginary * factors[k]
    ifft(plan, total, maps)
    peak = highest(maps, plan.size, BATCH)
    return refined_x(plan, maps, BATCH, peak), refined_y(plan, maps, BATCH, peak)
