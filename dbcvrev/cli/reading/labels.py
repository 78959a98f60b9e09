"""A column of labels as the library takes them."""

import shlex
from collections.abc import Sequence
from typing import NoReturn

import numpy as np
import pandas as pd

from ..._input.noise import is_negative, looks_like_noise
from .cells import VECTOR, is_missing, is_number, spelling, whole
from .table import Table, as_text

_AS_TYPED = "--text-labels takes every label as typed"
_SUMMARY_ROWS = {"total", "totals", "grand total", "sum", "mean", "average"}


def parse_labels(
    table: Table, column: int, noise: Sequence[str], as_typed: bool, is_truth: bool = False
) -> np.ndarray:
    """Whole numbers if all the labels are, else text. `noise` holds the noise labels given."""
    if VECTOR.fullmatch(table.sample[column][0]):
        table.refuse_cell(0, column, "this is no label; choose the column with --labels")
    codes, distinct = pd.factorize(table.frame.iloc[:, column], use_na_sentinel=False)
    texts = [as_text(value).strip() for value in distinct.tolist()]

    def refuse(code: int, problem: str) -> NoReturn:
        table.refuse_cell(int((codes == code).argmax()), column, problem)

    if "" in texts and "" not in noise:
        refuse(texts.index(""), "the cell is empty; if that means noise, pass --noise-label ''")
    if as_typed:
        return np.array(texts, object)[codes]

    texts = list(map(spelling, texts))
    # A noise label that names no row may be a slip, so it settles no doubt.
    is_settled = is_truth or any(label in texts or is_negative(label) for label in noise)
    spelled: dict[int | str, str] = {label.casefold(): label for label in noise}
    numbers = list(map(whole, texts))
    for code, (text, number) in enumerate(zip(texts, numbers, strict=True)):
        if number is None and text not in noise:
            if is_missing(text) or (looks_like_noise(text) and not is_settled):
                flag = f"--noise-label {shlex.quote(text)}"
                refuse(code, f"if the label {text!r} means noise, pass {flag}; {_AS_TYPED}")
            if is_number(text):
                advice = f"choose the column with --labels; {_AS_TYPED}"
                refuse(code, f"the label {text!r} is not a whole number; {advice}")
        other = spelled.setdefault(text.casefold() if number is None else number, text)
        if other != text:
            refuse(code, f"{text!r} and {other!r} may be one label or two; {_AS_TYPED}")
    counts, words = np.bincount(codes), [at for at, n in enumerate(numbers) if n is None]
    last = codes[-1]
    if texts[last].lower() in _SUMMARY_ROWS and counts[last] == 1:
        refuse(last, f"{texts[last]!r} looks like a summary row; see --skip-footer, or {_AS_TYPED}")
    words = [at for at in words if texts[at] not in noise]
    if words and len(words) < len(texts) - len(noise) - 1 and counts[words].max() == 1:
        refuse(words[0], f"{texts[words[0]]!r} stands alone among numbers; {_AS_TYPED}")
    if all(
        n is not None and str(n) == t and abs(n) < 2**63
        for n, t in zip(numbers, texts, strict=True)
    ):
        return np.array(numbers, np.int64)[codes]
    return np.array(texts, object)[codes]
