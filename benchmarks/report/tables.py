"""The tables of the grid. Each has every method that was run."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from .. import store
from ..methods import title
from ..parity import felsiq_score
from ..suites import FELSIQ, OURS, PORT, Case
from . import text
from .blocks import Table
from .frames import entry, median_time, methods_in, outcome, runs_of, speedup

# Below this size fixed costs hide how a method grows.
FIT_FROM = 5_000
WORDS = ("Method", "Data set", "Against", "Outcome", "Why", "Points")


def _per_dataset(cells: pd.DataFrame, rows: Callable[[str, list[int]], list[dict]]) -> list[Table]:
    return [
        Table(rows(str(name), sorted(set(own.n))), WORDS, str(name))
        for name, own in cells.groupby("dataset")
    ]


def scores(cells: pd.DataFrame) -> list[Table]:
    def shown(case: Case, seed: int) -> str:
        runs = runs_of(cells, case)
        return entry(runs[runs.index == seed], "score", text.score)

    def rows(dataset: str, sizes: list[int]) -> list[dict]:
        return [
            {"Method": title(method), "Run": seed + 1}
            | {f"{n:,}": shown(Case(dataset, n, method), seed) for n in sizes}
            for method in methods_in(cells)
            for seed in sorted(set(cells.seed[cells.dataset == dataset]))
        ]

    return _per_dataset(cells, rows)


def _by_size(cells: pd.DataFrame, columns: dict[str, Callable[[str, int], str]]) -> list[Table]:
    def rows(dataset: str, sizes: list[int]) -> list[dict]:
        return [
            {"Points": f"{n:,}"} | {name: shown(dataset, n) for name, shown in columns.items()}
            for n in sizes
        ]

    return _per_dataset(cells, rows)


def measurements(cells: pd.DataFrame, field: str, show: Callable[[float], str]) -> list[Table]:
    def column(method: str) -> Callable[[str, int], str]:
        return lambda dataset, n: entry(runs_of(cells, Case(dataset, n, method)), field, show)

    return _by_size(cells, {title(method): column(method) for method in methods_in(cells)})


def subject_of(cells: pd.DataFrame) -> str:
    """The method that the others are set against: dbcvrev, if it was run."""
    return methods_in(cells)[0]


def speedups(cells: pd.DataFrame) -> list[Table]:
    def column(*pair: str) -> Callable[[str, int], str]:
        return lambda dataset, n: speedup(*(runs_of(cells, Case(dataset, n, m)) for m in pair))

    subject, *others = methods_in(cells)
    columns = {f"Over {title(m)}": column(subject, m) for m in others if m not in OURS}
    if "dbcvrev-all" in others:
        columns["dbcvrev, all threads, over one"] = column("dbcvrev-all", subject)
    return _by_size(cells, columns) if columns else []


def growth_exponent(cells: pd.DataFrame) -> str:
    """The slope of log time against log size."""
    fitted = cells[cells.n >= FIT_FROM].groupby("n").seconds.median().dropna()
    if len(fitted) < 2:
        return "NA"
    return f"{np.polyfit(np.log(fitted.index), np.log(fitted), 1)[0]:.2f}"


def growth(cells: pd.DataFrame) -> Table:
    rows = [
        {"Method": title(method)}
        | {
            str(dataset): growth_exponent(part[part.method == method])
            for dataset, part in cells.groupby("dataset")
        }
        for method in methods_in(cells)
    ]
    return Table(rows, WORDS)


def largest_shared(cells: pd.DataFrame) -> Table:
    """The subject against each other method, at the largest size that both finished."""
    subject, *others = methods_in(cells)
    finished, rows = cells[cells.status == "ok"], []
    for other in sorted(others, key=OURS.__contains__):
        for dataset in sorted(set(cells.dataset[cells.method == other])):
            row = {"Against": title(other), "Data set": dataset}
            own = finished[(finished.dataset == dataset) & finished.method.isin([subject, other])]
            shared = own[own.duplicated(["n", "seed"], keep=False)]
            if len(shared):
                n = shared.n.max()
                ours, theirs = (runs_of(shared, Case(dataset, n, m)) for m in (subject, other))
                memory = [text.megabytes(runs.peak_rss.median()) for runs in (theirs, ours)]
                row |= {
                    "Data set": f"{dataset}, {n:,}",
                    "Its time": median_time(theirs),
                    title(subject): median_time(ours),
                    "Speed-up": speedup(ours, theirs, with_range=False),
                    "Peak RSS, its / ours": " / ".join(memory),
                }
            else:
                row["Its time"] = "no size that both finished"
            rows.append(row)
    return Table(rows, WORDS)


def unfinished(cells: pd.DataFrame) -> Table:
    """Each size at which a method failed, then those at which it was not attempted."""
    rows = []
    for (method, dataset), own in cells.groupby(["method", "dataset"]):
        attempted = own[~own.status.isin(["skipped", "not repeated"])]
        failed, untried = attempted[attempted.status != "ok"], own[~own.n.isin(attempted.n)]
        for part in [*(part for _, part in failed.groupby("status")), untried]:
            if len(part):
                rows.append(
                    {
                        "Method": title(str(method)),
                        "Data set": str(dataset),
                        "Points": " and ".join(f"{n:,}" for n in sorted(set(part.n))),
                        "Outcome": outcome(part),
                        "Why": part.message.iloc[0],
                    }
                )
    return Table(rows, WORDS)


def gaps_to_felsiq(cells: Sequence[store.Cell]) -> pd.DataFrame:
    """Wherever FelSiq has a score. It, or the port in its place, is not compared with itself."""
    by_key = {store.key(cell): cell for cell in cells}
    rows = []
    for (dataset, n, seed, method), cell in by_key.items():
        others = {} if method == FELSIQ else by_key
        if method == PORT:
            others = {key: by_key.get(key, {}) for key in [(dataset, n, seed, FELSIQ)]}
        felsiq = felsiq_score(dataset, n, seed, others)
        if cell["score"] is not None and felsiq is not None:
            rows.append((dataset, n, seed, method, abs(cell["score"] - felsiq)))
    return pd.DataFrame(rows, columns=["dataset", "n", "seed", "method", "gap"])


def parity(cells: pd.DataFrame, gaps: pd.DataFrame) -> Table:
    rows = []
    for method in methods_in(cells):
        own = gaps[gaps.method == method]
        rows.append({"Method": title(method), "Cells compared": str(len(own))})
        if len(own):
            rows[-1] |= {"Up to": f"{own.n.max():,} points", "Worst gap": f"{own.gap.max():.1e}"}
    return Table(rows, WORDS)


def every_cell(cells: pd.DataFrame) -> Table:
    rows = []
    for cell in cells.to_dict("records"):
        row = {"Data set": cell["dataset"], "Rows": f"{cell['n']:,}", "Run": cell["seed"] + 1}
        row |= {"Method": title(cell["method"]), "Outcome": text.status(cell["status"])}
        if cell["status"] == "ok":
            row["Score"] = "" if pd.isna(cell["score"]) else repr(cell["score"])
            row["Time"] = text.duration(cell["seconds"]) + text.STARVED * cell["starved"]
            row["Peak RSS"] = text.megabytes(cell["peak_rss"])
        else:
            row["Outcome"] += f": {cell['message']}"
        rows.append(row)
    return Table(rows, WORDS)


def setup(cells: Sequence[store.Cell]) -> list[str]:
    """Where, and with what, comparable cells were measured."""
    cells = [cell for cell in cells if cell["status"] != "skipped"] or cells
    versions, adapters, apart = defaultdict(set), defaultdict(set), {}
    for cell in cells:
        name = title(cell["method"]) if cell["own_interpreter"] else cell["package"]
        versions[name].add(cell["version"])
        adapters[cell["method"]].add(cell["adapter"])
        if cell["own_interpreter"]:
            apart[name] = cell["libraries"]
        else:
            for library, version in cell["libraries"].items():
                versions[library].add(version)

    def listed(name: str) -> str:
        own = (f"{k} {v}" for k, v in apart.get(name, {}).items() if v != "not installed")
        beside = f" (with {', '.join(own)})" if name in apart else ""
        return f"{name} {' and '.join(sorted(versions[name]))}{beside}"

    commits = sorted({cell["commit"] or "unknown" for cell in cells})
    threads = max(cell["threads"] for cell in cells)
    paragraphs = [
        f"Measured on {text.machine(cells[0]['machine'])}"
        + (f"; all threads means {threads}" if threads > 1 else "")
        + f". Versions: {', '.join(map(listed, sorted(versions, key=str.lower)))}. "
        f"Cells are from commit{'s' * (len(commits) > 1)} {', '.join(commits)}."
    ]
    if edited := [name for name, found in (*versions.items(), *adapters.items()) if len(found) > 1]:
        names = ", ".join(dict.fromkeys(edited))
        paragraphs.append(
            f"The code of {names} changed between these cells. Run again to renew them."
        )
    return paragraphs + notes(cells)


def notes(cells: Sequence[store.Cell]) -> list[str]:
    """What a reader needs beside any table of these cells' times."""
    reasons = sorted({cell["message"] for cell in cells if cell["status"] == "not repeated"})
    once = [f"Where {reason}, only run 1 was measured and compared." for reason in reasons]
    return once + [text.STARVED_NOTE] * any(cell["starved"] for cell in cells)


def caps(cells: Sequence[store.Cell]) -> str:
    """The caps under which cells were stopped or left out."""
    failed = [cell for cell in cells if cell["status"] not in ("ok", "not repeated")] or cells
    seconds = sorted({cell["time_cap"] for cell in failed})
    memory = sorted({float(f"{cell['memory_cap'] / 1e9:.3g}") for cell in failed})
    shown = (" or ".join(f"{value:g}" for value in values) for values in (seconds, memory))
    return "A call could take {} s and {} GB.".format(*shown)
