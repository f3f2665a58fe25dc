"""Least-squares fits of the target's motion to its patches' shifts."""

from typing import Any

import cython

from patchcsk_ros.tracking.kernels.buffers import Workspace
from patchcsk_ros.tracking.kernels.primitives import memcpy, memset, sqrt

_UNKNOWNS = 5


def column_slopes(offsets: Any, shifts: Any) -> Any:
    """Eq. 6 and 8: along each axis, the slope of a line through the means of the grid's columns."""
    count: cython.Py_ssize_t = len(offsets)
    work = Workspace()
    places, moves = work.doubles(offsets, 2 * count), work.doubles(shifts, 2 * count)
    weights = cython.cast(cython.p_double, work.zeros(4 * count))
    return _slope(places, moves, weights, count), _slope(
        places + 1, moves + 1, weights + count, count
    )


@cython.cfunc
@cython.exceptval(check=False)
def _slope(
    places: cython.p_double,
    moves: cython.p_double,
    weights: cython.p_double,
    count: cython.Py_ssize_t,
) -> cython.double:
    total: cython.double = 0
    moment: cython.double = 0
    for i in range(count):
        # Weighting each patch by one over its column's count is the same as averaging the column.
        for j in range(count):
            weights[i] += places[2 * i] == places[2 * j]
        weights[i] = 1 / weights[i]
        total, moment = total + weights[i], moment + weights[i] * places[2 * i]
    covariance: cython.double = 0
    variance: cython.double = 0
    for i in range(count):
        centred = places[2 * i] - moment / total
        covariance += weights[i] * centred * moves[2 * i]
        variance += weights[i] * centred * centred
    # With a single column the variance is zero, and so is the slope: that scale is held.
    return covariance / (variance + 1e-9)


def reweighted_fit(
    offsets: Any,
    shifts: Any,
    weights: Any,
    aspect: cython.double,
    outlier_shift: cython.double,
    stiffness: Any,
) -> Any:
    """The shift in x and y, the growth in x and y, the roll and the misfit."""
    count: cython.Py_ssize_t = len(offsets)
    work = Workspace()
    places, measured = work.doubles(offsets, 2 * count), work.doubles(shifts, 2 * count)
    trust, ridge = work.doubles(weights, count), work.doubles(stiffness, _UNKNOWNS)
    normal = cython.cast(cython.p_double, work.zeros(2 * (_UNKNOWNS + 2 * count) * (_UNKNOWNS + 1)))
    solution = normal + _UNKNOWNS * _UNKNOWNS
    misses = solution + _UNKNOWNS
    design = misses + 2 * count
    has_width: cython.bint = False
    has_height: cython.bint = False
    for i in range(count):
        x, y, row = places[2 * i], places[2 * i + 1], design + 2 * i * _UNKNOWNS
        row[0], row[2], row[3], row[4] = 1, x, x, -y / aspect
        row[6], row[7], row[8], row[9] = 1, y, -y, x * aspect
        has_width, has_height = has_width or x != 0, has_height or y != 0
    memcpy(misses, measured, 16 * count)
    squares: cython.double = 0
    # The localizer has placed the grid, so at first a large shift is itself suspect.
    for widening in range(2, 0, -1):
        tolerance: cython.double = widening * outlier_shift
        memset(normal, 0, 8 * _UNKNOWNS * (_UNKNOWNS + 1))
        for i in range(2 * count):
            x, y = misses[i // 2 * 2] / tolerance, misses[i // 2 * 2 + 1] / tolerance
            say, row = trust[i // 2] / (1 + x * x + y * y), design + i * _UNKNOWNS
            for j in range(_UNKNOWNS):
                solution[j] += say * say * row[j] * measured[i]
                for k in range(_UNKNOWNS):
                    normal[j * _UNKNOWNS + k] += say * say * row[j] * row[k]
        for j in range(_UNKNOWNS):
            normal[j * _UNKNOWNS + j] += ridge[j]
        solve(normal, solution, _UNKNOWNS)
        squares = 0
        for i in range(2 * count):
            misses[i] = measured[i]
            for j in range(_UNKNOWNS):
                misses[i] -= design[i * _UNKNOWNS + j] * solution[j]
            squares += misses[i] * misses[i]
    wider: cython.double = solution[2] + solution[3] if has_width else 0
    taller: cython.double = solution[2] - solution[3] if has_height else 0
    return (
        solution[0],
        solution[1],
        1 + wider,
        1 + taller,
        solution[4],
        sqrt(squares / max(2 * count, 1)),
    )


@cython.cfunc
@cython.exceptval(check=False)
def solve(matrix: cython.p_double, vector: cython.p_double, size: cython.int) -> cython.void:
    """Solves normal equations in place, which needs no pivoting. A singular system gives zeros."""
    for i in range(size):
        if not matrix[i * size + i] > 1e-14:
            memset(vector, 0, 8 * size)
            return
        for j in range(size):
            if j != i:
                factor = matrix[j * size + i] / matrix[i * size + i]
                vector[j] -= factor * vector[i]
                for k in range(i, size):
                    matrix[j * size + k] -= factor * matrix[i * size + k]
    for i in range(size):
        vector[i] /= matrix[i * size + i]
