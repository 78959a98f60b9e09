# Lower bounds on the values between two sets of rounded rows, from NumPy's float32 matrix product.

from cpython.buffer cimport PyBUF_WRITE
from cpython.memoryview cimport PyMemoryView_FromMemory

from dbcvrev._engine.blas import one_blas_thread

cdef enum:
    BLOCK = 512                      # rows on each side of one product
    MOST_PRODUCT_FEATURES = 1 << 17  # beyond this the error bound is of no use
    # Calling BLAS takes as long as this many multiplications, and the GIL.
    SMALL_PRODUCT = 300000
    FEATURES_FOR_A_TOTAL = 100       # adding up one product's lanes takes as long as these


cdef as_matrix(const float* data, index rows, index columns, index stride):
    memory = PyMemoryView_FromMemory(<char*>data, rows * stride * sizeof(float), PyBUF_WRITE)
    return np.ndarray(
        (rows, columns), np.float32, memory, 0, (stride * sizeof(float), sizeof(float))
    )


cdef int multiply(
    const float* left, index rows, const float* right, index columns, index d, float* out
) except -1 nogil:
    """Each row of `out` is filled up to whole bands with zeros."""
    cdef index stride = banded(columns), i
    if rows * columns * (d + FEATURES_FOR_A_TOTAL) < SMALL_PRODUCT:
        for i in range(rows):
            multiply_row(left + i * d, right, columns, d, out + i * stride)
    else:
        with gil, np.errstate(all="ignore"):
            np.matmul(
                as_matrix(left, rows, d, d), as_matrix(right, columns, d, d).T,
                as_matrix(out, rows, columns, stride),
            )
    for i in range(rows if columns < stride else 0):
        fill_singles(out + i * stride + columns, stride - columns, 0)
    return 0


cdef inline void multiply_row(
    const float* row, const float* others, index count, index d, float* out
) noexcept nogil:
    """Four products at a time; `out` has room for the last four."""
    cdef const float* other[4]
    cdef fvec totals[4]
    cdef index whole = d // FLANES, j, f
    cdef int s
    for j in range(0, count, 4):
        for s in range(4):
            other[s], totals[s] = others + min(j + s, count - 1) * d, fsplat(0)
        for f in range(whole):
            for s in range(4):
                totals[s] = f_multiply_add(
                    fload(row + f * FLANES), fload(other[s] + f * FLANES), totals[s]
                )
        for s in range(4):
            out[j + s] = lane_sum(totals[s])
        for f in range(whole * FLANES, d):
            for s in range(4):
                out[j + s] += row[f] * other[s][f]


cdef inline double product_cost(index d) noexcept nogil:
    """Rough nanoseconds for a pair, with the pass over its bound."""
    return 0.12 + (0.012 if d > MOST_SCAN_FEATURES else 0.008) * d


cdef struct Side:
    index count
    const float* rows
    float* room  # to gather them in
    float norm[BLOCK]


@cython.final
cdef class Products:
    """One thread's means of bounding the values between up to BLOCK rows and as many columns."""

    cdef RoundedRows rounded
    cdef ExactPairs exact
    cdef Pulse pulse
    cdef Arena arena
    cdef Side left, right
    cdef float* tile

    def __cinit__(self, RoundedRows rounded, team):
        cdef index most = min(BLOCK, rounded.slots.count)
        self.rounded, self.pulse, self.arena = rounded, Pulse(team), Arena()
        self.exact = ExactPairs(rounded)
        self.exact.start(self.arena)
        self.tile = <float*>self.arena.take(most * banded(most) * sizeof(float))

    cdef inline void point_at(self, Side* side, index first, index count) noexcept nogil:
        side.count, side.rows = count, self.rounded.row(first)
        memcpy(side.norm, self.rounded.norm + first, count * sizeof(float))
        fill_singles(side.norm + count, banded(count) - count, INFINITY)

    cdef int gather(self, Side* side, const int* slots, index count) except -1 nogil:
        """`slots` are distinct."""
        cdef index size = self.rounded.d * sizeof(float), i
        if not side.room:
            side.room = <float*>self.arena.take(min(BLOCK, self.rounded.slots.count) * size)
        side.count, side.rows = count, side.room
        for i in range(count):
            memcpy(side.room + i * self.rounded.d, self.rounded.row(slots[i]), size)
            side.norm[i] = self.rounded.norm[slots[i]]
        fill_singles(side.norm + count, banded(count) - count, INFINITY)
        return 0

    cdef int multiply(self) except -1 nogil:
        cdef index d = self.rounded.d
        if d <= MOST_SCAN_FEATURES and self.left.count > PANEL:
            self.multiply_by_bands()
        else:
            multiply(
                self.left.rows, self.left.count, self.right.rows, self.right.count, d, self.tile
            )
        return self.pulse.beat(self.left.count * self.right.count * product_cost(d), 0)

    cdef void multiply_by_bands(self) noexcept nogil:
        """With so few features, BLAS spends longer on packing and clearing than on products."""
        cdef index d = self.rounded.d, last = self.left.count - 1, i, j, k, f
        cdef float[MOST_SCAN_FEATURES * 2 * BAND] bands
        cdef const float* rows[4]
        cdef const float* column
        cdef fvec totals[8]
        cdef int s, h
        for k in range((banded(self.right.count) - 1) // (2 * FLANES) + 1):
            j = k * 2 * FLANES
            for h in range(2 * FLANES):
                column = self.right.rows + min(j + h, self.right.count - 1) * d
                for f in range(d):
                    bands[f * 2 * FLANES + h] = column[f]
            for i in range(0, last + 1, 4):
                for s in range(4):
                    rows[s] = self.left.rows + min(i + s, last) * d
                    totals[2 * s] = totals[2 * s + 1] = fsplat(0)
                for f in range(d):
                    for s in range(4):
                        for h in range(2):
                            totals[2 * s + h] = f_multiply_add(
                                fsplat(rows[s][f]), fload(bands + (2 * f + h) * FLANES),
                                totals[2 * s + h],
                            )
                for s in range(4):
                    fstore(self.products(min(i + s, last)) + j, totals[2 * s])
                    if j + FLANES < banded(self.right.count):
                        fstore(self.products(min(i + s, last)) + j + FLANES, totals[2 * s + 1])

    cdef inline float* products(self, index i) noexcept nogil:
        return self.tile + i * banded(self.right.count)

    cdef inline float* bounds(self, index i) noexcept nogil:
        """Turn a row of products into bounds: above 0, and infinite beyond the last column."""
        cdef float* row = self.products(i)
        cdef fvec norm = fsplat(self.left.norm[i]), bound
        cdef index k
        for k in range(banded(self.right.count) // FLANES):
            bound = norm + fload(self.right.norm + k * FLANES)
            bound = f_multiply_add(fload(row + k * FLANES), fsplat(-2), bound)
            fstore(row + k * FLANES, f_max(bound, fsplat(FLT_MIN)))
        return row


@cython.final
cdef class Workshop:
    """Lends `Products` to threads, so that their memory is touched only once."""

    cdef RoundedRows rounded
    cdef object team
    cdef list idle

    def __cinit__(self, RoundedRows rounded, team):
        self.rounded, self.team, self.idle = rounded, team, []

    cdef Products lend(self):
        try:
            return self.idle.pop()
        except IndexError:
            return Products(self.rounded, self.team)

    cdef take_back(self, Products products):
        products.pulse.flush()
        self.idle.append(products)
