# Searches a kd-tree for 8 of a cluster's points at a time.

cdef enum:
    SAMPLED_CLUSTERS = 9
    COARSE_STEP = 32  # panels
    COORDINATES_WORTH_STRIPES = 30000

# Rough nanoseconds for a cell that a query looks into.
cdef double CELL_COST = 15, FEATURE_COST = 3


cdef struct Query:
    # A panel of one cluster's points, with their core distances.
    double* points
    double* low
    double* high
    double core[PANEL]
    int slots[PANEL]
    double least_core
    index start, stop  # the cluster's members
    index cells_seen
    Pair best     # by slots; its reach is kept only on a sphere
    double limit  # its reach as a gap, as are the core distances


@cython.final
cdef class TreeSeparation(Separation):
    cdef KDTree tree
    cdef Coordinates points
    cdef double* slot_core
    cdef double* cell_core  # the least in each cell
    cdef int* slots         # each cluster's, in the tree's order
    cdef int stripes

    cdef bint prepare(self, double rival_cost) except -1:
        cdef Arena scratch = Arena()
        cdef Pulse pulse = Pulse(self.team)
        cdef index slot, cell, member, node
        self.tree, self.points = KDTree(False), self.distances
        self.select_members()
        with nogil:
            self.tree.build(self.points, scratch, pulse)
        cdef index* placed = <index*>self.arena.take(self.cluster_count * sizeof(index))
        memcpy(placed, self.starts, self.cluster_count * sizeof(index))
        self.slots = self.arena.ints(self.tree.size)
        self.slot_core = self.arena.filled(self.tree.slot_count, INFINITY)
        self.cell_core = self.arena.filled(self.tree.node_count * PANEL, INFINITY)
        for slot in range(self.tree.slot_count):
            member, cell = self.tree.member[slot], self.tree.leaf[slot // PANEL]
            if member >= 0:
                self.slots[placed[self.cluster[member]]] = slot
                placed[self.cluster[member]] += 1
                self.slot_core[slot] = self.as_gap(self.core[member])
                self.cell_core[cell] = lesser(self.cell_core[cell], self.slot_core[slot])
        for node in range(self.tree.node_count - 1, 0, -1):
            self.cell_core[self.tree.nodes[node].cell] = least_of(
                self.cell_core + node * PANEL, PANEL
            )
        return self.is_cheaper(rival_cost)

    cdef bint is_cheaper(self, double rival_cost) except -1:
        """Search a few clusters, each within its share of the cost, and see if most rows finish."""
        cdef Arena arena = Arena()
        cdef Pulse pulse = Pulse(self.team)
        cdef Query query = new_query(self.tree.d, arena)
        cdef index samples = min(SAMPLED_CLUSTERS, self.cluster_count), balance = 0, k, c, size
        cdef index last = -1
        if rival_cost == INFINITY:
            return True
        with nogil:
            for k in range(samples):
                c = self.cluster[(2 * k + 1) * self.tree.size // (2 * samples)]
                size = self.starts[c + 1] - self.starts[c]
                if c != last:
                    self.search_cluster(c, &query, rival_cost * size / self.tree.size, pulse)
                balance, last = balance + (1 if self.closest[c].own >= 0 else -1), c
        return balance >= 0

    cdef inline double as_gap(self, double distance) noexcept nogil:
        return self.points.widest_gap(self.points.to_value(distance))

    cdef set_core(self, index member, double core):
        cdef index k = self.starts[self.cluster[member]]
        while self.tree.member[self.slots[k]] != member:
            k += 1
        self.core[member], self.slot_core[self.slots[k]] = core, self.as_gap(core)

    cdef bint search(self) except -1:
        cdef bint large = self.tree.size * self.tree.d > COORDINATES_WORTH_STRIPES
        self.stripes = min(self.cluster_count, STRIPES) if large else 1
        self.team.share(self.run_stripe, self.stripes)
        cdef double blurred = self.points.blur / (1 - SHRINK)
        # Chords that are mostly rounding may have hidden a closer pair.
        return not any([0 < self.closest[c].reach < blurred for c in range(self.cluster_count)])

    def run_stripe(self, index stripe):
        cdef Arena arena = Arena()
        cdef Pulse pulse = Pulse(self.team)
        cdef Query query = new_query(self.tree.d, arena)
        cdef index c = stripe
        with nogil:
            while c < self.cluster_count:
                if self.closest[c].own < 0:
                    self.search_cluster(c, &query, INFINITY, pulse)
                c += self.stripes

    cdef int search_cluster(
        self, index c, Query* query, double nanoseconds, Pulse pulse
    ) except -1 nogil:
        """Leave the cluster unsearched if it takes more than about this long."""
        cdef index first
        cdef int sweep
        query.start, query.stop = self.starts[c], self.starts[c + 1]
        query.best, query.limit = Pair(INFINITY, -1, -1), INFINITY
        # A coarse sweep first, or a cluster that nears another in order would improve at each step.
        for sweep in range(2):
            for first in range(query.start, query.stop, PANEL):
                if ((first - query.start) % (COARSE_STEP * PANEL) != 0) == sweep:
                    self.load_query(first, query)
                    self.search_node(ROOT, query)
                    pulse.beat(100 * query.cells_seen * self.tree.d, 0)
                    nanoseconds -= query.cells_seen * (CELL_COST + FEATURE_COST * self.tree.d)
                    if nanoseconds < 0:
                        return 0
        if query.best.own >= 0:
            self.closest[c] = Pair(
                self.reach(query.best.own, query.best.other), self.tree.member[query.best.own],
                self.tree.member[query.best.other],
            )
        return 0

    cdef inline void load_query(self, index first, Query* query) noexcept nogil:
        cdef index slot, f
        cdef double unused
        cdef int k
        for k in range(PANEL):
            slot = self.slots[min(first + k, query.stop - 1)]
            query.core[k], query.slots[k] = self.slot_core[slot], slot
            for f in range(0, self.tree.d * PANEL, PANEL):
                query.points[f + k] = self.tree.point(slot)[f]
        for f in range(0, self.tree.d * PANEL, PANEL):
            summarise(query.points + f, PANEL, query.low + f, query.high + f, &unused)
        query.least_core, query.cells_seen = least_of(query.core, PANEL), 0

    cdef void search_node(self, index node, Query* query) noexcept nogil:
        cdef vec vectors[PARTS]
        cdef double[PANEL] bounds
        cdef index cell
        cdef int h, lane
        self.tree.child_distances(node, query.low, query.high, vectors)
        for h in range(PARTS):
            vectors[h] = vmax(vectors[h], load(self.cell_core + node * PANEL + h * LANES))
        store_block(vectors, 1, False, bounds, 0)
        cdef unsigned mask = lanes_at_most(bounds, query.limit) & self.tree.nodes[node].used
        while mask:
            lane = nearest_lane(bounds, mask)
            mask ^= 1 << lane
            cell = node * PANEL + lane
            if greater(bounds[lane], query.least_core) >= query.limit:
                return
            if self.tree.lies_within(cell, query.start, query.stop):
                continue
            query.cells_seen += 1
            box_distances(
                self.tree.low(cell), self.tree.high(cell), query.points, query.points,
                self.tree.d, vectors,
            )
            if not improves(vectors, query):
                continue
            if self.tree.cells[cell].node:
                self.search_node(self.tree.cells[cell].node, query)
            else:
                self.search_leaf(cell, query)

    cdef inline void search_leaf(self, index leaf, Query* query) noexcept nogil:
        cdef vec vectors[4 * PARTS]
        cdef double[PANEL] gaps
        cdef index stop = self.tree.cells[leaf].stop, first, slot
        cdef unsigned wanted
        cdef int s, lane
        for first in range(self.tree.cells[leaf].start, stop, 4):
            wanted = 0
            for s in range(4):
                wanted |= (
                    (self.slot_core[first + s] < query.limit)
                    & (<size_t>(self.tree.member[first + s] - query.start)
                       >= <size_t>(query.stop - query.start))
                ) << s
            if not wanted:
                continue
            squared_distances(self.tree.point(first), 4, query.points, self.tree.d, vectors)
            for s in range(4):
                slot = first + s
                if wanted >> s & improves(vectors + s * PARTS, query):
                    store_block(vectors + s * PARTS, 1, False, gaps, 0)
                    if self.points.curved:
                        self.take_closer_arcs(gaps, slot, query)
                    elif self.slot_core[slot] < query.limit:
                        lane = nearest_lane(gaps, (1 << PANEL) - 1)
                        query.limit = greater(gaps[lane], self.slot_core[slot])
                        query.best = Pair(0, query.slots[lane], slot)

    cdef void take_closer_arcs(self, const double* gaps, index slot, Query* query) noexcept nogil:
        """Chords do not settle the order of arcs within the blur, so each is computed."""
        cdef double reach
        cdef int lane
        for lane in range(PANEL):
            if greater(gaps[lane], self.slot_core[slot]) < query.limit:
                reach = self.reach(query.slots[lane], slot)
                if reach < query.best.reach:
                    query.best = Pair(reach, query.slots[lane], slot)
                    query.limit = self.as_gap(reach)

    cdef inline double reach(self, index a, index b) noexcept nogil:
        cdef double gap = point_gap(self.tree.point(a), self.tree.point(b), self.tree.d)
        a, b = self.tree.member[a], self.tree.member[b]
        return max(self.points.distance(gap, a, b), self.core[a], self.core[b])


cdef Query new_query(index d, Arena arena) except *:
    cdef Query query
    memset(&query, 0, sizeof(Query))
    query.points, query.low = arena.doubles(PANEL * d), arena.doubles(PANEL * d)
    query.high = query.low + 1
    return query


cdef inline bint improves(vec* gaps, const Query* query) noexcept nogil:
    """Raise gaps to the query's core distances, and say if any is below its limit."""
    cdef unsigned no_better = (1 << LANES) - 1
    cdef int h
    for h in range(PARTS):
        gaps[h] = vmax(gaps[h], load(query.core + h * LANES))
        no_better &= at_most(splat(query.limit), gaps[h])
    return no_better != (1 << LANES) - 1
