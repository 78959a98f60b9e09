"""A column of labels as the library takes them."""

import re
import shlex
import unicodedata
from collections.abc import Sequence
from typing import NoReturn

import numpy as np

from ..._input.noise import is_negative, looks_like_noise
from .cells import MISSING, is_number, is_vector, whole
from .table import Table

_SUMMARY_ROWS = {"total", "totals", "grand total", "sum", "mean", "average"}


def spelling(cell: str) -> str:
    """One spelling for what looks the same: 1 and 1.0, and kinds of space, accent and minus."""
    text = " ".join(unicodedata.normalize("NFC", cell).replace("\N{MINUS SIGN}", "-").split())
    text = re.sub(r"""^(['"])(.+)\1$""", r"\2", text)  # quotes that the parser took for text
    number = whole(text)
    return text if number is None or re.match(r"[+-]?0\d", text) else str(number)


def parse_labels(
    table: Table, column: int, noise: Sequence[str], as_typed: bool, is_truth: bool
) -> np.ndarray:
    """Whole numbers if all the labels are, else text. `noise` holds the noise labels given.

    A true class that is missing, and not named as noise, is None.
    """
    if is_vector(table.sample[column][0]):
        table.refuse_cell(0, column, "this is no label; choose the column with --labels")
    codes, texts = table.texts(column)

    def refuse(code: int, problem: str) -> NoReturn:
        advice = "; --text-labels takes every label as typed" * bool(texts[code])
        table.refuse_cell(int((codes == code).argmax()), column, problem + advice)

    unknown = {""} if as_typed else set(MISSING)
    if is_truth and (unknown := unknown.intersection(texts).difference(noise)):
        known = [
            None if text in unknown else text if as_typed else spelling(text) for text in texts
        ]
        return np.array(known, object)[codes]
    if "" in texts and "" not in noise:
        refuse(texts.index(""), "the cell is empty; if that means noise, pass --noise-label ''")
    if as_typed:
        return np.array(texts, object)[codes]
    texts = list(map(spelling, texts))
    numbers, counts = list(map(whole, texts)), np.bincount(codes)
    words = [at for at, text in enumerate(texts) if numbers[at] is None and text not in noise]
    # A noise label that names no row may be a slip, so it settles no doubt.
    is_settled = is_truth or any(label in texts or is_negative(label) for label in noise)
    for at in words:
        text = texts[at]
        is_missing = text in MISSING or re.fullmatch(r"(?i:na|nan|null|none)|#[A-Z/0]+[!?]", text)
        if is_missing or (looks_like_noise(text) and not is_settled):
            refuse(at, f"if the label {text!r} means noise, pass --noise-label {shlex.quote(text)}")
        if is_number(text):
            refuse(at, f"the label {text!r} is not a whole number; is --labels right?")
        if text.lower() in _SUMMARY_ROWS and counts[at] == 1 and codes[-1] == at:
            refuse(at, f"{text!r} looks like a summary row, for --skip-footer")
    spelled: dict[int | str, str] = {label.casefold(): label for label in noise}
    for at, (text, number) in enumerate(zip(texts, numbers, strict=True)):
        if (
            other := spelled.setdefault(text.casefold() if number is None else number, text)
        ) != text:
            refuse(at, f"{text!r} and {other!r} may be one label or two")
    if words and len(words) < len(texts) - len(noise) - 1 and counts[words].max() == 1:
        refuse(words[0], f"{texts[words[0]]!r} stands alone among numbers")
    is_int64 = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text) for text in texts)
    return (np.array(numbers, np.int64) if is_int64 else np.array(texts, object))[codes]
