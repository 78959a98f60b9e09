"""X brought to a scale at which a metric stays within the float64 range."""

import math
from typing import Any

import numpy as np

from .._engine.contract import Floats, Indices

# Scaling X by s scales these metrics by s ** degree; for haversine, while the angles are tiny.
_DEGREES = {
    **dict.fromkeys(("braycurtis", "canberra", "jensenshannon"), 0),
    **dict.fromkeys(("euclidean", "nan_euclidean", "seuclidean", "mahalanobis", "haversine"), 1),
    "sqeuclidean": 2,
}


def fold_scales(X: Floats, name: str, params: dict[str, Any]) -> tuple[Floats, dict[str, Any]]:
    """Move the powers of two in a quadratic form into X, so that X alone sets the scale."""
    if name not in ("sqeuclidean", "euclidean", "seuclidean", "mahalanobis"):
        return X, params
    ((key, value),) = params.items()
    half = np.frexp(value.diagonal() if key == "VI" else value)[1] // 2
    value = np.ldexp(value, -half - (half[:, None] if key == "VI" else half))
    with np.errstate(over="ignore"):
        return np.ldexp(X, -half if key == "V" else half), {key: value}


def rescale(X: Floats, name: str, rows: Indices) -> tuple[Floats, int]:
    """X at a scale where squares stay in range, and the power of two that restores distances."""
    if name not in _DEGREES:
        return X, 0
    magnitude = math.frexp(np.nanmax(np.abs(X[rows]), initial=0))[1]
    if abs(magnitude) < 300:
        return X, 0
    shift = magnitude - (-64 if name == "haversine" else 300)
    with np.errstate(over="ignore"):  # in noise rows only
        return np.ldexp(X, -shift), shift * _DEGREES[name]
