"""CSK (eq. 1 to 4), for batches of windows (batches, size, BATCH).

The model of a batch is its windows' spectra, then the real spectra of their coefficients α, and
then half of each window's energy.
"""

from typing import Any

import cython

from patchcsk_ros.tracking.kernels.buffers import Workspace, aligned, written
from patchcsk_ros.tracking.kernels.elementary import clipped, exponentials
from patchcsk_ros.tracking.kernels.fft import Transform, fft, ifft, times_conjugate
from patchcsk_ros.tracking.kernels.primitives import (
    BATCH,
    LANES,
    Batch,
    Lanes,
    larger,
    load,
    splat,
    store,
)
from patchcsk_ros.tracking.kernels.sums import lane_energies


@cython.cfunc
@cython.exceptval(check=False)
def _model_floats(plan: Transform) -> cython.int:
    return (3 * (plan.half + 1) + 1) * BATCH


@cython.cfunc
def _gaussian_kernel(
    plan: Transform,
    spectra: cython.p_float,
    energies: cython.p_float,
    sigma: cython.double,
    maps: cython.p_float,
) -> cython.void:
    """Turns a·b* into the spectra of exp(−|a − shifted b|² / Nσ²), given (|a|² + |b|²) / 2."""
    sharpness = splat(2 / (plan.size * sigma * sigma))
    ifft(plan, spectra, maps)
    for row in range(0, plan.map_floats, BATCH):
        for lane in range(0, BATCH, LANES):
            exponents = (load(maps + row + lane) - load(energies + lane)) * sharpness
            store(maps + row + lane, exponentials(clipped(exponents, -60, 60)))
    fft(plan, maps, spectra)


def csk_respond(plan: Transform, models: Any, windows: Any, sigma: cython.double) -> Any:
    """Eq. 4: the spectra of the responses."""
    batches: cython.Py_ssize_t = len(windows)
    count: cython.int = plan.spectrum_floats
    work, responses = Workspace(), aligned((batches, plan.half + 1, 2, BATCH))
    window = work.floats(windows, batches * plan.map_floats)
    model = work.floats(models, batches * _model_floats(plan))
    spectra, maps = written(responses, batches * count), work.scratch(plan.map_floats)
    energies = cython.declare(Batch)
    for _ in range(batches):
        alphas, known = model + count, model + count + count // 2
        fft(plan, window, spectra)
        times_conjugate(spectra, model, spectra, count)
        for lane in range(0, BATCH, LANES):
            own = lane_energies(window + lane, plan.size)
            store(energies + lane, own * splat(0.5) + load(known + lane))
        _gaussian_kernel(plan, spectra, energies, sigma, maps)
        for row in range(plan.size + 2):
            for lane in range(0, BATCH, LANES):
                at = row * BATCH + lane
                store(spectra + at, load(spectra + at) * load(alphas + row // 2 * BATCH + lane))
        window, model, spectra = (
            window + plan.map_floats,
            model + _model_floats(plan),
            spectra + count,
        )
    return responses


def csk_train(
    plan: Transform,
    models: Any,
    windows: Any,
    label: Any,
    rates: Any,
    sigma: cython.double,
    regularisation: cython.float,
    tolerance: cython.float,
) -> Any:
    """Eq. 3: new models, each blended with its window at its rate. `models` is None at first."""
    batches: cython.Py_ssize_t = len(windows)
    count: cython.int = plan.spectrum_floats
    total: cython.Py_ssize_t = batches * _model_floats(plan)
    work, trained = Workspace(), aligned((batches, _model_floats(plan)))
    window, wanted = (
        work.floats(windows, batches * plan.map_floats),
        work.floats(label, plan.half + 1),
    )
    old = work.zeros(total) if models is None else work.floats(models, total)
    new, rate = written(trained, total), work.floats(rates, batches * BATCH)
    kernel, maps = work.scratch(count), work.scratch(plan.map_floats)
    energies = cython.declare(Batch)
    for _ in range(batches):
        fft(plan, window, new)
        times_conjugate(new, new, kernel, count)
        for lane in range(0, BATCH, LANES):
            store(energies + lane, lane_energies(window + lane, plan.size))
        _gaussian_kernel(plan, kernel, energies, sigma, maps)
        for lane in range(0, BATCH, LANES):
            for k in range(plan.half + 1):
                real = load(kernel + 2 * k * BATCH + lane)
                alpha = splat(wanted[k]) / (larger(real, -real) + regularisation)
                store(new + count + k * BATCH + lane, alpha)
            _blend_models(plan, old + lane, new + lane, load(rate + lane), tolerance)
        window, rate = window + plan.map_floats, rate + BATCH
        old, new = old + _model_floats(plan), new + _model_floats(plan)
    return trained


@cython.cfunc
@cython.exceptval(check=False)
def _blend_models(
    plan: Transform, old: cython.p_float, new: cython.p_float, rates: Lanes, tolerance: cython.float
) -> cython.void:
    energies_at: cython.int = _model_floats(plan) - BATCH
    size = splat(plan.size)
    if tolerance:
        # Relearning what is already known would only add up small errors into drift.
        novelty = splat(0)
        for at in range(0, plan.spectrum_floats, BATCH):
            change = load(new + at) - load(old + at)
            novelty += change * change
        tolerated = load(old + energies_at) * tolerance + splat(1e-9)
        rates *= clipped(novelty / size / tolerated - splat(1), 0, 1)
    for at in range(0, energies_at, BATCH):
        store(new + at, load(old + at) + rates * (load(new + at) - load(old + at)))
    # Parseval, for half a spectrum: all but the first and the last entry count twice.
    first, last = load(new), load(new + plan.map_floats)
    once = (first * first + last * last) * splat(0.5)
    store(new + energies_at, (lane_energies(new, plan.size + 2) - once) / size)
