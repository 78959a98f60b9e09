"""The layout of a text table: its separator, its header, and where its rows start and end."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import mode
from typing import NamedTuple

from .cells import is_feature, is_label_name, is_missing, is_number, is_numeric, repeats, whole

Row = list[str]
COMMENT = ("#", "%")


class Dialect(NamedTuple):
    separator: str  # a space stands for any run of whitespace
    escape: str | None = None

    def rows(self, lines: Sequence[str], strict: bool = False) -> Iterator[tuple[int, Row]]:
        """Each row that is not blank, after the position of its first line."""
        csv.field_size_limit(2**31 - 1)
        is_spaced = self.separator == " "
        reader = csv.reader(
            (line.replace("\t", " ").strip(" \n") + "\n" for line in lines) if is_spaced else lines,
            delimiter=self.separator,
            escapechar=self.escape,
            skipinitialspace=True,
            strict=strict,
        )
        start = 0
        for cells in reader:
            if cells:
                yield start, [cell.strip(" \t\xa0") for cell in cells]
            start = reader.line_num


def find_dialect(lines: list[str], separator: str | None, of_labels: bool) -> Dialect:
    """The dialect that sets most digits apart as numbers in the later `lines`, past any title."""
    escape = "\\" if re.search(r'\\"[^,;\t|\n]|[,;\t| ]\\"', "".join(lines)) else None
    if separator:
        return Dialect(separator, escape)
    rows = {
        mark: _later_half([row[:200] for _, row in Dialect(mark, escape).rows(lines)])[:100]
        for mark in ",;\t| "
    }

    def merit(mark: str) -> tuple[int, bool]:
        numbers = "".join(cell for row in rows[mark] for cell in row if is_feature(cell))
        return sum(map(str.isalnum, numbers)), mode(map(len, rows[mark] or [[]])) > 1

    best = max(",;\t|", key=merit)
    # Spaces also come between words, so they separate only where nothing else does.
    may_be_decimal = best == "," and not any(re.search(r"\D,|,\D", ",".join(r)) for r in rows[","])
    is_settled = all(merit(best)) and not may_be_decimal
    firsts = [row[0] for row in rows[" "]]
    is_one_label = of_labels and repeats(firsts) and not is_numeric(firsts)  # such as "type 1"
    return Dialect(best if is_settled or is_one_label else max(best, " ", key=merit), escape)


def trimmed(row: Row) -> Row:
    """A row without the empty cells at its end."""
    return row[: next((at for at in range(len(row), 0, -1) if row[at - 1]), 0)]


class Shape:
    """What rows of data look like, judged by the later half of the first rows."""

    def __init__(self, records: list[tuple[int, Row]]) -> None:
        self.lines, self.rows = [line for line, _ in records], [row for _, row in records]
        body = _later_half(self.rows)
        self.padded_width = mode(map(len, reversed(body)))
        self.width = mode(len(trimmed(row)) for row in reversed(body))
        self.columns = list(zip(*(row for row in body if len(row) >= self.width), strict=False))
        self.numeric = [at for at in range(self.width) if is_numeric(self.columns[at])]
        self.has_marked_ids = body[0][0].startswith(COMMENT)  # such as #1, or colours

    def is_data(self, row: Row) -> bool:
        is_full = len(trimmed(row)) >= self.width
        return is_full and all(is_feature(row[at]) for at in self.numeric)

    def is_comment(self, row: Row) -> bool:
        is_marked = row[0].startswith(COMMENT) and not is_missing(row[0])
        is_row = len(row) == self.padded_width > 1 and self.is_data(row)
        return is_marked and not (is_row or self.has_marked_ids)

    def is_note(self, row: Row) -> bool:
        """Whether a row below the table is too short and too wordy to be a damaged row of it."""
        is_short = len(trimmed(row)) < self.width or len(row) > self.padded_width
        return is_short and not _is_value(row[0]) and not any(map(is_number, row))

    def split(self, has_header: bool | None, has_title: bool) -> tuple[Row | None, int]:
        """The columns' names, if there are any, and the position of the first row of data."""
        rows = self.rows
        is_wordy = self.numeric and has_header is not False and not any(map(_is_value, rows[0]))
        if is_wordy and len(rows[0]) == self.width and rows[0] in rows[1:]:
            raise ValueError(f"line {self.lines[rows.index(rows[0], 1)]} repeats the header")
        data = (at for at, row in enumerate(rows) if self.is_data(row) and not self.is_comment(row))
        first = next(data, 0) if has_title else 0
        at = None if has_header is False else self._find_header(first)
        if at is not None:
            return self._names(rows[at]), at + 1
        at = next((at for at in range(first) if not self._is_title(rows[at])), first)
        if has_header:
            return self._names(rows[at]), at + 1
        title = trimmed(rows[at - 1]) if at and not self.is_comment(rows[at - 1]) else []
        if has_header is None and len(title) > 1:
            raise ValueError(
                f"line {self.lines[at - 1]} has {len(title)} cells and the rows below have "
                f"{self.width}; mend them, or pass --no-header if that line is a title"
            )
        if has_header is None and self._may_be_header(trimmed(rows[at])):
            raise HeaderInDoubt(
                f"line {self.lines[at]} ({', '.join(rows[at])[:60]!r}) may be a header or a row "
                "of data; say which with --header or --no-header"
            )
        return None, at

    def _is_title(self, row: Row) -> bool:
        return self.is_comment(row) or (not _is_value(row[0]) and len(trimmed(row)) != self.width)

    def _uncommented(self, row: Row) -> Row:
        """A header without the "# " that NumPy puts before it."""
        if row[0] in COMMENT:  # on its own, it may also head a column of row numbers
            return trimmed(row[1:] if len(row) > self.padded_width else row)
        return trimmed([row[0].removeprefix("#").strip(), *row[1:]])

    def _names(self, row: Row) -> Row:
        names = self._uncommented(row)
        if len(names) == self.width - 1 and len(row) < self.padded_width:
            return ["", *names]  # R leaves its row names without a heading
        return names + [""] * (self.width - len(names))

    def _find_header(self, first: int) -> int | None:
        """The position of the header among the rows down to `first`, the first sure row of data."""
        rows = {at: self._uncommented(self.rows[at]) for at in range(first + 1)}
        if rows[0] == ["", *map(str, range(self.width - 1))] and self.columns[0][0].isdecimal():
            return 0  # pandas' row index and numbered columns
        fitting = []
        for at, row in rows.items():
            is_comment = self.is_comment(self.rows[at])  # a header only right above the data
            least = self.width if is_comment else max(1, self.width - 1)
            if least <= len(row) <= self.padded_width and (at == first - 1 or not is_comment):
                fitting.append(at)
        if labelled := [at for at in fitting if self._names_labels(rows[at])]:
            return labelled[-1]
        wordy = [at for at in fitting if self._is_wordy(rows[at])]
        wordy = [at for at in wordy if len(rows[at]) >= self.width] or wordy
        if len(wordy) > 1:
            raise ValueError(
                f"line {self.lines[wordy[-2]]} or line {self.lines[wordy[-1]]} may be the header; "
                "give the number of lines above it with --skip"
            )
        return wordy[0] if wordy else None

    def _names_labels(self, names: Row) -> bool:
        """Whether a row names a label column, where the name cannot be a label itself."""
        named = [at for at, name in enumerate(names[: self.width]) if is_label_name(name)]
        if not any(map(is_number, names)):
            return any(names[at] not in self.columns[at] for at in named)
        return len(names) >= self.width and any(at in self.numeric for at in named)

    def _is_wordy(self, names: Row) -> bool:
        """Whether a row has no number, and words where rows of data have numbers."""
        if any(map(is_number, names)) or all(map(_is_value, names)):
            return False
        if len(names) < self.width:
            return True
        is_new = not any(n and n in cells for n, cells in zip(names, self.columns, strict=False))
        above_numbers = "".join(names[at] for at in self.numeric if not _is_value(names[at]))
        return is_new and any(map(str.isalpha, above_numbers))

    def _may_be_header(self, row: Row) -> bool:
        """Whether a first row that is not plainly a header could be one all the same."""
        if len(row) != self.width:
            return False
        for at, cell in enumerate(row):  # a word on its own, above numbers or repeated words
            is_lone = not _is_value(cell) and sum(r[at : at + 1] == [cell] for r in self.rows) == 1
            if is_lone and (at in self.numeric or is_label_name(cell) or repeats(self.columns[at])):
                return True
        numbered = [at for at in self.numeric if row[at]]
        if len(numbered) < 2 or not all(row[at].isdecimal() for at in numbered):
            return False
        numbers = [int(row[at]) for at in numbered]
        # As pandas names columns; or years or wavelengths, above columns of fractions.
        return numbers == list(range(len(numbers))) or (
            all(a < b for a, b in pairwise(numbers))
            and any(_is_fractional(self.columns[at]) for at in numbered)
        )


class HeaderInDoubt(ValueError):
    """The first row may be names or data."""


def _later_half(rows: list[Row]) -> list[Row]:
    """Rows that are past any title, and no comments unless every id looks like one."""
    plain = [row for row in rows if not row[0].startswith(COMMENT)]
    rows = plain if len(plain) > 2 else rows
    return rows[len(rows) // 2 :]


def _is_value(cell: str) -> bool:
    return is_feature(cell) or is_missing(cell) or cell.lower().lstrip("+-") in ("inf", "infinity")


def _is_fractional(column: Sequence[str]) -> bool:
    return 10 * sum(whole(cell) is not None for cell in column) < len(column)
