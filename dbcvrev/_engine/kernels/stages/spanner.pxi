# Finds one cluster's tree, with the engine that promises the least work.

from contextlib import nullcontext

cdef double ROW_PRECISION = 4e-4  # the width of a core distance's interval, if rows are asked for
cdef double ROW_STRICTNESS = 0.01


@cython.final
cdef class Spanner:
    """One thread's means of finding clusters' trees."""

    cdef Distances distances
    cdef Coordinates points  # the same source if it has coordinates, or else None
    cdef Stored memo
    cdef Cores cores, memo_cores
    cdef DensePrim dense
    cdef dict engines        # on intervals, by class, once they have been needed
    cdef Pulse pulse
    cdef Arena arena
    cdef bint use_cores, reattach, per_row, can_bound
    cdef double tolerance, exponent
    cdef object forced
    cdef readonly object engine  # the name of the one that found the last tree
    cdef Vertex* tree
    cdef double* known_cores     # left by an engine that gave up

    def __cinit__(self, Distances distances, rules, double tolerance, forced, bint per_row, team):
        self.distances, self.tolerance = distances, tolerance
        self.forced, self.per_row, self.engines = forced, per_row, {}
        self.use_cores, self.reattach = rules.use_cores, rules.reattach
        self.pulse, self.arena = Pulse(team), Arena()
        self.cores = Cores(distances, rules.dimension, rules.skip_duplicates, self.pulse)
        self.points, self.dense = self.cores.points, DensePrim(rules.density_ties, self.pulse)
        self.dense.distances = distances
        if distances.worth_remembering:
            self.memo = Stored()
            self.memo_cores = Cores(self.memo, rules.dimension, rules.skip_duplicates, self.pulse)
        if self.points is not None and self.use_cores and forced != "dense":
            self.exponent = rules.dimension / (1 + self.points.rooted)
            self.can_bound = make_power(self.exponent).whole > 0

    cdef int span(self, const index* rows, index n) except -1 nogil:
        self.arena.reset(n * (sizeof(Vertex) + 2 * sizeof(double)))
        self.tree, self.known_cores = <Vertex*>self.arena.take(n * sizeof(Vertex)), NULL
        self.distances.select(rows, n)
        cdef Costs costs
        if self.can_bound:
            costs = estimate_costs(self.points, self.exponent)
            if self.forced is not None or may_beat_dense(costs):
                with gil:
                    if self.span_on_intervals(rows, costs):
                        return 0
        return self.span_densely(n)

    cdef bint span_on_intervals(self, const index* rows, Costs costs) except -1:
        if self.forced is not None:
            cost = {"tree": costs.tree, "scan": costs.scan, "lists": costs.lists}[self.forced]
            return cost < INFINITY and self.attempt(self.forced, rows, INFINITY)
        cdef double rival = trees_rival_cost(self.points, costs, self.arena)
        if self.reattach:
            rival /= REATTACHED_TREE_COST
        return (
            (rival > 0 and self.attempt("tree", rows, rival))
            or (costs.scan < min(costs.dense, costs.lists) and self.attempt("scan", rows, INFINITY))
            or (costs.lists < costs.dense and self.attempt("lists", rows, INFINITY))
        )

    cdef bint attempt(self, str name, const index* rows, double rival_cost) except -1:
        if name not in self.engines:
            kind = {"tree": TreePrim, "scan": ScanPrim, "lists": ListPrim}[name]
            self.engines[name] = kind(self.cores, self.dense.density_ties)
        cdef IntervalPrim prim = self.engines[name]
        cdef Reattachment moves = Reattachment(prim, self.tolerance) if self.reattach else None
        prim.bounds.strictness = ROW_STRICTNESS if self.per_row else 1
        with one_blas_thread() if name == "lists" else nullcontext(), nogil:
            if not prim.prepare(rows, rival_cost):
                return False
            if not prim.grow():
                self.known_cores = prim.bounds.all_cores
                return False
            if self.per_row:
                prim.bounds.narrow_all(ROW_PRECISION)
            prim.export(self.tree)
            if self.reattach:
                moves.apply(self.tree)
        self.engine = name
        return True

    cdef int span_densely(self, index n) except -1 nogil:
        cdef double* core = self.known_cores if self.known_cores else self.arena.filled(n, 0)
        cdef bint remember = self.distances.worth_remembering and n <= REMEMBERED_ROWS
        if remember:
            self.distances.remember(self.memo, self.pulse)
        if self.distances.worth_remembering:
            with gil:
                self.dense.distances = self.memo if remember else self.distances
        if self.use_cores and not self.known_cores:
            if remember:
                self.memo_cores.of_all(core)
            else:
                self.cores.of_all(core)
        self.dense.grow(core, self.tree, self.reattach)
        if self.reattach:
            self.dense.reattach(self.tolerance)
        return 0

    def vertices(self, const index[::1] rows):
        """One cluster's tree, as a record for each of its rows."""
        self.engine = "dense"
        with nogil:
            self.span(&rows[0], rows.shape[0])
        return np.array(<Vertex[:rows.shape[0]]>self.tree)
