"""CSV, TSV and whitespace-separated text."""

import re
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from statistics import mode
from typing import TextIO

import duckdb

from .dialect import Record, find_dialect
from .header import split_header, trimmed
from .sql import Connection, SqlTable, literal_path, quote
from .table import SAMPLE_ROWS, Format

_HEAD_CHARACTERS = 200_000
_CHUNK_CHARACTERS = 1 << 16  # small enough to stay in the cache
_MAX_LINE_BYTES = 4_000_000


class TextTable(SqlTable):
    """The rows of data are copied to `path` as tidy UTF-8, which DuckDB reads with no guessing."""

    def __init__(
        self, connection: Connection, file: TextIO, path: Path, given: Format, of_labels: bool
    ) -> None:
        self.connection, self.decimal, self._path = connection, given.decimal, path
        skipped = given.skip or 0
        deque(islice(file, skipped), maxlen=0)
        head = _read_head(file)
        self._dialect = find_dialect(connection, head, path.with_name("head"), given.sep, of_labels)
        self.separator = self._dialect.separator
        records = self._dialect.parse("".join(head), skipped + 1)
        if records and 2 * "".join(records[-1].cells).count("\n") > len(head):
            raise ValueError(
                f"line {records[-1].line} has an unclosed quote; mend it, or --skip it"
            )
        names, rows = (
            split_header(records, given.header, given.skip is None) if records else ([], [])
        )
        if not rows:
            raise ValueError("there are no rows of data")
        self._first_line = rows[0].line
        self._width = len(names) if names else mode(len(trimmed(cells)) for _, cells in rows)
        self._check_widths(iter(rows[:-1]))  # the head may end inside its last row
        self.names = names
        padded = [cells + [""] * (self._width - len(cells)) for _, cells in rows]
        self.sample = [[cells[at] for cells in padded] for at in range(self._width)]

        start = "".join(head[self._first_line - skipped - 1 :])
        rest = iter(lambda: file.read(_CHUNK_CHARACTERS) + file.readline(), "")
        self.may_hold_underscores = False
        with path.open("w", encoding="utf-8", newline="") as copy:
            for lines in chain([start], rest):
                self.may_hold_underscores |= "_" in lines
                copy.write(self._dialect.tidy(lines))
        self.source = self._source()

    def locate(self, row: int) -> str:
        record = next(islice(self._records(), row, None))
        return f"row {row + 1} (line {record.line})"

    def _source(self) -> str:
        columns = ", ".join(f"c{at}: 'VARCHAR'" for at in range(self._width))
        separator, escape = map(quote, self._dialect)
        source = (
            f"read_csv({literal_path(self._path)}, auto_detect = false, header = false, "
            f"delim = {separator}, quote = '\"', escape = {escape}, new_line = '\\n', "
            f"strict_mode = true, hive_partitioning = false, max_line_size = {_MAX_LINE_BYTES}, "
            f"buffer_size = {2 * _MAX_LINE_BYTES}, columns = {{{columns}}})"
        )
        # With one column, DuckDB takes a blank line for a row.
        return source if self._width > 1 else f"(FROM {source} WHERE c0 IS NOT NULL)"

    def _fetch(self, query: str) -> dict:
        try:
            return super()._fetch(query)
        except duckdb.InvalidInputException as error:
            self._check_widths(self._records())
            found = re.search(r"Error on Line: (\d+)", str(error))
            where = f"line {int(found[1]) + self._first_line - 1}" if found else "a line"
            raise ValueError(f"{where} has a stray or unclosed quote, or is too long") from None

    def _records(self) -> Iterator[Record]:
        with self._path.open(encoding="utf-8", newline="\n") as copy:
            yield from self._dialect.records(copy, self._first_line)

    def _check_widths(self, records: Iterator[Record]) -> None:
        for row, (line, cells) in enumerate(records):
            if not len(trimmed(cells)) <= self._width <= len(cells):
                raise ValueError(
                    f"row {row + 1} (line {line}) has {len(cells)} cells where the table has "
                    f"{self._width} columns; mend that line, or set the layout with --sep or --skip"
                )


def _read_head(file: TextIO) -> list[str]:
    """The first lines: enough to be past a title, and few if they are long."""
    head, filled, size = [], 0, 0
    while filled < SAMPLE_ROWS and (size < _HEAD_CHARACTERS or filled < 30):
        if not (line := file.readline(_MAX_LINE_BYTES)):
            break
        if "\0" in line:
            raise ValueError("this is not text, or not in this encoding; name it with --encoding")
        if len(line) == _MAX_LINE_BYTES:
            raise ValueError(f"a line is longer than {_MAX_LINE_BYTES:,} characters")
        head.append(line.lstrip("\ufeff"))
        filled += bool(head[-1].strip())
        size += len(line)
    if not filled:
        raise ValueError("there are no rows of data")
    return head
