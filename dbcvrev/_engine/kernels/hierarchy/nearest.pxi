# Each point's distances to its nearest few, itself included.
#
# A *shortlist* serves a panel of points: `depth` panels that hold, lane by lane, the least
# distances so far in rising order.

cdef inline bint any_below(const vec* values, const double* limits) noexcept nogil:
    cdef unsigned none = (1 << LANES) - 1
    cdef int h
    for h in range(PARTS):
        none &= at_most(load(limits + h * LANES), values[h])
    return none != (1 << LANES) - 1


cdef inline void shortlist_offer(double* shortlist, index depth, vec* distances) noexcept nogil:
    """Sort a distance into each lane, without a branch that depends on the lane."""
    cdef vec held
    cdef index j
    cdef int h
    if not any_below(distances, shortlist + (depth - 1) * PANEL):
        return
    for j in range(0, depth * PANEL, PANEL):
        for h in range(PARTS):
            held = load(shortlist + j + h * LANES)
            store(shortlist + j + h * LANES, vmin(distances[h], held))
            distances[h] = vmax(distances[h], held)


cdef struct Gathering:
    # A panel of a leaf's points in search of their nearest.
    const double* points
    index leaf
    double* shortlist
    index depth
    const double* limits  # the shortlist's last panel
    index pairs_seen


cdef void gather_nearest(KDTree tree, index node, Gathering* query) noexcept nogil:
    cdef vec vectors[PARTS]
    cdef double[PANEL] bounds
    cdef unsigned mask = tree.nodes[node].used
    cdef index cell
    cdef int lane
    tree.child_distances(node, tree.low(query.leaf), tree.high(query.leaf), vectors)
    store_block(vectors, 1, False, bounds, 0)
    while mask:
        lane = nearest_lane(bounds, mask)
        mask ^= 1 << lane
        cell = node * PANEL + lane
        if not lanes_at_most(query.limits, bounds[lane]) ^ 255:
            return
        box_distances(tree.low(cell), tree.high(cell), query.points, query.points, tree.d, vectors)
        if cell == query.leaf or not any_below(vectors, query.limits):
            continue
        if tree.cells[cell].node:
            gather_nearest(tree, tree.cells[cell].node, query)
        else:
            gather_leaf(tree, cell, query)


cdef inline void gather_leaf(KDTree tree, index leaf, Gathering* query) noexcept nogil:
    cdef vec vectors[4 * PARTS]
    cdef index stop = tree.cells[leaf].stop, first, s
    for first in range(tree.cells[leaf].start, stop, 4):
        squared_distances(tree.point(first), 4, query.points, tree.d, vectors)
        for s in range(min(4, stop - first)):
            shortlist_offer(query.shortlist, query.depth, vectors + s * PARTS)
    query.pairs_seen += stop - tree.cells[leaf].start


cdef index find_nearest(KDTree tree, index first, double* shortlist, index depth) noexcept nogil:
    """Fill the shortlist of the panel at slot `first`, and count the points it was compared to."""
    cdef Gathering query = Gathering(
        tree.point(first), tree.leaf[first // PANEL], shortlist, depth,
        shortlist + (depth - 1) * PANEL, 0,
    )
    cdef index j
    for j in range(depth * PANEL):
        shortlist[j] = INFINITY if tree.member[first + j % PANEL] >= 0 else 0
    gather_leaf(tree, query.leaf, &query)
    gather_nearest(tree, ROOT, &query)
    return query.pairs_seen
