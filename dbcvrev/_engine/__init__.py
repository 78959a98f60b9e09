"""Finds each cluster's sparseness and separation.

`contract` says what goes in and comes out. `measure` plans a call, `sources` picks where distances
come from, `choice` picks the build and the engine, and `threads` runs it. The loops are in
`kernels/`, a file a stage, and `builds/` compiles them once for each instruction set.
"""

from .choice import forced, instruction_set, kernels
from .measure import measure_clusters
from .threads import thread_count

RESULT = kernels().RESULT  # the type of a record in `Measures.results`

__all__ = ["RESULT", "forced", "instruction_set", "kernels", "measure_clusters", "thread_count"]
