# Intervals that hold the core distances, from a kd-tree, narrowed only when a comparison needs it.
#
# The mean squared distance from x to a cell's points is |x - centroid|^2 + spread. A term of the
# core sum is convex in the squared distance, so its value at that mean bounds the cell's mean term
# from below, and its chord from the box's nearest to its farthest point bounds it from above.
# Everything here is a squared distance, under the Euclidean metric too.

# These tolerances decide only the speed. Each is what one cell may add to the width of a sum.
cdef double LEAF_TOLERANCE = 6e-4     # of a typical sum, when bounded for a whole leaf
cdef double POINT_TOLERANCE = 2e-3    # or for each of its points
cdef double HOPELESS = 30             # times too wide for a leaf to try its points
cdef double NARROWING_TOLERANCE = 1e-3  # of the present width; five times that at first
cdef double ROUNDING = 2.0 ** -42
# Once narrowing has cost this share of summing every pair, every pair is summed.
cdef double NARROWING_BUDGET = 0.2

cdef enum:
    NARROWINGS = 6  # the last one leaves a single value


cdef struct Walk:
    const double* low   # the box of the points whose sums are bounded
    const double* high
    double share, floor  # a cell may add share * floor to the width
    double lower, upper  # on what the cells that were not opened add
    int* near            # the leaves to sum directly
    index near_count, nodes_seen
    double* each         # for a leaf: lower, then upper bounds that differ from point to point


