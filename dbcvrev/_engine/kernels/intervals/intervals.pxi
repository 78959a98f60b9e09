# Core distances known only as intervals, which are narrowed when a comparison needs it.

from dbcvrev._engine.grids import grid_sums

# Every bound is widened by this share, which covers the float64 rounding behind it.
cdef double ROUNDING = 2.0 ** -42
cdef double MOST_ERROR = 0.25  # up to which errors add as their first-order terms, doubled
cdef double NARROW_SUM = 1.1   # a ratio of bounds up to which one root serves both
# Narrowing may cost this share of summing every pair, and the rest as points are placed. Beyond
# that, every pair is summed.
cdef double NARROWING_BUDGET = 0.1
# Summing one point's row costs this many times as much a pair as summing all at once.
cdef double LONE_ROW_COST = 3
# Once narrowing has cost this many pairs for each point, they may be on a grid.
cdef double PAIRS_BEFORE_GRID = 500

cdef enum:
    MOST_GRID_FEATURES = 4


cdef struct Value:
    # The core distance of the slot `source`; if that is -1, the value of a plain distance.
    double distance
    int source


cdef inline Value core_of(int slot) noexcept nogil:
    return Value(0, slot)


cdef inline double with_blur(double error, double blur, double nearest) noexcept nogil:
    """The relative error of squares, none below `nearest`, whose roots are off by `blur` too."""
    return error + ROUNDING + 4 * blur / sqrt(nearest)


cdef struct Slots:
    # Where an engine keeps the members. Equal points share the slot of the earliest.
    index count
    int* member     # in each slot; -1 for padding
    double* weight  # how many members share it
    index twin_count
    int* twins      # member, slot, member, slot, ...


