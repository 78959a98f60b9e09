# One call's work: a tree for each cluster, then the separations and validities (step 8).

cdef struct Result:
    double validity, sparseness, separation
    index nearest
    index sparseness_rows[2]
    index separation_rows[2]


cdef Result[1] no_result
RESULT = np.asarray(<Result[:1]>no_result).dtype


@cython.final
cdef class Measurement:
    cdef object new_spanner, team
    cdef object row_array
    cdef const index* rows
    cdef index* offsets
    cdef index clusters
    cdef readonly object results, cores, internal  # the last two by row, if they were asked for
    cdef double* row_core
    cdef uint8_t* row_internal
    cdef Result* result
    # Each cluster's internal points, from its offset on until they are packed together.
    cdef Arena arena
    cdef index* inner_count
    cdef index* inner_row
    cdef int* inner_member
    cdef double* inner_low
    cdef double* inner_high
    cdef index* starts  # once packed
    cdef int* cluster

    def __cinit__(self, new_spanner, rows, sizes, bint per_row, team):
        cdef index n = len(rows), clusters = len(sizes), c
        cdef const index* size = <index*>address(sizes)
        self.new_spanner, self.team, self.arena = new_spanner, team, Arena()
        self.row_array, self.rows, self.clusters = rows, <index*>address(rows), clusters
        self.offsets = <index*>self.arena.zeros((clusters + 1) * sizeof(index))
        for c in range(clusters):
            self.offsets[c + 1] = self.offsets[c] + size[c]
        self.results = np.empty(clusters, RESULT)
        self.result = <Result*>address(self.results)
        self.inner_count = <index*>self.arena.take(clusters * sizeof(index))
        self.inner_row = <index*>self.arena.take(n * sizeof(index))
        self.inner_member, self.inner_high = self.arena.ints(n), self.arena.doubles(n)
        self.inner_low = self.arena.doubles(n + PANEL)
        if per_row:
            self.cores, self.internal = np.empty(n), np.zeros(n, bool)
            self.row_core = <double*>address(self.cores)
            self.row_internal = <uint8_t*>address(self.internal)

    def span(self, batch=None):
        """Find the sparseness and the internal points of these clusters, or of all."""
        cdef Spanner spanner = self.new_spanner()
        cdef const index* chosen = NULL if batch is None else <index*>address(batch)
        cdef index count = self.clusters if batch is None else len(batch), k
        with nogil:
            for k in range(count):
                self.span_cluster(spanner, chosen[k] if chosen else k)
        spanner.pulse.flush()

    cdef int span_cluster(self, Spanner spanner, index c) except -1 nogil:
        cdef index start = self.offsets[c], n = self.offsets[c + 1] - start, count = 0, i
        cdef const index* rows = &self.rows[start]
        spanner.span(rows, n)
        cdef Vertex* tree = spanner.tree
        cdef uint8_t* internal = <uint8_t*>spanner.arena.take(n)
        cdef int* inner = self.inner_member + start
        mark_internal(tree, n, internal)
        for i in range(n):
            inner[count] = i
            count += internal[i]
        i = heaviest_edge(tree, internal, inner, count, spanner.cores)
        self.result[c].sparseness = tree[i].weight
        self.result[c].sparseness_rows = [rows[tree[i].parent], rows[i]]
        if count == 0:  # two points
            inner[0], inner[1], count = 0, 1, 1 if spanner.reattach else 2
        self.inner_count[c] = count
        for i in range(count):
            self.inner_row[start + i] = rows[inner[i]]
            self.inner_low[start + i] = tree[inner[i]].core_low
            self.inner_high[start + i] = tree[inner[i]].core_high
        if self.row_core:
            for i in range(n):
                self.row_core[start + i] = (tree[i].core_low + tree[i].core_high) / 2
            for i in range(count):
                self.row_internal[start + inner[i]] = True
        return 0

    def separate(self, Distances distances, engine):
        """Once all clusters are spanned, complete their results."""
        cdef Separation search = None
        self.pack_internal()
        for kind, rival_cost in separation_plan(distances, self.starts, self.clusters, engine):
            search = kind(distances, self.team)
            if self.run(search, rival_cost):
                break
        cdef index c
        cdef Pair closest
        cdef Result* result
        cdef double larger
        for c in range(self.clusters):
            closest, result = search.closest[c], self.result + c
            result.separation, result.nearest = closest.reach, search.cluster[closest.other]
            result.separation_rows = [self.inner_row[closest.own], self.inner_row[closest.other]]
            larger = greater(result.separation, result.sparseness)
            result.validity = (result.separation - result.sparseness) / larger if larger else 0

    cdef bint run(self, Separation search, double rival_cost) except -1:
        cdef index c
        search.cluster_count, search.starts = self.clusters, self.starts
        search.cluster = self.cluster
        search.rows, search.core = self.inner_row, self.inner_low
        search.closest = <Pair*>self.arena.take(self.clusters * sizeof(Pair))
        for c in range(self.clusters):
            search.closest[c] = Pair(INFINITY, -1, -1)
        if not search.prepare(rival_cost):
            return False
        while search.search():
            if not self.make_exact(search):
                return True
        return False

    cdef pack_internal(self):
        cdef index clusters = self.clusters, count = 0, c, i
        cdef index* starts = <index*>self.arena.take((clusters + 1) * sizeof(index))
        cdef int* cluster = self.arena.ints(self.offsets[clusters])
        with nogil:
            for c in range(clusters):
                starts[c] = count
                for i in range(self.offsets[c], self.offsets[c] + self.inner_count[c]):
                    self.inner_row[count], cluster[count] = self.inner_row[i], c
                    self.inner_member[count] = self.inner_member[i]
                    self.inner_low[count] = self.inner_low[i]
                    self.inner_high[count] = self.inner_high[i]
                    count += 1
            starts[clusters] = count
            fill(self.inner_low + count, PANEL, INFINITY)
        self.starts, self.cluster = starts, cluster

    cdef int make_exact(self, Separation search) except -1:
        """The search read lower bounds. Sum directly each core distance that may exceed the reach
        it took part in, and say whether any cluster has to be searched again.
        """
        cdef index c, member, start, selected = -1
        cdef Spanner spanner
        loose = set()
        for c in range(search.cluster_count):
            if not 0 <= search.closest[c].other < self.starts[self.clusters]:
                refuse_change()
            for member in (search.closest[c].own, search.closest[c].other):
                if self.inner_high[member] > search.closest[c].reach and (
                    self.inner_high[member] > self.inner_low[member]
                ):
                    loose.add(member)
                    search.closest[c].own = -1
        if loose:
            spanner = self.new_spanner()
        for member in sorted(loose):
            c = search.cluster[member]
            start = self.offsets[c]
            with nogil:
                if c != selected:
                    spanner.distances.select(&self.rows[start], self.offsets[c + 1] - start)
                self.inner_high[member] = spanner.cores.of_one(self.inner_member[member])
            search.set_core(member, self.inner_high[member])
            selected = c
        return len(loose) > 0
