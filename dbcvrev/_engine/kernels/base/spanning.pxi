# What every engine makes of a cluster, and the rule by which they all break ties.

cdef struct Vertex:
    # One for each member.
    double weight      # of the edge to the parent, unless `source` is set
    double core_low    # the core distance lies between these two
    double core_high
    int parent         # -1 at the root
    int source         # the member whose core distance the edge weighs, or -1


cdef inline int order_of(double a, double b) noexcept nogil:
    return (a > b) - (a < b)


cdef inline bint wins_tie(int density_order, index a, index b) noexcept nogil:
    """Of two members with equal keys, does `a` join first?

    `density_order` compares their core distances under density ties, and is 0 otherwise.
    """
    return density_order < 0 if density_order else a < b


cdef inline double closeness(double weight, double absolute_tolerance) noexcept nogil:
    """How far a reach may lie from a weight and pass `numpy.isclose`, as hdbscan's rules ask."""
    return absolute_tolerance + 1e-5 * weight
