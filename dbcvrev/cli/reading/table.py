"""What every format is read as, and how its columns become a matrix."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from ..._input.arrays import as_real_array
from .cells import BOOLEANS, GROUPED, VECTOR, find_notation, is_missing, is_number

SAMPLE_ROWS = 1_000
_SAMPLE_CELLS = 20_000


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

    separator = ""
    header_is_comment = False

    def __init__(self, frame: pd.DataFrame, given: Format, has_names: bool = True) -> None:
        if frame.empty:
            raise ValueError("there are no rows of data")
        self.names = list(map(str, frame.columns)) if has_names else None
        self.frame, self.given = frame, given
        self.index_columns: Sequence[int] = ()  # those that the file itself marks as a row index
        head = frame.head(sample_rows(frame.shape[1])).astype(object).to_numpy()
        self.sample: list[Sequence[str]] = [list(map(as_text, cells)) for cells in head.T]

    def load(self, numbers: Sequence[int], texts: Sequence[int]) -> None:
        """Fill `frame`. The columns `numbers` may be features; `texts` are to stay as typed."""
        self.decimal, self.may_group = self.given.decimal or ".", True
        if not self.given.decimal:
            cells = [self.sample[at] for at in numbers]
            self.decimal, self.may_group = find_notation(cells, self.separator)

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
        series = self.frame.iloc[:, column]
        if series.dtype.kind in "biuf":
            return series.to_frame()
        if series.dtype.kind in "mM" or isinstance(series.dtype, pd.PeriodDtype):
            raise ValueError(f"{self.describe(column)} holds dates or time spans, not numbers")
        is_boolean = not any(map(is_number, self.sample[column]))
        other = "." if self.decimal == "," else ","
        grouped = re.compile(rf"{GROUPED.format(other)}([{self.decimal}]\d*)?")

        def parse(row: int, cell: Any) -> Any:
            if isinstance(cell, list | np.ndarray | float | int | Decimal):
                return cell
            text = as_text(cell).strip().replace("\N{MINUS SIGN}", "-")
            text = re.sub(r"[\xa0\u202f']", "", text) if is_number(text) else text
            if self.may_group and grouped.fullmatch(text):
                text = text.replace(other, "")
            if is_number(text) and other not in text and text.count(self.decimal) < 2:
                is_whole = text.lstrip("+-").isdigit() and len(text) < 21
                return int(text) if is_whole else float(text.replace(",", "."))
            if VECTOR.fullmatch(text):
                return np.array(text[1:-1].replace(",", " ").split(), float)
            if is_missing(text) or (is_boolean and text.lower() in BOOLEANS):
                return BOOLEANS.get(text.lower(), np.nan)
            self.refuse_cell(row, column)

        values = [parse(row, cell) for row, cell in enumerate(series.tolist())]
        vector = next((value for value in values if isinstance(value, list | np.ndarray)), None)
        if vector is None:  # integers keep their every digit, even beside a missing cell
            is_whole = all((type(v) is int and abs(v) < 2**63) or v != v for v in values)
            return pd.DataFrame(
                {0: pd.array(values, "Int64") if is_whole else np.array(values, float)}
            )
        for row, value in enumerate(values):
            if isinstance(value, float) and np.isnan(value):
                values[row] = np.full(len(vector), np.nan)
            elif np.shape(value) != (len(vector),):
                self.refuse_cell(row, column, f"this is not a list of {len(vector)} numbers")
        return pd.DataFrame(as_real_array(np.array(values)), copy=False)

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
    return min(SAMPLE_ROWS, max(30, _SAMPLE_CELLS // n_columns))


def as_text(cell: Any) -> str:
    """A stored value as a text file would hold it; any vector is "[0]"."""
    if isinstance(cell, list | np.ndarray):
        return "[0]" if len(cell) and isinstance(cell[0], Real | np.bool_) else "[]"
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return "" if pd.isna(cell) else str(cell)
