# Core distances for many features, from one product over all pairs.
#
# Each slot lists the slots whose bound is below its *horizon*, which falls whenever the list fills.
# All others add to its *far sum*, whose unit is the horizon. Only the nearest few are computed.

cdef enum:
    LIST_ROOM = 128
    FEWEST_KEPT = 56  # when a full list is cut
    MOST_KEPT = 80
    SAMPLED_LISTS = 8

cdef double FAR_BITS = 30     # smaller terms of a far sum are only counted
cdef double FIRST_BITS = 20   # listed terms down to this are exact from the start,
cdef double SECOND_BITS = 60  # and down to this once narrowed


@cython.final
cdef class NeighbourLists(Intervals):
    cdef RoundedRows rounded
    cdef Workshop workshop
    cdef ExactPairs exact
    cdef index block, blocks, round
    cdef float far_ratio    # to the horizon, beyond which a term is only counted
    # By slot
    cdef float* weights
    cdef float* horizon
    cdef double* far
    cdef int* length
    cdef float* bounds      # LIST_ROOM each
    cdef int* neighbours
    cdef uint8_t* narrowed

    cdef int can_tell_neighbours_apart(self) except -1 nogil:
        """Whether the bounds leave most of a few slots with few candidates for their nearest."""
        cdef index n = self.slots.count, stride = banded(n), d = self.rounded.d, slot, k, j
        cdef float* sample = self.arena.singles(SAMPLED_LISTS * d, 0)
        cdef float* row = <float*>self.arena.take(SAMPLED_LISTS * stride * sizeof(float))
        cdef int crowded = 0, crowd
        cdef double least
        for k in range(SAMPLED_LISTS):
            slot = (2 * k + 1) * n // (2 * SAMPLED_LISTS)
            memcpy(sample + k * d, self.rounded.row(slot), d * sizeof(float))
        multiply(sample, SAMPLED_LISTS, self.rounded.data, n, d, row)
        for k in range(SAMPLED_LISTS):
            slot, least, crowd = (2 * k + 1) * n // (2 * SAMPLED_LISTS), INFINITY, 0
            for j in range(n):
                row[j] = self.rounded.norm[slot] + self.rounded.norm[j] - 2 * row[j]
                least = least if j == slot else lesser(least, greater(row[j], 0))
            least += self.rounded.slack(slot, least)
            for j in range(n):
                crowd += row[j] <= least
            crowded += crowd > FEWEST_KEPT // 2
            row += stride
        return crowded < 2

    cdef int bound_all(self) except -1 nogil:
        cdef index n = self.slots.count, i
        self.weights = self.arena.singles(banded(n), 0)
        self.horizon = self.arena.singles(banded(n), 0)
        self.far, self.length = self.arena.filled(n, 0), <int*>self.arena.zeros(n * sizeof(int))
        self.bounds = <float*>self.arena.take(n * LIST_ROOM * sizeof(float))
        self.neighbours = self.arena.ints(n * LIST_ROOM)
        self.narrowed = <uint8_t*>self.arena.zeros(n)
        for i in range(n):
            self.weights[i], self.horizon[i] = <float>self.slots.weight[i], INFINITY
        self.far_ratio = <float>pow(2, FAR_BITS / self.power.exponent)
        # A multiple of four blocks, so that the rounds divide evenly between two threads.
        self.block = banded((n - 1) // (4 * ((n - 1) // (4 * BLOCK) + 1)) + 1)
        self.blocks = (n - 1) // self.block + 1
        with gil:
            self.workshop = Workshop(self.rounded, self.pulse.team)
            # No block is met twice in a round, so each list is filled in one order on any threads.
            for self.round in range(self.blocks):
                self.pulse.team.share(self.run_tile, self.blocks)
            self.pulse.team.share(self.run_stripe, STRIPES)
        return self.bound_the_rest()

    def run_tile(self, index task):
        cdef index other = (self.round + self.blocks - task) % self.blocks, n = self.slots.count
        cdef index top = task * self.block, left = other * self.block
        if other < task:
            return
        cdef Products products = self.workshop.lend()
        with one_blas_thread(), nogil:
            products.point_at(&products.left, top, min(self.block, n - top))
            products.point_at(&products.right, left, min(self.block, n - left))
            products.multiply()
            self.list_near(products, top, left)
            self.add_far(products, top, left)
        products.pulse.rows += self.points.count / <double>(self.blocks * (self.blocks + 1))
        self.workshop.take_back(products)

    cdef void list_near(self, Products products, index top, index left) noexcept nogil:
        cdef index rows = products.left.count, columns = products.right.count, i, j, k
        cdef unsigned own, other, every = (1 << FLANES) - 1
        cdef uint64_t for_row, for_columns
        cdef float* row
        cdef fvec bound, horizon
        for i in range(rows):
            row = products.bounds(i)
            if top == left:
                row[i] = INFINITY
            for j in range(0, columns, 4 * BAND):
                for_row = for_columns = 0
                horizon = fsplat(self.horizon[top + i])
                for k in range(min(4 * BAND, banded(columns) - j) // FLANES):
                    bound = fload(row + j + k * FLANES)
                    own = f_at_most(horizon, bound)
                    other = f_at_most(fload(self.horizon + left + j + k * FLANES), bound)
                    for_row |= <uint64_t>(own ^ every) << (k * FLANES)
                    for_columns |= <uint64_t>(other ^ every) << (k * FLANES)
                while for_row:
                    k = j + lowest_bit(for_row)
                    for_row &= for_row - 1
                    self.admit(top + i, left + k, row[k], left)
                while for_columns and top != left:
                    k = j + lowest_bit(for_columns)
                    for_columns &= for_columns - 1
                    self.admit(left + k, top + i, row[k], top)

    cdef inline void admit(self, index slot, index other, float bound, index block) noexcept nogil:
        cdef index at = slot * LIST_ROOM + self.length[slot]
        self.bounds[at], self.neighbours[at] = bound, other
        self.length[slot] += bound < self.horizon[slot]
        if self.length[slot] == LIST_ROOM:
            self.cut(slot, block)

    cdef void cut(self, index slot, index block) noexcept nogil:
        """Lower a horizon. Slots of the block in hand will be added to the far sum with it."""
        cdef float* bounds = self.bounds + slot * LIST_ROOM
        cdef int* neighbours = self.neighbours + slot * LIST_ROOM
        cdef float horizon = middle_bound(bounds)
        cdef index kept = 0, k
        self.far[slot] *= pow(<double>horizon / self.horizon[slot], self.power.exponent)
        self.far[slot] += self.listed_from(slot, horizon, block, self.block)
        for k in range(LIST_ROOM):
            bounds[kept], neighbours[kept] = bounds[k], neighbours[k]
            kept += bounds[k] < horizon
        self.length[slot], self.horizon[slot] = kept, horizon

    cdef double listed_from(
        self, index slot, float least, index skipped, size_t skip_count
    ) noexcept nogil:
        """The terms of a list's bounds from `least` up, in that unit, but for a range of slots."""
        cdef float* bounds = self.bounds + slot * LIST_ROOM
        cdef const int* neighbours = self.neighbours + slot * LIST_ROOM
        cdef index length = self.length[slot], k
        cdef float[LIST_ROOM] weights
        cdef fvec total = fsplat(0)
        for k in range(length):
            weights[k] = self.weights[neighbours[k]]
            weights[k] *= <size_t>(neighbours[k] - skipped) >= skip_count
        for k in range(length, banded(length)):
            bounds[k], weights[k] = INFINITY, 0
        for k in range(banded(length) // FLANES):
            total = f_multiply_add(
                self.far_terms(fload(bounds + k * FLANES), fsplat(least)),
                fload(weights + k * FLANES), total,
            )
        return lane_sum(total)

    cdef inline fvec far_terms(self, fvec bounds, fvec horizon) noexcept nogil:
        cdef fvec terms = f_max(f_min(fsplat(1), horizon / bounds), fsplat(self.least_ratio))
        if self.power.halved:
            terms = terms * over_root(fsplat(1), terms)
        multiply_up(&terms, 1, self.power)
        return f_if_below(bounds, horizon, fsplat(0), terms)

    cdef void add_far(self, Products products, index top, index left) noexcept nogil:
        cdef index columns = products.right.count, i, j, k
        cdef float[BLOCK] totals
        cdef float[BLOCK] limits
        cdef const float* row
        cdef fvec total, horizon, limit, bounds
        for j in range(banded(columns)):
            totals[j], limits[j] = 0, self.horizon[left + j] * self.far_ratio if top != left else 0
        for i in range(top, top + products.left.count):
            row, total, horizon = products.products(i - top), fsplat(0), fsplat(self.horizon[i])
            limit = horizon * fsplat(self.far_ratio)
            for k in range(banded(columns) // FLANES):
                j = k * FLANES
                bounds = fload(row + j)
                if not f_at_most(bounds, f_max(limit, fload(limits + j))):
                    continue
                total = f_multiply_add(
                    self.far_terms(bounds, horizon), fload(self.weights + left + j), total
                )
                fstore(totals + j, f_multiply_add(
                    self.far_terms(bounds, fload(self.horizon + left + j)),
                    fsplat(self.weights[i]), fload(totals + j),
                ))
            self.far[i] += lane_sum(total)
        for j in range(columns if top != left else 0):
            self.far[left + j] += totals[j]

    def run_stripe(self, index stripe):
        cdef Products products = self.workshop.lend()
        cdef index n = self.slots.count, slot
        with nogil:
            for slot in range(stripe * n // STRIPES, (stripe + 1) * n // STRIPES):
                self.low[slot], self.high[slot] = 0, 0 if self.has_collapsed(slot) else INFINITY
                if self.high[slot]:
                    self.sum_list(slot, FIRST_BITS, products.exact)
                products.pulse.beat(30 * self.rounded.d, 0)
        self.workshop.take_back(products)

    cdef int sum_list(self, index slot, double bits, ExactPairs exact) except -1 nogil:
        """Narrow an interval by computing the listed terms down to `bits` below the largest."""
        cdef const float* bounds = self.bounds + slot * LIST_ROOM
        cdef const int* neighbours = self.neighbours + slot * LIST_ROOM
        cdef double exponent = self.power.exponent, horizon = self.horizon[slot]
        cdef double[LIST_ROOM] distances
        cdef double total = 0, term, low, high
        cdef index first = 0, k
        if not self.length[slot] or horizon <= UNDERFLOW:
            return 0
        for k in range(self.length[slot]):
            first = k if bounds[k] < bounds[first] else first
        cdef double nearest = exact.distance(slot, neighbours[first])
        cdef float beyond = <float>lesser(horizon, UNDERFLOW + self.rounded.as_bound(
            self.points.to_value(nearest) * pow(2, bits / exponent)
        ))
        distances[first] = nearest
        for k in range(self.length[slot]):
            if bounds[k] < beyond and k != first:
                distances[k] = exact.distance(slot, neighbours[k])
                nearest = lesser(nearest, distances[k])
        if nearest == 0 or not bounds[first] < beyond:
            return 0
        for k in range(self.length[slot]):
            if bounds[k] < beyond:
                term = pow(nearest / distances[k], self.cores.dimension)
                total += self.weights[neighbours[k]] * term

        # The rest, in the unit `beyond`. Its bounds fall short by the slack, and float32 rounds
        # each ratio, its power and a block's additions.
        cdef double shrink = pow(beyond / horizon, exponent) if horizon < INFINITY else 0
        cdef double rest = self.listed_from(slot, beyond, 0, 0) + self.far[slot] * shrink
        cdef double uncounted = self.points.count * (
            2 * self.least_term + pow(2, 1 - FAR_BITS) * shrink
        )
        cdef double unit = self.points.to_value(nearest), ratio = unit * self.rounded.from_values
        cdef double error = SINGLE * (term_roundings(self.power) + 2 * BLOCK / exponent)
        cdef double most = (rest + uncounted) * pow(ratio / beyond * (1 + error), exponent)
        cdef double least = greater(rest - uncounted, 0) * pow(
            ratio / (beyond + self.rounded.slack(slot, beyond)) * (1 - error), exponent
        )
        if most - least <= total * DBL_EPSILON * lesser(exponent, 16):
            self.fix(slot, self.cores.from_sum(nearest, total + least))
            return 0
        self.enclose(unit, total + least, total + most, 0, 0, &low, &high)
        self.tighten(slot, low, high)
        return 0

    cdef int narrow(self, index slot) except -1 nogil:
        if self.narrowed[slot]:
            return self.sum_directly(slot)
        self.narrowed[slot] = True
        self.sum_list(slot, SECOND_BITS, self.exact)
        return self.pulse.beat(100 * self.rounded.d, 0)


cdef float middle_bound(const float* bounds) noexcept nogil:
    """One of a full list's bounds, with about half below it; with fewer if many are equal."""
    cdef float too_low = 0, too_high = INFINITY, count
    cdef fvec below
    cdef int i, k
    for i in range(LIST_ROOM):
        if too_low < bounds[i] < too_high:
            below = fsplat(0)
            for k in range(LIST_ROOM // FLANES):
                below = below + f_if_below(
                    fload(bounds + k * FLANES), fsplat(bounds[i]), fsplat(1), fsplat(0)
                )
            count = lane_sum(below)
            if count > MOST_KEPT:
                too_high = bounds[i]
            elif count < FEWEST_KEPT:
                too_low = bounds[i]
            else:
                return bounds[i]
    return too_low
