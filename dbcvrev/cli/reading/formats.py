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
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from .cells import is_numeric
from .table import Format, Table
from .text import TextTable

_SUPPORTED = "delimited text, JSON Lines, ARFF, Parquet, Feather, .xlsx or .npy"
_UNSUPPORTED = {
    b"\x89HDF": "HDF5 (.h5, .h5ad, .loom)",
    b"MATLAB ": "MATLAB (.mat)",
    b"SQLite format": "SQLite",
    (b"\x80\4", b"\x80\5"): "pickle",
    (b"X\n\0", b"RDX"): "R (.rds, .RData)",
    (b"[{", b"[[", b"[\n", b"[\r", b"{\n", b"{\r"): "whole-document JSON",
}
_UNPACKERS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh.1AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\\(\xb5/\xfd": lambda file: pa.CompressedInputStream(file, "zstd"),
}
_UNPACKED_BYTES, _UNPACKED_RATIO = 1 << 28, 200  # a file may unpack to the greater of the two
_EXACT_INTEGERS = {"dtype_backend": "numpy_nullable"}  # beside a null, they would be floats
_JSON_LINES = re.compile(rb'(?:\s|(?:#|//).*+)*+\{\s*"')
_ARFF = re.compile(rb"(?:\s|%.*+)*+@relation\s", re.IGNORECASE)


@contextmanager
def blaming(name: str, given: Format) -> Iterator[None]:
    """Put the file's name before any error, whichever library raised it."""
    shown = "standard input" if name == "-" else name
    try:
        yield
    except UnicodeError:
        raise ValueError(
            f"{shown}: this is not {given.encoding} text; name its encoding with --encoding, "
            "such as cp1252 or utf-16"
        ) from None
    except Exception as error:
        if isinstance(error, MemoryError) or getattr(error, "filename", None):
            raise
        raise ValueError(f"{shown}: {(str(error) or repr(error)).splitlines()[0]}") from error


def open_table(name: str, given: Format) -> Table:
    """Open the file `name`, or standard input for "-". No library sees a name to take for a URL."""
    pa.set_cpu_count(given.n_threads)
    if name == "-":
        return _read(io.BytesIO(sys.stdin.buffer.read()), given)
    with open(name, "rb", buffering=0) as file:
        return _read(file if file.seekable() else io.BytesIO(file.read()), given, name)


def _read(file: IO[bytes], given: Format, name: str = "", may_unpack: bool = True) -> Table:
    start = file.read(128)
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    for signature, unpack in _UNPACKERS.items():
        if may_unpack and re.match(signature, start):
            return _read(_unpacked(unpack(file), size), given, may_unpack=False)
    if may_unpack and start.startswith(b"PK\x03\x04"):
        archive = zipfile.ZipFile(file)
        members = [m for m in archive.namelist() if not re.search("^__MACOSX|/$", m)]
        if {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}.intersection(members):
            return _workbook(file, given)
        if len(members) != 1 or members[0].endswith(".npy"):
            raise ValueError(f"this is a .npz or a zip archive of many files; give {_SUPPORTED}")
        return _read(_unpacked(archive.open(members[0]), size), given, may_unpack=False)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        return _workbook(file, given)
    if start.startswith(b"\x93NUMPY"):
        is_mapped = not isinstance(file, io.BytesIO)
        return _array(name if is_mapped else file, "r" if is_mapped else None, given)
    if start.startswith(b"PAR1\x15") or name.lower().endswith(".parquet"):
        return _stored_frame(pd.read_parquet(pa.PythonFile(file, "r"), **_EXACT_INTEGERS), given)
    if start.startswith((b"ARROW1\0", b"FEA1\0")):
        return _stored_frame(pd.read_feather(file, **_EXACT_INTEGERS), given)
    for signatures, kind in _UNSUPPORTED.items():
        if start.startswith(signatures):  # type: ignore[arg-type]
            raise ValueError(f"{kind} files are not read; save the table as {_SUPPORTED}")
    is_utf8 = codecs.lookup(given.encoding).name == "utf-8"
    if is_utf8 and b"\0" in start:
        raise ValueError(f"this is not {_SUPPORTED}; if it is text, name its --encoding")
    text = file.read() if is_utf8 else file.read().decode(given.encoding).encode()
    text = text.removeprefix(codecs.BOM_UTF8)
    if _JSON_LINES.match(text):
        return Table(pd.DataFrame(_json_records(text), dtype=object), given)
    if _ARFF.match(text):
        from scipy.io.arff import loadarff

        return Table(pd.DataFrame(loadarff(io.StringIO(text.decode(), None))[0]), given)
    return TextTable(text, given)


def _unpacked(stream: IO[bytes], packed_size: int) -> io.BytesIO:
    file, limit = io.BytesIO(), max(_UNPACKED_BYTES, _UNPACKED_RATIO * packed_size)
    while file.write(stream.read(1 << 20)):
        if file.tell() > limit:
            raise ValueError(f"it unpacks to over {limit:,} bytes; unpack it first")
    file.seek(0)
    return file


def _json_records(text: bytes) -> Iterator[dict]:
    for number, line in enumerate(text.splitlines(), 1):
        try:
            if line.strip() and not line.startswith((b"#", b"//")):
                yield json.loads(line)
        except json.JSONDecodeError as error:
            raise ValueError(f"line {number} is not a JSON object: {error.msg}") from None


def _stored_frame(frame: pd.DataFrame, given: Format) -> Table:
    """A frame with its stored index as its last columns, where the file has it."""
    width, index = frame.shape[1], frame.index
    if index.name or not isinstance(index, pd.RangeIndex):
        for level, name in enumerate(index.names):
            frame.insert(width + level, name or "", index.get_level_values(level), True)
    table = Table(frame.reset_index(drop=True), given)
    table.index_columns = range(width, frame.shape[1])
    return table


def _array(source: Any, mmap_mode: Any, given: Format) -> Table:
    try:
        array = np.load(source, mmap_mode, allow_pickle=False)
    except (ValueError, EOFError) as error:
        raise ValueError(f"not a whole .npy file of numbers or text: {error}") from None
    if array.ndim not in ((1,) if array.dtype.names else (1, 2)):
        raise ValueError(f"an array of shape {array.shape} is not a table of rows and columns")
    array = np.asarray(array, array.dtype.newbyteorder("="))
    if names := array.dtype.names:
        fields = {
            name: list(array[name]) if array[name].ndim > 1 else array[name] for name in names
        }
        return Table(pd.DataFrame(fields), given)
    return Table(pd.DataFrame(array, copy=False), given, has_names=False)


def _workbook(file: IO[bytes], given: Format) -> Table:
    """A sheet has titles, headers and notes as a text file does, so it is read as one."""
    file.seek(0)
    sheets = pd.read_excel(
        file, None, header=None, dtype=object, na_filter=False, engine="calamine"
    )
    if given.sheet:
        chosen = [name for name in sheets if name.casefold() == given.sheet.casefold()]
    else:  # a sheet of notes is no rival to a table
        chosen = [
            n for n, sheet in sheets.items() if any(map(is_numeric, sheet.astype(str).T.values))
        ]
        chosen = chosen if len(sheets) > 1 else list(sheets)
    if len(chosen) != 1:
        raise ValueError(f"choose a sheet with --sheet; the sheets are {list(sheets)}")
    text = sheets[chosen[0]].to_csv(header=False, index=False)
    return TextTable(text.encode(), replace(given, sep=","))
