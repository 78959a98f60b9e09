"""Where a text table starts: past any title, and with or without a header.

DuckDB's own guess is not used, since it drops first rows that differ from the rest.
"""

from itertools import pairwise
from statistics import mode
from typing import NoReturn

from .cells import is_label_name, is_missing, is_number, is_numeric, whole_number
from .dialect import Record


def split_header(
    records: list[Record], has_header: bool | None, has_title: bool
) -> tuple[list[str] | None, list[Record]]:
    """Return the columns' names, if there are any, and the records that are data."""
    shape = _Shape(records)
    if len(records) == 1 and not shape.numeric:
        return records[0].cells, []
    if shape.numeric and has_header is not False and not any(map(_is_value, records[0].cells)):
        for line, cells in records[1:]:
            if cells == records[0].cells and len(cells) == shape.width:
                raise ValueError(f"line {line} repeats the header; remove it")
    first = next((at for at, row in enumerate(records) if shape.is_data(row.cells)), 0)
    above = records[: first + 1] if has_title else records[:1]
    at = None if has_header is False else shape.find_header(above)
    if at is not None:
        return shape.names(records[at].cells), records[at + 1 :]
    at = 0
    while has_title and at < first and shape.is_title(records[at].cells):
        at += 1
    if has_header:
        return shape.names(records[at].cells), records[at + 1 :]
    title = trimmed(records[at - 1].cells) if at else []
    if has_header is None and len(title) > 1 and not title[0].startswith("#"):
        raise ValueError(
            f"line {records[at - 1].line} has {len(title)} cells and the rows below have "
            f"{shape.width}; mend them, or pass --no-header if that line is a title"
        )
    if has_header is None and shape.may_be_header(records[at].cells):
        _refuse_doubt(records[at])
    return None, records[at:]


def trimmed(cells: list[str]) -> list[str]:
    """A row without the empty cells at its end."""
    end = len(cells)
    while end and not cells[end - 1]:
        end -= 1
    return cells[:end]


class _Shape:
    """What rows of data look like, judged by the later half of the first records."""

    def __init__(self, records: list[Record]) -> None:
        rows = [cells for _, cells in records[len(records) // 2 :]]
        self.padded_width = mode(map(len, reversed(rows)))
        self.width = mode(len(trimmed(row)) for row in reversed(rows))
        full = [row for row in rows if len(row) >= self.width]
        self.columns = [[row[at] for row in full] for at in range(self.width)]
        self.rows = [cells for _, cells in records]
        self.numeric = [at for at, column in enumerate(self.columns) if is_numeric(column)]

    def is_data(self, cells: list[str]) -> bool:
        return len(trimmed(cells)) >= self.width and all(is_number(cells[n]) for n in self.numeric)

    def is_title(self, cells: list[str]) -> bool:
        if cells[0].startswith("#") and not is_number(cells[0][1:].strip()):
            return True
        return not _is_value(cells[0]) and len(trimmed(cells)) != self.width

    def names(self, cells: list[str]) -> list[str]:
        names = self._uncommented(cells)
        if len(names) == self.width - 1:  # R leaves its row names without a heading
            return ["", *names] if len(cells) < self.padded_width else [*names, ""]
        return names + [""] * (self.width - len(names))

    def find_header(self, records: list[Record]) -> int | None:
        """The position of the header among the records down to the first sure row of data."""
        rows = [self._uncommented(cells) for _, cells in records]
        fitting = [at for at, row in enumerate(rows) if self._fits(row)]
        if labelled := [at for at in fitting if self._names_labels(rows[at])]:
            return labelled[-1]
        if rows[0] == ["", *map(str, range(self.width - 1))] and self.columns[0][0].isdecimal():
            return 0  # pandas' row index and numbered columns
        wordy = [at for at in fitting if self._is_wordy(rows[at])]
        wordy = [at for at in wordy if len(rows[at]) >= self.width] or wordy
        if len(wordy) > 1:
            first, second = (records[at].line for at in wordy[-2:])
            raise ValueError(
                f"line {first} or line {second} may be the header; "
                "give the number of lines above it with --skip"
            )
        return wordy[0] if wordy else None

    def may_be_header(self, cells: list[str]) -> bool:
        """Whether a first row that holds numbers could all the same be the columns' names."""
        cells = trimmed(cells)
        if len(cells) != self.width:
            return False
        if any(self._stands_out(cell, at) for at, cell in enumerate(cells)):
            return True
        if self.numeric and not any(_is_value(cells[at]) for at in self.numeric):
            return True
        numbered = [at for at in self.numeric if cells[at]]
        if len(numbered) < 2 or not all(cells[at].isdecimal() for at in numbered):
            return False
        numbers = [int(cells[at]) for at in numbered]
        if numbers == list(range(len(numbers))):  # as pandas names columns
            return True
        # Years or wavelengths, above columns that hardly ever hold a whole number.
        return all(a < b for a, b in pairwise(numbers)) and any(
            10 * sum(whole_number(cell) is not None for cell in self.columns[at])
            < len(self.columns[at])
            for at in numbered
        )

    def _stands_out(self, cell: str, at: int) -> bool:
        """Whether `cell` is a word above numbers, or a word on its own above repeated ones."""
        if _is_value(cell) or sum(row[at : at + 1] == [cell] for row in self.rows) > 1:
            return False
        column = self.columns[at]
        repeats = self.width > 1 and 2 * len(set(column)) <= len(column)
        return at in self.numeric or is_label_name(cell) or repeats

    def _fits(self, names: list[str]) -> bool:
        return max(1, self.width - 1) <= len(names) <= self.padded_width

    def _names_labels(self, names: list[str]) -> bool:
        """Whether a row names a label column, where the name cannot be a label itself."""
        named = [at for at, name in enumerate(names[: self.width]) if is_label_name(name)]
        if not any(map(is_number, names)):
            return any(names[at] not in self.columns[at] for at in named)
        return len(names) >= self.width and any(at in self.numeric for at in named)

    def _is_wordy(self, names: list[str]) -> bool:
        """Whether a row has no number, and words where rows of data have numbers."""
        if any(map(is_number, names)):
            return False
        if len(names) < self.width:
            return not all(map(_is_value, names))
        if any(names[at] in column for at, column in enumerate(self.columns) if names[at]):
            return False
        above_numbers = (names[at] for at in self.numeric if not _is_value(names[at]))
        return any(letter.isalpha() for name in above_numbers for letter in name)

    def _uncommented(self, cells: list[str]) -> list[str]:
        """A header without the "# " that NumPy puts before it."""
        if cells[0] == "#":  # on its own, it may also head a column of row numbers
            return trimmed(cells[1:] if len(cells) > self.padded_width else cells)
        return trimmed([cells[0].removeprefix("#").strip(), *cells[1:]])


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_missing(cell) or cell.lower().lstrip("+-") in ("inf", "infinity")


def _refuse_doubt(record: Record) -> NoReturn:
    start = ", ".join(record.cells)[:60]
    raise ValueError(
        f"line {record.line} ({start!r}) may be a header or a row of data; "
        "say which with --header or --no-header"
    )
