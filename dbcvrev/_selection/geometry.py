"""The rows as a clusterer sees them under a metric: their hierarchies and nearest neighbours."""

import math
from collections.abc import Callable, Sequence, Sized
from typing import Any

import numpy as np
from scipy.spatial.distance import squareform
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

from .._distances.metrics import Metric
from .._distances.resolution import find_lost_gap
from .._distances.spaces import make_space, read_data
from .._engine.contract import Blocks, Floats, Indices, Points, Rules
from .._engine.hierarchy import Hierarchy, build_hierarchies
from .._input.labels import group_rows

DISCO_MIN_POINTS = 5
_CELLS_AT_ONCE = 2**21


class Geometry:
    """`X`, checked, under `metric`. Squared Euclidean gives way to Euclidean: the neighbours are
    the same, and distances come out in the data's own units, as clusterers take them.
    """

    def __init__(self, X: Any, metric: Metric) -> None:
        self.metric = metric._replace(name="euclidean") if metric.name == "sqeuclidean" else metric
        self.n_rows = count_rows(X)
        if metric.name == "precomputed" and np.ndim(X) == 1:  # condensed
            self.n_rows = math.isqrt(2 * self.n_rows) + 1
        self.X = read_data(X, metric, group_rows(np.zeros(self.n_rows, np.intp)))
        rows = np.arange(self.n_rows)
        self._space = make_space(self.X, self.metric, rows, False)
        lost = find_lost_gap(self._space, rows) if isinstance(self._space, Points) else None
        if lost and not lost.is_harmless(Rules(dimension=1)):
            raise lost.error()

    @property
    def compares_all_pairs(self) -> bool:
        """Whether the metric has no search that could skip a pair of rows."""
        return isinstance(self._space, Blocks) and self.metric.name != "precomputed"

    def hierarchies(self, min_samples: Sequence[int], n_jobs: int) -> dict[int, Hierarchy]:
        """HDBSCAN's hierarchy for each of `min_samples`, which count the row itself."""
        n_jobs = 1 if self.metric.name == "callable" else n_jobs
        built = build_hierarchies(self._space, self.n_rows, min_samples, n_jobs)
        return dict(zip(min_samples, built, strict=True))

    def as_table(self) -> Any:
        """A copy that scikit-learn can read, and may overwrite."""
        return (squareform(self.X) if self.X.ndim == 1 else self.X).astype(float)

    def nearest(self, count: int, among: Indices) -> tuple[Floats, Indices]:
        """For every row, its `count` nearest of the rows `among`: distances, and places there."""
        if self.metric.name == "haversine":
            chords, places = _nearest_points(_on_unit_sphere(self.X), count, among)
            return 2 * np.arcsin(np.minimum(chords / 2, 1)), places
        if isinstance(self._space, Points) and self._space.metric == "cosine":
            chords, places = _nearest_points(normalize(_near_one(self._space.X)[0]), count, among)
            return chords**2 / 2, places
        if isinstance(self._space, Points):
            return _nearest_points(self._space.X, count, among)
        if isinstance(self._space, Blocks):
            return _nearest_by_blocks(self._space.between, self.n_rows, count, among)
        square = squareform(self.X) if self.X.ndim == 1 else self.X
        return _nearest_by_blocks(lambda a, b: square[np.ix_(a, b)], self.n_rows, count, among)


def count_rows(X: Any) -> int:
    try:
        return len(X) if isinstance(X, Sized) and not hasattr(X, "shape") else np.shape(X)[0]
    except IndexError:
        raise ValueError(f"X must be a table with a row for each point; got {X!r}") from None


def _on_unit_sphere(places: np.ndarray) -> Floats:
    """Chords between these order the pairs as arcs do, and a kd-tree can search them."""
    latitude, longitude = np.asarray(places, float).T
    ring = np.cos(latitude)
    return np.column_stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)])


def _near_one(X: Any) -> tuple[Any, float]:
    """A float64 copy whose squares stay in range, and the power of two it was divided by."""
    unit = math.ldexp(0.5, math.frexp(abs(X).max())[1])
    return X.astype(float) / unit, unit


def _nearest_points(X: Any, count: int, among: Indices) -> tuple[Floats, Indices]:
    X, unit = _near_one(X)
    if isinstance(X, np.ndarray):
        X -= np.median(X, axis=0)  # a matrix product loses small gaps far from the origin
    distances, places = NearestNeighbors(n_neighbors=count).fit(X[among]).kneighbors(X)
    return distances * unit, places


def _nearest_by_blocks(
    between: Callable[[Indices, Indices], Floats], n_rows: int, count: int, among: Indices
) -> tuple[Floats, Indices]:
    distances, places = np.empty((n_rows, count)), np.empty((n_rows, count), np.intp)
    for rows in np.array_split(np.arange(n_rows), n_rows * len(among) // _CELLS_AT_ONCE + 1):
        block = between(rows, among)
        places[rows] = block.argpartition(range(count), axis=1)[:, :count]
        distances[rows] = np.take_along_axis(block, places[rows], axis=1)
    return distances, places
