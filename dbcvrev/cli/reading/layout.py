"""Settle the separator, decimal mark, lines to skip and header of a text table, or refuse."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from statistics import mode

from . import cells
from .cells import is_feature, is_label_name, is_number, is_numeric, is_value, repeats
from .table import Format

Row = list[str]
Columns = Sequence[Sequence[str]]
# Starts with # or %, but is no row with an id such as "#1" before its numbers.
is_comment = re.compile(r'[#%](?![^\s,;|].*([,;\t|] *"?| [-+.\d]\S* +)[-+]?\.?\d)').match


class HeaderInDoubt(ValueError):
    """A line may or may not name the columns."""


def settle_layout(lines: list[str], given: Format) -> tuple[str, str, int, Row | None, int]:
    """The separator, decimal mark, lines above the data, names and width, by the first `lines`."""
    plain = ["" if is_comment(line) else line for line in lines]
    separator = given.sep or _find_separator(plain, of_labels=given.n_labels is not None)
    rows = dict(split(plain, separator))
    if not rows or (len(rows) == 1 and not any(map(is_feature, *rows.values()))):
        cause = ", or the first has an unclosed quote" * ('"' in "".join(plain))
        raise ValueError(f"there are no rows of data{cause} (# and % start comments)")
    body = list(rows.values())[len(rows) // 2 :]  # past any title, so it shows what data are like
    width = mode(map(filled_width, reversed(body)))
    columns = list(zip(*(row for row in body if len(row) >= width), strict=False))
    numeric = [at for at in range(width) if is_numeric(columns[at])]
    decimal = given.decimal or cells.find_decimal([columns[at] for at in numeric], separator)

    full = (line for line, row in rows.items() if filled_width(row) >= width)
    sure = (line for line in full if all(is_feature(rows[line][at]) for at in numeric))
    first = next(sure, min(rows)) if given.skip is None else min(rows)
    top = {line: row for line, row in rows.items() if line <= first}
    # Titles start with a word and have another width. Nothing else is skipped without a header.
    start = next((n for n in top if is_value(top[n][0]) or filled_width(top[n]) == width), first)
    above = max((n for n in range(start) if lines[n].strip()), default=start)
    remark = above if is_comment(lines[above]) else None
    if remark is not None:  # NumPy writes its header as a comment
        top[remark] = split_line(
            lines[remark].lstrip("#% " if separator == " " else "# "), separator
        )
    if header := _find_header(top, start, remark, columns, width, given):
        line, names = header
        skip = line + 1 + "".join(names).count("\n")
        return separator, decimal, skip, names, max(width, len(names))
    return separator, decimal, start, None, width


def _find_header(
    top: dict[int, Row], start: int, remark: int | None, columns: Columns, width: int, given: Format
) -> tuple[int, Row] | None:
    """The line and names of the header, among the `top` rows, of which `remark` is a comment."""
    if given.header is False:
        return None
    names = {n: [""] * (len(row) == width - 1) + row for n, row in top.items()}  # as R leaves it
    found = [n for n in top if _is_header(names[n], columns, width)]
    if remark is not None and remark in found:  # apart from the data, it must name labels
        is_title = remark < start - 1 and not any(map(is_label_name, top[remark]))
        if is_title or max(found) >= start or len(top[remark]) < width:
            found.remove(remark)
    found = [n for n in found if any(map(is_label_name, top[n]))][-1:] or found
    if len(found) > 1:
        either = f"line {found[-2] + 1} or line {found[-1] + 1}"
        raise ValueError(f"{either} may be the header; give the lines above it with --skip")
    line = found[0] if found else start
    header = line, names[line][: max(width, filled_width(names[line]))]
    if given.header:
        return header
    if found:  # a title such as "# Cluster analysis results" has its label word in the wrong place
        named = [at for at in range(width) if is_label_name(names[line][at])]
        ends = [at for at in {0, width - 1} - {*named} if names[line][at].lower() not in "xyz"]
        fits = any(at == width - 1 or repeats(columns[at]) for at in named)
        is_remark = line == remark
        if not named or not any(repeats(columns[at]) for at in ends) or (fits and not is_remark):
            return header
        if is_remark and not fits:
            return None
    elif titles := [n for n in top if n < start and n != remark and filled_width(top[n]) > 1]:
        raise ValueError(
            f"line {titles[-1] + 1} has {filled_width(top[titles[-1]])} cells and the rows below "
            f"have {width}; mend them, or pass --no-header if that line is a title"
        )
    elif not _may_be_header(top[line], columns):
        return None
    raise HeaderInDoubt(
        f"line {line + 1} ({', '.join(top[line])[:60]!r}) may or may not name the columns; "
        "say which with --header or --no-header (and --skip, if it is a title)"
    )


def _is_header(row: Row, columns: Columns, width: int) -> bool:
    """Whether a row names labels, or is all words, some of them where the data have numbers."""
    if not width - 1 <= filled_width(row) <= len(columns) or len(row) < width:
        return False
    words = [(cell, c) for cell, c in zip(row, columns, strict=False) if not is_value(cell)]
    if any(map(is_number, row)):
        is_pandas = row == ["", *map(str, range(width - 1))]  # an index and numbered columns
        return is_pandas or any(is_label_name(cell) and is_numeric(c) for cell, c in words)
    if any(is_label_name(cell) and (is_numeric(c) or cell not in c) for cell, c in words):
        return True
    is_new = filled_width(row) >= width and not any(cell in c for cell, c in words)
    return is_new and any(any(map(str.isalpha, cell)) and is_numeric(c) for cell, c in words)


def _may_be_header(row: Row, columns: Columns) -> bool:
    """Whether a row has a word unlike its column, or counts up as 0,1,2 and wavelengths do."""
    for cell, column in zip(row, columns, strict=False):
        if not is_value(cell) and cell not in column and (is_numeric(column) or repeats(column)):
            return True
    numbers = [int(cell) if cell.isdecimal() else -1 for cell in row if is_number(cell)]
    rises = len(numbers) > 1 and numbers[0] >= 0 and numbers == sorted(set(numbers))
    return rises and (numbers[-1] == len(numbers) - 1 or not all(map(cells.is_discrete, columns)))


def _find_separator(lines: list[str], of_labels: bool) -> str:
    """The one that sets most digits apart as numbers, in rows that are past any title."""
    rows = {}
    for mark in ",;\t| ":
        head = [row[:200] for _, row in split(lines, mark)]
        rows[mark] = head[len(head) // 2 :][:100] or [[""]]

    def merit(mark: str) -> tuple[int, bool]:
        numbers = "".join(cell for row in rows[mark] for cell in row if is_feature(cell))
        return sum(map(str.isalnum, numbers)), mode(map(len, rows[mark])) > 1

    best = max(",;\t|", key=merit)
    # Spaces also come between words, so they separate only where nothing else does.
    may_be_decimal = best == "," and not any(re.search(r"\D,|,\D", ",".join(r)) for r in rows[","])
    firsts = [row[0] for row in rows[" "]]
    is_one_label = of_labels and repeats(firsts) and not is_numeric(firsts)  # such as "type 1"
    is_settled = is_one_label or (all(merit(best)) and not may_be_decimal)
    return best if is_settled else max(best, " ", key=merit)


def split(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[tuple[int, Row]]:
    """Each row that is not empty, after the position of its first line. " " is any whitespace."""
    csv.field_size_limit(2**31 - 1)
    if separator == " ":
        lines = (line.replace("\t", " ").strip(" \n") + "\n" for line in lines)
    reader, start = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict), 0
    try:
        for row in reader:
            if any(row := [cell.strip(" \t\xa0") for cell in row]):
                yield start, row
            start = reader.line_num
    except csv.Error:
        raise ValueError(f"line {start + 1} has a stray or unclosed quote") from None


def split_line(line: str, separator: str) -> Row:
    return next((row for _, row in split([line], separator)), [])


def filled_width(row: Row) -> int:
    return next((at for at in range(len(row), 0, -1) if row[at - 1]), 0)
