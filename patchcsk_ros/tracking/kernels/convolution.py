"""Convolutions in 16-bit integers, which take half the time of floats.

A layer is one array (inputs / 2 + 2, outputs) of words. Each of its first rows has the weights
of two inputs. The last two rows are floats: the size of each output's weights, and its bias. The
outputs are padded with zeros to a multiple of `BATCH`. Between layers, the maps are floats.
"""

from typing import Any

import cython

from patchcsk_ros.tracking.kernels.buffers import Workspace, aligned, padded, written
from patchcsk_ros.tracking.kernels.elementary import clamped
from patchcsk_ros.tracking.kernels.primitives import (
    BATCH,
    LANES,
    Batch,
    Lanes,
    Words,
    add_products,
    batch_max,
    fabs,
    floats_of,
    larger,
    load,
    load_words,
    memset,
    no_words,
    rint,
    splat,
    store,
    store_rounded,
)

# The largest input, and the sum of an output's weights. Their product fits in 32 bits.
_INPUT_RANGE = 4095.0
_WEIGHT_SUM = 500000.0
_MOST_INPUTS = 16384


@cython.final
@cython.cclass
class Features:
    """A square map (side, side, depth), with a border of zeros for the convolutions."""

    data: cython.p_float
    side: cython.int
    depth: cython.int
    pitch: cython.int  # from one row to the next


@cython.cfunc
@cython.exceptval(check=False)
def new_features(work: Workspace, side: cython.int, depth: cython.int) -> Features:
    made: Features = Features.__new__(Features)
    made.side, made.depth, made.pitch = side, depth, (side + 1) * depth
    # The cell between two rows is the right border of one and the left border of the next.
    border: cython.int = made.pitch + depth
    made.data = work.scratch(side * made.pitch + 2 * border + BATCH) + border
    memset(made.data - border, 0, 4 * border)
    memset(made.data + side * made.pitch, 0, 4 * (border + BATCH))
    for y in range(side):
        memset(made.data + y * made.pitch + side * depth, 0, 4 * depth)
    return made


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def cell_of(features: Features, index: cython.int) -> cython.p_float:
    return (
        features.data
        + index // features.side * features.pitch
        + index % features.side * features.depth
    )


def network_layer(weights: Any, biases: Any) -> Any:
    """From the weights (inputs, outputs), for an even number of inputs."""
    inputs: cython.int = weights.shape[0]
    outputs: cython.int = weights.shape[1]
    work = Workspace()
    matrix = work.floats(weights, cython.cast(cython.Py_ssize_t, inputs) * outputs)
    return layer_of(matrix, outputs, 1, inputs, outputs, work.floats(biases, outputs))


