"""X and a metric turned into the engine's source of distances: points, a matrix or blocks."""

import math
from typing import Any

import numpy as np

from .._engine.contract import FAST_METRICS, Indices, Points, Space
from .._input import arrays
from .._input.labels import Groups
from .._input.precomputed import make_matrix, read_distances
from .._input.table import read_table
from .blocks import make_blocks
from .domains import check_radians
from .metrics import Metric
from .parameters import read_parameter

# Moving the origin changes none of these.
_SHIFT_INVARIANT = (
    *("sqeuclidean", "euclidean", "cityblock", "chebyshev", "minkowski"),
    *("seuclidean", "mahalanobis", "hamming"),
)


def read_data(X: Any, metric: Metric, groups: Groups) -> Any:
    """Check `X` and return it as a float array, a CSR array or a distance matrix."""
    if metric.name == "precomputed":
        return read_distances(X, groups)
    if (metric.name not in FAST_METRICS or metric.params) and arrays.is_sparse(X):
        raise ValueError(
            f"sparse X works with the metrics {', '.join(FAST_METRICS)}, unweighted; "
            f"for {metric.name}, pass X.toarray()"
        )
    may_shift, allow_nan = metric.name in _SHIFT_INVARIANT, metric.name == "nan_euclidean"
    return read_table(X, groups, may_shift=may_shift, allow_nan=allow_nan)


def make_space(X: Any, metric: Metric, rows: Indices, order_free: bool) -> Space:
    """The distances among `rows`. With `order_free`, no bit of them depends on the row order."""
    if metric.name == "precomputed":
        return make_matrix(X)
    if metric.name in ("cosine", "correlation"):
        return Points(_directions(X, metric, rows), "cosine")
    if metric.name in FAST_METRICS and not metric.params:
        return Points(X, metric.name)
    if metric.name == "haversine":
        check_radians(X)
        return Points(X, metric.name)
    if metric.name == "nan_euclidean" and not np.isnan(X).any(axis=1)[rows].any():
        return Points(X, "euclidean")
    return make_blocks(X, metric, rows, order_free)


def _directions(X: Any, metric: Metric, rows: Indices) -> Any:
    """Vectors whose plain cosine distance is the metric: correlation is that of centred rows."""
    centre = metric.name == "correlation"
    if centre or metric.params:
        weights = np.ones(X.shape[1])
        if metric.params:
            weights = read_parameter(metric, "w", X.shape[1])
            X, weights = X[:, weights > 0], weights[weights > 0] / weights.max()
        X = np.array(X, np.float64, order="C")
        with np.errstate(invalid="ignore", over="ignore"):  # in noise rows
            if centre:
                # Each row's scale is free; near 1, nothing below can overflow.
                np.ldexp(X, -np.frexp(_largest_in_row(X))[1], out=X)
                X -= X[:, :1].copy()  # leaves a constant row exactly zero
            # Proportional rows have equal quotients, so from here on they are identical.
            X /= np.maximum(_largest_in_row(X), math.ulp(0.0))
            if centre:
                X -= np.average(X, axis=1, weights=weights if metric.params else None)[:, None]
            X *= np.sqrt(weights)

    if isinstance(X, np.ndarray):
        suspects = rows[(X[:, 0] == 0)[rows]]
        zero = suspects[~X.any(axis=1)[suspects]] if len(suspects) else suspects
    else:
        zero = rows[np.diff(X.indptr)[rows] == 0]
    if len(zero):
        raise ValueError(
            f"row {zero.min()} of X is {'constant' if centre else 'a zero vector'}, so its "
            f"{metric.name} distance is undefined; drop it or label it as noise"
        )
    return X


def _largest_in_row(X: np.ndarray) -> np.ndarray:
    return np.maximum(X.max(axis=1), -X.min(axis=1))[:, None]
