"""Which columns are labels and which are features."""

import re
from collections.abc import Sequence
from typing import NoReturn

import numpy as np

from .cells import is_label_name, is_number, is_numeric, whole_number, words
from .table import Table

_ID_WORDS = {"id", "ids", "uid", "uuid", "idx", "rowid", "rownames", "unnamed"}
_ID_NAMES = re.compile(r"index( level \d+)?|level 0|(row|object|sample|record) (number|no|index)")
_LABEL_WORDS = {
    *("label", "labels", "cluster", "clusters", "class", "classes", "group", "category"),
    *("truth", "true", "target", "species", "pred", "predicted", "prediction"),
    *("kmeans", "dbscan", "hdbscan", "leiden", "louvain"),
}


def find_column(table: Table, wanted: str) -> int | None:
    """The column with this name, in any letter case, or else with this number, counted from 1."""
    names = table.names or []
    for same in (str, str.casefold):
        found = [at for at, name in enumerate(names) if same(name) == same(wanted.strip())]
        if len(found) > 1:
            numbers = " and ".join(str(at + 1) for at in found)
            raise ValueError(f"columns {numbers} are each named {wanted!r}; give its number")
        if found:
            return found[0]
    if wanted.strip().isdecimal() and 1 <= int(wanted) <= len(table.sample):
        return int(wanted) - 1
    return None


def require_column(table: Table, wanted: str, flag: str, what: str = "column") -> int:
    column = find_column(table, wanted)
    if column is None:
        raise ValueError(f"{flag}: there is no {what} {wanted!r}; {_list_columns(table)}")
    return column


def select_columns(table: Table, lists: Sequence[str]) -> list[int]:
    """The columns in comma-separated `lists` of names, numbers and ranges such as 2-5."""
    selected: list[int] = []
    for text in lists:
        for item in [text] if find_column(table, text) is not None else text.split(","):
            span = re.fullmatch(r"(\d+)-(\d+)", item.strip())
            if span and find_column(table, item) is None:
                if not 1 <= int(span[1]) <= int(span[2]) <= len(table.sample):
                    raise ValueError(f"--columns: {item} is not within 1-{len(table.sample)}")
                selected += range(int(span[1]) - 1, int(span[2]))
            else:
                selected.append(require_column(table, item, "--columns"))
    if len(set(selected)) < len(selected):
        raise ValueError("--columns names a column twice")
    return selected


def filled_columns(table: Table) -> list[int]:
    """All the columns but those with no name and nothing in them."""
    names = table.names or [""] * len(table.sample)
    return [at for at, cells in enumerate(table.sample) if names[at] or any(cells)]


def label_columns(table: Table, among: Sequence[int]) -> list[int]:
    """The columns named as labels are or, with no header, that repeat whole numbers or text."""
    if table.names:
        return [at for at in among if is_label_name(table.names[at])]
    discrete = [at for at in among if _is_discrete(table.sample[at])]
    found = [at for at in discrete if 2 * len(set(table.sample[at])) <= len(table.sample[at])]
    # Labels usually come last, and with many clusters their first rows need not repeat.
    return found + [at for at in discrete[-1:] if found and at == among[-1] and at not in found]


def find_label_column(table: Table, among: Sequence[int]) -> int:
    found = label_columns(table, among)
    if len(found) == 1 and (table.names or found[0] in (among[0], among[-1])):
        return found[0]
    if len(found) > 1:
        cause = f"{table.describe(found[-2])} or {table.describe(found[-1])} may hold the labels"
    else:
        other = " other" * (len(among) < len(filled_columns(table)))
        cause = f"no{other} column plainly holds the labels ({_list_columns(table)})"
    raise ValueError(f"{cause}; give their column or file with --labels")


def check_by_sample(table: Table, features: Sequence[int]) -> None:
    """Refuse a column whose name or first cells show that it is no feature."""
    for column in features:
        cells, name = table.sample[column], table.names[column] if table.names else None
        parts = words(name or "")
        if name is not None and column == 0 and name in ("", "#"):
            _refuse(table, column, "has no name, like the row index that pandas and R write")
        if name in table.index_names:
            _refuse(table, column, "is the row index that pandas wrote")
        if not is_numeric(cells):
            text = next((cell for cell in cells if cell and not is_number(cell)), None)
            if sum(map(is_number, cells)) * 10 < len(cells):
                _refuse(table, column, f"holds text ({text[:40]!r})" if text else "is empty")
        is_id = _ID_WORDS.intersection(parts) or _ID_NAMES.fullmatch(" ".join(parts))
        if (is_id or _LABEL_WORDS.intersection(parts)) and _is_discrete(cells):
            is_labels = _LABEL_WORDS.intersection(parts)
            _refuse(table, column, "looks like more labels" if is_labels else "looks like an id")
    if not table.names:
        found = label_columns(table, features)
        if len(features) > 1 and found in ([features[0]], [features[-1]]):
            _refuse(table, found[0], "looks like labels")


def check_by_values(
    table: Table, features: Sequence[int], X: np.ndarray, labels: np.ndarray | None
) -> None:
    """Refuse a column of whole numbers that counts the rows or repeats the labels."""
    whole = [at for at, column in enumerate(features) if _is_discrete(table.sample[column])]
    among_fractions = len(whole) < len(features)
    for at in whole if len(X) >= 5 and len(features) > 1 else []:
        values = X[:, at]
        rising = bool((values[1:] > values[:-1]).all())
        spans_rows = float(values.max()) - float(values.min()) == len(X) - 1
        stands_out = among_fractions and len(X) >= 20
        placed_like_id = spans_rows or (stands_out and features[at] == 0)
        if (rising and stands_out) or (
            placed_like_id and (rising or len(np.unique(values)) == len(X))
        ):
            _refuse(table, features[at], "looks like a row index or an id")
        if labels is not None and among_fractions and _is_renaming(values, labels):
            _refuse(table, features[at], "repeats the labels")


def _is_renaming(values: np.ndarray, labels: np.ndarray) -> bool:
    for rows in (slice(1_000), slice(None)):  # the first rows nearly always settle it
        left, right = values[rows].tolist(), labels[rows].tolist()
        if not len(set(zip(left, right, strict=True))) == len(set(left)) == len(set(right)):
            return False
    return len(set(left)) > 1


def _is_discrete(cells: list[str]) -> bool:
    """Whether no cell is a number with a fraction."""
    return all(whole_number(cell) is not None for cell in filter(is_number, cells))


def _list_columns(table: Table) -> str:
    count = len(table.sample)
    if not table.names:
        return f"with no header, the columns are 1 to {count}"
    shown = ", ".join(repr(name[:30]) for name in table.names[:12])
    return f"the columns are {shown}{', ...' if count > 12 else ''}"


def _refuse(table: Table, column: int, why: str) -> NoReturn:
    raise ValueError(f"{table.describe(column)} {why}; name the features with --columns")
