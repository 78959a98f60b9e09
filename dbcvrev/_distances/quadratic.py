"""Metrics that are Euclidean in other coordinates, moved there so that the engines can search."""

import numpy as np

from .._engine.contract import Floats, Indices, Points
from .metrics import Metric

_FEWEST_ROWS = 2000  # below this, SciPy is quick enough
_LEAST_DISTINCT_SHARE = 0.9
# New coordinates are rounded to 2^-53 of their range, so rows must lie this far apart within it.
_LEAST_GAP = 2.0**-30


def as_points(X: Floats, metric: Metric, rows: Indices) -> Points | None:
    """None for other metrics, and where new coordinates would round away ties or small gaps."""
    quadratic = metric.name in ("sqeuclidean", "euclidean", "seuclidean", "mahalanobis")
    if not quadratic or len(rows) < _FEWEST_ROWS:
        return None
    columns = np.ascontiguousarray(X[rows].T)
    ordered = np.sort(columns)
    if np.count_nonzero(np.diff(ordered), axis=1).min() < _LEAST_DISTINCT_SHARE * len(rows):
        return None
    columns -= ordered[:, len(rows) // 2, None]
    ((key, value),) = metric.params.items()
    if key == "VI":
        try:
            factor = np.linalg.cholesky((value + value.T) / 2)
        except np.linalg.LinAlgError:
            return None
        # Not by BLAS, whose rounding may differ between two identical rows.
        columns = np.array([(weights[:, None] * columns).sum(axis=0) for weights in factor.T])
    else:
        columns *= np.sqrt(value if key == "w" else 1 / value)[:, None]
    if _has_close_rows(columns, X[rows]):
        return None
    moved = np.zeros(X.shape)
    moved[rows] = columns.T
    return Points(moved, "sqeuclidean" if metric.name == "sqeuclidean" else "euclidean")


def _has_close_rows(columns: Floats, originals: Floats) -> bool:
    """Whether two different rows that are neighbours in sorted order all but coincide."""
    order = np.lexsort(columns)
    gaps = np.abs(np.diff(columns[:, order])).max(axis=0)
    close = np.flatnonzero(gaps <= _LEAST_GAP * np.abs(columns).max())
    return bool((originals[order[close]] != originals[order[close + 1]]).any())
