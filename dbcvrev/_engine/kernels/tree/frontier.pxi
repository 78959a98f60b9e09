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
    cdef uint8_t* open_panels  # a bit for each panel of the leaf that has an unsettled point
    cdef uint8_t* changed      # by node

    def __cinit__(self, CoreBounds bounds):
        self.bounds, self.tree = bounds, bounds.tree

    cdef int start(self, bint density_ties, double* ceiling, Arena arena) except -1 nogil:
        cdef index cells = self.tree.node_count * PANEL, slots = self.tree.slot_count, i
        self.due, self.ceiling = arena.filled(slots, INFINITY), ceiling
        self.rank = arena.filled(slots, 0) if density_ties else NULL
        self.cell_due, self.first = arena.filled(cells, INFINITY), arena.ints(cells)
        self.radius, self.asleep = arena.filled(cells, -1), arena.filled(cells, 0)
        self.open_panels, self.changed = <uint8_t*>arena.zeros(cells), <uint8_t*>arena.zeros(cells)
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
        """Goes over as many panels as any leaf has, since a loop that varies is mispredicted."""
        cdef index start = self.tree.cells[leaf].start, j, k
        cdef index last = (self.tree.cells[leaf].stop - 1) & -PANEL
        cdef vec radius[PARTS]
        cdef vec least[PARTS]
        cdef vec ceiling, core
        cdef uint64_t tied = 0
        cdef unsigned open_panels = 0
        cdef int h, first
        set_panel(radius, -1)
        set_panel(least, INFINITY)
        for j in range(0, LEAF_SIZE, PANEL):
            for h in range(PARTS):
                k = min(start + j, last) + h * LANES
                least[h], ceiling = vmin(least[h], load(self.due + k)), load(self.ceiling + k)
                core = if_below(ceiling, splat(0), ceiling, load(self.bounds.high + k))
                radius[h] = vmax(radius[h], core)
                open_panels |= (at_most(splat(0), ceiling) != 0) << (j // PANEL)
        cdef double due = panel_min(least)
        self.radius[leaf], self.cell_due[leaf] = panel_max(radius), greater(due, self.asleep[leaf])
        self.open_panels[leaf] = open_panels & ((2 << (last - start) // PANEL) - 1)
        for j in range(0, LEAF_SIZE, PANEL):
            tied |= <uint64_t>lanes_at_most(self.due + min(start + j, last), due) << j
        tied &= <uint64_t>-1 >> (64 - PANEL - (last - start))
        first = start + lowest_bit(tied)
        tied &= tied - 1
        # Without ranks, the earliest slot is the earliest row.
        while self.rank != NULL and tied != 0 and due < INFINITY:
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

    cdef inline void note_change(self, index leaf) noexcept nogil:
        self.survey_leaf(leaf)
        self.changed[leaf // PANEL] = True

    cdef inline void carry_up(self, const int* cells, index count) noexcept nogil:
        """Carry the noted changes through these cells, which hold them and list parents first."""
        cdef index node, i
        for i in range(count - 1, -1, -1):
            node = self.tree.cells[cells[i]].node
            if self.changed[node]:
                self.survey_node(node)
                self.changed[node], self.changed[cells[i] // PANEL] = False, True
