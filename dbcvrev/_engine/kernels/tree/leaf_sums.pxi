# The core sums of one leaf's points, in float32 and in the leaf's own frame.
#
# Nearby points, the *masses*, are gathered and summed term by term. A cell that is somewhat farther
# stands at its centroid, with its spread added to every gap and a weight for each bound.

cdef enum:
    MOST_TREE_FEATURES = UNFUSED_FEATURES  # so that the tree's gaps are the dense engine's
    MASSES = 256                           # are gathered, then summed
    MASS_ROOM = MASSES + LEAF_SIZE + 2 * BAND

cdef extern from *:
    enum:
        LEAF_VECTORS "(48 / FLANES)"  # LEAF_SIZE, in a form that C takes for a constant

# `two_inverse_squares` multiplies four gaps. Below this sum, none of its products underflowed.
cdef double MOST_INVERSE_SQUARES = 2.0 ** 60


cdef struct LeafSums:
    index d, count, masses
    index additions     # the most that any term of a sum has been through
    Terms form
    const double* origin
    double scale, weight_summed
    float negligible    # a mass that adds no more to any point's sum is only bounded
    float least_factor  # by which the gathered masses may have to be weighted, on a sphere
    float lower[LEAF_SIZE]
    float upper[LEAF_SIZE]
    float corner[MOST_TREE_FEATURES]              # of the points' box, opposite the origin
    float points[MOST_TREE_FEATURES * LEAF_SIZE]  # feature by feature, as are the masses
    float places[MOST_TREE_FEATURES * MASS_ROOM]
    float weight[MASS_ROOM]
    int kept[MASS_ROOM]


cdef inline void localise(
    const LeafSums* sums, const double* panels, index count, float* out, index stride
) noexcept nogil:
    """Write whole panels of points in the leaf's frame."""
    cdef index d = sums.d, j, f
    cdef vec scale = splat(sums.scale), place
    cdef int h
    for j in range(0, count, PANEL):
        for f in range(d):
            for h in range(PARTS):
                place = load(panels + j * d + f * PANEL + h * LANES) - splat(sums.origin[f * PANEL])
                store_singles(out + f * stride + j + h * LANES, place * scale)


cdef inline void clear_sums(LeafSums* sums) noexcept nogil:
    fill_singles(sums.lower, LEAF_SIZE, 0)
    fill_singles(sums.upper, LEAF_SIZE, 0)


cdef void start_sums(LeafSums* sums, KDTree tree, index leaf, double size) noexcept nogil:
    """`size` is a length no less than the leaf's diagonal."""
    cdef Cell own = tree.cells[leaf]
    cdef index f, i
    sums.count, sums.origin, sums.scale = own.stop - own.start, tree.low(leaf), 1 / size
    sums.masses = sums.additions = 0
    sums.weight_summed, sums.least_factor = tree.size, 1
    clear_sums(sums)
    for f in range(sums.d):
        fill_singles(sums.points + f * LEAF_SIZE, LEAF_SIZE, 0)
        i = f * PANEL
        sums.corner[f] = <float>((tree.high(leaf)[i] - sums.origin[i]) * sums.scale)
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


cdef inline void add_cell(
    LeafSums* sums, Moments moments, index cell, double least_weight, double most_weight
) noexcept nogil:
    cdef const double* corner = moments.tree.low(cell)
    cdef const double* centroid = point_at(moments.centroid, cell, sums.d)
    cdef fvec terms[LEAF_VECTORS]
    cdef fvec gap
    cdef double place
    cdef index f
    cdef int v
    for v in range(LEAF_VECTORS):
        terms[v] = fsplat(<float>(moments.spread[cell] * sums.scale * sums.scale + FLT_MIN))
    for f in range(sums.d):
        place = (corner[f * PANEL] - sums.origin[f * PANEL] + centroid[f * PANEL]) * sums.scale
        for v in range(LEAF_VECTORS):
            gap = fload(sums.points + f * LEAF_SIZE + v * FLANES) - fsplat(<float>place)
            terms[v] = f_multiply_add(gap, gap, terms[v])
    to_terms(terms, LEAF_VECTORS, sums.form)
    for v in range(LEAF_VECTORS):
        add_to_bounds(sums, v * FLANES, terms[v], <float>least_weight, <float>most_weight)
    sums.weight_summed += most_weight
    sums.additions += 1


cdef inline void add_to_bounds(
    LeafSums* sums, index first, fvec terms, float least, float most
) noexcept nogil:
    fstore(sums.lower + first, f_multiply_add(terms, fsplat(least), fload(sums.lower + first)))
    fstore(sums.upper + first, f_multiply_add(terms, fsplat(most), fload(sums.upper + first)))


cdef inline void add_points(
    LeafSums* sums, KDTree tree, index leaf, double least_factor, double most_factor
) noexcept nogil:
    cdef index start = tree.cells[leaf].start, count = tree.cells[leaf].stop - start, j
    cdef vec weights
    cdef int h
    localise(sums, tree.point(start), count, sums.places + sums.masses, MASS_ROOM)
    for j in range(0, count, PANEL):
        for h in range(PARTS):
            weights = load(tree.weight + start + j + h * LANES) * splat(most_factor)
            store_singles(sums.weight + sums.masses + j + h * LANES, weights)
    sums.least_factor = min(sums.least_factor, <float>(least_factor / most_factor))
    sums.masses += count


