# Minimum spanning trees of all rows under mutual reachability, by Boruvka's algorithm on a kd-tree.
# Any such tree will do, so ties fall as they come.

cdef inline int find_root(int* parent, int member) noexcept nogil:
    while parent[member] != member:
        parent[member] = parent[parent[member]]
        member = parent[member]
    return member


@cython.final
cdef class IndexedRows:
    """A kd-tree of some rows, which are its members."""

    cdef Coordinates points
    cdef KDTree tree
    cdef object team

    def __cinit__(self, Coordinates points, const index[::1] rows, team):
        cdef Arena scratch = Arena()
        cdef Pulse pulse = Pulse(team)
        self.points, self.tree, self.team = points, KDTree(False), team
        with nogil:
            points.select(&rows[0], rows.shape[0])
            self.tree.build(points, scratch, pulse)

    def share_compared(self, index depth, index samples):
        """The share of all points that a search for the nearest `depth` has to look at."""
        cdef Arena arena = Arena()
        cdef Pulse pulse = Pulse(self.team)
        cdef double* shortlist = arena.doubles(depth * PANEL)
        cdef index panels = self.tree.slot_count // PANEL, total = 0, seen, k
        with nogil:
            for k in range(samples):
                seen = find_nearest(self.tree, k * panels // samples * PANEL, shortlist, depth)
                pulse.beat(seen * (self.tree.d + depth), 0)
                total += seen
        return total / <double>(samples * self.tree.size)

    def find_cores(self, const index[::1] ranks, double[:, ::1] cores, index parts, index part):
        """For a part of the members, set `cores[t]` to the squared `ranks[t]`-th least distance."""
        cdef Arena arena = Arena()
        cdef Pulse pulse = Pulse(self.team)
        cdef index depth = max(ranks), panels = self.tree.slot_count // PANEL
        cdef index first = min(ranks) - 1, panel, seen, t, lane, member
        cdef double* rising = arena.doubles(depth * PANEL)
        cdef double* shortlist = arena.doubles(depth * PANEL)
        with nogil:
            for panel in range(part * panels // parts, (part + 1) * panels // parts):
                seen = find_nearest(self.tree, panel * PANEL, shortlist, depth)
                pulse.beat(seen * (self.tree.d + depth), 0)
                shortlist_sort(shortlist, depth, first, rising)
                for lane in range(PANEL):
                    member = self.tree.member[panel * PANEL + lane]
                    for t in range(ranks.shape[0] if member >= 0 else 0):
                        cores[t, member] = rising[(ranks[t] - 1) * PANEL + lane]

    def span(self, double[::1] cores, index[:, ::1] ends, double[::1] weights):
        """Write the tree's edges, and turn `cores` from squared distances into the metric's."""
        cdef Boruvka forest = Boruvka(self.tree, cores, Pulse(self.team))
        cdef index joined = 0, before, i
        with nogil:
            while joined < weights.shape[0]:
                forest.find_exits()
                before, joined = joined, forest.join(ends, weights, joined)
                if joined == before:
                    refuse_change()
            for i in range(weights.shape[0]):
                weights[i] = self.points.from_squared(weights[i])
            for i in range(cores.shape[0]):
                cores[i] = self.points.from_squared(cores[i])


@cython.final
cdef class Boruvka:
    """In each round, every component takes its *exit*: its lightest edge to another."""

    cdef KDTree tree
    cdef ForeignSearch search
    cdef Pulse pulse
    # By slot. A component goes by the slot at its root.
    cdef int* parent
    cdef int* size
    cdef double* floor  # no edge from this point to another component is lighter
    cdef int* target    # the end of an edge that weighs just that, or -1
    cdef int* exit      # the point at which a component's lightest edge so far starts, or -1
    cdef int largest
    cdef index searched  # the slot that searched last

    def __cinit__(self, KDTree tree, const double[::1] cores, Pulse pulse):
        cdef index slots = tree.slot_count, slot
        self.tree, self.search, self.pulse = tree, ForeignSearch(tree), pulse
        cdef Arena arena = self.search.arena
        self.parent, self.size = arena.ints(slots), arena.ints(slots)
        self.target, self.exit = arena.ints(slots), arena.ints(slots)
        self.floor = arena.doubles(slots)
        with nogil:
            for slot in range(slots):
                self.parent[slot], self.size[slot], self.target[slot] = slot, 1, -1
                if tree.member[slot] >= 0:
                    self.search.core[slot] = cores[tree.member[slot]]
                self.floor[slot] = self.search.core[slot]

    cdef inline double exit_weight(self, index component) noexcept nogil:
        return self.floor[self.exit[component]] if self.exit[component] >= 0 else INFINITY

    cdef int find_exits(self) except -1 nogil:
        cdef double* group = self.search.group
        cdef index slot, component, leaf
        for slot in range(self.tree.slot_count):
            group[slot], self.exit[slot] = find_root(self.parent, slot), -1
        self.search.summarise_cells()
        # An edge from an earlier round is still its point's lightest, if it still leads out.
        for slot in range(self.tree.slot_count):
            component = <index>group[slot]
            if self.target[slot] >= 0 and group[self.target[slot]] == component:
                self.target[slot] = -1
            if self.target[slot] >= 0 and self.floor[slot] < self.exit_weight(component):
                self.exit[component] = slot
        slot, self.searched = 0, -1
        while slot < self.tree.slot_count:
            leaf = self.tree.leaf[slot // PANEL]
            self.pulse.beat(200 + 10 * self.tree.d * self.search_from(leaf), 0)
            slot = padded(self.tree.cells[leaf].stop)
        return 0

    cdef inline index search_from(self, index leaf) noexcept nogil:
        """Let a leaf's points improve their components' exits. Returns the cells they opened."""
        cdef bint bounded = self.search.cell_group[leaf] == MIXED
        cdef index opened = 0, slot, component
        cdef const double* point
        cdef double limit
        cdef Probe probe
        for slot in range(self.tree.cells[leaf].start, self.tree.cells[leaf].stop):
            component = <index>self.search.group[slot]
            limit = self.exit_weight(component)
            # The largest component is the dearest to search, and the others will come to it.
            if self.floor[slot] >= limit or component == self.largest:
                continue
            if self.repeats_search(slot):
                self.floor[slot] = self.floor[self.searched]
                continue
            if not bounded:
                opened += self.raise_floors(leaf)
                bounded = True
                if self.floor[slot] >= limit:
                    continue
            point = self.tree.point(slot)
            probe = Probe(point, point, component, self.floor[slot], limit, -1, 0)
            self.search.around(leaf, &probe)
            self.searched = slot
            self.floor[slot], self.target[slot] = greater(probe.reach, probe.enough), probe.slot
            if probe.slot >= 0:
                self.exit[component] = slot
            opened += probe.cells_seen
        return opened

    cdef inline bint repeats_search(self, index slot) noexcept nogil:
        """Is this a twin, in the same component, of the point that searched last?"""
        cdef index f
        if self.searched < 0 or self.search.group[self.searched] != self.search.group[slot]:
            return False
        for f in range(0, self.tree.d * PANEL, PANEL):
            if self.tree.point(slot)[f] != self.tree.point(self.searched)[f]:
                return False
        return True

    cdef inline index raise_floors(self, index leaf) noexcept nogil:
        """One search for a whole leaf of one component spares most of its points their own."""
        cdef Probe probe = Probe(
            self.tree.low(leaf), self.tree.high(leaf), self.search.cell_group[leaf],
            self.search.cell_core[leaf], INFINITY, -1, 0,
        )
        cdef index slot
        self.search.around(leaf, &probe)
        for slot in range(self.tree.cells[leaf].start, self.tree.cells[leaf].stop):
            self.floor[slot] = greater(self.floor[slot], probe.reach)
        return probe.cells_seen

    cdef index join(self, index[:, ::1] ends, double[::1] weights, index count) noexcept nogil:
        """Add the exits after the first `count` edges. Only equal ones can close a cycle."""
        cdef index component
        cdef int start, a, b
        cdef int unsearched = self.largest
        for component in range(self.tree.slot_count):
            start = self.exit[component]
            if start < 0 or component == unsearched:
                continue
            a, b = find_root(self.parent, start), find_root(self.parent, self.target[start])
            if a == b:
                continue
            if self.size[a] < self.size[b]:
                a, b = b, a
            self.parent[b] = a
            self.size[a] += self.size[b]
            if self.size[a] >= self.size[self.largest]:
                self.largest = a
            ends[count, 0] = self.tree.member[start]
            ends[count, 1] = self.tree.member[self.target[start]]
            weights[count] = self.floor[start]
            count += 1
        return count
