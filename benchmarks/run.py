"""Measure many cells: resume what is stored, skip what cannot finish, and print as it goes."""

import math
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from tqdm import tqdm

from . import provenance, store, supervisor
from .methods import METHODS
from .parity import felsiq_score
from .report import text
from .store import Cell, Key
from .suites import Case
from .supervisor import Caps

RAN_OUT = ("timeout", "out of memory")
# A forecast must pass a cap by this factor before a cell is given up untried.
FORECAST_MARGIN = 1.25
ROW = "{:<{width}} {:>10} {:>3}  {:<{method_width}} {:>10} {:>9} {:>10} {:>10} {:>13}"


class Plan(NamedTuple):
    cases: Sequence[Case]
    runs: int
    caps: Caps
    fresh: bool = False
    forecast: bool = False


def run(plan: Plan, folder: Path) -> dict[Key, Cell]:
    """Bring every cell of the plan into `folder`, and return them."""
    methods_on = defaultdict(list)
    for case in plan.cases:
        methods_on[case.dataset, case.n].append(case.method)
    inputs = [(*pair, seed) for pair in sorted(methods_on) for seed in range(plan.runs)]
    widths = {
        "width": max(len("data set"), *(len(case.dataset) for case in plan.cases)),
        "method_width": max(len(METHODS[case.method].title) for case in plan.cases),
    }
    stored = store.read(folder)
    done: dict[Key, Cell] = {}

    headings = "data set", "n", "run", "method", "score", "wall time", "peak RSS", "added RSS"
    print(ROW.format(*headings, "gap to FelSiq", **widths), flush=True)
    with tqdm(total=len(plan.cases) * plan.runs, unit="cell", disable=None, leave=False) as bar:
        for dataset, n, seed in inputs:
            keys = [(dataset, n, seed, method) for method in methods_on[dataset, n]]
            with TemporaryDirectory(prefix="dbcvrev-input-") as scratch:
                source = supervisor.write_input(dataset, n, seed, Path(scratch))
                for key in keys:
                    bar.set_description(f"{dataset} {n:,} {key[3]}")
                    done[key] = _cell(key, source, plan, stored.get(key), done.values())
                    if done[key] is not stored.get(key):
                        store.append(folder, done[key])
                    bar.update()
            felsiq = felsiq_score(dataset, n, seed, done)
            for key in keys:
                bar.write(_row(done[key], felsiq, done[key] is stored.get(key), widths))
            sys.stdout.flush()
    return done


def _cell(
    key: Key, source: supervisor.Input, plan: Plan, stored: Cell | None, done: Iterable[Cell]
) -> Cell:
    dataset, n, seed, name = key
    setup = provenance.setup(METHODS[name]) | {"input_hash": source.fingerprint}
    if plan.fresh or not (stored and setup.items() <= stored.items()):
        stored = None
    if stored and _settled(stored, plan.caps):
        return stored

    earlier = [cell for cell in done if (cell["dataset"], cell["method"]) == (dataset, name)]
    if reason := reason_to_skip(n, earlier, plan):
        outcome: dict[str, Any] = {"status": "skipped", "message": reason}
    else:
        outcome = supervisor.measure(METHODS[name], source, plan.caps)
    if stored and outcome["status"] == "skipped" and outcome.items() <= stored.items():
        return stored
    return {
        "dataset": dataset,
        "n": n,
        "seed": seed,
        "method": name,
        **dict.fromkeys(("status", "message", *store.MEASUREMENTS)),
        **outcome,
        **setup,
        "time_cap": plan.caps.seconds,
        "memory_cap": plan.caps.memory,
        "commit": provenance.commit(),
        "date": datetime.now(UTC).isoformat(timespec="seconds"),
    }


def _settled(cell: Cell, caps: Caps) -> bool:
    """Whether another try would tell nothing new."""
    if cell["status"] == "timeout":
        return caps.seconds <= cell["time_cap"]
    if cell["status"] == "out of memory":
        # The default cap follows the free memory, so it is never twice the same.
        return caps.memory <= 1.1 * cell["memory_cap"]
    return cell["status"] == "ok"


def reason_to_skip(n: int, earlier: Sequence[Cell], plan: Plan) -> str | None:
    """Why size `n` is not worth trying, given the same method's cells on the same data set."""
    for cell in earlier:
        if cell["status"] in RAN_OUT and cell["n"] <= n:
            return f"{cell['status']} at {cell['n']:,} points, {cell['message']}"
    finished = {cell["n"]: cell for cell in earlier if cell["status"] == "ok" and cell["n"] < n}
    if not plan.forecast or len(finished) < 2:
        return None
    small, large = (finished[size] for size in sorted(finished)[-2:])
    for field, cap, show in [
        ("added_rss", plan.caps.memory, text.megabytes),
        ("seconds", plan.caps.seconds, text.duration),
    ]:
        if small[field] and large[field]:
            growth = math.log(large[field] / small[field], large["n"] / small["n"])
            expected = large[field] * (n / large["n"]) ** min(growth, 2)
            if expected > FORECAST_MARGIN * cap:
                return f"smaller sizes forecast {show(expected)}, over the cap of {show(cap)}"
    return None


def _row(cell: Cell, felsiq: float | None, resumed: bool, widths: dict[str, int]) -> str:
    start = cell["dataset"], f"{cell['n']:,}", cell["seed"] + 1, METHODS[cell["method"]].title
    if cell["status"] == "ok":
        score = cell["score"]
        rest = (
            text.score(score),
            text.duration(cell["seconds"]),
            text.megabytes(cell["peak_rss"]),
            text.megabytes(cell["added_rss"]),
            "NA" if score is None or felsiq is None else f"{abs(score - felsiq):.1e}",
        )
    else:
        rest = f"{cell['status']}: {cell['message']}", "", "", "", ""
    return ROW.format(*start, *rest, **widths).rstrip() + ("  (stored)" if resumed else "")
