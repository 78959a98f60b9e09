"""Every metric that the engine lacks, computed a block at a time by SciPy or scikit-learn."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .._engine.contract import Blocks, Floats, Indices
from .._engine.ordering import sort_lexicographically
from .metrics import BOOLEAN, Metric

# Takes two tables like `cdist`, or one like `pdist`.
Kernel = Callable[..., Floats]

# Scaling X by s scales these metrics by s ** degree; for haversine, while the angles are tiny.
_DEGREES = {
    **dict.fromkeys(("braycurtis", "canberra", "jensenshannon"), 0),
    **dict.fromkeys(("euclidean", "nan_euclidean", "seuclidean", "mahalanobis", "haversine"), 1),
    "sqeuclidean": 2,
}
_INFINITY_BITS = np.array(np.inf).view(np.uint64)[()]


def make_blocks(X: np.ndarray, metric: Metric, rows: Indices, order_free: bool) -> Blocks:
    """Distances among the `rows` of `X` under `metric`, computed on demand."""
    X = np.ascontiguousarray(X != 0 if metric.name in BOOLEAN else X, dtype=np.float64)
    params = {
        key: value if key == "p" else read_parameter(metric, key, X.shape[1])
        for key, value in metric.params.items()
    }
    if metric.name in ("seuclidean", "mahalanobis"):
        X, params = _fit_spread(X, metric.name, params, order_free)
    elif metric.name == "haversine":
        _check_radians(X)
    elif metric.name == "jensenshannon":
        _check_distributions(X, rows)
    X, params = _fold_scales(X, metric.name, params)
    source = _Source(X, metric._replace(params=params), rows)
    return Blocks(source.between, source.within)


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


class _Source:
    """Runs a kernel on rows of X, and sees that what it returns are distances."""

    def __init__(self, X: Floats, metric: Metric, rows: Indices) -> None:
        self.name = metric.name
        self.kernel = _choose_kernel(metric)
        self.X, self.exponent = _rescale(X, metric.name, rows)
        # These two can put identical rows apart; others at worst give them 0 / 0.
        self.twins = _number_twins(X) if metric.name in ("callable", "russellrao") else None
        self.has_twins = self.twins is not None and self.twins.max() + 1 < len(X)

    def between(self, a: Indices, b: Indices) -> Floats:
        D = self.kernel(self.X.take(a, axis=0), self.X.take(b, axis=0))
        if self.twins is not None:
            D[self.twins[a][:, None] == self.twins[b]] = 0
        return self._finish(D, a, b)

    def within(self, a: Indices) -> Floats:
        D = self.kernel(self.X.take(a, axis=0))
        if self.twins is not None and self.has_twins:
            i, j = np.triu_indices(len(a), 1)
            D[self.twins[a][i] == self.twins[a][j]] = 0
        return self._finish(D, a, a)

    def _finish(self, D: Floats, a: Indices, b: Indices) -> Floats:
        if self.exponent:
            with np.errstate(over="ignore", under="ignore"):
                scaled, D = D, np.ldexp(D, self.exponent)
            if np.isinf(D).any() or (D[scaled > 0] < np.finfo(float).tiny).any():
                raise ValueError(f"{self.name} distances leave the float64 range; rescale X")
        # As integers, NaN, infinity and all negative floats are larger than any distance.
        if D.size and D.view(np.uint64).max() >= _INFINITY_BITS:
            self._mend_or_refuse(D, a, b)
        return D

    def _mend_or_refuse(self, D: Floats, a: Indices, b: Indices) -> None:
        D += 0.0  # -0.0 becomes 0.0
        bad = ~np.isfinite(D) | (D < 0)
        i, j = _pairs(bad, len(a))
        if self.twins is None:
            self.twins = _number_twins(self.X)
        differ = self.twins[a[i]] != self.twins[b[j]]
        if differ.any():
            first = differ.argmax()
            value = D[bad][first]
            raise ValueError(
                f"the {self.name} metric gave {'NaN' if np.isnan(value) else value} for rows "
                f"{a[i[first]]} and {b[j[first]]}; a distance must be finite and not negative"
            )
        D[bad] = 0


def _pairs(chosen: np.ndarray, n: int) -> tuple[Indices, ...]:
    """The two positions behind each chosen entry of a block, rectangular or condensed."""
    if chosen.ndim == 2:
        return chosen.nonzero()
    return tuple(side[chosen] for side in np.triu_indices(n, 1))


def _number_twins(X: Floats) -> Indices:
    """A number for each row that only identical rows share."""
    as_bytes = (X + 0.0).view(f"V{X.shape[1] * X.itemsize}").ravel()
    return np.unique(as_bytes, return_inverse=True)[1]


def _fold_scales(X: Floats, name: str, params: dict[str, Any]) -> tuple[Floats, dict[str, Any]]:
    """Move the powers of two in a quadratic form into X, so that X alone sets the scale."""
    if name not in ("sqeuclidean", "euclidean", "seuclidean", "mahalanobis"):
        return X, params
    ((key, value),) = params.items()
    half = np.frexp(value.diagonal() if key == "VI" else value)[1] // 2
    value = np.ldexp(value, -half - (half[:, None] if key == "VI" else half))
    with np.errstate(over="ignore"):
        return np.ldexp(X, -half if key == "V" else half), {key: value}


def _rescale(X: Floats, name: str, rows: Indices) -> tuple[Floats, int]:
    """X at a scale where squares stay in range, and the power of two that restores distances."""
    if name not in _DEGREES:
        return X, 0
    magnitude = math.frexp(np.nanmax(np.abs(X[rows]), initial=0))[1]
    if abs(magnitude) < 300:
        return X, 0
    shift = magnitude - (-64 if name == "haversine" else 300)
    with np.errstate(over="ignore"):  # in noise rows only
        return np.ldexp(X, -shift), shift * _DEGREES[name]


def _choose_kernel(metric: Metric) -> Kernel:
    if metric.name == "haversine":
        from sklearn.metrics import DistanceMetric

        return partial(_from_rectangle, DistanceMetric.get_metric("haversine").pairwise)
    if metric.name == "nan_euclidean":
        return partial(_from_rectangle, _nan_euclidean)

    from scipy.spatial.distance import cdist, pdist

    which = metric.function or metric.name

    def kernel(*tables: Floats) -> Floats:
        return (cdist if len(tables) == 2 else pdist)(*tables, which, **metric.params)

    if metric.name == "minkowski":
        return partial(_minkowski_in_range, kernel, **metric.params)
    if metric.name == "jensenshannon":
        # For proportional rows SciPy can take the root of a residue just below 0.
        return lambda *tables: np.fmax(kernel(*tables), 0.0)
    return kernel


def _from_rectangle(pairwise: Kernel, *tables: Floats) -> Floats:
    D = pairwise(*tables)
    return D if len(tables) == 2 else D[~np.tri(len(D), dtype=bool)]


def _nan_euclidean(A: Floats, B: Floats | None = None) -> Floats:
    """scikit-learn's metric from differences; its own matrix product loses close pairs."""
    B = A if B is None else B
    total = np.zeros((len(A), len(B)))
    for a, b in zip(A.T, B.T, strict=True):
        total += np.fmax(np.square(a[:, None] - b), 0.0)
    shared = (~np.isnan(A)).astype(float) @ (~np.isnan(B)).astype(float).T
    with np.errstate(invalid="ignore"):
        return np.sqrt(total / shared * A.shape[1])


