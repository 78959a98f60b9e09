# What Prim's algorithm needs to know of each cell of the kd-tree: which point in it is due next,
# and how far its unsettled points reach. The tree of cells doubles as the priority queue.

@cython.final
cdef class Frontier:
    cdef KDTree tree
    cdef CoreBounds bounds
    # By slot
    cdef double* due      # a lower bound on the level at which the point needs attention
    cdef double* rank     # breaks ties before the row does; NULL under the row-order rule
    cdef double* ceiling  # Prim's
    # By cell
    cdef double* cell_due
    cdef int* first       # the slot that is due next
    cdef double* radius   # the largest core distance among the unsettled points; -1 if none
    cdef double* asleep   # up to this level, no point of the leaf matters to an unsettled one
    # The result of `clearance`
    cdef double clear
    cdef int obstacle

    def __cinit__(self, CoreBounds bounds):
        self.bounds, self.tree = bounds, bounds.tree

    cdef int start(self, bint density_ties, double* ceiling, Arena arena) except -1 nogil:
        cdef index cells = self.tree.node_count * PANEL, slots = self.tree.slot_count, i
        self.due, self.ceiling = arena.filled(slots, INFINITY), ceiling
        self.rank = arena.filled(slots, 0) if density_ties else NULL
        self.cell_due, self.first = arena.filled(cells, INFINITY), arena.ints(cells)
        self.radius, self.asleep = arena.filled(cells, -1), arena.filled(cells, 0)
        for i in range(0, slots, PANEL):
            if self.tree.cells[self.tree.leaf[i // PANEL]].start == i:
                self.survey_leaf(self.tree.leaf[i // PANEL])
        for i in range(self.tree.node_count - 1, 0, -1):
            self.survey_node(i)
        return 0

    cdef inline bint goes_first(self, int a, int b) noexcept nogil:
        cdef int order = order_of(self.rank[a], self.rank[b]) if self.rank else 0
        return wins_tie(order, self.tree.member[a], self.tree.member[b])

    cdef void survey_leaf(self, index leaf) noexcept nogil:
        cdef index start = self.tree.cells[leaf].start, stop = self.tree.cells[leaf].stop, j, k
        cdef vec radius[PARTS]
        cdef vec least[PARTS]
        cdef vec core
        cdef uint64_t tied = 0
        cdef int h, first
        set_panel(radius, -1)
        set_panel(least, INFINITY)
        for j in range(start, stop, PANEL):
            for h in range(PARTS):
                k = j + h * LANES
                least[h] = vmin(least[h], load(self.due + k))
                core = vmin(load(self.bounds.high + k), load(self.ceiling + k))
                radius[h] = vmax(radius[h], core)
        cdef double due = panel_min(least)
        self.radius[leaf], self.cell_due[leaf] = panel_max(radius), greater(due, self.asleep[leaf])
        if due == INFINITY:
            return
        for j in range(start, stop, PANEL):
            tied |= <uint64_t>lanes_at_most(self.due + j, due) << (j - start)
        first = start + lowest_bit(tied)
        tied &= tied - 1
        while tied and self.rank:  # else the earliest slot is the earliest row
            if self.goes_first(start + lowest_bit(tied), first):
                first = start + lowest_bit(tied)
            tied &= tied - 1
        self.first[leaf] = first

    cdef inline void survey_node(self, index node) noexcept nogil:
        cdef index cell = self.tree.nodes[node].cell
        cdef const int* firsts = self.first + node * PANEL
        cdef double due = least_of(self.cell_due + node * PANEL, PANEL)
        cdef unsigned tied = lanes_at_most(self.cell_due + node * PANEL, due)
        cdef int h, first = firsts[lowest_bit(tied)]
        cdef vec radius[PARTS]
        for h in range(PARTS):
            radius[h] = load(self.radius + node * PANEL + h * LANES)
        tied &= tied - 1
        while tied and due < INFINITY:
            if self.goes_first(firsts[lowest_bit(tied)], first):
                first = firsts[lowest_bit(tied)]
            tied &= tied - 1
        self.radius[cell], self.cell_due[cell], self.first[cell] = panel_max(radius), due, first

    cdef void update(self, index leaf) noexcept nogil:
        """Carry a change in a leaf up to the root."""
        cdef index cell = leaf
        self.survey_leaf(leaf)
        while cell:
            self.survey_node(cell // PANEL)
            cell = self.tree.nodes[cell // PANEL].cell

    cdef inline unsigned within_reach(
        self, index node, const vec* distances, double horizon
    ) noexcept nogil:
        """The children that may have an unsettled point within the horizon or its own radius."""
        cdef unsigned mask = 0
        cdef vec radius
        cdef int h
        for h in range(PARTS):
            radius = load(self.radius + node * PANEL + h * LANES)
            mask |= (
                at_most(distances[h], vmax(radius, splat(horizon))) & at_most(splat(0), radius)
            ) << (h * LANES)
        return mask

    cdef inline double clearance(
        self, const double* low, const double* high, double enough
    ) noexcept nogil:
        """The least value from a box to an unsettled point, or 0 if the box may be within
        such a point's core distance. Any value up to `enough` ends the search.
        """
        self.clear = INFINITY
        self.search(ROOT, low, high, self.bounds.points.widest_gap(enough))
        return self.bounds.points.least_value(self.clear)

    cdef void search(
        self, index node, const double* low, const double* high, double enough
    ) noexcept nogil:
        cdef vec vectors[PARTS]
        cdef double[PANEL] distances
        cdef index cell
        cdef int lane
        self.tree.child_distances(node, low, high, vectors)
        cdef unsigned mask = self.within_reach(node, vectors, self.clear)
        store_block(vectors, 1, False, distances, 0)
        while mask and self.clear > enough:
            lane = nearest_lane(distances, mask)
            mask ^= 1 << lane
            cell = node * PANEL + lane
            if distances[lane] > greater(self.clear, self.radius[cell]):
                continue
            if self.tree.cells[cell].node:
                self.search(self.tree.cells[cell].node, low, high, enough)
            else:
                self.search_leaf(cell, low, high, enough)

    cdef inline void search_leaf(
        self, index leaf, const double* low, const double* high, double enough
    ) noexcept nogil:
        cdef index start = self.tree.cells[leaf].start, j, k
        cdef vec distances[PARTS]
        cdef vec least[PARTS]
        cdef vec zero = splat(0), value
        cdef uint64_t close = 0
        cdef int h
        set_panel(least, self.clear)
        for j in range(start, self.tree.cells[leaf].stop, PANEL):
            box_distances(low, high, self.tree.point(j), self.tree.point(j), self.tree.d, distances)
            for h in range(PARTS):
                k = j + h * LANES
                value = if_below(load(self.bounds.high + k), distances[h], distances[h], zero)
                value = if_below(load(self.ceiling + k), zero, splat(INFINITY), value)
                least[h] = vmin(least[h], value)
                close |= <uint64_t>at_most(value, splat(enough)) << (k - start)
        self.clear = panel_min(least)
        if close:
            self.obstacle = start + lowest_bit(close)
