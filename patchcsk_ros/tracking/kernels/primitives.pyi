"""What the kernels take from C: vectors, buffers, and those functions of libm that are exact."""

from typing import TypeAlias

import cython

LANES: int  # the floats in a vector of this build: 4, 8 or 16
BATCH: int  # 16 in every build: the signals that lie side by side, and the multiple to pad to

p_index: TypeAlias = cython.p_int  # to NumPy's intp
Batch: TypeAlias = cython.p_float  # `BATCH` floats on the stack
Pointers: TypeAlias = cython.pp_float  # and as many pointers

class Lanes:
    def __add__(self, other: Lanes | float) -> Lanes: ...
    def __sub__(self, other: Lanes | float) -> Lanes: ...
    def __mul__(self, other: Lanes | float) -> Lanes: ...
    def __truediv__(self, other: Lanes) -> Lanes: ...
    def __neg__(self) -> Lanes: ...

def load(source: cython.p_float) -> Lanes: ...
def store(target: cython.p_float, value: Lanes) -> None: ...
def splat(value: float) -> Lanes:
    """The same value in every lane."""

def if_above(a: Lanes, b: Lanes, then: Lanes, otherwise: Lanes) -> Lanes:
    """`then` in the lanes where a > b."""

def square_roots(values: Lanes) -> Lanes: ...
def powers_of_two(exponents: Lanes) -> Lanes:
    """The exponents are whole numbers from -126 to 127."""

def batch_sum(values: cython.p_float) -> float:
    """The sum of `BATCH` floats."""

def word_at(source: cython.p_uchar) -> int:
    """Four bytes, with the first as the lowest."""

def vector_level() -> int:
    """2 if this processor has AVX-512, 1 if it has AVX2, and otherwise 0."""

class Py_buffer:
    buf: cython.p_void
    len: int
    ndim: int
    itemsize: int
    shape: p_index
    strides: p_index

PyBUF_SIMPLE: int
PyBUF_STRIDES: int
PyBUF_WRITABLE: int

def PyObject_GetBuffer(array: object, view: cython.p_void, flags: int) -> None: ...
def PyBuffer_Release(view: cython.p_void) -> None: ...
def memcpy(target: cython.p_void, source: cython.p_void, size: int) -> None: ...
def memset(target: cython.p_void, value: int, size: int) -> None: ...
def fabs(x: float) -> float: ...
def floor(x: float) -> float: ...
def frexp(x: float, exponent: cython.p_int) -> float: ...
def isfinite(x: float) -> bool: ...
def ldexp(x: float, exponent: int) -> float: ...
def rint(x: float) -> float: ...
def sqrt(x: float) -> float: ...
