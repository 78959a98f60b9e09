# The spanning tree (step 4) on a kd-tree.
#
# A point that joins is offered to the unsettled points within a horizon, or within their own core
# distance. Its other edges weigh a plain distance beyond the horizon, and wait until the level
# gets there. A settled point with only such edges is *dropped*: its exact turn changes nothing
# unless two distances tie, so it is never put in order.

# A leaf's horizon, in typical core distances.
cdef double HORIZON = 1
# How much farther than it must a point or a leaf looks, so that it is due again less soon.
cdef double SIGHT = 1.5
# A leaf's points that are due within this multiple of the level look together, if there are enough.
cdef double SOON = 1.1

cdef enum:
    FEWEST_TOGETHER = 3
    # Roughly what the engine takes besides the kd-tree, so that one allocation serves.
    BYTES_A_SLOT = 88
    BYTES_A_CELL = 100


@cython.final
cdef class TreePrim(IntervalPrim):
    cdef KDTree tree
    cdef CoreBounds walks
    cdef Frontier frontier
    cdef Lookout lookout
    cdef int looker        # the point whose edges the lookout holds, or -1
    cdef double horizon    # and up to which value
    # By leaf
    cdef int* obstacle     # the unsettled point that last kept it awake
    cdef double* slept_to  # the highest level up to which it has slept

    def __init__(self, *_):
        self.bounds = self.walks = CoreBounds(self.cores, self.arena)
        self.tree, self.frontier = self.walks.tree, Frontier(self.walks)
        self.lookout = Lookout(self.frontier)
        self.step_cost = 250 * self.cores.points.d ** 2

    cdef int prepare(self, const index* rows, double rival_cost) except -1 nogil:
        self.tree.build(self.cores.points, self.arena, self.pulse)
        cdef index slots = self.tree.slot_count, cells = self.tree.node_count * PANEL
        self.arena.reset(BYTES_A_SLOT * slots + (BYTES_A_CELL + 8 * self.tree.d) * cells)
        self.walks.survey()
        if rival_cost < INFINITY and self.walks.forecast() > rival_cost:
            return False
        self.walks.bound_all()
        self.start()
        self.frontier.start(self.density_ties, self.ceiling, self.arena)
        self.obstacle = <int*>memset(self.arena.ints(cells), -1, cells * sizeof(int))
        self.slept_to, self.looker = self.arena.filled(cells, -1), -1
        self.lookout.start(self.arena)
        return True

    cdef int next_due(self, double* level) except -2 nogil:
        level[0] = self.frontier.cell_due[0]
        return self.frontier.first[0]

    cdef inline double value(self, int p, int w) noexcept nogil:
        cdef double gap = point_gap(self.tree.point(p), self.tree.point(w), self.tree.d)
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
        if self.frontier.radius[leaf] < 0 and self.review_leaf(leaf, level):
            pass
        elif point.state >= PLACED:
            self.look_again(p, leaf, level)
        elif self.frontier.due[p] < self.bounds.least(point.key) or (
            self.density_ties and self.frontier.rank[p] < self.bounds.low[p]
        ):
            self.enqueue(p)
        elif point.state == SETTLED:
            return self.review_settled(p)
        else:
            return False
        self.frontier.update(leaf)
        return True

    cdef inline int review_settled(self, int p) except -1 nogil:
        """Drop the point if each of its edges that matters weighs a plain distance."""
        cdef bint in_doubt = False
        cdef double value
        cdef index i
        cdef int w
        self.look(p, self.bounds.high[p])
        if self.lookout.settled_count:
            return False
        for i in range(self.lookout.other_count):
            w = self.lookout.others[i]
            value = self.value(p, w)
            if value <= greater(self.bounds.low[p], self.bounds.high[w]):
                return False
            in_doubt |= value <= self.bounds.high[p]
        if not in_doubt:
            self.points[p].state = DROPPED
            self.offer_found(p)
            self.frontier.update(self.leaf_of(p))
            return True
        if self.slept_to[self.leaf_of(p)] < self.bounds.low[p]:
            return False
        # Its turn may have passed while it slept, and then it is too late to place it.
        self.bounds.narrow(p)
        return True

    cdef inline bint review_leaf(self, int leaf, double level) noexcept nogil:
        """Let a leaf without unsettled points sleep until the level reaches one, or wake it."""
        cdef bint was_asleep = self.frontier.asleep[leaf] > 0
        cdef int obstacle = self.obstacle[leaf]
        if obstacle >= 0 and self.ceiling[obstacle] >= 0:
            return False
        cdef double horizon = self.cores.points.widest_gap(level * (1 + ROUNDING))
        self.lookout.from_leaf(leaf, horizon, lesser(horizon * SIGHT, DBL_MAX))
        self.looker = -1
        cdef double clear = just_below(self.cores.points.least_value(self.lookout.beyond))
        cdef Hit hit = self.lookout.hits[0]
        if self.lookout.hit_count:
            self.obstacle[leaf] = hit.first + lowest_bit(hit.lanes)
        elif clear > greater(level, 0):
            self.frontier.asleep[leaf] = self.slept_to[leaf] = clear
            return True
        self.frontier.asleep[leaf] = 0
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
        if self.looker != p:
            self.look(p, self.bounds.high[p])
        self.offer_found(p)
        self.frontier.update(self.leaf_of(p))
        return 0

    cdef inline int look_again(self, int p, int leaf, double level) except -1 nogil:
        """For p, and for the leaf's other points that have had their turn and will soon be due."""
        cdef index start = self.tree.cells[leaf].start, j
        cdef uint64_t soon = 0, taken = 0
        cdef int count = 0, q
        cdef double ahead = lesser(greater(level * SOON, level), DBL_MAX)
        for j in range(start, self.tree.cells[leaf].stop, PANEL):
            soon |= <uint64_t>lanes_at_most(self.frontier.due + j, ahead) << (j - start)
        while soon:
            q = lowest_bit(soon)
            soon &= soon - 1
            taken |= <uint64_t>(self.points[start + q].state >= PLACED) << q
            count += self.points[start + q].state >= PLACED
        if count < FEWEST_TOGETHER:
            self.look(p, level)
            return self.offer_found(p)
        cdef double gap = self.set_horizon(leaf, level)
        self.lookout.survey_for(leaf, lesser(gap * SOON * SIGHT, DBL_MAX))
        while taken:
            q = start + lowest_bit(taken)
            taken &= taken - 1
            self.lookout.from_surveyed(q, gap)
            self.offer_found(q)
        return 0

    cdef inline double set_horizon(self, int leaf, double level) noexcept nogil:
        """Somewhat above this level. Return it as a gap."""
        self.horizon = greater(level * (1 + ROUNDING) + DBL_MIN, HORIZON * self.walks.typical[leaf])
        return lesser(self.cores.points.widest_gap(self.horizon), DBL_MAX)

    cdef inline void look(self, int p, double level) noexcept nogil:
        cdef double gap = self.set_horizon(self.leaf_of(p), level)
        self.lookout.from_point(p, gap, lesser(gap * SIGHT, DBL_MAX))
        self.looker = p

    cdef int offer_found(self, int p) except -1 nogil:
        cdef int leaf, w
        cdef index i
        self.looker = -1
        for i in range(self.lookout.settled_count):
            w = self.lookout.settled[i]
            self.settle(p, w)
            self.enqueue(w)
        for i in range(self.lookout.other_count):
            w = self.lookout.others[i]
            if self.offer(p, w, self.value(p, w)):
                self.enqueue(w)
        for i in range(self.lookout.hit_count):
            leaf = self.leaf_of(self.lookout.hits[i].first)
            if i == 0 or leaf != self.leaf_of(self.lookout.hits[i - 1].first):
                self.frontier.note_change(leaf)
        if self.lookout.hit_count:
            self.frontier.carry_up(self.lookout.cells, self.lookout.cell_count)
        self.frontier.due[p] = greater(
            self.horizon, just_below(self.cores.points.least_value(self.lookout.beyond))
        )
        return 0
