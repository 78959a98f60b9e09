"""Two coordinates for each row of any input, with axis names that say what they are."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.spatial.distance import num_obs_y
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import normalize

from .._engine.contract import Floats
from .._input.arrays import as_canonical_csr, as_real_array
from .._input.precomputed import _look_up

_FITTED_ROWS = 5_000
_LANDMARKS = 100
_BLOCK_VALUES = 2**22


class Projection(NamedTuple):
    points: Floats
    names: tuple[str, str]
    # Whether the axes share a unit, so that lengths on the page can be compared.
    isometric: bool = True
    has_units: bool = True


def project(X: Any, metric: str) -> Projection:
    """Place the rows of an `X` that `dbcv_score` has accepted in the plane."""
    columns = getattr(X, "columns", ["feature 0", "feature 1"])
    X = as_canonical_csr(X) if sparse.issparse(X) else as_real_array(X)
    if metric == "precomputed":
        return _projected(_landmark_scaling(X), "scaling of the distances, axis")
    if metric == "nan_euclidean" and np.isnan(X).any():
        filled = SimpleImputer(keep_empty_features=True).fit_transform(X)
        projection = project(filled, "euclidean")
        x, y = projection.names
        return projection._replace(names=(f"{x} (missing values at the mean)", y))
    if X.shape[1] > 2:
        points = _principal_components(X, unit_rows=metric == "cosine")
        return _projected(points, f"{X.shape[1]:,} features, principal component")
    points, unit = _in_drawable_range(X.toarray() if sparse.issparse(X) else X)
    if X.shape[1] == 1:
        points = np.column_stack([points, np.arange(len(points))])
        return Projection(points, (f"{columns[0]}{unit}", "row"), isometric=False)
    return Projection(points, (f"{columns[0]}{unit}", f"{columns[1]}{unit}"))


def _projected(points: Floats, axis: str) -> Projection:
    return Projection(points, (f"Projection: {axis} 1", f"Projection: {axis} 2"), has_units=False)


def _in_drawable_range(X: Any) -> tuple[Floats, str]:
    """Matplotlib's axes collapse at extreme scales, so these are drawn in a named unit."""
    points = np.asarray(X, dtype=float)
    largest = _magnitude(points)
    if 1e-20 < largest < 1e20:
        return points, ""
    unit = 10.0 ** max(round(np.log10(largest)) - 1, -307)
    return points / unit, f" (in units of {unit:.0e})"


def _magnitude(X: Any) -> float:
    return max(abs(float(X.min())), abs(float(X.max()))) or 1.0


def _spread(n: int, count: int) -> NDArray[np.intp]:
    """Up to `count` row positions, the same at every call."""
    return np.sort(np.random.default_rng(0).choice(n, min(n, count), replace=False))


def _principal_components(X: Any, unit_rows: bool) -> Floats:
    """Fit on a sample and project in blocks, so that a large `X` is never copied whole."""
    n, scale = X.shape[0], _magnitude(X)

    def read(rows: Any) -> Any:
        block = X[rows].astype(float) / scale
        return normalize(block) if unit_rows else block

    sample = read(_spread(n, _FITTED_ROWS))
    if abs(sample[1:] - sample[:-1]).sum() == 0:
        return np.zeros((n, 2))
    if sparse.issparse(X) and n <= 2:
        sample = sample.toarray()
    solver = "arpack" if sparse.issparse(sample) else "randomized"
    pca = PCA(2, svd_solver=solver, random_state=0).fit(sample)
    step = n if sparse.issparse(X) else max(_BLOCK_VALUES // X.shape[1], 1)
    return np.vstack([pca.transform(read(slice(at, at + step))) for at in range(0, n, step)])


def _landmark_scaling(distances: NDArray[Any]) -> Floats:
    """Classical scaling of a few rows, with the rest placed by their distances to those."""
    n = len(distances) if distances.ndim == 2 else num_obs_y(distances)
    landmarks = _spread(n, _LANDMARKS)
    to_landmarks = _look_up(distances, landmarks[:, None], np.arange(n))
    squares = (to_landmarks / _magnitude(to_landmarks)) ** 2
    squares -= squares[:, landmarks].mean(axis=1, keepdims=True)
    products = (squares.mean(axis=0) - squares) / 2
    values, vectors = np.linalg.eigh(products[:, landmarks])
    points = np.zeros((n, 2))
    for axis, (value, vector) in enumerate(zip(values[:-3:-1], vectors.T[::-1], strict=False)):
        if value > 1e-12:
            points[:, axis] = vector @ products / np.sqrt(value)
    return points
