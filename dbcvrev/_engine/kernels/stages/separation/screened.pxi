# Bounds pairs by float32 products, and computes only those that may be some cluster's closest.
#
# The members are cut into *groups*: a cluster, a piece of a large one, or several small ones. Pairs
# of groups are taken nearest first. A row sits out if its core distance, or its distance from the
# other group along the line between the two centroids, is beyond the best of every cluster in both.

cdef enum:
    FEWEST_GROUP_ROWS = 6
    LARGEST_WHOLE_CLUSTER = 2048
    # There are about as many groups as features, within these limits: each takes a number a row.
    FEWEST_GROUPS = 16
    MOST_GROUPS = 512
    MOST_TASKS = 128
    # With more computed pairs than this share, and so many for each cluster, tiles are faster.
    SCREENED_FOR_EACH_COMPUTED = 500
    COMPUTED_FOR_A_CLUSTER = 200


cdef struct Kept:
    index count
    int* members
    double* ahead  # of the centroids' difference, times its length
    double front   # the most


@cython.final
cdef class ScreenedSeparation(Separation):
    cdef RoundedRows rounded
    cdef Workshop workshop
    cdef index groups
    cdef index step            # pairs of groups in a task
    cdef object centroids
    cdef index* group_start
    cdef float* along          # by group and member: the product with the group's centroid
    cdef double[:, ::1] gram   # the products among the centroids
    cdef index[:, ::1] pairs   # of groups
    cdef double* best          # by cluster: the reach to beat, or -1 if it is not being searched
    cdef double pairs_left

    cdef bint prepare(self, double rival_cost) except -1:
        cdef index count = self.starts[self.cluster_count]
        self.rounded = RoundedRows(self.distances)
        if not self.rounded.take_all(self.rows, count, self.arena, self.team):
            return False
        self.workshop = Workshop(self.rounded, self.team)
        self.best = self.arena.doubles(self.cluster_count)
        self.make_groups(count)
        with one_blas_thread():
            self.order_groups(count)
        return True

    cdef make_groups(self, index count):
        cdef index most = min(max(self.rounded.d, FEWEST_GROUPS), MOST_GROUPS), c, size, pieces, k
        cdef index fewest_rows = max(FEWEST_GROUP_ROWS, count // (2 * most))
        cdef list starts = [0]
        for c in range(self.cluster_count):
            size = self.starts[c + 1] - self.starts[c]
            if c and max(size, self.starts[c] - <index>starts[len(starts) - 1]) >= fewest_rows:
                starts.append(self.starts[c])
            pieces = (size - 1) // max(2 * fewest_rows, LARGEST_WHOLE_CLUSTER) + 1
            for k in range(1, pieces):
                starts.append(self.starts[c] + k * size // pieces)
        self.groups = len(starts)
        self.group_start = <index*>self.arena.take((self.groups + 1) * sizeof(index))
        for k, start in enumerate([*starts, count]):
            self.group_start[k] = start

    cdef order_groups(self, index count):
        cdef index d = self.rounded.d, g
        rows = as_matrix(self.rounded.data, count, d, d)
        self.centroids = np.empty((self.groups, d), np.float32)
        for g in range(self.groups):
            rows[self.group_start[g]:self.group_start[g + 1]].mean(axis=0, out=self.centroids[g])
        self.along = <float*>self.arena.take(self.groups * banded(count) * sizeof(float))
        self.team.share(self.project, (count - 1) // (4 * BLOCK) + 1)
        exact = self.centroids.astype(float)
        self.gram = gram = exact @ exact.T
        a, b = np.triu_indices(self.groups)
        order = np.argsort(gram[a, a] + gram[b, b] - 2 * gram[a, b], kind="stable")
        self.pairs = np.column_stack((a, b)).astype(np.intp)[order]

    def project(self, index task):
        cdef index count = self.rounded.slots.count, d = self.rounded.d
        columns = slice(task * 4 * BLOCK, (task + 1) * 4 * BLOCK)
        self.team.check_in(0)
        with one_blas_thread(), np.errstate(all="ignore"):
            np.matmul(
                self.centroids, as_matrix(self.rounded.data, count, d, d)[columns].T,
                as_matrix(self.along, self.groups, count, banded(count))[:, columns],
            )

    cdef bint search(self) except -1:
        cdef double count = self.rounded.slots.count
        cdef index c
        for c in range(self.cluster_count):
            self.best[c] = -1
            if self.closest[c].own < 0:
                self.best[c] = self.closest[c].reach = INFINITY
        self.pairs_left = count * count / 2 / SCREENED_FOR_EACH_COMPUTED
        self.pairs_left += COMPUTED_FOR_A_CLUSTER * self.cluster_count
        self.step = 1 + self.pairs.shape[0] // MOST_TASKS
        with one_blas_thread():
            self.team.share(self.run_task, (self.pairs.shape[0] - 1) // self.step + 1)
        return self.pairs_left >= 0

    def run_task(self, index task):
        cdef Products products = self.workshop.lend()
        cdef Arena arena = Arena()
        cdef index k
        with one_blas_thread(), nogil:
            for k in range(task * self.step, min((task + 1) * self.step, self.pairs.shape[0])):
                arena.reset(0)
                self.search_groups(self.pairs[k, 0], self.pairs[k, 1], products, arena)
        self.workshop.take_back(products)

    cdef int search_groups(self, index a, index b, Products products, Arena arena) except -1 nogil:
        cdef const index* starts = self.group_start
        if self.cluster[starts[a]] == self.cluster[starts[b + 1] - 1]:
            return 0
        # Other threads may lower these meanwhile, which only rules out less than it could.
        cdef double best = greater(self.worst_best(a), self.worst_best(b))
        cdef Kept first, second
        self.keep(&first, a, b, best, arena)
        self.keep(&second, b, a, best, arena)
        if best == INFINITY and a != b:  # the two that face each other make a good start
            self.try_pair(foremost(&first), foremost(&second), 0, products.exact)
            best = greater(self.worst_best(a), self.worst_best(b))
        cdef double squares = self.gram[a, a] + self.gram[b, b]
        cdef double limit = sqrt(
            (squares * (1 + ROUNDING) - 2 * self.gram[a, b] + UNDERFLOW)
            * self.rounded.as_bound(self.rounded.points.to_value(best))
        )
        narrow_to(&first, -second.front - limit)
        narrow_to(&second, -first.front - limit)
        products.pulse.beat(starts[a + 1] - starts[a] + starts[b + 1] - starts[b], 0)
        # With few features the tile is read more than it is computed, so it should stay in cache.
        cdef index height = BLOCK if self.rounded.d > MOST_SCAN_FEATURES else BLOCK // 2
        cdef index top = 0, left, width
        while top < first.count and second.count and self.pairs_left >= 0:
            products.gather(&products.left, first.members + top, min(height, first.count - top))
            left = top if a == b else 0
            while left < second.count:
                width = min(BLOCK, second.count - left)
                products.gather(&products.right, second.members + left, width)
                products.multiply()
                self.search_tile(first.members + top, second.members + left, products)
                left += BLOCK
            top += height
        return 0

    cdef inline double worst_best(self, index group) noexcept nogil:
        cdef index start = self.group_start[group], stop = self.group_start[group + 1], c
        cdef double worst = -1
        for c in range(self.cluster[start], self.cluster[stop - 1] + 1):
            worst = greater(worst, self.best[c])
        return worst

    cdef int keep(
        self, Kept* kept, index group, index other, double best, Arena arena
    ) except -1 nogil:
        """The rows whose core distance allows, with how far each may lie toward the other group."""
        cdef index start = self.group_start[group], size = self.group_start[group + 1] - start, i
        cdef index stride = banded(self.rounded.slots.count)
        cdef const float* own = self.along + group * stride
        cdef const float* others = self.along + other * stride
        cdef double squares = self.gram[group, group] + self.gram[other, other], ahead
        kept[0] = Kept(0, arena.ints(size), arena.doubles(size), -INFINITY)
        for i in range(start, start + size):
            ahead = <double>others[i] - own[i] + UNDERFLOW
            ahead += self.rounded.error * (fabs(self.rounded.norm[i]) + squares)
            kept.members[kept.count], kept.ahead[kept.count] = i, ahead
            kept.front = greater(kept.front, ahead if self.core[i] <= best else -INFINITY)
            kept.count += self.core[i] <= best
        return 0

    cdef int search_tile(
        self, const int* rows, const int* columns, Products products
    ) except -1 nogil:
        cdef index count = products.right.count, first = 0, i, j, k
        cdef float[BLOCK] limits
        cdef const float* bounds
        cdef bint stale = True
        cdef unsigned lanes
        cdef fvec own, limit
        cdef int h
        fill_singles(limits + count, banded(count) - count, 0)
        for i in range(products.left.count):
            while first < count and self.cluster[columns[first]] <= self.cluster[rows[i]]:
                first += 1
            for j in range(first, count if stale else 0):
                limits[j] = self.limit(columns[j])
            bounds, own, stale = products.bounds(i), fsplat(self.limit(rows[i])), False
            for j in range(first & -BAND, count, BAND):
                lanes = 0
                for h in range(FPARTS):
                    k = j + h * FLANES
                    limit = f_max(fload(limits + k), own)
                    lanes |= f_at_most(fload(bounds + k), limit) << (h * FLANES)
                while lanes:
                    k = j + lowest_bit(lanes)
                    lanes &= lanes - 1
                    if first <= k < count and self.pairs_left >= 0:
                        stale |= self.try_pair(rows[i], columns[k], bounds[k], products.exact)
        return 0

    cdef inline float limit(self, int member) noexcept nogil:
        cdef double best = self.best[self.cluster[member]]
        if self.core[member] > best:
            return 0
        return self.rounded.as_bound(self.rounded.points.to_value(best))

    cdef inline int try_pair(self, int a, int b, float bound, ExactPairs exact) except -1 nogil:
        cdef double best = greater(self.best[self.cluster[a]], self.best[self.cluster[b]])
        cdef double reach = greater(self.core[a], self.core[b])
        if self.cluster[a] == self.cluster[b] or reach > best:
            return False
        if self.rounded.lower_value(bound) > self.rounded.points.to_value(best):
            return False
        reach = greater(reach, exact.distance(a, b))
        with gil:  # guards `closest`, to which the order of the pairs does not matter
            self.pairs_left -= 1
            self.record(reach, a, b)
            self.record(reach, b, a)
        return reach < best

    cdef inline void record(self, double reach, int own, int other) noexcept:
        cdef int c = self.cluster[own]
        if reach <= self.best[c]:
            keep_closer(self.closest + c, reach, own, other)
            self.best[c] = reach


cdef inline int foremost(const Kept* kept) noexcept nogil:
    cdef index i = 0
    while i + 1 < kept.count and kept.ahead[i] != kept.front:
        i += 1
    return kept.members[i]


cdef inline void narrow_to(Kept* kept, double least) noexcept nogil:
    cdef index count = 0, i
    for i in range(kept.count):
        kept.members[count] = kept.members[i]
        count += not kept.ahead[i] < least
    kept.count = count
