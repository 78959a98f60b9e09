"""Open a local file or standard input as a table, whatever its format."""

import io
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

import duckdb

from .npy import NpyTable
from .sql import ParquetTable, connect
from .table import Format, Table
from .text import TextTable

_UNREADABLE = {
    b"PK\x03\x04": "a workbook or a zip archive; save the table as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel workbook; save the table as CSV",
    b"\x1f\x8b": "compressed; unpack it, or pipe it in and give - as the file",
}


@contextmanager
def open_table(name: str, given: Format, of_labels: bool = False) -> Iterator[Table]:
    """Open the file `name`, or standard input for "-". Errors in the block get the file's name.

    DuckDB only ever sees a copy in a scratch folder, so it cannot take a name for a pattern or URL.
    """
    shown = "standard input" if name == "-" else name
    try:
        with ExitStack() as stack:
            folder = Path(stack.enter_context(TemporaryDirectory(prefix="dbcvrev-")))
            file = sys.stdin.buffer if name == "-" else stack.enter_context(open(name, "rb"))
            on_disk = name != "-" and Path(name).is_file()
            path = Path(name) if on_disk else _copy(file, folder / "piped")
            if not on_disk:
                file = stack.enter_context(path.open("rb"))
            start = file.read(6)
            file.seek(0)
            for signature, what in _UNREADABLE.items():
                if start.startswith(signature):
                    raise ValueError(f"this file is {what}")
            if start == b"\x93NUMPY":
                yield NpyTable(path, mapped=on_disk)
                return
            connection = stack.enter_context(connect(folder))
            if start.startswith(b"PAR1\x15") or path.suffix.lower() == ".parquet":
                yield ParquetTable(connection, _copy(file, folder / "parquet"), given.decimal)
            else:
                text = stack.enter_context(io.TextIOWrapper(file, given.encoding))
                yield TextTable(connection, text, folder / "rows", given, of_labels)
    except UnicodeError:
        raise ValueError(
            f"{shown}: this is not {given.encoding} text; name its encoding with --encoding, "
            "such as cp1252 or utf-16"
        ) from None
    except (ValueError, duckdb.Error) as error:
        raise ValueError(f"{shown}: {str(error).splitlines()[0]}") from None


def _copy(file: BinaryIO, path: Path) -> Path:
    with path.open("wb") as copy:
        shutil.copyfileobj(file, copy)
    return path
