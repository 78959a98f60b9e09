# What DISCO needs from a hierarchy, for any labels, without visiting pairs. See docs/disco.md.
#
# At each merge the smaller group is a *branch* of the larger, and a group goes by its first row.
# Rows are laid out so that a group is a run of *places*: that row, then each branch in turn.

cdef struct Branch:
    double height  # at which it joins its trunk
    int trunk
    int size
    int last       # its own last branch; 0 for none
    int previous   # the trunk's branch before this one; 0 for none


cdef struct Closest:
    # The least mean distance to a cluster, and the least to any other.
    double first, second
    index cluster


cdef struct Tally:
    # One cluster, seen from the group at hand.
    double outside  # the summed distance to its rows outside the group
    int inside      # its rows in the group
    int leaving     # those of them in the branch being taken off
    int size
    int line        # in the tournament


cdef inline double contrast(double u, double v) noexcept nogil:
    return (u - v) / greater(u, v) if u != v else 0


@cython.final
cdef class Dendrogram:
    cdef Arena arena
    cdef index count
    cdef Branch* branches  # by place
    cdef int* row          # at each place

    def __cinit__(self, const index[:, ::1] ends, const double[::1] weights):
        """The edges are in order of weight."""
        cdef index n = weights.shape[0] + 1, e
        cdef Arena scratch = Arena()
        self.arena, self.count = Arena(), n
        self.branches = <Branch*>self.arena.zeros(n * sizeof(Branch))
        self.row = self.arena.ints(n)
        cdef int* root = scratch.ints(n)
        cdef int* size = scratch.ints(n)
        cdef int* place = <int*>scratch.zeros(n * sizeof(int))
        cdef int* joined = scratch.ints(2 * n)
        cdef int a = 0, b
        with nogil:
            for e in range(n):
                root[e], size[e] = e, 1
            for e in range(n - 1):
                a, b = find_root(root, ends[e, 0]), find_root(root, ends[e, 1])
                if a == b:
                    refuse_change()
                if size[a] < size[b]:
                    a, b = b, a
                root[b], place[b], joined[2 * e], joined[2 * e + 1] = a, size[a], a, b
                size[a] += size[b]
            self.row[0], self.branches[0].size = a, n
            for e in range(n - 2, -1, -1):
                a, b = joined[2 * e], joined[2 * e + 1]
                place[b] += place[a]
                self.row[place[b]] = b
                self.branches[place[b]] = Branch(weights[e], place[a], size[b], 0, 0)
            for b in range(1, n):
                a = self.branches[b].trunk
                self.branches[b].previous, self.branches[a].last = self.branches[a].last, b

    def clustered_scores(self, const index[::1] codes, index clusters, team):
        """Step 3 for every row, given two clusters or more. Noise has the code -1, and gets 0."""
        cdef double[::1] scores = np.zeros(self.count)
        cdef Descent descent = Descent(self, codes, clusters, Pulse(team))
        cdef index place, cluster, size
        cdef Closest closest
        with nogil:
            for place in range(self.count):
                if self.branches[place].last:
                    descent.take_apart(place)
                cluster, closest = descent.cluster[place], descent.closest[place]
                size = descent.tallies[cluster].size if cluster >= 0 else 0
                if size > 1:
                    scores[self.row[place]] = contrast(
                        closest.second if closest.cluster == cluster else closest.first,
                        descent.outside[place] / (size - 1),
                    )
        return scores.base

    def least_contrasts(self, const double[::1] limits):
        """For each row, the least contrast of its distance to another row with that row's limit.

        Rows with a negative limit are passed over.
        """
        cdef double[::1] result = np.empty(self.count)
        cdef Arena arena = Arena()
        cdef double* widest = arena.doubles(self.count)
        cdef double* least = arena.filled(self.count, 1)
        cdef index place, b
        cdef double limit
        with nogil:
            # Upward, the widest limit in the group that each merge makes.
            for place in range(self.count - 1, -1, -1):
                limit, b = limits[self.row[place]], place + 1
                while b < place + self.branches[place].size:
                    limit = greater(limit, widest[b])
                    if limit >= 0:
                        least[b] = contrast(self.branches[b].height, limit)
                    b += self.branches[b].size
                widest[place] = limit
            # Downward, the least over the merges above each row.
            for place in range(self.count):
                b = self.branches[place].last
                while b:
                    least[place] = least[b] = lesser(least[place], least[b])
                    b = self.branches[b].previous
                result[self.row[place]] = least[place]
        return result.base


