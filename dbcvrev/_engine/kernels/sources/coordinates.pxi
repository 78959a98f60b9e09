# Squared or plain Euclidean distances between the rows of a dense array.
#
# The engines that search compare *values*: squares of distances, under a rooted metric too. The
# sum of squares between two stored points, their *gap*, never exceeds their value,
# so whatever bounds a gap from below bounds the value.

cdef enum:
    CACHED_FEATURES = 128  # of two panels, at a time, in the first-level cache
    ROWS_AHEAD = 16        # to prefetch
    # A rooted distance's value is its square plus this many ulps: more than any gap with that
    # root, and the same for all of them, so that they tie as they do in the definition.
    ROOT_ULPS = 4

cdef double LARGEST_COORDINATE = 2.0 ** 401  # sources.py scales to below this


cdef class Coordinates(Distances):
    cdef object X
    cdef const char* data
    cdef index d, row_stride, stride
    cdef bint single, rooted, unit_length, curved
    cdef double scale
    cdef double blur  # on a sphere, bounds the error in the root of a gap
    cdef double* panels

    def __init__(self, X, double scale=1, bint rooted=False, bint unit_length=False):
        self.X, self.scale, self.rooted, self.unit_length = X, scale, rooted, unit_length
        self.data = <const char*>address(X)
        self.d = X.shape[1]
        self.row_stride, self.stride = X.strides
        self.single = X.itemsize == 4
        if self.d < PANEL:
            self.tile_columns = 1024
        self.may_use_blas = self.d > PANEL
        self.pair_cost = 0.4 + 0.06 * self.d
        self.worth_remembering = self.d > UNFUSED_FEATURES

    def largest_magnitude(self, row_array):
        cdef const index* rows = <index*>address(row_array)
        cdef index count = len(row_array), i, f
        cdef const double* row
        cdef int64_t top_bits = 0  # the compiler makes vector code of a maximum only for integers
        with nogil:
            for i in range(count):
                row = <const double*>(self.data + rows[i] * self.row_stride)
                if self.d > PANEL and self.stride == sizeof(double) and not self.single:
                    for f in range(self.d):
                        top_bits = max(top_bits, to_bits(fabs(row[f])))
                else:
                    for f in range(self.d):
                        top_bits = max(top_bits, to_bits(fabs(self.cell(rows[i], f))))
        return from_bits(top_bits)

    @cython.final
    cdef inline double cell(self, index row, index f) noexcept nogil:
        return read_float(self.data + row * self.row_stride + f * self.stride, self.single)

    @cython.final
    cdef inline void copy_row(self, index row, double* out, index step) noexcept nogil:
        cdef const char* data = self.data + row * self.row_stride
        cdef index d = self.d, stride = self.stride, f
        cdef double scale = 1 if self.unit_length else self.scale
        if step == 1 and self.single and stride == sizeof(float):
            for f in range(d):
                out[f] = (<const float*>data)[f] * scale
        elif step == 1 and not self.single and stride == sizeof(double):
            for f in range(d):
                out[f] = (<const double*>data)[f] * scale
        else:
            for f in range(d):
                out[f * step] = read_float(data + f * stride, self.single) * scale

    @cython.final
    cdef int read(self, index row, double* out) except -1 nogil:
        """A row of X as the engines see it."""
        self.copy_row(row, out, 1)
        if self.unit_length:
            set_lengths(out, 1, self.d, self.scale)
        return check_coordinates(out, self.d)

    cdef int select(self, const index* rows, index count) except -1 nogil:
        cdef index d = self.d, first, i
        self.make_room(count)
        for first in range(0, count, PANEL):
            if first + PANEL > count:
                fill(self.panels + first * d, PANEL * d, 1)
            for i in range(first, min(first + PANEL, count)):
                prefetch(self.data + rows[min(i + ROWS_AHEAD, count - 1)] * self.row_stride)
                self.copy_row(rows[i], point_at(self.panels, i, d), PANEL)
            if self.unit_length:
                set_lengths(self.panels + first * d, PANEL, d, self.scale)
            check_coordinates(self.panels + first * d, PANEL * d)
        self.clear_padding()
        return 0

    @cython.final
    cdef void clear_padding(self) noexcept nogil:
        cdef index i, f
        for i in range(self.count, padded(self.count)):
            for f in range(self.d):
                point_at(self.panels, i, self.d)[f * PANEL] = INFINITY

    @cython.final
    cdef int make_room(self, index count) except -1 nogil:
        self.arena.reset(0)
        self.count = count
        self.panels = self.arena.doubles(padded(count) * self.d)
        return 0

    @cython.final
    cdef inline double gap_between(self, const double* x, const double* y) noexcept nogil:
        """From two rows as `read` gives them, with the bits that `tile` would give."""
        cdef vec total = splat(0), gap
        cdef double[LANES] lanes
        cdef index f
        for f in range(self.d):
            gap = splat(x[f] - y[f])
            if self.d > UNFUSED_FEATURES:
                total = multiply_add(gap, gap, total)
            else:
                total = total + gap * gap
        store(lanes, total)
        return lanes[0]

    @cython.final
    cdef inline double to_value(self, double distance) noexcept nogil:
        if not self.rooted or distance == 0 or distance * distance == INFINITY:
            return distance * distance if self.rooted else distance
        return from_bits(to_bits(distance * distance) + ROOT_ULPS)

    @cython.final
    cdef inline double from_value(self, double value) noexcept nogil:
        if not self.rooted or value == INFINITY:
            return value
        return sqrt(from_bits(max(to_bits(value) - ROOT_ULPS, 0)))

    cdef double from_squared(self, double gap) noexcept nogil:
        """The distance between two points with this gap; on a sphere, to within rounding."""
        return sqrt(gap) if self.rooted else gap

    cdef double to_squared(self, double distance) noexcept nogil:
        """The inverse of `from_squared`."""
        return distance * distance if self.rooted else distance

    cdef double distance(self, double gap, index a, index b) noexcept nogil:
        """The exact distance between two members with this gap."""
        return self.from_squared(gap)

    @cython.final
    cdef inline double value(self, double gap, index a, index b) noexcept nogil:
        return self.to_value(self.distance(gap, a, b)) if self.rooted else gap

    @cython.final
    cdef inline double widest_gap(self, double value) noexcept nogil:
        """Of any pair whose value is at most this."""
        if not self.curved or not 0 <= value < INFINITY:
            return value
        cdef double chord = sqrt(self.to_squared(sqrt(value))) + self.blur
        return chord * chord

    @cython.final
    cdef inline double least_value(self, double gap) noexcept nogil:
        """Of any pair whose gap is at least this."""
        if not self.curved or gap == INFINITY:
            return gap
        cdef double chord = greater(sqrt(gap) - self.blur, 0)
        cdef double arc = self.from_squared(chord * chord)
        return arc * arc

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

    @cython.final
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

    @cython.final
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

    @cython.final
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


cdef inline int check_coordinates(const double* values, index count) except -1 nogil:
    cdef int64_t top_bits = 0
    cdef index i
    for i in range(count):
        top_bits = max(top_bits, to_bits(fabs(values[i])))
    return 0 if from_bits(top_bits) <= LARGEST_COORDINATE else refuse_change()


cdef inline void set_lengths(double* points, int count, index d, double length) noexcept nogil:
    """Stretch a panel of points, or a single one, to this length, a power of two."""
    cdef int64_t[PANEL] top_bits
    cdef double[PANEL] norm
    cdef index f
    cdef int k
    for k in range(count):
        top_bits[k], norm[k] = 0, 0
    for f in range(d):
        for k in range(count):
            top_bits[k] = max(top_bits[k], to_bits(fabs(points[f * count + k])))
    # Proportional rows have equal quotients, so from here on they are identical.
    for f in range(d):
        for k in range(count):
            points[f * count + k] /= from_bits(top_bits[k])
    for f in range(d):
        for k in range(count):
            norm[k] += points[f * count + k] * points[f * count + k]
    for k in range(count):
        norm[k] = sqrt(norm[k]) / length
    for f in range(d):
        for k in range(count):
            points[f * count + k] /= norm[k]
