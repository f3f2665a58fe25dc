"""Elementary functions as series, since those of libm and NumPy differ between machines."""

from typing import Any

import cython
import numpy as np

from patchcsk_ros.tracking.kernels.buffers import Workspace, data_of, written
from patchcsk_ros.tracking.kernels.primitives import (
    Lanes,
    fabs,
    frexp,
    if_above,
    larger,
    ldexp,
    powers_of_two,
    rint,
    splat,
)

_LN_2 = 0.6931471805599453
_TURN = 6.283185307179586


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def clipped(values: Lanes, low: cython.float, high: cython.float) -> Lanes:
    """`low` where a value is NaN."""
    raised = larger(values, splat(low))
    return if_above(raised, splat(high), splat(high), raised)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def clamped(value: cython.double, low: cython.double, high: cython.double) -> cython.double:
    """`low` if the value is NaN, so that the result is safe to use as an index."""
    return (value if value < high else high) if value > low else low


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def exponentials(x: Lanes) -> Lanes:
    """In single precision, of values from -87 to 87."""
    rounding = splat(12582912)  # adding 1.5 × 2²³ leaves no bits for a fraction
    twos = (x * splat(1 / _LN_2) + rounding) - rounding
    rest = x - twos * splat(0.693359375) - twos * splat(_LN_2 - 0.693359375)
    series = rest * splat(1.0 / 720) + splat(1.0 / 120)
    series = (series * rest + splat(1.0 / 24)) * rest + splat(1.0 / 6)
    series = ((series * rest + splat(0.5)) * rest + splat(1)) * rest + splat(1)
    return series * powers_of_two(twos)


@cython.cfunc
@cython.exceptval(check=False)
def exponential(x: cython.double) -> cython.double:
    x = clamped(x, -700, 700)
    twos: cython.double = rint(x / _LN_2)
    rest: cython.double = x - twos * _LN_2
    series: cython.double = 1
    for term in range(13, 0, -1):
        series = 1 + series * (rest * (1.0 / term))
    return ldexp(series, cython.cast(cython.int, twos))


@cython.cfunc
@cython.exceptval(check=False)
def logarithm(x: cython.double) -> cython.double:
    """Of a positive number, by the series of artanh."""
    twos: cython.int = 0
    fraction: cython.double = frexp(x, cython.address(twos))
    if fraction < 0.7071:
        fraction, twos = 2 * fraction, twos - 1
    ratio: cython.double = (fraction - 1) / (fraction + 1)
    series: cython.double = 0
    for term in range(8, -1, -1):
        series = series * (ratio * ratio) + 1.0 / (2 * term + 1)
    return 2 * ratio * series + twos * _LN_2


@cython.cfunc
@cython.exceptval(check=False)
def sine(turns: cython.double) -> cython.double:
    """Of an angle in whole turns. It is exact at each quarter."""
    turns -= rint(turns)
    if fabs(turns) > 0.25:
        turns = (0.5 if turns > 0 else -0.5) - turns
    if fabs(turns) == 0.25:
        return 4 * turns
    angle: cython.double = _TURN * turns
    series: cython.double = 1
    for term in range(10, 0, -1):
        series = 1 - series * (angle * angle * (1.0 / (2 * term * (2 * term + 1))))
    return angle * series


@cython.cfunc
@cython.exceptval(check=False)
def cosine(turns: cython.double) -> cython.double:
    return sine(0.25 - fabs(turns - rint(turns)))


def exponentials_of(exponents: Any) -> Any:
    """In single precision, with zero for what is so small that it would be slow to multiply."""
    work, results = Workspace(), np.empty(exponents.shape, np.float32)
    count: cython.Py_ssize_t = results.size
    source, target = work.doubles(exponents, count), written(results, count)
    for i in range(count):
        target[i] = exponential(source[i]) if source[i] > -50 else 0
    return results


def sines_of(turns: Any) -> Any:
    """In double precision, of angles in whole turns."""
    work, results = Workspace(), np.empty(turns.shape)
    count: cython.Py_ssize_t = results.size
    source, target = work.doubles(turns, count), cython.cast(cython.p_double, data_of(results))
    for i in range(count):
        target[i] = sine(source[i])
    return results
