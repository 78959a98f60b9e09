"""X of any form turned into an array of real numbers, without a copy where none is needed."""

import sys
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

_IN_PLACE = (np.dtype(np.float64), np.dtype(np.float32))
_BLOCK_CELLS = 1 << 16


class BadCell(ValueError):
    """What is wrong with a cell of X; `index` is its row and column."""

    def __init__(self, what: str, index: Any) -> None:
        super().__init__(what, index)  # both, so that it pickles
        self.what, self.index = what, index

    def __str__(self) -> str:
        axes = zip(("row", "column"), self.index, strict=False)
        return f"X contains {self.what} at {', '.join(f'{axis} {i}' for axis, i in axes)}"


def is_missing(value: Any) -> bool:
    """Whether `value` is None, NaN, NaT or pandas' NA."""
    try:
        return value is None or bool(value != value)
    except TypeError:  # NA has no truth value
        return True


def is_sparse(X: Any) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and sparse.issparse(X)


def is_readable_in_place(X: np.ndarray) -> bool:
    """Whether the engine can read `X` as it is."""
    return X.dtype in _IN_PLACE and X.flags.aligned


def as_real_array(X: Any) -> np.ndarray:
    """`X` as a NumPy array of booleans, integers or floats, of any shape; NaN where missing."""
    if type(X) is not np.ndarray:
        X = _as_array(X)
    if X.dtype.kind == "O":
        X = _stack_vectors(X)
    if X.dtype.kind in "biuf":
        return X
    if X.dtype.kind not in "OSUT":
        kinds = {"c": "complex numbers", "M": "dates", "m": "time spans"}
        what = kinds.get(X.dtype.kind, "records")
        raise ValueError(f"X must hold real numbers, not {what} (dtype {X.dtype})")
    return _objects_as_numbers(X)


def check_table_shape(shape: tuple[int, ...], n_labels: int | None) -> None:
    if 0 in shape:
        raise ValueError(f"X is empty: its shape is {shape}")
    if len(shape) != 2:
        hint = "; for a single feature, use X.reshape(-1, 1)" if len(shape) == 1 else ""
        raise ValueError(f"X must be 2-D, rows by features; got shape {shape}{hint}")
    if n_labels is not None and shape[0] != n_labels:
        raise ValueError(
            f"X and labels have different lengths: {shape[0]} rows and {n_labels} labels"
        )


