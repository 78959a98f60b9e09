# One call's work: a tree for each cluster, then the separations and validities (step 8).

from dbcvrev._engine.contract import RESULT

cdef enum:
    # A cluster whose distances are costly keeps them, if they fit in 16 MB.
    REMEMBERED_ROWS = 1448
    TREE_SEPARATION_FEATURES = 32
    TREE_SEPARATION_ROWS = 200


cdef struct Result:
    double validity, sparseness, separation
    index nearest
    index sparseness_rows[2]
    index separation_rows[2]


@cython.final
cdef class Spanner:
    """One thread's means of finding clusters' trees."""

    cdef Distances distances
    cdef Stored memo
    cdef Cores cores, memo_cores
    cdef DensePrim dense
    cdef TreePrim tree_engine
    cdef Pulse pulse
    cdef Arena arena
    cdef bint use_cores, reattach
    cdef double tolerance
    cdef index tree_from
    cdef Vertex* tree

    def __cinit__(self, Distances distances, rules, double tolerance, index tree_from, team):
        """Clusters of `tree_from` rows or more go to the tree engine."""
        self.distances, self.tolerance, self.tree_from = distances, tolerance, tree_from
        self.use_cores, self.reattach = rules.use_cores, rules.reattach
        self.pulse, self.arena = Pulse(team), Arena()
        self.cores = Cores(distances, rules.dimension, rules.skip_duplicates, self.pulse)
        self.dense = DensePrim(rules.density_ties, self.pulse)
        self.dense.distances = distances
        if distances.worth_remembering:
            self.memo = Stored()
            self.memo_cores = Cores(self.memo, rules.dimension, rules.skip_duplicates, self.pulse)

    cdef int span(self, const index* rows, index n) except -1 nogil:
        self.arena.reset(n * (sizeof(Vertex) + 16))
        self.tree = <Vertex*>self.arena.take(n * sizeof(Vertex))
        self.distances.select(rows, n)
        if n >= self.tree_from:
            with gil:
                if self.tree_engine is None:
                    self.tree_engine = TreePrim(self.cores, self.dense.density_ties)
            return self.tree_engine.grow(self.tree)
        cdef double* core = self.arena.filled(n, 0)
        cdef bint remember = self.distances.worth_remembering and n <= REMEMBERED_ROWS
        if remember:
            self.distances.remember(self.memo, self.pulse)
        if self.distances.worth_remembering:
            with gil:
                self.dense.distances = self.memo if remember else self.distances
        if self.use_cores and remember:
            self.memo_cores.of_all(core)
        elif self.use_cores:
            self.cores.of_all(core)
        self.dense.grow(core, self.tree, self.reattach)
        if self.reattach:
            self.dense.reattach(self.tolerance)
        return 0

    def vertices(self, const index[::1] rows):
        """One cluster's tree, as a record for each of its rows."""
        with nogil:
            self.span(&rows[0], rows.shape[0])
        return np.array(<Vertex[:rows.shape[0]]>self.tree)


@cython.final
cdef class Measurement:
    cdef object new_spanner, team
    cdef object row_array
    cdef const index* rows
    cdef index* offsets
    cdef index clusters
    cdef object results
    cdef Result* result
    # Each cluster's internal points, from its offset on until they are packed together.
    cdef Arena arena
    cdef index* inner_count
    cdef index* inner_row
    cdef int* inner_member
    cdef double* inner_low
    cdef double* inner_high

    def __cinit__(self, new_spanner, rows, sizes, team):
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
        return 0

    def separate(self, Distances distances):
        """Once all clusters are spanned, complete their results and return them."""
        cdef bint by_tree = (
            isinstance(distances, Coordinates)
            and (<Coordinates>distances).d <= TREE_SEPARATION_FEATURES
            and self.offsets[self.clusters] >= TREE_SEPARATION_ROWS
        )
        kind = TreeSeparation if by_tree else TiledSeparation
        cdef Separation search = kind(distances, self.team)
        self.pack_internal(search)
        search.prepare()
        search.search()
        while self.make_exact(search):
            search.search()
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
        return self.results

    cdef pack_internal(self, Separation search):
        cdef index clusters = self.clusters, count = 0, c, i
        cdef index* starts = <index*>self.arena.take((clusters + 1) * sizeof(index))
        cdef int* cluster = self.arena.ints(self.offsets[clusters])
        search.closest = <Pair*>self.arena.take(clusters * sizeof(Pair))
        with nogil:
            for c in range(clusters):
                starts[c], search.closest[c] = count, Pair(INFINITY, -1, -1)
                for i in range(self.offsets[c], self.offsets[c] + self.inner_count[c]):
                    self.inner_row[count], cluster[count] = self.inner_row[i], c
                    self.inner_member[count] = self.inner_member[i]
                    self.inner_low[count] = self.inner_low[i]
                    self.inner_high[count] = self.inner_high[i]
                    count += 1
            starts[clusters] = count
            fill(self.inner_low + count, PANEL, INFINITY)
            search.distances.select(self.inner_row, count)
        search.cluster_count, search.starts, search.cluster = clusters, starts, cluster
        search.core = self.inner_low

    cdef int make_exact(self, Separation search) except -1:
        """The search read lower bounds. Sum directly each core distance that may exceed the reach
        it took part in, and say whether any cluster has to be searched again.
        """
        cdef index c, member, start, selected = -1
        cdef Spanner spanner
        loose = set()
        for c in range(search.cluster_count):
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
