# Scratch memory, and the link from nogil loops back to the call's `Team`.

from cpython.buffer cimport PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer
from cpython.bytearray cimport PyByteArray_FromStringAndSize

import numpy as np

cdef extern from *:
    """
    #ifdef __SANITIZE_ADDRESS__
    #define SANITIZED 1
    #else
    #define SANITIZED 0
    #endif
    """
    enum:
        SANITIZED

cdef enum:
    CACHE_LINE = 64
    LEAST_CHUNK = 1 << 13
    # NumPy takes longer to allocate, but asks for huge pages in an array of two or more. Touching
    # half of one in small pages takes longer than clearing it.
    HUGE_PAGE = 1 << 21
    # Work is cut into this many stripes whatever the number of threads, and what they find is
    # put together in order: the bits never depend on who ran them.
    STRIPES = 16

cdef double NANOSECONDS_BETWEEN_CHECK_INS = 2e7


cdef void* address(array) except? NULL:
    """Where an array's data starts. The caller keeps the array alive."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_STRIDES)
    cdef void* start = view.buf
    PyBuffer_Release(&view)
    return start


@cython.final
cdef class Arena:
    """Hands out memory that lives until `reset`."""

    cdef list chunks
    cdef char* free
    cdef char* start
    cdef char* end
    cdef index taken, expected
    cdef bint several

    cdef void* take(self, index size) except NULL nogil:
        if SANITIZED or self.end - self.free < size + CACHE_LINE:
            self.grow(size)
        cdef char* block = self.free
        self.free += (size + CACHE_LINE - 1) & -CACHE_LINE
        self.taken += (size + CACHE_LINE - 1) & -CACHE_LINE
        return block

    cdef double* doubles(self, index count) except NULL nogil:
        return <double*>self.take(count * sizeof(double))

    cdef double* filled(self, index count, double value) except NULL nogil:
        cdef double* values = self.doubles(count)
        fill(values, count, value)
        return values

    cdef float* singles(self, index count, float value) except NULL nogil:
        cdef float* values = <float*>self.take(count * sizeof(float))
        fill_singles(values, count, value)
        return values

    cdef int* ints(self, index count) except NULL nogil:
        return <int*>self.take(count * sizeof(int))

    cdef void* zeros(self, index size) except NULL nogil:
        return memset(self.take(size), 0, size)

    cdef int grow(self, index size) except -1 with gil:
        # The sanitizer sees an overrun only at the end of an allocation.
        if not SANITIZED:
            size = max(size, self.expected - self.taken, self.taken, LEAST_CHUNK) + 2 * CACHE_LINE
        large, alignment = SANITIZED, CACHE_LINE
        if size >= HUGE_PAGE // 2 and not SANITIZED:
            large, alignment, size = True, HUGE_PAGE, (size + 2 * HUGE_PAGE - 1) & -HUGE_PAGE
        chunk = np.empty(size, np.uint8) if large else PyByteArray_FromStringAndSize(NULL, size)
        self.several = self.chunks is not None
        self.chunks = [chunk, self.chunks]
        self.start = <char*>address(chunk)
        self.end = self.start + size
        if not SANITIZED:
            self.start += -<size_t>self.start & <size_t>(alignment - 1)
        self.free = self.start
        return 0

    cdef int reset(self, index expected) except -1 nogil:
        """Forget all blocks. The next ones will come to about `expected` bytes."""
        self.expected = max(expected, self.taken + CACHE_LINE)
        if self.several or SANITIZED:
            self.release()
        self.free = self.start
        self.taken = 0
        return 0

    cdef int release(self) except -1 with gil:
        self.chunks = None
        self.start = self.free = self.end = NULL
        self.several = False
        return 0


@cython.final
cdef class Pulse:
    """One thread's check-in, about every 20 ms: it reports progress and raises on Ctrl-C."""

    cdef object team
    cdef double work, rows

    def __cinit__(self, team):
        self.team = team

    cdef inline int beat(self, double nanoseconds, double rows) except -1 nogil:
        self.work += nanoseconds
        self.rows += rows
        if self.work > NANOSECONDS_BETWEEN_CHECK_INS:
            self.flush()
        return 0

    cdef int flush(self) except -1 with gil:
        self.team.check_in(self.rows)
        self.work = self.rows = 0
        return 0


cdef int refuse_change() except -1 with gil:
    """Callers have checked X, so a value out of range was written during the call."""
    raise ValueError("X changed while it was being read")
