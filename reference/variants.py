"""DBCV under the other conventions that implementations follow, one choice at a time."""

from itertools import combinations
from typing import Any

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree

from . import definition

Edges = tuple[np.ndarray, np.ndarray, np.ndarray]


def dbcv(X: Any, labels: Any, *choices: str) -> float:
    """The definition's score, but for the choices named: the strings that this file looks for."""
    X, labels = np.asarray(X, float), np.asarray(labels)
    if "duplicates dropped" in choices:
        first = np.sort(np.unique(X, axis=0, return_index=True)[1])
        X, labels = X[first], labels[first]
    names = [name for name in np.unique(labels) if name != -1 or "noise as a cluster" in choices]
    groups = [np.flatnonzero(labels == name) for name in names]
    clusters = [rows for rows in groups if len(rows) > (2 if "pairs as noise" in choices else 1)]
    if len(clusters) < 2:
        return 0.0

    D = definition.distances(X, X, "euclidean" if "euclidean" in choices else "sqeuclidean")
    core, sparseness, internal = np.zeros(len(X)), [], []
    for rows in clusters:
        own = D[np.ix_(rows, rows)]
        core[rows] = _core_distances(own, X.shape[1], choices)
        inside, heaviest = _internal_part(_tree(own, core[rows], choices), choices)
        internal.append(rows[inside])
        sparseness.append(heaviest)

    reach = D if "separation without cores" in choices else definition.reach(D, core, core)
    separation = np.full(len(clusters), np.inf)
    for a, b in combinations(range(len(clusters)), 2):
        least = reach[np.ix_(internal[a], internal[b])].min()
        separation[[a, b]] = np.minimum(separation[[a, b]], least)
    validity = (separation - sparseness) / np.maximum(separation, sparseness)

    sizes = np.array([len(rows) for rows in clusters], float)
    if "equal weights" in choices:
        sizes[:] = sizes.mean()
    total = len(X) - ("noise not counted" in choices) * np.sum(labels == -1)
    total -= ("single points not counted" in choices) * sum(len(rows) == 1 for rows in groups)
    return float(sizes @ validity / total)


def _core_distances(D: np.ndarray, features: int, choices: tuple[str, ...]) -> np.ndarray:
    if "no cores" in choices:
        return np.zeros(len(D))
    d = 2 if "exponent 2" in choices else features
    duplicates = "skip" if "duplicates skipped" in choices else "collapse"
    core = definition.core_distances(D, d, duplicates)
    return core * (len(D) / (len(D) - 1)) ** (1 / d) if "mean over n" in choices else core


def _tree(D: np.ndarray, core: np.ndarray, choices: tuple[str, ...]) -> Edges:
    if "kruskal" in choices:
        # SciPy takes a weight of 0, and in a dense matrix one near 0, for no edge.
        weights = np.maximum(definition.reach(D, core, core), 1e-7 * D.max())
        tree = minimum_spanning_tree(weights / D.max()).tocoo()
        return tree.row, tree.col, definition.reach(D, core, core)[tree.row, tree.col]
    order = np.argsort(core, kind="stable") if "densest first" in choices else np.arange(len(D))
    parent, weight, _ = definition.spanning_tree(D[np.ix_(order, order)], core[order])
    return order[parent[1:]], order[1:], weight[1:]


def _internal_part(edges: Edges, choices: tuple[str, ...]) -> tuple[np.ndarray, float]:
    """Which points count for separation, and the sparseness."""
    a, b, weight = edges
    internal = np.bincount(np.concatenate([a, b])) > 1
    inner = weight[internal[a] & internal[b]]
    sparseness = (weight if "leaves in sparseness" in choices or not inner.size else inner).max()
    if "leaves in separation" in choices:
        internal[:] = True
    elif not internal.any():
        internal[: 1 if "first row of a pair" in choices else None] = True
    return internal, sparseness
