"""Measure everything that is published, then replace `results/` and rebuild the pages."""

import shutil
from collections.abc import Callable
from pathlib import Path

from . import provenance, public, store, suites, supervisor
from .conform.verdict import conform
from .methods import METHODS
from .run import Plan, failures, run
from .store import Cell, Key
from .suites import Case
from .supervisor import Caps

# Twice what DBCV-revisited takes on 100,000 points, the slowest call that the tables rest on.
TIME_CAP = 120.0
REPEAT_UNDER_SECONDS = 2.0
CONFORMING = ("dbcvrev", suites.REVISITED, suites.FELSIQ, "felsiq-default", "hdbscan", "kdbcv")
# "Peers" are all the baselines that do not depend on dbcvrev's code.
PARTS: dict[str, Callable[[Case], bool]] = {
    "peers": lambda case: METHODS[case.method].package != "dbcvrev",
    "dbcvrev": lambda case: METHODS[case.method].package == "dbcvrev",
}


def require_everything() -> None:
    """Fail now, and not after half an hour."""
    if not public.available():
        raise OSError(public.MISSING)
    for name in suites.PEERS:
        if provenance.code(METHODS[name])["version"] == "not installed":
            missing = supervisor.missing_environment(METHODS[name])
            raise OSError(missing or f"{METHODS[name].title} is not installed: run `make publish`")


def measure(part: str, caps: Caps, folder: Path, largest: float) -> dict[Key, Cell]:
    cells: dict[Key, Cell] = {}
    for name, suite in suites.SUITES.items():
        # A case that two suites share is measured, or given up, only once.
        cases = [case for case in suites.cases_of(suite) if PARTS[part](case) and case.n <= largest]
        if cases := [case for case in cases if (*case[:2], 0, case.method) not in cells]:
            print(f"\nSuite: {name}, {part}")
            grid = name == "grid"
            plan = Plan(cases, 3 if grid else 1, caps, grid, repeat_under=REPEAT_UNDER_SECONDS)
            cells |= run(plan, folder)
    return cells


def publish(only: str | None, caps: Caps, folder: Path, results: Path, largest: float) -> bool:
    """Cells gather in `folder`. `results` changes only when both parts are there and sound."""
    require_everything()
    cells: dict[Key, Cell] = {}
    for part in [only] if only else PARTS:
        cells |= measure(part, caps, folder, largest)
    if faults := failures(cells):
        print("\nFAILED, so nothing is published:", *faults, sep="\n  ")
        return False
    if starved := sum(bool(cell["starved"]) for cell in cells.values()):
        print(f"\n{starved} cells were starved of CPU time. Another run measures only those.")
    if only:
        return True

    print("\nConventions. Peers are expected to differ; only dbcvrev has to pass.")
    for name in (*CONFORMING, *["r-dbscan"] * bool(shutil.which("Rscript"))):
        print()
        if not conform(name, METHODS[name], caps, results) and name == "dbcvrev":
            return False
    store.replace(results, cells.values())
    return True
