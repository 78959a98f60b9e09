# One module holds every layer, so that the compiler can inline across them. A file uses only the
# files above it in this list.

# Tools
include "base/lanes.pxi"
include "base/singles.pxi"
include "base/runtime.pxi"
include "base/masks.pxi"
include "base/panels.pxi"
include "base/powers.pxi"
include "base/heap.pxi"
include "base/spanning.pxi"
# Where distances come from
include "sources/distances.pxi"
include "sources/coordinates.pxi"
include "sources/absolute.pxi"
include "sources/sphere.pxi"
include "sources/sparse.pxi"
# The dense engine
include "dense/cores.pxi"
include "dense/prim.pxi"
# What the other engines share
include "intervals/intervals.pxi"
include "intervals/prim.pxi"
# The tree engine
include "tree/kdtree.pxi"
include "tree/moments.pxi"
include "tree/leaf_sums.pxi"
include "tree/bounds.pxi"
include "tree/frontier.pxi"
include "tree/lookout.pxi"
include "tree/prim.pxi"
# The scan and list engines, which screen every pair in float32
include "screen/rounded.pxi"
include "screen/queue.pxi"
include "screen/pair_sums.pxi"
include "screen/scan_prim.pxi"
include "screen/products.pxi"
include "screen/neighbour_lists.pxi"
include "screen/list_prim.pxi"
# The steps around the spanning tree
include "stages/magnitudes.pxi"
include "stages/ordering.pxi"
include "stages/reattach.pxi"
include "stages/costs.pxi"
include "stages/spanner.pxi"
include "stages/sparseness.pxi"
include "stages/separation/search.pxi"
include "stages/separation/tiles.pxi"
include "stages/separation/by_tree.pxi"
include "stages/separation/screened.pxi"
include "stages/separation/plan.pxi"
include "stages/measurement.pxi"
# The hierarchy of all rows, DISCO and margins
include "hierarchy/nearest.pxi"
include "hierarchy/foreign.pxi"
include "hierarchy/boruvka.pxi"
include "hierarchy/streaming.pxi"
include "hierarchy/tournament.pxi"
include "hierarchy/disco.pxi"
include "hierarchy/pulls.pxi"
# For dbcvrev.utils
include "utils/condensed.pxi"
include "utils/neighbours.pxi"
