# Each clustered row's *pull*: the least of max(distance, their core distance) over the rows of
# other clusters. The members are the clustered rows, cluster after cluster.

cdef struct Pulled:
    # A panel of a leaf's points.
    const double* points
    const double* groups
    index leaf
    double pull[PANEL]    # the least so far, squared; 0 for padding
    double source[PANEL]  # the cluster that exerts it
    index cells_seen


@cython.final
cdef class TreePulls:
    cdef KDTree tree
    cdef IndexedRows rows
    cdef ForeignSearch search
    cdef double[::1] pulls
    cdef index[::1] nearest

    def __cinit__(
        self, IndexedRows rows, const index[::1] cluster, const double[::1] cores,
        double[::1] pulls, index[::1] nearest,
    ):
        cdef index slot, member
        self.rows, self.search = rows, ForeignSearch(rows.tree)
        self.tree, self.pulls, self.nearest = rows.tree, pulls, nearest
        with nogil:
            for slot in range(rows.tree.slot_count):
                member = rows.tree.member[slot]
                if member >= 0:
                    self.search.group[slot] = cluster[member]
                    self.search.core[slot] = rows.points.to_squared(cores[member])
            self.search.summarise_cells()

    def find(self, index parts, index part):
        """Write the pull, and the cluster that exerts it, for a part of the members."""
        cdef Pulse pulse = Pulse(self.rows.team)
        cdef index panels = self.tree.slot_count // PANEL, panel, lane, member
        cdef Pulled query
        with nogil:
            for panel in range(part * panels // parts, (part + 1) * panels // parts):
                query.points, query.leaf = self.tree.point(panel * PANEL), self.tree.leaf[panel]
                query.groups, query.cells_seen = self.search.group + panel * PANEL, 0
                for lane in range(PANEL):
                    query.pull[lane] = INFINITY if query.groups[lane] >= 0 else 0
                    query.source[lane] = 0
                self.visit(ROOT, &query)
                for lane in range(PANEL):
                    member = self.tree.member[panel * PANEL + lane]
                    if member >= 0:
                        self.pulls[member] = self.rows.points.from_squared(query.pull[lane])
                        self.nearest[member] = <index>query.source[lane]
                pulse.beat(100 + 10 * self.tree.d * query.cells_seen, 0)

    cdef void visit(self, index node, Pulled* query) noexcept nogil:
        cdef vec vectors[PARTS]
        cdef double[PANEL] bounds
        cdef unsigned mask = self.tree.nodes[node].used
        cdef index cell = node * PANEL
        cdef int lane
        self.tree.child_distances(
            node, self.tree.low(query.leaf), self.tree.high(query.leaf), vectors
        )
        store_block(vectors, 1, False, bounds, 0)
        while mask:
            lane = nearest_lane(bounds, mask)
            mask ^= 1 << lane
            if lanes_at_most(query.pull, bounds[lane]) == 255:
                return
            cell = node * PANEL + lane
            box_distances(
                self.tree.low(cell), self.tree.high(cell), query.points, query.points,
                self.tree.d, vectors,
            )
            if not pulls_more(
                vectors, self.search.cell_core[cell], self.search.cell_group[cell], query
            ):
                continue
            query.cells_seen += 1
            if self.tree.cells[cell].node:
                self.visit(self.tree.cells[cell].node, query)
            else:
                self.visit_leaf(cell, query)

    cdef inline void visit_leaf(self, index leaf, Pulled* query) noexcept nogil:
        cdef vec vectors[4 * PARTS]
        cdef vec* reach
        cdef vec held
        cdef index first
        cdef double group
        cdef int s, h
        for first in range(self.tree.cells[leaf].start, self.tree.cells[leaf].stop, 4):
            sum_squares(self.tree.point(first), 4, query.points, self.tree.d, True, vectors)
            for s in range(4):
                reach, group = vectors + s * PARTS, self.search.group[first + s]
                if any_below(reach, query.pull) and pulls_more(
                    reach, self.search.core[first + s], group, query
                ):
                    for h in range(PARTS):
                        held = load(query.pull + h * LANES)
                        store(query.pull + h * LANES, vmin(reach[h], held))
                        store(query.source + h * LANES, if_below(
                            reach[h], held, splat(group), load(query.source + h * LANES)
                        ))


cdef inline bint pulls_more(
    vec* distances, double core, double group, const Pulled* query
) noexcept nogil:
    """Turn the distances to a point or cell into its pulls, and say if any is the least so far."""
    cdef int h
    for h in range(PARTS):
        distances[h] = foreign_reach(
            distances[h], splat(core), splat(group), load(query.groups + h * LANES)
        )
    return any_below(distances, query.pull)


def pull_strip(
    const double[:, ::1] strip, index top, index bottom, const index[::1] first,
    const index[::1] cluster, const double[::1] cores, double[::1] pulls, index[::1] nearest,
):
    """Let each row of the strip, and each row before the `first` of its cluster, pull the other."""
    cdef index i, j
    cdef double pull
    with nogil:
        for i in range(top, bottom):
            for j in range(first[i]):
                pull = greater(strip[i - top, j], cores[j])
                if pull < pulls[i]:
                    pulls[i], nearest[i] = pull, cluster[j]
                pull = greater(strip[i - top, j], cores[i])
                if pull < pulls[j]:
                    pulls[j], nearest[j] = pull, cluster[i]