def in_blocks(X: np.ndarray) -> list[np.ndarray]:
    """A table's cells as cache-sized views along its memory, so that a scan needs no large copy."""
    if X.size <= _BLOCK_CELLS:
        return [X] if X.size else []
    along_memory = X.T if X.flags.f_contiguous and X.shape[1] > 1 else X
    step = max(1, _BLOCK_CELLS // along_memory.shape[1])
    return [along_memory[start : start + step] for start in range(0, len(along_memory), step)]


def as_floats(X: np.ndarray, may_shift: bool) -> np.ndarray:
    """A table as aligned native float32 or float64.

    With `may_shift`, values that float64 would round, such as nanosecond timestamps, are first
    measured from their column's median, which keeps the digits that tell rows apart.
    """
    if is_readable_in_place(X):
        return X
    if X.dtype.itemsize < 8 or (X.dtype.kind == "f" and X.dtype.itemsize == 8):
        return X.astype(np.result_type(X.dtype, np.float32).type)
    if X.dtype.kind == "f":
        return _narrow_long_doubles(X, may_shift)
    if not may_shift or max(-int(X.min()), int(X.max())) <= 2**53:
        return X.astype(np.float64)
    median = _median_values(X)
    gap = (np.maximum(X, median) - np.minimum(X, median)).view(np.uint64).astype(np.float64)
    return np.negative(gap, out=gap, where=median > X)


def as_canonical_csr(X: Any) -> Any:
    """A sparse table as float64 CSR, indices sorted, with no repeated or zero entries."""
    from scipy.sparse import csr_array

    csr = csr_array(X)  # may share the caller's arrays
    as_real_array(csr.data)
    if not (csr.has_canonical_format and csr.data.all()):
        csr = csr.copy()
        csr.sum_duplicates()
        csr.eliminate_zeros()
    return csr.astype(np.float64, copy=False)


def _as_array(X: Any) -> np.ndarray:
    is_masked_array = isinstance(X, np.ndarray) and hasattr(X, "mask")
    if is_masked_array and X.dtype.kind in "biufO" and np.ma.is_masked(X):
        # float64 would round large integers.
        return np.where(X.mask, np.longdouble("nan") if X.dtype.kind in "iu" else np.nan, X.data)
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(X, pandas.DataFrame):
        X = _frame_values(X)
    try:
        array = np.asarray(X)
    except ValueError as error:
        raise ValueError(f"X must have rows of equal length: {error}") from None
    if array.ndim == 0:
        raise ValueError(f"X must be a 2-D array, rows by features; got {type(X).__name__}")
    # One string in a list turns every number into text, which would hide the cell to blame.
    return np.asarray(X, dtype=object) if array.dtype.kind in "SU" else array


def _is_vector(cell: Any) -> bool:
    return isinstance(cell, list | tuple) or (isinstance(cell, np.ndarray) and cell.ndim > 0)


def _stack_vectors(X: np.ndarray) -> np.ndarray:
    """A column of vectors as a table, with NaN for a missing one. Anything else stays as it is."""
    if X.shape[1:] not in ((), (1,)):
        return X
    cells = X.ravel().tolist()
    first = next((cell for cell in cells if _is_vector(cell)), None)
    if first is None:
        return X
    is_narrow = getattr(first, "dtype", None) == np.float32
    blank = np.full(len(first), np.nan, np.float32 if is_narrow else np.float64)
    for row, cell in enumerate(cells):
        if not _is_vector(cell):
            if np.ndim(cell) or not is_missing(cell):
                raise BadCell(f"a {type(cell).__name__} among vectors", (row,))
            cells[row] = blank
        elif len(cell) != len(first):
            raise ValueError(
                f"X must have rows of equal length: the vector in row {row} has {len(cell)} "
                f"values, and the first has {len(first)}"
            )
    return _as_array(cells)


def _frame_values(frame: Any) -> np.ndarray:
    """A DataFrame's cells; its own choice of type would be slow objects or rounded integers."""
    dtypes = set(frame.dtypes)
    is_one_array = len(dtypes) == 1 and isinstance(next(iter(dtypes)), np.dtype)
    if is_one_array or not frame.size or any(dtype.kind not in "biuf" for dtype in dtypes):
        return frame.to_numpy()
    values = frame.to_numpy(np.float64, na_value=np.nan)
    is_whole = [dtype.kind in "iu" for dtype in frame.dtypes]
    if (np.abs(values[:, is_whole]) >= 2**53).any():
        columns = [column.to_numpy(np.longdouble, na_value=np.nan) for _, column in frame.items()]
        return np.column_stack(columns)
    return values


def _objects_as_numbers(X: np.ndarray) -> np.ndarray:
    number = (Real, Decimal, np.bool_)
    types = set(map(type, X.flat))
    if not all(issubclass(cell_type, number) for cell_type in types):
        X = X.astype(object)
        for index, cell in np.ndenumerate(X):
            if isinstance(cell, number):
                continue
            if isinstance(cell, str | bytes):
                raise BadCell(f"text ({str(cell)[:40]!r})", index)
            if _is_vector(cell) or np.ndim(cell) or not is_missing(cell):
                raise BadCell(f"a {type(cell).__name__}, not a real number,", index)
            X[index] = np.nan
    try:
        if {t for t in types if issubclass(t, number)} == {int} != types:
            return X.astype(np.longdouble)  # integers and gaps: float64 would round large ones
        fits_int64 = types == {int} and max(-X.min(), X.max()) < 2**63
        return X.astype(np.int64 if fits_int64 else np.float64)
    except OverflowError:
        raise ValueError("X contains a number too large for float64") from None


def _median_values(X: np.ndarray) -> np.ndarray:
    if X.dtype.kind == "f":
        X = np.where(np.isfinite(X), X, X[np.isfinite(X).argmax(axis=0), np.arange(X.shape[1])])
    return np.partition(X, len(X) // 2, axis=0)[len(X) // 2]


def _narrow_long_doubles(X: np.ndarray, may_shift: bool) -> np.ndarray:
    with np.errstate(all="ignore"):
        narrow = X.astype(np.float64)
        if may_shift and ((narrow != X) & ~np.isnan(X)).any():
            X = X - _median_values(X)
            narrow = X.astype(np.float64)
    lost = (np.isinf(narrow) | (np.abs(narrow) < np.finfo(float).tiny)) & (narrow != X)
    if lost.any():
        raise BadCell("a number outside the range of float64", np.argwhere(lost)[0])
    return narrow
