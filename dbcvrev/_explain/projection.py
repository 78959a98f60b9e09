"""Two coordinates for each row of any input, with axis names that say what they are."""

from collections.abc import Sequence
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
from .._input.precomputed import look_up
from .._input.table import column_names
from .rows import row_index

_FITTED_ROWS = 5_000
_LANDMARKS = 100
_BLOCK_VALUES = 2**22


class Projection(NamedTuple):
    points: Floats
    names: tuple[str, str]
    # Whether the axes share a unit, so that lengths on the page can be compared.
    isometric: bool = True
    has_units: bool = True


def project(
    X: Any, metric: str, names: Sequence[Any] | None = None, noise: Any = False
) -> Projection:
    """Place the rows of an `X` that `dbcv_score` has accepted in the plane.

    The rows that the mask `noise` marks need not be finite. Those that are not have no place: NaN.
    """
    names = column_names(X) if names is None else names
    X = as_canonical_csr(X) if sparse.issparse(X) else as_real_array(X)
    if metric == "precomputed":
        return _projected(_landmark_scaling(X, noise), "scaling of the distances, axis")
    if metric == "nan_euclidean" and np.isnan(X).any():
        known = np.where(np.isinf(X), np.nan, X)
        filled = SimpleImputer(keep_empty_features=True).fit_transform(known)
        projection = project(filled, "euclidean", names)
        x, y = projection.names
        return projection._replace(names=(f"{x} (missing values at the mean)", y))
    if X.shape[1] > 2:
        finite = _finite_rows(X)
        points = np.full((X.shape[0], 2), np.nan)
        if finite.any():
            points[finite] = _principal_components(X, np.flatnonzero(finite), metric == "cosine")
        return _projected(points, f"{X.shape[1]:,} features, principal component")
    return _as_given(X.toarray() if sparse.issparse(X) else X, names, "feature")


def read_layout(coordinates: Any, X: Any, n_rows: int, names: Sequence[Any] | None) -> Projection:
    """Check the user's own place for each row of `X`."""
    try:
        points = as_real_array(coordinates)
    except ValueError as error:
        raise ValueError(str(error).replace("X", "coordinates", 1)) from None
    if points.shape != (n_rows, 2):
        raise ValueError(
            f"coordinates must have shape ({n_rows}, 2), a place for each row; got {points.shape}"
        )
    index, expected = row_index(coordinates), row_index(X)
    is_indexed = index is not None and expected is not None
    if is_indexed and not index.equals(expected) and index.isin(expected).all():
        raise ValueError(
            "coordinates has the index of X in another order; pass coordinates.loc[X.index], "
            "or coordinates.to_numpy() if its rows are already in the order of X"
        )
    return _as_given(points, column_names(coordinates) if names is None else names, "coordinate")


def _as_given(X: np.ndarray, names: Sequence[Any], generic: str) -> Projection:
    """One or two columns, drawn as they are."""
    if len(names) != X.shape[1]:
        names = [f"{generic} 0", f"{generic} 1"]
    points, unit = _in_drawable_range(np.where(np.isfinite(X), X, np.nan))
    if X.shape[1] == 1:
        points = np.column_stack([points, np.arange(len(points))])
        return Projection(points, (f"{names[0]}{unit}", "row"), isometric=False)
    return Projection(points, (f"{names[0]}{unit}", f"{names[1]}{unit}"))


def _finite_rows(X: Any) -> NDArray[np.bool_]:
    if not sparse.issparse(X):
        return np.isfinite(X).all(axis=1)
    return np.diff(np.append(0, (~np.isfinite(X.data)).cumsum())[X.indptr]) == 0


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
    """The largest finite value's size, or 1."""
    values = X.data if sparse.issparse(X) else X
    ends = (end(values, where=np.isfinite(values), initial=0) for end in (np.min, np.max))
    return max(abs(float(end)) for end in ends) or 1.0


def _spread(n: int, count: int) -> NDArray[np.intp]:
    """Up to `count` row positions, the same at every call."""
    return np.sort(np.random.default_rng(0).choice(n, min(n, count), replace=False))


def _principal_components(X: Any, rows: NDArray[np.intp], unit_rows: bool) -> Floats:
    """Fit on a sample and project in blocks, so that a large `X` is never copied whole."""
    n, scale = len(rows), _magnitude(X)

    def read(some: Any) -> Any:
        block = X[rows[some]].astype(float) / scale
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


def _landmark_scaling(distances: NDArray[Any], noise: Any) -> Floats:
    """Classical scaling of a few rows, with the rest placed by their distances to those."""
    n = len(distances) if distances.ndim == 2 else num_obs_y(distances)
    landmarks = _spread(n, _LANDMARKS)
    to_landmarks = look_up(distances, landmarks[:, None], np.arange(n))
    if not np.isfinite(to_landmarks).all():
        clustered = np.setdiff1d(np.arange(n), np.flatnonzero(noise))
        if not len(clustered):
            return np.full((n, 2), np.nan)
        landmarks = clustered[_spread(len(clustered), _LANDMARKS)]
        to_landmarks = look_up(distances, landmarks[:, None], np.arange(n))
        to_landmarks = np.where(np.isinf(to_landmarks), np.nan, to_landmarks)
    squares = (to_landmarks / _magnitude(to_landmarks)) ** 2
    squares -= squares[:, landmarks].mean(axis=1, keepdims=True)
    products = (squares.mean(axis=0) - squares) / 2
    values, vectors = np.linalg.eigh(products[:, landmarks])
    points = np.zeros((n, 2))
    for axis, (value, vector) in enumerate(zip(values[:-3:-1], vectors.T[::-1], strict=False)):
        if value > 1e-12:
            points[:, axis] = vector @ products / np.sqrt(value)
    return points
