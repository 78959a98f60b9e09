# The spanning tree (step 4) for few features that fill their space, by scans in float32.
#
# A point that is due is scanned against the unsettled ones, and offered at once where the edge may
# weigh a core distance. Of its other edges, each unsettled point keeps only a lower bound on the
# shortest, and looks for that edge itself if the level ever gets there.

# A gap in float32, less this share and the slot's `allowance`, is a lower bound on the value.
cdef double SCAN_ERROR = 2.0 ** -11


@cython.final
cdef class ScanPrim(QueuedPrim):
    cdef PairSums sums
    cdef int* position    # of each unsettled slot
    cdef float* absent    # by slot: 0 once the point has joined or been dropped, else infinity
    # By position; beyond the unsettled points, nothing is ever found.
    cdef int* scanned_slot
    cdef index scanned
    cdef float* bands
    cdef float* allowance  # negative
    cdef float* reach      # up to which an edge may weigh the point's core distance
    cdef float* nearest    # bounds the edges that were put off
    cdef float least_nearest
    # The points that the last scan found, and for whom; -1 once that is out of date.
    cdef Ranked* takers  # each with an upper bound on its value
    cdef index taker_count
    cdef int giver

    def __init__(self, *_):
        self.bounds = self.sums = PairSums(self.cores, self.arena)
        self.sums.rounded = self.rounded

    cdef int prepare(self, const index* rows, double rival_cost) except -1 nogil:
        if not (self.take_rows(rows) and self.sums.choose_unit()):
            return False
        self.sums.bound_all()
        self.start_queue()
        cdef index n = self.rounded.slots.count, size = banded(n), d = self.rounded.d, i
        self.position, self.scanned_slot = self.arena.ints(n), self.arena.ints(n)
        self.takers = <Ranked*>self.arena.take(n * sizeof(Ranked))
        self.bands = <float*>self.arena.take(size * d * sizeof(float))
        self.allowance, self.reach = self.arena.singles(size, INFINITY), self.arena.singles(size, 0)
        self.nearest = self.arena.singles(size, INFINITY)
        self.absent = self.arena.singles(size, INFINITY)
        memcpy(self.bands, self.sums.bands, size * d * sizeof(float))
        for i in range(n):
            self.position[i] = self.scanned_slot[i] = i
            self.allowance[i] = self.allowance_of(i)
            self.reach[i] = self.scan_limit(self.bounds.high[i])
        self.scanned, self.giver, self.least_nearest = n, -1, INFINITY
        self.step_cost = 100 + n * self.cores.points.pair_cost / 4
        return True

    cdef inline float allowance_of(self, index slot) noexcept nogil:
        # Twice a distance times the blur is at most e * gap + blur^2 / e, for any e.
        return -rounded_up(self.sums.blur(slot) * self.sums.blur(slot) * 4 / SCAN_ERROR)

    cdef inline float scan_limit(self, double value) noexcept nogil:
        return self.rounded.as_bound(value * (1 + SCAN_ERROR))

    cdef int next_due(self, double* level) except -2 nogil:
        cdef double most
        cdef int p
        while True:
            p = QueuedPrim.next_due(self, level)
            most = self.bounds.most(self.points[p].key) if p >= 0 else INFINITY
            if self.least_nearest == INFINITY or self.least_nearest > self.scan_limit(most):
                return p
            self.catch_up()

    cdef int review(self, int p, double level) except -1 nogil:
        if self.refresh(p):
            return True
        if self.points[p].state != SETTLED:
            return False
        if self.giver != p:
            self.scan(p)
        if self.taker_count:
            return False
        self.points[p].state, self.absent[p] = DROPPED, 0
        self.set_due(p, INFINITY)
        return True

    cdef int offer_edges(self, int p) except -1 nogil:
        cdef index k
        cdef int w
        self.set_due(p, INFINITY)
        self.absent[p] = 0
        if self.position[p] >= 0:
            self.retire(p)
        if self.giver != p:
            self.scan(p)
        self.giver = -1
        for k in range(self.taker_count):
            w = self.takers[k].member
            if greater(self.takers[k].value, self.bounds.high[p]) <= self.bounds.low[w]:
                self.settle(p, w)
                self.set_due(w, self.bounds.low[w])
            else:
                self.offer_exactly(p, w)
            if self.points[w].state == SETTLED:
                self.retire(w)
        return 0

    cdef void scan(self, int p) noexcept nogil:
        cdef index d = self.rounded.d, count = 0, j, k
        cdef const float* point = band_at(self.sums.bands, p, d)
        cdef const float* bands = self.bands
        cdef const float* allowance = self.allowance
        cdef const float* reach = self.reach
        cdef float* nearest = self.nearest
        cdef fvec own_reach = fsplat(self.scan_limit(self.bounds.high[p]))
        cdef fvec least = fsplat(INFINITY), limit
        cdef fvec gaps[FPARTS]
        cdef float[BAND] found
        cdef double most
        cdef unsigned takers
        cdef int h
        for j in range(0, self.scanned, BAND):
            for h in range(FPARTS):
                gaps[h] = fload(allowance + j + h * FLANES)
            add_band_squares(point, 1, bands + j * d, 1, d, gaps)
            takers = 0
            for h in range(FPARTS):
                k = j + h * FLANES
                fstore(found + h * FLANES, gaps[h])
                limit = f_max(fload(reach + k), own_reach)
                takers |= f_at_most(gaps[h], limit) << (h * FLANES)
                gaps[h] = f_if_below(limit, gaps[h], gaps[h], fsplat(INFINITY))
                gaps[h] = f_min(gaps[h], fload(nearest + k))
                fstore(nearest + k, gaps[h])
                least = f_min(gaps[h], least)
            while takers:
                k = j + lowest_bit(takers)
                takers &= takers - 1
                if k < self.scanned:
                    most = (found[k - j] - 3.0 * allowance[k]) * (1 + SCAN_ERROR)
                    self.takers[count] = Ranked(most * self.rounded.to_values, self.scanned_slot[k])
                    count += 1
        self.giver, self.taker_count, self.least_nearest = p, count, least_lane(least)

    cdef inline void retire(self, int w) noexcept nogil:
        """Take a point out of the scans."""
        cdef index at = self.position[w], last = self.scanned - 1, d = self.rounded.d, f
        cdef float* hole = band_at(self.bands, at, d)
        cdef const float* moved = band_at(self.bands, last, d)
        for f in range(0, d * BAND, BAND):
            hole[f] = moved[f]
        self.allowance[at], self.allowance[last] = self.allowance[last], INFINITY
        self.nearest[at], self.nearest[last] = self.nearest[last], INFINITY
        self.reach[at], self.scanned_slot[at] = self.reach[last], self.scanned_slot[last]
        self.position[self.scanned_slot[at]] = at
        self.position[w], self.scanned = -1, last

    cdef int catch_up(self) except -1 nogil:
        """Offer the edges that were put off to the point with the least bound, if it is still
        unsettled, and find the next least.
        """
        cdef unsigned lanes
        cdef index j
        for j in range(0, self.scanned, BAND):
            lanes = band_at_most(self.nearest + j, self.least_nearest)
            if lanes:
                self.nearest[j + lowest_bit(lanes)], self.giver = INFINITY, -1
                self.gather_offers(self.scanned_slot[j + lowest_bit(lanes)])
                break
        self.least_nearest = least_single(self.nearest, self.scanned)
        return 0

    cdef int gather_offers(self, int w) except -1 nogil:
        cdef index d = self.rounded.d, n = self.rounded.slots.count, j, p
        cdef const float* bands = self.sums.bands
        cdef fvec allowance = fsplat(self.allowance_of(w))
        cdef float limit = self.scan_limit(self.ceiling[w])
        cdef fvec gaps[FPARTS]
        cdef unsigned lanes
        cdef int h
        for j in range(0, n, BAND):
            for h in range(FPARTS):
                gaps[h] = allowance + fload(self.absent + j + h * FLANES)
            add_band_squares(band_at(bands, w, d), 1, bands + j * d, 1, d, gaps)
            lanes = 0
            for h in range(FPARTS):
                lanes |= f_at_most(gaps[h], fsplat(limit)) << (h * FLANES)
            while lanes:
                p = j + lowest_bit(lanes)
                lanes &= lanes - 1
                if self.absent[p] == 0:
                    self.offer_exactly(p, w)
                    limit = self.scan_limit(self.ceiling[w])
        return self.pulse.beat(n * self.cores.points.pair_cost, 0)
