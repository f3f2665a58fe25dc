"""Sums in an order that does not depend on the width of a vector."""

from typing import Any

import cython

from patchcsk_ros.tracking.kernels.buffers import Workspace, padded
from patchcsk_ros.tracking.kernels.primitives import (
    BATCH,
    LANES,
    Batch,
    Lanes,
    batch_sum,
    load,
    splat,
    sqrt,
    store,
)


@cython.cfunc
@cython.exceptval(check=False)
def dot(a: cython.p_float, b: cython.p_float, count: cython.Py_ssize_t) -> cython.float:
    """`count` is a multiple of `BATCH`."""
    sums = cython.declare(Batch)
    for lane in range(0, BATCH, LANES):
        total = splat(0)
        for at in range(lane, count, BATCH):
            total += load(a + at) * load(b + at)
        store(sums + lane, total)
    return batch_sum(sums)


@cython.cfunc
@cython.exceptval(check=False)
def lane_energies(batch: cython.p_float, count: cython.Py_ssize_t) -> Lanes:
    """The sums of squares over `count` rows of a batch, for the lanes that start at `batch`."""
    total = splat(0)
    for at in range(0, count * BATCH, BATCH):
        total += load(batch + at) * load(batch + at)
    return total


@cython.cfunc
@cython.exceptval(check=False)
def add_scaled(
    target: cython.p_float, source: cython.p_float, factor: cython.float, count: cython.Py_ssize_t
) -> cython.void:
    for at in range(0, count, LANES):
        store(target + at, load(target + at) + load(source + at) * factor)


def correlation(first: Any, second: Any) -> Any:
    """The cosine of the angle between two batches."""
    work = Workspace()
    count: cython.Py_ssize_t = padded(first.size)
    a, b = work.floats(first, count), work.floats(second, count)
    energy: cython.double = dot(a, a, count)
    return dot(a, b, count) / sqrt(energy * dot(b, b, count) + 1e-9)


@cython.cfunc
@cython.exceptval(check=False)
def total_of(values: cython.p_float, count: cython.Py_ssize_t) -> cython.float:
    """`count` is a multiple of `BATCH`."""
    sums = cython.declare(Batch)
    for lane in range(0, BATCH, LANES):
        total = splat(0)
        for at in range(lane, count, BATCH):
            total += load(values + at)
        store(sums + lane, total)
    return batch_sum(sums)


def matrix_product(rows: Any, vector: Any) -> Any:
    """`rows @ vector`, as a list. The vector's size is a multiple of `BATCH`."""
    count: cython.Py_ssize_t = len(rows)
    length: cython.Py_ssize_t = padded(vector.size)
    work = Workspace()
    matrix, values = work.floats(rows, count * length), work.floats(vector, length)
    return [dot(matrix + i * length, values, length) for i in range(count)]
