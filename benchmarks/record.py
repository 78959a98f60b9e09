"""Regenerate `reference/expected/generated.csv` by running the real outside implementations."""

from collections.abc import Sequence
from pathlib import Path

from reference import recorded

from . import parity
from .run import Plan, run
from .store import Cell
from .suites import DATASETS, FELSIQ, REVISITED, Case
from .supervisor import Caps

# What each method is called in the file, and how it was obtained and called.
SOURCES = {
    FELSIQ: ("felsiq", "FelSiq/DBCV {version} at commit 13c3896 in original-MST mode"),
    REVISITED: ("dbcv_revisit", "DBCV-revisited {version} from PyPI"),
}
# The method, its sizes and its number of seeds. FelSiq's matrix ends at 25,000 points.
PLAN = [
    (FELSIQ, parity.DEFAULT_SIZES, 3),
    (FELSIQ, (25_000,), 1),
    (REVISITED, (25_000, 50_000, 100_000), 1),
]
SIZES = sorted({n for _, sizes, _ in PLAN for n in sizes})


def record(sizes: Sequence[int], caps: Caps, folder: Path) -> bool:
    """Replace the rows of those sizes. True if every one of them got a score."""
    cells: list[Cell] = []
    for method, planned, runs in PLAN:
        if cases := [Case(d, n, method) for d in DATASETS for n in planned if n in sizes]:
            cells += run(Plan(cases, runs, caps), folder).values()
    rows = [_row(cell) for cell in cells if cell["status"] == "ok"]
    recorded.update_generated(rows)
    print(f"Recorded {len(rows)} of {len(cells)} scores in reference/expected/generated.csv.")
    return len(rows) == len(cells)


def _row(cell: Cell) -> dict[str, object]:
    implementation, source = SOURCES[cell["method"]]
    libraries = (f"{name} {version}" for name, version in cell["libraries"].items())
    facts = source.format(**cell), *libraries, cell["machine"]["system"], cell["date"][:10]
    row = {field: cell[field] for field in ("dataset", "n", "seed", "score")}
    return row | {"implementation": implementation, "provenance": "; ".join(facts)}
