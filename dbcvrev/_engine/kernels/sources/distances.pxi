# What every source of distances offers, and the two that only look them up.

cdef class Distances:
    """Distances among a set of rows, the *members*, which are addressed by position."""

    cdef Arena arena
    cdef index count
    cdef index* rows
    cdef index tile_rows, tile_columns  # the shape that `tile` is best at
    cdef readonly double pair_cost      # rough nanoseconds
    cdef bint worth_remembering
    cdef readonly bint may_use_blas

    def __cinit__(self, *_):
        self.arena = Arena()
        self.tile_rows, self.tile_columns = 32, 256
        self.pair_cost = 2

    cdef int select(self, const index* rows, index count) except -1 nogil:
        """Make these rows the members."""
        self.arena.reset(0)
        self.count = count
        self.rows = <index*>self.arena.take(count * sizeof(index))
        memcpy(self.rows, rows, count * sizeof(index))
        return 0

    cdef int tile(
        self, index top, index bottom, index left, index right, double* out, index stride
    ) except -1 nogil:
        """Write the distances from members [top, bottom) to members [left, right).

        `left` starts a panel, and so does `top` unless there is one row. Each row of `out` may be
        overwritten to the end of its last panel. Threads may share a call.
        """
        return 0

    cdef void swap(self, index a, index b) noexcept nogil:
        self.rows[a], self.rows[b] = self.rows[b], self.rows[a]

    cdef int remember(self, Stored memo, Pulse pulse) except -1 nogil:
        """Make all distances among the members those of `memo`."""
        cdef index n = self.count, stride = padded(n) | PANEL, top, bottom, i, j
        memo.select_range(n)
        cdef double* square = memo.arena.doubles(n * stride)
        top = 0
        while top < n:
            bottom = min(top + self.tile_rows, n)
            self.tile(top, bottom, top, n, square + top * stride + top, stride)
            for j in range(bottom, n):
                for i in range(top, bottom):
                    square[j * stride + i] = square[i * stride + j]
            pulse.beat((bottom - top) * (n - top) * self.pair_cost, 0)
            top = bottom
        memo.point_at(square, 0, stride * sizeof(double), sizeof(double))
        return 0


@cython.final
cdef class Stored(Distances):
    """Reads a square or condensed matrix in place."""

    cdef object matrix
    cdef const char* data
    cdef index condensed_rows  # 0 for a square matrix
    cdef index row_stride, stride
    cdef bint single

    def __init__(self, matrix=None):
        if matrix is None:
            return
        self.matrix, self.single = matrix, matrix.itemsize == 4
        if matrix.ndim == 1:
            rows = round((1 + sqrt(1 + 8.0 * len(matrix))) / 2)
            self.point_at(address(matrix), rows, 0, matrix.strides[0])
        else:
            # The matrix is symmetric, so read it along whichever axis is contiguous.
            stride, row_stride = sorted(matrix.strides, key=abs)
            self.point_at(address(matrix), 0, row_stride, stride)

    cdef void point_at(
        self, const void* data, index condensed_rows, index row_stride, index stride
    ) noexcept nogil:
        self.data, self.condensed_rows = <const char*>data, condensed_rows
        self.row_stride, self.stride = row_stride, stride

    cdef int select_range(self, index count) except -1 nogil:
        cdef index i
        self.arena.reset(0)
        self.count = count
        self.rows = <index*>self.arena.take(count * sizeof(index))
        for i in range(count):
            self.rows[i] = i
        return 0

    cdef int tile(
        self, index top, index bottom, index left, index right, double* out, index stride
    ) except -1 nogil:
        cdef index i
        for i in range(top, bottom):
            self.read_some(self.rows[i], self.rows + left, right - left, out + (i - top) * stride)
        return 0

    cdef void read_some(
        self, index row, const index* columns, index count, double* out
    ) noexcept nogil:
        if self.single:
            self.read(row, columns, count, out, True)
        else:
            self.read(row, columns, count, out, False)

    cdef void read_after(self, index row, double* out) noexcept nogil:
        """A condensed matrix's distances from a row to all later ones, which lie side by side."""
        cdef index n = self.condensed_rows, stride = self.stride, j
        cdef const char* data = self.data + condensed_place(row, row + 1, n) * stride
        if stride == sizeof(double) and not self.single:
            memcpy(out, data, (n - row - 1) * sizeof(double))
        else:
            for j in range(n - row - 1):
                out[j] = read_float(data + j * stride, self.single)

    cdef inline void read(
        self, index row, const index* columns, index count, double* out, bint single
    ) noexcept nogil:
        cdef const char* data = self.data + row * self.row_stride
        cdef index n = self.condensed_rows, stride = self.stride, j, a, b
        if n == 0:
            for j in range(count):
                out[j] = read_float(data + columns[j] * stride, single)
            return
        for j in range(count):
            a, b = min(row, columns[j]), max(row, columns[j])
            out[j] = read_float(data + condensed_place(a, b, n) * stride, single) if a != b else 0


cdef inline index condensed_place(index row, index later_row, index n) noexcept nogil:
    return ((row * (2 * n - row - 3)) >> 1) + later_row - 1


cdef inline double read_float(const char* place, bint single) noexcept nogil:
    return (<const float*>place)[0] if single else (<const double*>place)[0]


@cython.final
cdef class Computed(Distances):
    """Asks Python for blocks of distances."""

    cdef object blocks, team

    def __init__(self, blocks, team):
        self.blocks, self.team = blocks, team
        self.tile_rows, self.tile_columns = 128, 1024
        self.worth_remembering = True

    cdef members(self, index start, index stop):
        cdef index[::1] rows = np.empty(stop - start, np.intp)
        memcpy(&rows[0], self.rows + start, (stop - start) * sizeof(index))
        self.team.check_in(0)
        return rows.base

    cdef int tile(
        self, index top, index bottom, index left, index right, double* out, index stride
    ) except -1 nogil:
        cdef const double[:, ::1] block
        cdef index i
        with gil:
            block = np.ascontiguousarray(
                self.blocks.between(self.members(top, bottom), self.members(left, right))
            )
        for i in range(bottom - top):
            memcpy(out + i * stride, &block[i, 0], (right - left) * sizeof(double))
        return 0

    cdef int remember(self, Stored memo, Pulse pulse) except -1 nogil:
        memo.select_range(self.count)
        with gil:
            memo.matrix = self.blocks.within(self.members(0, self.count))
            memo.point_at(address(memo.matrix), self.count, 0, memo.matrix.strides[0])
        return 0
