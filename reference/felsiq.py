"""A port of FelSiq/DBCV 0.1.1 by Felipe Alves Siqueira (MIT), https://github.com/FelSiq/DBCV.

It is written from a description of that package's behaviour and gives its numbers, so it keeps
the dense matrix and the three constants that make the score depend on the data's scale. Its Prim
loop is vectorised, which makes it faster than the original: its times are not the original's.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

DUPLICATE_DISTANCE = 1e-9
LEAST_DISTANCE = 1e-12
GREATEST_DENSITY = 1e12
LONE_SEPARATION = 1e12
DENOMINATOR_GUARD = 1e-12

Edges = tuple[np.ndarray, np.ndarray, np.ndarray]


def dbcv(
    X: ArrayLike,
    labels: ArrayLike,
    *,
    metric: str = "sqeuclidean",
    noise_id: int = -1,
    check_duplicates: bool = True,
    use_original_mst_implementation: bool = False,
    **metric_params: Any,
) -> float:
    """DBCV as FelSiq/DBCV computes it.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_features)
    labels : array-like of shape (n_rows,)
    metric : str
        A metric of `scipy.spatial.distance.cdist`, which also gets `metric_params`.
    noise_id : int
        The label of noise. A cluster of one point is noise too.
    check_duplicates : bool
        Raise `ValueError` if two clustered rows lie within Euclidean distance 1e-9.
    use_original_mst_implementation : bool
        Use the Prim tree of the authors' MATLAB code instead of SciPy's Kruskal tree.

    Returns
    -------
    float
    """
    X, labels = np.asarray(X, dtype=np.float64), np.asarray(labels)
    n_rows, n_features = X.shape
    if labels.shape != (n_rows,):
        raise ValueError(f"X has {n_rows} rows but labels has shape {labels.shape}")
    names, sizes = np.unique(labels, return_counts=True)
    kept = (names != noise_id) & (sizes > 1)
    if not kept.any():
        return 0.0
    clustered = np.isin(labels, names[kept])
    X, labels = X[clustered], labels[clustered]
    if check_duplicates and KDTree(X).query(X, k=2)[0][:, 1].min() < DUPLICATE_DISTANCE:
        raise ValueError(f"two clustered rows lie within {DUPLICATE_DISTANCE} of each other")

    distances = cdist(X, X, metric, **metric_params)
    np.maximum(distances, LEAST_DISTANCE, out=distances)
    np.fill_diagonal(distances, np.inf)

    tree = _prim if use_original_mst_implementation else _kruskal
    core = np.empty(len(X))
    internal = np.zeros(len(X), dtype=bool)
    sparseness = []
    for name in names[kept]:
        rows = np.flatnonzero(labels == name)
        core[rows] = _core_distances(distances[np.ix_(rows, rows)], n_features)
        internal[rows], heaviest = _internal_part(tree(_reach(distances, core, rows, rows)))
        sparseness.append(heaviest)

    separation = []
    for name in names[kept]:
        own = np.flatnonzero(internal & (labels == name))
        others = np.flatnonzero(internal & (labels != name))
        lone = len(others) == 0
        separation.append(LONE_SEPARATION if lone else _reach(distances, core, own, others).min())

    margin = np.subtract(separation, sparseness)
    validity = margin / (np.maximum(separation, sparseness) + DENOMINATOR_GUARD)
    return float(np.sum(validity * sizes[kept]) / n_rows)


def _core_distances(distances: np.ndarray, n_features: int) -> np.ndarray:
    with np.errstate(over="ignore", divide="ignore"):
        density = np.sum(distances ** -float(n_features), axis=1) / (len(distances) - 1)
        return np.minimum(density, GREATEST_DENSITY) ** (-1 / n_features)


def _reach(distances: np.ndarray, core: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    reach = distances[np.ix_(a, b)]
    np.maximum(reach, core[a, None], out=reach)
    return np.maximum(reach, core[b], out=reach)


def _prim(reach: np.ndarray) -> Edges:
    n = len(reach)
    key, parent, outside = np.full(n, np.inf), np.zeros(n, dtype=np.intp), np.ones(n, dtype=bool)
    newest = 0
    for _ in range(n - 1):
        outside[newest] = False
        closer = outside & (reach[newest] < key)
        key[closer], parent[closer] = reach[newest, closer], newest
        candidates = np.flatnonzero(outside)
        newest = int(candidates[np.argmin(key[candidates])])
    return parent[1:], np.arange(1, n), key[1:]


def _kruskal(reach: np.ndarray) -> Edges:
    tree = minimum_spanning_tree(reach).tocoo()
    return tree.row, tree.col, tree.data


def _internal_part(edges: Edges) -> tuple[np.ndarray, float]:
    """Which points are internal, and the heaviest edge between two of them."""
    a, b, weight = edges
    internal = np.bincount(np.concatenate([a, b])) > 1
    if not internal.any():
        internal[:] = True
    inner = weight[internal[a] & internal[b]]
    return internal, (inner if inner.size else weight).max()
