# Squared or plain Euclidean distances between the rows of a CSR matrix, in one of two ways.
#
# *In order*, squared differences are added column by column, to the same bits as for wide dense
# rows, so that the same distances tie. Each row then costs a pass over every member's entries.
# *By products*, |x|^2 + |y|^2 - 2xy visits only the columns that x has, but rounds differently.

from libc.stdlib cimport calloc, free

# Pairs below this share of |x|^2 + |y|^2 are summed in order all the same. Products would lose
# their digits, and near duplicates are where the distances between long rows tie.
cdef double NEAR = 1.0 / 4


@cython.final
cdef class SparseRows(Distances):
    """Keeps the members' entries listed column by column."""

    cdef const double[::1] values
    cdef const index[::1] columns, starts
    cdef index[::1] column_start, column_size
    cdef bint rooted, in_order
    cdef double* squared_norm  # by position
    cdef int* position         # of each member, as first selected
    cdef int* member           # at each position
    cdef index* used           # the columns that members have entries in; rising if `in_order`
    cdef index used_count, entry_count
    cdef int* entry_member
    cdef double* entry_value

    def __init__(self, values, columns, starts, index width, bint rooted, bint in_order):
        self.values, self.columns, self.starts = values, columns, starts
        self.rooted, self.in_order = rooted, in_order
        self.column_start, self.column_size = np.zeros((2, width), np.intp)
        self.tile_rows, self.tile_columns = PANEL, 1 << 40
        self.pair_cost = 2 + (1 if in_order else 0.1) * len(values) / len(starts)
        self.worth_remembering = True

    cdef int select(self, const index* rows, index count) except -1 nogil:
        cdef index i, e, column, entries = 0
        for i in range(self.used_count):
            self.column_size[self.used[i]] = 0
        self.used_count = 0
        Distances.select(self, rows, count)
        for i in range(count):
            entries += self.starts[rows[i] + 1] - self.starts[rows[i]]
        self.entry_count = entries
        self.entry_member, self.entry_value = self.arena.ints(entries), self.arena.doubles(entries)
        self.used = <index*>self.arena.take(min(entries, self.column_size.shape[0]) * sizeof(index))
        self.squared_norm = self.arena.filled(count, 0)
        self.position, self.member = self.arena.ints(count), self.arena.ints(count)
        for i in range(count):
            self.position[i] = self.member[i] = i
            for e in range(self.starts[rows[i]], self.starts[rows[i] + 1]):
                self.squared_norm[i] += self.values[e] * self.values[e]
                column = self.columns[e]
                if self.column_size[column] == 0:
                    self.used[self.used_count] = column
                    self.used_count += 1
                self.column_size[column] += 1
        if self.in_order:
            qsort(self.used, self.used_count, sizeof(index), compare_columns)
        # Each column is filled from its end, which leaves `column_start` at its start.
        entries = 0
        for i in range(self.used_count):
            entries += self.column_size[self.used[i]]
            self.column_start[self.used[i]] = entries
        for i in range(count - 1, -1, -1):
            for e in range(self.starts[rows[i]], self.starts[rows[i] + 1]):
                column = self.columns[e]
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
        cdef index stop = padded(self.count), i, j
        # Threads may share a call, so the scratch cannot be the object's.
        cdef double* totals = <double*>calloc(2 * stop, sizeof(double)) if self.in_order else NULL
        if self.in_order and not totals:
            with gil:
                raise MemoryError
        for i in range(top, bottom):
            if self.in_order:
                self.sum_in_order(self.rows[i], totals, totals + stop)
                for j in range(left, right):
                    out[j - left] = totals[self.member[j]]
            else:
                self.sum_by_products(i, left, right, out)
            if self.rooted:
                for j in range(right - left):
                    out[j] = sqrt(out[j])
            out += stride
        free(totals)
        return 0

    cdef void sum_in_order(self, index row, double* totals, double* spread) noexcept nogil:
        """From `row` to every member. `spread` holds one column at a time, and zeros between."""
        cdef index done = 0, e, k, j, start, stop
        cdef vec gap
        fill(totals, padded(self.count), 0)
        for e in range(self.starts[row], self.starts[row + 1]):
            start = self.column_start[self.columns[e]]
            stop = start + self.column_size[self.columns[e]]
            self.add_entries(done, start, totals)
            for k in range(start, stop):
                spread[self.entry_member[k]] = self.entry_value[k]
            for j in range(padded(self.count) // LANES):
                gap = splat(self.values[e]) - load(spread + j * LANES)
                store(totals + j * LANES, multiply_add(gap, gap, load(totals + j * LANES)))
            for k in range(start, stop):
                spread[self.entry_member[k]] = 0
            done = stop
        self.add_entries(done, self.entry_count, totals)

    cdef inline void add_entries(self, index start, index stop, double* totals) noexcept nogil:
        """Add the squares of entries in columns where the other row has none."""
        cdef const int* members = self.entry_member
        cdef const double* values = self.entry_value
        cdef index k
        for k in range(start, stop):
            totals[members[k]] = add_square(totals[members[k]], values[k])

    cdef void sum_by_products(self, index i, index left, index right, double* out) noexcept nogil:
        cdef index j, e, k, start
        cdef double value, norms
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
            if value < NEAR * norms:
                value = self.direct(self.rows[i], self.rows[j])
            out[j - left] = value

    cdef double direct(self, index row, index other) noexcept nogil:
        cdef index a = self.starts[row], a_stop = self.starts[row + 1]
        cdef index b = self.starts[other], b_stop = self.starts[other + 1]
        cdef double total = 0, gap
        cdef bint in_a, in_b
        while a < a_stop or b < b_stop:
            in_a = b == b_stop or (a < a_stop and self.columns[a] <= self.columns[b])
            in_b = a == a_stop or (b < b_stop and self.columns[b] <= self.columns[a])
            gap = (self.values[a] if in_a else 0) - (self.values[b] if in_b else 0)
            total = add_square(total, gap)
            a += in_a
            b += in_b
        return total


cdef inline double add_square(double total, double gap) noexcept nogil:
    """Fused in the builds that fuse it for dense rows."""
    cdef double[PANEL] lanes
    store(lanes, multiply_add(splat(gap), splat(gap), splat(total)))
    return lanes[0]


cdef int compare_columns(const void* a, const void* b) noexcept nogil:
    return ((<index*>a)[0] > (<index*>b)[0]) - ((<index*>a)[0] < (<index*>b)[0])
