"""What a cell's text or a column's name looks like."""

import re
from collections.abc import Sequence

MISSING = ("", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None", "?")
BOOLEANS = {"true": True, "false": False}
GROUPED = r"[+-]?[1-9]\d{{0,2}}([{}]\d{{3}})+"  # a whole number, given the mark of thousands

# A number under either decimal mark, and a whole one such as 3, 3.0 or 3.000e+00.
is_number = re.compile(
    r"[-+\u2212]?(\d{1,3}([.,'\xa0\u202f]\d{3})+|\d*+)([.,]\d*+)?(?<=[\d.])([eE][-+]?\d+)?(?<!^\.)"
).fullmatch
_is_whole = re.compile(r"[+-]?\d{1,40}([.,]0*)?|[+-]?\d(\.\d+)?[eE]\+?\d\d?").fullmatch
is_vector = re.compile(r"\[(?:[-+\d\s.,eE]|nan)++\]").fullmatch
_LABEL = r"((cluster|class|pred|predicted) )?(label|cluster|class|topic)(s|es)?( id)?"


def is_feature(cell: str) -> bool:
    return bool(is_number(cell) or cell.lower() in BOOLEANS or is_vector(cell))


def is_value(cell: str) -> bool:
    return is_feature(cell) or cell in MISSING or cell.lower().lstrip("+-") in ("inf", "infinity")


def whole(cell: str) -> int | None:
    """The integer that `cell` spells, if any."""
    if not _is_whole(cell):
        return None
    if "e" in cell.lower():
        return int(float(cell)) if float(cell).is_integer() else None
    return int(re.split("[.,]", cell)[0])


def is_numeric(column: Sequence[str]) -> bool:
    """Whether most of the cells that hold anything could be features."""
    return 2 * sum(map(is_feature, column)) > sum(cell not in MISSING for cell in column)


def is_discrete(column: Sequence[str]) -> bool:
    """Whether no cell is a vector or a number with a fraction."""
    numbers = filter(is_number, column)
    return not is_vector(column[0]) and all(whole(cell) is not None for cell in numbers)


def repeats(column: Sequence[str]) -> bool:
    """Whether a column repeats whole numbers or text, as labels do."""
    return 2 * len(set(column)) <= len(column) and is_discrete(column)


def words(name: str) -> str:
    """A column's name in lower-case words: ClusterID and cluster_id give "cluster id"."""
    return " ".join(re.findall(r"[^\W\d_]+|\d+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def is_label_name(name: str) -> bool:
    return re.fullmatch(f"{_LABEL}|pred(iction|icted)?", words(name)) is not None


def find_decimal(columns: Sequence[Sequence[str]], separator: str) -> str:
    """The decimal mark of `columns`, unless it could as well group thousands."""
    numbers = [list(filter(is_number, column)) for column in columns]
    marked = {mark: [c for column in numbers for c in column if mark in c] for mark in ".,"}
    if both := next((cell for cell in marked[","] if "." in cell), None):
        return max(marked, key=both.rindex)
    mark = max(marked, key=lambda mark: len(marked[mark]))
    # Points group thousands only where commas are decimal, and such files have semicolons.
    beside_integers = any(len({"." in cell for cell in column}) == 2 for column in numbers)
    may_group = mark == "," or (separator == ";" and beside_integers)
    if may_group and all(re.fullmatch(GROUPED.format(mark), cell) for cell in marked[mark]):
        raise ValueError(
            f"in numbers such as {marked[mark][0]!r}, {mark!r} may mark decimals or thousands; "
            "say which with --decimal comma or --decimal point"
        )
    return mark
