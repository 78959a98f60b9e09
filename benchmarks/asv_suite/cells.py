"""The harness's cells as ASV benchmarks: by default, dbcvrev on the grid.

`BENCH_SUITES=large,sweep` (or `all`) adds other suites, and `BENCH_PEERS=1` the baselines.
"""

import json
import math
import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks import ROOT, suites, supervisor
from benchmarks.methods import METHODS

WITH_PEERS = os.environ.get("BENCH_PEERS", "0") not in ("", "0")


def _unit(name: str) -> Any:
    def mark(benchmark: Any) -> Any:
        benchmark.unit = name
        return benchmark

    return mark


def _measure(case: suites.Case) -> dict[str, Any]:
    import dbcvrev

    built_by_asv = os.environ.get("ASV_ENV_TYPE", "existing") != "existing"
    if built_by_asv and Path(dbcvrev.__file__).resolve().parent == ROOT / "dbcvrev":
        raise RuntimeError("dbcvrev comes from the working tree, not from the commit ASV built")
    caps = supervisor.Caps(supervisor.DEFAULT_TIME_CAP, supervisor.safe_memory())
    with TemporaryDirectory() as scratch:
        source = supervisor.write_input(case.dataset, case.n, 0, Path(scratch))
        return supervisor.measure(METHODS[case.method], source, caps)


class _Cells:
    """A cell is measured once, for whichever of its figures is asked for first."""

    timeout = 2 * (supervisor.DEFAULT_TIME_CAP + supervisor.SETUP_SECONDS)
    # ASV drops a benchmark's history when this changes; by default it is a hash of the source.
    version = "1"

    def setup_cache(self) -> None:
        """Its presence gives the benchmarks of one commit a working folder in common."""

    def case(self, *params: Any) -> suites.Case:
        return suites.Case(*params)

    def figure(self, field: str, params: tuple) -> float:
        case = self.case(*params)
        memo = Path("{}-{}-{}.json".format(*case))
        if not memo.exists():
            memo.write_text(json.dumps(_measure(case)))
        cell = json.loads(memo.read_text())
        if cell["status"] == "ok":
            return math.nan if cell[field] is None else cell[field]
        # ASV shows NaN as skipped and an exception as failed; only dbcvrev may fail a run.
        outcome = f"{cell['status']}: {cell['message']}"
        if METHODS[case.method].package == "dbcvrev":
            raise RuntimeError(outcome)
        print(outcome)
        return math.nan

    @_unit("seconds")
    def track_time(self, *params: Any) -> float:
        return self.figure("seconds", params)

    @_unit("bytes")
    def track_peak_rss(self, *params: Any) -> float:
        return self.figure("peak_rss", params)

    @_unit("score")
    def track_score(self, *params: Any) -> float:
        return self.figure("score", params)


class Grid(_Cells):
    param_names = ("dataset", "n", "method")
    params = (suites.DATASETS, suites.SIZES, suites.OURS + (suites.PEERS if WITH_PEERS else ()))


class _Listed(_Cells):
    param_names = ("case",)

    def case(self, *params: Any) -> suites.Case:
        dataset, n, method = params[0].split()
        return suites.Case(dataset, int(n), method)


def _requested_suites() -> dict[str, type]:
    asked = os.environ.get("BENCH_SUITES", "").replace(",", " ").split()
    if unknown := set(asked) - {"all", *suites.SUITES}:
        raise ValueError(f"BENCH_SUITES: no suite {unknown}; there are {', '.join(suites.SUITES)}")
    classes = {}
    for name, comparisons in suites.SUITES.items():
        if name != "grid" and (name in asked or "all" in asked):
            cases = [
                "{} {} {}".format(*case)
                for case in suites.cases_of(comparisons)
                if WITH_PEERS or METHODS[case.method].package == "dbcvrev"
            ]
            classes[name.title()] = type(name.title(), (_Listed,), {"params": [cases]})
    return classes


globals().update(_requested_suites())