@cython.cfunc
@cython.exceptval(check=False)
def layer_of(
    weights: cython.p_float,
    input_step: cython.int,
    output_step: cython.int,
    inputs: cython.int,
    outputs: cython.int,
    biases: cython.p_float,
) -> object:
    if inputs % 2 or inputs > _MOST_INPUTS:
        raise ValueError(f"a layer cannot have {inputs} inputs")
    width: cython.Py_ssize_t = padded(outputs)
    layer = aligned((inputs // 2 + 2, width))
    data = written(layer, (inputs // 2 + 2) * width)
    memset(data, 0, 4 * (inputs // 2 + 2) * width)
    pairs, sizes = cython.cast(cython.p_short, data), data + inputs // 2 * width
    for output in range(outputs):
        own = weights + output * output_step
        total: cython.float = 1e-30
        top: cython.float = 0
        for i in range(inputs):
            total, top = total + fabs(own[i * input_step]), max(top, fabs(own[i * input_step]))
        size: cython.float = max(total / _WEIGHT_SUM, top / 32767.0)
        for i in range(inputs):
            whole = clamped(rint(own[i * input_step] / size), -32767, 32767)
            pairs[2 * (i // 2 * width + output) + i % 2] = cython.cast(cython.int, whole)
        sizes[output], sizes[width + output] = size, biases[output]
    return layer


@cython.cfunc
@cython.exceptval(check=False)
def convolved(
    work: Workspace,
    layer: Any,
    source: Features,
    reach: cython.int,
    stride: cython.int,
    is_rectified: cython.bint,
) -> Features:
    """Over `reach` × `reach` cells, with zero padding unless that spans the map."""
    rows: cython.int = layer.shape[0]
    width: cython.int = layer.shape[1]
    depth: cython.int = 2 * (rows - 2) // (reach * reach)
    # Where no padding lies between them, the cells of a row are one run of inputs.
    runs: cython.int = 1 if depth == source.depth else reach
    pairs: cython.int = (depth * reach // runs + 1) // 2
    if width % BATCH or not 0 <= source.depth - depth < BATCH or reach * runs * pairs != rows - 2:
        raise ValueError(f"a layer of shape {layer.shape} cannot take {source.depth} channels")
    weights = work.floats(layer, cython.cast(cython.Py_ssize_t, rows) * width)
    target, own = new_features(work, source.side // stride, width), Workspace()
    border: cython.int = source.pitch + source.depth
    count: cython.int = padded(source.side * source.pitch + 2 * border)
    inputs = cython.cast(cython.p_short, own.scratch(count // 2 + 1))
    unit = _round_all(source.data - border, count, inputs)
    least = splat(0 if is_rectified else -3e38)
    # A map of one cell is computed four times over, in the same place.
    step: cython.int = stride * source.depth if target.side > 1 else 0
    first: cython.int = border if target.side == 1 or reach == 1 else 0
    for output in range(0, width, 2 * LANES):
        for y in range(target.side):
            for x in range(0, target.side, 4):
                corner = inputs + first + stride * (y * source.pitch + x * source.depth)
                at, to = weights + output, target.data + y * target.pitch + x * width + output
                # Each of the two is compiled for its own case.
                if output + LANES < width:
                    _cells(corner, step, source, reach, runs, pairs, at, width, unit, least, to, 1)
                else:
                    _cells(corner, step, source, reach, runs, pairs, at, width, unit, least, to, 0)
    return target


@cython.cfunc
@cython.exceptval(check=False)
def _round_all(values: cython.p_float, count: cython.int, wholes: cython.p_short) -> cython.float:
    """Writes them as multiples of a unit, which it returns."""
    tops = cython.declare(Batch)
    for lane in range(0, BATCH, LANES):
        top = splat(1e-20)
        for at in range(lane, count, BATCH):
            top = larger(larger(load(values + at), -load(values + at)), top)
        store(tops + lane, top)
    gain: cython.float = _INPUT_RANGE / batch_max(tops)
    for at in range(0, count, LANES):
        store_rounded(wholes + at, load(values + at) * gain)
    return 1 / gain


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _cells(
    corner: cython.p_short,
    step: cython.Py_ssize_t,
    source: Features,
    rows: cython.int,
    runs: cython.int,
    pairs: cython.int,
    weights: cython.p_float,
    width: cython.Py_ssize_t,
    unit: cython.float,
    least: Lanes,
    results: cython.p_float,
    is_double: cython.int,
) -> cython.void:
    """One or two vectors of outputs for four cells, whose sums stay in registers."""
    a0 = a1 = b0 = b1 = c0 = c1 = d0 = d1 = no_words()
    for row in range(rows):
        for run in range(runs):
            a = corner + row * source.pitch + run * source.depth
            for _ in range(pairs):
                w0, w1 = load_words(weights), load_words(weights + LANES * is_double)
                b, c, d = a + step, a + 2 * step, a + 3 * step
                a0, a1 = add_products(a0, w0, a), add_products(a1, w1, a)
                b0, b1 = add_products(b0, w0, b), add_products(b1, w1, b)
                c0, c1 = add_products(c0, w0, c), add_products(c1, w1, c)
                d0, d1 = add_products(d0, w0, d), add_products(d1, w1, d)
                a, weights = a + 2, weights + width
    apart: cython.Py_ssize_t = width if step else 0
    _put_four(results, apart, load(weights) * unit, load(weights + width), least, a0, b0, c0, d0)
    if is_double:
        sizes, biases = load(weights + LANES) * unit, load(weights + width + LANES)
        _put_four(results + LANES, apart, sizes, biases, least, a1, b1, c1, d1)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _put_four(
    results: cython.p_float,
    apart: cython.Py_ssize_t,
    sizes: Lanes,
    biases: Lanes,
    least: Lanes,
    a: Words,
    b: Words,
    c: Words,
    d: Words,
) -> cython.void:
    store(results, larger(floats_of(a) * sizes + biases, least))
    store(results + apart, larger(floats_of(b) * sizes + biases, least))
    store(results + 2 * apart, larger(floats_of(c) * sizes + biases, least))
    store(results + 3 * apart, larger(floats_of(d) * sizes + biases, least))
