# Which searches to try for the separation, in order. Each gets the cost of the next as its limit.

cdef enum:
    FEWEST_TREE_MEMBERS = 64

cdef double PRODUCTS_OVERHEAD = 4e5  # nanoseconds before the first product
cdef double TILE_PASS = 0.45         # nanoseconds a pair, besides its distance
cdef double TREE_BUILDS = 3          # a search by tree costs at least this many
cdef double SCREENED_SHARE = 0.5     # of the pairs, typically


cdef list separation_plan(Distances distances, const index* starts, index clusters, engine):
    cdef Coordinates points = distances if isinstance(distances, Coordinates) else None
    cdef list plan = [(TiledSeparation, INFINITY)]
    if points is None:
        return plan
    cdef double count = starts[clusters], pairs = count * count / 2
    cdef index c
    for c in range(clusters):
        pairs -= <double>(starts[c + 1] - starts[c]) * (starts[c + 1] - starts[c]) / 2
    cdef double cost = pairs * (dense_pair_cost(points) + TILE_PASS)
    cdef double screened = PRODUCTS_OVERHEAD + count * (200 + 8 * points.d)
    screened += pairs * SCREENED_SHARE * product_cost(points.d)
    cdef double least_tree_cost = TREE_BUILDS * count * build_cost(points.d)
    if not points.curved and points.d <= MOST_PRODUCT_FEATURES and (
        engine == "lists" or (screened < cost and engine != "dense")
    ):
        plan.insert(0, (ScreenedSeparation, INFINITY))
        cost = screened
    if points.d <= MOST_TREE_FEATURES and engine != "lists" and (
        engine == "tree" or (count >= FEWEST_TREE_MEMBERS and cost > least_tree_cost)
    ):
        plan.insert(0, (TreeSeparation, INFINITY if engine == "tree" else cost))
    return plan
