# Squared or plain Euclidean distances between the rows of a CSR matrix.

# |x|^2 + |y|^2 - 2xy loses digits where it is below this share of |x|^2 + |y|^2.
cdef double CANCELLATION = 1.0 / 64


@cython.final
cdef class SparseRows(Distances):
    """Finds products through the members' entries, listed column by column."""

    cdef const double[::1] values
    cdef const index[::1] columns, starts
    cdef index[::1] column_start, column_size
    cdef bint rooted
    cdef double* squared_norm  # by position
    cdef int* position         # of each member, as first selected
    cdef int* member           # at each position
    cdef int* entry_member
    cdef double* entry_value

    def __init__(self, values, columns, starts, index width, bint rooted):
        self.values, self.columns, self.starts, self.rooted = values, columns, starts, rooted
        self.column_start, self.column_size = np.zeros((2, width), np.intp)
        self.tile_rows, self.tile_columns = PANEL, 1 << 40
        self.pair_cost = 2 + 0.1 * len(values) / len(starts)
        self.worth_remembering = True

    cdef int select(self, const index* rows, index count) except -1 nogil:
        cdef index i, e, column, entries = 0
        for i in range(self.count):
            for e in range(self.starts[self.rows[i]], self.starts[self.rows[i] + 1]):
                self.column_size[self.columns[e]] = 0
        Distances.select(self, rows, count)
        self.squared_norm = self.arena.filled(count, 0)
        self.position, self.member = self.arena.ints(count), self.arena.ints(count)
        for i in range(count):
            self.position[i] = self.member[i] = i
            for e in range(self.starts[rows[i]], self.starts[rows[i] + 1]):
                self.squared_norm[i] += self.values[e] * self.values[e]
                self.column_size[self.columns[e]] += 1
                self.column_start[self.columns[e]] = -1
            entries += self.starts[rows[i] + 1] - self.starts[rows[i]]
        self.entry_member, self.entry_value = self.arena.ints(entries), self.arena.doubles(entries)
        # Each column is filled from its end, which leaves `column_start` at its start.
        entries = 0
        for i in range(count - 1, -1, -1):
            for e in range(self.starts[rows[i]], self.starts[rows[i] + 1]):
                column = self.columns[e]
                if self.column_start[column] < 0:
                    entries += self.column_size[column]
                    self.column_start[column] = entries
                self.column_start[column] -= 1
                self.entry_member[self.column_start[column]] = i
                self.entry_value[self.column_start[column]] = self.values[e]
        return 0

    cdef void swap(self, index a, index b) noexcept nogil:
        Distances.swap(self, a, b)
        self.squared_norm[a], self.squared_norm[b] = self.squared_norm[b], self.squared_norm[a]
        self.member[a], self.member[b] = self.member[b], self.member[a]
        self.position[self.member[a]], self.position[self.member[b]] = a, b

    cdef int tile(
        self, index top, index bottom, index left, index right, double* out, index stride
    ) except -1 nogil:
        cdef index i, j, e, k, start
        cdef double value, norms
        for i in range(top, bottom):
            fill(out, right - left, 0)
            for e in range(self.starts[self.rows[i]], self.starts[self.rows[i] + 1]):
                start, value = self.column_start[self.columns[e]], self.values[e]
                for k in range(start, start + self.column_size[self.columns[e]]):
                    j = self.position[self.entry_member[k]]
                    if <size_t>(j - left) < <size_t>(right - left):
                        out[j - left] += value * self.entry_value[k]
            for j in range(left, right):
                norms = self.squared_norm[i] + self.squared_norm[j]
                value = norms - 2 * out[j - left]
                if value < CANCELLATION * norms:
                    value = self.direct(self.rows[i], self.rows[j])
                out[j - left] = sqrt(value) if self.rooted else value
            out += stride
        return 0

    cdef double direct(self, index row, index other) noexcept nogil:
        cdef index a = self.starts[row], a_stop = self.starts[row + 1]
        cdef index b = self.starts[other], b_stop = self.starts[other + 1]
        cdef double total = 0, gap
        cdef bint in_a, in_b
        while a < a_stop or b < b_stop:
            in_a = b == b_stop or (a < a_stop and self.columns[a] <= self.columns[b])
            in_b = a == a_stop or (b < b_stop and self.columns[b] <= self.columns[a])
            gap = (self.values[a] if in_a else 0) - (self.values[b] if in_b else 0)
            total += gap * gap
            a += in_a
            b += in_b
        return total
