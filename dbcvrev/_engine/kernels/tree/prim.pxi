# The spanning tree (step 4) on a kd-tree. docs/method.md says why it is the dense engine's tree.
#
# A point that joins is offered to the unsettled points within a horizon, or within their own core
# distance. Its other edges weigh a plain distance beyond the horizon, and wait until the level
# gets there. A settled point with only such edges is *dropped*: its exact turn changes nothing
# unless two distances tie, so it is never put in order.

# A leaf's horizon, in typical core distances.
cdef double HORIZON = 1.5

cdef enum:
    UNSETTLED
    SETTLED
    PLACED
    DROPPED


cdef struct Point:
    Value key
    int parent
    int turn   # in the log of placed points
    int state


@cython.final
cdef class TreePrim:
    cdef KDTree tree
    cdef CoreBounds bounds
    cdef Frontier frontier
    cdef Pulse pulse
    cdef Arena arena
    cdef bint density_ties
    cdef Point* points
    cdef index unsettled, turns
    cdef int* log
    cdef double* log_ceiling  # bounds the keys of each 64 turns
    cdef int* obstacle        # by leaf: the unsettled point that last kept it awake

    def __cinit__(self, Cores cores, bint density_ties):
        self.tree, self.arena = KDTree(True), Arena()
        self.bounds = CoreBounds(self.tree, cores)
        self.frontier = Frontier(self.bounds)
        self.pulse, self.density_ties = cores.pulse, density_ties

    cdef int grow(self, Vertex* tree) except -1 nogil:
        cdef int p, rival
        cdef index before
        self.place(self.start())
        while self.unsettled:
            p, before = self.frontier.first[0], self.unsettled
            if not self.review(p, self.frontier.cell_due[0]):
                rival = self.find_rival(ROOT, p, self.bounds.most(self.points[p].key))
                if rival < 0:
                    self.place(p)
                elif not self.review(rival, self.bounds.most(self.points[p].key)):
                    self.tell_apart(p, rival)
            self.pulse.beat(250 * self.tree.d * self.tree.d, 0.5 * (before - self.unsettled))
        self.export(tree)
        return 0

    cdef int start(self) except -1 nogil:
        """Build everything, and return the root."""
        self.tree.build(<Coordinates>self.bounds.cores.distances, self.arena, self.pulse)
        cdef index slots = self.tree.slot_count, cells = self.tree.node_count * PANEL, i
        cdef int root = 0
        self.arena.reset(80 * slots + (70 + 8 * self.tree.d) * cells)
        self.bounds.bound_all(self.arena)
        self.frontier.start(self.density_ties, self.arena)
        self.points = <Point*>self.arena.take(slots * sizeof(Point))
        self.log, self.log_ceiling = self.arena.ints(slots), self.arena.filled(slots // 64 + 1, 0)
        self.obstacle = <int*>memset(self.arena.ints(cells), -1, cells * sizeof(int))
        self.unsettled, self.turns = self.tree.size - self.tree.twin_count, 0
        for i in range(slots):
            self.points[i] = Point(Value(INFINITY, -1), -1, 0, UNSETTLED)
            if self.tree.member[i] >= 0 and (
                self.bounds.high[i] < self.bounds.high[root] if self.density_ties
                else self.tree.member[i] == 0
            ):
                root = i
        for i in range(slots if self.density_ties else 0):
            if self.tree.member[i] >= 0 and self.wins_tie(i, root):
                root = i
        self.points[root].key.distance = 0
        return root

    cdef inline int wins_tie(self, int a, int b) except -1 nogil:
        cdef int order = self.bounds.compare(core_of(a), core_of(b)) if self.density_ties else 0
        return order < 0 if order else self.tree.member[a] < self.tree.member[b]

    cdef inline int leaf_of(self, int p) noexcept nogil:
        return self.tree.leaf[p // PANEL]

    cdef inline void enqueue(self, int p) noexcept nogil:
        self.frontier.due[p] = self.bounds.least(self.points[p].key)
        if self.density_ties:
            self.frontier.rank[p] = self.bounds.low[p]

    cdef int review(self, int p, double level) except -1 nogil:
        """Try to put off a point that is due by `level`. Return whether anything changed."""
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
                horizon = sqrt(level) + sqrt(HORIZON * self.bounds.typical[leaf])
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
        if obstacle >= 0 and self.frontier.ceiling[obstacle] >= 0:
            return False
        cdef double clear = self.frontier.clearance(
            self.tree.low(leaf), self.tree.high(leaf), level * (1 + ROUNDING)
        )
        if clear > level * (1 + ROUNDING) and just_below(clear) > level:
            self.frontier.asleep[leaf] = just_below(clear)
            return True
        self.frontier.asleep[leaf], self.obstacle[leaf] = 0, self.frontier.obstacle
        return was_asleep

    cdef int find_rival(self, index node, int p, double level) noexcept nogil:
        """A point that the bounds allow to come before p, whose key is at most `level`; or -1."""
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
                q = self.find_rival(self.tree.cells[cell].node, p, level)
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
        if not self.tied(p, rival):
            p, rival = self.points[p].key.source, self.points[rival].key.source
        if rival >= 0 and (
            self.bounds.high[rival] - self.bounds.low[rival]
            > self.bounds.high[p] - self.bounds.low[p]
        ):
            p = rival
        return self.bounds.narrow(p)

    cdef int place(self, int p) except -1 nogil:
        cdef Point* point = self.points + p
        self.unsettled -= point.state == UNSETTLED
        point.state, point.turn, self.frontier.ceiling[p] = PLACED, self.turns, -1
        self.log[self.turns] = p
        self.log_ceiling[self.turns // 64] = greater(
            self.log_ceiling[self.turns // 64], self.bounds.most(point.key)
        )
        self.turns += 1
        return self.offer_within(
            p, greater(self.bounds.high[p], HORIZON * self.bounds.typical[self.leaf_of(p)])
        )

    cdef inline int offer_within(self, int p, double horizon) except -1 nogil:
        self.frontier.due[p] = horizon
        self.offer_below(ROOT, p, horizon)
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
        cdef vec own_core = splat(self.bounds.low[p])
        cdef uint64_t takers = 0
        cdef int h
        for j in range(start, self.tree.cells[leaf].stop, PANEL):
            squared_distances(self.tree.point(p), 1, self.tree.point(j), self.tree.d, distances)
            for h in range(PARTS):
                k = j + h * LANES
                store(distance + k - start, distances[h])
                takers |= <uint64_t>(
                    at_most(distances[h], vmax(load(self.bounds.high + k), splat(horizon)))
                    & at_most(vmax(distances[h], own_core), load(self.frontier.ceiling + k))
                ) << (k - start)
        if not takers:
            return False
        while takers:
            k = lowest_bit(takers)
            takers &= takers - 1
            self.offer(p, start + k, distance[k])
        self.frontier.survey_leaf(leaf)
        return True

    cdef inline int offer(self, int p, int w, double distance) except -1 nogil:
        cdef Point* point = self.points + w
        cdef Value reach = Value(distance, -1)
        cdef int order, larger
        if distance <= greater(self.bounds.high[p], self.bounds.high[w]):
            larger = p if self.bounds.compare(core_of(p), core_of(w)) > 0 else w
            if self.bounds.compare(reach, core_of(larger)) <= 0:
                reach.source = larger
        if reach.source == w:
            point.state, self.frontier.ceiling[w] = SETTLED, -1
            self.unsettled -= 1
        else:
            order = self.bounds.compare(reach, point.key)
            if order == 0 and p != point.parent and self.joins_before(p, point.parent):
                point.parent = p
            if order >= 0:
                return 0
            self.frontier.ceiling[w] = self.bounds.most(reach)
        point.key, point.parent = reach, p
        self.enqueue(w)
        return 0

    cdef int joins_before(self, int a, int b) except -1 nogil:
        """A dropped point's turn is just before the first placed one, after its parent, that it
        beats. `waiting_from` gives that parent's turn, or a placed point's own.
        """
        cdef int since = self.waiting_from(a), until = self.waiting_from(b), turn = since + 1
        if since > until or (since == until and self.points[b].state == PLACED):
            return not self.joins_before(b, a)
        if self.points[a].state == PLACED:
            return True
        while turn <= until:
            if self.log_ceiling[turn // 64] < self.bounds.low[a]:
                turn = (turn | 63) + 1
            elif self.beats(a, self.log[turn]):
                return True
            else:
                turn += 1
        return self.points[b].state == DROPPED and self.beats(a, b)

    cdef inline int waiting_from(self, int p) noexcept nogil:
        return self.points[self.points[p].parent if self.points[p].state == DROPPED else p].turn

    cdef int beats(self, int a, int b) except -1 nogil:
        cdef int order = self.bounds.compare(self.points[a].key, self.points[b].key)
        return order < 0 if order else self.wins_tie(a, b)

    cdef void export(self, Vertex* tree) noexcept nogil:
        """Describe the tree by members and in the metric's own units, twins included."""
        cdef const int* member = self.tree.member
        cdef bint rooted = (<Coordinates>self.bounds.cores.distances).rooted
        cdef Point point
        cdef Vertex vertex
        cdef index i, slot
        for i in range(self.tree.slot_count):
            if member[i] < 0:
                continue
            point = self.points[i]
            vertex = Vertex(
                point.key.distance, self.bounds.low[i], self.bounds.high[i],
                member[point.parent] if point.parent >= 0 else -1,
                member[point.key.source] if point.key.source >= 0 else -1,
            )
            if rooted:
                vertex.weight = sqrt(vertex.weight)
                vertex.core_low, vertex.core_high = sqrt(vertex.core_low), sqrt(vertex.core_high)
            tree[member[i]] = vertex
        for i in range(self.tree.twin_count):
            # A twin always has its original's key, and so joins later. It shares the parent if
            # that settled them both, and otherwise the original settles it.
            slot = self.tree.twins[2 * i + 1]
            vertex = tree[member[slot]]
            if vertex.source != member[slot]:
                vertex.parent = vertex.source = member[slot]
            tree[self.tree.twins[2 * i]] = vertex
