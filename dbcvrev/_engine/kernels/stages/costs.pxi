# What each engine would cost for a cluster, in rough nanoseconds.
#
# They are reckoned from counts and never from a clock, so the choice is the same on every run. The
# factors were fitted to forced runs on blobs, clumps and pixels; they decide only the speed.

cdef enum:
    # A cluster whose distances are costly keeps them, if they fit in 16 MB.
    REMEMBERED_ROWS = 1448
    STEEPEST_SCAN = 32  # the largest exponent that leaves float32 sums any range
    STEEPEST_TREE = 64
    SAMPLED_NEIGHBOURHOODS = 4
    FEWEST_CLUMPED = 2500
    CHUNKS = 4 * PANEL

# A tree is built on trial only if that costs less than this share of its rival.
cdef double TRIAL_SHARE = 0.1
# A point's neighbourhood reaches this many times as far as its twentieth neighbour or so.
cdef double NEIGHBOURHOOD = 3.3
# If that holds this share of the cluster, a kd-tree has too little to prune.
cdef double CROWDED = 0.35
# With this share or less among four features or more, few points lie within a core distance, and
# the engines that scan for the unsettled ones cost so many times more.
cdef double CLUMPED = 0.08, CLUMPED_COST = 2
# hdbscan's rules compare many more core distances, which the tree has to narrow.
cdef double REATTACHED_TREE_COST = 2.5


cdef struct Costs:
    # Infinite for an engine that cannot take the cluster. The tree's is its least.
    double dense, scan, lists, tree, trial


cdef inline double dense_pair_cost(Coordinates points) noexcept nogil:
    return points.pair_cost if points.curved else 0.17 + 0.02 * points.d


cdef inline double build_cost(index d) noexcept nogil:
    """Of a kd-tree, for each point."""
    return 15 + 8 * d


cdef Costs estimate_costs(Coordinates points, double exponent) noexcept nogil:
    cdef index d = points.d
    cdef double n = points.count, pairs = n * n / 2, pair = dense_pair_cost(points)
    # With many features few points settle early, and Prim's algorithm reads most pairs again.
    cdef double passes = 2 if points.curved else 1.25 if d <= MOST_SCAN_FEATURES else 2.8
    if points.worth_remembering and n <= REMEMBERED_ROWS:
        passes = 2
    cdef Costs costs = Costs(
        n * (110 + 5 * d) + pairs * pair * passes, INFINITY, INFINITY, INFINITY, n * build_cost(d)
    )
    if d <= MOST_TREE_FEATURES and exponent <= STEEPEST_TREE:
        costs.tree = 1e4 + n * tree_point_cost(d, 0, 0, False)
    if d <= MOST_SCAN_FEATURES and exponent <= STEEPEST_SCAN and not points.curved:
        costs.scan = 2e4 + n * (200 + 9 * d) + pairs * pair * 0.62
    if d <= MOST_PRODUCT_FEATURES and not points.curved:
        costs.lists = 1e6 + n * (4500 + 8 * d) + pairs * (0.8 + 1.3 * product_cost(d))
    return costs


cdef inline bint may_try_tree(Costs costs, double rival) noexcept nogil:
    return costs.tree < rival and costs.trial < TRIAL_SHARE * rival


cdef inline bint may_beat_dense(Costs costs) noexcept nogil:
    return min(costs.scan, costs.lists) < costs.dense or may_try_tree(costs, costs.dense)


cdef double trees_rival_cost(Coordinates points, Costs costs, Arena arena) except -1 nogil:
    """What the tree engine has to beat; 0 if it is not worth a trial."""
    cdef double rival = min(costs.dense, costs.scan, costs.lists), share
    cdef bint may_clump = points.d > 3 and points.count > FEWEST_CLUMPED
    cdef double most = rival * (CLUMPED_COST if may_clump else 1)
    if not may_try_tree(costs, most):
        return 0
    if points.curved or points.d < 3:
        return rival
    share = neighbourhood_share(points, arena)
    if share <= CLUMPED:
        return most
    return rival if share < CROWDED and may_try_tree(costs, rival) else 0


cdef double neighbourhood_share(Coordinates points, Arena arena) except -1 nogil:
    cdef index n = points.count & -CHUNKS, near = 0, sample, i, j
    cdef double* row = arena.doubles(n)
    cdef double[CHUNKS] least
    cdef double limit
    for sample in range(SAMPLED_NEIGHBOURHOODS):
        i = (2 * sample + 1) * n // (2 * SAMPLED_NEIGHBOURHOODS)
        points.tile(i, i + 1, 0, n, row, 0)
        fill(least, CHUNKS, INFINITY)
        for i in range(n // CHUNKS):
            for j in range(CHUNKS):
                least[j] = lesser(row[i * CHUNKS + j], least[j])
        # Half of the interleaved chunks hold one of about the nearest twenty.
        limit = median_of(least, CHUNKS) * NEIGHBOURHOOD * (1 if points.rooted else NEIGHBOURHOOD)
        for j in range(n):
            near += row[j] < limit
    return near / (SAMPLED_NEIGHBOURHOODS * greater(n, 1))
