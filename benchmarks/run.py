"""Measure many cells: resume what is stored, skip what cannot finish, and print as it goes."""

import math
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from . import custom, provenance, store, supervisor
from .datasets import Data
from .methods import METHODS, Method
from .parity import departures, felsiq_score
from .report import text
from .store import Cell, Key
from .suites import Case
from .supervisor import Caps, Outcome

RAN_OUT = ("timeout", "out of memory")
# A forecast must pass a cap by this factor before a cell is given up untried.
FORECAST_MARGIN = 1.25
ROW = "{:<{width}} {:>10} {:>3}  {:<{method_width}} {:>10} {:>9} {:>9} {:>10} {:>10} {:>13}"
HEADINGS = "score", "wall time", "CPU time", "peak RSS", "added RSS", "gap to FelSiq"


class Plan(NamedTuple):
    cases: Sequence[Case]
    runs: int
    caps: Caps
    in_grid: bool = False
    fresh: bool = False
    forecast: bool = False
    # Further seeds are measured only where the first call took less than this many seconds.
    repeat_under: float = math.inf
    # Files and public sets, by name. They have one size and no seeds.
    fixed: Mapping[str, Data] = {}


class _Contestant(NamedTuple):
    method: Method
    setup: dict[str, Any]


def run(plan: Plan, folder: Path) -> dict[Key, Cell]:
    """Bring every cell of the plan into `folder`, and return them."""
    methods = {case.method: custom.resolve(case.method) for case in plan.cases}
    contestants = {name: _Contestant(m, provenance.setup(m)) for name, m in methods.items()}
    keys_on = defaultdict(list)
    for dataset, n, name in plan.cases:
        for seed in range(1 if dataset in plan.fixed else plan.runs):
            keys_on[dataset, n, seed].append((dataset, n, seed, name))
    widths = {
        "width": max(len("data set"), *(len(case.dataset) for case in plan.cases)),
        "method_width": max(len("method"), *(len(method.title) for method in methods.values())),
    }
    stored = store.read(folder)
    done: dict[Key, Cell] = {}

    print(ROW.format("data set", "n", "run", "method", *HEADINGS, **widths), flush=True)
    total = sum(map(len, keys_on.values()))
    with tqdm(total=total, unit="cell", disable=None, leave=False) as bar:
        for (dataset, n, seed), keys in sorted(keys_on.items()):
            with TemporaryDirectory(prefix="dbcvrev-input-") as scratch:
                source = _input(dataset, n, seed, plan, Path(scratch))
                for key in keys:
                    bar.set_description(f"{dataset} {n:,} {key[3]}")
                    old = stored.get(key)
                    done[key] = _cell(key, contestants[key[3]], source, plan, old, done.values())
                    if done[key] is not old:
                        store.append(folder, done[key])
                    bar.update()
            felsiq = felsiq_score(dataset, n, seed, done)
            for key in keys:
                start = dataset, f"{n:,}", seed + 1, methods[key[3]].title
                row = ROW.format(*start, *_figures(done[key], felsiq), **widths).rstrip()
                notes = {"starved": done[key]["starved"], "stored": done[key] is stored.get(key)}
                bar.write(row + "".join(f"  ({note})" for note, holds in notes.items() if holds))
            sys.stdout.flush()
    return done


def failures(cells: Mapping[Key, Cell]) -> list[str]:
    """What fails a run. An error does, unless it is a peer's: that is a result."""
    errors = [
        "{method} on {dataset}, {n:,} points: {message}".format(**cell)
        for cell in cells.values()
        if cell["status"] == "error"
        and (cell["package"] == "dbcvrev" or cell["method"] not in METHODS)
    ]
    return errors + departures(cells)


def _input(dataset: str, n: int, seed: int, plan: Plan, folder: Path) -> supervisor.Input:
    if dataset not in plan.fixed:
        return supervisor.generate_input(dataset, n, seed, folder)
    data = plan.fixed[dataset]
    # Rows from two clusters, since a sample of many would be single points.
    rows = np.concatenate([np.flatnonzero(data.labels == label)[:100] for label in (0, 1)])
    X = getattr(data.X, "iloc", data.X)[rows]
    X = X[:, rows] if data.options.get("metric") == "precomputed" else X
    return supervisor.write_input(data, data._replace(X=X, labels=data.labels[rows]), folder)


