"""The Fourier transform of a batch of real signals, which lie side by side in the vectors' lanes.

A batch of maps is (size, BATCH). Its spectra are (size / 2 + 1, 2, BATCH), real part first.
"""

from typing import Any

import cython

from patchcsk_ros.tracking.kernels.buffers import Workspace, aligned, written
from patchcsk_ros.tracking.kernels.elementary import cosine, sine
from patchcsk_ros.tracking.kernels.primitives import BATCH, LANES, Lanes, load, memcpy, splat, store

_COMPLEX = 32  # the floats of one complex row


@cython.final
@cython.cclass
class Transform:
    """The tables for maps of one shape. Each is transformed as one line, row after row."""

    rows: cython.int
    columns: cython.int
    size: cython.int
    half: cython.int
    map_floats: cython.int
    spectrum_floats: cython.int
    roots: cython.p_float  # of unity: (size, 2), clockwise
    places: cython.p_int  # where each complex input must lie before the first pass
    radices: cython.p_int  # ends with 0
    _tables: Workspace

    def __init__(self, rows: cython.int, columns: cython.int) -> None:
        if not (rows > 0 and 0 < columns <= 2**24 // rows) or rows * columns % 2:
            raise ValueError(f"cannot transform a map of {rows} by {columns}")
        size: cython.int = rows * columns
        self.rows, self.columns, self.size, self.half = rows, columns, size, size // 2
        self.map_floats, self.spectrum_floats = size * BATCH, (size + 2) * BATCH
        self._tables = Workspace()
        self.roots = self._tables.scratch(2 * size)
        self.places = cython.cast(cython.p_int, self._tables.zeros(self.half))
        self.radices = cython.cast(cython.p_int, self._tables.zeros(32))
        for k in range(size):
            turns = cython.cast(cython.double, k) / size
            self.roots[2 * k], self.roots[2 * k + 1] = cosine(turns), -sine(turns)
        span: cython.int = 1
        passes: cython.int = 0
        while span < self.half:
            rest: cython.int = self.half // span
            radix: cython.int = 4 if rest % 4 == 0 else 2
            while rest % radix:
                radix += 1
            for k in range(self.half):
                self.places[k] += k // (rest // radix) % radix * span
            self.radices[passes] = radix
            passes, span = passes + 1, span * radix

    def forward(self, maps: Any) -> Any:
        work, spectra = Workspace(), aligned((self.half + 1, 2, BATCH))
        fft(self, work.floats(maps, self.map_floats), written(spectra, self.spectrum_floats))
        return spectra

    def inverse(self, spectra: Any) -> Any:
        work, maps = Workspace(), aligned((self.size, BATCH))
        ifft(self, work.floats(spectra, self.spectrum_floats), written(maps, self.map_floats))
        return maps


@cython.cfunc
def fft(plan: Transform, maps: cython.p_float, spectra: cython.p_float) -> cython.void:
    """Each pair of samples is taken as one complex number, and the result is untangled."""
    half: cython.int = plan.half
    for k in range(half):
        memcpy(spectra + plan.places[k] * _COMPLEX, maps + k * _COMPLEX, 4 * _COMPLEX)
    complex_passes(plan, spectra, spectra + BATCH)
    memcpy(spectra + half * _COMPLEX, spectra, 4 * _COMPLEX)
    for k in range(half // 2 + 1):
        cos, sin = splat(0.5 * plan.roots[2 * k]), splat(0.5 * plan.roots[2 * k + 1])
        for lane in range(0, BATCH, LANES):
            low, high = spectra + k * _COMPLEX + lane, spectra + (half - k) * _COMPLEX + lane
            ar, ai, br, bi = load(low), load(low + BATCH), load(high), load(high + BATCH)
            even_r, even_i = (ar + br) * splat(0.5), (ai - bi) * splat(0.5)
            odd_r, odd_i = (ai + bi) * cos - (br - ar) * sin, (ai + bi) * sin + (br - ar) * cos
            store(low, even_r + odd_r)
            store(low + BATCH, even_i + odd_i)
            store(high, even_r - odd_r)
            store(high + BATCH, odd_i - even_i)


@cython.cfunc
def ifft(plan: Transform, spectra: cython.p_float, maps: cython.p_float) -> cython.void:
    """The imaginary parts of the first and the last frequency count as zero."""
    half: cython.int = plan.half
    scale = splat(1.0 / plan.size)
    for k in range(half // 2 + 1):
        cos, sin = scale * plan.roots[2 * k], scale * plan.roots[2 * k + 1]
        to_low = maps + plan.places[k] * _COMPLEX
        to_high = maps + plan.places[half - k if k else 0] * _COMPLEX
        for lane in range(0, BATCH, LANES):
            low, high = spectra + k * _COMPLEX + lane, spectra + (half - k) * _COMPLEX + lane
            ar, ai, br, bi = load(low), load(low + BATCH), load(high), load(high + BATCH)
            if k == 0:
                ai, bi = splat(0), splat(0)
            even_r, even_i = (ar + br) * scale, (ai - bi) * scale
            odd_r, odd_i = (ar - br) * cos + (ai + bi) * sin, (ai + bi) * cos - (ar - br) * sin
            store(to_high + lane, even_r + odd_i)
            store(to_high + lane + BATCH, odd_r - even_i)
            store(to_low + lane, even_r - odd_i)
            store(to_low + lane + BATCH, even_i + odd_r)
    complex_passes(plan, maps + BATCH, maps)  # swapping the two parts inverts the transform


@cython.cfunc
def complex_passes(plan: Transform, real: cython.p_float, imaginary: cython.p_float) -> cython.void:
    """Decimation in time, in place, of `plan.half` complex rows that lie at `plan.places`."""
    span: cython.int = 1
    radices = plan.radices
    while radices[0]:
        if radices[0] <= 5:
            _small_pass(real, imaginary, plan.roots, plan.half, span, radices[0])
        else:
            _prime_pass(real, imaginary, plan.roots, plan.half, span, radices[0])
        span *= radices[0]
        radices += 1


@cython.cfunc
@cython.exceptval(check=False)
def _small_pass(
    re: cython.p_float,
    im: cython.p_float,
    roots: cython.p_float,
    count: cython.int,
    span: cython.int,
    radix: cython.int,
) -> cython.void:
    """Joins each `radix` transforms of length `span` into one."""
    groups: cython.int = count // (span * radix)
    step: cython.Py_ssize_t = span * _COMPLEX
    for j in range(span):
        turn: cython.Py_ssize_t = 4 * j * groups
        for group in range(groups):
            first: cython.Py_ssize_t = j * _COMPLEX + group * radix * step
            for lane in range(0, BATCH, LANES):
                if radix == 4:
                    _radix_4(re + first + lane, im + first + lane, step, roots, turn)
                elif radix == 3:
                    _radix_3(re + first + lane, im + first + lane, step, roots, turn)
                elif radix == 5:
                    _radix_5(re + first + lane, im + first + lane, step, roots, turn)
                else:
                    _radix_2(re + first + lane, im + first + lane, step, roots, turn)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def turned_real(
    re: cython.p_float, im: cython.p_float, at: cython.Py_ssize_t, root: cython.p_float
) -> Lanes:
    return load(re + at) * root[0] - load(im + at) * root[1]


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def turned_imaginary(
    re: cython.p_float, im: cython.p_float, at: cython.Py_ssize_t, root: cython.p_float
) -> Lanes:
    return load(re + at) * root[1] + load(im + at) * root[0]


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _put(
    re: cython.p_float, im: cython.p_float, at: cython.Py_ssize_t, real: Lanes, imaginary: Lanes
) -> cython.void:
    store(re + at, real)
    store(im + at, imaginary)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _radix_2(
    re: cython.p_float,
    im: cython.p_float,
    step: cython.Py_ssize_t,
    roots: cython.p_float,
    turn: cython.Py_ssize_t,
) -> cython.void:
    ar, ai = load(re), load(im)
    br, bi = turned_real(re, im, step, roots + turn), turned_imaginary(re, im, step, roots + turn)
    _put(re, im, 0, ar + br, ai + bi)
    _put(re, im, step, ar - br, ai - bi)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _radix_3(
    re: cython.p_float,
    im: cython.p_float,
    step: cython.Py_ssize_t,
    roots: cython.p_float,
    turn: cython.Py_ssize_t,
) -> cython.void:
    b, c = roots + turn, roots + 2 * turn
    ar, ai = load(re), load(im)
    br, bi = turned_real(re, im, step, b), turned_imaginary(re, im, step, b)
    cr, ci = turned_real(re, im, 2 * step, c), turned_imaginary(re, im, 2 * step, c)
    sin = splat(0.8660254037844386)
    mr, mi = ar - (br + cr) * splat(0.5), ai - (bi + ci) * splat(0.5)
    nr, ni = (bi - ci) * sin, (cr - br) * sin
    _put(re, im, 0, ar + (br + cr), ai + (bi + ci))
    _put(re, im, step, mr + nr, mi + ni)
    _put(re, im, 2 * step, mr - nr, mi - ni)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _radix_4(
    re: cython.p_float,
    im: cython.p_float,
    step: cython.Py_ssize_t,
    roots: cython.p_float,
    turn: cython.Py_ssize_t,
) -> cython.void:
    b, c, d = roots + turn, roots + 2 * turn, roots + 3 * turn
    ar, ai = load(re), load(im)
    br, bi = turned_real(re, im, step, b), turned_imaginary(re, im, step, b)
    cr, ci = turned_real(re, im, 2 * step, c), turned_imaginary(re, im, 2 * step, c)
    dr, di = turned_real(re, im, 3 * step, d), turned_imaginary(re, im, 3 * step, d)
    _put(re, im, 0, (ar + cr) + (br + dr), (ai + ci) + (bi + di))
    _put(re, im, step, (ar - cr) + (bi - di), (ai - ci) - (br - dr))
    _put(re, im, 2 * step, (ar + cr) - (br + dr), (ai + ci) - (bi + di))
    _put(re, im, 3 * step, (ar - cr) - (bi - di), (ai - ci) + (br - dr))


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _radix_5(
    re: cython.p_float,
    im: cython.p_float,
    step: cython.Py_ssize_t,
    roots: cython.p_float,
    turn: cython.Py_ssize_t,
) -> cython.void:
    b, c, d, e = roots + turn, roots + 2 * turn, roots + 3 * turn, roots + 4 * turn
    ar, ai = load(re), load(im)
    br, bi = turned_real(re, im, step, b), turned_imaginary(re, im, step, b)
    cr, ci = turned_real(re, im, 2 * step, c), turned_imaginary(re, im, 2 * step, c)
    dr, di = turned_real(re, im, 3 * step, d), turned_imaginary(re, im, 3 * step, d)
    er, ei = turned_real(re, im, 4 * step, e), turned_imaginary(re, im, 4 * step, e)
    cos_1, cos_2 = splat(0.30901699437494745), splat(-0.8090169943749475)
    sin_1, sin_2 = splat(0.9510565162951535), splat(0.5877852522924731)
    _put(re, im, 0, ar + (br + er) + (cr + dr), ai + (bi + ei) + (ci + di))
    mr, mi = ar + (br + er) * cos_1 + (cr + dr) * cos_2, ai + (bi + ei) * cos_1 + (ci + di) * cos_2
    nr, ni = (bi - ei) * sin_1 + (ci - di) * sin_2, (br - er) * sin_1 + (cr - dr) * sin_2
    _put(re, im, step, mr + nr, mi - ni)
    _put(re, im, 4 * step, mr - nr, mi + ni)
    mr, mi = ar + (br + er) * cos_2 + (cr + dr) * cos_1, ai + (bi + ei) * cos_2 + (ci + di) * cos_1
    nr, ni = (bi - ei) * sin_2 - (ci - di) * sin_1, (br - er) * sin_2 - (cr - dr) * sin_1
    _put(re, im, 2 * step, mr + nr, mi - ni)
    _put(re, im, 3 * step, mr - nr, mi + ni)


@cython.cfunc
def _prime_pass(
    re: cython.p_float,
    im: cython.p_float,
    roots: cython.p_float,
    count: cython.int,
    span: cython.int,
    radix: cython.int,
) -> cython.void:
    """As `_small_pass` for any radix, by the definition of the transform."""
    work = Workspace()
    results = work.scratch(2 * radix * LANES)
    length: cython.Py_ssize_t = span * radix
    step: cython.Py_ssize_t = span * _COMPLEX
    for butterfly in range(count // radix):
        j: cython.Py_ssize_t = butterfly % span
        first: cython.Py_ssize_t = (butterfly // span * length + j) * _COMPLEX
        for at in range(first, first + BATCH, LANES):
            for k in range(radix):
                real, imaginary = splat(0), splat(0)
                for q in range(radix):
                    root = roots + 4 * (count // length) * (q * (j + k * span) % length)
                    real += turned_real(re, im, at + q * step, root)
                    imaginary += turned_imaginary(re, im, at + q * step, root)
                _put(results, results + LANES, 2 * k * LANES, real, imaginary)
            for k in range(radix):
                result = results + 2 * k * LANES
                _put(re, im, at + k * step, load(result), load(result + LANES))


@cython.cfunc
@cython.exceptval(check=False)
def times_conjugate(
    a: cython.p_float, b: cython.p_float, products: cython.p_float, count: cython.int
) -> cython.void:
    """Of two batches of spectra with `count` floats each."""
    for row in range(0, count, _COMPLEX):
        for lane in range(0, BATCH, LANES):
            at = row + lane
            ar, ai, br, bi = load(a + at), load(a + at + BATCH), load(b + at), load(b + at + BATCH)
            _put(products, products + BATCH, at, ar * br + ai * bi, ai * br - ar * bi)
