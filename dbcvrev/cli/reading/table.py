"""What every format is read as."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NoReturn

import numpy as np

SAMPLE_ROWS = 1_000


@dataclass(frozen=True)
class Format:
    """What the user said about a text file. None leaves it to be detected."""

    encoding: str = "utf-8"
    sep: str | None = None
    decimal: str | None = None
    header: bool | None = None
    skip: int | None = None


class Table(ABC):
    """Columns, known by their first rows until they are read."""

    names: list[str] | None  # None without a header
    sample: list[list[str]]  # the first cells of each column, as text
    index_names: Sequence[object] = ()  # the columns that the file itself marks as a row index

    @abstractmethod
    def read(self, numbers: Sequence[int], texts: Sequence[int]) -> tuple[np.ndarray, list]:
        """Return the columns `numbers` as a matrix, and each of `texts` as an array of labels."""

    def name(self, column: int) -> str:
        """A column's name or, if it has none, its number counted from 1."""
        return (self.names and self.names[column]) or str(column + 1)

    def describe(self, column: int) -> str:
        named = self.names and self.names[column]
        return f"column {named!r}" if named else f"column {column + 1}"

    def locate(self, row: int) -> str:
        return f"row {row + 1}"

    def refuse_cell(self, row: int, column: int, problem: str) -> NoReturn:
        raise ValueError(f"{self.locate(row)}, {self.describe(column)}: {problem}")


def sample_rows(n_columns: int) -> int:
    """How many rows to look at, so that a wide table costs little more than a narrow one."""
    return min(SAMPLE_ROWS, max(30, 20 * SAMPLE_ROWS // max(n_columns, 1)))


def first_non_finite(X: np.ndarray) -> tuple[int, int] | None:
    bad_rows = ~(np.isfinite(X.min(axis=1)) & np.isfinite(X.max(axis=1)))
    if not bad_rows.any():
        return None
    row = int(bad_rows.argmax())
    return row, int(np.isfinite(X[row]).argmin())
