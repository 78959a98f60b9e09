# Squared or plain Euclidean distances between the rows of a dense array.

cdef enum:
    CACHED_FEATURES = 128  # of two panels, at a time, in the first-level cache


@cython.final
cdef class Coordinates(Distances):
    cdef object X
    cdef const char* data
    cdef index d, row_stride, stride
    cdef bint single, rooted, unit_length
    cdef double scale
    cdef double* panels

    def __init__(self, X, double scale=1, bint rooted=False, bint unit_length=False):
        self.X, self.scale, self.rooted, self.unit_length = X, scale, rooted, unit_length
        self.data = <const char*>address(X)
        self.d = X.shape[1]
        self.row_stride, self.stride = X.strides
        self.single = X.itemsize == 4
        if self.d < 8:
            self.tile_columns = 1024
        self.pair_cost = 0.4 + 0.06 * self.d
        self.worth_remembering = self.d > UNFUSED_FEATURES

    def largest_magnitude(self, row_array):
        cdef const index* rows = <index*>address(row_array)
        cdef double largest = 0, in_row
        cdef index count = len(row_array), i, f
        with nogil:
            for i in range(count):
                in_row = 0
                for f in range(self.d):
                    in_row = greater(in_row, fabs(self.value(rows[i], f)))
                largest = greater(largest, in_row)
        return largest

    cdef inline double value(self, index row, index f) noexcept nogil:
        return read_float(self.data + row * self.row_stride + f * self.stride, self.single)

    cdef int select(self, const index* rows, index count) except -1 nogil:
        cdef index d = self.d, i, f
        cdef double scale = 1 if self.unit_length else self.scale
        cdef double* point
        self.arena.reset(0)
        self.count = count
        self.panels = self.arena.doubles(padded(count) * d)
        for i in range(padded(count)):
            point = point_at(self.panels, i, d)
            prefetch(self.data + rows[min(i + 16, count - 1)] * self.row_stride)
            for f in range(d):
                point[f * PANEL] = self.value(rows[min(i, count - 1)], f) * scale
            if self.unit_length and i % PANEL == PANEL - 1:
                set_lengths(point - (PANEL - 1), d, self.scale)
        for i in range(count, padded(count)):
            for f in range(d):
                point_at(self.panels, i, d)[f * PANEL] = INFINITY
        return 0

    cdef void swap(self, index a, index b) noexcept nogil:
        cdef double* x = point_at(self.panels, a, self.d)
        cdef double* y = point_at(self.panels, b, self.d)
        cdef index f
        for f in range(0, self.d * PANEL, PANEL):
            x[f], y[f] = y[f], x[f]

    cdef int tile(
        self, index top, index bottom, index left, index right, double* out, index stride
    ) except -1 nogil:
        cdef index i = top
        if self.d > UNFUSED_FEATURES:
            self.wide_tile(top, bottom, left, right, out, stride)
            return 0
        while i + 4 <= bottom:
            self.strip(i, 4, left, right, out + (i - top) * stride, stride)
            i += 4
        while i < bottom:
            self.strip(i, 1, left, right, out + (i - top) * stride, stride)
            i += 1
        return 0

    cdef inline void strip(
        self, index top, int count, index left, index right, double* out, index stride
    ) noexcept nogil:
        cdef index d = self.d, j
        cdef const double* panels = self.panels
        cdef const double* points = point_at(panels, top, d)
        cdef bint rooted = self.rooted
        cdef vec block[4 * PARTS]
        for j in range(left, right, PANEL):
            squared_distances(points, count, panels + j * d, d, block)
            store_block(block, count, rooted, out + j - left, stride)

    cdef void wide_tile(
        self, index top, index bottom, index left, index right, double* out, index stride
    ) noexcept nogil:
        """Sum a stretch of the features at a time, so that each is read from cache."""
        cdef index first = 0, stretch = CACHED_FEATURES if bottom - top > 1 else self.d
        cdef index rows, i, j
        while first < self.d:
            stretch = min(stretch, self.d - first)
            for rows in range(top, bottom, 2 * PANEL):
                for j in range(left, right, PANEL):
                    i = rows
                    while i + 4 <= min(rows + 2 * PANEL, bottom):
                        self.extend(i, 4, j, first, stretch, out + (i - top) * stride + j - left,
                                    stride)
                        i += 4
                    while i < min(rows + 2 * PANEL, bottom):
                        self.extend(i, 1, j, first, stretch, out + (i - top) * stride + j - left,
                                    stride)
                        i += 1
            first += stretch

    cdef inline void extend(
        self, index i, int count, index j, index first, index stretch, double* out, index stride
    ) noexcept nogil:
        cdef vec block[4 * PARTS]
        cdef int s, h
        for s in range(count):
            for h in range(PARTS):
                block[s * PARTS + h] = load(out + s * stride + h * LANES) if first else splat(0)
        add_squares(
            point_at(self.panels, i, self.d) + first * PANEL, count,
            self.panels + j * self.d + first * PANEL, stretch, True, block,
        )
        store_block(block, count, self.rooted and first + stretch == self.d, out, stride)


cdef inline void store_block(
    const vec* block, int count, bint rooted, double* out, index stride
) noexcept nogil:
    cdef vec value
    cdef int s, h
    for s in range(count):
        for h in range(PARTS):
            value = block[s * PARTS + h]
            store(out + s * stride + h * LANES, vsqrt(value) if rooted else value)


cdef void set_lengths(double* panel, index d, double length) noexcept nogil:
    """Stretch each point to this length, a power of two."""
    cdef double[PANEL] largest, shrink, norm
    cdef index f
    cdef int k
    fill(largest, PANEL, DBL_MIN)
    fill(norm, PANEL, 0)
    for f in range(0, d * PANEL, PANEL):
        for k in range(PANEL):
            largest[k] = greater(largest[k], fabs(panel[f + k]))
    for k in range(PANEL):
        # A power of two keeps the squares in range and rounds nothing.
        shrink[k] = 1 / from_bits(to_bits(largest[k]) & to_bits(INFINITY))
    for f in range(0, d * PANEL, PANEL):
        for k in range(PANEL):
            panel[f + k] *= shrink[k]
            norm[k] += panel[f + k] * panel[f + k]
    for k in range(PANEL):
        norm[k] = sqrt(norm[k]) / length
    for f in range(0, d * PANEL, PANEL):
        for k in range(PANEL):
            panel[f + k] /= norm[k]
