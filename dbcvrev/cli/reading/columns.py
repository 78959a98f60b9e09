"""Which columns are labels, which name the rows, and which are features."""

import re
import shlex
from collections import defaultdict
from collections.abc import Container, Sequence
from fnmatch import fnmatchcase
from typing import NoReturn

import numpy as np
import pandas as pd

from .cells import (
    BOOLEANS,
    is_discrete,
    is_feature,
    is_label_name,
    is_numeric,
    is_vector,
    repeats,
    words,
)
from .table import Table

# These match a name's `words`.
_ID = re.compile(
    r".*\b(ids?|uu?id|idx|rowid|rownames|unnamed|barcodes?)\b.*|index( level \d+)?|level 0|key"
    r"|(row|object|sample|record) (number|no|index)"
)
_MORE_LABELS = re.compile(
    r"\b(labels?|clusters?|class(es)?|group|category|topic|truth|true|target|species"
    r"|pred(icted|iction)?|kmeans|h?dbscan|leiden|louvain)\b"
)
_PLACE = r"(pos|position|coord|coordinate|location|loc|cent(roid|er|re)|point|global|spatial|cell)"
_UNIT = r"( ?([nuµμmck]?m|px|pix(els?)?|microns?))?"
_EMBEDDING = r"(x )?(umap|t ?sne|pca?|pacmap|phate|mds|dim|component|emb|embedding)"
_AXIS = re.compile(
    rf"(((\w+ )*{_PLACE} )?[xyz]( ?{_PLACE}|[cmw]|wc)?|({_PLACE}|axis|{_EMBEDDING}) ([xyz]|\d+))"
    + _UNIT
)
_ON_A_MAP = re.compile(r"\b(lat|lon|lng|long|easting|northing)\b|(lat|long)itude?\b")


def find_column(table: Table, wanted: str) -> int | None:
    """The column with this name, in any letter case, or else with this number, counted from 1."""
    wanted = wanted.strip()
    for same in (str, str.casefold):
        found = [at for at, n in enumerate(table.names or []) if same(n.strip()) == same(wanted)]
        if len(found) > 1:
            numbers = " and ".join(str(at + 1) for at in found)
            raise ValueError(f"columns {numbers} are each named {wanted!r}; give its number")
        if found:
            return found[0]
    return int(wanted) - 1 if wanted.isdecimal() and 0 < int(wanted) <= len(table.sample) else None


def require_column(table: Table, wanted: str, flag: str, what: str = "column") -> int:
    if (column := find_column(table, wanted)) is None:
        raise ValueError(f"{flag}: there is no {what} {wanted!r}; {_list_columns(table)}")
    return column


def select_columns(table: Table, wanted: str, taken: Container[object]) -> list[int]:
    """The columns in a list of names, numbers, ranges and patterns, which pass over `taken`."""
    if find_column(table, wanted) is None:
        if "," in wanted:
            return [at for item in wanted.split(",") for at in select_columns(table, item, taken)]
        if span := re.fullmatch(r"(\d+)-(\d+)", wanted := wanted.strip()):
            if not 1 <= int(span[1]) <= int(span[2]) <= len(table.sample):
                raise ValueError(f"--columns: {wanted} is not within 1-{len(table.sample)}")
            return list(range(int(span[1]) - 1, int(span[2])))
        pattern = wanted.replace("[", "[[]")  # brackets hold units, as in "* [nm]"
        names = [(at, name) for at, name in enumerate(table.names or []) if at not in taken]
        for same in (str, str.casefold):
            if found := [at for at, name in names if fnmatchcase(same(name), same(pattern))]:
                return found
    return [require_column(table, wanted, "--columns")]


def filled_columns(table: Table) -> list[int]:
    """All the columns but those with no name and nothing in them."""
    return [at for at, c in enumerate(table.sample) if any(c) or (table.names and table.names[at])]


def key_columns(table: Table, among: Sequence[int], is_spare: bool = False) -> list[int]:
    """The columns that may name the rows, likeliest first. `is_spare` says none is a feature."""
    cells = table.sample
    distinct = [at for at in among if is_discrete(cells[at]) and not repeats(cells[at])]
    ids = [at for at in distinct if _is_named_as_id(table, at)]
    texts = [at for at in distinct if not is_numeric(cells[at]) and "\0" not in cells[at][0]]
    numeric = [at for at in distinct if is_numeric(cells[at])]
    unique = [at for at in numeric if len(set(cells[at])) == len(cells[at]) >= 20]
    numbers = [at for at in unique if is_spare or (at == 0 and not all(map(is_discrete, cells)))]
    return list(dict.fromkeys(ids + texts + numbers))


def label_columns(table: Table, among: Sequence[int]) -> list[int]:
    """The columns named as labels are or, with no header, that repeat whole numbers or text."""
    if table.names:
        found = [at for at in among if is_label_name(table.names[at])]
        return [at for at in found if "topic" not in table.names[at].lower()] or found
    return _repeating_columns(table, among)


def _repeating_columns(table: Table, among: Sequence[int]) -> list[int]:
    found = [at for at in among if repeats(table.sample[at])]
    # Labels usually come last, and with many clusters their first rows need not repeat.
    return sorted({*found, among[-1]}) if found and is_discrete(table.sample[among[-1]]) else found


