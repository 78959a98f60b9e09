# Finds the edges from a point or a box that may lower an unsettled point's key.
#
# It goes down the kd-tree a level at a time, and lists nodes, then leaves, then panels. The steps
# of such a loop neither wait for each other nor branch, which makes them several times as fast as
# those of a recursive search.

cdef struct Hit:
    # A panel's lanes with an edge to offer.
    int first
    unsigned lanes


@cython.final
cdef class Lookout:
    cdef KDTree tree
    cdef CoreBounds bounds
    cdef Frontier frontier
    # What the last look found
    cdef int* cells  # those that were opened, parents first
    cdef int* leaves
    cdef int* panels
    cdef Hit* hits
    cdef int* settled  # the slots of a point's hits that it surely settles
    cdef int* others
    cdef index cell_count, hit_count, settled_count, other_count
    cdef double beyond  # no other edge that matters has a smaller gap
    # What `survey_for` found
    cdef index shared_count
    cdef double shared_beyond

    def __cinit__(self, Frontier frontier):
        self.frontier, self.bounds, self.tree = frontier, frontier.bounds, frontier.tree

    cdef int start(self, Arena arena) except -1 nogil:
        cdef index panels = self.tree.slot_count // PANEL + PANEL
        self.cells = arena.ints(self.tree.node_count + PANEL)
        self.leaves, self.panels = arena.ints(panels), arena.ints(panels)
        self.hits = <Hit*>arena.take(panels * sizeof(Hit))
        self.settled, self.others = arena.ints(panels * PANEL), arena.ints(panels * PANEL)
        return 0

    cdef void from_point(self, int p, double horizon, double sight) noexcept nogil:
        """Find the edges within the horizon or the other point's core distance, and look as far
        as `sight` for the next. Both are gaps.
        """
        cdef const double* point = self.tree.point(p)
        cdef index d = self.tree.d
        if d == 2:  # the commonest case, without loops
            self.check(p, point, NULL, self.descend(point, point, sight, 2), horizon, 2)
        else:
            self.check(p, point, NULL, self.descend(point, point, sight, d), horizon, d)

    cdef void from_leaf(self, int leaf, double horizon, double sight) noexcept nogil:
        cdef const double* low = self.tree.low(leaf)
        cdef const double* high = self.tree.high(leaf)
        cdef index d = self.tree.d
        if d == 2:
            self.check(-1, low, high, self.descend(low, high, sight, 2), horizon, 2)
        else:
            self.check(-1, low, high, self.descend(low, high, sight, d), horizon, d)

    cdef void survey_for(self, int leaf, double sight) noexcept nogil:
        """Go down once for several points of a leaf."""
        self.shared_count = self.descend(
            self.tree.low(leaf), self.tree.high(leaf), sight, self.tree.d
        )
        self.shared_beyond = self.beyond

    cdef void from_surveyed(self, int p, double horizon) noexcept nogil:
        self.beyond = self.shared_beyond
        self.check(p, self.tree.point(p), NULL, self.shared_count, horizon, self.tree.d)

    cdef inline index descend(
        self, const double* low, const double* high, double sight, index d
    ) noexcept nogil:
        """List the panels with an unsettled point that may be in sight or reach the box."""
        cdef const Cell* cells = self.tree.cells
        cdef const Node* nodes = self.tree.nodes
        cdef const double* lows = self.tree.lows
        cdef const double* highs = self.tree.highs
        cdef const double* radii = self.frontier.radius
        cdef int* opened = self.cells
        cdef int* leaves = self.leaves
        cdef index head = 0, tail = 1, leaf_count = 0, count = 0, node, leaf
        cdef vec gaps[PARTS]
        cdef vec beyond[PARTS]
        cdef vec radius, never = splat(INFINITY)
        cdef unsigned near
        cdef int h
        opened[0] = 0
        set_panel(beyond, INFINITY)
        while head < tail:
            node, near = cells[opened[head]].node, 0
            head += 1
            sum_gaps(low, high, lows + node * PANEL * d, highs + node * PANEL * d, d, gaps)
            for h in range(PARTS):
                radius = load(radii + node * PANEL + h * LANES)
                gaps[h] = if_below(radius, splat(0), never, gaps[h])
                radius = vmax(radius, splat(sight))
                near |= at_most(gaps[h], radius) << (h * LANES)
                beyond[h] = vmin(if_below(radius, gaps[h], gaps[h], never), beyond[h])
            tail += list_bits(near & nodes[node].split, node * PANEL, opened + tail)
            leaf_count += list_bits(near & ~nodes[node].split, node * PANEL, leaves + leaf_count)
        for head in range(leaf_count):
            leaf = leaves[head]
            count += list_bits(
                self.frontier.open_panels[leaf], <unsigned>cells[leaf].start // PANEL,
                self.panels + count,
            )
        self.cell_count, self.beyond = tail, panel_min(beyond)
        return count

    cdef inline void check(
        self, int p, const double* low, const double* high, index count, double horizon, index d
    ) noexcept nogil:
        """List the panels with an edge to offer."""
        cdef const double* ceilings = self.frontier.ceiling
        cdef const double* core_high = self.bounds.high
        cdef const int* panels = self.panels
        cdef bint curved = d == 3 and self.bounds.points.curved
        cdef vec own_low = splat(0 if p < 0 or curved else self.bounds.low[p])
        cdef vec limit, never = splat(INFINITY)
        cdef vec gaps[PARTS]
        cdef vec beyond[PARTS]
        cdef const double* points = self.tree.points
        cdef Hit* hit = self.hits
        cdef unsigned near
        cdef index i, j, k
        cdef int h
        set_panel(beyond, self.beyond)
        for i in range(count):
            j, near = <index>panels[i] * PANEL, 0
            if high != NULL:
                sum_gaps(low, high, points + j * d, points + j * d, d, gaps)
            else:
                squared_distances(low, 1, points + j * d, d, gaps)
            for h in range(PARTS):
                k = j + h * LANES
                # Keys only fall, so an edge above one never matters.
                gaps[h] = if_below(load(ceilings + k), vmax(gaps[h], own_low), never, gaps[h])
                limit = vmax(load(core_high + k), splat(horizon))
                near |= at_most(gaps[h], limit) << (h * LANES)
                beyond[h] = vmin(if_below(limit, gaps[h], gaps[h], never), beyond[h])
            hit[0] = Hit(j, near)
            hit += near != 0
        self.hit_count, self.beyond = hit - self.hits, panel_min(beyond)
        if p >= 0:
            self.list_slots(p, curved, d)

    cdef inline void list_slots(self, int p, bint curved, index d) noexcept nogil:
        cdef vec gaps[PARTS]
        cdef vec own_high = splat(self.bounds.high[p]), most
        cdef index settled_count = 0, other_count = 0, i
        cdef unsigned settled
        cdef Hit hit
        cdef int h
        for i in range(self.hit_count):
            hit, settled = self.hits[i], 0
            squared_distances(self.tree.point(p), 1, self.tree.points + hit.first * d, d, gaps)
            for h in range(PARTS):
                most = gaps[h] * splat(1 + ROUNDING)
                if curved:
                    most = self.bounds.moments.sphere.most_value(gaps[h])
                settled |= at_most(
                    vmax(most, own_high), load(self.bounds.low + hit.first + h * LANES)
                ) << (h * LANES)
            settled_count += list_bits(hit.lanes & settled, hit.first, self.settled + settled_count)
            other_count += list_bits(hit.lanes & ~settled, hit.first, self.others + other_count)
        self.settled_count, self.other_count = settled_count, other_count
