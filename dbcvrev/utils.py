"""Two pieces of the engine that are useful by themselves: Prim's algorithm and the kd-tree."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from ._engine.choice import kernels
from ._engine.contract import Floats, Indices
from ._engine.sources import scale_exponent
from ._engine.threads import Team, thread_count
from ._input.arrays import is_readable_in_place
from ._options import check_n_jobs

__all__ = ["cKDTree", "mst_linkage_core_condensed"]

_QUERIES_PER_TASK = 2048


def mst_linkage_core_condensed(condensed: Any) -> tuple[Indices, Floats]:
    """Find a minimum spanning tree by Prim's algorithm, without forming the square matrix.

    The tree starts at point 0. A point changes its parent only for a strictly shorter edge, and
    among equal edges the lowest-numbered point joins first.

    Parameters
    ----------
    condensed : array-like of shape (n * (n - 1) / 2,)
        Distances as `scipy.spatial.distance.pdist` returns them. Never modified.

    Returns
    -------
    endpoints : ndarray of shape (n - 1, 2)
        The parent and the new point of each edge, in the order the points joined.
    weights : ndarray of shape (n - 1,)

    Raises
    ------
    ValueError
        If the length is no triangular number, or a distance is NaN.
    """
    distances = _real_array(condensed, "condensed")
    if distances.ndim != 1:
        raise ValueError(f"condensed must be 1-D, as from pdist; got shape {distances.shape}")
    if math.isqrt(8 * len(distances) + 1) ** 2 != 8 * len(distances) + 1:
        raise ValueError(
            f"condensed has {len(distances)} entries, which is n * (n - 1) / 2 for no n"
        )
    found = kernels().condensed_spanning_tree(distances, Team(1))
    if found is None:
        raise ValueError(f"condensed has NaN at position {distances.argmin()}")
    order, tree = found
    joined = order[1:].astype(np.intp)
    return np.column_stack([tree["parent"][joined], joined]), tree["weight"][joined]


class cKDTree:
    """A kd-tree for Euclidean neighbour queries that can leave out a range of rows.

    Results follow the conventions of `scipy.spatial.cKDTree`.

    Parameters
    ----------
    data : array-like of shape (n, m)
        Finite points. The tree keeps its own copy.
    """

    def __init__(self, data: Any) -> None:
        self.data = _real_array(data, "data").copy()
        self.data.flags.writeable = False  # copies and pickles are built from it
        if self.data.ndim != 2 or not self.data.shape[1]:
            raise ValueError(f"data must have shape (n, m) with m > 0; got {self.data.shape}")
        self.n, self.m = self.data.shape
        # Half of the engine's scale leaves room for queries far outside the data.
        self._largest = _largest_magnitude(self.data, "data")
        self._shift = scale_exponent(self._largest) - 200
        self._check_resolved(self.data, "data")
        self._tree: Any = (
            kernels().Neighbours(self.data, 2.0**self._shift, Team(1)) if self.n else None
        )

    def __reduce__(self) -> tuple[type, tuple[np.ndarray]]:
        return type(self), (self.data,)

    def query(
        self, x: Any, k: Any = 1, *, exclude: tuple[int, int] | None = None, workers: int = 1
    ) -> tuple[Any, Any]:
        """Find the nearest neighbours of each point of `x`.

        Parameters
        ----------
        x : array-like of shape (..., m)
        k : int or sequence of int, default=1
            How many neighbours, or which ones, counting from 1.
        exclude : (start, stop), optional
            Leave out the rows `start` to `stop - 1` of the data.
        workers : int, default=1
            Threads to use; -1 is every core.

        Returns
        -------
        distances, rows : ndarray of shape (..., k)
            Nearest first, without the last axis if `k` is the number 1. A missing neighbour has
            distance infinity and row `n`.
        """
        points, shape = self._queries(x)
        ranks = np.asarray(k)
        if ranks.dtype.kind not in "iu" or ranks.ndim > 1 or not ranks.size or ranks.min() < 1:
            raise ValueError(f"k must be a positive integer or a list of them; got {k!r}")
        distances = np.full((len(points), int(ranks.max())), np.inf)
        rows = np.full(distances.shape, self.n, np.intp)
        start, stop = self._excluded(exclude)

        def search(part: slice, team: Team) -> None:
            self._tree.nearest(points[part], start, stop, distances[part], rows[part], team)

        self._in_parts(search, len(points), workers)
        np.multiply(np.sqrt(distances, out=distances), 2.0**-self._shift, out=distances)
        if ranks.ndim:
            distances, rows = distances[:, ranks - 1], rows[:, ranks - 1]
        if ranks.ndim or k > 1:
            shape += rows.shape[1:]
        if not shape:
            return distances.item(), rows.item()
        return distances.reshape(shape), rows.reshape(shape)

    def query_ball_point(
        self, x: Any, r: Any, *, exclude: tuple[int, int] | None = None, workers: int = 1
    ) -> Any:
        """Find the rows within distance `r` of each point of `x`, the boundary included.

        Parameters
        ----------
        x : array-like of shape (..., m)
        r : float or array-like
            The radius, for all points or for each.
        exclude, workers
            As for `query`.

        Returns
        -------
        rows : list, or ndarray of lists of shape (...)
            In rising order; a list itself if `x` is a single point.
        """
        points, shape = self._queries(x)
        radii = _real_array(r, "r").astype(float)
        if not np.all(radii >= 0):
            raise ValueError("r must not be negative or NaN")
        with np.errstate(over="ignore", under="ignore"):
            limits = np.broadcast_to(np.ldexp(radii, self._shift) ** 2, shape).ravel()
        found = np.empty(len(points), object)
        start, stop = self._excluded(exclude)

        def search(part: slice, team: Team) -> None:
            lists = self._tree.within(points[part], limits[part], start, stop, team)
            found[part] = np.fromiter(lists, object, len(lists))

        self._in_parts(search, len(points), workers)
        for i in range(0 if self.n else len(found)):
            found[i] = []
        return found.reshape(shape) if shape else found[0]

    def _queries(self, x: Any) -> tuple[Floats, tuple[int, ...]]:
        points = _real_array(x, "x")
        if points.shape[-1:] != (self.m,):
            raise ValueError(f"x must hold points of {self.m} features; got shape {points.shape}")
        if math.frexp(_largest_magnitude(points, "x"))[1] + self._shift > 500:
            raise ValueError("x lies more than 1e90 times as far from the origin as the data")
        self._check_resolved(points.reshape(-1, self.m), "x")
        scaled = np.multiply(points, 2.0**self._shift, dtype=float, order="C")
        return scaled.reshape(-1, self.m), points.shape[:-1]

    def _check_resolved(self, points: np.ndarray, name: str) -> None:
        """Refuse values of ordinary size whose squared gaps would vanish beside a huge one."""
        if self._largest > 1e40:
            lost = (points != 0) & (np.abs(points, dtype=float) < self._largest * 1e-195)
            if lost.any():
                raise ValueError(
                    f"{name} has a value in row {lost.any(axis=1).argmax()} that vanishes in "
                    f"float64 beside {self._largest:.3g} in row "
                    f"{np.abs(self.data).max(axis=1).argmax()} of the data"
                )

    def _excluded(self, exclude: tuple[int, int] | None) -> tuple[int, int]:
        if exclude is None:
            return 0, 0
        try:
            start, stop = map(operator.index, exclude)
        except (TypeError, ValueError):
            start = stop = -1
        if not 0 <= start <= stop <= self.n:
            raise ValueError(
                f"exclude must be (start, stop) with 0 <= start <= stop <= {self.n}; got {exclude}"
            )
        return start, stop

    def _in_parts(self, search: Callable[[slice, Team], None], count: int, workers: int) -> None:
        size = _QUERIES_PER_TASK
        with Team(thread_count(check_n_jobs(workers, "workers"))) as team:
            if count and self.n:
                team.share(
                    lambda k: search(slice(k * size, (k + 1) * size), team), -(-count // size)
                )


def _real_array(values: Any, name: str) -> np.ndarray:
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold real numbers; got dtype {array.dtype}")
    return array if is_readable_in_place(array) else array.astype(np.float64)


def _largest_magnitude(points: np.ndarray, name: str) -> float:
    largest = float(np.abs(points).max(initial=0))
    if not math.isfinite(largest):
        raise ValueError(
            f"{name} has NaN or infinity in row {np.argwhere(~np.isfinite(points))[0, 0]}"
        )
    return largest
