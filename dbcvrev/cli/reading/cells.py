"""What one cell's text looks like, and which decimal mark a set of cells uses."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none"})

_NUMBER = re.compile(
    r"[+-]?(?:(?:\d++(?:\.\d*+|,\d++)?|[.,]\d++)(?:[eE][+-]?\d++)?"
    r"|\d{1,3}(?:(?:,\d{3})++(?:\.\d*+)?|(?:\.\d{3})++(?:,\d++)?))",  # with thousands grouped
    re.ASCII,
)
_WHOLE = re.compile(r"[+-]?\d+([.,]0*)?|[+-]?\d\.\d+[eE]\+?\d\d?", re.ASCII)
_LABEL_NAME = re.compile(
    r"((cluster|class|pred|predicted) )?(label|cluster|class)(s|es)?( id)?|pred(iction|icted)?"
)


class Notation(NamedTuple):
    decimal_mark: str
    groups_thousands: bool  # with the other mark


def is_missing(cell: str) -> bool:
    """Whether `cell` is empty, a word for no value, or a spreadsheet's error such as #REF!."""
    return cell.lower() in _MISSING or (cell.startswith("#") and cell.endswith(("!", "?")))


def is_number(cell: str) -> bool:
    """Whether `cell` is a number under either decimal mark."""
    return _NUMBER.fullmatch(cell) is not None


def is_numeric(column: Sequence[str]) -> bool:
    """Whether most of the cells that hold anything are numbers."""
    numbers = sum(map(bool, map(_NUMBER.fullmatch, column)))
    if 2 * numbers > len(column):
        return True
    return 2 * numbers > sum(not is_missing(cell) for cell in column)


def whole_number(cell: str) -> int | None:
    """The integer that `cell` spells, as in 3, 3.0 or 3.000e+00, if any."""
    if len(cell) > 40 or not _WHOLE.fullmatch(cell):
        return None
    if "e" in cell.lower():
        return int(float(cell)) if float(cell).is_integer() else None
    return int(re.split("[.,]", cell)[0])


def words(name: str) -> list[str]:
    """A column's name in lower-case words: ClusterID and cluster_id give the same."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def is_label_name(name: str) -> bool:
    return _LABEL_NAME.fullmatch(" ".join(words(name))) is not None


def grouped_pattern(mark: str) -> str:
    """The pattern of a whole number that has `mark` between its thousands."""
    return rf"[+-]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+"


def find_notation(columns: Sequence[Sequence[str]], separator: str) -> Notation:
    """How the numbers in `columns` are written; a ValueError if it could be either way."""
    if separator != ";" and not any("," in "".join(column) for column in columns):
        return Notation(".", False)
    marked: dict[str, list[str]] = {".": [], ",": []}
    points_beside_integers = False
    for column in columns:
        numbers = list(filter(is_number, column))
        for mark, found in marked.items():
            found += [cell for cell in numbers if mark in cell]
        points_beside_integers |= 0 < sum("." in cell for cell in numbers) < len(numbers)
    if both := next((cell for cell in marked[","] if "." in cell), None):
        return Notation(max(marked, key=both.rindex), True)
    mark = "," if len(marked[","]) > len(marked["."]) else "."
    # Points group thousands only where commas are decimal, and such files have semicolons.
    may_group = mark == "," or (separator == ";" and points_beside_integers)
    if may_group and all(map(re.compile(grouped_pattern(mark)).fullmatch, marked[mark])):
        raise ValueError(
            f"in numbers such as {marked[mark][0]!r}, {mark!r} may mark decimals or thousands; "
            "say which with --decimal comma or --decimal point"
        )
    return Notation(mark, False)
