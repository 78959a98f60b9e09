"""CSV, TSV and whitespace-separated text, which pandas parses once the layout is settled."""

import csv
import io
import math
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, zip_longest

import pandas as pd

from .cells import MISSING
from .layout import COMMENT, HeaderInDoubt, Row, Shape, find_dialect, trimmed
from .table import SAMPLE_ROWS, Format, Table, sample_rows

_HEAD_BYTES = 200_000
_COLUMNS_WITH_GAPS = 4_096  # pandas spends 8 kB on the missing values of each
_EMPTY_ROW = re.compile(rb'\n(?:[ \t,;|\0\x1a]|"")++(?=\n|\Z)')
# Before 3.1, pandas rounds the last bit unless told not to.
_EXACT = {"float_precision": "round_trip"} if pd.__version__ < "3.1" else {}


class TextTable(Table):
    def __init__(self, text: bytes, given: Format) -> None:
        """`text` is UTF-8, but for its title and footer, which are never decoded strictly."""
        if b"\r" in text:
            text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if given.sep and not given.sep.isascii():  # pandas splits on one byte
            text, given = text.replace(given.sep.encode(), b"\1"), replace(given, sep="\1")
        self._text = text = _EMPTY_ROW.sub(b"\n", text)
        self.given, self.index_columns = given, ()
        skipped, self._end = given.skip or 0, len(text)
        for _, start in islice(self._last_lines(), given.skip_footer or 0):
            self._end = start
        head = _head(islice(self._lines(), skipped, None))
        self._dialect = find_dialect(head, given.sep, given.n_labels is not None)
        self.separator = self._dialect.separator
        records = [(skipped + at + 1, row) for at, row in self._dialect.rows(head) if any(row)]
        if records and 2 * "".join(records[-1][1]).count("\n") > len(head):
            raise ValueError(f"line {records[-1][0]} has an unclosed quote; mend it, or --skip it")
        if not records:
            raise ValueError("there are no rows of data")
        shape = Shape(records)
        if given.skip_footer is None and self._drop_footer(shape):
            n_lines = text.count(b"\n", 0, self._end)
            shape = Shape([record for record in records if record[0] <= n_lines] or records)
        if len(shape.rows) == 1 and not shape.numeric:
            raise ValueError("there are no rows of data")
        try:
            self.names, first = shape.split(given.header, given.skip is None)
        except HeaderInDoubt:
            if given.n_labels is None:
                raise
            n_rows = sum(1 for line in self._lines() if line.strip() and line[0] not in COMMENT)
            self.names, first = shape.split(n_rows > given.n_labels, True)
        if first == len(shape.rows):
            raise ValueError("there are no rows of data")
        if self.names:
            self.header_is_comment = shape.is_comment(shape.rows[first - 1])
            "".join(self.names).encode()  # raises for bytes that were not UTF-8
        self._first_line = shape.lines[first]
        self._width = len(self.names) if self.names else shape.width
        rows = shape.rows[first:]
        self._padded_width = max(self._width, len(rows[0]))
        self._check_rows(zip(shape.lines[first:-1], rows, strict=False))  # the last may be cut
        columns = zip_longest(*rows[: sample_rows(self._width)], [""] * self._width, fillvalue="")
        self.sample = [column[:-1] for column in islice(columns, self._width)]

    def load(self, numbers: Sequence[int], texts: Sequence[int]) -> None:
        super().load(numbers, texts)
        rows = io.BytesIO(self._text[: self._end])
        start = sum(map(len, islice(rows, self._first_line - 1)))
        spare = range(self._width, self._padded_width + 1)  # to catch cells beyond the last column
        # Beside a NaN, long integers would be rounded. Other columns with gaps arrive as text.
        floats = [at for at in numbers if not re.fullmatch(r"-?\d{16,}", self.sample[at][0])]
        try:
            with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                self.frame = pd.read_csv(
                    rows,
                    sep=r"\s+" if self.separator == " " else self.separator,
                    escapechar=self._dialect.escape,
                    skipinitialspace=True,
                    decimal=self.decimal,
                    names=range(spare.stop),
                    dtype=dict.fromkeys([*texts, *spare], object),
                    na_values=dict.fromkeys(floats[:_COLUMNS_WITH_GAPS], MISSING),
                    keep_default_na=False,
                    **_EXACT,
                )
        except pd.errors.ParserError:
            self._check_rows(self._records())
            raise
        # pandas pads short rows and lets a stray quote join rows, so look closer at any sign of it.
        last, beyond = self.frame[self._width - 1], self.frame[list(spare)]
        has_quote, has_null = (self._text.find(byte, start, self._end) >= 0 for byte in b'"\0')
        is_joined = has_quote and self._text.count(b"\n", start, self._end - 1) >= len(last)
        is_short = last.hasnans if last.dtype.kind in "biuf" else last.isin(["", math.nan]).any()
        if is_joined or is_short or has_null or beyond.to_numpy().any():
            self._check_rows(self._records())

    def locate(self, row: int, column: int) -> tuple[str, str]:
        line, cells = next(islice(self._records(), row, None))
        return f"row {row + 1} (line {line})", cells[column]

    def _lines(self) -> Iterator[str]:
        file = io.BytesIO(self._text)
        while file.tell() < self._end:
            yield file.readline().decode(errors="surrogateescape").lstrip("\ufeff")

    def _last_lines(self) -> Iterator[tuple[str, int]]:
        """The lines that are not blank, from the last one up, and where each starts."""
        end = self._end
        while end:
            start = self._text.rfind(b"\n", 0, end - 1) + 1
            if line := self._text[start:end].decode(errors="replace").strip():
                yield line, start
            end = start

    def _drop_footer(self, shape: Shape) -> bool:
        """Leave out comments at the end, and notes that a blank line sets apart from the table."""
        end, has_notes = self._end, False
        for line, start in islice(self._last_lines(), SAMPLE_ROWS):
            row = next(self._dialect.rows([line]))[1]
            if not shape.is_comment(row):
                if not shape.is_note(row) or line.count('"') % 2:  # it may end a quoted cell
                    break
                has_notes = True
            if start and (not has_notes or self._text.endswith(b"\n\n", 0, start)):
                self._end, has_notes = start, False
        return self._end < end

    def _records(self) -> Iterator[tuple[int, Row]]:
        lines = list(self._lines())[self._first_line - 1 :]
        for at, cells in self._dialect.rows(lines):
            if breaks := "".join(cells).count("\n"):
                try:
                    list(self._dialect.rows(lines[at : at + breaks + 1], strict=True))
                except csv.Error:
                    line = self._first_line + at
                    raise ValueError(f"line {line} has a stray or unclosed quote") from None
            yield self._first_line + at, cells

    def _check_rows(self, records: Iterator[tuple[int, Row]]) -> None:
        for row, (line, cells) in enumerate(records):
            if "\0" in "".join(cells):
                raise ValueError(f"line {line} holds a null byte; is --encoding right?")
            if not len(trimmed(cells)) <= self._width <= len(cells):
                raise ValueError(
                    f"row {row + 1} (line {line}) has {len(cells)} cells where the table has "
                    f"{self._width} columns; mend that line, or set the layout with --sep, --skip "
                    "or --skip-footer"
                )


def _head(lines: Iterator[str]) -> list[str]:
    """The first lines: enough to be past a title, and few if they are long."""
    head, filled, size = [], 0.0, 0.0
    for line in lines:
        head.append(line)
        if line.strip():  # comments may run long, but ids may look like them
            weight = 0.02 if line.startswith(COMMENT) else 1
            filled, size = filled + weight, size + weight * len(line)
        if filled >= SAMPLE_ROWS or (size > _HEAD_BYTES and filled >= 30):
            break
    return head
