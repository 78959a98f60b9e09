"""Turns a `Space` into the kernels' source of distances."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .choice import kernels
from .contract import Blocks, Indices, Matrix, Points, Space
from .threads import Team

# The largest coordinate is scaled to just under this power of two. No sum of squares overflows,
# and gaps down to 1e-270 of it keep all their digits when squared.
TOP_EXPONENT = 400


class Source(NamedTuple):
    create: Callable[[], Any]  # a source of distances for one thread
    exponent: int = 0  # its distances are in units of 2 ** exponent


def source_for(space: Space, rows: Indices, team: Team) -> Source:
    if isinstance(space, Blocks) and space.points:
        X, metric = space.points
        return Source(partial(kernels().Absolute, X, metric == "chebyshev"))
    if isinstance(space, Blocks):
        return Source(partial(kernels().Computed, space, team))
    if isinstance(space, Matrix):
        return Source(partial(kernels().Stored, space.distances))
    return _dense(space, rows) if isinstance(space.X, np.ndarray) else _sparse(space, rows)


def scale_exponent(largest_magnitude: float) -> int:
    return min(TOP_EXPONENT - math.frexp(largest_magnitude)[1], 1000)


def _unit_exponent(metric: str, shift: int) -> int:
    """Cosine distance is half the squared distance between unit vectors."""
    return -shift if metric == "euclidean" else -2 * shift - (metric == "cosine")


def _dense(space: Points, rows: Indices) -> Source:
    X, metric = space
    coordinates = kernels().Coordinates
    if metric == "haversine":
        # No arc is 8 times as long as the largest angle.
        shift = scale_exponent(8 * coordinates(X).largest_magnitude(rows))
        return Source(partial(kernels().Sphere, X, 2.0**shift), -shift)
    shift = 0  # float32 values cannot leave the range of float64
    if metric == "cosine":
        shift = TOP_EXPONENT
    elif X.itemsize == 8:
        shift = scale_exponent(coordinates(X).largest_magnitude(rows))
    create = partial(coordinates, X, 2.0**shift, metric == "euclidean", metric == "cosine")
    return Source(create, _unit_exponent(metric, shift))


def _sparse(space: Points, rows: Indices) -> Source:
    X, metric = space
    starts, columns, width = X.indptr.astype(np.intp), X.indices.astype(np.intp), X.shape[1]
    if width > len(columns):  # hashed features may number billions
        used, columns = np.unique(columns, return_inverse=True)
        width = len(used)
    row_of = np.repeat(np.arange(X.shape[0]), np.diff(starts))
    largest = np.zeros(X.shape[0])
    with np.errstate(over="ignore", invalid="ignore"):  # in noise rows, which are never read
        filled = np.flatnonzero(np.diff(starts))
        largest[filled] = np.maximum.reduceat(np.abs(X.data), starts[filled])
        if metric == "cosine":  # step by step as `set_lengths` does for dense rows
            shift = TOP_EXPONENT
            values = X.data / largest[row_of]
            values /= np.ldexp(np.sqrt(np.bincount(row_of, values * values)), -shift)[row_of]
        else:
            shift = scale_exponent(largest[rows].max())
            values = np.ldexp(X.data, shift)
    flags = metric == "euclidean", _may_tie(X, metric)
    create = partial(kernels().SparseRows, values, columns, starts, width, *flags)
    return Source(create, _unit_exponent(metric, shift))


def _may_tie(X: Any, metric: str) -> bool:
    """Whether distances are likely to tie, so that their last bits decide the tree.

    They do among short rows, and among rows made of few distinct values, such as indicators and
    rounded numbers. Small whole numbers are summed exactly either way.
    """
    distinct = np.unique(X.data)
    if metric != "cosine" and (distinct == distinct.clip(-1024, 1024).round()).all():
        return False
    return 4 * len(distinct) <= X.nnz or bool(np.mean(np.diff(X.indptr) <= 6) >= 0.25)
