"""The harness's cases as ASV benchmarks: by default, the gate and dbcvrev on the grid.

`BENCH_SUITES=large,sweep` (or `all`) adds other suites, and `BENCH_PEERS=1` the baselines.
"""

import json
import math
import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks import PUBLISHED, ROOT, datasets, parity, store, suites, supervisor, worker
from benchmarks.methods import METHODS
from benchmarks.suites import Case

WITH_PEERS = os.environ.get("BENCH_PEERS", "0") not in ("", "0")
TIMEOUT = 4 * (supervisor.DEFAULT_TIME_CAP + supervisor.SETUP_SECONDS)


def _attributes(**attributes: Any) -> Any:
    def mark(benchmark: Any) -> Any:
        vars(benchmark).update(attributes)
        return benchmark

    return mark


def _case(params: tuple) -> Case:
    dataset, n, method = params[0].split() if len(params) == 1 else params
    return Case(dataset, int(n), method)


def _names(cases: list[Case]) -> list[list[str]]:
    return [["{} {} {}".format(*case) for case in cases]]


def _cell(case: Case) -> dict[str, Any]:
    caps = supervisor.Caps(supervisor.DEFAULT_TIME_CAP, supervisor.safe_memory())
    with TemporaryDirectory() as scratch:
        source = supervisor.generate_input(case.dataset, case.n, 0, Path(scratch))
        return supervisor.measure(METHODS[case.method], source, caps)


def _right_score(case: Case, data: datasets.Data) -> float | None:
    """From a peer, or the plain definition, or else the published cell on the same input."""
    if case.method in parity.EXACT:
        if (outside := parity.outside_score(case.dataset, case.n, 0, {})) is not None:
            return outside
        if case.n <= parity.DEFINITION_ROWS:
            return parity.definition_score(data)
    published = store.read(PUBLISHED).get((case.dataset, case.n, 0, case.method), {})
    same_input = published.get("input_hash") == datasets.fingerprint(data)
    return published["score"] if same_input else None


class _Called:
    """dbcvrev, called in ASV's own process."""

    timeout = TIMEOUT
    # ASV drops a benchmark's history when this changes; by default it is a hash of the source.
    version = "2"
    param_names: tuple[str, ...] = ("case",)

    def setup(self, *params: Any) -> None:
        import dbcvrev

        built_by_asv = os.environ.get("ASV_ENV_TYPE", "existing") != "existing"
        if built_by_asv and Path(dbcvrev.__file__).resolve().parent == ROOT / "dbcvrev":
            raise RuntimeError("dbcvrev comes from the working tree, not from the commit ASV built")
        # ASV calls this again before each sample.
        if getattr(self, "case", None) != (case := _case(params)):
            self.case, method = case, METHODS[case.method]
            self.data = X, labels, options = datasets.load(case.dataset, case.n)
            self.call = method.prepare(X, labels, **options)
            # Waiting for a core adds no CPU time; but it cannot show what more threads gain.
            self.timer = time.perf_counter if method.all_threads else worker.cpu_seconds


class _Timed(_Called):
    @_attributes(rounds=6, repeat=(3, 8, 1.0), warmup_time=0.03)
    def time_call(self, *params: Any) -> None:
        self.call()


class _Scored(_Called):
    @_attributes(unit="1 + score")
    def track_score(self, *params: Any) -> float:
        """ASV takes lower for better and needs positive values, so a change is made an error."""
        if not METHODS[self.case.method].scores:
            return math.nan
        score, right = worker.as_score(self.call()), _right_score(self.case, self.data)
        if right is not None and abs(score - right) > parity.TOLERANCE:
            raise AssertionError(f"the score is {score!r}, where {right!r} is right")
        return 1 + score


class _Ours(_Timed, _Scored):
    @_attributes(unit="bytes")
    def track_peak_rss(self, *params: Any) -> float:
        if (cell := _cell(self.case))["status"] != "ok":
            raise RuntimeError(f"{cell['status']}: {cell['message']}")
        return cell["peak_rss"]


class _Baselines:
    """Peers may pass a cap, so each is one cell, measured for whichever figure is asked first."""

    timeout = TIMEOUT
    version = "2"
    param_names = ("case",)

    def setup_cache(self) -> None:
        """Its presence gives the benchmarks of one commit a working folder in common."""

    def figure(self, field: str, case: str) -> float:
        if not (memo := Path(f"{case}.json")).exists():
            memo.write_text(json.dumps(_cell(_case((case,)))))
        cell = json.loads(memo.read_text())
        if cell["status"] != "ok":
            print(f"{cell['status']}: {cell['message']}")
        # ASV shows NaN as skipped; only dbcvrev may fail a run.
        return math.nan if cell.get(field) is None else cell[field]

    @_attributes(unit="seconds")
    def track_time(self, case: str) -> float:
        return self.figure("seconds", case)

    @_attributes(unit="bytes")
    def track_peak_rss(self, case: str) -> float:
        return self.figure("peak_rss", case)

    @_attributes(unit="1 + score")
    def track_score(self, case: str) -> float:
        return 1 + self.figure("score", case)


class GateTime(_Timed):
    params = _names(suites.GATE_TIMES)


class GateScore(_Scored):
    params = _names(suites.GATE_SCORES)


class Grid(_Ours):
    param_names = ("dataset", "n", "method")
    params = (suites.DATASETS, suites.SIZES, suites.OURS)


def _requested_suites() -> dict[str, type]:
    asked = os.environ.get("BENCH_SUITES", "").replace(",", " ").split()
    if unknown := set(asked) - {"all", *suites.SUITES}:
        raise ValueError(f"BENCH_SUITES: no suite {unknown}; there are {', '.join(suites.SUITES)}")
    classes = {}
    for suite in suites.SUITES if "all" in asked else {"grid", *asked}:
        cases = suites.cases_of(suites.SUITES[suite])
        ours = [case for case in cases if METHODS[case.method].package == "dbcvrev"]
        others = [case for case in cases if case not in ours]
        if suite != "grid":
            classes[suite.title()] = _Ours, ours
        if WITH_PEERS and others:
            classes[f"{suite.title()}Baselines"] = _Baselines, others  # type: ignore[assignment]
    return {
        name: type(name, (base,), {"params": _names(cases)})
        for name, (base, cases) in classes.items()
    }


globals().update(_requested_suites())
