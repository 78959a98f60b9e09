# The spanning tree (step 4) on a kd-tree.
#
# A point that joins is offered to the unsettled points within a horizon, or within their own core
# distance. Its other edges weigh a plain distance beyond the horizon, and wait until the level
# gets there. A settled point with only such edges is *dropped*: its exact turn changes nothing
# unless two distances tie, so it is never put in order.

# A leaf's horizon, in typical core distances.
cdef double HORIZON = 1.5


@cython.final
cdef class TreePrim(IntervalPrim):
    cdef KDTree tree
    cdef CoreBounds walks
    cdef Frontier frontier
    cdef int* obstacle  # by leaf: the unsettled point that last kept it awake

    def __init__(self, *_):
        self.bounds = self.walks = CoreBounds(self.cores, self.arena)
        self.tree, self.frontier = self.walks.tree, Frontier(self.walks)
        self.step_cost = 250 * self.cores.points.d ** 2

    cdef int prepare(self, const index* rows, double rival_cost) except -1 nogil:
        self.tree.build(self.cores.points, self.arena, self.pulse)
        cdef index slots = self.tree.slot_count, cells = self.tree.node_count * PANEL
        self.arena.reset(80 * slots + (90 + 8 * self.tree.d) * cells)
        self.walks.survey()
        if rival_cost < INFINITY and self.walks.forecast() > rival_cost:
            return False
        self.walks.bound_all()
        self.start()
        self.frontier.start(self.density_ties, self.ceiling, self.arena)
        self.obstacle = <int*>memset(self.arena.ints(cells), -1, cells * sizeof(int))
        return True

    cdef int next_due(self, double* level) except -2 nogil:
        level[0] = self.frontier.cell_due[0]
        return self.frontier.first[0]

    cdef inline double value(self, int p, int w, double gap) noexcept nogil:
        return self.cores.points.value(gap, self.tree.member[p], self.tree.member[w])

    cdef inline int leaf_of(self, int p) noexcept nogil:
        return self.tree.leaf[p // PANEL]

    cdef inline void enqueue(self, int p) noexcept nogil:
        self.frontier.due[p] = self.bounds.least(self.points[p].key)
        if self.density_ties:
            self.frontier.rank[p] = self.bounds.low[p]

    cdef int review(self, int p, double level) except -1 nogil:
        cdef int leaf = self.leaf_of(p)
        cdef Point* point = self.points + p
        cdef const double* place = self.tree.point(p)
        cdef double clear, horizon
        if self.frontier.radius[leaf] < 0 and self.review_leaf(leaf, level):
            pass
        elif point.state >= PLACED:
            clear = just_below(self.frontier.clearance(place, place, level))
            if clear > level:
                self.frontier.due[p] = clear
            else:
                horizon = sqrt(level) + sqrt(HORIZON * self.walks.typical[leaf])
                if clear < 0:  # an edge that was offered long ago is in the way, so do not creep
                    horizon += sqrt(level) / 2
                self.offer_within(p, horizon * horizon * (1 + ROUNDING) + DBL_MIN)
                return True
        elif self.frontier.due[p] < self.bounds.least(point.key) or (
            self.density_ties and self.frontier.rank[p] < self.bounds.low[p]
        ):
            self.enqueue(p)
        elif point.state == SETTLED and self.frontier.radius[leaf] < 0:
            # With an unsettled point in its own leaf, it could seldom be dropped.
            clear = self.frontier.clearance(place, place, self.bounds.low[p])
            if clear <= self.bounds.low[p]:
                return False
            if clear > self.bounds.high[p]:
                point.state, self.frontier.due[p] = DROPPED, just_below(clear)
            else:
                self.bounds.narrow(p)
                self.enqueue(p)
        else:
            return False
        self.frontier.update(leaf)
        return True

    cdef inline bint review_leaf(self, int leaf, double level) noexcept nogil:
        """Let a leaf without unsettled points sleep until the level reaches one, or wake it."""
        cdef bint was_asleep = self.frontier.asleep[leaf] > 0
        cdef int obstacle = self.obstacle[leaf]
        if obstacle >= 0 and self.ceiling[obstacle] >= 0:
            return False
        cdef double clear = self.frontier.clearance(
            self.tree.low(leaf), self.tree.high(leaf), level * (1 + ROUNDING)
        )
        if clear > level * (1 + ROUNDING) and just_below(clear) > level:
            self.frontier.asleep[leaf] = just_below(clear)
            return True
        self.frontier.asleep[leaf], self.obstacle[leaf] = 0, self.frontier.obstacle
        return was_asleep

    cdef int find_rival(self, int p) except -2 nogil:
        return self.rival_below(ROOT, p, self.bounds.most(self.points[p].key))

    cdef int rival_below(self, index node, int p, double level) noexcept nogil:
        cdef bint exact = self.frontier.due[p] == level
        if exact and not (self.density_ties and self.bounds.low[p] < self.bounds.high[p]):
            return -1
        cdef unsigned cells = lanes_at_most(self.frontier.cell_due + node * PANEL, level), slots
        cdef index cell, j
        cdef int q
        while cells:
            cell = node * PANEL + lowest_bit(cells)
            cells &= cells - 1
            if exact and self.frontier.rank[self.frontier.first[cell]] > self.bounds.high[p]:
                continue
            if self.tree.cells[cell].node:
                q = self.rival_below(self.tree.cells[cell].node, p, level)
                if q >= 0:
                    return q
                continue
            for j in range(self.tree.cells[cell].start, self.tree.cells[cell].stop, PANEL):
                slots = lanes_at_most(self.frontier.due + j, level)
                while slots:
                    q = j + lowest_bit(slots)
                    slots &= slots - 1
                    if q != p and (not self.tied(p, q) or (
                        self.density_ties and self.frontier.rank[q] <= self.bounds.high[p]
                        and (self.bounds.low[p] < self.bounds.high[p])
                    )):
                        return q
        return -1

    cdef inline bint tied(self, int p, int q) noexcept nogil:
        """Given that q is due by p's highest possible key: can only the tie rule put q first?"""
        return self.points[q].state < PLACED and self.frontier.asleep[self.leaf_of(q)] == 0 and (
            self.points[q].key.source == self.points[p].key.source
            or self.frontier.due[p] == self.bounds.most(self.points[p].key)
        )

    cdef int tell_apart(self, int p, int rival) except -1 nogil:
        if self.tied(p, rival):
            return self.bounds.narrow_wider(p, rival)
        return IntervalPrim.tell_apart(self, p, rival)

    cdef int offer_edges(self, int p) except -1 nogil:
        return self.offer_within(
            p, greater(self.bounds.high[p], HORIZON * self.walks.typical[self.leaf_of(p)])
        )

    cdef inline int offer_within(self, int p, double horizon) except -1 nogil:
        self.frontier.due[p] = horizon
        self.offer_below(ROOT, p, self.cores.points.widest_gap(horizon))
        self.frontier.update(self.leaf_of(p))
        return 0

    cdef int offer_below(self, index node, int p, double horizon) except -1 nogil:
        cdef const double* place = self.tree.point(p)
        cdef vec distances[PARTS]
        cdef bint changed = False
        cdef index cell
        self.tree.child_distances(node, place, place, distances)
        cdef unsigned cells = self.frontier.within_reach(node, distances, horizon)
        while cells:
            cell = node * PANEL + lowest_bit(cells)
            cells &= cells - 1
            if self.tree.cells[cell].node:
                changed |= self.offer_below(self.tree.cells[cell].node, p, horizon)
            else:
                changed |= self.offer_to_leaf(cell, p, horizon)
        if changed:
            self.frontier.survey_node(node)
        return changed

    cdef inline int offer_to_leaf(self, index leaf, int p, double horizon) except -1 nogil:
        cdef index start = self.tree.cells[leaf].start, j, k
        cdef double[LEAF_SIZE + PANEL] distance
        cdef vec distances[PARTS]
        cdef vec own_core = splat(0 if self.cores.points.curved else self.bounds.low[p])
        cdef uint64_t takers = 0
        cdef int h
        for j in range(start, self.tree.cells[leaf].stop, PANEL):
            squared_distances(self.tree.point(p), 1, self.tree.point(j), self.tree.d, distances)
            for h in range(PARTS):
                k = j + h * LANES
                store(distance + k - start, distances[h])
                takers |= <uint64_t>(
                    at_most(distances[h], vmax(load(self.bounds.high + k), splat(horizon)))
                    & at_most(vmax(distances[h], own_core), load(self.ceiling + k))
                ) << (k - start)
        if not takers:
            return False
        while takers:
            k = lowest_bit(takers)
            takers &= takers - 1
            if self.offer(p, start + k, self.value(p, start + k, distance[k])):
                self.enqueue(start + k)
        self.frontier.survey_leaf(leaf)
        return True
