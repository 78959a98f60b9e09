"""What the engine is given and what it returns. Callers have checked every input."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

FAST_METRICS = ("sqeuclidean", "euclidean", "cosine")
ABSOLUTE = ("cityblock", "chebyshev")
ROOTED = ("euclidean", "haversine")  # the metrics of `Points` that are lengths, not squares


class Points(NamedTuple):
    """Coordinates under one of `FAST_METRICS`, or a dense pair of angles under "haversine".

    Only clustered rows are read. They are finite, and under cosine none is zero.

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

    Under a metric in `ABSOLUTE` the engine computes them itself, if given `points`: float64, and
    below 2 ** 400 in size.
    """

    between: Callable[[Indices, Indices], Floats]
    within: Callable[[Indices], Floats]
    points: Points | None = None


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
    """What was found. Distances are in units of `2 ** exponent`, to stay in range.

    `results` has a record for each cluster: `validity`, `sparseness`, `separation`, the cluster
    `nearest` that sets it, and the positions in X of `sparseness_rows` and `separation_rows`, the
    cluster's own row first.
    """

    results: np.ndarray
    exponent: int
    # On request, for each of the rows in the order given. Core distances are within 2e-4.
    cores: Floats | None = None
    internal: NDArray[np.bool_] | None = None
