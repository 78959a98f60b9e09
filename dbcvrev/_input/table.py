"""X as a checked table of floats, dense or sparse: what every function of coordinates reads."""

from typing import Any, NoReturn

import numpy as np

from . import arrays
from .labels import Groups

# A sparse table is made dense where that costs little memory and no time. It then scores to the
# bit as its dense form does. Each pair is (most columns, most cells).
DENSE_UP_TO = ((64, np.inf), (512, 2**24), (np.inf, 2**20))


def read_table(
    X: Any, groups: Groups | None = None, *, may_shift: bool = True, allow_nan: bool = False
) -> Any:
    """Check `X` and return it as a float array, uncopied if it is one, or as a CSR array.

    With `groups`, there is a row for each label and only clustered rows need be finite; without,
    all rows must be. `may_shift` says that the origin is free, as `arrays.as_floats` needs.
    """
    n_labels = None if groups is None else groups.n_rows
    if type(X) is not np.ndarray and arrays.is_sparse(X):
        arrays.check_table_shape(X.shape, n_labels)
        if not _is_better_dense(X):
            X = arrays.as_canonical_csr(X)
            _check_finite_entries(X, groups)
            return X
        X = X.toarray()
    try:
        table = arrays.as_real_array(X)
        arrays.check_table_shape(table.shape, n_labels)
        _check_finite(table, groups, allow_nan)
        return arrays.as_floats(table, may_shift)
    except arrays.BadCell as error:
        names = column_names(X)
        if len(names) < 2 or len(error.index) < 2:
            raise ValueError(str(error)) from None
        raise ValueError(f"{error} ({names[error.index[1]]!r})") from None


def check_labels_left_out(X: Any, table: Any, labels: Any, groups: Groups) -> None:
    """Refuse an `X`, read as `table`, that still holds the column which `labels` came from.

    A feature may equal the labels by chance or by design, so a plain array is refused only if
    `labels` is a view of it.
    """
    if type(X) is np.ndarray:
        if type(labels) is not np.ndarray or not np.may_share_memory(X, labels) or X.shape[1] < 2:
            return
        names, remedy = list(range(X.shape[1])), "labels.copy()"
    else:
        names, remedy = column_names(X), "numpy.asarray(X)"
    if len(groups.sizes) < 2 or not isinstance(table, np.ndarray) or len(names) != table.shape[1]:
        return
    own_name = _own_name(labels)
    suspects = {names.index(own_name)} if own_name is not None and own_name in names else set()
    if groups.labels.dtype.kind in "biuf":
        suspects.update(np.flatnonzero(table[groups.rows[0]] == groups.labels[0]).tolist())
    for column in sorted(suspects):
        name, values = names[column], table[groups.rows, column]
        is_namesake = own_name is not None and name == own_name
        # A namesake may have been renumbered, but still has one value a cluster.
        expected = values[groups.sizes.cumsum() - 1] if is_namesake else groups.labels
        if not np.array_equal(values, expected.repeat(groups.sizes)):
            continue
        # Two clusters may well follow a yes-or-no feature.
        is_feature = len(groups.sizes) == 2 and (own_name is not None or _is_boolean(X, name))
        if is_namesake or not is_feature:
            raise ValueError(
                f"column {name!r} of X holds the labels, which would count as a feature; "
                f"drop it from X, or pass {remedy} if it is one"
            )


def _is_boolean(X: Any, column: Any) -> bool:
    return np.asarray(X if isinstance(X, np.ndarray) else X[column]).dtype == bool


def _is_better_dense(X: Any) -> bool:
    rows, columns = map(int, X.shape)
    return any(columns <= widest and rows * columns <= most for widest, most in DENSE_UP_TO)


def column_names(X: Any) -> list[Any]:
    """Those of an Arrow, pandas or polars table; otherwise none."""
    for attribute in ("column_names", "columns"):
        if hasattr(type(X), attribute):
            return list(getattr(X, attribute))
    return []


def _own_name(labels: Any) -> Any:
    """The name of a series or of a table's one column, or None."""
    name = next(iter(column_names(labels)), getattr(labels, "name", None))
    return None if name == "" else name


def _check_finite(X: np.ndarray, groups: Groups | None, allow_nan: bool) -> None:
    if X.dtype.kind != "f":
        return
    for block in arrays.in_blocks(X):
        if b"\0" in np.isfinite(block).tobytes("A"):  # quicker than a reduction
            bad = np.isinf(X) if allow_nan else ~np.isfinite(X)
            if groups is not None:
                bad[groups.codes() < 0] = False
            if not bad.any():
                return
            row, column = np.unravel_index(bad.argmax(), X.shape)
            _refuse_non_finite(X[row, column], row, column)


def _check_finite_entries(X: Any, groups: Groups | None) -> None:
    entries = np.flatnonzero(~np.isfinite(X.data))
    rows = np.searchsorted(X.indptr, entries, side="right") - 1
    if len(rows) and groups is not None:
        clustered = groups.codes()[rows] >= 0
        entries, rows = entries[clustered], rows[clustered]
    if len(rows):
        _refuse_non_finite(X.data[entries[0]], rows[0], X.indices[entries[0]])


def _refuse_non_finite(value: float, *index: Any) -> NoReturn:
    raise arrays.BadCell("NaN (a missing value)" if np.isnan(value) else "infinity", index)
