"""What the engine is given and what it returns. Callers have checked every input."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

FAST_METRICS = ("sqeuclidean", "euclidean", "cosine")


class Points(NamedTuple):
    """Finite coordinates under one of `FAST_METRICS`; under cosine no clustered row is zero.

    `X` is either an aligned, native float32 or float64 array with any strides, which is read in
    place, or a float64 SciPy CSR array with sorted indices and no repeated or zero entries.
    """

    X: Any
    metric: str


class Matrix(NamedTuple):
    """Distances read in place: square or condensed, aligned native float32 or float64."""

    distances: NDArray[np.floating]


class Blocks(NamedTuple):
    """Distances that Python computes on demand, from row positions, on any thread.

    `between(a, b)` has shape `(len(a), len(b))` and `within(a)` is condensed, as from `pdist`.
    Both are float64, finite and not negative. The engine asks for bounded blocks only.
    """

    between: Callable[[Indices, Indices], Floats]
    within: Callable[[Indices], Floats]


Space = Points | Matrix | Blocks


class Rules(NamedTuple):
    """Which form of the definition to compute."""

    dimension: float
    skip_duplicates: bool = False
    # Take rows in order of core distance; equal ones keep the order they were given in.
    density_ties: bool = False
    # False sets every core distance to 0, as hdbscan's `mst_raw_dist` does.
    use_cores: bool = True
    # hdbscan's tree: edges are re-attached, and the first row stands in for no internal point.
    reattach: bool = False


class Measures(NamedTuple):
    """An entry for each cluster. Distances are in units of `2 ** exponent`, to stay in range."""

    sparseness: Floats
    separation: Floats
    nearest_cluster: Indices
    # Shape (clusters, 2), row positions in X; a separation pair starts with the cluster's own.
    sparseness_rows: Indices
    separation_rows: Indices
    exponent: int
