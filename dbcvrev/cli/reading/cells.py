"""What a cell's text or a column's name looks like."""

import re
import unicodedata
from collections.abc import Sequence

MISSING = ("", "NA", "N/A", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None", "?")
BOOLEANS = {"true": True, "false": False}
GROUPED = r"[+-]?[1-9]\d{{0,2}}([{}]\d{{3}})+"  # a whole number, given the mark of thousands
VECTOR = re.compile(r"\[(?:[-+\d\s.,eE]|nan)++\]")

_MISSING = frozenset(map(str.lower, MISSING))
_NUMBER = re.compile(
    r"[-+\u2212]?(?:(?:\d++(?:\.\d*+|,\d++)?|[.,]\d++)(?:[eE][-+\u2212]?\d++)?"
    r"|\d{1,3}(?:(?:,\d{3})++(?:\.\d*+)?|(?:\.\d{3})++(?:,\d++)?"  # with thousands grouped
    r"|(?:[\xa0\u202f']\d{3})++(?:[.,]\d++)?))",
    re.ASCII,
)
_WHOLE = re.compile(r"[+-]?\d+([.,]0*)?|[+-]?\d(\.\d+)?[eE]\+?\d\d?", re.ASCII)
_LABEL_NAME = re.compile(
    r"((cluster|class|pred|predicted) )?(label|cluster|class|topic)(s|es)?( id)?"
    r"|pred(iction|icted)?"
)


def is_missing(cell: str) -> bool:
    """Whether `cell` is empty, a word for no value, or a spreadsheet's error such as #REF!."""
    return cell.lower() in _MISSING or re.fullmatch(r"#[A-Z/0]+[!?]", cell) is not None


def is_number(cell: str) -> bool:
    """Whether `cell` is a number under either decimal mark."""
    return _NUMBER.fullmatch(cell) is not None


def is_feature(cell: str) -> bool:
    return is_number(cell) or cell.lower() in BOOLEANS or VECTOR.fullmatch(cell) is not None


def is_numeric(column: Sequence[str]) -> bool:
    """Whether most of the cells that hold anything could be features."""
    count = 2 * sum(map(is_feature, column))
    return count > len(column) or count > sum(not is_missing(cell) for cell in column)


def is_discrete(column: Sequence[str]) -> bool:
    """Whether no cell is a vector or a number with a fraction."""
    numbers = filter(is_number, column)
    return not VECTOR.fullmatch(column[0]) and all(whole(cell) is not None for cell in numbers)


def repeats(column: Sequence[str]) -> bool:
    return 2 * len(set(column)) <= len(column)


def whole(cell: str) -> int | None:
    """The integer that `cell` spells, as in 3, 3.0 or 3.000e+00, if any."""
    if len(cell) > 40 or not _WHOLE.fullmatch(cell := cell.replace("\N{MINUS SIGN}", "-")):
        return None
    if "e" in cell.lower():
        return int(float(cell)) if float(cell).is_integer() else None
    return int(re.split("[.,]", cell)[0])


def spelling(cell: str) -> str:
    """One spelling for what looks the same: 1 and 1.0, and kinds of space, accent and minus."""
    text = " ".join(unicodedata.normalize("NFC", cell).replace("\N{MINUS SIGN}", "-").split())
    if len(text) > 2 and text[0] == text[-1] in "'\"":  # quotes that the parser took for text
        text = text[1:-1]
    number = whole(text)
    return text if number is None or re.match(r"[+-]?0\d", text) else str(number)


def words(name: str) -> list[str]:
    """A column's name in lower-case words: ClusterID and cluster_id give the same."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def is_label_name(name: str) -> bool:
    return _LABEL_NAME.fullmatch(" ".join(words(name))) is not None


def find_notation(columns: Sequence[Sequence[str]], separator: str) -> tuple[str, bool]:
    """The decimal mark of `columns`, and whether the other mark groups thousands."""
    if separator != ";" and not any("," in "".join(column) for column in columns):
        return ".", False
    numbers = [list(filter(is_number, column)) for column in columns]
    marked = {mark: [c for column in numbers for c in column if mark in c] for mark in ".,"}
    if both := next((cell for cell in marked[","] if "." in cell), None):
        return max(marked, key=both.rindex), True
    mark = max(marked, key=lambda mark: len(marked[mark]))
    # Points group thousands only where commas are decimal, and such files have semicolons.
    beside_integers = any(len({"." in cell for cell in column}) == 2 for column in numbers)
    may_group = mark == "," or (separator == ";" and beside_integers)
    if may_group and all(re.fullmatch(GROUPED.format(mark), cell) for cell in marked[mark]):
        raise ValueError(
            f"in numbers such as {marked[mark][0]!r}, {mark!r} may mark decimals or thousands; "
            "say which with --decimal comma or --decimal point"
        )
    return mark, False
