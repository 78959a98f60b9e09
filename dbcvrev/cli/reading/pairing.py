"""Which label in a file of labels belongs to which row of data."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .cells import is_discrete, is_numeric
from .columns import filled_columns, key_columns, label_columns
from .table import Table, as_text


def read_keys(table: Table, column: int) -> pd.Index:
    """A column as text, without padding or the apostrophe that guards against a formula."""
    cells = table.frame.iloc[:, column].tolist()
    texts = pd.Index([cell if type(cell) is str else as_text(cell) for cell in cells]).str.strip()
    texts = texts.str.replace(r"^(-?\d+)\.0$", r"\1", regex=True)  # once a column with a NaN
    return texts.str.replace(r"^'([=+\-@])", r"\1", regex=True)


def only_label_column(labels: Table, data: Table) -> int:
    """The column named as labels are, or else the one that is no key and is not in `data`."""
    filled = filled_columns(labels)
    own = sorted(set(filled).difference(key_columns(labels, filled)))
    new = sorted(set(own).difference(_shared(labels, data)))
    for found in (filled, label_columns(labels, filled), own, new):
        if len(found) == 1:
            return found[0]
    raise ValueError("a file of labels needs a single column, or just one named 'label'")


def pair_rows(
    data: Table, keys: Sequence[int], is_key_given: bool, labels: Table, others: list[int]
) -> tuple[np.ndarray | slice, int | None]:
    """The row of `labels` for each row of `data`, and which of its `keys` they were joined on.

    `others` are the columns beside the labels. With no key in common, rows pair by position.
    """
    shared = {at: column for at, column in _shared(labels, data).items() if at in others}
    pairs = [(key, at) for at, key in shared.items() if key in keys]
    is_sure = is_key_given or bool(pairs)
    unnamed = key_columns(labels, others, is_spare=True) or others[:is_key_given]
    joins = []
    for key, at in pairs or [(key, at) for key in keys for at in unnamed]:
        ours, theirs = read_keys(data, key), read_keys(labels, at)
        kinds = {is_numeric(data.sample[key]), is_numeric(labels.sample[at])}
        if is_sure or kinds == {False}:
            joins.append((key, at, ours, theirs))
        elif _is_reordered(ours, theirs):
            if _counts_rows(ours) or _counts_rows(theirs):  # it may be an index made afresh
                raise ValueError(
                    f"the numbers in {labels.describe(at)} are in another order in the data; join "
                    f"on them with --key {key + 1}, or remove them to pair the rows by position"
                )
            joins.append((key, at, ours, theirs))
    if len(joins) > 1:
        joins.sort(key=lambda join: -len(join[2].intersection(join[3])))
    for key, at, ours, theirs in joins[:1]:
        return _join(ours, theirs, labels.describe(at)), key
    for at, column in shared.items():
        ours, theirs = read_keys(data, column), read_keys(labels, at)
        differs = (
            is_discrete(labels.sample[at]) and len(ours) == len(theirs) and any(ours != theirs)
        )
        if differs or _is_reordered(ours, theirs):
            raise ValueError(
                f"{labels.describe(at)} differs from the data's, or is in another order; "
                "name a column that tells the rows apart with --key"
            )
    return slice(None), None


def _shared(labels: Table, data: Table) -> dict[int, int]:
    """For each column of `labels`, the column of `data` with the same name."""
    named = {name.casefold(): at for at, name in enumerate(data.names or []) if name}
    names = enumerate(map(str.casefold, labels.names or []))
    return {at: named[name] for at, name in names if name in named}


def _join(ours: pd.Index, theirs: pd.Index, column: str) -> np.ndarray:
    def refuse_any(keys: pd.Index, problem: str) -> None:
        if len(keys):
            raise ValueError(f"joining on {column}: the key {keys[0][:40]!r} {problem}")

    for keys, where in ((ours, "the data"), (theirs, "this file")):
        refuse_any(keys[keys == ""], f"is empty in {where}")
        refuse_any(keys[keys.duplicated()], f"is repeated in {where}")
    rows = theirs.get_indexer(ours)
    refuse_any(ours[rows < 0], f"is missing from this file ({(rows < 0).sum():,} in all)")
    refuse_any(theirs.delete(rows), "is missing from the data")
    return rows


def _is_reordered(ours: pd.Index, theirs: pd.Index) -> bool:
    return not ours.equals(theirs) and ours.sort_values().equals(theirs.sort_values())


def _counts_rows(keys: pd.Index) -> bool:
    return any(keys.tolist() == list(map(str, range(n, n + len(keys)))) for n in (0, 1))