cdef class Intervals:
    """Holds each slot's core distance, as a value, between `low` and `high`."""

    cdef Cores cores
    cdef Coordinates points
    cdef Pulse pulse
    cdef Arena arena
    cdef Power power        # of a value in the core sum
    cdef float least_ratio  # to which float32 sums raise smaller ones, ...
    cdef double least_term  # ... and its power
    cdef double strictness  # scales the tolerances of the first bounds
    cdef Slots slots
    cdef double root_of_n   # a core distance over the unit, where the sum is 1
    cdef double budget      # in pairs
    cdef double until_grid  # likewise
    cdef double* low
    cdef double* high
    cdef double* all_cores  # by member, if every pair has been summed

    def __cinit__(self, Cores cores, Arena arena):
        self.cores, self.points, self.pulse, self.arena = cores, cores.points, cores.pulse, arena
        self.power = make_power(cores.dimension / (1 + self.points.rooted))
        self.least_ratio = <float>pow(LEAST_TERM, 1 / greater(self.power.exponent, 1))
        self.least_term = pow(self.least_ratio, self.power.exponent)

    @cython.final
    cdef int start(self, Slots slots) except -1 nogil:
        cdef double n = self.points.count
        self.slots, self.all_cores = slots, NULL
        self.budget = NARROWING_BUDGET * n * n / 2
        self.until_grid = PAIRS_BEFORE_GRID * n
        if self.points.curved or self.points.d > MOST_GRID_FEATURES:
            self.until_grid = INFINITY
        self.root_of_n = pow(n - 1, 1 / self.power.exponent)
        self.low, self.high = self.arena.doubles(slots.count), self.arena.doubles(slots.count)
        return 0

    @cython.final
    cdef inline bint has_collapsed(self, index slot) noexcept nogil:
        return self.slots.weight[slot] > 1 and not self.cores.skip_duplicates

    @cython.final
    cdef inline void enclose(
        self, double unit, double lower, double upper, double error, double blur,
        double* low, double* high,
    ) noexcept nogil:
        """From bounds on a sum to bounds on the core distance.

        The squares in the sum may be off by the share `error`, and their roots by `blur` besides.
        """
        cdef double exponent = self.power.exponent, nearest
        low[0], high[0] = 0, INFINITY
        if not (LEAST_SUM < lower and upper < LARGEST_SUM):
            return
        nearest = unit * inverse_root(upper, exponent)  # no square in the sum is smaller
        error = with_blur(error, blur, nearest)
        if not error < MOST_ERROR:
            return
        low[0] = nearest * self.root_of_n
        if exponent >= 1 and upper < NARROW_SUM * lower:
            high[0] = low[0] * (1 + (upper / lower - 1) / exponent)  # Bernoulli's inequality
        else:
            high[0] = unit * inverse_root(lower, exponent) * self.root_of_n
        low[0] *= 1 - error
        high[0] *= 1 + error

    cdef int narrow(self, index slot) except -1 nogil:
        """Shrink an interval that is not yet a single value."""
        return self.sum_directly(slot)

    @cython.final
    cdef int narrow_all(self, double share) except -1 nogil:
        """Until no interval is wider than this share of its values."""
        cdef index slot
        for slot in range(self.slots.count):
            self.allow_for_a_point()
            while not self.high[slot] <= self.low[slot] * (1 + share):
                self.narrow(slot)
        return 0

    @cython.final
    cdef inline void tighten(self, index slot, double low, double high) noexcept nogil:
        self.low[slot] = lesser(greater(low, self.low[slot]), self.high[slot])
        self.high[slot] = greater(lesser(high, self.high[slot]), self.low[slot])

    @cython.final
    cdef inline void fix(self, index slot, double core) noexcept nogil:
        # Staying inside the interval keeps every earlier comparison true.
        core = lesser(greater(self.points.to_value(core), self.low[slot]), self.high[slot])
        self.low[slot] = self.high[slot] = core

    @cython.final
    cdef int sum_directly(self, index slot) except -1 nogil:
        self.fix(slot, self.cores.of_one(self.slots.member[slot]))
        return self.spend(LONE_ROW_COST * self.points.count)

    @cython.final
    cdef int spend(self, double pairs) except -1 nogil:
        cdef index slot
        self.pulse.beat(pairs, 0)
        self.budget -= pairs
        self.until_grid -= pairs
        if self.until_grid < 0:
            self.sum_on_grid()
        if self.budget < 0 and not self.all_cores:
            self.all_cores = self.arena.doubles(self.points.count)
            self.cores.of_all(self.all_cores)
            for slot in range(self.slots.count):
                if self.slots.member[slot] >= 0:
                    self.fix(slot, self.all_cores[self.slots.member[slot]])
        return 0

    @cython.final
    cdef int sum_on_grid(self) except -1 with gil:
        cdef index n = self.points.count, d = self.points.d, slot
        self.until_grid = INFINITY
        panels = np.asarray(<double[:padded(n) // PANEL, :d, :PANEL]>self.points.panels)
        found = grid_sums(panels.swapaxes(1, 2).reshape(-1, d)[:n], self.power.exponent)
        if found is None:
            return 0
        cdef double unit = self.points.from_squared(found[0])
        cdef const double[::1] sums = found[1]
        for slot in range(self.slots.count):
            if self.slots.member[slot] >= 0 and sums[self.slots.member[slot]] > 0:
                self.fix(slot, self.cores.from_sum(unit, sums[self.slots.member[slot]]))
        self.budget = greater(self.budget, 0)
        return 0

    @cython.final
    cdef inline void allow_for_a_point(self) noexcept nogil:
        self.budget += (1 - NARROWING_BUDGET) * self.points.count / 2

    @cython.final
    cdef int bound_the_rest(self) except -1 nogil:
        """Give an upper bound to the slots that have none."""
        cdef index slot
        for slot in range(self.slots.count):
            while self.high[slot] == INFINITY:
                self.narrow(slot)
        return 0

    @cython.final
    cdef inline int compare(self, Value a, Value b) except -2 nogil:
        """-1, 0 or 1, as `a` is below, equal to or above `b`."""
        cdef double a_low, a_high, b_low, b_high
        if a.source == b.source and a.source >= 0:
            return 0
        while True:
            a_low, a_high = self.least(a), self.most(a)
            b_low, b_high = self.least(b), self.most(b)
            if a_high < b_low or b_high < a_low:
                return -1 if a_high < b_low else 1
            if a_low == a_high and b_low == b_high:
                return 0
            self.narrow_wider(a.source, b.source)

    @cython.final
    cdef int narrow_wider(self, int a, int b) except -1 nogil:
        """Either may be -1, for a plain distance."""
        if a < 0 or (b >= 0 and self.high[b] - self.low[b] > self.high[a] - self.low[a]):
            a = b
        return self.narrow(a)

    @cython.final
    cdef inline double least(self, Value value) noexcept nogil:
        return value.distance if value.source < 0 else self.low[value.source]

    @cython.final
    cdef inline double most(self, Value value) noexcept nogil:
        return value.distance if value.source < 0 else self.high[value.source]
