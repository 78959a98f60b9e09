"""Distance matrices, square or condensed, checked and read where they lie."""

import math
from functools import partial
from typing import Any

import numpy as np

from .._engine.contract import Blocks, Floats, Indices, Matrix
from . import arrays
from .labels import Groups

_TILE = 256  # a tile and its mirror image stay in cache together


def read_distances(X: Any, groups: Groups) -> np.ndarray:
    """Check that `X` holds the distances among the labelled rows; those to noise may be unknown."""
    n_labels, noise = groups.n_rows, groups.codes() < 0
    if arrays.is_sparse(X):
        raise ValueError("a precomputed matrix cannot be sparse: DBCV needs every distance")
    D = arrays.as_real_array(X)
    if D.ndim == 1 and n_labels:
        _check_condensed(D, noise)
        return D
    if D.size and (D.ndim != 2 or D.shape[0] != D.shape[1]):
        raise ValueError(
            f"the precomputed matrix is not square or condensed: its shape is {D.shape}"
        )
    arrays.check_table_shape(D.shape if D.ndim == 2 else (len(D), 1), n_labels)
    _check_square(D, noise)
    return D


def make_matrix(D: np.ndarray) -> Matrix | Blocks:
    """The matrix itself if the engine can read it, or else blocks converted on demand."""
    if arrays.is_readable_in_place(D):
        return Matrix(D)
    read = partial(look_up, D)

    def within(a: Indices) -> Floats:
        i, j = np.triu_indices(len(a), 1)
        return read(a[i], a[j])

    return Blocks(lambda a, b: read(a[:, None], b), within)


def look_up(D: np.ndarray, i: Indices, j: Indices) -> Floats:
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


def _out_of_range(values: np.ndarray) -> np.ndarray:
    return ~((values >= 0) & (values <= np.finfo(np.float64).max) & np.isfinite(values))


def _bad_entry(value: Any, row: Any, column: Any) -> ValueError:
    what = f"a negative distance ({value})" if value < 0 else "infinity" if value > 0 else "NaN"
    return ValueError(f"the precomputed matrix contains {what} at row {row}, column {column}")


def _check_condensed(D: np.ndarray, noise: np.ndarray) -> None:
    n = len(noise)
    if len(D) != n * (n - 1) // 2:
        raise ValueError(
            f"the precomputed matrix and labels have different lengths: {n} labels need a square "
            f"matrix or a condensed one of length {n * (n - 1) // 2}, not {len(D)}"
        )
    starts = _row_start(np.arange(n, dtype=np.intp), n)
    for start in range(0, len(D), _TILE**2):
        block = D[start : start + _TILE**2]
        if not _in_range(block):
            entries = start + np.flatnonzero(_out_of_range(block))
            rows = starts.searchsorted(entries, side="right") - 1
            columns = entries - starts[rows] + rows + 1
            bad = np.isfinite(D[entries]) | ~(noise[rows] | noise[columns])
            if bad.any():
                first = bad.argmax()
                raise _bad_entry(D[entries[first]], rows[first], columns[first])


def _check_square(D: np.ndarray, noise: np.ndarray) -> None:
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
            if not _in_range(upper):
                _excuse_noise(upper, lower, noise[i : i + _TILE, None] | noise[j : j + _TILE])
                _check_tile(upper, i, j)
            if (upper != lower).any():
                if not _in_range(lower):
                    _excuse_noise(upper, lower, noise[i : i + _TILE, None] | noise[j : j + _TILE])
                    _check_tile(lower.T, j, i)
                _check_mirrored(upper, lower, i, j, rounding, typical)

    # The diagonal is never used, but a large one is the mark of a similarity matrix.
    diagonal = D.diagonal().astype(np.float64)
    bad = ~(np.abs(diagonal) <= 0.01 * typical) & (np.isfinite(diagonal) | ~noise)
    if bad.any():
        i = int(bad.argmax())
        if not 0 < diagonal[i] < math.inf:
            raise _bad_entry(diagonal[i], i, i)
        raise ValueError(
            f"the precomputed matrix has {diagonal[i]} on its diagonal at row {i}, where a "
            "distance is 0; does it hold similarities?"
        )


def _excuse_noise(upper: np.ndarray, lower: np.ndarray, of_noise: np.ndarray) -> None:
    unknown = of_noise & ~(np.isfinite(upper) & np.isfinite(lower))
    upper[unknown] = lower[unknown] = 0


def _check_tile(tile: np.ndarray, top: int, left: int) -> None:
    if not _in_range(tile):
        i, j = np.argwhere(_out_of_range(tile))[0]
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
