# Internal points (step 5) and sparseness (step 6), from either engine's tree.

cdef void mark_internal(const Vertex* tree, index n, uint8_t* internal) noexcept nogil:
    """Flag the points whose degree is above 1."""
    cdef index root = 0, root_degree = 0, i
    memset(internal, 0, n)
    while tree[root].parent >= 0:
        root = tree[root].parent
    for i in range(n):
        if i != root:
            internal[tree[i].parent] = True
            root_degree += tree[i].parent == root
    internal[root] = root_degree > 1


cdef inline double edge_ceiling(const Vertex* tree, index child) noexcept nogil:
    return tree[child].weight if tree[child].source < 0 else tree[tree[child].source].core_high


cdef inline bint is_heavier(const Vertex* tree, index child, index best) noexcept nogil:
    return best < 0 or edge_ceiling(tree, child) > edge_ceiling(tree, best)


cdef index heaviest_edge(
    Vertex* tree, const uint8_t* internal, const int* inner, index inner_count, Cores cores
) except -1 nogil:
    """The child's end of the edge that sets the sparseness; its weight is made exact."""
    cdef index n = cores.distances.count, best, parent, source, i
    while True:
        best = -1
        for i in range(inner_count):
            parent = tree[inner[i]].parent
            if parent >= 0 and internal[parent] and is_heavier(tree, inner[i], best):
                best = inner[i]
        for i in range(n if best < 0 else 0):
            if tree[i].parent >= 0 and is_heavier(tree, i, best):
                best = i
        source = tree[best].source
        if source < 0 or tree[source].core_low == tree[source].core_high:
            tree[best].weight = edge_ceiling(tree, best)
            return best
        tree[source].core_low = tree[source].core_high = cores.of_one(source)
