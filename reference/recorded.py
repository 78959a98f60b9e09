"""Scores that the real outside implementations gave, from the files in `expected/`."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import Any

GENERATED = Path(__file__).parent / "expected" / "generated.csv"


def _rows() -> list[dict[str, str]]:
    with GENERATED.open(newline="") as file:
        return list(csv.DictReader(file))


def _input_of(row: dict[str, Any]) -> tuple[str, int, int]:
    return row["dataset"], int(row["n"]), int(row["seed"])


def generated_scores(implementation: str) -> dict[tuple[str, int, int], float]:
    """The scores of "felsiq" (original-MST mode) or "dbcv_revisit", by data set, size and seed."""
    rows = (row for row in _rows() if row["implementation"] == implementation)
    return {_input_of(row): float(row["score"]) for row in rows}


def update_generated(new: Iterable[dict[str, Any]]) -> None:
    """Each new row takes the place of the one for the same implementation and input."""
    old = _rows()
    rows = {(row["implementation"], _input_of(row)): row for row in (*old, *new)}
    with GENERATED.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(old[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows.values())
