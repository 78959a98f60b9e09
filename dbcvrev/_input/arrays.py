"""X of any form turned into an array of real numbers, without a copy where none is needed."""

import sys
from decimal import Decimal
from numbers import Real
from typing import Any, NoReturn

import numpy as np

_IN_PLACE = (np.dtype(np.float64), np.dtype(np.float32))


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
    """`X` as a NumPy array of booleans, integers or floats, of any shape."""
    if type(X) is not np.ndarray:
        X = _as_array(X)
    if X.dtype.kind in "biuf":
        return X
    if X.dtype.kind not in "OSUT":
        kinds = {"c": "complex numbers", "M": "dates", "m": "time spans"}
        what = kinds.get(X.dtype.kind, "records")
        raise ValueError(f"X must hold real numbers, not {what} (dtype {X.dtype})")
    return _objects_as_numbers(X)


def check_table_shape(shape: tuple[int, ...], n_labels: int) -> None:
    if 0 in shape:
        raise ValueError(f"X is empty: its shape is {shape}")
    if len(shape) != 2:
        hint = "; for a single feature, use X.reshape(-1, 1)" if len(shape) == 1 else ""
        raise ValueError(f"X must be 2-D, rows by features; got shape {shape}{hint}")
    if shape[0] != n_labels:
        raise ValueError(
            f"X and labels have different lengths: {shape[0]} rows and {n_labels} labels"
        )


def check_finite(X: np.ndarray, allow_nan: bool = False) -> None:
    """Refuse NaN and infinity in a table, a cache-sized block at a time."""
    if X.dtype.kind != "f":
        return
    along_memory = X.T if X.flags.f_contiguous else X
    step = max(1, (1 << 18) // along_memory.shape[1])
    for start in range(0, len(along_memory), step):
        block = along_memory[start : start + step]
        if b"\0" in np.isfinite(block).tobytes("A"):  # quicker than a reduction
            bad = np.isinf(X) if allow_nan else ~np.isfinite(X)
            if not bad.any():
                return
            row, column = np.unravel_index(bad.argmax(), X.shape)
            _refuse_non_finite(X[row, column], row, column)


def as_floats(X: np.ndarray, may_shift: bool) -> np.ndarray:
    """A finite table as aligned native float32 or float64.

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
    """A sparse table as finite float64 CSR, indices sorted, with no repeated or zero entries."""
    from scipy.sparse import csr_array

    csr = csr_array(X)  # may share the caller's arrays
    as_real_array(csr.data)
    if not (csr.has_canonical_format and csr.data.all()):
        csr = csr.copy()
        csr.sum_duplicates()
        csr.eliminate_zeros()
    csr = csr.astype(np.float64, copy=False)
    finite = np.isfinite(csr.data)
    if not finite.all():
        entry = finite.argmin()
        row = np.searchsorted(csr.indptr, entry, side="right") - 1
        _refuse_non_finite(csr.data[entry], row, csr.indices[entry])
    return csr


def _refuse_non_finite(value: float, *index: Any) -> NoReturn:
    _refuse("NaN (a missing value)" if np.isnan(value) else "infinity", index)


def _refuse(what: str, index: Any) -> NoReturn:
    where = ", ".join(f"{axis} {i}" for axis, i in zip(("row", "column"), index, strict=False))
    raise ValueError(f"X contains {what} at {where}")


def _as_array(X: Any) -> np.ndarray:
    if isinstance(X, np.ndarray) and hasattr(X, "mask") and np.ma.is_masked(X):
        _refuse("a masked (missing) value", np.argwhere(X.mask)[0])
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


def _frame_values(frame: Any) -> np.ndarray:
    """A DataFrame's cells; its own choice of type would be slow objects or rounded integers."""
    dtypes = set(frame.dtypes)
    is_one_array = len(dtypes) == 1 and isinstance(next(iter(dtypes)), np.dtype)
    if is_one_array or not frame.size or any(dtype.kind not in "biuf" for dtype in dtypes):
        return frame.to_numpy()
    values = frame.to_numpy(np.float64, na_value=np.nan)
    if any(dtype.kind in "iu" for dtype in dtypes) and max(-values.min(), values.max()) >= 2**53:
        return np.column_stack([column.to_numpy(np.longdouble) for _, column in frame.items()])
    return values


def _objects_as_numbers(X: np.ndarray) -> np.ndarray:
    number = (Real, Decimal, np.bool_)
    types = set(map(type, X.flat))
    if not all(issubclass(cell_type, number) for cell_type in types):
        index, cell = next(item for item in np.ndenumerate(X) if not isinstance(item[1], number))
        if isinstance(cell, str | bytes):
            _refuse(f"text ({str(cell)[:40]!r})", index)
        if np.ndim(cell) == 0 and is_missing(cell):
            _refuse(f"a missing value ({cell})", index)
        _refuse(f"a {type(cell).__name__}, not a real number,", index)
    try:
        fits_int64 = types == {int} and max(-X.min(), X.max()) < 2**63
        return X.astype(np.int64 if fits_int64 else np.float64)
    except OverflowError:
        raise ValueError("X contains a number too large for float64") from None


def _median_values(X: np.ndarray) -> np.ndarray:
    return np.partition(X, len(X) // 2, axis=0)[len(X) // 2]


def _narrow_long_doubles(X: np.ndarray, may_shift: bool) -> np.ndarray:
    with np.errstate(over="ignore", under="ignore"):
        narrow = X.astype(np.float64)
        if may_shift and (narrow != X).any():
            X = X - _median_values(X)
            narrow = X.astype(np.float64)
    lost = np.isinf(narrow) | ((np.abs(narrow) < np.finfo(float).tiny) & (narrow != X))
    if lost.any():
        _refuse("a number outside the range of float64", np.argwhere(lost)[0])
    return narrow
