# Cython's declarations of what primitives.pyi describes.

cimport cython
from cpython.buffer cimport (
    PyBUF_SIMPLE, PyBUF_STRIDES, PyBUF_WRITABLE, PyBuffer_IsContiguous, PyBuffer_Release,
    PyObject_GetBuffer
)
from libc.math cimport fabs, floor, frexp, isfinite, ldexp, rint, sqrt
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy, memset

ctypedef Py_ssize_t *p_index
ctypedef float Batch[16]
ctypedef float *Pointers[16]

cdef extern from "primitives.h":
    # As the widest number, so that Cython takes a vector times a float for a vector.
    ctypedef long double Lanes
    ctypedef long long Words
    Lanes load(const float *source)
    void store(float *target, Lanes value)
    Lanes splat(float value)
    Lanes if_above(Lanes a, Lanes b, Lanes then, Lanes otherwise)
    Lanes larger(Lanes a, Lanes b)
    Lanes square_roots(Lanes values)
    Lanes powers_of_two(Lanes exponents)
    float batch_sum(const float *values)
    float batch_max(const float *values)
    Words no_words()
    Words load_words(const float *source)
    Lanes floats_of(Words words)
    void store_rounded(short *target, Lanes values)
    Words add_products(Words sums, Words pairs, const short *two)
    void prefetch(const unsigned char *source)
    unsigned int word_at(const unsigned char *source)
    int vector_level()
