"""Score the small stored cells again, to find whether dbcvrev still gives what was published."""

from collections.abc import Iterable

from . import datasets, worker
from .methods import METHODS
from .parity import TOLERANCE
from .store import Cell

MOST_ROWS = 10_000
MOST_SECONDS = 0.05


def check(cells: Iterable[Cell]) -> bool:
    """Print each score that has moved. True if none has."""
    same = moved = other_input = 0
    for cell in filter(_is_small, cells):
        X, labels, options = data = datasets.load(cell["dataset"], cell["n"], cell["seed"])
        score = worker.as_score(METHODS[cell["method"]].prepare(X, labels, **options)())
        if abs(score - cell["score"]) <= TOLERANCE:
            same += 1
        elif datasets.fingerprint(data) != cell["input_hash"]:
            other_input += 1
        else:
            moved += 1
            print(
                "Moved: {method} on {dataset}, {n:,} points, seed {seed}:".format(**cell), end=" "
            )
            print(f"stored {cell['score']!r}, now {score!r}")
    print(f"Scored {same + moved} small cells again: {moved} moved.")
    if other_input:
        print(f"{other_input} more cannot be compared: their input is generated differently here.")
    return not moved


def _is_small(cell: Cell) -> bool:
    return (
        cell["package"] == "dbcvrev"
        and cell["method"] in METHODS
        and cell["score"] is not None
        and cell["n"] <= MOST_ROWS
        and cell["seconds"] <= MOST_SECONDS
        and datasets.is_generated(cell["dataset"])
    )
