"""The box network's forward pass."""

from typing import Any

import cython
import numpy as np

from patchcsk_ros.tracking.kernels.buffers import Workspace, data_of, padded
from patchcsk_ros.tracking.kernels.colours import colour_bin
from patchcsk_ros.tracking.kernels.convolution import (
    Features,
    cell_of,
    convolved,
    layer_of,
    new_features,
)
from patchcsk_ros.tracking.kernels.elementary import exponential, exponentials, logarithm
from patchcsk_ros.tracking.kernels.primitives import (
    BATCH,
    LANES,
    Batch,
    batch_max,
    larger,
    load,
    memcpy,
    splat,
    sqrt,
    store,
)
from patchcsk_ros.tracking.kernels.sums import add_scaled

_PIXELS = 64
_CHANNELS = 5
_CELLS = 8
_NOISE_LEVELS = 8.0


@cython.cfunc
@cython.exceptval(check=False)
def _residual(work: Workspace, layer: Any, source: Features) -> Features:
    target = convolved(work, layer, source, 3, 1, True)
    if target.depth != source.depth:
        raise ValueError(f"a residual layer of shape {layer.shape} changes the depth")
    add_scaled(target.data, source.data, 1, target.side * target.pitch)
    return target


@cython.cfunc
@cython.exceptval(check=False)
def _trunk(work: Workspace, layers: Any, channels: Any) -> Features:
    values = work.floats(channels, _PIXELS * _PIXELS * _CHANNELS)
    image = new_features(work, _PIXELS, _CHANNELS)
    for y in range(_PIXELS):
        memcpy(
            image.data + y * image.pitch, values + y * _PIXELS * _CHANNELS, 4 * _PIXELS * _CHANNELS
        )
    half = convolved(work, layers["stem"], image, 3, 2, True)
    return _residual(work, layers["trunk"], convolved(work, layers["down"], half, 3, 2, True))


def network_template(layers: Any, channels: Any, places: Any) -> Any:
    """A sample's keys and values, each as a layer. The last value is 1, to add up the matches."""
    work = Workspace()
    features = _trunk(work, layers, channels)
    pooled = new_features(work, _CELLS, features.depth)
    for cell in range(_CELLS * _CELLS):
        upper = features.data + 2 * (
            cell // _CELLS * features.pitch + cell % _CELLS * features.depth
        )
        lower, mean = upper + features.pitch, cell_of(pooled, cell)
        for i in range(features.depth):
            mean[i] = (
                upper[i] + upper[i + features.depth] + lower[i] + lower[i + features.depth]
            ) / 4
    keys, values = (
        convolved(work, layers["keys"], pooled, 1, 1, False),
        convolved(work, layers["values"], pooled, 1, 1, False),
    )
    depth: cython.int = 2 * (len(layers["keys"]) - 2)
    count: cython.int = places.shape[1]
    if depth > keys.depth or count > values.depth:
        raise ValueError("the keys or the places do not fit the features")
    cells: cython.int = _CELLS * _CELLS
    place, zeros = work.floats(places, cells * count), work.zeros(cells + count + 1)
    key, value = work.scratch(cells * depth), work.scratch(cells * (count + 1))
    for cell in range(cells):
        memcpy(key + cell * depth, cell_of(keys, cell), 4 * depth)
        for i in range(count):
            value[cell * (count + 1) + i] = cell_of(values, cell)[i] + place[cell * count + i]
        value[cell * (count + 1) + count] = 1
    key_layer = layer_of(key, 1, depth, depth, cells, zeros)
    return key_layer, layer_of(value, count + 1, 1, cells, count + 1, zeros)


