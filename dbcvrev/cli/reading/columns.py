"""Which columns are labels, which name the rows, and which are features."""

import re
import shlex
from collections import defaultdict
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NoReturn

import numpy as np

from .cells import (
    BOOLEANS,
    VECTOR,
    is_discrete,
    is_feature,
    is_label_name,
    is_numeric,
    repeats,
    words,
)
from .table import Table

_ID_NAME = re.compile(
    r".*\b(ids?|uu?id|idx|rowid|rownames|unnamed|barcodes?)\b.*|index( level \d+)?|level 0|key"
    r"|(row|object|sample|record) (number|no|index)"
)
_LABEL_WORDS = {
    *("label", "labels", "cluster", "clusters", "class", "classes", "group", "category", "topic"),
    *("truth", "true", "target", "species", "pred", "predicted", "prediction"),
    *("kmeans", "dbscan", "hdbscan", "leiden", "louvain"),
}
_PLACE = r"(pos|position|coord|coordinate|location|loc|cent(roid|er|re)|point|global|spatial|cell)"
_AXIS = r"([xyz]|\d)"
_UNIT = r"( ?([nuµμmck]?m|px|pix(els?)?|microns?))?"
_EMBEDDING = r"(x )?(umap|t ?sne|pca?|pacmap|phate|mds|dim|component|emb|embedding)"
# Each matches the names of one set of coordinates, which differ in the axis alone.
_COORDINATE = re.compile(
    rf"({_PLACE} )?[xyz]( ?{_PLACE})?{_UNIT}|({_PLACE}|{_EMBEDDING}) ({_AXIS}|\d+){_UNIT}"
)
_LATITUDE, _LONGITUDE = {"lat", "latitude"}, {"lon", "long", "lng", "longitude"}


def find_column(table: Table, wanted: str) -> int | None:
    """The column with this name, in any letter case, or else with this number, counted from 1."""
    for same in (str, str.casefold):
        key = same(wanted.strip())
        found = [at for at, name in enumerate(table.names or []) if same(name.strip()) == key]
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


def select_columns(table: Table, lists: Sequence[str], taken: Sequence[int | None]) -> list[int]:
    """The columns in `lists` of names, numbers, ranges and patterns, which pass over `taken`."""
    selected: list[int] = []
    for text in lists:
        for item in [text] if find_column(table, text) is not None else text.split(","):
            selected += _expand(table, item.strip(), {*taken, *table.index_columns})
    if len(set(selected)) < len(selected):
        raise ValueError("--columns names a column twice")
    return selected


def _expand(table: Table, item: str, taken: set[int | None]) -> list[int]:
    if find_column(table, item) is None:
        if span := re.fullmatch(r"(\d+)-(\d+)", item):
            if not 1 <= int(span[1]) <= int(span[2]) <= len(table.sample):
                raise ValueError(f"--columns: {item} is not within 1-{len(table.sample)}")
            return list(range(int(span[1]) - 1, int(span[2])))
        pattern = item.replace("[", "[[]")  # brackets hold units, as in "* [nm]"
        names = [(at, name) for at, name in enumerate(table.names or []) if at not in taken]
        for same in (str, str.casefold):
            if found := [at for at, name in names if fnmatchcase(same(name), same(pattern))]:
                return found
    return [require_column(table, item, "--columns")]


def filled_columns(table: Table) -> list[int]:
    """All the columns but those with no name and nothing in them."""
    names = table.names or [""] * len(table.sample)
    return [at for at, cells in enumerate(table.sample) if names[at] or any(cells)]


def is_named_as_id(table: Table, column: int) -> bool:
    name = table.names[column] if table.names else None
    is_index = column in table.index_columns or (column == 0 and name in ("", "#"))
    return is_index or _ID_NAME.fullmatch(" ".join(words(name or ""))) is not None


def key_columns(table: Table, among: Sequence[int], is_spare: bool = False) -> list[int]:
    """The columns that may name the rows, likeliest first. `is_spare` says none is a feature."""
    cells = table.sample
    distinct = [at for at in among if is_discrete(cells[at]) and not repeats(cells[at])]
    ids = [at for at in distinct if is_named_as_id(table, at)]
    texts = [at for at in distinct if not is_numeric(cells[at])]
    has_fractions = not all(map(is_discrete, cells))
    unique = [at for at in distinct if len(set(cells[at])) == len(cells[at]) >= 20]
    numbers = [at for at in unique if is_spare or (at == 0 and has_fractions)]
    return list(dict.fromkeys(ids + texts + numbers))


def label_columns(table: Table, among: Sequence[int]) -> list[int]:
    """The columns named as labels are or, with no header, that repeat whole numbers or text."""
    if not table.names:
        return _labels_by_values(table, among)
    found = [at for at in among if is_label_name(table.names[at])]
    return [at for at in found if "topic" not in table.names[at].lower()] or found


def _labels_by_values(table: Table, among: Sequence[int]) -> list[int]:
    discrete = [at for at in among if is_discrete(table.sample[at])]
    found = [at for at in discrete if repeats(table.sample[at])]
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


def settle_header(table: Table, wanted: Sequence[str]) -> None:
    """A comment or a line of words may be a title: see if the flags or the cells bear it out."""
    asked = [item.strip().casefold() for text in wanted for item in text.split(",")]
    if any(fnmatchcase(name.casefold(), item) for name in table.names or [] for item in asked):
        return
    filled = filled_columns(table)
    named, valued = set(label_columns(table, filled)), set(_labels_by_values(table, filled))
    ends = {filled[0], filled[-1]}
    has_rival = any(repeats(table.sample[at]) for at in ends & valued - named)
    fits = bool(named & valued) or (filled[-1] in named and is_discrete(table.sample[filled[-1]]))
    is_in_doubt = has_rival == fits if table.header_is_comment else has_rival and not fits
    if named and is_in_doubt:
        raise ValueError(
            "the line above the rows may be a header or a title; "
            "say which with --header, or with --skip and --no-header"
        )
    if has_rival and table.header_is_comment:
        table.names = None


