# The spanning tree (step 4) on intervals, whatever finds the neighbours. docs/method.md has the
# glossary, a diagram of a point's states, and why this is the definition's tree.

cdef enum:
    UNSETTLED
    SETTLED
    PLACED
    DROPPED

cdef enum:
    LOG_BLOCK = 64  # turns whose keys share one upper bound


cdef struct Point:
    Value key
    int parent
    int turn   # in the log of placed points
    int state


cdef struct Entrant:
    # What fixes the turn of a point that has its parent.
    Value key
    int slot, member
    bint placed
    int since  # its turn if it was placed, and otherwise its parent's


cdef class IntervalPrim:
    """Subclasses keep the queue and find the edges to offer."""

    cdef Cores cores
    cdef Intervals bounds
    cdef Pulse pulse
    cdef Arena arena
    cdef bint density_ties
    cdef bint settles       # whether every edge within a point's core distance is offered at once
    cdef double step_cost   # rough nanoseconds
    cdef Point* points
    cdef double* ceiling    # the widest gap that may match an unsettled point's key; else -1
    cdef index unsettled, turns
    cdef int* log
    cdef double* log_ceiling

    def __cinit__(self, Cores cores, bint density_ties):
        self.cores, self.pulse, self.arena = cores, cores.pulse, Arena()
        self.density_ties, self.settles, self.step_cost = density_ties, True, 1000

    cdef int prepare(self, const index* rows, double rival_cost) except -1 nogil:
        """Bound the core distances of the members, which are these rows, and set up the queue.

        Return False instead if that promises to cost more than `rival_cost`.
        """
        return False

    cdef int next_due(self, double* level) except -2 nogil:
        """The point that is due first, and its level; or -1 to give up."""
        return -1

    cdef int review(self, int p, double level) except -1 nogil:
        """Try to put off a point that is due by `level`. Return whether anything changed."""
        return False

    cdef int find_rival(self, int p) except -2 nogil:
        """A point that the bounds allow to come before p, which is due first; or -1."""
        return -1

    cdef int tell_apart(self, int p, int rival) except -1 nogil:
        return self.bounds.narrow_wider(self.points[p].key.source, self.points[rival].key.source)

    cdef int offer_edges(self, int p) except -1 nogil:
        """Offer those edges of a point that has just been placed which cannot wait."""
        return 0

    @cython.final
    cdef int start(self) except -1 nogil:
        cdef Slots slots = self.bounds.slots
        cdef index i
        self.points = <Point*>self.arena.take(slots.count * sizeof(Point))
        self.ceiling, self.log = self.arena.doubles(slots.count), self.arena.ints(slots.count)
        self.log_ceiling = self.arena.filled(slots.count // LOG_BLOCK + 1, 0)
        self.unsettled, self.turns = self.cores.points.count - slots.twin_count, 0
        for i in range(slots.count):
            self.points[i] = Point(Value(INFINITY, -1), -1, 0, UNSETTLED)
            self.ceiling[i] = INFINITY if slots.member[i] >= 0 else -1
        return 0

    @cython.final
    cdef int grow(self) except -1 nogil:
        """Give every point its parent, or return False."""
        cdef int p = self.find_root(), rival
        cdef index before
        cdef double level
        self.points[p].key.distance = 0
        self.place(p)
        while self.unsettled:
            p, before = self.next_due(&level), self.unsettled
            if p < 0:
                return False
            if not self.review(p, level):
                rival = self.find_rival(p)
                if rival < 0:
                    self.place(p)
                elif not self.review(rival, self.bounds.most(self.points[p].key)):
                    self.tell_apart(p, rival)
            self.pulse.beat(self.step_cost, 0.5 * (before - self.unsettled))
        return True

    @cython.final
    cdef int find_root(self) except -1 nogil:
        cdef Slots slots = self.bounds.slots
        cdef int root = 0, i
        for i in range(slots.count):
            if slots.member[i] >= 0 and (
                self.bounds.high[i] < self.bounds.high[root] if self.density_ties
                else slots.member[i] == 0
            ):
                root = i
        for i in range(slots.count if self.density_ties else 0):
            if slots.member[i] >= 0 and self.goes_first(i, root):
                root = i
        return root

    @cython.final
    cdef inline int density_order(self, int a, int b) except -2 nogil:
        return self.bounds.compare(core_of(a), core_of(b)) if self.density_ties else 0

    @cython.final
    cdef inline int goes_first(self, int a, int b) except -1 nogil:
        cdef const int* member = self.bounds.slots.member
        return wins_tie(self.density_order(a, b), member[a], member[b])

    @cython.final
    cdef int place(self, int p) except -1 nogil:
        cdef Point* point = self.points + p
        cdef double* ceiling = self.log_ceiling + self.turns // LOG_BLOCK
        self.unsettled -= point.state == UNSETTLED
        point.state, point.turn, self.ceiling[p] = PLACED, self.turns, -1
        self.log[self.turns], ceiling[0] = p, greater(ceiling[0], self.bounds.most(point.key))
        self.turns += 1
        self.bounds.allow_for_a_point()
        return self.offer_edges(p)

    @cython.final
    cdef inline int offer(self, int p, int w, double distance) except -1 nogil:
        """Offer p as a parent to w, at this value. Return whether w has a new key."""
        cdef Point* point = self.points + w
        cdef Value reach = Value(distance, -1)
        cdef int order, larger
        if distance <= greater(self.bounds.high[p], self.bounds.high[w]):
            larger = p if self.bounds.compare(core_of(p), core_of(w)) > 0 else w
            if self.bounds.compare(reach, core_of(larger)) <= 0:
                reach.source = larger
        if reach.source == w and self.settles:
            self.settle(p, w)
            return True
        order = self.bounds.compare(reach, point.key)
        if order == 0 and p != point.parent and self.joins_before(
            self.entrant(p), self.entrant(point.parent)
        ):
            point.parent = p
        if order >= 0:
            return False
        point.key, point.parent = reach, p
        self.ceiling[w] = self.cores.points.widest_gap(self.bounds.most(reach))
        return True

    @cython.final
    cdef inline void settle(self, int p, int w) noexcept nogil:
        self.points[w] = Point(core_of(w), p, 0, SETTLED)
        self.ceiling[w] = -1
        self.unsettled -= 1

    @cython.final
    cdef inline Entrant entrant(self, int p) noexcept nogil:
        cdef Point point = self.points[p]
        cdef bint placed = point.state == PLACED
        cdef int since = point.turn if placed else self.points[point.parent].turn
        return Entrant(point.key, p, self.bounds.slots.member[p], placed, since)

    @cython.final
    cdef inline Point twin_point(self, int p) noexcept nogil:
        """A twin always has its original's key, and so joins later. It shares the parent if that
        settled them both, and otherwise the original settles it.
        """
        cdef int parent = self.points[p].parent if self.points[p].key.source == p else p
        return Point(core_of(p), parent, 0, DROPPED)

    @cython.final
    cdef int joins_before(self, Entrant a, Entrant b) except -1 nogil:
        """A point that was never placed has its turn just before the first placed one, after its
        parent, that it beats.
        """
        cdef int turn = a.since + 1
        if a.since > b.since or (a.since == b.since and b.placed and not a.placed):
            return not self.joins_before(b, a)
        if a.placed:
            return True
        while turn <= b.since:
            if self.log_ceiling[turn // LOG_BLOCK] < self.bounds.low[a.slot]:
                turn = (turn | (LOG_BLOCK - 1)) + 1
            elif self.beats(a, self.entrant(self.log[turn])):
                return True
            else:
                turn += 1
        return not b.placed and self.beats(a, b)

    @cython.final
    cdef inline int beats(self, Entrant a, Entrant b) except -1 nogil:
        cdef int order = self.bounds.compare(a.key, b.key)
        if order:
            return order < 0
        return wins_tie(self.density_order(a.slot, b.slot), a.member, b.member)

    @cython.final
    cdef void export(self, Vertex* tree) noexcept nogil:
        """Describe the tree by members and in the metric's own units, twins included."""
        cdef Slots slots = self.bounds.slots
        cdef index i, slot
        for i in range(slots.count):
            if slots.member[i] >= 0:
                tree[slots.member[i]] = self.vertex(i, self.points[i])
        for i in range(slots.twin_count):
            slot = slots.twins[2 * i + 1]
            tree[slots.twins[2 * i]] = self.vertex(slot, self.twin_point(slot))

    @cython.final
    cdef inline Vertex vertex(self, index slot, Point point) noexcept nogil:
        cdef const int* member = self.bounds.slots.member
        return Vertex(
            self.cores.points.from_value(point.key.distance),
            self.cores.points.from_value(self.bounds.low[slot]),
            self.cores.points.from_value(self.bounds.high[slot]),
            member[point.parent] if point.parent >= 0 else -1,
            member[point.key.source] if point.key.source >= 0 else -1,
        )