def _minkowski_in_range(kernel: Kernel, *tables: Floats, p: float, w: Any = 1.0) -> Floats:
    """Redo the pairs whose p-th powers left the float range, the largest term factored out."""
    D = kernel(*tables)
    least = 2.0 ** (-900 / p)
    if not D.size or (D.min() > least and D.max() < np.inf):
        return D
    unsafe = (least >= D) | ~np.isfinite(D)
    i, j = _pairs(unsafe, len(tables[0]))
    redone = np.empty(len(i))
    step = max(1, (1 << 16) // tables[0].shape[1])
    with np.errstate(all="ignore"):
        for start in range(0, len(i), step):
            part = slice(start, start + step)
            gaps = np.abs(tables[0][i[part]] - tables[-1][j[part]]) * w ** (1 / p)
            largest = gaps.max(axis=1, initial=math.ulp(0.0))
            redone[part] = largest * ((gaps / largest[:, None]) ** p).sum(axis=1) ** (1 / p)
    D[unsafe] = redone
    return D


def _fit_spread(
    X: Floats, name: str, params: dict[str, Floats], order_free: bool
) -> tuple[Floats, dict[str, Floats]]:
    """The variances or inverse covariance to use: as given, or else from all of X."""
    if name == "mahalanobis" and "V" in params:  # scikit-learn's name for the covariance
        return X, {"VI": params["VI"] if "VI" in params else _invert(params["V"], "V")}
    if params:
        return X, params
    low, high = X.min(axis=0), X.max(axis=0)
    if (low == high).any():
        raise ValueError(
            f"column {(low == high).argmax()} of X is constant, so the {name} metric would "
            "divide by a variance of 0; drop the column"
        )
    # Estimated metrics ignore each column's scale, so take the one where nothing overflows.
    X = np.ldexp(X, -np.frexp(np.maximum(high, -low))[1])
    sample = (
        X[sort_lexicographically(X, np.arange(len(X)), np.array([len(X)]))] if order_free else X
    )
    if name == "seuclidean":
        return X, {"V": sample.var(axis=0, ddof=1)}
    return X, {"VI": _invert(np.atleast_2d(np.cov(sample.T)), "the covariance of X")}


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


def _check_radians(X: Floats) -> None:
    if X.shape[1] != 2:
        raise ValueError(f"haversine needs 2 columns, latitude and longitude; got {X.shape[1]}")
    # Longitudes may run from 0 to 2 pi, and float32 rounds the limits upward.
    outside = (np.abs(X) > np.array([np.pi / 2, 2 * np.pi]) * (1 + 1e-6)).any(axis=1)
    if outside.any():
        row = outside.argmax()
        raise ValueError(
            f"haversine takes (latitude, longitude) in radians, but row {row} of X is "
            f"{tuple(X[row].tolist())}; if these are degrees, pass numpy.radians(X)"
        )


def _check_distributions(X: Floats, rows: Indices) -> None:
    bad = rows[((X.min(axis=1) < 0) | (X.max(axis=1) == 0))[rows]]
    if len(bad):
        raise ValueError(
            f"row {bad.min()} of X is all zero or has a negative value, so its jensenshannon "
            "distance is undefined"
        )