cdef void sum_masses(LeafSums* sums, bint own) noexcept nogil:
    """With `own`, the masses are the leaf's points, and each leaves out itself."""
    cdef index d = sums.d, count, f
    cdef int blank = sums.masses, k
    fill_singles(sums.weight + blank, BAND, 0)
    for f in range(d):
        fill_singles(sums.places + f * MASS_ROOM + blank, BAND, -1)
    count = keep_masses(sums, 2) if d == 2 else keep_masses(sums, d)
    for k in range(4):
        sums.kept[count + k] = blank
    if own:
        sum_kept(sums, count, d, True, False)
    elif d == 2 and sums.form.power.exponent == 2:  # the commonest case
        sum_kept(sums, count, 2, False, True)
    else:
        sum_kept(sums, count, d, False, False)
    sums.additions = max(sums.additions, sums.masses) + 2
    sums.masses, sums.least_factor = 0, 1


cdef inline index keep_masses(LeafSums* sums, index d) noexcept nogil:
    """List the masses that matter. The others add their terms at the box to every upper bound."""
    cdef fvec terms[FPARTS]
    cdef fvec negligible = fsplat(sums.negligible), zero = fsplat(0), rest = zero, gap
    cdef index count = 0, j, f
    cdef unsigned kept
    cdef int h
    for j in range(0, sums.masses, BAND):
        for h in range(FPARTS):
            terms[h] = fsplat(FLT_MIN)
        for f in range(d):
            for h in range(FPARTS):
                gap = fload(sums.places + f * MASS_ROOM + j + h * FLANES)
                gap = gap - f_min(f_max(gap, zero), fsplat(sums.corner[f]))
                terms[h] = f_multiply_add(gap, gap, terms[h])
        to_terms(terms, FPARTS, sums.form)
        kept = 0
        for h in range(FPARTS):
            terms[h] = terms[h] * fload(sums.weight + j + h * FLANES)
            kept |= f_at_most(negligible, terms[h]) << (h * FLANES)
            rest = rest + f_if_below(terms[h], negligible, terms[h], zero)
        count += list_bits(kept & 0xFF, j, sums.kept + count)
        count += list_bits(kept >> PANEL, j + PANEL, sums.kept + count)
    rest = fsplat(lane_sum(rest))
    for h in range(LEAF_VECTORS):
        add_to_bounds(sums, h * FLANES, rest, 0, 1)
    return count


cdef inline void sum_kept(
    LeafSums* sums, index count, index d, bint own, bint inverse_squares
) noexcept nogil:
    cdef index i = 0
    while i + FLANES < sums.count:
        sum_for_points(sums, count, i, 2, d, own, inverse_squares)
        i += 2 * FLANES
    if i < sums.count:
        sum_for_points(sums, count, i, 1, d, own, inverse_squares)


cdef inline void sum_for_points(
    LeafSums* sums, index count, index first, int vectors, index d, bint own, bint inverse_squares
) noexcept nogil:
    """Four masses at a time, for one or two vectors of points."""
    cdef Terms form = sums.form
    cdef fvec terms[8]
    cdef fvec totals[2]
    cdef fvec weights[4]
    cdef fvec gap
    cdef index[4] mass
    cdef index j, f
    cdef int s, v
    totals[0] = totals[1] = fsplat(0)
    for j in range(0, count, 4):
        for s in range(4):
            mass[s] = sums.kept[j + s]
            weights[s] = fsplat(sums.weight[mass[s]])
            for v in range(vectors):
                terms[4 * v + s] = (
                    fload(ITSELF + MIDDLE + first + v * FLANES - mass[s]) if own
                    else fsplat(FLT_MIN)
                )
        for f in range(d):
            for v in range(vectors):
                for s in range(4):
                    gap = fload(sums.points + f * LEAF_SIZE + first + v * FLANES)
                    gap = gap - fsplat(sums.places[f * MASS_ROOM + mass[s]])
                    terms[4 * v + s] = f_multiply_add(gap, gap, terms[4 * v + s])
        if not inverse_squares:
            to_terms(terms, 4 * vectors, form)
        for v in range(vectors):
            if inverse_squares:
                totals[v] = totals[v] + (
                    two_inverse_squares(terms + 4 * v, weights)
                    + two_inverse_squares(terms + 4 * v + 2, weights + 2)
                )
            else:
                totals[v] = totals[v] + weighted_four(terms + 4 * v, weights)
    for v in range(vectors):
        if inverse_squares:
            totals[v] = f_if_below(
                totals[v], fsplat(MOST_INVERSE_SQUARES),
                totals[v] * fsplat(form.unit) * fsplat(form.unit), fsplat(INFINITY),
            )
        add_to_bounds(sums, first + v * FLANES, totals[v], sums.least_factor, 1)


cdef inline fvec two_inverse_squares(const fvec* gaps, const fvec* weights) noexcept nogil:
    """Over a common denominator, since division is slow."""
    cdef fvec a = gaps[0] * gaps[0], b = gaps[1] * gaps[1]
    return f_multiply_add(weights[0], b, weights[1] * a) / (a * b)


cdef inline fvec weighted_four(const fvec* terms, const fvec* weights) noexcept nogil:
    cdef fvec total = terms[0] * weights[0]
    cdef int s
    for s in range(1, 4):
        total = f_multiply_add(terms[s], weights[s], total)
    return total
