# The core sums of one leaf's points, in float32 and in the leaf's own frame.
#
# What is added is a *mass*: a nearby point, or a cell that stands at its centroid with its spread
# added to every gap. Each has a least and a most weight, which give the two bounds.

cdef enum:
    MOST_TREE_FEATURES = UNFUSED_FEATURES  # so that the tree's gaps are the dense engine's
    MASSES = 128                           # are gathered, then summed
    MASS_ROOM = MASSES + PANEL * PANEL + PANEL


cdef struct LeafSums:
    index d, count, masses, masses_summed
    Terms form
    const double* origin
    double scale, weight_summed
    float lower[LEAF_SIZE]
    float upper[LEAF_SIZE]
    float points[MOST_TREE_FEATURES * LEAF_SIZE]  # feature by feature, as are the masses
    float places[MOST_TREE_FEATURES * MASS_ROOM]
    float spread[MASS_ROOM]
    float least_weight[MASS_ROOM]
    float most_weight[MASS_ROOM]


cdef inline void localise(
    const LeafSums* sums, const double* panels, index count, float* out, index stride
) noexcept nogil:
    """Write whole panels of points in the leaf's frame."""
    cdef index d = sums.d, j, f
    cdef double scale = sums.scale, origin
    cdef int k
    for f in range(d):
        origin = sums.origin[f * PANEL]
        for j in range(0, count, PANEL):
            for k in range(PANEL):
                out[f * stride + j + k] = <float>((panels[j * d + f * PANEL + k] - origin) * scale)


cdef void start_sums(LeafSums* sums, KDTree tree, index leaf, double size) noexcept nogil:
    """`size` is a length no less than the leaf's diagonal."""
    cdef Cell own = tree.cells[leaf]
    cdef index f
    sums.count, sums.origin, sums.scale = own.stop - own.start, tree.low(leaf), 1 / size
    sums.masses = sums.masses_summed = 0
    sums.weight_summed = tree.size
    fill_singles(sums.lower, LEAF_SIZE, 0)
    fill_singles(sums.upper, LEAF_SIZE, 0)
    for f in range(sums.d):
        fill_singles(sums.points + f * LEAF_SIZE, LEAF_SIZE, 0)
    localise(sums, tree.point(own.start), sums.count, sums.points, LEAF_SIZE)


cdef double typical_nearest(const LeafSums* sums) noexcept nogil:
    """About the geometric mean of the gaps from each of two or more points to its nearest."""
    cdef float[LEAF_SIZE] nearest
    cdef index i, j, f
    cdef fvec least, gap, total
    cdef int64_t bits = 0
    for i in range((sums.count + FLANES - 1) // FLANES):
        least = fsplat(1)
        for j in range(sums.count):
            total = fsplat(0)
            for f in range(sums.d):
                gap = fload(sums.points + f * LEAF_SIZE + i * FLANES)
                gap = gap - fsplat(sums.points[f * LEAF_SIZE + j])
                total = f_multiply_add(gap, gap, total)
            least = f_min(f_if_below(fsplat(FLT_MIN), total, total, fsplat(1)), least)
        fstore(nearest + i * FLANES, least)
    for i in range(sums.count):
        bits += to_bits(nearest[i]) // LEAF_SIZE
    return from_bits(bits // sums.count * LEAF_SIZE)


cdef inline void add_points(
    LeafSums* sums, KDTree tree, index leaf, double least_factor
) noexcept nogil:
    cdef index start = tree.cells[leaf].start, count = tree.cells[leaf].stop - start, j
    cdef index at = sums.masses
    cdef const double* weight = tree.weight + start
    cdef int k
    localise(sums, tree.point(start), count, sums.places + at, MASS_ROOM)
    for j in range(0, count, PANEL):
        for k in range(PANEL):
            sums.spread[at + j + k] = FLT_MIN
            sums.most_weight[at + j + k] = <float>weight[j + k]
            sums.least_weight[at + j + k] = <float>(weight[j + k] * least_factor)
    sums.masses += count


cdef inline void add_cell(
    LeafSums* sums, Moments moments, index cell, double least_weight, double most_weight
) noexcept nogil:
    cdef index at = sums.masses, f
    cdef const double* corner = moments.tree.low(cell)
    cdef const double* centroid = point_at(moments.centroid, cell, sums.d)
    for f in range(sums.d):
        sums.places[f * MASS_ROOM + at] = <float>(
            (corner[f * PANEL] - sums.origin[f * PANEL] + centroid[f * PANEL]) * sums.scale
        )
    sums.spread[at] = <float>(moments.spread[cell] * sums.scale * sums.scale + FLT_MIN)
    sums.least_weight[at], sums.most_weight[at] = <float>least_weight, <float>most_weight
    sums.weight_summed += most_weight
    sums.masses += 1


cdef void sum_masses(LeafSums* sums, bint own) noexcept nogil:
    """With `own`, the masses are the leaf's points, and each leaves out itself."""
    cdef index at, f
    for at in range(sums.masses, sums.masses + 4):
        sums.spread[at], sums.least_weight[at], sums.most_weight[at] = 1, 0, 0
        for f in range(sums.d):
            sums.places[f * MASS_ROOM + at] = PADDING
    if own:
        sum_by_fours(sums, sums.d, True)
    elif sums.d == 2:
        sum_by_fours(sums, 2, False)
    else:
        sum_by_fours(sums, sums.d, False)
    sums.masses_summed += sums.masses
    sums.masses = 0


cdef inline void sum_by_fours(LeafSums* sums, index d, bint own) noexcept nogil:
    cdef index i = 0
    while i + FLANES < sums.count:
        sum_for_points(sums, i, 2, d, own)
        i += 2 * FLANES
    if i < sums.count:
        sum_for_points(sums, i, 1, d, own)


cdef inline void sum_for_points(
    LeafSums* sums, index first, int vectors, index d, bint own
) noexcept nogil:
    """Four masses at a time, for one or two vectors of points."""
    cdef Terms form = sums.form
    cdef fvec terms[8]
    cdef fvec lower[2]
    cdef fvec upper[2]
    cdef fvec gap
    cdef index j, f
    cdef int s, v
    for v in range(vectors):
        lower[v] = fload(sums.lower + first + v * FLANES)
        upper[v] = fload(sums.upper + first + v * FLANES)
    for j in range(0, sums.masses, 4):
        for v in range(vectors):
            for s in range(4):
                terms[4 * v + s] = (
                    fload(ITSELF + MIDDLE + first + v * FLANES - j - s) if own
                    else fsplat(sums.spread[j + s])
                )
        for f in range(d):
            for v in range(vectors):
                for s in range(4):
                    gap = fload(sums.points + f * LEAF_SIZE + first + v * FLANES)
                    gap = gap - fsplat(sums.places[f * MASS_ROOM + j + s])
                    terms[4 * v + s] = f_multiply_add(gap, gap, terms[4 * v + s])
        to_terms(terms, 4 * vectors, form)
        for v in range(vectors):
            lower[v] = lower[v] + weighted_four(terms + 4 * v, sums.least_weight + j)
            upper[v] = upper[v] + weighted_four(terms + 4 * v, sums.most_weight + j)
    for v in range(vectors):
        fstore(sums.lower + first + v * FLANES, lower[v])
        fstore(sums.upper + first + v * FLANES, upper[v])


cdef inline fvec weighted_four(const fvec* terms, const float* weights) noexcept nogil:
    cdef fvec total = terms[0] * fsplat(weights[0])
    cdef int s
    for s in range(1, 4):
        total = f_multiply_add(terms[s], fsplat(weights[s]), total)
    return total
