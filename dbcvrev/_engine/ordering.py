"""Puts rows in order: by label, and lexicographically, which no shuffle can change."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .choice import kernels
from .contract import Indices
from .threads import Team


def group_codes(codes: Indices, n_codes: int) -> tuple[Indices, Indices]:
    """How many rows have each code from 0 to `n_codes - 1`, and the rows of each code in turn."""
    return kernels().group_codes(codes, n_codes)


def sort_lexicographically(X: Any, rows: Indices, sizes: Indices) -> Indices:
    """Sort each group of `rows` of a `Points.X`; the groups follow one another and have `sizes`."""
    if isinstance(X, np.ndarray):
        return kernels().sort_lexicographically(X, rows, sizes, Team(1))
    return _sort_sparse(X, rows, sizes)


def _ordered_bits(values: np.ndarray) -> NDArray[np.uint64]:
    """Unsigned integers in the same order as the floats, with -0.0 equal to 0.0."""
    bits = np.add(values, 0.0, dtype=np.float64).view(np.int64)
    bits ^= (bits >> 63) | np.int64(-(2**63))
    return bits.view(np.uint64)


def _sort_sparse(X: Any, rows: Indices, sizes: Indices) -> Indices:
    # An entry outweighs all in later columns, upward or downward by its sign; a row's end is a 0.
    entries = np.empty((X.nnz, 2), ">u8")
    entries[:, 0] = _ordered_bits(np.copysign(X.shape[1] - X.indices, X.data))
    entries[:, 1] = _ordered_bits(X.data)
    end = _ordered_bits(np.zeros(1)).astype(">u8").tobytes()
    starts = X.indptr.tolist()

    def key(row: int) -> bytes:
        return entries[starts[row] : starts[row + 1]].tobytes() + end

    groups = np.split(rows, sizes.cumsum()[:-1])
    return np.array([row for group in groups for row in sorted(group.tolist(), key=key)], np.intp)
