"""The rules of `hdbscan.validity.validity_index` in plain NumPy, free of overflow."""

from typing import Any

import numpy as np

from . import definition


def validity_index(
    X: Any,
    labels: Any,
    metric: Any = "euclidean",
    d: float | None = None,
    mst_raw_dist: bool = False,
    **params: Any,
) -> definition.Result:
    """The result for two or more clusters; its arrays skip the labels that no row has."""
    X, labels = np.asarray(X, float), np.asarray(labels)
    scaled, exponent = definition.distance_by_rows(X, metric, **params)

    def distance(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.ldexp(scaled(a, b), exponent)  # `isclose` has an absolute tolerance

    dimension = d if d and metric == "precomputed" else X.shape[1]
    clusters = [np.flatnonzero(labels == v) for v in np.unique(labels) if v >= 0]
    core, sparseness, internal_rows = np.zeros(len(labels)), np.full(len(clusters), np.nan), {}
    for c, rows in enumerate(clusters):
        if len(rows) == 1:
            continue
        D = distance(rows, rows)
        if not mst_raw_dist:
            core[rows] = definition.core_distances(D, dimension, "skip")
        internal, sparseness[c] = definition.internal_part(*reattached_tree(D, core[rows]))
        internal_rows[c] = rows[internal] if internal.any() else rows[:1]
    sizes = np.array([len(rows) for rows in clusters])
    return definition.weigh(distance, sizes, internal_rows, core, sparseness)


def reattached_tree(D: np.ndarray, core: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Prim's tree with each point moved to the earliest joined row at nearly its edge's weight."""
    parent, weight, order = definition.spanning_tree(D, core)
    R = definition.reach(D, core, core)
    for step, v in enumerate(order[2:], 2):
        joined = order[:step]
        parent[v] = joined[np.isclose(R[v, joined], weight[v])].min()
    return parent, weight