@cython.final
cdef class CoreBounds:
    cdef KDTree tree
    cdef Cores cores
    cdef Pulse pulse
    cdef Power power
    cdef double unit, budget
    cdef Arena arena
    # By cell. A centroid is measured from the low corner, so that an offset costs no digits.
    cdef double* count
    cdef double* centroid
    cdef double* spread
    cdef double* typical  # a leaf's typical core distance, as if twins were skipped
    # By slot
    cdef double* low
    cdef double* high
    cdef uint8_t* narrowed
    cdef int* near

    def __cinit__(self, KDTree tree, Cores cores):
        self.tree, self.cores, self.pulse = tree, cores, cores.pulse
        self.power = make_power(cores.dimension / (1 + (<Coordinates>cores.distances).rooted))

    cdef int bound_all(self, Arena arena) except -1 nogil:
        cdef index cells = self.tree.node_count * PANEL, slots = self.tree.slot_count, slot
        cdef double n = self.tree.size
        self.unit = typical_distance(<Coordinates>self.cores.distances)
        self.budget = NARROWING_BUDGET * n * n / 2
        self.count, self.spread = arena.filled(cells, 0), arena.filled(cells, 0)
        self.centroid, self.typical = arena.filled(cells * self.tree.d, 0), arena.doubles(cells)
        self.low, self.high = arena.doubles(slots), arena.doubles(slots)
        self.narrowed, self.near = <uint8_t*>arena.zeros(slots), arena.ints(cells)
        self.measure_cell(0)
        with gil:
            self.arena = arena
            self.pulse.team.share(self.run_stripe, STRIPES)
        for slot in range(slots):
            if self.high[slot] == INFINITY:
                self.sum_directly(slot)
        return 0

    cdef void measure_cell(self, index cell) noexcept nogil:
        """Find the count, centroid and spread of a cell from those of its points or children."""
        cdef Cell here = self.tree.cells[cell]
        cdef index d = self.tree.d, start = here.start, stop = here.stop, i, f
        cdef const double* weight = self.tree.weight
        cdef const double* places = self.tree.points
        cdef double count = 0, spread = 0, total, corner, gap
        if here.node:
            start = stop = here.node * PANEL
            while self.tree.nodes[here.node].used >> (stop - start):
                self.measure_cell(stop)
                spread += self.count[stop] * self.spread[stop]
                stop += 1
            weight, places = self.count, self.tree.lows
        for i in range(start, stop):
            count += weight[i]
        for f in range(0, d * PANEL, PANEL):
            corner, total = self.tree.low(cell)[f], 0
            for i in range(start, stop):
                total += weight[i] * self.offset(places, i, f, corner, here.node)
            total /= count
            point_at(self.centroid, cell, d)[f] = total
            for i in range(start, stop):
                gap = self.offset(places, i, f, corner, here.node) - total
                spread += weight[i] * gap * gap
        self.count[cell], self.spread[cell] = count, spread / count

    cdef inline double offset(
        self, const double* places, index i, index f, double corner, bint is_cell
    ) noexcept nogil:
        cdef double offset = point_at(places, i, self.tree.d)[f] - corner
        return offset + point_at(self.centroid, i, self.tree.d)[f] if is_cell else offset

    def run_stripe(self, index stripe):
        cdef Pulse pulse = Pulse(self.pulse.team)
        cdef int[::1] near = np.empty(self.tree.node_count * PANEL, np.intc)
        cdef index panels = self.tree.slot_count // PANEL, panel, leaf
        with nogil:
            for panel in range(stripe * panels // STRIPES, (stripe + 1) * panels // STRIPES):
                leaf = self.tree.leaf[panel]
                if self.tree.cells[leaf].start == panel * PANEL:
                    self.bound_leaf(leaf, &near[0], pulse)
        pulse.flush()

    cdef int bound_leaf(self, int leaf, int* near, Pulse pulse) except -1 nogil:
        cdef index start = self.tree.cells[leaf].start, i
        cdef index count = self.tree.cells[leaf].stop - start
        cdef double[LEAF_SIZE + PANEL] sums
        cdef double* low = self.low + start
        cdef double* high = self.high + start
        cdef int64_t mean_bits = 0
        cdef double[2 * LEAF_SIZE] each
        fill(sums, padded(count), 0)
        fill(each, 2 * LEAF_SIZE, 0)
        for i in range(0, count, 2):
            self.add_leaves(start + i, 2, &leaf, 1, True, sums + i)
        for i in range(count):
            mean_bits += to_bits(sums[i]) >> 6
        cdef Walk walk = Walk(
            self.tree.low(leaf), self.tree.high(leaf), LEAF_TOLERANCE,
            from_bits((mean_bits // count) << 6), 0, 0, near, 0, 0, &each[0],
        )
        self.walk(ROOT, leaf, &walk)
        for i in range(0, count, 2):
            self.add_leaves(start + i, 2, near, walk.near_count, False, sums + i)
        mean_bits = 0
        for i in range(count):
            self.enclose(
                sums[i] + walk.lower + each[i], sums[i] + walk.upper + each[LEAF_SIZE + i],
                low + i, high + i,
            )
            mean_bits += to_bits(low[i]) >> 6
            if self.tree.weight[start + i] > 1 and not self.cores.skip_duplicates:
                low[i] = high[i] = 0
        for i in range(count, padded(count)):
            low[i] = high[i] = 0
        self.typical[leaf] = from_bits((mean_bits // count) << 6)
        return pulse.beat(count * walk.near_count * LEAF_SIZE, self.count[leaf] / 2)

    cdef inline void enclose(
        self, double lower, double upper, double* low, double* high
    ) noexcept nogil:
        """From bounds on a sum to bounds on the core distance."""
        cdef double exponent = self.power.exponent, others = self.tree.size - 1
        if not (1e-250 < lower and upper < 1e250):
            low[0], high[0] = 0, INFINITY
            return
        low[0] = self.unit * inverse_root(upper / others, exponent)
        if exponent >= 1 and upper < 1.1 * lower:
            high[0] = low[0] * (1 + (upper / lower - 1) / exponent)  # Bernoulli's inequality
        else:
            high[0] = self.unit * inverse_root(lower / others, exponent)
        low[0] *= 1 - ROUNDING
        high[0] *= 1 + ROUNDING

    cdef void walk(self, index node, index own_leaf, Walk* walk) noexcept nogil:
        """Bound the cells that are far enough away, and list the other leaves."""
        cdef vec lower[PARTS]
        cdef vec upper[PARTS]
        cdef vec width, zero = splat(0)
        cdef unsigned wide = 0, hopeless = 0
        cdef index cell
        cdef int h
        walk.nodes_seen += 1
        for h in range(PARTS):
            self.bound_terms(
                walk.low, walk.high, node * PANEL + h * LANES, False, lower + h, upper + h
            )
        walk.floor = greater(walk.floor, lesser(panel_max(lower), 1e250))
        cdef vec tolerance = splat(walk.share * walk.floor)
        for h in range(PARTS):
            width = vmin(upper[h] - lower[h], splat(INFINITY))
            wide |= at_most(tolerance, width) << (h * LANES)
            hopeless |= at_most(tolerance * splat(HOPELESS), width) << (h * LANES)
            lower[h] = if_below(width, tolerance, lower[h], zero)
            upper[h] = if_below(width, tolerance, upper[h], zero)
        walk.lower += panel_sum(lower)
        walk.upper += panel_sum(upper)
        wide &= self.tree.nodes[node].used
        while wide:
            h = lowest_bit(wide)
            wide &= wide - 1
            cell = node * PANEL + h
            if walk.each and not hopeless >> h & 1 and self.bound_for_each(cell, own_leaf, walk):
                continue
            if self.tree.cells[cell].node:
                self.walk(self.tree.cells[cell].node, own_leaf, walk)
            elif cell != own_leaf:
                walk.near[walk.near_count] = cell
                walk.near_count += 1

    cdef inline bint bound_for_each(self, index cell, index leaf, Walk* walk) noexcept nogil:
        """Try to bound a cell for each point of a leaf, which is tighter than for its box."""
        cdef index start = self.tree.cells[leaf].start, k
        cdef index vectors = padded(self.tree.cells[leaf].stop - start) // LANES
        cdef vec lower[LEAF_SIZE]
        cdef vec upper[LEAF_SIZE]
        cdef const double* points
        for k in range(vectors):
            points = self.tree.point(start + k * LANES)
            self.bound_terms(points, points, cell, True, lower + k, upper + k)
            if at_most(splat(POINT_TOLERANCE * walk.floor), upper[k] - lower[k]):
                return False
        for k in range(vectors):
            add_to(walk.each + k * LANES, lower[k])
            add_to(walk.each + LEAF_SIZE + k * LANES, upper[k])
        return True

    cdef inline void bound_terms(
        self, const double* low, const double* high, index cell, bint points_in_lanes,
        vec* lower, vec* upper,
    ) noexcept nogil:
        """Bound what a cell adds to a sum: one cell for a vector of points, or a vector of cells
        for any point of one box.
        """
        cdef bint cells_in_lanes = not points_in_lanes
        cdef index d = self.tree.d, f
        cdef vec values[3]
        cdef vec zero = splat(0), near = zero, far = zero, start, stop, corner, end, centroid, gap
        cdef vec least = lanes_or_one(self.spread + cell, cells_in_lanes), most = least
        cdef vec count = lanes_or_one(self.count + cell, cells_in_lanes)
        for f in range(0, d * PANEL, PANEL):
            start = lanes_or_one(low + f, points_in_lanes)
            stop = lanes_or_one(high + f, points_in_lanes)
            corner = lanes_or_one(self.tree.low(cell) + f, cells_in_lanes)
            end = lanes_or_one(self.tree.high(cell) + f, cells_in_lanes)
            centroid = lanes_or_one(point_at(self.centroid, cell, d) + f, cells_in_lanes)
            gap = vmax(vmax(corner - stop, start - end), zero)
            near = multiply_add(gap, gap, near)
            gap = vmax(stop - corner, end - start)
            far = multiply_add(gap, gap, far)
            start, stop = start - corner - centroid, stop - corner - centroid
            gap = start if points_in_lanes else vmax(vmax(start, -stop), zero)
            least = multiply_add(gap, gap, least)
            gap = start if points_in_lanes else vmax(stop, -start)
            most = multiply_add(gap, gap, most)
        values[0], values[1], values[2] = most, far, near
        for f in range(3):
            values[f] = splat(self.unit) / values[f]
        raise_whole(values, 3, self.power)
        gap = vmax(vmin((far - least) / (far - near), splat(1)), zero)
        upper[0] = count * (values[1] + gap * (values[2] - values[1]))
        # A cell that may hold the point itself has no bounds; its upper one is infinite or NaN.
        lower[0] = if_below(zero, near, count * values[0], zero)

    cdef inline void add_leaves(
        self, index slot, int count, const int* leaves, index leaf_count, bint own, double* sums
    ) noexcept nogil:
        """Add these leaves' terms to the sums of `count` adjacent slots."""
        cdef index d = self.tree.d, k, j
        cdef const double* points = self.tree.points
        cdef const double* weight = self.tree.weight if self.tree.twin_count else NULL
        cdef const double* source = point_at(points, slot, d)
        cdef const Cell* leaf
        cdef Power power = self.power
        cdef vec unit = splat(self.unit), zero = splat(0)
        cdef vec terms[4 * PARTS]
        cdef vec totals[4 * PARTS]
        cdef int s, h
        for s in range(count):
            set_panel(totals + s * PARTS, 0)
        for k in range(leaf_count):
            leaf = self.tree.cells + leaves[k]
            for j in range(leaf.start, leaf.stop, PANEL):
                sum_squares(source, count, points + j * d, d, True, terms)
                for h in range(count * PARTS):
                    terms[h] = if_below(zero, terms[h], unit / terms[h], zero) if own else (
                        unit / terms[h]
                    )
                raise_whole(terms, count * PARTS, power)
                if weight:
                    for h in range(count * PARTS):
                        terms[h] = terms[h] * load(weight + j + h % PARTS * LANES)
                for h in range(count * PARTS):
                    totals[h] = totals[h] + terms[h]
        for s in range(count):
            sums[s] += panel_sum(totals + s * PARTS)

    cdef int narrow(self, index slot) except -1 nogil:
        """Shrink an interval that is not yet a single value."""
        cdef double low = self.low[slot], high = self.high[slot], total = 0
        cdef double share = min(high / low - 1, 1) * NARROWING_TOLERANCE
        if not self.narrowed[slot]:
            share *= 5
        cdef int leaf = self.tree.leaf[slot // PANEL]
        self.narrowed[slot] += 1
        cdef bint last = share < 1e-13 or self.narrowed[slot] == NARROWINGS
        cdef Walk walk = Walk(
            self.tree.point(slot), self.tree.point(slot), 1e-17 if last else share,
            (self.tree.size - 1) * pow(self.unit / high, self.power.exponent), 0, 0,
            self.near, 0, 0, NULL,
        )
        self.walk(ROOT, leaf, &walk)
        self.add_leaves(slot, 1, &leaf, 1, True, &total)
        self.add_leaves(slot, 1, walk.near, walk.near_count, False, &total)
        self.enclose(total + walk.lower, total + walk.upper, &low, &high)
        if high == INFINITY:
            return self.sum_directly(slot)
        if last:
            self.fix(slot, (low + high) / 2)
        else:
            self.low[slot] = greater(self.low[slot], low)
            self.high[slot] = lesser(self.high[slot], high)
        # Last walks are the mark of a lattice, so they hasten the end of the budget.
        return self.spend((30 * walk.near_count + 70 * walk.nodes_seen) * (4 if last else 1))

    cdef inline void fix(self, index slot, double core) noexcept nogil:
        # Staying inside the interval keeps every earlier comparison true.
        self.low[slot] = self.high[slot] = lesser(greater(core, self.low[slot]), self.high[slot])

    cdef inline double squared(self, double core) noexcept nogil:
        return core * core if (<Coordinates>self.cores.distances).rooted else core

    cdef int sum_directly(self, index slot) except -1 nogil:
        self.fix(slot, self.squared(self.cores.of_one(self.tree.member[slot])))
        return self.spend(4 * self.tree.size)

    cdef int spend(self, double pairs) except -1 nogil:
        cdef index slot
        cdef double* core
        self.pulse.beat(pairs, 0)
        self.budget -= pairs
        if self.budget < 0:
            core = self.arena.doubles(self.tree.size)
            self.cores.of_all(core)
            for slot in range(self.tree.slot_count):
                if self.tree.member[slot] >= 0:
                    self.fix(slot, self.squared(core[self.tree.member[slot]]))
        return 0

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
            self.narrow(a.source if a_high - a_low > b_high - b_low else b.source)

    cdef inline double least(self, Value value) noexcept nogil:
        return value.distance if value.source < 0 else self.low[value.source]

    cdef inline double most(self, Value value) noexcept nogil:
        return value.distance if value.source < 0 else self.high[value.source]


cdef struct Value:
    # The core distance of the slot `source`; if that is -1, a plain distance.
    double distance
    int source


cdef inline Value core_of(int slot) noexcept nogil:
    return Value(0, slot)
