# Rows rounded to float32, for ruling out pairs, and the way back to their exact distances.

from functools import partial

cdef enum:
    SAMPLED_ROWS = 15  # for the centre and the scale

# Rows are scaled to about 1. With a norm above this, their products might overflow.
cdef double LARGEST_NORM = 2.0 ** 100
# Covers whatever underflows.
cdef double UNDERFLOW = 2.0 ** -90


@cython.final
cdef class RoundedRows:
    """Some rows of X, measured from their middle and scaled by a power of two, one a slot."""

    cdef Coordinates points
    cdef const index* rows  # of X, by member
    cdef index d
    cdef Slots slots
    cdef bint in_range
    cdef float* data        # slot after slot
    cdef float* norm        # squared, and lowered so that `norms - 2 * product` is a lower bound
    cdef double error       # the share of two norms by which that may fall short of the value
    cdef double scale, to_values, from_values
    cdef double* centre

    def __cinit__(self, Coordinates points):
        self.points, self.d = points, points.d
        # docs/method.md derives this.
        self.error = 2.2 * (self.d + 12) * SINGLE

    cdef int start(self, const index* rows, index count, Arena arena) except -1 nogil:
        self.rows, self.in_range = rows, True
        self.slots = Slots(0, arena.ints(count), NULL, 0, NULL)
        self.norm = arena.singles(count + BAND, INFINITY)
        self.data = <float*>arena.take(count * self.d * sizeof(float))
        return self.find_middle(count, arena)

    cdef int take_distinct(
        self, const index* rows, index count, Arena arena, Pulse pulse
    ) except -1 nogil:
        """Give twins one slot. Return False if some row lies too far out for float32."""
        cdef double* exact = arena.doubles(2 * self.d)
        cdef index table_size = 2, i
        while table_size < 2 * count:
            table_size *= 2
        cdef int* table = <int*>memset(arena.ints(table_size), -1, table_size * sizeof(int))
        cdef uint64_t* hashes = <uint64_t*>arena.take(count * sizeof(uint64_t))
        self.start(rows, count, arena)
        self.slots.weight, self.slots.twins = arena.filled(count, 1), arena.ints(2 * count)
        for i in range(count):
            pulse.beat(3 * self.d, 0)
            self.points.read(rows[i], exact)
            if not self.is_twin(i, exact, table, table_size, hashes):
                self.round(i, exact, self.slots.count)
                self.slots.count += 1
        return self.in_range

    cdef bint take_all(self, const index* rows, index count, Arena arena, team) except -1:
        """Give each member its own slot, and answer likewise."""
        self.start(rows, count, arena)
        self.slots.count = count
        team.share(partial(self.run_stripe, team), STRIPES)
        return self.in_range

    def run_stripe(self, team, index stripe):
        cdef double[::1] exact = np.empty(self.d)
        cdef Pulse pulse = Pulse(team)
        cdef index n = self.slots.count, i
        with nogil:
            for i in range(stripe * n // STRIPES, (stripe + 1) * n // STRIPES):
                pulse.beat(3 * self.d, 0)
                self.points.read(self.rows[i], &exact[0])
                self.round(i, &exact[0], i)

    cdef inline void round(self, index member, const double* exact, index slot) noexcept nogil:
        cdef float* row = self.row(slot)
        cdef index f
        for f in range(self.d):
            row[f] = <float>((exact[f] - self.centre[f]) * self.scale)
        cdef double norm = squared_norm(row, self.d)
        if not norm < LARGEST_NORM:
            self.in_range = False
        self.norm[slot] = <float>(norm * (1 - self.error / 2) - UNDERFLOW)
        self.slots.member[slot] = member

    cdef int find_middle(self, index count, Arena arena) except -1 nogil:
        """The median of a sample, which no outlier moves, and a scale to match."""
        cdef index d = self.d, k, f
        cdef double* sample = arena.doubles(SAMPLED_ROWS * d)
        cdef double[SAMPLED_ROWS] values
        cdef int exponent
        self.centre = arena.doubles(d)
        for k in range(SAMPLED_ROWS):
            self.points.read(self.rows[(2 * k + 1) * count // (2 * SAMPLED_ROWS)], sample + k * d)
        for f in range(d):
            for k in range(SAMPLED_ROWS):
                values[k] = sample[k * d + f]
            self.centre[f] = median_of(values, SAMPLED_ROWS)
        for k in range(SAMPLED_ROWS):
            values[k] = self.points.gap_between(sample + k * d, self.centre)
        cdef double gap = median_of(values, SAMPLED_ROWS)
        frexp(gap if gap > 0 else values[SAMPLED_ROWS - 1], &exponent)
        self.scale = ldexp(1, -max(exponent, -1000) // 2)
        self.from_values = self.scale * self.scale
        self.to_values = 1 / self.from_values
        return 0

    cdef inline int is_twin(
        self, index member, double* exact, int* table, index size, uint64_t* hashes
    ) except -1 nogil:
        """Count the member with an equal one, or else enter it in the table of slots."""
        cdef uint64_t code = hash_row(exact, self.d)
        cdef index at = code & (size - 1), slot
        while table[at] >= 0:
            slot, at = table[at], (at + 1) & (size - 1)
            if hashes[slot] != code:
                continue
            self.points.read(self.rows[self.slots.member[slot]], exact + self.d)
            if self.points.gap_between(exact, exact + self.d) == 0:
                self.slots.weight[slot] += 1
                self.slots.twins[2 * self.slots.twin_count] = member
                self.slots.twins[2 * self.slots.twin_count + 1] = slot
                self.slots.twin_count += 1
                return True
        table[at], hashes[self.slots.count] = self.slots.count, code
        return False

    cdef inline float* row(self, index slot) noexcept nogil:
        return self.data + slot * self.d

    cdef inline double lower_value(self, float bound) noexcept nogil:
        return greater(bound - 2.0 * FLT_MIN, 0) * self.to_values

    cdef inline float as_bound(self, double value) noexcept nogil:
        """No less than the lower bound of any pair whose value is at most this."""
        return rounded_up(greater(value, 0) * self.from_values + 2.0 * FLT_MIN)

    cdef inline double slack(self, index slot, double bound) noexcept nogil:
        """How far above their lower bound this slot's scaled values can lie. The other row's norm
        is at most twice this row's plus twice the value.
        """
        return self.error * (4 * fabs(self.norm[slot]) + 3 * bound) + 8 * UNDERFLOW


@cython.final
cdef class ExactPairs:
    """One thread's means of finding the distance between two slots from X itself."""

    cdef RoundedRows rounded
    cdef double* held  # the first row of the last pair, then the second
    cdef index slot, count

    def __cinit__(self, RoundedRows rounded):
        self.rounded = rounded

    cdef int start(self, Arena arena) except -1 nogil:
        self.held, self.slot, self.count = arena.doubles(2 * self.rounded.d), -1, 0
        return 0

    cdef double distance(self, index a, index b) except -1 nogil:
        cdef const int* member = self.rounded.slots.member
        cdef double* other = self.held + self.rounded.d
        if a != self.slot:
            self.rounded.points.read(self.rounded.rows[member[a]], self.held)
        self.rounded.points.read(self.rounded.rows[member[b]], other)
        self.slot = a
        self.count += 1
        return self.rounded.points.from_squared(self.rounded.points.gap_between(self.held, other))

    cdef inline double value(self, index a, index b) except -1 nogil:
        cdef double distance = self.distance(a, b)
        return self.rounded.points.to_value(distance)


cdef inline double squared_norm(const float* row, index d) noexcept nogil:
    cdef double[PANEL] totals
    cdef double total = 0
    cdef index f
    cdef int k
    if d >= PANEL:
        fill(totals, PANEL, 0)
        for f in range(0, d & -PANEL, PANEL):
            for k in range(PANEL):
                totals[k] += <double>row[f + k] * row[f + k]
        for k in range(PANEL):
            total += totals[k]
    for f in range(d & -PANEL, d):
        total += <double>row[f] * row[f]
    return total


cdef inline uint64_t hash_row(const double* row, index d) noexcept nogil:
    cdef uint64_t total = 0, bits
    cdef index f
    for f in range(d):
        bits = <uint64_t>to_bits(row[f] + 0.0)  # -0.0 equals 0.0
        bits = ((bits ^ (bits >> 32)) + <uint64_t>f) * SCRAMBLE
        total += (bits ^ (bits >> 32)) * SCRAMBLE
    return total ^ (total >> 32)


cdef double median_of(double* values, int count) noexcept nogil:
    """Sorts a few values, without a branch that depends on them."""
    cdef int i, j
    cdef double held, moving
    for i in range(1, count):
        moving = values[i]
        for j in range(i):
            held = values[j]
            values[j], moving = lesser(held, moving), greater(held, moving)
        values[i] = moving
    return values[count // 2]
