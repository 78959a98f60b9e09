# The spanning tree (step 4) for many features, along the lists of neighbours.
#
# A placed point stays in the queue at the least bound on its list, and an edge is computed only
# when the level gets there. When the level reaches a horizon, one product between a *batch* of
# placed points and all that are outside finds the edges that no list holds.

cdef enum:
    LEAST_BATCH_ROWS = 64
    BATCHES = 64       # at most this many full ones
    BATCH_TASK = 256   # points outside, for one product
    # Beyond this many computed pairs for each point, and this share of all pairs, the dense engine
    # is faster.
    PAIRS_FOR_A_POINT = 24
    PAIRS_FOR_EACH_COMPUTED = 1000


cdef struct Edge:
    double value
    int parent, child


@cython.final
cdef class ListPrim(QueuedPrim):
    cdef NeighbourLists lists
    cdef uint8_t* open_count  # by slot: how many of its edges are still to be offered...
    cdef uint8_t* open_edges  # ... and where they are on its list
    cdef int* pending         # the placed points that no batch has taken, in turn
    cdef int* batch
    cdef int* outside
    cdef index pending_count, batch_count, outside_count
    cdef double pairs_left
    cdef list found           # for each task of a batch, its edges

    def __init__(self, *_):
        self.bounds = self.lists = NeighbourLists(self.cores, self.arena)
        self.lists.rounded, self.lists.exact = self.rounded, self.exact
        self.settles, self.step_cost = False, 10 * self.rounded.d

    cdef int prepare(self, const index* rows, double rival_cost) except -1 nogil:
        if not (self.take_rows(rows) and self.lists.can_tell_neighbours_apart()):
            return False
        cdef index n = self.rounded.slots.count, i
        self.lists.bound_all()
        self.start_queue()
        self.open_count = <uint8_t*>self.arena.take(n)
        self.open_edges = <uint8_t*>self.arena.take(n * LIST_ROOM)
        self.pending, self.batch = self.arena.ints(n), self.arena.ints(n)
        self.outside, self.outside_count, self.pending_count = self.arena.ints(n), n, 0
        for i in range(n):
            self.outside[i] = i
        self.pairs_left = n * (PAIRS_FOR_A_POINT + n / <double>PAIRS_FOR_EACH_COMPUTED)
        return True

    cdef int next_due(self, double* level) except -2 nogil:
        return QueuedPrim.next_due(self, level) if self.pairs_left > 0 else -1

    cdef int offer_edges(self, int p) except -1 nogil:
        cdef int k
        self.pending[self.pending_count], self.open_count[p] = p, self.lists.length[p]
        self.pending_count += 1
        for k in range(self.open_count[p]):
            self.open_edges[<index>p * LIST_ROOM + k] = k
        return self.offer_listed(p, self.bounds.most(self.points[p].key))

    cdef int review(self, int p, double level) except -1 nogil:
        if self.points[p].state != PLACED:
            return self.refresh(p)
        if self.level_of(self.lists.horizon[p]) <= level:
            self.offer_batch(self.lists.horizon[p])
        else:
            self.offer_listed(p, level)
        return True

    cdef inline double level_of(self, float bound) noexcept nogil:
        """Below the value of any edge with this bound, so that it is offered before a tie joins."""
        return just_below(self.rounded.lower_value(bound))

    cdef int offer_listed(self, int p, double level) except -1 nogil:
        cdef const float* bounds = self.lists.bounds + <index>p * LIST_ROOM
        cdef const int* neighbours = self.lists.neighbours + <index>p * LIST_ROOM
        cdef uint8_t* edges = self.open_edges + <index>p * LIST_ROOM
        cdef float least = self.lists.horizon[p], limit = self.rounded.as_bound(level)
        cdef int kept = 0, i, k, w
        for i in range(self.open_count[p]):
            k = edges[kept] = edges[i]
            w = neighbours[k]
            if bounds[k] > limit:
                kept += self.ceiling[w] >= 0
                least = min(least, bounds[k] if self.ceiling[w] >= 0 else least)
            elif self.may_improve(p, w, bounds[k]):
                self.offer_exactly(p, w)
                self.pairs_left -= 1
        self.open_count[p] = kept
        self.set_due(p, self.level_of(least))
        return 0

    cdef inline bint may_improve(self, int p, int w, float bound) noexcept nogil:
        cdef Point point = self.points[w]
        if greater(self.rounded.lower_value(bound), self.bounds.low[p]) > self.ceiling[w]:
            return False
        return p != point.parent and (
            point.key.source != w or self.points[p].turn < self.points[point.parent].turn
        )

    cdef int offer_batch(self, float horizon) except -1 with gil:
        """Offer every edge of the pending points up to this horizon, and of enough others."""
        cdef index fewest = max(LEAST_BATCH_ROWS, self.rounded.slots.count // BATCHES)
        cdef index count = self.pending_count, i
        cdef float[::1] horizons = np.empty(count, np.float32)
        cdef int p
        for i in range(count):
            horizons[i] = self.lists.horizon[self.pending[i]]
        i = min(fewest, count) - 1
        horizon = max(horizon, <float>np.partition(horizons, i)[i])
        self.pending_count = self.batch_count = 0
        for i in range(count):
            p = self.pending[i]
            if horizons[i] <= horizon:
                self.batch[self.batch_count] = p
                self.batch_count += 1
                self.set_due(p, INFINITY)
            else:
                self.pending[self.pending_count] = p
                self.pending_count += 1
        count, self.outside_count = self.outside_count, 0
        for i in range(count):
            self.outside[self.outside_count] = self.outside[i]
            self.outside_count += self.ceiling[self.outside[i]] >= 0
        self.found = [None] * ((self.outside_count - 1) // BATCH_TASK + 1)
        self.pulse.team.share(self.run_task, len(self.found))
        for edges in self.found:
            self.offer_found(edges, len(edges) // sizeof(Edge))
        return 0

    cdef int offer_found(self, const char* found, index count) except -1:
        cdef Edge edge
        cdef index k
        self.pairs_left -= count
        with nogil:
            for k in range(count):
                memcpy(&edge, found + k * sizeof(Edge), sizeof(Edge))
                if self.offer(edge.parent, edge.child, edge.value):
                    self.set_due(edge.child, self.bounds.least(self.points[edge.child].key))
        return 0

    def run_task(self, index task):
        cdef Products products = self.lists.workshop.lend()
        cdef index tasks = len(self.found), top = task * self.outside_count // tasks
        cdef index rows = (task + 1) * self.outside_count // tasks - top, left = 0, count = 0, i
        cdef index width, w
        cdef Edge[2 * BLOCK] edges
        cdef bytearray found = bytearray()
        with one_blas_thread(), nogil:
            products.gather(&products.left, self.outside + top, rows)
            while left < self.batch_count:
                width = min(BLOCK, self.batch_count - left)
                products.gather(&products.right, self.batch + left, width)
                products.multiply()
                for i in range(rows):
                    w = self.outside[top + i]
                    count += self.find_edges(products, i, w, left, edges + count)
                    if count > BLOCK:
                        with gil:
                            found += (<char*>edges)[:count * sizeof(Edge)]
                            count = 0
                            if len(found) > self.pairs_left * sizeof(Edge):
                                left = self.batch_count  # they will be given up
                                break
                left += BLOCK
        if count:
            found += (<char*>edges)[:count * sizeof(Edge)]
        self.found[task] = found
        self.lists.workshop.take_back(products)

    cdef index find_edges(
        self, Products products, index i, int w, index left, Edge* edges
    ) except -1 nogil:
        """List the edges from a row of the product that may be the cheapest to w."""
        cdef const float* row = products.bounds(i)
        cdef index columns = products.right.count, count = 0, j, k
        cdef double limit = self.ceiling[w], value
        cdef float least = least_single(row, columns)
        cdef unsigned lanes
        cdef int p
        if least > self.rounded.as_bound(limit):
            return 0
        j = 0
        while row[j] > least:
            j += 1
        limit = lesser(limit, max(
            (least + self.rounded.slack(w, least)) * self.rounded.to_values,
            self.bounds.high[w], self.bounds.high[self.batch[left + j]],
        ))
        for j in range(0, columns, BAND):
            lanes = band_at_most(row + j, self.rounded.as_bound(limit))
            while lanes:
                k = j + lowest_bit(lanes)
                lanes &= lanes - 1
                if k >= columns or not self.may_improve(self.batch[left + k], w, row[k]):
                    continue
                p = self.batch[left + k]
                value = products.exact.value(w, p)
                edges[count] = Edge(value, p, w)
                count += 1
                if greater(value, self.bounds.high[p]) <= self.bounds.low[w]:
                    return count  # the others joined later, and can offer no less
        return count
