# hdbscan's step after the engines on intervals: each point moves to the earliest row that joined
# before it and whose reach to it passes `numpy.isclose` against the edge's weight.

@cython.final
cdef class Reattachment:
    cdef IntervalPrim prim
    cdef Intervals bounds
    cdef Coordinates points
    cdef KDTree kdtree          # where the engine has one,
    cdef NeighbourLists lists   # or these
    cdef double absolute_tolerance
    cdef int* slot_of           # -1 for a twin, whose original is earlier in both rows and turns
    cdef double* row
    cdef double* firsts         # by cell: its earliest member,
    cdef double* least_core     # and the least of its core distances
    # The point in hand
    cdef Entrant child
    cdef double radius          # no value above this passes
    cdef int earliest

    def __cinit__(self, IntervalPrim prim, double absolute_tolerance):
        self.prim, self.bounds, self.points = prim, prim.bounds, prim.cores.points
        self.absolute_tolerance = absolute_tolerance
        if isinstance(prim, TreePrim):
            self.kdtree = (<TreePrim?>prim).tree
        elif isinstance(prim, ListPrim):
            self.lists = (<ListPrim?>prim).lists

    cdef int apply(self, Vertex* tree) except -1 nogil:
        cdef Slots slots = self.bounds.slots
        cdef index n = self.points.count, i
        cdef int slot, member, since
        cdef Point twin
        self.slot_of = <int*>memset(self.prim.arena.ints(n), -1, n * sizeof(int))
        self.row = self.prim.arena.doubles(padded(n))
        if self.kdtree is not None:
            self.survey_cells()
        for i in range(slots.count):
            if slots.member[i] >= 0:
                self.slot_of[slots.member[i]] = i
        for i in range(slots.count):
            if slots.member[i] > 0:
                self.move(self.prim.entrant(i), tree)
        for i in range(slots.twin_count):
            member, slot = slots.twins[2 * i], slots.twins[2 * i + 1]
            twin = self.prim.twin_point(slot)
            since = self.prim.points[twin.parent].turn
            self.move(Entrant(twin.key, slot, member, False, since), tree)
        return 0

    cdef int move(self, Entrant child, Vertex* tree) except -1 nogil:
        self.child, self.earliest = child, tree[child.member].parent
        self.radius = self.loosened(self.bounds.most(child.key))
        if self.kdtree is not None:
            self.search_node(ROOT)
        elif self.lists is not None and (
            self.lists.rounded.lower_value(self.lists.horizon[child.slot]) > self.radius
        ):
            self.search_list()
        else:
            self.search_rows()
        tree[child.member].parent = self.earliest
        return self.prim.pulse.beat(self.prim.step_cost, 0)

    cdef inline double loosened(self, double value) noexcept nogil:
        cdef double weight = self.points.from_value(value)
        return self.points.to_value(weight + closeness(weight, self.absolute_tolerance))

    cdef int is_close(self, Value value) except -1 nogil:
        """No edge from an earlier point is below the child's, so only the excess is in question."""
        cdef Value key = self.child.key
        while value.source < 0 or value.source != key.source:
            if self.bounds.most(value) <= self.bounds.least(key):
                break
            if self.bounds.least(value) > self.loosened(self.bounds.most(key)):
                return False
            if self.bounds.most(value) <= self.loosened(self.bounds.least(key)):
                break
            self.bounds.narrow_wider(value.source, key.source)
        return True

    cdef inline bint may_be_parent(self, int slot) noexcept nogil:
        return (
            self.bounds.slots.member[slot] < self.earliest and self.bounds.low[slot] <= self.radius
            and self.bounds.slots.member[slot] != self.child.member
        )

    cdef int consider(self, int slot, double value) except -1 nogil:
        if (
            value <= self.radius and self.is_close(core_of(slot))
            and self.is_close(Value(value, -1))
            and self.prim.joins_before(self.prim.entrant(slot), self.child)
        ):
            self.earliest = self.bounds.slots.member[slot]
        return 0

    cdef int search_rows(self) except -1 nogil:
        cdef index w = self.child.member, left = 0, width = FEW_POINTS, right, j, u
        cdef double limit = self.points.from_value(self.radius)
        cdef unsigned lanes
        while left < self.earliest:
            right = min(left + width, self.earliest)
            self.prim.pulse.beat(4 * (right - left) * self.points.pair_cost, 0)
            self.points.tile(w, w + 1, left, right, self.row, 0)
            for j in range(left, right, PANEL):
                lanes = lanes_at_most(self.row + j - left, limit)
                while lanes:
                    u = j + lowest_bit(lanes)
                    lanes &= lanes - 1
                    if u < right and self.slot_of[u] >= 0 and self.may_be_parent(self.slot_of[u]):
                        self.consider(self.slot_of[u], self.points.to_value(self.row[u - left]))
            left, width = right, 2 * width
        return 0

    cdef int search_list(self) except -1 nogil:
        cdef index first = <index>self.child.slot * LIST_ROOM, k
        cdef float limit = self.lists.rounded.as_bound(self.radius)
        cdef int slot = self.child.slot
        if self.may_be_parent(slot):  # the child is its twin
            self.consider(slot, 0)
        for k in range(first, first + self.lists.length[slot]):
            if self.lists.bounds[k] <= limit and self.may_be_parent(self.lists.neighbours[k]):
                self.consider(
                    self.lists.neighbours[k], self.lists.exact.value(slot, self.lists.neighbours[k])
                )
        return 0

    cdef int search_node(self, index node) except -1 nogil:
        """Cells with the earliest rows first."""
        cdef const double* point = self.kdtree.point(self.child.slot)
        cdef vec vectors[PARTS]
        cdef double[PANEL] gaps
        cdef const double* firsts = self.firsts + node * PANEL
        cdef index cell
        cdef int lane
        self.kdtree.child_distances(node, point, point, vectors)
        store_block(vectors, 1, False, gaps, 0)
        cdef unsigned lanes = lanes_at_most(gaps, self.radius)
        lanes &= lanes_at_most(self.least_core + node * PANEL, self.radius)
        while lanes & lanes_at_most(firsts, self.earliest - 1):
            lane = nearest_lane(firsts, lanes)
            lanes ^= 1 << lane
            cell = node * PANEL + lane
            if self.kdtree.cells[cell].node:
                self.search_node(self.kdtree.cells[cell].node)
            else:
                self.search_leaf(self.kdtree.cells[cell])
        return 0

    cdef inline int search_leaf(self, Cell leaf) except -1 nogil:
        cdef const int* member = self.kdtree.member
        cdef vec vectors[PARTS]
        cdef double[PANEL] gaps
        cdef unsigned lanes
        cdef double value
        cdef index j, k
        for j in range(leaf.start, leaf.stop, PANEL):
            if member[j] >= self.earliest:  # they rise within a leaf
                break
            squared_distances(
                self.kdtree.point(self.child.slot), 1, self.kdtree.point(j), self.kdtree.d, vectors
            )
            store_block(vectors, 1, False, gaps, 0)
            lanes = lanes_at_most(gaps, self.radius)
            lanes &= lanes_at_most(self.bounds.low + j, self.radius)
            while lanes:
                k = lowest_bit(lanes)
                lanes &= lanes - 1
                if j + k < leaf.stop and self.may_be_parent(j + k):
                    value = self.points.value(gaps[k], self.child.member, member[j + k])
                    self.consider(j + k, value)
        return 0

    cdef int survey_cells(self) except -1 nogil:
        cdef index cells = self.kdtree.node_count * PANEL, slot, cell, node
        self.firsts = self.prim.arena.filled(cells, INFINITY)
        self.least_core = self.prim.arena.filled(cells, INFINITY)
        for slot in range(self.kdtree.slot_count):
            cell = self.kdtree.leaf[slot // PANEL]
            if self.kdtree.member[slot] >= 0:
                self.firsts[cell] = self.kdtree.cells[cell].first
                self.least_core[cell] = lesser(self.least_core[cell], self.bounds.low[slot])
        for node in range(self.kdtree.node_count - 1, 0, -1):
            cell = self.kdtree.nodes[node].cell
            self.firsts[cell] = self.kdtree.cells[cell].first
            self.least_core[cell] = least_of(self.least_core + node * PANEL, PANEL)
        return 0
