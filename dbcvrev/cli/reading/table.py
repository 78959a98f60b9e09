"""What every format is read as, and how its columns become text or a matrix."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from ..._input.arrays import as_real_array
from .cells import BOOLEANS, GROUPED, MISSING, is_number, is_vector


@dataclass(frozen=True)
class Format:
    """What the user said about reading a file. None leaves it to be detected."""

    encoding: str = "utf-8"
    sep: str | None = None
    decimal: str | None = None
    header: bool | None = None
    skip: int | None = None
    skip_footer: int | None = None
    sheet: str | None = None
    n_threads: int = 1
    n_labels: int | None = None  # for a file of labels: how many it should hold


class Table:
    """Columns, known by their `names` and a `sample` of their first cells until `load`."""

    index_columns: Sequence[int] = ()  # those that the file itself marks as a row index
    may_be_title = False  # the names come from a comment, and none is a name for labels

    def __init__(self, frame: pd.DataFrame, given: Format, has_names: bool = True) -> None:
        if frame.empty:
            raise ValueError("there are no rows of data")
        self.frame, self.given, self.decimal = frame, given, given.decimal or "."
        self.names = list(map(str, frame.columns)) if has_names else None
        head = frame.head(sample_rows(frame.shape[1])).astype(object).to_numpy()
        self.sample: list[Sequence[str]] = [list(map(as_text, cells)) for cells in head.T]

    def load(self, texts: Sequence[int]) -> None:
        """Fill `frame`, if that is still to do. The columns `texts` are to stay as typed."""

    def texts(self, column: int) -> tuple[np.ndarray, list[str]]:
        """For each row a code, and for each code the cell's text."""
        if self.sample[column][0] == "{}" and isinstance(self.frame.iat[0, column], dict):
            raise ValueError(f"{self.describe(column)} holds nested objects")
        codes, distinct = pd.factorize(self.frame.iloc[:, column], use_na_sentinel=False)
        return codes, [as_text(value).strip() for value in distinct.tolist()]

    def matrix(self, columns: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """The `columns` as numbers, NaN where missing, and the column that each came from."""
        is_run = list(columns) == list(range(columns[0], columns[-1] + 1))  # which needs no copy
        frame = self.frame.iloc[:, slice(columns[0], columns[-1] + 1) if is_run else columns]
        if all(dtype.kind in "biuf" for dtype in set(frame.dtypes)):
            return as_real_array(frame), np.array(columns)
        parts = [self._numbers(at) for at in columns]
        origins = np.repeat(columns, [part.shape[1] for part in parts])
        return as_real_array(pd.concat(parts, axis=1)), origins

    def _numbers(self, column: int) -> pd.DataFrame:
        """A column that the parser may have left as text or as lists."""
        series, sample = self.frame.iloc[:, column], self.sample[column]
        if series.dtype.kind in "biuf":
            return series.to_frame()
        if series.dtype.kind in "mM" or isinstance(series.dtype, pd.PeriodDtype):
            raise ValueError(f"{self.describe(column)} holds dates or time spans, not numbers")
        booleans = {} if any(map(is_number, sample)) else BOOLEANS
        other = "." if self.decimal == "," else ","
        grouped = re.compile(rf"{GROUPED.format(other)}([{self.decimal}]\d*)?")
        # 1,234 among 1.5 is as likely another notation as a thousand, unless 1,234.5 shows it.
        may_group = self.given.decimal or any("." in c and "," in c for c in sample)

        def parse(row: int, cell: Any) -> Any:
            if isinstance(cell, list | np.ndarray | float) or (
                type(cell) is int and abs(cell) < 2**63
            ):
                return cell
            text = as_text(cell).strip()
            if is_number(text):
                text = re.sub("['\xa0\u202f]", "", text).replace("\N{MINUS SIGN}", "-")
                text = text.replace(other, "") if may_group and grouped.fullmatch(text) else text
                if other not in text and text.count(self.decimal) < 2:
                    is_int64 = text.lstrip("+-").isdigit() and abs(float(text)) < 2**63
                    return int(text) if is_int64 else float(text.replace(",", "."))
            if is_vector(text):
                return np.array(text[1:-1].replace(",", " ").split(), float)
            if text not in MISSING and text.lower() not in booleans:
                self.refuse_cell(row, column)
            return booleans.get(text.lower())

        values = [parse(row, cell) for row, cell in enumerate(series.tolist())]
        if not any(isinstance(value, list | np.ndarray) for value in values):
            return pd.DataFrame({column: pd.array(values)})  # integers stay whole beside a gap
        try:
            return pd.DataFrame(as_real_array(np.fromiter(values, object)), copy=False)
        except ValueError as error:
            raise ValueError(f"{self.describe(column)}: {error} (rows count from 0 here)") from None

    def name(self, column: int) -> str:
        """A column's name or, if it has none, its number counted from 1."""
        return (self.names and self.names[column]) or str(column + 1)

    def describe(self, column: int) -> str:
        named = self.names and self.names[column]
        return f"column {named!r}" if named else f"column {column + 1}"

    def locate(self, row: int, column: int) -> tuple[str, str]:
        """Where a cell is, in words, and its text."""
        cell = self.frame.iat[row, column]
        return f"row {row + 1}", "[...]" if np.ndim(cell) else as_text(cell)

    def refuse_cell(self, row: int, column: int, problem: str = "") -> NoReturn:
        """By default, the problem is that the cell is no finite number."""
        place, cell = self.locate(row, column)
        why = "is not a finite number"
        if is_number(cell) and "e" not in cell.lower() and not self.given.decimal:
            why = "is not written like the other numbers; pass --decimal comma or --decimal point"
        problem = problem or (f"{cell[:40]!r} {why}" if cell else "the cell is empty or NaN")
        raise ValueError(f"{place}, {self.describe(column)}: {problem}")


def sample_rows(n_columns: int) -> int:
    """How many rows to look at, so that a wide table costs little more than a narrow one."""
    return min(1_000, max(30, 20_000 // n_columns))


def as_text(cell: Any) -> str:
    """A stored value as a text file would hold it; any vector is "[0]"."""
    if isinstance(cell, list | np.ndarray):
        return "[0]" if len(cell) and isinstance(cell[0], Real | np.bool_) else "[]"
    if isinstance(cell, dict):
        return "{}"
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return "" if pd.isna(cell) else str(cell)
