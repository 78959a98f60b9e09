# One call's work: a tree for each cluster, then the separations.

cdef enum:
    # A cluster whose distances are costly keeps them, if they fit in 16 MB.
    REMEMBERED_ROWS = 1448
    TREE_SEPARATION_FEATURES = 32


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
            self.distances.remember(self.memo)
            self.pulse.beat(n * n * self.distances.pair_cost, 0)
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
    cdef const index[::1] rows, offsets
    cdef readonly object sparseness, sparseness_rows
    cdef double* sparseness_of
    cdef index* sparseness_pair
    # Each cluster's internal points, from its offset on until they are packed together.
    cdef Arena arena
    cdef index* inner_count
    cdef index* inner_row
    cdef int* inner_member
    cdef double* inner_low
    cdef double* inner_high

    def __cinit__(self, new_spanner, rows, offsets, team):
        cdef index n = len(rows), clusters = len(offsets) - 1
        self.new_spanner, self.rows, self.offsets, self.team = new_spanner, rows, offsets, team
        self.sparseness, self.sparseness_rows = np.empty(clusters), np.empty((clusters, 2), np.intp)
        self.sparseness_of = <double*>address(self.sparseness)
        self.sparseness_pair = <index*>address(self.sparseness_rows)
        self.arena = Arena()
        self.inner_count = <index*>self.arena.take(clusters * sizeof(index))
        self.inner_row = <index*>self.arena.take(n * sizeof(index))
        self.inner_member, self.inner_high = self.arena.ints(n), self.arena.doubles(n)
        self.inner_low = self.arena.doubles(n + PANEL)

    def span(self, Spanner spanner, const index[::1] clusters):
        """Find the sparseness and the internal points of these clusters."""
        cdef index k
        with nogil:
            for k in range(clusters.shape[0]):
                self.span_cluster(spanner, clusters[k])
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
        self.sparseness_of[c] = tree[i].weight
        self.sparseness_pair[2 * c], self.sparseness_pair[2 * c + 1] = rows[tree[i].parent], rows[i]
        if count == 0:  # two points
            inner[0], inner[1], count = 0, 1, 1 if spanner.reattach else 2
        self.inner_count[c] = count
        for i in range(count):
            self.inner_row[start + i] = rows[inner[i]]
            self.inner_low[start + i] = tree[inner[i]].core_low
            self.inner_high[start + i] = tree[inner[i]].core_high
        return 0

    def separate(self, Distances distances):
        """Each cluster's separation, nearest cluster and deciding rows, once all are spanned."""
        cdef bint by_tree = (
            isinstance(distances, Coordinates)
            and (<Coordinates>distances).d <= TREE_SEPARATION_FEATURES
        )
        cdef Separation search = (TreeSeparation if by_tree else TiledSeparation)(distances, self.team)
        cdef index clusters = self.offsets.shape[0] - 1, c
        self.pack_internal(search)
        search.prepare()
        search.search()
        while self.make_exact(search):
            search.search()
        cdef double[::1] separation = np.empty(clusters)
        cdef index[::1] nearest = np.empty(clusters, np.intp)
        cdef index[:, ::1] pairs = np.empty((clusters, 2), np.intp)
        for c in range(clusters):
            separation[c], nearest[c] = search.closest[c].reach, search.cluster[search.closest[c].other]
            pairs[c, 0] = self.inner_row[search.closest[c].own]
            pairs[c, 1] = self.inner_row[search.closest[c].other]
        return separation.base, nearest.base, pairs.base

    cdef pack_internal(self, Separation search):
        cdef index clusters = self.offsets.shape[0] - 1, count = 0, c, i
        cdef index* starts = <index*>self.arena.take((clusters + 1) * sizeof(index))
        cdef int* cluster = self.arena.ints(self.rows.shape[0])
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


def condensed_spanning_tree(condensed, team):
    """Prim's tree of a `pdist` array: the points in order of joining, parents and weights."""
    cdef DensePrim prim = DensePrim(False, Pulse(team))
    cdef Stored distances = Stored(condensed)
    cdef Arena arena = Arena()
    cdef index n = distances.condensed_rows
    cdef Vertex* tree = <Vertex*>arena.take(n * sizeof(Vertex))
    prim.distances = distances
    with nogil:
        distances.select_range(n)
        prim.grow(arena.filled(n, -INFINITY), tree, True)
    return np.array(<int[:n]>prim.order), np.array(<Vertex[:n]>tree)
