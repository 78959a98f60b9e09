"""Cells on disk: `cells.jsonl`, one JSON object a line. results/README.md describes the fields."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

FORMAT = 2
# What a cell of format 1 did not record. None stands for unknown.
NEW_IN_FORMAT_2 = {
    **dict.fromkeys(("cpu_seconds", "starved", "adapter", "build", "in_grid")),
    "own_interpreter": False,
    "fixed": False,
}
FILE_NAME = "cells.jsonl"
MEASUREMENTS = ("score", "seconds", "cpu_seconds", "calls", "peak_rss", "added_rss")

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
        file.write(f"{gap}{_line(cell)}".encode())
        file.flush()
        os.fsync(file.fileno())


def replace(folder: Path, cells: Iterable[Cell]) -> None:
    """Leave these cells, and no others, in the folder."""
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / f"{FILE_NAME}.new"
    draft.write_text("".join(map(_line, sorted(cells, key=key))), encoding="utf-8")
    draft.replace(folder / FILE_NAME)


def _line(cell: Cell) -> str:
    return json.dumps({"format": FORMAT} | cell, allow_nan=False) + "\n"


def read(folder: Path) -> dict[Key, Cell]:
    """The latest cell for each data set, size, seed and method, and a file's latest content."""
    path = folder / FILE_NAME
    lines = _without_torn_end(path.read_bytes()).splitlines() if path.exists() else []
    cells, content = {}, {}
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            cell = json.loads(line)
            if cell["format"] not in (1, FORMAT):
                raise ResultsError(
                    f"{path}, line {number}: format {cell['format']}, "
                    f"but this version reads formats 1 and {FORMAT}"
                )
            cells[key(cell)] = NEW_IN_FORMAT_2 | cell
            if cell.get("fixed"):
                content[cell["dataset"]] = cell["input_hash"]
        except (ValueError, KeyError, TypeError) as error:
            raise ResultsError(f"{path}, line {number}: not a cell ({error!r})") from error
    return {
        at: cell
        for at, cell in cells.items()
        if not cell["fixed"] or cell["input_hash"] == content[cell["dataset"]]
    }


def _without_torn_end(stored: bytes) -> bytes:
    """Drop a last line that a killed run left half written."""
    start = stored.rfind(b"\n") + 1
    try:
        json.loads(stored[start:])
    except ValueError:
        return stored[:start]
    return stored


def require_comparable(cells: Iterable[Cell]) -> None:
    """Raise unless all cells share a machine, each interpreter's libraries, and each input.

    Versions of the measured code may differ, so that no edit blocks a report; it lists them all.
    """
    first: dict[str, tuple[Any, Cell]] = {}
    for cell in cells:
        if cell["status"] == "skipped":
            continue
        interpreter = f" of {cell['method']}" if cell["own_interpreter"] else ""
        facts = {
            "the machine": cell["machine"],
            f"the libraries{interpreter}": cell["libraries"],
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
