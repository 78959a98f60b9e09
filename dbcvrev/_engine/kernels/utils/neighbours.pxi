# Nearest-neighbour and radius queries on the engine's kd-tree, in squared distances.

cdef struct Search:
    const double* point
    index start, stop  # the rows to leave out
    double limit       # what lies farther is of no use
    index wanted       # how many of the nearest to keep; 0 for all within the limit
    index count
    Ranked* found      # for the nearest, a heap whose top is the farthest, so both fields negated


@cython.final
cdef class Neighbours:
    cdef KDTree tree

    def __cinit__(self, X, double scale, team):
        cdef Coordinates points = Coordinates(X, scale)
        cdef const index[::1] rows = np.arange(len(X), dtype=np.intp)
        cdef Arena scratch = Arena()
        cdef Pulse pulse = Pulse(team)
        self.tree = KDTree(False)
        with nogil:
            points.select(&rows[0], rows.shape[0])
            self.tree.build(points, scratch, pulse)

    def nearest(
        self, const double[:, ::1] queries, index start, index stop,
        double[:, ::1] distances, index[:, ::1] rows, team,
    ):
        """Overwrite the start of each row of `distances` and `rows`, nearest first."""
        cdef Arena arena = Arena()
        cdef Pulse pulse = Pulse(team)
        cdef index wanted = distances.shape[1], i
        cdef double* point = arena.doubles(self.tree.d * PANEL)
        cdef Ranked* heap = <Ranked*>arena.take(wanted * sizeof(Ranked))
        cdef Search search
        with nogil:
            for i in range(queries.shape[0]):
                search = Search(point, start, stop, INFINITY, wanted, 0, heap)
                self.run(&queries[i, 0], &search, pulse)
                while search.count:
                    search.count -= 1
                    distances[i, search.count] = -heap[0].value
                    rows[i, search.count] = -heap[0].member
                    heap_replace_top(heap, search.count, heap[search.count])

    def within(
        self, const double[:, ::1] queries, const double[::1] limits, index start, index stop, team
    ):
        """For each query, the list of rows within its limit, in rising order."""
        cdef Arena arena = Arena()
        cdef Pulse pulse = Pulse(team)
        cdef double* point = arena.doubles(self.tree.d * PANEL)
        cdef index room = self.tree.size + (1 << 14), first = 0, last = 0, used, i, j
        cdef Ranked* found = <Ranked*>arena.take(room * sizeof(Ranked))
        cdef index* ends = <index*>arena.take((queries.shape[0] + 1) * sizeof(index))
        cdef Search search
        cdef list lists = []
        while first < queries.shape[0]:
            used = ends[first] = 0
            with nogil:
                while last < queries.shape[0] and used + self.tree.size <= room:
                    search = Search(point, start, stop, limits[last], 0, 0, found + used)
                    self.run(&queries[last, 0], &search, pulse)
                    sort_by_member(found + used, search.count)
                    last += 1
                    used = ends[last] = used + search.count
            for i in range(first, last):
                lists.append([found[j].member for j in range(ends[i], ends[i + 1])])
            first = last
        return lists

    cdef inline int run(self, const double* query, Search* search, Pulse pulse) except -1 nogil:
        cdef index f
        for f in range(self.tree.d):
            (<double*>search.point)[f * PANEL] = query[f]
        return pulse.beat(30 * self.tree.d * self.visit(ROOT, search) + 50 * search.count, 0)

    cdef index visit(self, index node, Search* search) noexcept nogil:
        """Returns the number of cells it opened."""
        cdef vec vectors[PARTS]
        cdef double[PANEL] distances
        cdef index opened = 1, cell
        cdef int lane
        self.tree.child_distances(node, search.point, search.point, vectors)
        store_block(vectors, 1, False, distances, 0)
        cdef unsigned mask = self.tree.nodes[node].used & lanes_at_most(distances, search.limit)
        while mask:
            lane = nearest_lane(distances, mask) if search.wanted else lowest_bit(mask)
            cell = node * PANEL + lane
            mask ^= 1 << lane
            if self.tree.lies_within(cell, search.start, search.stop):
                continue
            if self.tree.cells[cell].node:
                opened += self.visit(self.tree.cells[cell].node, search)
            else:
                opened += 1
                self.visit_leaf(cell, search)
            mask &= lanes_at_most(distances, search.limit)
        return opened

    cdef inline void visit_leaf(self, index leaf, Search* search) noexcept nogil:
        cdef index start = self.tree.cells[leaf].start, stop = self.tree.cells[leaf].stop, j, row
        cdef vec vectors[PARTS]
        cdef double[LEAF_SIZE + PANEL] distances
        cdef uint64_t close = 0
        for j in range(start, stop, PANEL):
            squared_distances(search.point, 1, self.tree.point(j), self.tree.d, vectors)
            store_block(vectors, 1, False, distances + j - start, 0)
            close |= <uint64_t>lanes_at_most(distances + j - start, search.limit) << (j - start)
        close &= <uint64_t>-1 >> (64 - (stop - start))
        while close:
            j = lowest_bit(close)
            close &= close - 1
            row = self.tree.member[start + j]
            if distances[j] > search.limit or search.start <= row < search.stop:
                continue
            if not search.wanted:
                search.found[search.count] = Ranked(0, row)
                search.count += 1
                continue
            if search.count < search.wanted:
                heap_push(search.found, search.count, Ranked(-distances[j], -row))
                search.count += 1
            else:
                heap_replace_top(search.found, search.count, Ranked(-distances[j], -row))
            if search.count == search.wanted:
                search.limit = just_below(-search.found[0].value)


cdef int compare_members(const void* a, const void* b) noexcept nogil:
    return (<const Ranked*>a).member - (<const Ranked*>b).member


cdef inline void sort_by_member(Ranked* items, index count) noexcept nogil:
    qsort(items, count, sizeof(Ranked), compare_members)
