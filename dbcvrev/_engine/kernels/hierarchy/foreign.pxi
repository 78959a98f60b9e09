# The nearest point of another group, on a kd-tree and in squared distances. A point counts as no
# nearer than its own core distance.

cdef enum:
    MIXED = -1  # the group of a cell that holds several


cdef struct Probe:
    const double* low  # a point, or a box
    const double* high
    double group
    double enough  # anything this near ends the search
    double reach   # the least so far
    index slot     # where that was found
    index cells_seen


@cython.final
cdef class ForeignSearch:
    cdef KDTree tree
    cdef Arena arena
    cdef double* core   # by slot; infinite for padding
    cdef double* group  # by slot, as doubles so that lanes can compare them
    cdef double* cell_core  # the least in each cell
    cdef double* cell_group

    def __cinit__(self, KDTree tree):
        self.tree, self.arena = tree, Arena()
        self.core = self.arena.filled(tree.slot_count, INFINITY)
        self.group = self.arena.filled(tree.slot_count, MIXED)
        self.cell_core = self.arena.filled(tree.node_count * PANEL, INFINITY)
        self.cell_group = self.arena.filled(tree.node_count * PANEL, MIXED)

    cdef void summarise_cells(self) noexcept nogil:
        """Call this after setting `core` and `group`."""
        cdef const double* groups
        cdef index cell, count, j
        cdef Cell here
        for cell in range(self.tree.node_count * PANEL - 1, PANEL - 1, -1):
            if not self.tree.nodes[cell // PANEL].used >> (cell % PANEL) & 1:
                continue
            here = self.tree.cells[cell]
            if here.node:
                groups = self.cell_group + here.node * PANEL
                count = lowest_bit(~self.tree.nodes[here.node].used)
                self.cell_core[cell] = least_of(self.cell_core + here.node * PANEL, PANEL)
            else:
                groups, count = self.group + here.start, here.stop - here.start
                self.cell_core[cell] = least_of(self.core + here.start, count)
            j = 1
            while j < count and groups[j] == groups[0]:
                j += 1
            self.cell_group[cell] = groups[0] if j == count else MIXED

    cdef inline void around(self, index leaf, Probe* probe) noexcept nogil:
        """Search outward from the leaf in which the probe lies."""
        cdef index cell = leaf
        if self.cell_group[leaf] != probe.group:
            self.visit_leaf(leaf, probe)
        while cell and probe.reach > probe.enough:
            if self.cell_group[self.tree.nodes[cell // PANEL].cell] != probe.group:
                self.visit(cell // PANEL, 1 << (cell % PANEL), probe)
            cell = self.tree.nodes[cell // PANEL].cell

    cdef void visit(self, index node, unsigned skipped, Probe* probe) noexcept nogil:
        cdef vec vectors[PARTS]
        cdef double[PANEL] bounds
        cdef index cell = node * PANEL
        cdef unsigned mask = self.tree.nodes[node].used & ~skipped
        cdef int lane
        self.tree.child_distances(node, probe.low, probe.high, vectors)
        raise_to_reach(vectors, self.cell_core + cell, self.cell_group + cell, probe.group)
        store_block(vectors, 1, False, bounds, 0)
        probe.cells_seen += 1
        while probe.reach > probe.enough:
            mask &= lanes_at_most(bounds, just_below(probe.reach))
            if not mask:
                return
            lane = nearest_lane(bounds, mask)
            mask ^= 1 << lane
            if self.tree.cells[cell + lane].node:
                self.visit(self.tree.cells[cell + lane].node, 0, probe)
            elif probe.low == probe.high:
                self.visit_leaf(cell + lane, probe)
            else:  # a box asks only for a lower bound
                probe.reach = bounds[lane]

    cdef inline void visit_leaf(self, index leaf, Probe* probe) noexcept nogil:
        cdef vec vectors[PARTS]
        cdef double[PANEL] reach
        cdef index first
        cdef unsigned mask
        cdef int lane
        probe.cells_seen += 1
        for first in range(self.tree.cells[leaf].start, self.tree.cells[leaf].stop, PANEL):
            squared_distances(probe.low, 1, self.tree.point(first), self.tree.d, vectors)
            raise_to_reach(vectors, self.core + first, self.group + first, probe.group)
            store_block(vectors, 1, False, reach, 0)
            mask = lanes_at_most(reach, just_below(probe.reach))
            if mask:
                probe.reach = panel_min(vectors)
                lane = lowest_bit(lanes_at_most(reach, probe.reach))
                probe.slot = first + lane


cdef inline vec foreign_reach(vec distance, vec core, vec group, vec own) noexcept nogil:
    """The distance raised to the core distance, or infinity within the group `own`."""
    cdef vec gap = group - own
    return if_below(splat(0), gap * gap, vmax(distance, core), splat(INFINITY))


cdef inline void raise_to_reach(
    vec* distances, const double* cores, const double* groups, double own
) noexcept nogil:
    cdef int h
    for h in range(PARTS):
        distances[h] = foreign_reach(
            distances[h], load(cores + h * LANES), load(groups + h * LANES), splat(own)
        )
