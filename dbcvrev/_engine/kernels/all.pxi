# One module holds every stage, so that the compiler can inline across them.

# Tools
include "lanes.pxi"
include "runtime.pxi"
include "panels.pxi"
include "kdtree.pxi"
# Where distances come from
include "distances.pxi"
include "coordinates.pxi"
include "sparse.pxi"
include "ordering.pxi"
# The dense engine
include "cores.pxi"
include "dense_prim.pxi"
# The tree engine
include "bounds.pxi"
include "frontier.pxi"
include "tree_prim.pxi"
# What both feed
include "sparseness.pxi"
include "separation.pxi"
include "measurement.pxi"
# For dbcvrev.utils
include "condensed.pxi"
include "neighbours.pxi"
