# One module holds every layer, so that the compiler can inline across them. A file uses only the
# files above it in this list.

# Tools
include "base/lanes.pxi"
include "base/runtime.pxi"
include "base/panels.pxi"
include "base/heap.pxi"
# Where distances come from
include "sources/distances.pxi"
include "sources/coordinates.pxi"
include "sources/sparse.pxi"
# The dense engine
include "dense/cores.pxi"
include "dense/prim.pxi"
# The tree engine
include "tree/kdtree.pxi"
include "tree/bounds.pxi"
include "tree/frontier.pxi"
include "tree/prim.pxi"
# The steps around the spanning tree
include "stages/ordering.pxi"
include "stages/sparseness.pxi"
include "stages/separation.pxi"
include "stages/measurement.pxi"
# The hierarchy of all rows, and DISCO
include "hierarchy/nearest.pxi"
include "hierarchy/foreign.pxi"
include "hierarchy/boruvka.pxi"
include "hierarchy/streaming.pxi"
include "hierarchy/tournament.pxi"
include "hierarchy/disco.pxi"
# For dbcvrev.utils
include "utils/condensed.pxi"
include "utils/neighbours.pxi"