def _cell(
    key: Key,
    contestant: _Contestant,
    source: supervisor.Input,
    plan: Plan,
    stored: Cell | None,
    done: Iterable[Cell],
) -> Cell:
    dataset, n, seed, name = key
    setup = contestant.setup | {"input_hash": source.fingerprint}
    in_grid = plan.in_grid or bool(stored and stored["in_grid"])
    if plan.fresh or not (stored and setup.items() <= stored.items()):
        stored = None
    elif stored["in_grid"] != in_grid:
        stored = stored | {"in_grid": in_grid}
    if stored and _settled(stored, plan.caps):
        return stored

    earlier = [cell for cell in done if (cell["dataset"], cell["method"]) == (dataset, name)]
    if outcome := _untried(n, earlier, plan):
        if stored and outcome.items() <= stored.items():
            return stored
    else:
        outcome = _measured(contestant.method, source, plan.caps)
    return {
        "dataset": dataset,
        "n": n,
        "seed": seed,
        "method": name,
        **dict.fromkeys(("status", "message", *store.MEASUREMENTS, "starved")),
        **outcome,
        **setup,
        "in_grid": in_grid,
        "fixed": dataset in plan.fixed,
        "time_cap": plan.caps.seconds,
        "memory_cap": plan.caps.memory,
        "commit": provenance.commit(),
        "date": datetime.now(UTC).isoformat(timespec="seconds"),
    }


def _measured(method: Method, source: supervisor.Input, caps: Caps) -> Outcome:
    """A starved cell gets a second try. If both are starved, the faster is kept, marked."""
    first = supervisor.measure(method, source, caps)
    if not first.get("starved"):
        return first
    second = supervisor.measure(method, source, caps)
    if not second.get("starved"):
        return second
    return min(first, second, key=lambda outcome: outcome.get("seconds", math.inf))


def _settled(cell: Cell, caps: Caps) -> bool:
    """Whether another try would tell nothing new."""
    if cell["starved"]:
        return False
    if cell["status"] == "timeout":
        return caps.seconds <= cell["time_cap"]
    if cell["status"] == "out of memory":
        # The default cap follows the free memory, so it is never twice the same.
        return caps.memory <= 1.1 * cell["memory_cap"]
    return cell["status"] == "ok"


def _untried(n: int, earlier: Sequence[Cell], plan: Plan) -> Outcome | None:
    """The outcome of a cell not worth trying, given the same method's on the same data set."""
    for cell in earlier:
        if cell["status"] in RAN_OUT and cell["n"] <= n:
            reason = f"{cell['status']} at {cell['n']:,} points, {cell['message']}"
            return {"status": "skipped", "message": reason}
    if any(cell["n"] == n and (cell["seconds"] or 0) > plan.repeat_under for cell in earlier):
        return {"status": "not repeated", "message": f"a call takes over {plan.repeat_under:g} s"}
    forecast = _forecast(n, earlier, plan.caps) if plan.forecast else None
    return {"status": "skipped", "message": forecast} if forecast else None


def _forecast(n: int, earlier: Sequence[Cell], caps: Caps) -> str | None:
    finished = {cell["n"]: cell for cell in earlier if cell["status"] == "ok" and cell["n"] < n}
    if len(finished) < 2:
        return None
    small, large = (finished[size] for size in sorted(finished)[-2:])
    for field, cap, show in [
        ("added_rss", caps.memory, text.megabytes),
        ("seconds", caps.seconds, text.duration),
    ]:
        if small[field] and large[field]:
            growth = math.log(large[field] / small[field], large["n"] / small["n"])
            expected = large[field] * (n / large["n"]) ** min(growth, 2)
            if expected > FORECAST_MARGIN * cap:
                return f"smaller sizes forecast {show(expected)}, over the cap of {show(cap)}"
    return None


def _figures(cell: Cell, felsiq: float | None) -> list[str]:
    if cell["status"] != "ok":
        return [f"{text.status(cell['status'])}: {cell['message']}", *[""] * (len(HEADINGS) - 1)]
    score = cell["score"]
    return [
        "" if score is None else text.score(score),
        *map(text.duration, (cell["seconds"], cell["cpu_seconds"])),
        *map(text.megabytes, (cell["peak_rss"], cell["added_rss"])),
        "" if score is None or felsiq is None else f"{abs(score - felsiq):.1e}",
    ]
