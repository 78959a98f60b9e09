# Intervals that hold the core distances, from walks down the kd-tree. A walk bounds the cells that
# are far enough away and sums the other leaves term by term. Each has a unit of its own, near the
# gap to a nearest point, so that its sum stays in range.

# These tolerances decide only the speed. Each is what one cell may add to the width of a sum.
cdef double LEAF_TOLERANCE = 1e-4       # of a typical sum, when bounded for a whole leaf
cdef double POINT_TOLERANCE = 8e-4      # or for each of its points
cdef double MASS_TOLERANCE = 3e-6       # and what one nearby point may add
cdef double NARROWING_TOLERANCE = 1e-3  # of the present width
cdef double FIRST_NARROWING = 5         # times that
cdef double DOMINANT = 1000             # an own leaf that adds this many times the rest
cdef double FINEST_TOLERANCE = 1e-13    # below this, narrowing goes all the way
cdef double EXACT_TOLERANCE = 1e-17
# The series for an arc is too long by 0.015 chord^6 at most. A leaf's least factor is below 1 by
# chord^2 / 12 times an exponent of 1/2 or more, or 97% of that down to LEAST_CHORD_FACTOR. That
# leaves a term short by less than this multiple of its cube.
cdef double CHORD_SERIES_ERROR = 120
cdef double LEAST_CHORD_FACTOR = 0.95

cdef enum:
    NARROWINGS = 6  # the last one leaves a single value
    SAMPLED_LEAVES = 24
    ROWS_WORTH_SHARING = 2000
    NODE_PAIRS = 70  # a node costs a walk as much as this many pairs
    ARC_PAIRS = 30   # and an arc by the haversine formula
    # Last walks are the mark of a lattice, so they hasten the end of the budget.
    LAST_WALK_WEIGHT = 4


cdef inline double tree_point_cost(
    index d, double nodes, double masses, bint rooted
) noexcept nogil:
    """Rough nanoseconds, fitted to the counts of a leaf's walk in 1 to 50 features."""
    cdef double searching = d * (2.5 * nodes + (0.035 + 0.006 * min(d, 20)) * masses)
    # Far cells weigh more under a rooted metric, so narrowing opens ever more of them.
    return 120 + 55 * d + searching * (1 + rooted * nodes / 400)


cdef struct Walk:
    const double* low    # the box of the points whose sums are bounded
    const double* high
    index own_leaf
    double unit
    double share, floor  # a cell may add share * floor to the width
    double lower, upper  # on what has been added, but for `sums`
    index nodes_seen, masses
    LeafSums* sums       # for a whole leaf
    index slot           # or for one point; with neither, the walk only counts


