"""The channels that the whole-target filter sees: edge directions and colour, for each cell."""

from typing import Any

import cython

from patchcsk_ros.tracking.kernels.buffers import Workspace, aligned, data_of, padded
from patchcsk_ros.tracking.kernels.elementary import clipped, cosine, sine
from patchcsk_ros.tracking.kernels.primitives import (
    BATCH,
    LANES,
    Batch,
    Lanes,
    if_above,
    larger,
    load,
    memset,
    splat,
    square_roots,
    store,
)
from patchcsk_ros.tracking.kernels.sampling import luma
from patchcsk_ros.tracking.kernels.smoothing import mirrored

_CELL = 3  # pixels along each side
_CELL_PIXELS = 9


def cell_features(
    pixels: Any, mixtures: Any, colours: Any, noise: cython.float, clip: cython.float
) -> Any:
    """A batch of maps (cells², BATCH) from a square BGR sample.

    `mixtures` (directions, BATCH) is what a gradient in each direction adds to the signed and
    the unsigned edges. `colours` (3, BATCH) is what a cell's blue, green and red add.
    """
    side: cython.int = len(pixels)
    cells: cython.int = side // _CELL
    directions: cython.int = len(mixtures)
    if side < 2 * _CELL or side % _CELL or directions % 4 or not 0 < directions <= 2 * BATCH:
        raise ValueError(f"cannot describe {side} pixels by {directions} directions")
    work, batch = Workspace(), aligned((cells * cells, BATCH))
    source, features = (
        work.pixels(pixels, 3 * cython.cast(cython.Py_ssize_t, side) * side),
        cython.cast(cython.p_float, data_of(batch)),
    )
    _edges(work, source, side, work.floats(mixtures, directions * BATCH), directions, features)
    gains = _edge_gains(work, features, cells, directions // 4, noise)
    weights, sums = (
        work.floats(colours, 3 * BATCH),
        cython.cast(cython.p_int, work.scratch(3 * side)),
    )
    for y in range(cells):
        row = source + 3 * side * _CELL * y
        for i in range(3 * side):
            sums[i] = row[i] + row[i + 3 * side] + row[i + 6 * side]
        for x in range(cells):
            own, cell = sums + 3 * _CELL * x, features + (y * cells + x) * BATCH
            blue: cython.float = own[0] + own[3] + own[6]
            green: cython.float = own[1] + own[4] + own[7]
            red: cython.float = own[2] + own[5] + own[8]
            for lane in range(0, BATCH, LANES):
                colour = load(weights + lane) * blue + load(weights + BATCH + lane) * green
                colour += load(weights + 2 * BATCH + lane) * red
                # Clipping keeps one edge from ruling.
                edges = clipped(load(cell + lane) * gains[y * cells + x], -clip, clip)
                store(cell + lane, edges + colour * splat(1.0 / _CELL_PIXELS))
    return batch


@cython.cfunc
def _edges(
    work: Workspace,
    pixels: cython.p_uchar,
    side: cython.int,
    mixtures: cython.p_float,
    directions: cython.int,
    features: cython.p_float,
) -> cython.void:
    """Adds up each cell's gradients. There are none across the sample's border."""
    grey = work.scratch(side * side + 2 * BATCH) + BATCH
    memset(grey - BATCH, 0, 4 * BATCH)
    memset(grey + side * side, 0, 4 * BATCH)
    for i in range(side * side):
        grey[i] = cython.cast(cython.int, luma(pixels[3 * i], pixels[3 * i + 1], pixels[3 * i + 2]))
    width: cython.int = padded(side)
    inner, magnitudes = work.zeros(2 * width), work.scratch(2 * _CELL * width)
    sectors, slots = (
        magnitudes + _CELL * width,
        cython.cast(cython.p_int, work.scratch(_CELL * width)),
    )
    for x in range(1, side - 1):
        inner[x] = 1
    slopes = cython.declare(Batch)  # of the borders between the directions of one quadrant
    for border in range(directions // 4):
        slopes[border] = sine((border + 0.5) / directions) / cosine((border + 0.5) / directions)
    for top in range(0, side, _CELL):
        for y in range(_CELL):
            row = grey + (top + y) * side
            reach: cython.int = side if 0 < top + y < side - 1 else 0
            for x in range(0, side, LANES):
                dx = (load(row + x + 1) - load(row + x - 1)) * load(inner + x)
                dy = load(row + x + reach) - load(row + x - reach)
                store(magnitudes + y * width + x, square_roots(dx * dx + dy * dy))
                store(sectors + y * width + x, _direction(dx, dy, slopes, directions))
            for x in range(side):
                slots[y * width + x] = cython.cast(cython.int, sectors[y * width + x]) * BATCH
        for left in range(0, side, _CELL):
            for lane in range(0, BATCH, LANES):
                total = splat(0)
                for y in range(_CELL):
                    for x in range(_CELL):
                        at = y * width + left + x
                        total += load(mixtures + slots[at] + lane) * magnitudes[at]
                store(features + lane, total)
            features += BATCH


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _direction(dx: Lanes, dy: Lanes, slopes: cython.p_float, directions: cython.int) -> Lanes:
    """The nearest of the directions, which are counted from x toward y."""
    zero, across, down = splat(0), larger(dx, -dx), larger(dy, -dy)
    nearest = zero
    for border in range(directions // 4):
        nearest = if_above(down, across * slopes[border], nearest + splat(1), nearest)
    nearest = if_above(zero, dx, splat(directions // 2) - nearest, nearest)
    return if_above(zero, dy * nearest, splat(directions) - nearest, nearest)


@cython.cfunc
def _edge_gains(
    work: Workspace,
    features: cython.p_float,
    cells: cython.int,
    orientations: cython.int,
    noise: cython.float,
) -> cython.p_float:
    """One over the strength of the unsigned edges around each cell, which takes lighting out."""
    count: cython.int = padded(cells * cells)
    energies = work.zeros(2 * count)
    across = energies + count
    for cell in range(cells * cells):
        unsigned_edges = features + cell * BATCH + orientations
        energy: cython.float = 0
        for i in range(orientations):
            energy += unsigned_edges[i] * unsigned_edges[i]
        energies[cell] = energy
    half: cython.float = 0.5
    for y in range(cells):
        row, smooth = energies + y * cells, across + y * cells
        smooth[0], smooth[cells - 1] = row[0] + row[1], row[cells - 1] + row[cells - 2]
        for x in range(1, cells - 1):
            smooth[x] = row[x] + half * (row[x - 1] + row[x + 1])
    for y in range(cells):
        above, below = (
            across + mirrored(y - 1, cells) * cells,
            across + mirrored(y + 1, cells) * cells,
        )
        for x in range(cells):
            energies[y * cells + x] = across[y * cells + x] + half * (above[x] + below[x])
    for at in range(0, count, LANES):
        store(energies + at, splat(1) / square_roots(load(energies + at) + noise))
    return energies
