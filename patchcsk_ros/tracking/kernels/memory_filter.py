"""A linear filter over a memory of views. A view's lanes are its channels.

The responses to all views are one batch too, whose lanes are the views.
"""

from typing import Any

import cython
import numpy as np

from patchcsk_ros.tracking.kernels.buffers import Workspace, aligned, padded, written
from patchcsk_ros.tracking.kernels.fft import Transform, fft, ifft
from patchcsk_ros.tracking.kernels.primitives import (
    BATCH,
    LANES,
    Batch,
    Lanes,
    Pointers,
    batch_sum,
    if_above,
    load,
    memset,
    splat,
    store,
)
from patchcsk_ros.tracking.kernels.sums import add_scaled, dot


@cython.cfunc
@cython.exceptval(check=False)
def _correlate(
    view: cython.p_float, taps: cython.p_float, frequencies: cython.int, responses: cython.p_float
) -> cython.void:
    """Writes the sum over channels of view · taps* to the lane that `responses` points at."""
    real, imaginary = cython.declare(Batch), cython.declare(Batch)
    for row in range(0, 2 * BATCH * frequencies, 2 * BATCH):
        for lane in range(0, BATCH, LANES):
            ar, ai = load(view + row + lane), load(view + row + BATCH + lane)
            br, bi = load(taps + row + lane), load(taps + row + BATCH + lane)
            store(real + lane, ar * br + ai * bi)
            store(imaginary + lane, ai * br - ar * bi)
        responses[row], responses[row + BATCH] = batch_sum(real), batch_sum(imaginary)


def filter_response(plan: Transform, view: Any, taps: Any) -> Any:
    """One map, from the spectra of a view and of the filter."""
    count: cython.int = plan.spectrum_floats
    work, response = Workspace(), np.empty(plan.size, np.float32)
    spectra, maps = work.zeros(count), work.scratch(plan.map_floats)
    _correlate(work.floats(view, count), work.floats(taps, count), plan.half + 1, spectra)
    ifft(plan, spectra, maps)
    target = written(response, plan.size)
    for i in range(plan.size):
        target[i] = maps[i * BATCH]
    return response


def blended(old: Any, new: Any, share: cython.float) -> Any:
    """A batch that lies this share of the way from one to another."""
    work, result = Workspace(), aligned(old.shape)
    count: cython.Py_ssize_t = padded(result.size)
    a, b, target = work.floats(old, count), work.floats(new, count), written(result, count)
    for at in range(0, count, LANES):
        store(target + at, load(a + at) + (load(b + at) - load(a + at)) * share)
    return result


def blend_power(power: Any, view: Any, rate: cython.float) -> Any:
    """Blends a view's power spectrum into `power`, in place."""
    count: cython.Py_ssize_t = BATCH * len(power)
    work = Workspace()
    source, powers = work.floats(view, 2 * count), written(power, count)
    for row in range(0, count, BATCH):
        for lane in range(0, BATCH, LANES):
            real, imaginary = load(source + 2 * row + lane), load(source + 2 * row + BATCH + lane)
            known = load(powers + row + lane)
            store(powers + row + lane, known + (real * real + imaginary * imaginary - known) * rate)


def closest_pair(looks: Any) -> Any:
    """The two of several batches that differ least, in order."""
    looks = list(looks)  # which holds each of them
    count: cython.int = len(looks)
    if count > BATCH:
        raise ValueError(f"a memory holds at most {BATCH} views")
    length: cython.Py_ssize_t = len(looks[0]) * BATCH
    work = Workspace()
    values, apart = cython.declare(Pointers), work.scratch(length)
    for look in range(count):
        values[look] = work.floats(looks[look], length)
    pair: Any = 0, 0
    least: cython.float = 3e38
    for first in range(count):
        for second in range(first + 1, count):
            for at in range(0, length, LANES):
                store(apart + at, load(values[first] + at) - load(values[second] + at))
            distance = dot(apart, apart, length)
            if distance < least:
                pair, least = (first, second), distance
    return pair


