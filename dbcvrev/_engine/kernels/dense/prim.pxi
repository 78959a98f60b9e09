# The spanning tree (step 4) without a matrix, from any source of distances.
#
# A point whose key equals its own core distance is *settled*: nothing can lower its key, so its
# parent is final. It waits in a heap, and each point that joins scans the unsettled ones alone.

cdef enum:
    FEW_POINTS = 128  # up to which `panel_key` costs more than it saves


cdef class DensePrim:
    cdef Distances distances
    cdef Pulse pulse
    cdef Arena arena
    cdef bint density_ties
    cdef Vertex* tree
    cdef int* order      # the members as they joined
    cdef int* position   # of each member
    # By position; the first `unsettled` are scanned, and the rest hold infinities.
    cdef index unsettled
    cdef int* member
    cdef double* key
    cdef double* panel_key  # the least in each panel
    cdef double* core
    cdef double* parent
    cdef double* row
    cdef int* newly_settled

    def __cinit__(self, bint density_ties, Pulse pulse):
        self.density_ties, self.pulse, self.arena = density_ties, pulse, Arena()

    cdef inline bint goes_first(self, int a, int b) noexcept nogil:
        if not self.density_ties:
            return wins_tie(0, a, b)
        return wins_tie(order_of(self.tree[a].core_low, self.tree[b].core_low), a, b)

    cdef int grow(self, const double* core, Vertex* tree, bint whole_order) except -1 nogil:
        """Fill `tree`. This shuffles the members of `distances`."""
        cdef index n = self.distances.count, joined = 1, waiting = 0, settled, best = -1, i
        cdef int v = self.start(core, tree)
        cdef Ranked* heap = <Ranked*>self.arena.take(n * sizeof(Ranked))
        while self.unsettled or (whole_order and waiting):
            if self.unsettled:
                self.pulse.beat(4 * self.unsettled * self.distances.pair_cost + 50, 0.5)
                settled = self.relax(v)
                while settled:
                    settled -= 1
                    i = self.retire(self.newly_settled[settled])
                    heap_push(heap, waiting, Ranked(core[i], i))
                    waiting += 1
                best = self.cheapest()
            if waiting and (
                best < 0 or heap[0].value < self.key[best]
                or heap[0].value == self.key[best]
                and self.goes_first(heap[0].member, self.member[best])
            ):
                v = heap[0].member
                waiting -= 1
                heap_replace_top(heap, waiting, heap[waiting])
            else:
                v = self.retire(best)
                best = -1
            self.order[joined] = v
            joined += 1
        return self.pulse.beat(0, 0.5 * (n - joined))

    cdef int start(self, const double* core, Vertex* tree) except -1 nogil:
        cdef index n = self.distances.count, i
        cdef int root = 0
        self.arena.reset(0)
        self.tree, self.unsettled = tree, n
        self.order, self.newly_settled = self.arena.ints(n), self.arena.ints(n)
        self.position, self.member = self.arena.ints(n), self.arena.ints(n)
        self.key = self.arena.filled(padded(n), INFINITY)
        self.panel_key = self.arena.filled(padded(padded(n) // PANEL), INFINITY)
        self.core = self.arena.filled(padded(n), INFINITY)
        self.row = self.arena.filled(padded(n), INFINITY)
        for i in range(n):
            self.position[i] = self.member[i] = i
            self.core[i] = tree[i].core_low = tree[i].core_high = core[i]
            tree[i].source = -1
            if self.goes_first(i, root):
                root = i
        self.parent = self.arena.filled(padded(n), root)
        self.order[0] = self.retire(root)
        tree[root].parent = -1
        return root

    cdef index relax(self, int v) except -1 nogil:
        """Offer v to the unsettled points as a parent, and list those that this settles."""
        cdef index count = self.unsettled, settled = 0, chunk, j
        cdef vec own_core = splat(self.tree[v].core_low)
        cdef const double* row = self.row
        cdef const double* keys = self.key
        cdef uint64_t panels
        cdef unsigned kept
        cdef int h
        self.distances.tile(self.position[v], self.position[v] + 1, 0, count, self.row, 0)
        if count <= FEW_POINTS:
            for j in range(0, count, PANEL):
                settled = self.relax_panel(v, j, settled)
            return settled
        # Among many keys few fall, so first find their panels, without branching.
        for chunk in range(0, count, 64 * PANEL):
            panels = 0
            for j in range(chunk, min(chunk + 64 * PANEL, count), PANEL):
                kept = (1 << LANES) - 1
                for h in range(PARTS):
                    kept &= at_most(
                        load(keys + j + h * LANES), vmax(load(row + j + h * LANES), own_core)
                    )
                panels |= <uint64_t>(kept != (1 << LANES) - 1) << (<size_t>j // PANEL % 64)
            while panels:
                settled = self.relax_panel(v, chunk + PANEL * lowest_bit(panels), settled)
                panels &= panels - 1
        return settled

    cdef inline index relax_panel(self, int v, index start, index settled) noexcept nogil:
        cdef vec own_core = splat(self.tree[v].core_low), reach, core
        cdef vec keys[PARTS]
        cdef unsigned mask = 0
        cdef index k
        cdef int h
        for h in range(PARTS):
            k = start + h * LANES
            keys[h], core = load(self.key + k), load(self.core + k)
            reach = vmax(vmax(load(self.row + k), own_core), core)
            store(self.parent + k, if_below(reach, keys[h], splat(v), load(self.parent + k)))
            keys[h] = vmin(reach, keys[h])
            store(self.key + k, keys[h])
            mask |= at_most(reach, core) << (h * LANES)
        if self.unsettled > FEW_POINTS:
            self.panel_key[start // PANEL] = panel_min(keys)
        mask &= (1 << min(self.unsettled - start, PANEL)) - 1
        while mask:
            self.newly_settled[settled] = start + lowest_bit(mask)
            settled += 1
            mask &= mask - 1
        return settled

    cdef inline double least_key(self) noexcept nogil:
        if self.unsettled <= FEW_POINTS:
            return least_of(self.key, self.unsettled)
        return least_of(self.panel_key, padded(self.unsettled) // PANEL)

    cdef inline index cheapest(self) noexcept nogil:
        cdef double least = self.least_key()
        cdef index count = self.unsettled, best = -1, first, start
        cdef unsigned panels
        if count <= FEW_POINTS:
            for start in range(0, count, 64):
                best = self.first_among(start, min(start + 64, count), least, best)
            return best
        for first in range(0, count, PANEL * PANEL):
            panels = lanes_at_most(self.panel_key + first // PANEL, least)
            while panels:
                start = first + lowest_bit(panels) * PANEL
                panels &= panels - 1
                best = self.first_among(start, min(start + PANEL, count), least, best)
        return best

    cdef inline index first_among(
        self, index start, index stop, double least, index best
    ) noexcept nogil:
        """Of `best` and up to 64 positions, the tie rule's pick with the key `least`."""
        cdef uint64_t tied = 0
        cdef index k
        for k in range(start, stop, PANEL):
            tied |= <uint64_t>lanes_at_most(self.key + k, least) << (k - start)
        while tied:
            k = start + lowest_bit(tied)
            tied &= tied - 1
            if k < stop and (best < 0 or self.goes_first(self.member[k], self.member[best])):
                best = k
        return best

    cdef inline int retire(self, index at) noexcept nogil:
        """Record the edge of the point at this position, and take it out of the scan."""
        cdef index last = self.unsettled - 1
        cdef int leaving = self.member[at], moved = self.member[last]
        self.tree[leaving].weight, self.tree[leaving].parent = self.key[at], <int>self.parent[at]
        self.distances.swap(at, last)
        self.member[at], self.member[last] = moved, leaving
        self.position[moved], self.position[leaving] = at, last
        self.key[at], self.core[at] = self.key[last], self.core[last]
        self.parent[at] = self.parent[last]
        self.key[last] = self.core[last] = INFINITY
        if last > FEW_POINTS:
            self.panel_key[at // PANEL] = least_of(self.key + (at & -PANEL), PANEL)
            self.panel_key[last // PANEL] = least_of(self.key + (last & -PANEL), PANEL)
        self.unsettled = last
        return leaving

    cdef int reattach(self, double absolute_tolerance) except -1 nogil:
        """hdbscan's step after `grow`: each point moves to the earliest row that joined before it
        and whose reach to it passes `numpy.isclose` against the edge's weight.
        """
        cdef index n = self.distances.count, step, i
        cdef int* joined_at = self.newly_settled
        for i in range(n):
            joined_at[self.order[i]] = i
            while self.member[i] != i:
                step = self.member[i]
                self.distances.swap(i, step)
                self.member[i], self.member[step] = self.member[step], step
        for step in range(2, n):
            i = self.order[step]
            self.tree[i].parent = self.earliest_close(i, joined_at, absolute_tolerance)
        return 0

    cdef int earliest_close(
        self, index w, const int* joined_at, double absolute_tolerance
    ) except -1 nogil:
        cdef Vertex edge = self.tree[w]
        cdef double tolerance = closeness(edge.weight, absolute_tolerance), reach
        cdef index left = 0, right, width = self.distances.tile_columns // 4, j, u
        cdef unsigned mask
        while left < edge.parent:
            right = min(left + width, edge.parent)
            self.pulse.beat(4 * (right - left) * self.distances.pair_cost, 0)
            self.distances.tile(w, w + 1, left, right, self.row, 0)
            for j in range(left, right, PANEL):
                mask = lanes_at_most(self.row + j - left, edge.weight + 2 * tolerance)
                while mask:
                    u = j + lowest_bit(mask)
                    mask &= mask - 1
                    if u < right and joined_at[u] < joined_at[w]:
                        reach = max(self.row[u - left], edge.core_low, self.tree[u].core_low)
                        if fabs(reach - edge.weight) <= tolerance:
                            return u
            left, width = right, 2 * width
        return edge.parent
