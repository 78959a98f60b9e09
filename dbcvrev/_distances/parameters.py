"""A metric's weights, variances and covariances: checked as given, or estimated from X."""

from typing import Any

import numpy as np

from .._engine.contract import Floats
from .._engine.ordering import sort_lexicographically
from .metrics import Metric


def read_parameter(metric: Metric, key: str, n_features: int) -> Floats:
    """Check the array parameter `w`, `V` or `VI`."""
    shape = (n_features,) * (2 if metric.name == "mahalanobis" else 1)
    about = f"parameter {key} of metric {metric.name!r}"
    try:
        value = np.ascontiguousarray(metric.params[key], dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{about} must be an array of numbers: {error}") from None
    if value.shape != shape:
        raise ValueError(f"{about} must have shape {shape}; got {value.shape}")
    if not np.isfinite(value).all():
        raise ValueError(f"{about} contains NaN or infinity")
    if key == "w" and not (value.min() >= 0 and value.any()):
        raise ValueError(f"{about} must have no negative weight, and a positive one")
    if metric.name == "seuclidean" and value.min() <= 0:
        raise ValueError(f"{about} must hold positive variances")
    return value


def fit_spread(
    X: Floats, name: str, params: dict[str, Floats], order_free: bool
) -> tuple[dict[str, Floats], Any]:
    """The variances or inverse covariance to use: as given, or else from all finite rows of X.

    They are for X with each column multiplied by 2 to the power that is returned with them.
    """
    if name == "mahalanobis" and "V" in params:  # scikit-learn's name for the covariance
        return {"VI": params["VI"] if "VI" in params else _invert(params["V"], "V")}, 0
    if params:
        return params, 0
    X = X[np.isfinite(X).all(axis=1)]
    if not len(X):  # all is noise, so no distance is asked for
        return {}, 0
    low, high = X.min(axis=0), X.max(axis=0)
    if (low == high).any():
        raise ValueError(
            f"column {(low == high).argmax()} of X is constant, so the {name} metric would "
            "divide by a variance of 0; drop the column"
        )
    # Estimated metrics ignore each column's scale, so take the one where nothing overflows.
    shifts = -np.frexp(np.maximum(high, -low))[1]
    X = np.ldexp(X, shifts)
    if order_free:
        rows = np.arange(len(X), dtype=np.intp)
        X = X[sort_lexicographically(X, rows, np.array([len(X)], np.intp))]
    if name == "seuclidean":
        return {"V": X.var(axis=0, ddof=1)}, shifts
    return {"VI": _invert(np.atleast_2d(np.cov(X.T)), "the covariance of X")}, shifts


def _invert(covariance: Floats, what: str) -> Floats:
    spread = np.sqrt(np.abs(covariance.diagonal()))
    if not spread.all() or np.linalg.matrix_rank(covariance / spread / spread[:, None]) < len(
        spread
    ):
        raise ValueError(
            f"{what} is singular, so the mahalanobis metric cannot invert it; "
            "drop the dependent columns or pass VI"
        )
    return np.ascontiguousarray(np.linalg.inv(covariance).T)
