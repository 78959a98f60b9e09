# Separation (step 7): for each cluster, the least reach from its internal points to any other's.
# Both searches take the internal points as members, cluster after cluster.

cdef struct Pair:
    double reach
    index own, other


cdef inline void keep_closer(Pair* best, double reach, index own, index other) noexcept nogil:
    if reach < best.reach or (reach == best.reach and (
        own < best.own or (own == best.own and other < best.other)
    )):
        best[0] = Pair(reach, own, other)


cdef class Separation:
    cdef Distances distances
    cdef Arena arena
    cdef object team
    cdef index cluster_count
    cdef const index* starts  # of each cluster's members
    cdef const int* cluster   # of each member
    cdef double* core         # padded with infinities
    cdef Pair* closest        # by cluster; `own` is -1 until it has been searched

    def __cinit__(self, Distances distances, team):
        self.distances, self.team, self.arena = distances, team, Arena()

    cdef prepare(self):
        pass

    cdef search(self):
        """Fill `closest` for the clusters that need it."""

    cdef set_core(self, index member, double core):
        self.core[member] = core


@cython.final
cdef class TiledSeparation(Separation):
    """Looks at each pair from two clusters once, with any source of distances."""

    cdef int stripes

    cdef search(self):
        cdef index c
        for c in range(self.cluster_count):
            self.closest[c].reach = INFINITY
        self.stripes = stripe_count(self.distances)
        self.team.share(self.run_stripe, self.stripes)

    def run_stripe(self, index stripe):
        cdef Arena arena = Arena()
        cdef Pulse pulse = Pulse(self.team)
        cdef index n = self.distances.count, height = self.distances.tile_rows
        cdef index width = min(self.distances.tile_columns, padded(n))
        cdef index top = stripe * height, bottom, left, right, i
        cdef double* tile = arena.doubles(min(height, n) * width)
        cdef double* reach = arena.filled(padded(n), INFINITY)
        cdef double* partner = arena.filled(padded(n), n)
        with nogil:
            while top < self.starts[self.cluster_count - 1]:
                bottom = min(top + height, self.starts[self.cluster_count - 1])
                left = self.starts[self.cluster[top] + 1] & -PANEL
                while left < n:
                    right = min(left + width, n)
                    self.distances.tile(top, bottom, left, right, tile, width)
                    for i in range(top, bottom):
                        self.scan(i, tile + (i - top) * width, left, right, reach, partner)
                    pulse.beat((bottom - top) * (right - left) * self.distances.pair_cost, 0)
                    left = right
                top += self.stripes * height
        # The GIL guards `closest`, and the order of the stripes does not matter to it.
        for i in range(n):
            keep_closer(self.closest + self.cluster[i], reach[i], i, <index>partner[i])

    cdef inline void scan(
        self, index i, double* row, index left, index right, double* reach, double* partner
    ) noexcept nogil:
        cdef index others = self.starts[self.cluster[i] + 1], step, j
        cdef vec own_core = splat(self.core[i]), own = splat(i), value
        fill(row, min(others, right) - left, INFINITY)
        for step in range(padded(right - left) // LANES):
            j = left + step * LANES
            value = vmax(vmax(load(row + j - left), own_core), load(self.core + j))
            store(row + j - left, value)
            store(partner + j, if_below(value, load(reach + j), own, load(partner + j)))
            store(reach + j, vmin(value, load(reach + j)))
        cdef double least = least_of(row, right - left)
        if least < reach[i]:
            j = 0
            while row[j] > least:
                j += 1
            reach[i], partner[i] = least, left + j


cdef struct Query:
    # A panel of one cluster's points, with their core distances.
    double* points
    double* low
    double* high
    double core[PANEL]
    int member[PANEL]
    double least_core
    index start, stop  # the cluster's members
    index cells_seen
    Pair best


@cython.final
cdef class TreeSeparation(Separation):
    """Searches a kd-tree, in squared distances, for 8 of a cluster's points at a time."""

    cdef KDTree tree
    cdef bint rooted
    cdef double* slot_core
    cdef double* cell_core  # the least in each cell
    cdef int* slots         # each cluster's, in the tree's order
    cdef int stripes

    cdef prepare(self):
        cdef Arena scratch = Arena()
        cdef Pulse pulse = Pulse(self.team)
        cdef index slot, cell, member, node
        self.tree, self.rooted = KDTree(False), (<Coordinates>self.distances).rooted
        with nogil:
            self.tree.build(<Coordinates>self.distances, scratch, pulse)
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
                self.slot_core[slot] = self.squared(self.core[member])
                self.cell_core[cell] = lesser(self.cell_core[cell], self.slot_core[slot])
        for node in range(self.tree.node_count - 1, 0, -1):
            self.cell_core[self.tree.nodes[node].cell] = least_of(
                self.cell_core + node * PANEL, PANEL
            )

    cdef inline double squared(self, double distance) noexcept nogil:
        return distance * distance if self.rooted else distance

    cdef set_core(self, index member, double core):
        cdef index k = self.starts[self.cluster[member]]
        while self.tree.member[self.slots[k]] != member:
            k += 1
        self.core[member], self.slot_core[self.slots[k]] = core, self.squared(core)

    cdef search(self):
        self.stripes = min(self.cluster_count, STRIPES) if self.tree.size * self.tree.d > 3e4 else 1
        self.team.share(self.run_stripe, self.stripes)

    def run_stripe(self, index stripe):
        cdef Arena arena = Arena()
        cdef Pulse pulse = Pulse(self.team)
        cdef Query query
        cdef index c = stripe
        query.points = arena.doubles(PANEL * self.tree.d)
        query.low = arena.doubles(PANEL * self.tree.d)
        query.high = query.low + 1
        with nogil:
            while c < self.cluster_count:
                if self.closest[c].own < 0:
                    self.search_cluster(c, &query, pulse)
                c += self.stripes

    cdef int search_cluster(self, index c, Query* query, Pulse pulse) except -1 nogil:
        cdef index first
        cdef int sweep
        query.start, query.stop = self.starts[c], self.starts[c + 1]
        query.best = Pair(INFINITY, -1, -1)
        # A coarse sweep first, or a cluster that nears another in order would improve at each step.
        for sweep in range(2):
            for first in range(query.start, query.stop, PANEL):
                if ((first - query.start) % (32 * PANEL) != 0) == sweep:
                    self.load_query(first, query)
                    self.search_node(ROOT, query)
                    pulse.beat(100 * query.cells_seen * self.tree.d, 0)
        if self.rooted:
            query.best.reach = sqrt(query.best.reach)
        self.closest[c] = query.best
        return 0

    cdef inline void load_query(self, index first, Query* query) noexcept nogil:
        cdef index slot, f
        cdef double unused
        cdef int k
        for k in range(PANEL):
            slot = self.slots[min(first + k, query.stop - 1)]
            query.core[k], query.member[k] = self.slot_core[slot], self.tree.member[slot]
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
        cdef unsigned mask = lanes_at_most(bounds, query.best.reach) & self.tree.nodes[node].used
        while mask:
            lane = nearest_lane(bounds, mask)
            mask ^= 1 << lane
            cell = node * PANEL + lane
            if greater(bounds[lane], query.least_core) >= query.best.reach:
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
        cdef double[PANEL] reach
        cdef index stop = self.tree.cells[leaf].stop, first, slot
        cdef unsigned wanted
        cdef int s, lane
        for first in range(self.tree.cells[leaf].start, stop, 4):
            wanted = 0
            for s in range(4):
                wanted |= (
                    (self.slot_core[first + s] < query.best.reach)
                    & (<size_t>(self.tree.member[first + s] - query.start)
                       >= <size_t>(query.stop - query.start))
                ) << s
            if not wanted:
                continue
            squared_distances(self.tree.point(first), 4, query.points, self.tree.d, vectors)
            for s in range(4):
                slot = first + s
                if wanted >> s & improves(vectors + s * PARTS, query):
                    store_block(vectors + s * PARTS, 1, False, reach, 0)
                    lane = nearest_lane(reach, 255)
                    if self.slot_core[slot] < query.best.reach:
                        query.best = Pair(
                            greater(reach[lane], self.slot_core[slot]), query.member[lane],
                            self.tree.member[slot],
                        )


cdef inline bint improves(vec* distances, const Query* query) noexcept nogil:
    """Raise distances to the query's core distances, and say if any is below its best."""
    cdef unsigned no_better = (1 << LANES) - 1
    cdef int h
    for h in range(PARTS):
        distances[h] = vmax(distances[h], load(query.core + h * LANES))
        no_better &= at_most(splat(query.best.reach), distances[h])
    return no_better != (1 << LANES) - 1
