"""The box network's layers and its forward pass.

A layer is one array (inputs + 1, outputs): its weights and then its bias, with the outputs padded
with zeros to a multiple of `BATCH`. Each output adds up its inputs in their order.
"""

from typing import Any

import cython
import numpy as np

from patchcsk_ros.tracking.kernels.buffers import Workspace, aligned, data_of, padded, written
from patchcsk_ros.tracking.kernels.colours import colour_bin
from patchcsk_ros.tracking.kernels.elementary import (
    clipped,
    exponential,
    exponentials,
    larger,
    logarithm,
)
from patchcsk_ros.tracking.kernels.primitives import (
    BATCH,
    LANES,
    Lanes,
    load,
    memcpy,
    memset,
    splat,
    sqrt,
    store,
)
from patchcsk_ros.tracking.kernels.sums import add_scaled

_PIXELS = 64
_CHANNELS = 5
_CELLS = 8
_NOISE_LEVELS = 8.0


@cython.final
@cython.cclass
class _Features:
    """A square map (side, side, depth), with a border of zeros for the convolutions."""

    data: cython.p_float
    side: cython.int
    depth: cython.int
    pitch: cython.int  # from one row to the next


@cython.cfunc
@cython.exceptval(check=False)
def _features(work: Workspace, side: cython.int, depth: cython.int) -> _Features:
    made: _Features = _Features.__new__(_Features)
    made.side, made.depth, made.pitch = side, depth, (side + 1) * depth
    # The cell between two rows is the right border of one and the left border of the next.
    border: cython.int = made.pitch + depth
    made.data = work.scratch(side * made.pitch + 2 * border) + border
    memset(made.data - border, 0, 4 * border)
    memset(made.data + side * made.pitch, 0, 4 * border)
    for y in range(side):
        memset(made.data + y * made.pitch + side * depth, 0, 4 * depth)
    return made


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _cell(features: _Features, index: cython.int) -> cython.p_float:
    return (
        features.data
        + index // features.side * features.pitch
        + index % features.side * features.depth
    )


