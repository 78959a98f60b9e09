"""Distance matrices, square or condensed, checked and read where they lie."""

import math
from functools import partial
from typing import Any

import numpy as np

from .._engine.contract import Blocks, Floats, Indices, Matrix
from . import arrays

_TILE = 256  # a tile and its mirror image stay in cache together


def read_distances(X: Any, n_labels: int) -> np.ndarray:
    """Check that `X` holds the distances among `n_labels` points."""
    if arrays.is_sparse(X):
        raise ValueError("a precomputed matrix cannot be sparse: DBCV needs every distance")
    D = arrays.as_real_array(X)
    if D.ndim == 1 and n_labels:
        _check_condensed(D, n_labels)
        return D
    if D.size and (D.ndim != 2 or D.shape[0] != D.shape[1]):
        raise ValueError(
            f"the precomputed matrix is not square or condensed: its shape is {D.shape}"
        )
    arrays.check_table_shape(D.shape if D.ndim == 2 else (len(D), 1), n_labels)
    _check_square(D)
    return D


def make_matrix(D: np.ndarray) -> Matrix | Blocks:
    """The matrix itself if the engine can read it, or else blocks converted on demand."""
    if arrays.is_readable_in_place(D):
        return Matrix(D)
    look_up = partial(_look_up, D)

    def within(a: Indices) -> Floats:
        i, j = np.triu_indices(len(a), 1)
        return look_up(a[i], a[j])

    return Blocks(lambda a, b: look_up(a[:, None], b), within)


def _look_up(D: np.ndarray, i: Indices, j: Indices) -> Floats:
    if D.ndim == 2:
        values = D[i, j]
    else:
        n = math.isqrt(2 * len(D)) + 1
        low, high = np.minimum(i, j), np.maximum(i, j)
        values = D[_row_start(low, n) + high - low - 1]
    return np.where(i == j, 0.0, values.astype(np.float64))


def _row_start(row: Indices, n: int) -> Indices:
    return row * (2 * n - row - 1) // 2


def _in_range(values: np.ndarray) -> bool:
    return values.min() >= 0 and float(values.max()) < math.inf


def _first_out_of_range(values: np.ndarray) -> int:
    return int(np.argmin((values >= 0) & (values <= np.finfo(np.float64).max)))


def _bad_entry(value: Any, row: Any, column: Any) -> ValueError:
    what = f"a negative distance ({value})" if value < 0 else "infinity" if value > 0 else "NaN"
    return ValueError(f"the precomputed matrix contains {what} at row {row}, column {column}")


def _check_condensed(D: np.ndarray, n: int) -> None:
    if len(D) != n * (n - 1) // 2:
        raise ValueError(
            f"the precomputed matrix and labels have different lengths: {n} labels need a square "
            f"matrix or a condensed one of length {n * (n - 1) // 2}, not {len(D)}"
        )
    for start in range(0, len(D), _TILE**2):
        block = D[start : start + _TILE**2]
        if not _in_range(block):
            entry = start + _first_out_of_range(block)
            starts = _row_start(np.arange(n), n)
            row = starts.searchsorted(entry, side="right") - 1
            raise _bad_entry(D[entry], row, entry - starts[row] + row + 1)


def _check_square(D: np.ndarray) -> None:
    n = len(D)
    sample = D[:: 1 + n // 64, :: 1 + n // 61].astype(np.float64)
    sample = np.sort(sample[np.isfinite(sample) & (sample > 0)])
    typical = sample[len(sample) // 2] if len(sample) else 0.0
    # Distances from a matrix product keep about half their digits, and often began as float32.
    rounding = max(math.sqrt(np.finfo(D.dtype).eps), 1e-7) if D.dtype.kind == "f" else 0.0

    for i in range(0, n, _TILE):
        for j in range(i, n, _TILE):
            upper = D[i : i + _TILE, j : j + _TILE].copy()
            lower = D[j : j + _TILE, i : i + _TILE].copy().T
            if i == j:
                np.fill_diagonal(upper, 0)
                np.fill_diagonal(lower, 0)
            _check_tile(upper, i, j)
            if (upper != lower).any():
                _check_tile(lower.T, j, i)
                _check_mirrored(upper, lower, i, j, rounding, typical)

    # The diagonal is never used, but a large one is the mark of a similarity matrix.
    diagonal = D.diagonal().astype(np.float64)
    bad = ~(np.abs(diagonal) <= 0.01 * typical)
    if bad.any():
        i = int(bad.argmax())
        if not 0 < diagonal[i] < math.inf:
            raise _bad_entry(diagonal[i], i, i)
        raise ValueError(
            f"the precomputed matrix has {diagonal[i]} on its diagonal at row {i}, where a "
            "distance is 0; does it hold similarities?"
        )


def _check_tile(tile: np.ndarray, top: int, left: int) -> None:
    if not _in_range(tile):
        i, j = divmod(_first_out_of_range(tile), tile.shape[1])
        raise _bad_entry(tile[i, j], top + i, left + j)


def _check_mirrored(
    upper: np.ndarray, lower: np.ndarray, top: int, left: int, rounding: float, typical: float
) -> None:
    gap = np.subtract(upper, lower, dtype=np.result_type(upper.dtype, np.float32))
    np.abs(gap, out=gap)
    if gap.max() <= rounding * typical:
        return
    bad = gap > rounding * upper + rounding * typical
    if bad.any():
        i, j = np.argwhere(bad)[0]
        raise ValueError(
            f"the precomputed matrix is not symmetric: row {top + i}, column {left + j} holds "
            f"{upper[i, j]}, but row {left + j}, column {top + i} holds {lower[i, j]}"
        )
