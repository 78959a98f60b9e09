"""Every metric that the engine lacks, computed a block at a time by SciPy or scikit-learn."""

import numpy as np

from .._engine.contract import ABSOLUTE, Blocks, Floats, Indices, Points
from .domains import check_distributions
from .metrics import BOOLEAN, Metric
from .pairwise import choose_kernel, pairs
from .parameters import fit_spread, read_parameter
from .quadratic import as_points
from .resolution import is_ordinary
from .scaling import bring_into_range

_INFINITY_BITS = np.array(np.inf).view(np.uint64)[()]


def make_blocks(X: np.ndarray, metric: Metric, rows: Indices, order_free: bool) -> Blocks | Points:
    """Distances among the `rows` of `X` under `metric`, on demand unless they are Euclidean."""
    X = np.ascontiguousarray(X != 0 if metric.name in BOOLEAN else X, dtype=np.float64)
    params = {
        key: value if key == "p" else read_parameter(metric, key, X.shape[1])
        for key, value in metric.params.items()
    }
    shifts = 0
    if metric.name in ("seuclidean", "mahalanobis"):
        params, shifts = fit_spread(X, metric.name, params, order_free)
    elif metric.name == "jensenshannon":
        check_distributions(X, rows)
    X, metric, exponent = bring_into_range(X, metric._replace(params=params), rows, shifts)
    if not exponent and (points := as_points(X, metric, rows)):
        return points
    source = _Source(X, metric, exponent)
    is_absolute = metric.name in ABSOLUTE and not metric.params and is_ordinary(X)
    return Blocks(source.between, source.within, Points(X, metric.name) if is_absolute else None)


class _Source:
    """Runs a kernel on rows of X, and sees that what it returns are distances."""

    def __init__(self, X: Floats, metric: Metric, exponent: int) -> None:
        self.name = metric.name
        self.kernel = choose_kernel(metric)
        self.X, self.exponent = X, exponent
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
            outside = np.isinf(D) | ((scaled > 0) & (np.finfo(float).tiny > D))
            if outside.any():
                i, j = pairs(outside, len(a))
                raise ValueError(
                    f"the {self.name} distance between rows {a[i[0]]} and {b[j[0]]} leaves the "
                    "float64 range; rescale X"
                )
        # As integers, NaN, infinity and all negative floats are larger than any distance.
        if D.size and D.view(np.uint64).max() >= _INFINITY_BITS:
            self._mend_or_refuse(D, a, b)
        return D

    def _mend_or_refuse(self, D: Floats, a: Indices, b: Indices) -> None:
        D += 0.0  # -0.0 becomes 0.0
        bad = ~np.isfinite(D) | (D < 0)
        i, j = pairs(bad, len(a))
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


def _number_twins(X: Floats) -> Indices:
    """A number for each row that only identical rows share."""
    as_bytes = (X + 0.0).view(f"V{X.shape[1] * X.itemsize}").ravel()
    return np.unique(as_bytes, return_inverse=True)[1]