def find_label_column(table: Table, among: Sequence[int]) -> int:
    found = label_columns(table, among)
    if len(found) == 1 and (table.names or found[0] in (among[0], among[-1])):
        return found[0]
    cause = f"no other column plainly holds the labels ({_list_columns(table)})"
    if len(found) > 1:
        cause = f"{table.describe(found[-2])} or {table.describe(found[-1])} may hold the labels"
    raise ValueError(f"{cause}; give their column or file with --labels")


def default_features(table: Table, free: list[int], takes_booleans: bool) -> list[int]:
    """The `free` columns, unless the name or first cells of one show that it is no feature."""
    cells = table.sample
    if sum(any(map(is_vector, cells[at][:30])) for at in free) == 1:  # ids and text are expected
        free = [at for at in free if is_numeric(cells[at]) and not _is_named_as_id(table, at)]
    for at in free:
        if not is_numeric(cells[at]):
            text = next(filter(None, cells[at]), "")[:40]
            _refuse(table, free, at, f"holds text ({text!r})" if text else "is empty")
        if next(filter(is_feature, cells[at])).lower() in BOOLEANS:
            if not takes_booleans:
                _refuse(table, free, at, "holds true and false")
        elif at == 0 and table.names and not table.names[0]:
            _refuse(table, free, at, "has no name, like the row index of pandas and R")
        elif _is_named_as_id(table, at) and is_discrete(cells[at]):
            _refuse(table, free, at, "looks like an id")
        elif _MORE_LABELS.search(words(table.name(at))) and is_discrete(cells[at]):
            _refuse(table, free, at, "looks like more labels")
    is_titled = table.may_be_title and len(free) == len(cells) and not _coordinates(table, free)
    lacks_names = len(free) > 1 and (not table.names or is_titled)
    if lacks_names and (found := _repeating_columns(table, free)) in (free[:1], free[-1:]):
        _refuse(table, free, found[0], "looks like labels")
    for at in set(free).difference(_coordinates(table, free) or free):
        _refuse(table, free, at, "is not one of the coordinates")
    return free


def check_by_values(
    table: Table, used: list[int], X: np.ndarray, labels: np.ndarray | None
) -> None:
    """Refuse a feature of whole numbers that counts the rows or repeats the labels."""
    whole = [at for at, column in enumerate(used) if is_discrete(table.sample[column])]
    among_fractions = len(whole) < len(used)
    grouping = pd.factorize(labels)[0] if whole and among_fractions and labels is not None else None
    for at in whole if len(X) >= 5 and len(used) == X.shape[1] > 1 else []:
        values = X[:, at].astype(float)
        leads = among_fractions and len(X) >= 20 and (used[at] == 0 or (np.diff(values) > 0).all())
        if (leads or np.ptp(values) == len(X) - 1) and pd.Index(values).is_unique:
            _refuse(table, used, used[at], "looks like a row index or an id")
        if grouping is not None and grouping.any() and (pd.factorize(values)[0] == grouping).all():
            _refuse(table, used, used[at], "repeats the labels")


def latitude_first(table: Table, features: list[int], doubts_x_y: bool) -> list[int]:
    """The two columns in the order that haversine takes, if their names show it."""
    first, last = table.name(features[0]).lower(), table.name(features[-1]).lower()
    east = [len(re.findall("lon|lng|east", n)) - n.count("lat") for n in (first, last)]
    if east[0] > east[1]:
        return features[::-1]
    is_x_then_y = first.count("x") > last.count("x") and last.count("y") > first.count("y")
    if doubts_x_y and is_x_then_y and east[0] == east[1]:
        raise ValueError("x is usually longitude; give latitude, then longitude, with --columns")
    return features


def _is_named_as_id(table: Table, column: int) -> bool:
    is_index = column == 0 and table.names is not None and table.names[0] in ("", "#")
    return (
        is_index or column in table.index_columns or bool(_ID.fullmatch(words(table.name(column))))
    )


def _coordinates(table: Table, among: Sequence[int]) -> list[int]:
    """The largest set of columns that are plainly coordinates in one space, if there is one."""
    spaces = defaultdict(list)
    for at in among:
        name = words(re.sub(r"[(\[].*[)\]]", "", table.name(at)))
        if is_vector(table.sample[at][0]):
            return [at]
        if _AXIS.fullmatch(name):  # the names of one space differ in the axis alone
            spaces[re.sub(r"\b[xyz]|\d+", "", name)].append(at)
        elif _ON_A_MAP.search(name):
            spaces["map"].append(at)
    return max((space for space in spaces.values() if len(space) > 1), key=len, default=[])


def _list_columns(table: Table) -> str:
    shown = [repr(table.name(at)[:30]) for at in range(len(table.sample))]
    return f"the columns are {', '.join(shown[:12])}{', ...' * (len(shown) > 12)}"


def _refuse(table: Table, features: Sequence[int], column: int, why: str) -> NoReturn:
    found = _coordinates(table, features)
    offer = ",".join(str(at + 1) if "," in table.name(at) else table.name(at) for at in found)
    if len(found) > 6 and found[-1] - found[0] < len(found):
        offer = f"{found[0] + 1}-{found[-1] + 1}"
    advice = f"name the features with --columns {offer and shlex.quote(offer)}"
    raise ValueError(f"{table.describe(column)} {why}; {advice.strip()}")
