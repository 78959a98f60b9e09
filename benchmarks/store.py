"""Cells on disk: `cells.jsonl`, one JSON object a line. results/README.md describes the fields."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

FORMAT = 1
FILE_NAME = "cells.jsonl"
MEASUREMENTS = ("score", "seconds", "calls", "peak_rss", "added_rss")

Cell = dict[str, Any]
Key = tuple[str, int, int, str]


class ResultsError(Exception):
    """Stored results cannot be read, or cannot be shown together."""


def key(cell: Cell) -> Key:
    return cell["dataset"], cell["n"], cell["seed"], cell["method"]


def append(folder: Path, cell: Cell) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / FILE_NAME).open("a+b") as file:
        file.seek(0)
        stored = file.read()
        file.truncate(len(whole := _without_torn_end(stored)))
        gap = "\n" if whole and not whole.endswith(b"\n") else ""
        file.write(f"{gap}{json.dumps({'format': FORMAT} | cell, allow_nan=False)}\n".encode())
        file.flush()
        os.fsync(file.fileno())


def read(folder: Path) -> dict[Key, Cell]:
    """The latest cell for each data set, size, seed and method."""
    path = folder / FILE_NAME
    lines = _without_torn_end(path.read_bytes()).splitlines() if path.exists() else []
    cells = {}
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            cell = json.loads(line)
            if cell["format"] != FORMAT:
                raise ResultsError(
                    f"{path}, line {number}: format {cell['format']}, "
                    f"but this version reads format {FORMAT}"
                )
            cells[key(cell)] = cell
        except (ValueError, KeyError, TypeError) as error:
            raise ResultsError(f"{path}, line {number}: not a cell ({error!r})") from error
    return cells


def _without_torn_end(stored: bytes) -> bytes:
    """Drop a last line that a killed run left half written."""
    start = stored.rfind(b"\n") + 1
    try:
        json.loads(stored[start:])
    except ValueError:
        return stored[:start]
    return stored


def require_comparable(cells: Iterable[Cell]) -> None:
    """Raise unless all cells share a machine, the version of each package and each input."""
    first: dict[str, tuple[Any, Cell]] = {}
    for cell in cells:
        facts = {
            "the machine": cell["machine"],
            "the libraries": cell["libraries"],
            f"the version of {cell['package']}": cell["version"],
            f"the threads of {cell['method']}": cell["threads"],
            f"the input {key(cell)[:3]}": cell["input_hash"],
        }
        for fact, value in facts.items():
            expected, witness = first.setdefault(fact, (value, cell))
            if value != expected:
                raise ResultsError(
                    f"cells differ in {fact}: {key(witness)} has {expected}, {key(cell)} has "
                    f"{value}. Run the older one's suite again into this folder, or use a new one."
                )
