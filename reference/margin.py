"""Each row's margin in plain NumPy: this project's own measure, built on DBCV's core distances."""

from typing import Any, NamedTuple

import numpy as np

from .definition import core_distances, distance_by_rows, internal_part, spanning_tree
from .disco import contrast


class Rows(NamedTuple):
    """An entry for each row; NaN or False outside the scored clusters."""

    core: np.ndarray
    internal: np.ndarray
    pulls: np.ndarray  # a column for each label in sorted order, noise included
    margin: np.ndarray


def margins(
    X: np.ndarray,
    labels: np.ndarray,
    *,
    metric: Any = "sqeuclidean",
    dimension: float | None = None,
    duplicates: str = "collapse",
    ties: str = "row_order",
    **params: Any,
) -> Rows:
    """For two clusters or more of at least two rows each. Noise has the label -1."""
    distance, exponent = distance_by_rows(X, metric, **params)
    n, names = len(labels), np.unique(labels)
    groups = {at: np.flatnonzero(labels == name) for at, name in enumerate(names) if name != -1}
    clusters = {at: rows for at, rows in groups.items() if len(rows) > 1}

    core, internal = np.full(n, np.nan), np.zeros(n, bool)
    for rows in clusters.values():
        core[rows] = core_distances(distance(rows, rows), dimension or X.shape[1], duplicates)
        if ties == "density":
            rows = rows[np.lexsort([*X[rows].T[::-1], core[rows]])]
        inner, _ = internal_part(*spanning_tree(distance(rows, rows), core[rows])[:2])
        internal[rows] = inner if inner.any() else True

    pulls, margin = np.full((n, len(names)), np.inf), np.full(n, np.nan)
    for own, rows in clusters.items():
        for other, theirs in clusters.items():
            if other != own:
                pulls[rows, other] = np.maximum(distance(rows, theirs), core[theirs]).min(axis=1)
        margin[rows] = contrast(pulls[rows].min(axis=1), core[rows])
    return Rows(np.ldexp(core, exponent), internal, np.ldexp(pulls, exponent), margin)