@cython.cfunc
def _match(
    key_layer: Any,
    value_layer: Any,
    features: Features,
    count: cython.int,
    target: cython.p_float,
    depth: cython.int,
) -> cython.void:
    """Writes the template's values, weighted by how well each cell matches. No match gives 0.

    `target` is the data of a map with `depth` channels.
    """
    work, side = Workspace(), features.side
    likeness = convolved(work, key_layer, features, 1, 1, False)
    unmatched, tops = work.zeros(padded(side * side)), cython.declare(Batch)
    for cell in range(side * side):
        own = cell_of(likeness, cell)
        for lane in range(0, BATCH, LANES):
            top = splat(0)
            for at in range(lane, likeness.depth, BATCH):
                top = larger(load(own + at), top)
            store(tops + lane, top)
        unmatched[cell] = -batch_max(tops)
    for cell in range(side * side):
        own = cell_of(likeness, cell)
        for at in range(0, likeness.depth, LANES):
            store(own + at, exponentials(larger(load(own + at) + unmatched[cell], splat(-30))))
    for at in range(0, side * side, LANES):
        store(unmatched + at, exponentials(larger(load(unmatched + at), splat(-30))))
    sums = convolved(work, value_layer, likeness, 1, 1, False)
    if sums.depth <= count:
        raise ValueError("the template is another network's")
    for cell in range(side * side):
        source, to = cell_of(sums, cell), target + (cell + cell // side) * depth
        share: cython.float = 1 / (source[count] + unmatched[cell])
        for i in range(count):
            to[i] = source[i] * share


def network_estimate(
    layers: Any,
    channels: Any,
    first: Any,
    recent: Any,
    added: Any,
    factor: cython.float,
    cell_places: Any,
    least_side: cython.double,
) -> Any:
    """The offset, the expected errors, and the rest of the last layer with its padding.

    `added` times `factor` goes to every cell of the reduced map.
    """
    work = Workspace()
    features = _trunk(work, layers, channels)
    depth: cython.int = 2 * (len(layers["keys"]) - 2)
    count: cython.int = len(layers["merge"]) - 2 - depth // 2
    if count < 0 or not 0 < depth <= features.depth:
        raise ValueError("the layers do not fit the features")
    merged = new_features(work, features.side, depth + 2 * count)
    for cell in range(features.side * features.side):
        memcpy(cell_of(merged, cell), cell_of(features, cell), 4 * depth)
    _match(first.keys, first.values, features, count, merged.data + depth, merged.depth)
    _match(recent.keys, recent.values, features, count, merged.data + depth + count, merged.depth)
    cells = convolved(
        work, layers["reduce"], convolved(work, layers["merge"], merged, 1, 1, True), 3, 2, True
    )
    extra = work.floats(added, cells.depth)
    for cell in range(cells.side * cells.side):
        add_scaled(cell_of(cells, cell), extra, factor, cells.depth)
    cells = _residual(work, layers["context2"], _residual(work, layers["context1"], cells))
    votes = convolved(work, layers["votes"], cells, 1, 1, False)
    summary = convolved(work, layers["summary"], cells, 3, 2, True)
    hidden = convolved(work, layers["hidden"], summary, summary.side, summary.side, True)
    outputs = convolved(work, layers["outputs"], hidden, 1, 1, False)
    offset, errors = [0.0] * 4, [exponential(outputs.data[i]) for i in range(4)]
    places = work.doubles(cell_places, 4 * _CELLS * _CELLS)
    for axis in range(2):
        low, high = _edge(votes, places, axis), _edge(votes, places, axis + 2)
        offset[axis], offset[axis + 2] = (low + high) / 2, logarithm(max(high - low, least_side))
    return offset, errors, [outputs.data[i] for i in range(4, outputs.depth)]


@cython.cfunc
@cython.exceptval(check=False)
def _edge(votes: Features, places: cython.p_double, edge: cython.int) -> cython.double:
    """The mean of the cells' votes on one edge, weighted by the softmax of their weights."""
    top: cython.double = votes.data[4 + edge]
    for cell in range(_CELLS * _CELLS):
        top = max(top, cell_of(votes, cell)[4 + edge])
    total: cython.double = 0
    weight: cython.double = 0
    for cell in range(_CELLS * _CELLS):
        vote = cell_of(votes, cell)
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
