"""Distances between two tables of rows, from SciPy or scikit-learn."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .._engine.contract import Floats, Indices
from .metrics import Metric

# Takes two tables like `cdist`, or one like `pdist`.
Kernel = Callable[..., Floats]


def choose_kernel(metric: Metric) -> Kernel:
    if metric.name == "nan_euclidean":
        return partial(_from_rectangle, _nan_euclidean)

    which = metric.function or metric.name

    def kernel(*tables: Floats) -> Floats:
        from scipy.spatial.distance import cdist, pdist  # slow to load, and may never be needed

        return (cdist if len(tables) == 2 else pdist)(*tables, which, **metric.params)

    if metric.name == "minkowski":
        return partial(_minkowski_in_range, kernel, **metric.params)
    if metric.name == "jensenshannon":
        # For proportional rows SciPy can take the root of a residue just below 0.
        return lambda *tables: np.fmax(kernel(*tables), 0.0)
    return kernel


def pairs(chosen: np.ndarray, n: int) -> tuple[Indices, ...]:
    """The two positions behind each chosen entry of a block, rectangular or condensed."""
    if chosen.ndim == 2:
        return chosen.nonzero()
    return tuple(side[chosen] for side in np.triu_indices(n, 1))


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
    i, j = pairs(unsafe, len(tables[0]))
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
