"""From arrays to pointers. Each array's size is checked here, before a kernel touches it.

Arrays are annotated as `Any`, which Cython takes for a Python object.
"""

from typing import Any

import cython
import numpy as np

from patchcsk_ros.tracking.kernels.primitives import (
    BATCH,
    Py_buffer,
    PyBUF_SIMPLE,
    PyBUF_STRIDES,
    PyBUF_WRITABLE,
    PyBuffer_IsContiguous,
    PyBuffer_Release,
    PyObject_GetBuffer,
    free,
    malloc,
    memset,
    p_index,
    vector_level,
)

FLOATS, DOUBLES, BYTES, INDICES = map(np.dtype, (np.float32, np.float64, np.uint8, np.intp))
_ndarray = np.ndarray


def wider_builds() -> Any:
    """How many builds beyond the baseline this processor can run."""
    return vector_level()


@cython.cfunc
def address_of(array: Any, size: cython.Py_ssize_t, flags: cython.int) -> cython.p_void:
    """The data of a contiguous array of `size` bytes, or of any size if that is -1."""
    view = cython.declare(Py_buffer)
    PyObject_GetBuffer(array, cython.address(view), flags)
    data, length = view.buf, view.len
    PyBuffer_Release(cython.address(view))  # the caller holds the array
    if size != -1 and length != size:
        raise ValueError(f"expected an array of {size} bytes, not one of shape {array.shape}")
    return data


@cython.cfunc
def written(array: Any, count: cython.Py_ssize_t) -> cython.p_float:
    """The floats of an output."""
    if array.dtype is not FLOATS and array.dtype != FLOATS:
        raise ValueError(f"expected an array of float32, not of {array.dtype}")
    return cython.cast(cython.p_float, address_of(array, 4 * count, PyBUF_WRITABLE))


@cython.cfunc
def data_of(fresh: Any) -> cython.p_void:
    """The data of an array that the kernel has just made."""
    return address_of(fresh, -1, PyBUF_WRITABLE)


@cython.cfunc
def bytes_to_alignment(data: cython.p_void) -> cython.Py_ssize_t:
    return -cython.cast(cython.size_t, data) & 63


def aligned(shape: Any) -> Any:
    """An empty array of floats that starts on a cache line, where vectors load twice as fast."""
    count: cython.Py_ssize_t = 1
    for side in shape:
        count *= side
    block = np.empty(count + BATCH, FLOATS)
    return _ndarray(shape, FLOATS, block, bytes_to_alignment(data_of(block)))


@cython.final
@cython.no_gc
@cython.cclass
class Workspace:
    """Keeps a call's inputs and its scratch memory alive. An input is converted if it must be."""

    _converted: Any
    _blocks: cython.p_void  # each starts with the address of the one before

    def __dealloc__(self):  # type: ignore[no-untyped-def]
        while self._blocks:
            block, self._blocks = self._blocks, cython.cast(cython.pp_void, self._blocks)[0]
            free(block)

    @cython.cfunc
    def _read(self, array: Any, dtype: Any, size: cython.Py_ssize_t) -> cython.p_void:
        """The caller holds `array`."""
        view = cython.declare(Py_buffer)
        if type(array) is _ndarray and array.dtype is dtype:
            PyObject_GetBuffer(array, cython.address(view), PyBUF_STRIDES)
            is_ready = view.len == size and PyBuffer_IsContiguous(cython.address(view), b"C")
            data = view.buf
            PyBuffer_Release(cython.address(view))
            if is_ready:
                return data
        array = np.ascontiguousarray(array, dtype)
        self._converted = array, self._converted
        return address_of(array, size, PyBUF_SIMPLE)

    @cython.cfunc
    def floats(self, array: Any, count: cython.Py_ssize_t) -> cython.p_float:
        return cython.cast(cython.p_float, self._read(array, FLOATS, 4 * count))

    @cython.cfunc
    def doubles(self, array: Any, count: cython.Py_ssize_t) -> cython.p_double:
        """NumPy is slow to convert a few numbers, so floats and lists are copied here."""
        is_single = type(array) is _ndarray and array.dtype is FLOATS
        if not (is_single or (type(array) in (list, tuple) and len(array) == count)):
            return cython.cast(cython.p_double, self._read(array, DOUBLES, 8 * count))
        values = cython.cast(cython.p_double, self.scratch(2 * count))
        if is_single:
            singles = self.floats(array, count)
            for i in range(count):
                values[i] = singles[i]
        else:
            for i in range(count):
                values[i] = array[i]
        return values

    @cython.cfunc
    def pixels(self, array: Any, count: cython.Py_ssize_t) -> cython.p_uchar:
        return cython.cast(cython.p_uchar, self._read(array, BYTES, count))

    @cython.cfunc
    def indices(self, array: Any, count: cython.Py_ssize_t) -> p_index:
        return cython.cast(
            p_index, self._read(array, INDICES, cython.sizeof(cython.Py_ssize_t) * count)
        )

    @cython.cfunc
    def indices_below(
        self, array: Any, count: cython.Py_ssize_t, limit: cython.Py_ssize_t
    ) -> p_index:
        values = self.indices(array, count)
        for i in range(count):
            if not 0 <= values[i] < limit:
                raise IndexError(f"index {values[i]} is not from 0 to {limit - 1}")
        return values

    @cython.cfunc
    def scratch(self, count: cython.Py_ssize_t) -> cython.p_float:
        """Room for `count` floats or integers, on a cache line."""
        block = cython.cast(cython.pp_void, malloc(4 * (max(count, 0) + 2 * BATCH)))
        if not block:
            raise MemoryError
        block[0], self._blocks = self._blocks, block
        data = cython.cast(cython.p_float, block + 1)
        return data + bytes_to_alignment(data) // 4

    @cython.cfunc
    def zeros(self, count: cython.Py_ssize_t) -> cython.p_float:
        data = self.scratch(count)
        memset(data, 0, 4 * count)
        return data


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def padded(count: cython.int) -> cython.int:
    return (count + BATCH - 1) // BATCH * BATCH
