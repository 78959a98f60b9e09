# Prim's algorithm on a `pdist` array. Half of a point's distances lie a whole row apart from each
# other there, a cache miss each, while reading the array in order is many times as fast.
#
# So one pass lists the edges below a horizon. A point that joins is offered along those alone. Its
# other edges wait until none of the listed ones is left, and are then read many points at a time.

cdef enum:
    LISTED_PER_POINT = 48
    LEAST_BATCH = 32


cdef struct ShortEdge:
    double distance
    int ends[2]
    int next[2]  # in the list of each end


@cython.final
cdef class CondensedPrim(DensePrim):
    cdef Stored matrix
    cdef Arena lists
    cdef double horizon
    cdef ShortEdge* edges
    cdef int* first_edge
    cdef int* turn
    cdef index turns, offered  # how many points have joined, and have been offered to all
    cdef index* sides[2]       # the points yet to be offered and those outside, in rising order

    cdef bint list_edges(self) except -1 nogil:
        """Return False if a distance is NaN."""
        cdef index n = self.matrix.count, room = 2 * LISTED_PER_POINT * n, count = 0, i, j, k
        cdef double* row = self.lists.filled(n + PANEL, INFINITY)
        cdef unsigned below
        cdef int h
        self.edges = <ShortEdge*>self.lists.take(room * sizeof(ShortEdge))
        self.first_edge = <int*>memset(self.lists.ints(n), -1, n * sizeof(int))
        for i in range(n):
            self.pulse.beat(n, 0)
            self.matrix.read_after(i, row + i + 1)
            if count + n - i > room:  # the sample misled, so give up on the lists
                self.horizon = -INFINITY
            for j in range(i + 1, n, PANEL):
                below = (1 << PANEL) - 1
                for h in range(PARTS):
                    below ^= at_most(splat(self.horizon), load(row + j + h * LANES)) << (h * LANES)
                while below:
                    k = j + lowest_bit(below)
                    below &= below - 1
                    if row[k] != row[k]:
                        return False
                    self.edges[count] = ShortEdge(
                        row[k], [i, k], [self.first_edge[i], self.first_edge[k]]
                    )
                    self.first_edge[i] = self.first_edge[k] = count
                    count += 1
        return True

    cdef index relax(self, int v) except -1 nogil:
        cdef int edge = self.first_edge[v], w, side
        self.turn[v] = self.turns
        self.turns += 1
        while edge >= 0 and self.horizon > -INFINITY:
            side = self.edges[edge].ends[1] == v
            w = self.edges[edge].ends[1 - side]
            if self.position[w] < self.unsettled:
                self.offer(v, w, self.edges[edge].distance)
            edge = self.edges[edge].next[side]
        if self.least_key() >= self.horizon:
            if self.turns - self.offered >= LEAST_BATCH:
                self.offer_batch()
            while self.offered < self.turns:
                DensePrim.relax(self, self.order[self.offered])
                self.offered += 1
        return 0

    cdef inline void offer(self, index v, index w, double distance) noexcept nogil:
        cdef index at = self.position[w]
        if distance < self.key[at] or (
            distance == self.key[at] and self.turn[v] < self.turn[<int>self.parent[at]]
        ):
            self.key[at], self.parent[at] = distance, v
            self.panel_key[at // PANEL] = lesser(self.panel_key[at // PANEL], distance)

    cdef int offer_batch(self) except -1 nogil:
        cdef index n = self.matrix.count, point, k
        cdef index[2] count = [0, 0]
        cdef const index* others
        cdef int outside
        # From the last row up, so that each side's list holds just the points after this one.
        for point in range(n - 1, -1, -1):
            outside = self.position[point] < self.unsettled
            if not outside and self.turn[point] < self.offered:
                continue
            others = self.sides[1 - outside] + n - count[1 - outside]
            self.pulse.beat(5 * count[1 - outside], 0)
            self.matrix.read_some(point, others, count[1 - outside], self.row)
            for k in range(count[0] if outside else 0):
                self.offer(others[k], point, self.row[k])
            for k in range(0 if outside else count[1]):
                self.offer(point, others[k], self.row[k])
            count[outside] += 1
            self.sides[outside][n - count[outside]] = point
        self.offered = self.turns
        return 0


def condensed_spanning_tree(condensed, team):
    """The points in order of joining and a record for each point, or None if there is a NaN."""
    cdef CondensedPrim prim = CondensedPrim(False, Pulse(team))
    prim.distances = prim.matrix = Stored(condensed)
    prim.lists = Arena()
    cdef index n = prim.matrix.condensed_rows
    sample = np.sort(condensed[:: n // 4 | 1]) if n > 1 else [0]  # about 2n of the distances
    prim.horizon = np.fmin(sample[min(4 * LISTED_PER_POINT, len(sample) // 4)], np.inf)
    prim.turn = prim.lists.ints(n)
    prim.sides[0] = <index*>prim.lists.take(2 * n * sizeof(index))
    prim.sides[1] = prim.sides[0] + n
    cdef Vertex* tree = <Vertex*>prim.lists.take(n * sizeof(Vertex))
    with nogil:
        prim.matrix.select_range(n)
        if not prim.list_edges():
            with gil:
                return None
        prim.grow(prim.lists.filled(n, -INFINITY), tree, True)
    return np.array(<int[:n]>prim.order), np.array(<Vertex[:n]>tree)
