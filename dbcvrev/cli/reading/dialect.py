"""The separator and quoting of a text table."""

import csv
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import duckdb

from .cells import is_number
from .sql import Connection, literal_path

WHITESPACE = " "

# The patterns start at a line break, which keeps a search through a large file quick.
_EMPTY_ROW = re.compile(r'\n(?:[ \t,;|]|"")++(?=\n)')
_PADDING = re.compile(r'("[^"\n]*")|(?<=[ \n]) +| +(?=\n)')


class Record(NamedTuple):
    line: int  # where it starts, counted from 1
    cells: list[str]


class Dialect(NamedTuple):
    separator: str
    escape: str = '"'  # of a quote inside quotes

    def tidy(self, lines: str) -> str:
        """Whole `lines`, with empty rows made blank and, as a separator, whitespace made single."""
        text = _EMPTY_ROW.sub("\n", "\n" + lines.removesuffix("\n") + "\n")
        if self.separator == WHITESPACE:
            text = text.replace("\t", " ")
            if any(padding in text for padding in ("  ", "\n ", " \n")):
                text = _PADDING.sub(r"\1", text)
        return text[1:]

    def records(self, lines: Iterable[str], first_line: int = 1) -> Iterator[Record]:
        """The rows of tidy `lines` that are not blank."""
        reader = csv.reader(
            lines,
            delimiter=self.separator,
            escapechar=None if self.escape == '"' else self.escape,
            skipinitialspace=True,
        )
        line = first_line
        try:
            for cells in reader:
                if cells:
                    yield Record(line, [cell.strip() for cell in cells])
                line = first_line + reader.line_num
        except csv.Error as error:
            raise ValueError(f"line {line} cannot be read: {error}") from None

    def parse(self, text: str, first_line: int = 1) -> list[Record]:
        return list(self.records(re.findall(".*\n", self.tidy(text)), first_line))


def find_dialect(
    connection: Connection, head: list[str], scratch: Path, separator: str | None, of_labels: bool
) -> Dialect:
    """The dialect of a file that starts with the lines `head`.

    DuckDB detects it from the last of them, which are past any title. It knows neither whitespace
    nor decimal commas, so its choice gives way to a separator that sets more numbers apart.
    """
    lines = [line for line in head if line.strip()]
    body = "".join(lines[len(lines) // 2 :][-max(2, 20_000 // len(lines[-1])) :])
    sniffed = _sniff(connection, body, scratch)
    if separator:
        return sniffed._replace(separator=separator)
    rivals = [sniffed._replace(separator=mark) for mark in (sniffed.separator, *",;\t ")]
    rows = {dialect: [cells for _, cells in dialect.parse(body)] for dialect in rivals}
    digits = {dialect: _digits_in_numbers(rows[dialect]) for dialect in rows}
    tabs, spaces = rivals[-2:]
    # Neither a tab-separated table nor a list of labels is split at the space in "cluster 1".
    if ("\t" in body and digits[tabs]) or (
        of_labels and not all(is_number(row[0]) for row in rows[spaces])
    ):
        del digits[spaces]
    widths = {dialect: min(map(len, rows[dialect]), default=0) for dialect in rows}
    return max(digits, key=lambda dialect: (digits[dialect], widths[dialect] > 1))


def _digits_in_numbers(rows: list[list[str]]) -> int:
    numbers = "".join(cell for row in rows for cell in row if is_number(cell))
    return sum(map(numbers.count, "0123456789"))


def _sniff(connection: Connection, text: str, scratch: Path) -> Dialect:
    scratch.write_text(text, encoding="utf-8", newline="")
    try:
        # An apostrophe is no quote: taken for one, it would join rows.
        [(separator, escape)] = connection.execute(
            f"SELECT Delimiter, Escape FROM sniff_csv({literal_path(scratch)}, skip = 0, "
            "header = false, all_varchar = true, ignore_errors = true, comment = '', quote = '\"')"
        ).fetchall()
    except duckdb.InvalidInputException:  # reading the file will name the line at fault
        return Dialect(",")
    return Dialect(separator, escape) if escape == "\\" else Dialect(separator)
