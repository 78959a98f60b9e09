"""CSV, TSV and whitespace-separated text, which pandas parses once the layout is settled."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, repeat

import pandas as pd

from .cells import MISSING, is_feature, is_label_name
from .layout import HeaderInDoubt, Row, filled_width, is_comment, settle_layout, split, split_line
from .table import Format, Table, sample_rows

_COLUMNS_WITH_GAPS = 4_096  # pandas spends 8 kB on the missing values of each
_EMPTY_ROW = re.compile(rb'\n(?:[ \t,;|\0\x1a]|"")++(?=\n|\Z)')
_LINE = re.compile(rb"(?m)^[^\n]")
# Before 3.1, pandas rounds the last bit unless told not to.
_EXACT = {"float_precision": "round_trip"} if pd.__version__ < "3.1" else {}


class TextTable(Table):
    def __init__(self, text: bytes, given: Format) -> None:
        if b"\r" in text:
            text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if given.sep and not given.sep.isascii():  # pandas splits on one byte
            text, given = text.replace(given.sep.encode(), b"\1"), replace(given, sep="\1")
        text = _EMPTY_ROW.sub(b"\n", text)
        if footer := list(islice(_last_lines(text), given.skip_footer or 0)):
            text = text[: footer[-1][0]]
        head = _head(text, given.skip or 0)
        try:
            layout = settle_layout(head, given)
        except HeaderInDoubt:
            if given.n_labels is None:
                raise
            has_spare_line = len(re.findall(rb"(?m)^[^#%\n]", text)) > given.n_labels
            layout = settle_layout(head, replace(given, header=has_spare_line))
        self.given = given
        self._separator, self.decimal, self._skip, self.names, self._width = layout
        if self.names and not given.header and not any(map(is_label_name, self.names)):
            self.may_be_title = bool(is_comment(head[self._skip - 1]))
        "".join(self.names or []).encode()  # raises for bytes that were not UTF-8
        self._text = text if given.skip_footer is not None else self._without_footer(text)
        rows = [row for _, row in islice(self._records(), sample_rows(self._width))]
        if not rows:
            raise ValueError("there are no rows of data")
        self.sample = list(zip(*(row[: self._width] for row in rows), strict=True))
        self._padded_width = len(rows[0])

    def load(self, texts: Sequence[int]) -> None:
        file = io.BytesIO(self._text)
        start = sum(map(len, islice(file, self._skip)))
        spare = range(self._width, self._padded_width + 1)  # to catch cells beyond the last column
        # Beside a NaN, long integers would be rounded. Other columns with gaps arrive as text.
        floats = [at for at, c in enumerate(self.sample) if not re.fullmatch(r"-?\d{16,}", c[0])]
        may_have_gaps = [at for at in floats[:_COLUMNS_WITH_GAPS] if at not in texts]
        try:
            with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                self.frame = pd.read_csv(
                    file,
                    sep=r"\s+" if self._separator == " " else self._separator,
                    skipinitialspace=True,
                    decimal=self.decimal,
                    names=range(spare.stop),
                    dtype=dict.fromkeys([*texts, *spare], object),
                    na_values=dict.fromkeys(may_have_gaps, MISSING),
                    keep_default_na=False,
                    **_EXACT,
                )
        except pd.errors.ParserError:
            all(self._records(strict=True))  # which names the line
            raise
        # pandas pads short rows and lets a stray quote join rows, so look closer at any sign of it.
        last, beyond = self.frame[self._width - 1], self.frame[list(spare)]
        has_quote = self._text.find(b'"', start) >= 0
        is_joined = has_quote and len(_LINE.findall(self._text, start)) > len(last)
        is_short = last.hasnans or (last.dtype.kind not in "biuf" and (last == "").any())
        if is_joined or is_short or b"\0" in self._text or beyond.to_numpy().any():
            all(self._records(strict=is_joined))

    def locate(self, row: int, column: int) -> tuple[str, str]:
        line, cells = next(islice(self._records(), row, None))
        return f"row {row + 1} (line {line})", cells[column]

    def _without_footer(self, text: bytes) -> bytes:
        """`text` less the comments at its end, and notes that a blank line sets apart."""
        end, has_notes = len(text), False
        for start, line in _last_lines(text):
            row = split_line(line, self._separator)
            is_full, has_number = len(row) == self._width, any(map(is_feature, row))
            if is_comment(line):
                may_be_row = is_full and has_number and self._separator != " "
            else:
                may_be_row, has_notes = is_full or has_number, True
            if may_be_row or line.count('"') % 2:  # which may end a quoted cell
                break
            if not has_notes or text.endswith(b"\n\n", 0, start):
                end, has_notes = start, False
        return text[:end]

    def _records(self, strict: bool = False) -> Iterator[tuple[int, Row]]:
        """Each row of data after its line number, slowly, refusing a damaged one."""
        lines = map(bytes.decode, islice(io.BytesIO(self._text), self._skip, None))
        rows = split(chain(repeat("", self._skip), lines), self._separator, strict)
        for row, (at, cells) in enumerate(rows, 1):
            if "\0" in "".join(cells):
                raise ValueError(f"line {at + 1} holds a null byte; is --encoding right?")
            if not filled_width(cells) <= self._width <= len(cells):
                raise ValueError(
                    f"row {row} (line {at + 1}) has {len(cells)} cells where the table has "
                    f"{self._width} columns; mend it, or pass --sep, --skip or --skip-footer"
                )
            yield at + 1, cells


def _head(text: bytes, skip: int) -> list[str]:
    """The first lines: enough to be past a title, and few if they are long."""
    head, filled, size = [], 0, 0
    for at, line in enumerate(io.BytesIO(text)):
        head.append(line.decode(errors="surrogateescape") if at >= skip else "")
        if head[-1].strip() and not is_comment(head[-1]):
            filled, size = filled + 1, size + len(line)
        if filled >= 1_000 or (size > 200_000 and filled >= 30):
            break
    return head


def _last_lines(text: bytes) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, from the last one up, each after its offset."""
    end = len(text)
    while end:
        start = text.rfind(b"\n", 0, end - 1) + 1
        if line := text[start:end].decode(errors="replace").strip():
            yield start, line
        end = start
