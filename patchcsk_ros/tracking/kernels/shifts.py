"""The shifts that a response stands for: finding its peak, and moving a signal by a phase."""

from typing import Any

import cython

from patchcsk_ros.tracking.kernels.buffers import Workspace, aligned, written
from patchcsk_ros.tracking.kernels.elementary import clamped, cosine, logarithm, sine
from patchcsk_ros.tracking.kernels.fft import Transform, turned_imaginary, turned_real
from patchcsk_ros.tracking.kernels.primitives import BATCH, LANES, store

_PEAK_FLOOR = 0.02  # a neighbour below this share of its peak, or negative, counts as this share


@cython.cfunc
@cython.exceptval(check=False)
def highest(values: cython.p_float, count: cython.int, stride: cython.int) -> cython.int:
    """The index of the first maximum."""
    best: cython.int = 0
    top: cython.float = values[0]
    for i in range(count):
        if values[i * stride] > top:
            best, top = i, values[i * stride]
    return best


@cython.cfunc
@cython.exceptval(check=False)
def _vertex(before: cython.double, top: cython.double, after: cython.double) -> cython.double:
    """Where a Gaussian through three neighbours peaks."""
    least: cython.double = max(_PEAK_FLOOR * top, 1e-12)
    top = max(top, least)
    left, right = (
        logarithm(clamped(before, least, top) / top),
        logarithm(clamped(after, least, top) / top),
    )
    return (right - left) / max(-2 * (left + right), 1e-3)


@cython.cfunc
@cython.exceptval(check=False)
def refined_x(
    plan: Transform, values: cython.p_float, stride: cython.int, peak: cython.int
) -> cython.double:
    left, right = (peak + plan.size - 1) % plan.size, (peak + 1) % plan.size
    whole: cython.int = (peak + plan.columns // 2) % plan.columns - plan.columns // 2
    return whole + _vertex(values[left * stride], values[peak * stride], values[right * stride])


@cython.cfunc
@cython.exceptval(check=False)
def refined_y(
    plan: Transform, values: cython.p_float, stride: cython.int, peak: cython.int
) -> cython.double:
    up, down = (peak + plan.size - plan.columns) % plan.size, (peak + plan.columns) % plan.size
    row: cython.int = (peak + plan.columns // 2) // plan.columns
    whole: cython.int = (row + plan.rows // 2) % plan.rows - plan.rows // 2
    return whole + _vertex(values[up * stride], values[peak * stride], values[down * stride])


def refine(plan: Transform, response: Any, peak: cython.int) -> Any:
    """The shift (x, y) of a peak, refined by a Gaussian through its neighbours."""
    if not 0 <= peak < plan.size:
        raise IndexError(f"a response of {plan.size} cells has no cell {peak}")
    work = Workspace()
    values = work.floats(response, plan.size)
    return refined_x(plan, values, 1, peak), refined_y(plan, values, 1, peak)


@cython.cfunc
@cython.exceptval(check=False)
def phase_factors(
    plan: Transform, x: cython.double, y: cython.double, factors: cython.p_float
) -> cython.void:
    """Writes the factors (frequencies, 2) that bring what lies at (x, y) to no shift.

    Frequency k of the line is k / size along a row, and k / rows, aliased, down a column. So each
    factor is the last one turned by a fixed step, and turned back by y where the alias wraps.
    """
    turns: cython.double = x / plan.size + y / plan.rows
    step_r, step_i, wrap_r, wrap_i = cosine(turns), sine(turns), cosine(turns - y), sine(turns - y)
    real: cython.double = 1
    imaginary: cython.double = 0
    wraps_at: cython.int = (plan.rows + 1) // 2
    for k in range(plan.half + 1):
        factors[2 * k], factors[2 * k + 1] = real, imaginary
        cos, sin = step_r, step_i
        if k + 1 == wraps_at:
            cos, sin, wraps_at = wrap_r, wrap_i, wraps_at + plan.rows
        real, imaginary = real * cos - imaginary * sin, real * sin + imaginary * cos


def recentred(plan: Transform, spectra: Any, x: cython.double, y: cython.double) -> Any:
    """A batch of spectra, with what lay at (x, y) brought to no shift."""
    work, moved = Workspace(), aligned((plan.half + 1, 2, BATCH))
    source, target = (
        work.floats(spectra, plan.spectrum_floats),
        written(moved, plan.spectrum_floats),
    )
    factors = work.scratch(plan.size + 2)
    phase_factors(plan, x, y, factors)
    for k in range(plan.half + 1):
        for lane in range(0, BATCH, LANES):
            at = 2 * k * BATCH + lane
            store(target + at, turned_real(source, source + BATCH, at, factors + 2 * k))
            store(
                target + at + BATCH, turned_imaginary(source, source + BATCH, at, factors + 2 * k)
            )
    return moved
