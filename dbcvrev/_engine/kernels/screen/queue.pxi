# Prim's queue for the engines that have no kd-tree: a tournament with 8 entries to a match.

cdef enum:
    MOST_ROUNDS = 12


cdef class QueuedPrim(IntervalPrim):
    """Points take their places in the order of the tie rule, so the first among equals wins."""

    cdef RoundedRows rounded
    cdef ExactPairs exact
    cdef int rounds
    cdef double* due[MOST_ROUNDS]  # by place, then each panel's least, and so on up to one value
    cdef int* slot_at
    cdef int* place_of
    cdef uint64_t* order_key       # by place, under density ties

    def __cinit__(self, *_):
        self.rounded = RoundedRows(self.cores.points)
        self.exact = ExactPairs(self.rounded)

    @cython.final
    cdef int take_rows(self, const index* rows) except -1 nogil:
        self.arena.reset(0)
        if not self.rounded.take_distinct(rows, self.cores.points.count, self.arena, self.pulse):
            return False
        self.exact.start(self.arena)
        self.bounds.start(self.rounded.slots)
        return True

    @cython.final
    cdef int start_queue(self) except -1 nogil:
        cdef index count = self.rounded.slots.count, size = padded(count), i
        self.start()
        self.slot_at, self.place_of = self.arena.ints(count), self.arena.ints(count)
        for i in range(count):
            self.slot_at[i] = i
        if self.density_ties:
            self.order_by_density()
        for i in range(count):
            self.place_of[self.slot_at[i]] = i
        self.rounds = 0
        while True:
            self.due[self.rounds] = self.arena.filled(padded(size), INFINITY)
            if size == 1:
                return 0
            self.rounds, size = self.rounds + 1, padded(size) // PANEL

    @cython.final
    cdef int order_by_density(self) except -1 with gil:
        """By the intervals' low ends, and single values after intervals with the same one."""
        cdef index count = self.rounded.slots.count, i
        cdef uint64_t[::1] keys = np.empty(count, np.uint64)
        for i in range(count):
            keys[i] = 2 * <uint64_t>to_bits(self.bounds.low[i])
            keys[i] += self.bounds.low[i] == self.bounds.high[i]
        cdef const index[::1] order = np.argsort(keys, kind="stable")
        self.order_key = <uint64_t*>self.arena.take((count + 1) * sizeof(uint64_t))
        for i in range(count):
            self.slot_at[i], self.order_key[i] = order[i], keys[order[i]]
        self.order_key[count] = -1
        return 0

    @cython.final
    cdef int first_by_density(self, index at, double level) except -1 nogil:
        """The order of the places holds only where intervals do not overlap."""
        cdef int p = self.slot_at[at]
        if self.order_key[at] & 1 or self.points[p].state >= PLACED:
            return p
        cdef uint64_t last_key = 2 * <uint64_t>to_bits(self.bounds.high[p]) + 1
        while self.order_key[at + 1] <= last_key:
            at += 1
            if self.due[0][at] == level and self.goes_first(self.slot_at[at], p):
                p = self.slot_at[at]
        return p

    @cython.final
    cdef inline double due_of(self, int p) noexcept nogil:
        return self.due[0][self.place_of[p]]

    @cython.final
    cdef inline void set_due(self, int p, double level) noexcept nogil:
        cdef index at = self.place_of[p]
        cdef double before
        cdef int round
        for round in range(self.rounds + 1):
            before, self.due[round][at] = self.due[round][at], level
            if round == self.rounds:
                return
            at //= PANEL
            if level >= self.due[round + 1][at]:
                if before > self.due[round + 1][at]:
                    return
                level = least_of(self.due[round] + at * PANEL, PANEL)

    @cython.final
    cdef inline int offer_exactly(self, int p, int w) except -1 nogil:
        if self.offer(p, w, self.exact.value(p, w)):
            self.set_due(w, self.bounds.least(self.points[w].key))
        return 0

    @cython.final
    cdef inline bint refresh(self, int p) noexcept nogil:
        """Move a point back if its key has been narrowed since it was queued."""
        cdef double level = self.bounds.least(self.points[p].key)
        if self.due_of(p) >= level:
            return False
        self.set_due(p, level)
        return True

    cdef int next_due(self, double* level) except -2 nogil:
        cdef index at = 0
        cdef int round
        level[0] = self.due[self.rounds][0]
        if level[0] == INFINITY:
            return -1
        for round in range(self.rounds - 1, -1, -1):
            at = at * PANEL + lowest_bit(lanes_at_most(self.due[round] + at * PANEL, level[0]))
        return self.first_by_density(at, level[0]) if self.density_ties else self.slot_at[at]

    cdef int find_rival(self, int p) except -2 nogil:
        cdef double level = self.bounds.most(self.points[p].key)
        return -1 if level == self.due_of(p) else self.rival_below(self.rounds - 1, 0, p, level)

    @cython.final
    cdef int rival_below(self, int round, index first, int p, double level) noexcept nogil:
        cdef unsigned lanes = lanes_at_most(self.due[round] + first, level)
        cdef index at
        cdef int q
        while lanes:
            at = first + lowest_bit(lanes)
            lanes &= lanes - 1
            q = self.rival_below(round - 1, at * PANEL, p, level) if round else self.slot_at[at]
            # A point with p's very key would have been due first, had it won the tie.
            if q >= 0 and (
                self.points[q].state >= PLACED
                or self.points[q].key.source != self.points[p].key.source
            ):
                return q
        return -1
