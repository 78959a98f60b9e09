"""Labels of any form turned into small integers, and rows grouped by them."""

import sys
from collections import defaultdict
from collections.abc import Hashable
from itertools import compress, count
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

    def codes(self) -> Indices:
        """For each row its index into `labels`, or -1 for noise."""
        codes = np.full(self.n_rows, -1, np.intp)
        codes[self.rows] = np.arange(len(self.sizes)).repeat(self.sizes)
        return codes

    def only(self, kept: np.ndarray) -> "Groups":
        """These groups with all but the `kept` ones, a mask, turned into noise."""
        rows = self.rows[kept.repeat(self.sizes)]
        return Groups(self.labels[kept], self.sizes[kept], rows, self.n_rows)


def group_rows(labels: Any, noise_label: Any = NOT_GIVEN) -> Groups:
    """Check `labels` and group the rows that are not noise, keeping row order within a label."""
    rule = noise_rule(noise_label)
    values, codes = encode(labels, "labels", allow_missing=rule.missing)
    if rule.missing:
        sizes, rows = group_codes(codes + 1, len(values) + 1)
        sizes, rows = sizes[1:], rows[sizes[0] :]
    else:
        sizes, rows = group_codes(codes, len(values))
    groups = Groups(values, sizes, rows, len(codes))
    noise = rule.marks(values)
    if np.count_nonzero(noise) or np.count_nonzero(sizes) < len(sizes):
        return groups.only(~noise & sizes.astype(bool))
    return groups


def encode(labels: Any, name: str, allow_missing: bool = False) -> Encoded:
    """Check one label a row and number the labels in sorted order; errors call them `name`.

    With `allow_missing`, a missing label has the code -1.
    """
    if type(labels) is not np.ndarray:
        pandas = sys.modules.get("pandas")
        if pandas and isinstance(labels, pandas.DataFrame) and labels.shape[1] == 1:
            labels = labels.iloc[:, 0]
        if pandas and _has_pandas_dtype(labels, pandas):
            codes, distinct = labels.factorize()  # its -1, for missing, picks the None
            return _sort_distinct([*distinct.tolist(), None], codes, name, allow_missing)
        labels = _as_array(labels)
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise ValueError(f"{name} must be 1-D, one label a row; got shape {labels.shape}")
    if not len(labels):
        return Encoded(labels, np.empty(0, np.intp))

    kind = labels.dtype.kind
    if kind in "biu":
        return _encode_whole_numbers(labels)
    if kind not in "fmM":
        return _sort_distinct(*_number_objects(labels.tolist(), name), name, allow_missing)
    missing = np.isnan(labels)
    if kind == "f":
        _refuse((labels > np.floor(labels)) | np.isinf(labels), name, _NOT_WHOLE)
    if missing.any():
        _check_missing(missing, name, allow_missing)
        values, present = encode(labels[~missing], name)
        codes = np.full(len(labels), -1, np.intp)
        codes[~missing] = present
        return Encoded(values, codes)
    if kind == "f":
        return _encode_whole_numbers(labels)
    return Encoded(*np.unique(labels, return_inverse=True))


def _check_missing(missing: np.ndarray, name: str, allowed: bool) -> None:
    if not allowed:
        hint = "; if that means noise, pass noise_label=numpy.nan" if name == "labels" else ""
        _refuse(missing, name, "a missing value", hint)


def _refuse(bad: np.ndarray, name: str, what: str, hint: str = "") -> None:
    if bad.any():
        raise ValueError(f"{name} has {what} at row {bad.nonzero()[0][0]}{hint}")


def _has_pandas_dtype(labels: Any, pandas: Any) -> bool:
    return isinstance(getattr(labels, "dtype", None), pandas.api.extensions.ExtensionDtype)


def _as_array(labels: Any) -> np.ndarray:
    if len(getattr(labels, "column_names", ())) == 1:  # an Arrow table
        labels = labels.column(0)
    # Lists have None for what is masked or null, where arrays would round or invent a label.
    if isinstance(labels, np.ndarray) and np.ma.is_masked(labels):
        labels = labels.tolist()
    elif hasattr(labels, "to_pylist") and getattr(labels, "null_count", False):  # Arrow
        labels = labels.to_pylist()
    elif hasattr(type(labels), "has_nulls") and labels.has_nulls():  # polars
        labels = labels.to_list()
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


def _number_objects(labels: list[Any], name: str) -> tuple[list[Any], Indices]:
    code_of: dict[Any, int] = defaultdict(count().__next__)
    try:
        codes = np.fromiter(map(code_of.__getitem__, labels), np.intp, len(labels))
    except TypeError as error:
        row = next((i for i, label in enumerate(labels) if not isinstance(label, Hashable)), None)
        where = "" if row is None else f" at row {row}"
        raise ValueError(f"{name} must hold one number or string a row: {error}{where}") from None
    return list(code_of), codes


def _sort_distinct(distinct: list[Any], codes: Indices, name: str, allow_missing: bool) -> Encoded:
    """Check labels numbered in any order, and renumber them in sorted order, numbers first."""
    missing = np.fromiter(map(is_missing, distinct), bool, len(distinct))
    if missing.any():
        _check_missing(missing[codes], name, allow_missing)
        distinct = list(compress(distinct, ~missing))
        codes = np.where(missing, -1, np.cumsum(~missing) - 1)[codes]
    types = set(map(type, distinct))
    keys = distinct
    if types != {str} and types != {int}:
        not_whole = [isinstance(v, (*NUMBER, complex)) and not is_whole(v) for v in distinct]
        _refuse(np.array([*not_whole, False])[codes], name, _NOT_WHOLE)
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
    rank = np.full(len(order) + 1, -1, np.intp)  # the code -1 stays -1
    rank[order] = np.arange(len(order))
    return Encoded(values, rank.take(codes))


def _refuse_two_spellings(distinct: list[Any], name: str) -> None:
    """Refuse 3 beside "3": a half-parsed column, which may mean one cluster or two."""
    numbers = {str(int(v)) for v in distinct if isinstance(v, NUMBER) and v != -1}
    for value in distinct:
        if isinstance(value, str) and value in numbers:
            raise ValueError(f"{name} holds both the number {value} and the text {value!r}")
