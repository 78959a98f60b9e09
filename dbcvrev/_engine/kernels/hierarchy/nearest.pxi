# Each point's distances to its nearest few, itself included.
#
# A *shortlist* serves a panel of points: `depth` panels that hold, lane by lane, the least
# distances so far, the greatest of them last. A short one is sorted, and a deep one is a heap.

cdef enum:
    DEEPEST_SORTED = 200


cdef inline bint any_below(const vec* values, const double* limits) noexcept nogil:
    cdef unsigned none = (1 << LANES) - 1
    cdef int h
    for h in range(PARTS):
        none &= at_most(load(limits + h * LANES), values[h])
    return none != (1 << LANES) - 1


cdef inline void shortlist_offer(double* shortlist, index depth, vec* distances) noexcept nogil:
    """Offer each lane a distance. Sorting it in needs no branch that depends on the lane."""
    cdef vec held
    cdef index j
    cdef int h
    if not any_below(distances, shortlist + (depth - 1) * PANEL):
        return
    if depth > DEEPEST_SORTED:
        heap_offer(shortlist + (depth - 1) * PANEL, depth, distances)
        return
    for j in range(0, depth * PANEL, PANEL):
        for h in range(PARTS):
            held = load(shortlist + j + h * LANES)
            store(shortlist + j + h * LANES, vmin(distances[h], held))
            distances[h] = vmax(distances[h], held)


cdef void heap_offer(double* top, index depth, const vec* distances) noexcept nogil:
    """Each lane's heap runs backward from its greatest value, at `top`."""
    cdef double[PANEL] offered
    cdef double* heap
    cdef index lane, hole, child
    store_block(distances, 1, False, offered, 0)
    for lane in range(PANEL):
        heap, hole, child = top + lane, 0, 1
        if not offered[lane] < heap[0]:
            continue
        while child < depth:
            child += child + 1 < depth and heap[-PANEL * (child + 1)] > heap[-PANEL * child]
            if heap[-PANEL * child] <= offered[lane]:
                break
            heap[-PANEL * hole] = heap[-PANEL * child]
            hole, child = child, 2 * child + 1
        heap[-PANEL * hole] = offered[lane]


cdef void shortlist_sort(double* shortlist, index depth, index first, double* out) noexcept nogil:
    """Write the panels from `first` on in rising order, which spends the shortlist."""
    cdef vec filler[PARTS]
    cdef index j
    if depth <= DEEPEST_SORTED:
        memcpy(out, shortlist, depth * PANEL * sizeof(double))
        return
    set_panel(filler, -1)
    for j in range(depth - 1, first - 1, -1):
        memcpy(out + j * PANEL, shortlist + (depth - 1) * PANEL, PANEL * sizeof(double))
        heap_offer(shortlist + (depth - 1) * PANEL, depth, filler)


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
        if lanes_at_most(query.limits, bounds[lane]) == 255:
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
