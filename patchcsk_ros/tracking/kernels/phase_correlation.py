"""Phase correlation of one large map with another.

To fill the vectors, the line is dealt out to the lanes, sample 16 j + l to row j of lane l. The
lanes are transformed, turned by their offsets, and then transformed across. Of the result, row m
and column k is frequency k + m · size / 16, and the columns up to size / 32 determine the rest.
A spectrum is (batches of columns, 16, 2, BATCH).
"""

from typing import Any

import cython

from patchcsk_ros.tracking.kernels.buffers import Workspace, aligned, padded, written
from patchcsk_ros.tracking.kernels.fft import Transform, complex_passes, fft, ifft, times_conjugate
from patchcsk_ros.tracking.kernels.primitives import (
    BATCH,
    LANES,
    load,
    memset,
    splat,
    square_roots,
    store,
)
from patchcsk_ros.tracking.kernels.shifts import highest, refined_x, refined_y
from patchcsk_ros.tracking.kernels.sums import total_of


@cython.final
@cython.cclass
class PhaseCorrelator:
    _whole: Transform
    _along: Transform
    _across: Transform
    _batches: cython.int
    _floats: cython.int
    _turns: cython.p_float  # by each lane's offset, laid out as the spectra of the lanes
    _tables: Workspace

    def __init__(self, whole: Transform) -> None:
        if whole.size % (2 * BATCH):
            raise ValueError(f"a map of {whole.size} cannot be dealt out to {BATCH} lanes")
        self._whole, self._along = whole, Transform(1, whole.size // BATCH)
        self._across = Transform(2, BATCH)
        self._batches = padded(self._along.half + 1) // BATCH
        self._floats = self._batches * 2 * BATCH * BATCH
        self._tables = Workspace()
        self._turns = self._tables.scratch(self._along.spectrum_floats)
        for k in range(self._along.half + 1):
            for lane in range(BATCH):
                self._turns[2 * k * BATCH + lane] = whole.roots[2 * k * lane]
                self._turns[(2 * k + 1) * BATCH + lane] = -whole.roots[2 * k * lane + 1]

    def spectrum(self, sample: Any, taper: Any) -> Any:
        """Of the sample less its mean, times the taper. If that is None, of the sample itself."""
        size: cython.int = self._whole.size
        work, spectrum = Workspace(), aligned((self._batches, BATCH, 2, BATCH))
        values, target = work.floats(sample, size), written(spectrum, self._floats)
        if taper is not None:
            weights, tapered = work.floats(taper, size), work.scratch(size)
            mean: cython.float = total_of(values, size) / size
            for at in range(0, size, LANES):
                store(tapered + at, (load(values + at) - mean) * load(weights + at))
            values = tapered
        lanes = work.scratch(self._along.spectrum_floats)
        fft(self._along, values, lanes)
        times_conjugate(lanes, self._turns, lanes, self._along.spectrum_floats)
        memset(target, 0, 4 * self._floats)
        for k in range(self._along.half + 1):
            column = target + k // BATCH * 2 * BATCH * BATCH + k % BATCH
            for lane in range(BATCH):
                row = column + 2 * BATCH * self._across.places[lane]
                row[0], row[BATCH] = lanes[2 * k * BATCH + lane], lanes[(2 * k + 1) * BATCH + lane]
        for batch in range(0, self._floats, 2 * BATCH * BATCH):
            complex_passes(self._across, target + batch, target + batch + BATCH)
        return spectrum

    def shift(self, before: Any, after: Any, smoothing: Any) -> Any:
        """The shift in x and y, and the peak's height. `smoothing` is a real spectrum."""
        work = Workspace()
        products, whitened = work.scratch(self._floats), work.scratch(self._floats)
        times_conjugate(
            work.floats(after, self._floats),
            work.floats(before, self._floats),
            products,
            self._floats,
        )
        gains = work.floats(smoothing, self._floats)
        for row in range(self._batches * BATCH):
            place: cython.int = row // BATCH * BATCH + self._across.places[row % BATCH]
            for lane in range(0, BATCH, LANES):
                at, to = 2 * BATCH * row + lane, whitened + 2 * BATCH * place + lane
                real, imaginary = load(products + at), load(products + at + BATCH)
                length = square_roots(real * real + imaginary * imaginary) + splat(1e-3)
                gain = load(gains + at) / (length * splat(BATCH))
                store(to, real * gain)
                store(to + BATCH, imaginary * gain)
        for batch in range(0, self._floats, 2 * BATCH * BATCH):
            complex_passes(self._across, whitened + batch + BATCH, whitened + batch)
        for k in range(self._along.half + 1):
            column = whitened + k // BATCH * 2 * BATCH * BATCH + k % BATCH
            for lane in range(BATCH):
                products[2 * k * BATCH + lane] = column[2 * BATCH * lane]
                products[(2 * k + 1) * BATCH + lane] = column[2 * BATCH * lane + BATCH]
        for row in range(0, self._along.spectrum_floats, 2 * BATCH):
            for lane in range(0, BATCH, LANES):
                value, turn = products + row + lane, self._turns + row + lane
                ar, ai, br, bi = load(value), load(value + BATCH), load(turn), load(turn + BATCH)
                store(value, ar * br - ai * bi)
                store(value + BATCH, ar * bi + ai * br)
        ifft(self._along, products, whitened)
        peak = highest(whitened, self._whole.size, 1)
        return (
            refined_x(self._whole, whitened, 1, peak),
            refined_y(self._whole, whitened, 1, peak),
            whitened[peak],
        )