@cython.final
cdef class Descent:
    """Takes groups apart, last branch first, and hands each branch what lies outside it.

    From a row that leaves a group at height h, a cluster's mean distance is at most
    `(inside * h + outside) / size`, a line in h, and is just that when the row leaves the last of
    the cluster's rows behind. So the least over all heights is the mean itself.
    """

    cdef Arena arena
    cdef Pulse pulse
    cdef const Branch* branches
    cdef Tally* tallies  # by cluster
    cdef int* entrants   # the cluster of each line
    cdef Match* matches
    cdef index width
    # By place
    cdef int* cluster
    cdef double* outside  # as in the row's own cluster's tally, for the smallest group so far
    cdef Closest* closest

    def __cinit__(self, Dendrogram tree, const index[::1] codes, index clusters, Pulse pulse):
        cdef index n = tree.count, place
        self.arena, self.pulse, self.branches = Arena(), pulse, tree.branches
        self.tallies = <Tally*>self.arena.zeros(clusters * sizeof(Tally))
        self.entrants = self.arena.ints(clusters)
        self.matches = <Match*>self.arena.take(2 * clusters * sizeof(Match))
        self.cluster, self.outside = self.arena.ints(n), self.arena.filled(n, 0)
        self.closest = <Closest*>self.arena.take(n * sizeof(Closest))
        self.closest[0] = Closest(INFINITY, INFINITY, -1)
        with nogil:
            for place in range(n):
                self.cluster[place] = codes[tree.row[place]]
                if self.cluster[place] >= 0:
                    self.tallies[self.cluster[place]].size += 1

    cdef int take_apart(self, index group) except -1 nogil:
        cdef index b = self.branches[group].last, own = self.cluster[group]
        cdef Closest* closest = self.closest + group
        self.enter_clusters(group)
        while b:
            if self.width:
                self.note_closest(closest, self.branches[b].height)
            self.closest[b] = closest[0]
            self.take_off(b)
            self.pulse.beat(50 + 10 * self.branches[b].size, 0)
            b = self.branches[b].previous
        if own >= 0:
            self.outside[group], self.tallies[own].inside = self.tallies[own].outside, 0
        return 0

    cdef inline void enter_clusters(self, index group) noexcept nogil:
        cdef index place, line
        cdef Tally* tally
        self.width = 0
        for place in range(group, group + self.branches[group].size):
            if self.cluster[place] >= 0:
                tally = self.tallies + self.cluster[place]
                if not tally.inside:
                    tally.outside, tally.line = self.outside[place], self.width
                    self.entrants[self.width] = self.cluster[place]
                    self.matches[self.width].until = INFINITY
                    self.width += 1
                tally.inside += 1
        for line in range(self.width):
            self.update_line(self.tallies + self.entrants[line])

    cdef inline void update_line(self, const Tally* tally) noexcept nogil:
        cdef double share = 1.0 / tally.size
        set_line(
            self.matches, self.width, tally.line, tally.inside * share,
            tally.outside * share if tally.inside else INFINITY,
        )

    cdef inline void note_closest(self, Closest* closest, double height) noexcept nogil:
        cdef double first, second
        cdef index line = lowest_lines(self.matches, self.width, height, &first, &second)
        if self.entrants[line] != closest.cluster:
            second = lesser(second, greater(first, closest.first))
        if first < closest.first:
            closest.first, closest.cluster = first, self.entrants[line]
        closest.second = lesser(closest.second, second)

    cdef inline void take_off(self, index b) noexcept nogil:
        cdef index stop = b + self.branches[b].size, place
        cdef double height = self.branches[b].height
        cdef Tally* tally
        for place in range(b, stop):
            if self.cluster[place] >= 0:
                self.tallies[self.cluster[place]].leaving += 1
        for place in range(b, stop):
            if self.cluster[place] >= 0:
                tally = self.tallies + self.cluster[place]
                self.outside[place] = tally.outside + height * (tally.inside - tally.leaving)
        for place in range(b, stop):
            if self.cluster[place] >= 0 and self.tallies[self.cluster[place]].leaving:
                tally = self.tallies + self.cluster[place]
                tally.outside += height * tally.leaving
                tally.inside -= tally.leaving
                tally.leaving = 0
                self.update_line(tally)