def descend(
    plan: Transform,
    views: Any,
    weights: Any,
    loss: Any,
    power: Any,
    channels: cython.int,
    least_penalty: cython.float,
    state: Any,
    steps: cython.int,
) -> Any:
    """Steps of preconditioned conjugate gradients.

    `loss` (4, size) is the label, the share forgiven below zero, the support and the penalty.
    `state` is the taps, their spectra and the responses to the views, which change in place.
    """
    size: cython.int = plan.size
    count: cython.int = plan.map_floats
    views = list(views)  # which holds each of them
    in_use: cython.int = len(views)
    if in_use > BATCH:
        raise ValueError(f"a memory holds at most {BATCH} views")
    work = Workspace()
    memory, shares = cython.declare(Pointers), work.floats(weights, BATCH)
    for view in range(in_use):
        memory[view] = work.floats(views[view], plan.spectrum_floats)
    label = work.floats(loss, 4 * size)
    forgiven, support, penalty = label + size, label + 2 * size, label + 3 * size
    powers = work.floats(power, plan.spectrum_floats // 2)
    taps, tap_spectra = written(state[0], count), written(state[1], plan.spectrum_floats)
    responses = written(state[2], count)
    spectra, maps, downhill = (
        work.scratch(plan.spectrum_floats),
        work.scratch(count),
        work.scratch(count),
    )
    others, direction = work.scratch(plan.spectrum_floats), work.scratch(count)
    last_slope: cython.float = 0
    for step in range(steps):
        for i in range(size):
            for lane in range(0, BATCH, LANES):
                response = load(responses + i * BATCH + lane)
                counted = _counted(load(shares + lane), response, forgiven[i])
                store(maps + i * BATCH + lane, counted * (splat(label[i]) - response))
        fft(plan, maps, others)
        _back_project(memory, in_use, others, plan.spectrum_floats, spectra)
        ifft(plan, spectra, downhill)
        for i in range(size):
            for lane in range(0, BATCH, LANES):
                at = i * BATCH + lane
                store(
                    downhill + at, (load(downhill + at) - load(taps + at) * penalty[i]) * support[i]
                )
        fft(plan, downhill, spectra)
        _precondition(spectra, powers, plan.half + 1, channels, least_penalty)
        ifft(plan, spectra, maps)
        slope = dot(downhill, maps, count)  # downhill is zero outside the support
        carried: cython.float = slope / (last_slope + 1e-20)
        last_slope = slope
        for i in range(size):
            for lane in range(0, BATCH, LANES):
                at = i * BATCH + lane
                ahead = load(maps + at) * support[i]
                store(direction + at, ahead + load(direction + at) * carried if step else ahead)
        fft(plan, direction, spectra)
        memset(others, 0, 4 * plan.spectrum_floats)
        for view in range(in_use):
            _correlate(memory[view], spectra, plan.half + 1, others + view)
        ifft(plan, others, maps)
        curvature = _curvature(maps, direction, responses, shares, forgiven, penalty, size)
        length: cython.float = dot(downhill, direction, count) / (curvature + 1e-20)
        add_scaled(taps, direction, length, count)
        add_scaled(tap_spectra, spectra, length, plan.spectrum_floats)
        add_scaled(responses, maps, length, count)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _counted(weights: Lanes, responses: Lanes, forgiven: cython.float) -> Lanes:
    """The weights of the errors under the hinge."""
    return if_above(splat(0), responses, weights - weights * forgiven, weights)


@cython.cfunc
@cython.exceptval(check=False)
def _back_project(
    views: cython.pp_float,
    in_use: cython.int,
    errors: cython.p_float,
    count: cython.int,
    sums: cython.p_float,
) -> cython.void:
    """The sum over views of view · error*."""
    for row in range(0, count, 2 * BATCH):
        for lane in range(0, BATCH, LANES):
            real, imaginary = splat(0), splat(0)
            for view in range(in_use):
                at = views[view] + row + lane
                br, bi = errors[row + view], errors[row + BATCH + view]
                real += load(at) * br + load(at + BATCH) * bi
                imaginary += load(at + BATCH) * br - load(at) * bi
            store(sums + row + lane, real)
            store(sums + row + BATCH + lane, imaginary)


@cython.cfunc
@cython.exceptval(check=False)
def _precondition(
    spectra: cython.p_float,
    powers: cython.p_float,
    frequencies: cython.int,
    channels: cython.int,
    least_penalty: cython.float,
) -> cython.void:
    for k in range(frequencies):
        least: cython.float = batch_sum(powers + k * BATCH) / channels + (
            least_penalty + least_penalty
        )
        for lane in range(0, BATCH, LANES):
            damping = splat(2) / (load(powers + k * BATCH + lane) + least)
            at = spectra + 2 * k * BATCH + lane
            store(at, load(at) * damping)
            store(at + BATCH, load(at + BATCH) * damping)


@cython.cfunc
@cython.exceptval(check=False)
def _curvature(
    changes: cython.p_float,
    direction: cython.p_float,
    responses: cython.p_float,
    weights: cython.p_float,
    forgiven: cython.p_float,
    penalty: cython.p_float,
    size: cython.int,
) -> cython.float:
    """Of the loss along a direction, which makes these changes to the responses."""
    sums = cython.declare(Batch)
    for lane in range(0, BATCH, LANES):
        total = splat(0)
        for i in range(size):
            change, step = load(changes + i * BATCH + lane), load(direction + i * BATCH + lane)
            counted = _counted(
                load(weights + lane), load(responses + i * BATCH + lane), forgiven[i]
            )
            total += change * change * counted + step * step * penalty[i]
        store(sums + lane, total)
    return batch_sum(sums)
