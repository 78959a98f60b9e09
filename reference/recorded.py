"""Scores that the real outside implementations gave, from the files in `expected/`."""

import csv
from pathlib import Path

EXPECTED = Path(__file__).parent / "expected"


def generated_scores(implementation: str) -> dict[tuple[str, int, int], float]:
    """The scores of "felsiq" (original-MST mode) or "dbcv_revisit", by data set, size and seed."""
    with (EXPECTED / "generated.csv").open(newline="") as file:
        return {
            (row["dataset"], int(row["n"]), int(row["seed"])): float(row["score"])
            for row in csv.DictReader(file)
            if row["implementation"] == implementation
        }
