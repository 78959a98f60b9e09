"""DBCV in plain NumPy, to be read against the paper. It shares no code with dbcvrev.

Moulavi, Jaskowiak, Campello, Zimek and Sander, "Density-Based Clustering Validation", SDM 2014,
with the open points settled as the authors' MATLAB code settles them.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.distance import cdist, squareform
from sklearn.metrics.pairwise import haversine_distances

Tree = tuple[np.ndarray, np.ndarray, np.ndarray]


class Result(NamedTuple):
    """The arrays have an entry for each non-noise label in sorted order."""

    score: float
    validity: np.ndarray
    sparseness: np.ndarray
    separation: np.ndarray


def distances(A: Any, B: Any, metric: Any = "sqeuclidean", **params: Any) -> np.ndarray:
    """The distance from each row of A to each row of B; exactly 0 between identical rows."""
    A, B = np.asarray(A, float), np.asarray(B, float)
    if metric == "cosine" and not params:
        return distances(_unit_vectors(A), _unit_vectors(B)) / 2
    if metric in ("sqeuclidean", "euclidean") and not params:
        D = np.zeros((len(A), len(B)))
        for a, b in zip(A.T, B.T, strict=True):
            D += (a[:, None] - b) ** 2
        return D if metric == "sqeuclidean" else np.sqrt(D)
    D = haversine_distances(A, B) if metric == "haversine" else cdist(A, B, metric, **params)
    return np.where(cdist(A, B, "hamming") == 0, 0.0, D)


def _unit_vectors(A: np.ndarray) -> np.ndarray:
    A = A / np.abs(A).max(axis=1, keepdims=True)  # proportional rows become identical
    return A / np.sqrt(distances(A, np.zeros((1, A.shape[1]))))


def core_distances(D: np.ndarray, dimension: float, duplicates: str = "collapse") -> np.ndarray:
    """`(mean of D ** -d) ** (-1 / d)` over each point's cluster mates, the nearest factored out."""
    n = len(D)
    core = np.zeros(n)
    for x in range(n):
        others = np.delete(D[x], x)
        if duplicates == "skip":
            others = others[others > 0]
        if len(others) and (nearest := others.min()) > 0:
            # Summed in sorted order, so that the order of the rows changes no bit.
            mean = np.sort((nearest / others) ** dimension).sum() / (n - 1)
            core[x] = nearest * mean ** (-1 / dimension)
    return core


def reach(D: np.ndarray, core_a: np.ndarray, core_b: np.ndarray) -> np.ndarray:
    """The mutual reachability distances."""
    return np.maximum(D, np.maximum.outer(core_a, core_b))


def spanning_tree(D: np.ndarray, core: np.ndarray) -> Tree:
    """Prim's tree from row 0: each point's parent and edge weight, and the order of joining."""
    R, n = reach(D, core, core), len(D)
    parent, key, outside = np.full(n, -1), np.full(n, np.inf), np.ones(n, bool)
    order, key[0] = [0], 0.0
    for _ in range(n - 1):
        v = order[-1]
        outside[v] = False
        closer = outside & (R[v] < key)  # strictly: an equal offer leaves the parent as it is
        parent[closer], key[closer] = v, R[v, closer]
        order.append(int(np.where(outside, key, np.inf).argmin()))  # the earliest among equals
    return parent, key, np.array(order)


def internal_part(parent: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, float]:
    """Which points have a degree above 1, and the sparseness."""
    child = np.arange(1, len(parent))
    internal = np.bincount(np.concatenate([child, parent[child]])) > 1
    inner_edges = child[internal[child] & internal[parent[child]]]
    return internal, weight[inner_edges if len(inner_edges) else child].max()


def weigh(
    distance: Callable[[np.ndarray, np.ndarray], np.ndarray],
    sizes: np.ndarray,
    internal_rows: dict[int, np.ndarray],
    core: np.ndarray,
    sparseness: np.ndarray,
) -> Result:
    """Separation, validity and score, from the internal rows of each cluster that counts."""
    validity, separation = np.zeros(len(sizes)), np.full(len(sizes), np.nan)
    if len(internal_rows) < 2:
        return Result(0.0, validity, separation.copy(), separation)
    for c, own in internal_rows.items():
        others = np.concatenate([rows for k, rows in internal_rows.items() if k != c])
        separation[c] = reach(distance(own, others), core[own], core[others]).min()
        if (larger := max(separation[c], sparseness[c])) > 0:
            validity[c] = (separation[c] - sparseness[c]) / larger
    return Result(float(sizes @ validity / len(core)), validity, sparseness, separation)


def distance_by_rows(
    X: np.ndarray, metric: Any, **params: Any
) -> tuple[Callable[[np.ndarray, np.ndarray], np.ndarray], int]:
    """A function from two lists of rows to their distances, in units of `2 ** exponent`."""
    if metric == "precomputed":
        D = squareform(X) if X.ndim == 1 else X
        return lambda a, b: np.where(a[:, None] == b, 0.0, D[np.ix_(a, b)]), 0
    if metric == "seuclidean" and not params:
        params = {"V": X.var(axis=0, ddof=1)}
    if metric == "mahalanobis" and not params:
        params = {"VI": np.linalg.inv(np.atleast_2d(np.cov(X.T))).T}
    degree = {"sqeuclidean": 2, "euclidean": 1}.get(metric, 0)
    shift = int(np.frexp(np.abs(X).max())[1]) if degree else 0
    if degree:
        shift -= 256  # leaves squares room above and, for close pairs, more below
    X = np.ldexp(X, -shift)
    return lambda a, b: distances(X[a], X[b], metric, **params), shift * degree


def dbcv(
    X: Any,
    labels: Any,
    *,
    metric: Any = "sqeuclidean",
    dimension: float | None = None,
    duplicates: str = "collapse",
    ties: str = "row_order",
    noise_label: Any = -1,
    cores: np.ndarray | None = None,
    **params: Any,
) -> Result:
    """DBCV; `cores`, if given, holds each row's core distance to use instead of computing it."""
    X, labels = np.asarray(X, float), np.asarray(labels)
    distance, exponent = distance_by_rows(X, metric, **params)
    clusters = [np.flatnonzero(labels == v) for v in np.unique(labels) if v != noise_label]
    core = np.zeros(len(labels)) if cores is None else np.ldexp(cores, -exponent)
    sparseness, internal_rows = np.full(len(clusters), np.nan), {}
    for c, rows in enumerate(clusters):
        if len(rows) == 1:
            continue
        D = distance(rows, rows)
        if cores is None:
            core[rows] = core_distances(D, dimension or X.shape[1], duplicates)
        if ties == "density":
            order = np.lexsort([*X[rows].T[::-1], core[rows]])
            rows, D = rows[order], D[np.ix_(order, order)]
        parent, weight, _ = spanning_tree(D, core[rows])
        internal, sparseness[c] = internal_part(parent, weight)
        internal_rows[c] = rows[internal] if internal.any() else rows
    sizes = np.array([len(rows) for rows in clusters])
    score, validity, *measures = weigh(distance, sizes, internal_rows, core, sparseness)
    with np.errstate(over="ignore"):
        return Result(score, validity, *(np.ldexp(m, exponent) for m in measures))
