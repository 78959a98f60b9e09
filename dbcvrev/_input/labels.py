"""Labels of any form turned into small integers, and rows grouped by them."""

import sys
from collections import defaultdict
from collections.abc import Hashable
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from .._engine.contract import Indices
from .._engine.ordering import group_codes
from .arrays import is_missing
from .noise import NOT_GIVEN, NUMBER, is_whole, noise_rule

_NOT_WHOLE = "a fractional, infinite or complex number (numeric labels must be whole)"


class Encoded(NamedTuple):
    """Row `i` has the label `values[codes[i]]`. `values` is sorted and may hold unused labels."""

    values: np.ndarray
    codes: Indices


class Groups(NamedTuple):
    """The distinct non-noise labels in sorted order, and their rows, one label after another."""

    labels: np.ndarray
    sizes: Indices
    rows: Indices
    n_rows: int


def group_rows(labels: Any, noise_label: Any = NOT_GIVEN) -> Groups:
    """Check `labels` and group the rows that are not noise, keeping row order within a label."""
    values, codes = encode(labels, "labels")
    sizes, rows = group_codes(codes, len(values))
    for code in noise_rule(noise_label).find(values):
        start = sizes[:code].sum() if code else 0
        after = rows[start + sizes[code] :]
        rows = np.concatenate((rows[:start], after)) if start else after
        sizes[code] = 0
    used = sizes.nonzero()[0]
    if len(used) < len(sizes):
        values, sizes = values[used], sizes[used]
    return Groups(values, sizes, rows, len(codes))


def encode(labels: Any, name: str) -> Encoded:
    """Check one label a row and number the labels in sorted order; errors call them `name`."""
    if type(labels) is not np.ndarray:
        pandas = sys.modules.get("pandas")
        if pandas and isinstance(labels, pandas.DataFrame) and labels.shape[1] == 1:
            labels = labels.iloc[:, 0]
        if pandas and _has_pandas_dtype(labels, pandas):
            codes, distinct = labels.factorize()
            _refuse(codes < 0, name, "a missing value")
            return _sort_distinct(distinct.tolist(), codes, name)
        labels = _as_array(labels, name)
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise ValueError(f"{name} must be 1-D, one label a row; got shape {labels.shape}")
    if not len(labels):
        return Encoded(labels, np.empty(0, np.intp))

    kind = labels.dtype.kind
    if kind in "fmM":
        _refuse(np.isnan(labels), name, "a missing value")
    if kind == "f":
        _refuse((labels != np.floor(labels)) | np.isinf(labels), name, _NOT_WHOLE)
    if kind in "biuf":
        return _encode_whole_numbers(labels)
    if kind in "mM":
        return Encoded(*np.unique(labels, return_inverse=True))
    return _encode_objects(labels.tolist(), name)


def _refuse(bad: np.ndarray, name: str, what: str) -> None:
    if bad.any():
        raise ValueError(f"{name} has {what} at row {bad.nonzero()[0][0]}")


def _has_pandas_dtype(labels: Any, pandas: Any) -> bool:
    return isinstance(getattr(labels, "dtype", None), pandas.api.extensions.ExtensionDtype)


def _as_array(labels: Any, name: str) -> np.ndarray:
    if hasattr(labels, "mask") and np.ma.is_masked(labels):
        _refuse(np.ma.getmaskarray(labels), name, "a missing (masked) value")
    if hasattr(labels, "__array__"):
        return np.asarray(labels)
    # NumPy's common type would turn a NaN among strings into "nan" and round large integers.
    if isinstance(labels, list | tuple) and set(map(type, labels)) <= {int, np.int64, np.int32}:
        array = np.asarray(labels)
        if array.dtype.kind == "i":
            return array
    return np.asarray(labels, dtype=object)


def _encode_whole_numbers(labels: np.ndarray) -> Encoded:
    low, high = int(labels.item(labels.argmin())), int(labels.item(labels.argmax()))
    if high - low > 2 * len(labels) + 256 or max(-low, high) >= 2**62:
        return Encoded(*np.unique(labels, return_inverse=True))
    values, codes = np.arange(low, high + 1, dtype=np.intp), labels
    if labels.dtype != values.dtype:
        values, codes = values.astype(labels.dtype), labels.astype(np.intp)
    return Encoded(values, codes - low if low else codes)


def _encode_objects(labels: list[Any], name: str) -> Encoded:
    code_of: dict[Any, int] = defaultdict(count().__next__)
    try:
        codes = np.fromiter(map(code_of.__getitem__, labels), np.intp, len(labels))
    except TypeError as error:
        row = next((i for i, label in enumerate(labels) if not isinstance(label, Hashable)), None)
        where = "" if row is None else f" at row {row}"
        raise ValueError(f"{name} must hold one number or string a row: {error}{where}") from None
    return _sort_distinct(list(code_of), codes, name)


def _sort_distinct(distinct: list[Any], codes: Indices, name: str) -> Encoded:
    """Check labels numbered in any order, and renumber them in sorted order, numbers first."""
    types = set(map(type, distinct))
    keys = distinct
    if types != {str} and types != {int}:
        _refuse(np.array([is_missing(v) for v in distinct], bool)[codes], name, "a missing value")
        not_whole = [isinstance(v, (*NUMBER, complex)) and not is_whole(v) for v in distinct]
        _refuse(np.array(not_whole, bool)[codes], name, _NOT_WHOLE)
        keys = [(not isinstance(v, NUMBER), v) for v in distinct]
        _refuse_two_spellings(distinct, name)
    try:
        order = sorted(range(len(keys)), key=keys.__getitem__)
    except TypeError as error:
        raise ValueError(f"{name} mixes types that cannot be sorted: {error}") from None
    values = np.fromiter(distinct, object, len(distinct))[order]
    if (
        all(issubclass(t, NUMBER) for t in types)
        and max(map(abs, map(int, distinct)), default=0) < 2**63
    ):
        values = values.astype(types.pop() if types in ({float}, {bool}) else np.int64)
    rank = np.empty(len(order), np.intp)
    rank[order] = np.arange(len(order))
    return Encoded(values, rank.take(codes))


def _refuse_two_spellings(distinct: list[Any], name: str) -> None:
    """Refuse 3 beside "3": a half-parsed column, which may mean one cluster or two."""
    numbers = {str(int(v)) for v in distinct if isinstance(v, NUMBER) and v != -1}
    for value in distinct:
        if isinstance(value, str) and value in numbers:
            raise ValueError(f"{name} holds both the number {value} and the text {value!r}")