@cython.final
cdef class CoreBounds(Intervals):
    cdef KDTree tree
    cdef Moments moments
    cdef double safe_ratio  # of an interval's ends, up to which the high one can set a unit
    cdef double* typical    # by leaf: its typical core distance, as if twins were skipped
    cdef uint8_t* narrowed  # by slot: how often

    def __init__(self, *_):
        self.tree, self.moments = KDTree(True), Moments()
        self.safe_ratio = lesser(2, pow(1e6, 1 / self.power.exponent))
        self.moments.tree, self.moments.power = self.tree, self.power
        self.moments.sphere = self.points if self.points.curved else None

    cdef int survey(self) except -1 nogil:
        self.start(Slots(
            self.tree.slot_count, self.tree.member, self.tree.weight, self.tree.twin_count,
            self.tree.twins,
        ))
        return self.moments.measure(self.arena)

    cdef double forecast(self) except -1 nogil:
        """Rough nanoseconds for the whole engine, from the walks of a few leaves."""
        cdef index panels = self.tree.slot_count // PANEL, sample
        cdef double nodes = 0, masses = 0
        cdef LeafSums sums
        cdef Walk walk
        for sample in range(SAMPLED_LEAVES):
            walk = self.start_leaf(
                self.tree.leaf[(2 * sample + 1) * panels // (2 * SAMPLED_LEAVES)], &sums
            )
            walk.sums = NULL
            self.walk(&walk)
            nodes += walk.nodes_seen
            masses += walk.masses
        return (self.tree.size - self.tree.twin_count) * tree_point_cost(
            self.tree.d, nodes / SAMPLED_LEAVES, masses / SAMPLED_LEAVES, self.points.rooted
        )

    cdef int bound_all(self) except -1 nogil:
        self.typical = self.arena.doubles(self.tree.node_count * PANEL)
        self.narrowed = <uint8_t*>self.arena.zeros(self.tree.slot_count)
        if self.tree.size < ROWS_WORTH_SHARING:
            self.bound_leaves(0, self.tree.slot_count // PANEL, self.pulse)
        else:
            with gil:
                self.pulse.team.share(self.run_stripe, STRIPES)
        return self.bound_the_rest()

    def run_stripe(self, index stripe):
        cdef Pulse pulse = Pulse(self.pulse.team)
        cdef index panels = self.tree.slot_count // PANEL
        with nogil:
            self.bound_leaves(stripe * panels // STRIPES, (stripe + 1) * panels // STRIPES, pulse)
        pulse.flush()

    cdef int bound_leaves(self, index first_panel, index stop_panel, Pulse pulse) except -1 nogil:
        cdef index panel, leaf, masses
        cdef LeafSums sums
        for panel in range(first_panel, stop_panel):
            leaf = self.tree.leaf[panel]
            if self.tree.cells[leaf].start == panel * PANEL:
                masses = self.bound_leaf(leaf, &sums)
                pulse.beat(masses * sums.d * 2, self.moments.count[leaf] / 2)
        return 0

    cdef Walk start_leaf(self, index leaf, LeafSums* sums) noexcept nogil:
        cdef double size = 2 * self.moments.radius[leaf] * sqrt(self.tree.d), unit = 1
        cdef Cell own = self.tree.cells[leaf]
        if own.stop - own.start == 1:
            size = sqrt(self.nearest_gap(ROOT, own.start, DBL_MAX))
        size = greater(size, sqrt(DBL_MIN))
        sums.d = self.tree.d
        start_sums(sums, self.tree, leaf, size)
        if sums.count > 1:
            unit = <float>typical_nearest(sums)
        sums.negligible = <float>(MASS_TOLERANCE * self.strictness)
        sums.form = make_terms(self.power, unit, self.least_ratio)
        return Walk(
            self.tree.low(leaf), self.tree.high(leaf), leaf, unit * size * size,
            LEAF_TOLERANCE * self.strictness, 1, 0, 0, 0, 0, sums, -1,
        )

    cdef index bound_leaf(self, index leaf, LeafSums* sums) noexcept nogil:
        """Return the number of masses."""
        cdef Walk walk = self.start_leaf(leaf, sums)
        cdef index start = self.tree.cells[leaf].start, bounded = 0, i
        cdef double* low = self.low + start
        cdef double* high = self.high + start
        cdef float[LEAF_SIZE] own_lower, own_upper
        cdef double lower, upper
        cdef int64_t bits = 0
        add_points(sums, self.tree, leaf, self.least_factor(1 / (sums.scale * sums.scale)), 1)
        sum_masses(sums, True)
        memcpy(own_lower, sums.lower, sizeof(own_lower))
        memcpy(own_upper, sums.upper, sizeof(own_upper))
        clear_sums(sums)
        self.walk(&walk)
        sum_masses(sums, False)
        # A place is rounded twice over the leaf's size. The rest is relative: the gap's sum and the
        # power, and then the total, whose error the root divides.
        cdef double blur = 2 * SINGLE / sums.scale + self.points.blur
        cdef double error = SINGLE * (
            self.tree.d + 12 + term_roundings(self.power)
            + (sums.additions + 16) / self.power.exponent
        )
        cdef double raised = 2 * self.least_term * sums.weight_summed
        for i in range(sums.count):
            lower, upper = sums.lower[i] + walk.lower - raised, sums.upper[i] + walk.upper
            if own_upper[i] > DOMINANT * upper and not self.points.curved:
                self.enclose_pair(start + i, &walk, lower, upper, error, blur)
            else:
                lower, upper = lower + own_lower[i], upper + own_upper[i]
                self.enclose(walk.unit, lower, upper, error, blur, low + i, high + i)
            bits += to_bits(low[i]) // LEAF_SIZE
            bounded += low[i] > 0
            if self.has_collapsed(start + i):
                low[i] = high[i] = 0
        for i in range(sums.count, padded(sums.count)):
            low[i] = high[i] = 0
        self.typical[leaf] = from_bits(bits // bounded * LEAF_SIZE) if bounded else 0
        return walk.masses

    cdef inline void enclose_pair(
        self, index slot, const Walk* walk, double lower, double upper, double error, double blur
    ) noexcept nogil:
        """Two close points have all but equal sums, which float32 would not tell apart. So their
        leaf is summed in float64; the bounds and errors given are those of the other leaves.
        """
        cdef double exponent = self.power.exponent
        cdef double own = self.leaf_total(walk.own_leaf, slot, walk.unit, False)
        error = with_blur(error, blur, walk.unit * inverse_root(upper, exponent))
        cdef double kept = greater(1 - error * greater(exponent, 1), 0)  # Bernoulli's inequality
        self.enclose(
            walk.unit, own + greater(lower, 0) * kept, own + upper / kept, 0, 0,
            self.low + slot, self.high + slot,
        )

    cdef inline double least_factor(self, double gap) noexcept nogil:
        """Below which a term's share of the term for its gap does not fall, up to this gap."""
        cdef double[LANES] stretch
        if not self.points.curved:
            return 1
        store(stretch, self.moments.sphere.stretch(splat(gap), True))
        return pow(stretch[0], -self.power.exponent)

    cdef inline void walk(self, Walk* walk) noexcept nogil:
        cdef int whole_tree = 0
        self.open_cells(&whole_tree, 1, walk)

    cdef void open_cells(self, const int* cells, index count, Walk* walk) noexcept nogil:
        """Deal with the children of up to 8 cells. Those of one need not wait for another's."""
        cdef Shares[PANEL] shares
        cdef int[PANEL] nodes
        # Lanes are numbered through all the cells.
        cdef int[PANEL * PANEL + PANEL] to_open, leaves, masses
        cdef index open_count = 0, leaf_count = 0, mass_count = 0, i, cell
        cdef vec lower[PARTS]
        cdef vec upper[PARTS]
        cdef vec least, most, width, zero = splat(0)
        cdef unsigned wide, as_mass
        cdef int h, lane
        walk.nodes_seen += count
        set_panel(lower, 0)
        for i in range(count):
            nodes[i] = self.tree.cells[cells[i]].node
            if walk.slot < 0:
                self.moments.bound(walk.low, walk.high, nodes[i], walk.unit, shares + i)
            else:
                self.moments.bound(walk.low, NULL, nodes[i], walk.unit, shares + i)
            for h in range(PARTS):
                lower[h] = vmax(load(shares[i].lower + h * LANES), lower[h])
        walk.floor = greater(walk.floor, lesser(panel_max(lower), LARGEST_SUM))
        cdef vec tolerance = splat(walk.share * walk.floor)
        cdef double mass_tolerance = POINT_TOLERANCE * self.strictness * walk.floor
        set_panel(lower, 0)
        set_panel(upper, 0)
        for i in range(count):
            wide = 0
            for h in range(PARTS):
                least, most = load(shares[i].lower + h * LANES), load(shares[i].upper + h * LANES)
                width = vmin(most - least, splat(INFINITY))
                wide |= at_most(tolerance, width) << (h * LANES)
                lower[h] = lower[h] + if_below(width, tolerance, least, zero)
                upper[h] = upper[h] + if_below(width, tolerance, most, zero)
            wide &= self.tree.nodes[nodes[i]].used
            as_mass = wide & lanes_at_most(shares[i].width, mass_tolerance if walk.slot < 0 else -1)
            mass_count += list_bits(as_mass, i * PANEL, masses + mass_count)
            wide ^= as_mass
            open_count += list_bits(
                wide & self.tree.nodes[nodes[i]].split, nodes[i] * PANEL, to_open + open_count
            )
            leaf_count += list_bits(
                wide & ~self.tree.nodes[nodes[i]].split, i * PANEL, leaves + leaf_count
            )
        walk.lower += panel_sum(lower)
        walk.upper += panel_sum(upper)
        walk.masses += mass_count
        for h in range(mass_count if walk.sums else 0):
            i, lane = masses[h] // PANEL, masses[h] % PANEL
            add_cell(
                walk.sums, self.moments, nodes[i] * PANEL + lane, shares[i].least_weight[lane],
                shares[i].most_weight[lane],
            )
        for h in range(leaf_count):
            i, lane = leaves[h] // PANEL, leaves[h] % PANEL
            cell = nodes[i] * PANEL + lane
            if cell != walk.own_leaf:
                self.open_leaf(
                    cell, shares[i].least_factor[lane], shares[i].most_factor[lane], walk
                )
        for i in range(0, open_count, PANEL):
            self.open_cells(to_open + i, min(PANEL, open_count - i), walk)

    cdef inline void open_leaf(
        self, index leaf, double least_factor, double most_factor, Walk* walk
    ) noexcept nogil:
        cdef double total, error
        cdef bint by_chord
        cdef index count = self.tree.cells[leaf].stop - self.tree.cells[leaf].start
        walk.masses += count
        if walk.sums:
            add_points(walk.sums, self.tree, leaf, least_factor, most_factor)
            if walk.sums.masses >= MASSES:
                sum_masses(walk.sums, False)
        elif walk.slot >= 0:
            # Arcs follow from their chords, if the walk does not mind the series' error.
            by_chord = self.points.curved and walk.share > EXACT_TOLERANCE and (
                least_factor > LEAST_CHORD_FACTOR
            )
            total = self.leaf_total(leaf, walk.slot, walk.unit, by_chord)
            error = total * CHORD_SERIES_ERROR * (1 - least_factor) ** 3 if by_chord else 0
            if error > walk.share * walk.floor:
                by_chord, error = False, 0
                total = self.leaf_total(leaf, walk.slot, walk.unit, False)
            walk.masses += ARC_PAIRS * count * (self.points.curved and not by_chord)
            walk.lower += total
            walk.upper += total + error

    cdef inline double leaf_total(
        self, index leaf, index slot, double unit, bint by_chord
    ) noexcept nogil:
        """What a leaf adds to one point's sum, in float64."""
        if self.tree.d == 2 and self.power.whole == 2:  # the commonest case, without loops
            return self.sum_panels(leaf, slot, unit, False, 2, square())
        return self.sum_panels(leaf, slot, unit, by_chord, self.tree.d, self.power)

    cdef inline double sum_panels(
        self, index leaf, index slot, double unit, bint by_chord, index d, Power power
    ) noexcept nogil:
        cdef const double* point = self.tree.point(slot)
        cdef index j
        cdef vec terms[PARTS]
        cdef vec totals[PARTS]
        cdef vec zero = splat(0)
        cdef int h
        set_panel(totals, 0)
        for j in range(self.tree.cells[leaf].start, self.tree.cells[leaf].stop, PANEL):
            if d == 3 and self.points.curved and not by_chord:
                self.panel_values(slot, j, terms)
            else:
                squared_distances(point, 1, self.tree.points + j * d, d, terms)
            for h in range(PARTS):
                if by_chord:
                    terms[h] = terms[h] * self.moments.sphere.stretch(terms[h], True)
                terms[h] = if_below(zero, terms[h], splat(unit) / terms[h], zero)
            raise_whole(terms, PARTS, power)
            for h in range(PARTS):
                totals[h] = totals[h] + terms[h] * load(self.tree.weight + j + h * LANES)
        return panel_sum(totals)

    cdef inline void panel_values(self, index slot, index first, vec* out) noexcept nogil:
        """The squared distances from a slot to a panel of them."""
        cdef const int* member = self.tree.member
        cdef double[PANEL] arcs
        cdef int k
        if not self.points.curved:
            squared_distances(self.tree.point(slot), 1, self.tree.point(first), self.tree.d, out)
            return
        for k in range(PANEL):
            arcs[k] = 0 if member[first + k] < 0 else self.points.distance(
                0, member[slot], member[first + k]
            )
        for k in range(PARTS):
            out[k] = load(arcs + k * LANES) * load(arcs + k * LANES)

    cdef double nearest_gap(self, index node, index slot, double nearest) noexcept nogil:
        """The least squared distance above 0 from a slot to those below a node, or `nearest`."""
        cdef const double* point = self.tree.point(slot)
        cdef vec vectors[PARTS]
        cdef double[PANEL] gaps
        cdef unsigned mask = self.tree.nodes[node].used
        cdef Cell cell
        cdef index j
        cdef int lane, h
        self.tree.child_distances(node, point, point, vectors)
        store_block(vectors, 1, False, gaps, 0)
        while mask:
            lane = nearest_lane(gaps, mask)
            cell = self.tree.cells[node * PANEL + lane]
            if cell.node:
                nearest = self.nearest_gap(cell.node, slot, nearest)
            for j in range(cell.start, cell.start if cell.node else cell.stop, PANEL):
                self.panel_values(slot, j, vectors)
                for h in range(PARTS):
                    vectors[h] = if_below(splat(0), vectors[h], vectors[h], splat(INFINITY))
                nearest = lesser(nearest, panel_min(vectors))
            mask &= lanes_at_most(gaps, nearest) & ~(1 << lane)
        return nearest

    cdef int narrow(self, index slot) except -1 nogil:
        cdef double low = self.low[slot], high = self.high[slot]
        cdef double share = (high / low - 1 if high < 2 * low else 1) * NARROWING_TOLERANCE
        if not self.narrowed[slot]:
            share *= FIRST_NARROWING
        self.narrowed[slot] += 1
        cdef bint last = share < FINEST_TOLERANCE or self.narrowed[slot] == NARROWINGS
        cdef double unit = high / self.root_of_n, floor = 1
        if last or not high < low * self.safe_ratio:
            unit = self.nearest_gap(ROOT, slot, DBL_MAX)
            if unit == DBL_MAX:
                return self.sum_directly(slot)
            floor = greater(1, pow(unit * self.root_of_n / high, self.power.exponent))
        cdef Walk walk = Walk(
            self.tree.point(slot), self.tree.point(slot), -1, unit,
            EXACT_TOLERANCE if last else share, floor, 0, 0, 0, 0, NULL, slot,
        )
        self.walk(&walk)
        if last:
            # As the dense engine finishes a sum, so that two points that are all to each other tie.
            unit = sqrt(unit) if self.points.rooted else unit
            self.fix(slot, self.cores.from_sum(unit, walk.lower))
        else:
            self.enclose(unit, walk.lower, walk.upper, 0, self.points.blur, &low, &high)
            self.tighten(slot, low, high)
        cdef double pairs = walk.masses + NODE_PAIRS * walk.nodes_seen
        if self.points.curved:  # where the budget is in arcs
            pairs /= ARC_PAIRS
        return self.spend(pairs * (LAST_WALK_WEIGHT if last else 1))
