"""X brought to a scale at which a metric stays within the float64 range."""

from typing import Any

import numpy as np

from .._engine.contract import Floats, Indices
from .metrics import Metric
from .resolution import check_resolution, is_ordinary

# Scaling X by s scales these metrics by s ** degree.
_SUMS_OF_SQUARES = {
    **dict.fromkeys(("euclidean", "nan_euclidean", "seuclidean", "mahalanobis"), 1),
    "sqeuclidean": 2,
}
_RATIOS = ("braycurtis", "canberra")


def bring_into_range(
    X: Floats, metric: Metric, rows: Indices, shifts: Any = 0
) -> tuple[Floats, Metric, int]:
    """X and the metric to compute with, and the power of two that restores their distances.

    The metric's parameters are for X with each column multiplied by `2 ** shifts`.
    """
    with np.errstate(all="ignore"):  # in noise rows, or in digits that are checked to be spare
        if metric.name in _SUMS_OF_SQUARES:
            return _for_squares(X, metric, rows, shifts)
        if metric.name == "jensenshannon":  # and proportional rows become identical
            return X / X.max(axis=1, keepdims=True), metric, 0
        if metric.name in _RATIOS and not is_ordinary(X):
            return _for_ratios(X, rows), metric, 0
        if metric.name in ("cityblock", "minkowski") and "w" in metric.params:
            # Small weights times small gaps would vanish.
            top = _top_exponent(X, rows)
            return (np.ldexp(X, -top), metric, top) if top < -64 else (X, metric, 0)
    return X, metric, 0


def _for_squares(
    X: Floats, metric: Metric, rows: Indices, shifts: Any
) -> tuple[Floats, Metric, int]:
    # The powers of two in a quadratic form move into X, so that X alone sets the scale.
    for key, value in metric.params.items():
        if key == "w":
            X = np.where(value > 0, X, 0)
        half = np.frexp(value.diagonal() if key == "VI" else value)[1] // 2
        value = np.ldexp(value, -half - (half[:, None] if key == "VI" else half))
        metric, shifts = (
            metric._replace(params={key: value}),
            shifts + (-half if key == "V" else half),
        )
    if np.abs(shifts).max() < 50 and is_ordinary(X):
        return np.ldexp(X, shifts) if np.any(shifts) else X, metric, 0
    excess = _top_exponent(X, rows, shifts) - 400
    check_resolution(X, rows, shifts)
    return np.ldexp(X, shifts - excess), metric, excess * _SUMS_OF_SQUARES[metric.name]


def _for_ratios(X: Floats, rows: Indices) -> Floats:
    """With room for sums above, and as much as possible below: tiny values count like any other."""
    excess = _top_exponent(X, rows) - 900
    scaled = np.ldexp(X, -excess)
    rounded = rows[(np.ldexp(scaled, excess) != X).any(axis=1)[rows]]
    if len(rounded):
        raise ValueError(
            f"X spans too many orders of magnitude for float64: a value in row {rounded.min()} "
            f"vanishes beside one in row {rows[np.abs(X[rows]).max(axis=1).argmax()]}"
        )
    return scaled


def _top_exponent(X: Floats, rows: Indices, shifts: Any = 0) -> int:
    fraction, exponent = np.frexp(np.nanmax(np.abs(X[rows]), axis=0, initial=0))
    return int(max((exponent + shifts)[fraction > 0], default=0))
