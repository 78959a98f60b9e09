"""Finds each cluster's sparseness and separation.

`contract` says what goes in and comes out. `measure` plans a call, `sources` picks where distances
come from, `choice` picks the build, and `threads` and `blas` run it. The loops are in `kernels/`,
whose `all.pxi` lists its layers, and `builds/` compiles them once for each instruction set.
"""

from .choice import forced, instruction_set, kernels
from .measure import measure_clusters
from .threads import thread_count

RESULT = kernels().RESULT  # the type of a record in `Measures.results`

__all__ = ["RESULT", "forced", "instruction_set", "kernels", "measure_clusters", "thread_count"]
