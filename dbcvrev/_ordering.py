"""Rows in lexicographic order of their coordinates: an order that no shuffle can change.

Rows are sorted by their first column, and only those still tied are looked at again.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._engine.contract import Indices

Bits = NDArray[np.uint64]

_SINGLE_COLUMNS = 4  # ties that outlast these are settled many columns at a time
_BLOCK_CELLS = 1 << 19


def sort_lexicographically(X: Any, rows: Indices, sizes: Indices) -> Indices:
    """Sort each group of `rows`; the groups follow one another and have `sizes` rows."""
    if not isinstance(X, np.ndarray):
        return _sort_sparse(X, rows, sizes)
    ties = _Ties(rows, sizes)
    column = 0
    while len(ties.rows) and column < X.shape[1]:
        if column < _SINGLE_COLUMNS:
            ties.split_by_column(_ordered_bits(X[:, column][ties.rows]))
            column += 1
        else:
            width = max(8, _BLOCK_CELLS // len(ties.rows))
            ties.split_by_block(_ordered_bits(X[ties.rows, column : column + width]))
            column += width
    return ties.sorted_rows


class _Ties:
    """A sort under way: the rows still tied, their places, and the run of equals each is in."""

    def __init__(self, rows: Indices, sizes: Indices) -> None:
        self.sorted_rows = rows.copy()
        self.rows = rows
        self.places = np.arange(len(rows))
        self.runs = np.arange(len(sizes), dtype=np.uint64).repeat(sizes)

    def split_by_column(self, bits: Bits) -> None:
        # NumPy sorts integers several times faster than it argsorts, so each key packs the run,
        # as many leading bits of the value as fit, and the position.
        while ((bits[1:] != bits[:-1]) & (self.runs[1:] == self.runs[:-1])).any():
            position_bits = len(bits).bit_length()
            value_bits = 64 - position_bits - int(self.runs[-1]).bit_length()
            left_out = max(0, int(bits.max()).bit_length() - value_bits)
            keys = self.runs << np.uint64(value_bits)
            keys |= bits >> np.uint64(left_out)
            keys <<= np.uint64(position_bits)
            keys |= np.arange(len(bits), dtype=np.uint64)
            keys.sort()
            order = keys.view(np.intp) & ((1 << position_bits) - 1)
            keys >>= np.uint64(position_bits)
            bits = bits[self._apply(order, keys[1:] == keys[:-1])]
            bits &= np.uint64((1 << left_out) - 1)

    def split_by_block(self, bits: Bits) -> None:
        # Big-endian integers compare as their bytes do.
        keys = np.empty((len(bits), 1 + bits.shape[1]), ">u8")
        keys[:, 0], keys[:, 1:] = self.runs, bits
        order = keys.view(f"S{keys.strides[0]}").ravel().argsort()
        words = keys.view(np.uint64)[order]
        self._apply(order, (words[1:] == words[:-1]).all(axis=1))

    def _apply(self, order: Indices, equals_next: NDArray[np.bool_]) -> Indices:
        """Reorder the tied rows, keep those still tied, and return where the kept ones were."""
        self.sorted_rows[self.places] = self.rows[order]
        equals_last = np.concatenate(([False], equals_next))
        tied = equals_last.copy()
        tied[:-1] |= equals_next
        kept = tied.nonzero()[0]
        order = order[kept]
        self.rows, self.places = self.rows[order], self.places[kept]
        self.runs = (~equals_last[kept]).cumsum(dtype=np.uint64)
        return order


def _ordered_bits(values: np.ndarray) -> Bits:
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
