"""Which label in a file of labels belongs to which row of data."""

from itertools import product

import numpy as np
import pandas as pd

from .cells import is_discrete, is_numeric
from .columns import filled_columns, key_columns, label_columns
from .table import Table


def read_keys(table: Table, column: int) -> pd.Index:
    """A column as text, without the ".0" of a float or the apostrophe that guards a formula."""
    codes, texts = table.texts(column)
    return pd.Index(texts).str.replace(r"^(-?\d+)\.0$|^'([=+\-@])", r"\1\2", regex=True)[codes]


def pair_rows(
    data: Table, keys: list[int], is_key_given: bool, labels: Table
) -> tuple[int, np.ndarray | slice, int | None]:
    """The column of `labels`, its row for each row of `data`, and the key that joined them."""
    ours_by_name = {name.casefold(): at for at, name in enumerate(data.names or []) if name}
    names = enumerate(map(str.casefold, labels.names or []))
    shared = {at: ours_by_name[name] for at, name in names if name in ours_by_name}
    filled = filled_columns(labels)
    own = sorted(set(filled).difference(key_columns(labels, filled)))
    choices = (filled, label_columns(labels, filled), own, [at for at in own if at not in shared])
    if (column := next((found[0] for found in choices if len(found) == 1), None)) is None:
        raise ValueError("a file of labels needs a single column, or just one named 'label'")
    shared.pop(column, None)
    others = [at for at in filled if at != column]
    spare = key_columns(labels, others, is_spare=True) or others[:is_key_given]
    named = [(key, at) for key in keys for at in shared if shared[at] == key]
    labels.load([column, *spare, *(at for _, at in named)])

    for key, at in named or product(keys, spare):
        ours, theirs = read_keys(data, key), read_keys(labels, at)
        are_texts = not (is_numeric(data.sample[key]) or is_numeric(labels.sample[at]))
        is_sure = named or is_key_given or are_texts
        if is_sure or _is_reordered(ours, theirs):
            if not is_sure and (_counts_rows(ours) or _counts_rows(theirs)):  # made afresh?
                raise ValueError(
                    f"the numbers in {labels.describe(at)} are in another order in the data; join "
                    f"on them with --key {key + 1}, or remove them to pair the rows by position"
                )
            return column, _join(ours, theirs, labels.describe(at)), key
    for at, same in shared.items():
        ours, theirs = read_keys(data, same), read_keys(labels, at)
        must_agree = is_discrete(labels.sample[at]) and len(ours) == len(theirs)
        is_reordered = _is_reordered(ours, theirs) or _is_reordered_and_rounded(ours, theirs)
        if (must_agree and any(ours != theirs)) or is_reordered:
            raise ValueError(
                f"{labels.describe(at)} differs from the data's, or is in another order; "
                "name a column that tells the rows apart with --key"
            )
    for at in key_columns(labels, others) if not keys else []:
        theirs = read_keys(labels, at)
        if any(_is_reordered(numbers, theirs) for numbers in _row_numbers(len(theirs))):
            raise ValueError(
                f"the row numbers in {labels.describe(at)} are shuffled, and the data have none; "
                "sort by them, or remove them to pair the rows by position"
            )
    return column, slice(None), None


def _join(ours: pd.Index, theirs: pd.Index, column: str) -> np.ndarray:
    for problem, keys in {
        "is empty": ours[ours == ""],
        "is repeated in the data": ours[ours.duplicated()],
        "is repeated in this file": theirs[theirs.duplicated()],
        "is missing from this file": ours.difference(theirs, sort=False),
        "is missing from the data": theirs.difference(ours, sort=False),
    }.items():
        if len(keys):
            raise ValueError(f"joining on {column}: the key {keys[0][:40]!r} {problem}")
    return theirs.get_indexer(ours)


def _is_reordered(ours: pd.Index, theirs: pd.Index) -> bool:
    return not ours.equals(theirs) and ours.sort_values().equals(theirs.sort_values())


def _is_reordered_and_rounded(ours: pd.Index, theirs: pd.Index) -> bool:
    """Whether the numbers agree far better once sorted, as when one file keeps fewer digits."""
    if len(ours) != len(theirs):
        return False
    a, b = (pd.to_numeric(k.str.replace(",", "."), "coerce").astype(float) for k in (ours, theirs))
    return bool(100 * np.nansum(abs(np.sort(a) - np.sort(b))) < np.nansum(abs(a - b)))


def _row_numbers(count: int) -> list[pd.Index]:
    """As keys, from 0 and from 1."""
    return [pd.RangeIndex(first, first + count).astype(str) for first in (0, 1)]


def _counts_rows(keys: pd.Index) -> bool:
    return any(map(keys.equals, _row_numbers(len(keys))))
