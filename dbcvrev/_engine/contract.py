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


RESULT = np.dtype(
    [
        ("validity", np.float64),
        ("sparseness", np.float64),
        ("separation", np.float64),
        ("nearest", np.intp),  # the cluster that sets the separation
        ("sparseness_rows", np.intp, 2),  # positions in X
        ("separation_rows", np.intp, 2),  # the cluster's own row first
    ],
    align=True,
)


class Measures(NamedTuple):
    """A `RESULT` for each cluster. Distances are in units of `2 ** exponent`, to stay in range."""

    results: np.ndarray
    exponent: int