def default_features(table: Table, free: list[int], takes_booleans: bool) -> list[int]:
    """The `free` columns, unless the name or first cells of one show that it is no feature."""
    vectors = [at for at in free if any(map(VECTOR.fullmatch, table.sample[at][:30]))]
    if len(vectors) == 1:  # beside which ids and text are to be expected
        free = [at for at in free if is_numeric(table.sample[at]) and not is_named_as_id(table, at)]
    for column in free:
        cells, name = table.sample[column], table.names[column] if table.names else None
        if column == 0 and name in ("", "#"):
            _refuse(table, free, column, "has no name, like the row index of pandas and R")
        if not is_numeric(cells) and sum(map(is_feature, cells)) * 10 < len(cells):
            text = next((cell for cell in cells if cell and not is_feature(cell)), None)
            _refuse(table, free, column, f"holds text ({text[:40]!r})" if text else "is empty")
        if next(filter(is_feature, cells), "").lower() in BOOLEANS:
            if not takes_booleans:
                _refuse(table, free, column, "holds true and false")
        elif _LABEL_WORDS.intersection(words(name or "")) and is_discrete(cells):
            _refuse(table, free, column, "looks like more labels")
        elif is_named_as_id(table, column) and is_discrete(cells):
            _refuse(table, free, column, "looks like an id")
    if not table.names and len(free) > 1 and label_columns(table, free) in (free[:1], free[-1:]):
        _refuse(table, free, label_columns(table, free)[0], "looks like labels")
    if coordinates := _coordinates(table, free):
        for column in set(free).difference(coordinates):
            _refuse(table, free, column, "is not one of the coordinates")
    return free


def check_by_values(
    table: Table, features: list[int], X: np.ndarray, labels: np.ndarray | None
) -> None:
    """Refuse a column of whole numbers that counts the rows or repeats the labels."""
    whole = [at for at, column in enumerate(features) if is_discrete(table.sample[column])]
    among_fractions = len(whole) < len(features)
    stands_out = among_fractions and len(X) >= 20
    for at in whole if len(X) >= 5 and len(features) == X.shape[1] > 1 else []:
        values = X[:, at]
        spans_rows = float(values.max()) - float(values.min()) == len(X) - 1
        is_placed_like_id = spans_rows or (stands_out and features[at] == 0)
        rises = stands_out and (values[1:] > values[:-1]).all()
        if rises or (is_placed_like_id and len(np.unique(values)) == len(X)):
            _refuse(table, features, features[at], "looks like a row index or an id")
        if labels is not None and among_fractions and _is_renaming(values, labels):
            _refuse(table, features, features[at], "repeats the labels")


def latitude_first(table: Table, features: list[int], doubts_x_y: bool) -> list[int]:
    """The two columns in the order that haversine takes, if their names show it."""
    first, last = (set(words(table.name(at))) for at in (features[0], features[-1]))
    is_reversed = (first & _LONGITUDE or last & _LATITUDE) and not first & _LATITUDE
    if doubts_x_y and not is_reversed and "x" in first and "y" in last:
        raise ValueError(
            f"haversine takes latitude first, and {table.describe(features[0])} is usually "
            "longitude; give the order with --columns"
        )
    return features[::-1] if is_reversed else features


def _coordinates(table: Table, among: Sequence[int]) -> list[int]:
    """The largest set of columns that are plainly coordinates in one space, if there is one."""
    spaces = defaultdict(list)
    for at in among:
        name = table.names[at] if table.names else ""
        plain = " ".join(words(re.sub(r"[(\[].*[)\]]", "", name)))
        if VECTOR.fullmatch(table.sample[at][0]):
            return [at]
        if _COORDINATE.fullmatch(plain):
            spaces[re.sub(r"\b[xyz]|\d+", "", plain)].append(at)
        elif (_LATITUDE | _LONGITUDE).intersection(plain.split()):
            spaces["globe"].append(at)
    return max((space for space in spaces.values() if len(space) > 1), key=len, default=[])


def _is_renaming(values: np.ndarray, labels: np.ndarray) -> bool:
    for rows in (slice(1_000), slice(None)):  # the first rows nearly always settle it
        left, right = values[rows].tolist(), labels[rows].tolist()
        if not len(set(zip(left, right, strict=True))) == len(set(left)) == len(set(right)):
            return False
    return len(set(left)) > 1


def _list_columns(table: Table) -> str:
    count = len(table.sample)
    if not table.names:
        return f"with no header, the columns are 1 to {count}"
    shown = ", ".join(repr(name[:30]) for name in table.names[:12])
    return f"the columns are {shown}{', ...' if count > 12 else ''}"


def _refuse(table: Table, features: Sequence[int], column: int, why: str) -> NoReturn:
    found = _coordinates(table, features)
    offer = ",".join(str(at + 1) if "," in table.name(at) else table.name(at) for at in found)
    if len(found) > 6 and found[-1] - found[0] < len(found):
        offer = f"{found[0] + 1}-{found[-1] + 1}"
    advice = f"name the features with --columns {shlex.quote(offer) if offer else ''}"
    raise ValueError(f"{table.describe(column)} {why}; {advice.strip()}")
