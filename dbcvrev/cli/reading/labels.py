"""A column of labels as the library takes them."""

import unicodedata
from typing import NoReturn

import numpy as np

from ..._input.labels import encode
from .cells import is_missing, is_number, whole_number
from .table import Table

_AS_TYPED = "--text-labels takes every label as typed"
_SUMMARY_ROWS = {"total", "totals", "grand total", "sum", "mean", "average"}


def parse_labels(
    table: Table, column: int, cells: np.ndarray, noise: str | None, as_typed: bool
) -> np.ndarray:
    """Whole numbers if all the labels are, else text. `noise` is the noise label, if given."""
    if cells.dtype.kind in "iu":
        return cells
    if cells.dtype.kind == "f" and (cells == np.rint(cells.astype(float).clip(-1e15, 1e15))).all():
        return cells.astype(np.int64)
    distinct, codes = encode(cells if cells.dtype == object else cells.astype(str), "labels")
    texts = [text.strip() for text in distinct.tolist()]

    def refuse(code: int, problem: str) -> NoReturn:
        table.refuse_cell(int((codes == code).argmax()), column, problem)

    if "" in texts and noise != "":
        refuse(texts.index(""), "the cell is empty; if that means noise, pass --noise-label ''")
    if as_typed:
        return np.array(texts, object)[codes]

    texts = list(map(_normalise, texts))
    numbers = [whole_number(text) for text in texts]
    # 1 and 1.0 are one label, but 01 may be another.
    values = [
        text if number is None or _is_padded(text) else number
        for text, number in zip(texts, numbers, strict=True)
    ]
    spelling: dict[int | str, int | str] = {noise.casefold(): noise} if noise else {}
    if noise != "-1" and noise not in set(map(str, values)):
        noise = None  # it names no row, so it settles no doubt
    for code, (text, number, value) in enumerate(zip(texts, numbers, values, strict=True)):
        if number is None and text != noise and (doubt := _doubt(text, noise)):
            refuse(code, f"{doubt}; {_AS_TYPED}")
        other = spelling.setdefault(text.casefold() if number is None else number, value)
        if other != value:
            refuse(code, f"{text!r} and {str(other)!r} may be one label or two; {_AS_TYPED}")
    last = codes[-1]
    if texts[last].lower() in _SUMMARY_ROWS and np.count_nonzero(codes == last) == 1:
        refuse(last, f"{texts[last]!r} looks like a summary row; remove it, or {_AS_TYPED}")
    if all(isinstance(value, int) and abs(value) < 2**63 for value in values):
        return np.array(values, np.int64)[codes]
    return np.array(list(map(str, values)), object)[codes]


def spell_as_label(text: str) -> str:
    """`text` as `parse_labels` would spell it, so that --noise-label finds its rows."""
    text = _normalise(text)
    number = whole_number(text)
    return text if number is None or _is_padded(text) else str(number)


def _normalise(text: str) -> str:
    """One spelling for what looks the same, such as the kinds of space, accent and minus."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\N{MINUS SIGN}", "-").split())


def _is_padded(number: str) -> bool:
    digits = number.lstrip("+-")
    return digits.startswith("0") and digits[1:2].isdigit()


def _doubt(text: str, noise: str | None) -> str | None:
    """Why `text` may not be the name of a cluster."""
    if is_missing(text):
        return f"the label {text!r} looks missing; if it means noise, pass --noise-label {text}"
    if noise is None and text.lower() in {"noise", "outlier", "outliers"}:
        return f"if the label {text!r} means noise, pass --noise-label {text}"
    if is_number(text):
        return f"the label {text!r} is not a whole number; choose the column with --labels"
    return None