@cython.cfunc
@cython.exceptval(check=False)
def _layer(
    work: Workspace,
    layer: Any,
    source: _Features,
    reach: cython.int,
    stride: cython.int,
    is_rectified: cython.bint,
) -> _Features:
    """A convolution over `reach` × `reach` cells, with zero padding unless it spans the map."""
    inputs: cython.int = layer.shape[0] - 1
    width: cython.int = layer.shape[1]
    depth: cython.int = inputs // (reach * reach)
    if width % BATCH or not 0 <= source.depth - depth < BATCH or depth * reach * reach != inputs:
        raise ValueError(f"a layer of shape {layer.shape} cannot take {source.depth} channels")
    weights = work.floats(layer, cython.cast(cython.Py_ssize_t, inputs + 1) * width)
    target = _features(work, source.side // stride, width)
    # Where no padding lies between them, the cells of a row are one run of inputs.
    runs: cython.int = 1 if depth == source.depth else reach
    least: cython.float = 0 if is_rectified else -3e38
    # A map of one cell is computed four times over, in the same place.
    step: cython.int = stride * source.depth if target.side > 1 else 0
    margin: cython.int = reach // 2 if target.side > 1 else 0
    for output in range(0, width, 2 * LANES):
        for y in range(target.side):
            for x in range(0, target.side, 4):
                corner = (
                    source.data
                    + (y * stride - margin) * source.pitch
                    + (x * stride - margin) * source.depth
                )
                results = target.data + y * target.pitch + x * width + output
                if output + LANES < width:
                    _four_cells(
                        corner,
                        step,
                        source,
                        reach,
                        runs,
                        depth * reach // runs,
                        weights + output,
                        width,
                        least,
                        results,
                        True,
                    )
                else:
                    _four_cells(
                        corner,
                        step,
                        source,
                        reach,
                        runs,
                        depth * reach // runs,
                        weights + output,
                        width,
                        least,
                        results,
                        False,
                    )
    return target


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _four_cells(
    corner: cython.p_float,
    step: cython.Py_ssize_t,
    source: _Features,
    rows: cython.int,
    runs: cython.int,
    length: cython.int,
    weights: cython.p_float,
    width: cython.Py_ssize_t,
    least: cython.float,
    results: cython.p_float,
    is_double: cython.bint,
) -> cython.void:
    """One or two vectors of outputs for four cells, whose sums stay in registers."""
    a0 = a1 = b0 = b1 = c0 = c1 = d0 = d1 = splat(0)
    second: cython.int = LANES if is_double else 0
    for row in range(rows):
        for run in range(runs):
            values = corner + row * source.pitch + run * source.depth
            for i in range(length):
                w0, w1 = load(weights), load(weights + second)
                a, b, c, d = values[i], values[i + step], values[i + 2 * step], values[i + 3 * step]
                a0, b0, c0, d0 = a0 + w0 * a, b0 + w0 * b, c0 + w0 * c, d0 + w0 * d
                a1, b1, c1, d1 = a1 + w1 * a, b1 + w1 * b, c1 + w1 * c, d1 + w1 * d
                weights += width
    apart: cython.Py_ssize_t = width if step else 0
    _put_four(results, apart, load(weights), splat(least), a0, b0, c0, d0)
    if is_double:
        _put_four(results + LANES, apart, load(weights + LANES), splat(least), a1, b1, c1, d1)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _put_four(
    results: cython.p_float,
    apart: cython.Py_ssize_t,
    bias: Lanes,
    least: Lanes,
    a: Lanes,
    b: Lanes,
    c: Lanes,
    d: Lanes,
) -> cython.void:
    store(results, larger(a + bias, least))
    store(results + apart, larger(b + bias, least))
    store(results + 2 * apart, larger(c + bias, least))
    store(results + 3 * apart, larger(d + bias, least))


@cython.cfunc
@cython.exceptval(check=False)
def _residual(work: Workspace, layer: Any, source: _Features) -> _Features:
    target = _layer(work, layer, source, 3, 1, True)
    if target.depth != source.depth:
        raise ValueError(f"a residual layer of shape {layer.shape} changes the depth")
    add_scaled(target.data, source.data, 1, target.side * target.pitch)
    return target


@cython.cfunc
@cython.exceptval(check=False)
def _trunk(work: Workspace, layers: Any, channels: Any) -> _Features:
    values = work.floats(channels, _PIXELS * _PIXELS * _CHANNELS)
    image = _features(work, _PIXELS, _CHANNELS)
    for y in range(_PIXELS):
        memcpy(
            image.data + y * image.pitch, values + y * _PIXELS * _CHANNELS, 4 * _PIXELS * _CHANNELS
        )
    half = _layer(work, layers["stem"], image, 3, 2, True)
    return _residual(work, layers["trunk"], _layer(work, layers["down"], half, 3, 2, True))


def network_template(layers: Any, channels: Any, places: Any) -> Any:
    """A sample's keys and values, each as a layer. The last value is 1, to add up the matches."""
    work = Workspace()
    features = _trunk(work, layers, channels)
    pooled = _features(work, _CELLS, features.depth)
    for cell in range(_CELLS * _CELLS):
        upper = features.data + 2 * (
            cell // _CELLS * features.pitch + cell % _CELLS * features.depth
        )
        lower, mean = upper + features.pitch, _cell(pooled, cell)
        for i in range(features.depth):
            mean[i] = (
                upper[i] + upper[i + features.depth] + lower[i] + lower[i + features.depth]
            ) / 4
    keys, values = (
        _layer(work, layers["keys"], pooled, 1, 1, False),
        _layer(work, layers["values"], pooled, 1, 1, False),
    )
    depth: cython.int = len(layers["keys"]) - 1
    count: cython.int = places.shape[1]
    if depth > keys.depth or count > values.depth:
        raise ValueError("the keys or the places do not fit the features")
    width: cython.int = padded(count + 1)
    key_layer, value_layer = (
        aligned((depth + 1, _CELLS * _CELLS)),
        aligned((_CELLS * _CELLS + 1, width)),
    )
    key_layer[:] = value_layer[:] = 0
    key, value = (
        cython.cast(cython.p_float, data_of(key_layer)),
        cython.cast(cython.p_float, data_of(value_layer)),
    )
    place = work.floats(places, _CELLS * _CELLS * count)
    for cell in range(_CELLS * _CELLS):
        own_keys, own_values = _cell(keys, cell), _cell(values, cell)
        for i in range(depth):
            key[i * _CELLS * _CELLS + cell] = own_keys[i]
        for i in range(count):
            value[cell * width + i] = own_values[i] + place[cell * count + i]
        value[cell * width + count] = 1
    return key_layer, value_layer


@cython.cfunc
def _match(
    template: Any, features: _Features, count: cython.int, merged: _Features, first: cython.int
) -> cython.void:
    """Writes the template's values, weighted by how well each cell matches. No match gives 0."""
    work = Workspace()
    likeness = _layer(work, template[0], features, 1, 1, False)
    for at in range(0, likeness.side * likeness.pitch, LANES):
        store(likeness.data + at, exponentials(clipped(load(likeness.data + at), -30, 75)))
    sums = _layer(work, template[1], likeness, 1, 1, False)
    if sums.depth <= count:
        raise ValueError("the template is another network's")
    for y in range(sums.side):
        for x in range(sums.side):
            source = sums.data + y * sums.pitch + x * sums.depth
            target = merged.data + y * merged.pitch + x * merged.depth + first
            total: cython.float = source[count] + 1
            for i in range(count):
                target[i] = source[i] / total


def network_estimate(
    layers: Any,
    channels: Any,
    first: Any,
    recent: Any,
    added: Any,
    cell_places: Any,
    least_side: cython.double,
) -> Any:
    """The offset, the expected errors, and the rest of the last layer with its padding.

    `added` goes to every cell of the reduced map.
    """
    work = Workspace()
    features = _trunk(work, layers, channels)
    depth: cython.int = len(layers["keys"]) - 1
    count: cython.int = (len(layers["merge"]) - 1 - depth) // 2
    if count < 0 or not 0 < depth <= features.depth:
        raise ValueError("the layers do not fit the features")
    merged = _features(work, features.side, depth + 2 * count)
    for cell in range(features.side * features.side):
        memcpy(_cell(merged, cell), _cell(features, cell), 4 * depth)
    _match(first, features, count, merged, depth)
    _match(recent, features, count, merged, depth + count)
    cells = _layer(
        work, layers["reduce"], _layer(work, layers["merge"], merged, 1, 1, True), 3, 2, True
    )
    extra = work.floats(added, cells.depth)
    for cell in range(cells.side * cells.side):
        add_scaled(_cell(cells, cell), extra, 1, cells.depth)
    cells = _residual(work, layers["context2"], _residual(work, layers["context1"], cells))
    votes = _layer(work, layers["votes"], cells, 1, 1, False)
    summary = _layer(work, layers["summary"], cells, 3, 2, True)
    hidden = _layer(work, layers["hidden"], summary, summary.side, summary.side, True)
    outputs = _layer(work, layers["outputs"], hidden, 1, 1, False)
    offsets, errors = np.empty(4), np.empty(4, np.float32)
    offset, error = cython.cast(cython.p_double, data_of(offsets)), written(errors, 4)
    places = work.doubles(cell_places, 4 * _CELLS * _CELLS)
    for axis in range(2):
        low, high = _edge(votes, places, axis), _edge(votes, places, axis + 2)
        offset[axis], offset[axis + 2] = (low + high) / 2, logarithm(max(high - low, least_side))
    for i in range(4):
        error[i] = exponential(outputs.data[i])
    return offsets, errors, [outputs.data[i] for i in range(4, outputs.depth)]


@cython.cfunc
@cython.exceptval(check=False)
def _edge(votes: _Features, places: cython.p_double, edge: cython.int) -> cython.double:
    """The mean of the cells' votes on one edge, weighted by the softmax of their weights."""
    top: cython.double = votes.data[4 + edge]
    for cell in range(_CELLS * _CELLS):
        top = max(top, _cell(votes, cell)[4 + edge])
    total: cython.double = 0
    weight: cython.double = 0
    for cell in range(_CELLS * _CELLS):
        vote = _cell(votes, cell)
        share = exponential(vote[4 + edge] - top)
        total, weight = total + share * (places[4 * cell + edge] + vote[edge]), weight + share
    return total / weight


def network_channels(pixels: Any, first: Any, recent: Any) -> Any:
    """Normalised colour, and each pixel's likelihood in two tables of colours, from -1 to 1."""
    work, channels = Workspace(), np.empty((_PIXELS, _PIXELS, _CHANNELS), np.float32)
    source, target = (
        work.pixels(pixels, 3 * _PIXELS * _PIXELS),
        cython.cast(cython.p_float, data_of(channels)),
    )
    by_first, by_recent = work.floats(first, 4096), work.floats(recent, 4096)
    total: cython.uint = 0
    squares: cython.uint = 0
    for i in range(3 * _PIXELS * _PIXELS):
        total += source[i]
        squares += source[i] * source[i]
    mean: cython.double = cython.cast(cython.double, total) / (3 * _PIXELS * _PIXELS)
    spread = sqrt(
        max(cython.cast(cython.double, squares) / (3 * _PIXELS * _PIXELS) - mean * mean, 0)
    )
    gain: cython.float = 1 / (spread + _NOISE_LEVELS)
    levels = work.scratch(256)
    for i in range(256):
        levels[i] = (i - cython.cast(cython.float, mean)) * gain
    for _ in range(_PIXELS * _PIXELS):
        colour = colour_bin(source[0], source[1], source[2])
        target[0], target[1], target[2] = levels[source[0]], levels[source[1]], levels[source[2]]
        a, b = by_first[colour], by_recent[colour]
        target[3], target[4] = (
            a + a - cython.cast(cython.float, 1),
            b + b - cython.cast(cython.float, 1),
        )
        source, target = source + 3, target + _CHANNELS
    return channels
