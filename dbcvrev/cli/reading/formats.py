"""Open a local file or standard input as a table. Formats are told apart by their content."""

import bz2
import codecs
import gzip
import io
import json
import lzma
import re
import sys
import zipfile
from collections.abc import Callable
from dataclasses import replace
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from .table import Format, Table
from .text import TextTable

_SUPPORTED = "delimited text, JSON Lines, ARFF, Parquet, Feather, .xlsx or .npy"
_NOT_READ = f"this kind of file is not read; save the table as {_SUPPORTED}"
_UNSUPPORTED = rb"\x89HDF|MATLAB |SQLite format|\x80[\4\5]|\xd0\xcf|X\n\0|RDX|\[[\[{\r\n]|\{[\r\n]"
_UNPACKERS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh.1AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\\(\xb5/\xfd": lambda file: pa.CompressedInputStream(file, "zstd"),
}
_UNPACKED_BYTES, _UNPACKED_RATIO = 1 << 28, 200  # a file may unpack to the greater of the two
_EXACT_INTEGERS = {"dtype_backend": "numpy_nullable"}  # beside a null, they would be floats


def open_table(name: str, given: Format) -> Table:
    """Open the file `name`, or standard input for "-". No library sees a name to take for a URL."""
    pa.set_cpu_count(given.n_threads)
    if name == "-":
        return _read(_unpacked(io.BytesIO(sys.stdin.buffer.read())), name, given)
    with open(name, "rb", buffering=0) as file:
        return _read(_unpacked(file if file.seekable() else io.BytesIO(file.read())), name, given)


def _read(file: IO[bytes], name: str, given: Format) -> Table:
    start = _start(file)
    if start.startswith(b"\x93NUMPY"):
        is_mapped = not isinstance(file, io.BytesIO)
        return _array(np.load(name, "r") if is_mapped else np.load(file), given)
    if start.startswith(b"PAR1\x15") or name.lower().endswith(".parquet"):
        return _stored(pd.read_parquet(pa.PythonFile(file, "r"), **_EXACT_INTEGERS), given)
    if start.startswith((b"ARROW1\0", b"FEA1\0")):
        return _stored(pd.read_feather(file, **_EXACT_INTEGERS), given)
    if start.startswith(b"PK\3\4") and "xl/workbook.xml" in zipfile.ZipFile(file).namelist():
        return _workbook(file, given)
    if start.startswith(b"PK\3\4") or re.match(_UNSUPPORTED, start):
        raise ValueError(_NOT_READ)
    is_utf8 = codecs.lookup(given.encoding).name == "utf-8"
    if is_utf8 and b"\0" in start:
        raise ValueError(f"this is not {_SUPPORTED}; if it is text, name its --encoding")
    text = file.read() if is_utf8 else file.read().decode(given.encoding).encode()
    text = text.removeprefix(codecs.BOM_UTF8)
    if re.match(rb'(?:\s|(?:#|//).*+)*+\{\s*"', text):
        # As one array, with its line numbers kept for errors.
        records = json.loads(b"[%b]" % re.sub(rb"\}(?=[ \t]*[\r\n]\s*\{)", b"},", text))
        if len(records) == 1:  # a JSON document
            raise ValueError(_NOT_READ)
        return Table(pd.DataFrame(records, dtype=object), given)
    if re.match(rb"(?i)(?:\s|%.*+)*+@relation\s", text):
        from scipy.io.arff import loadarff

        try:
            return Table(pd.DataFrame(loadarff(io.StringIO(text.decode(), None))[0]), given)
        except (NotImplementedError, UnicodeEncodeError):
            raise ValueError(
                "ARFF with string attributes, or values beyond ASCII, is not read; save it as CSV"
            ) from None
    return TextTable(text, given)


def _start(file: IO[bytes]) -> bytes:
    file.seek(0)
    start = file.read(128)
    file.seek(0)
    return start


def _unpacked(file: IO[bytes]) -> IO[bytes]:
    limit = max(_UNPACKED_BYTES, _UNPACKED_RATIO * file.seek(0, io.SEEK_END))
    for signature, unpack in _UNPACKERS.items():
        if re.match(signature, _start(file)):
            stream, content = unpack(file), io.BytesIO()
            while content.write(stream.read(1 << 20)):
                if content.tell() > limit:
                    raise ValueError(f"it unpacks to over {limit:,} bytes; unpack it first")
            return content
    return file


def _stored(frame: pd.DataFrame, given: Format) -> Table:
    """A frame with its stored index as its last columns, where the file has it."""
    width, index = frame.shape[1], frame.index
    if index.name or not isinstance(index, pd.RangeIndex):
        for level, name in enumerate(index.names):
            frame.insert(width + level, name or "", index.get_level_values(level), True)
    table = Table(frame.reset_index(drop=True), given)
    table.index_columns = range(width, frame.shape[1])
    return table


def _array(array: np.ndarray, given: Format) -> Table:
    if array.ndim not in (1, 2):
        raise ValueError(f"an array of shape {array.shape} is not a table of rows and columns")
    array = np.asarray(array, array.dtype.newbyteorder("="))
    return Table(pd.DataFrame(array, copy=False), given, has_names=bool(array.dtype.names))


def _workbook(file: IO[bytes], given: Format) -> Table:
    """A sheet has titles, headers and notes as a text file does, so it is read as one."""
    file.seek(0)
    book = pd.read_excel(file, None, header=None, dtype=object, na_filter=False, engine="calamine")
    sheets = {name.casefold(): sheet for name, sheet in book.items() if not sheet.empty}
    chosen = [name for name in sheets if name == (given.sheet or name).casefold()]
    if len(chosen) != 1:
        raise ValueError(f"choose a sheet with --sheet; the sheets are {list(book)}")
    text = sheets[chosen[0]].to_csv(header=False, index=False)
    return TextTable(text.encode(), replace(given, sep=","))
