"""The Markdown tables of the grid."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pandas as pd

from .. import store
from ..methods import METHODS
from ..parity import felsiq_score
from ..suites import OURS, PEERS, REVISITED, Case
from . import text
from .comparisons import runs_of

# Below this size fixed costs hide how a method grows.
FIT_FROM = 5_000
WORDS = ("Method", "Data set", "Against", "Outcome", "Why", "Points")


def methods_in(cells: pd.DataFrame, among: Iterable[str] = (*OURS, *PEERS)) -> list[str]:
    return [method for method in among if (cells.method == method).any()]


def _markdown(rows: list[dict[str, str]]) -> str:
    return text.markdown(pd.DataFrame(rows).fillna("NA"), WORDS) if rows else "None."


def _per_dataset(cells: pd.DataFrame, rows: Callable[[str, list[int]], list[dict]]) -> str:
    sizes = sorted(set(cells.n))
    names = sorted(set(cells.dataset))
    return "\n\n".join(f"**{name}**\n\n{_markdown(rows(name, sizes))}" for name in names)


def scores(cells: pd.DataFrame) -> str:
    def rows(dataset: str, sizes: list[int]) -> list[dict]:
        found = cells[cells.dataset == dataset].set_index(["method", "seed", "n"]).score.to_dict()
        return [
            {"Method": METHODS[method].title, "Run": seed + 1}
            | {f"{n:,}": text.score(found.get((method, seed, n))) for n in sizes}
            for method in methods_in(cells)
            for seed in sorted(set(cells.seed))
        ]

    return _per_dataset(cells, rows)


def measurements(cells: pd.DataFrame, field: str, show: Callable[[float], str]) -> str:
    def rows(dataset: str, sizes: list[int]) -> list[dict]:
        return [
            {"Points": f"{n:,}"}
            | {
                METHODS[m].title: text.spread(runs_of(cells, Case(dataset, n, m))[field], show)
                for m in methods_in(cells)
            }
            for n in sizes
        ]

    return _per_dataset(cells, rows)


def _speedups(cells: pd.DataFrame, dataset: str, n: int, ours: str, peer: str) -> pd.Series:
    theirs = runs_of(cells, Case(dataset, n, peer)).seconds
    return (theirs / runs_of(cells, Case(dataset, n, ours)).seconds).dropna()


def speedups(cells: pd.DataFrame) -> str:
    pairs = {f"Over {METHODS[peer].title}": ("dbcvrev", peer) for peer in methods_in(cells, PEERS)}
    pairs[f"All threads, over {METHODS[REVISITED].title}"] = "dbcvrev-all", REVISITED
    pairs["All threads, over one"] = "dbcvrev-all", "dbcvrev"

    def rows(dataset: str, sizes: list[int]) -> list[dict]:
        return [
            {"Points": f"{n:,}"}
            | {
                heading: text.spread(_speedups(cells, dataset, n, *pair), text.ratio)
                for heading, pair in pairs.items()
            }
            for n in sizes
        ]

    return _per_dataset(cells, rows)


def growth_exponent(cells: pd.DataFrame) -> str:
    """The slope of log time against log size."""
    fitted = cells[(cells.n >= FIT_FROM) & cells.seconds.notna()]
    if fitted.n.nunique() < 2:
        return "NA"
    return f"{np.polyfit(np.log(fitted.n), np.log(fitted.seconds), 1)[0]:.2f}"


def growth(cells: pd.DataFrame) -> str:
    return _markdown(
        [
            {"Method": METHODS[method].title}
            | {
                str(dataset): growth_exponent(part)
                for dataset, part in cells[cells.method == method].groupby("dataset")
            }
            for method in methods_in(cells)
        ]
    )


def headline(cells: pd.DataFrame) -> str:
    """dbcvrev against each peer, at the largest size that both finished."""
    rows = []
    for peer in methods_in(cells, PEERS):
        for dataset in sorted(set(cells.dataset)):
            ratios = {n: _speedups(cells, dataset, n, "dbcvrev", peer) for n in set(cells.n)}
            n = max((n for n in ratios if len(ratios[n])), default=None)
            if n is None:
                continue
            theirs, ours = (runs_of(cells, Case(dataset, n, m)) for m in (peer, "dbcvrev"))
            threaded = _speedups(cells, dataset, n, "dbcvrev-all", peer)
            memory = [text.megabytes(runs.peak_rss.median()) for runs in (theirs, ours)]
            rows.append(
                {
                    "Against": METHODS[peer].title,
                    "Data set": f"{dataset}, {n:,}",
                    "Its time": text.duration(theirs.seconds.median()),
                    "dbcvrev, 1 thread": text.duration(ours.seconds.median()),
                    "Speed-up": text.ratio(ratios[n].median()),
                    "On all threads": text.ratio(threaded.median()) if len(threaded) else "NA",
                    "Peak RSS, its / ours": " / ".join(memory),
                }
            )
    return _markdown(rows)


def unfinished(cells: pd.DataFrame) -> str:
    """The first cell of each method and data set that did not end as ok."""
    first = cells[cells.status != "ok"].drop_duplicates(["method", "dataset"])
    return _markdown(
        [
            {
                "Method": METHODS[cell["method"]].title,
                "Data set": cell["dataset"],
                "From": f"{cell['n']:,}",
                "Outcome": cell["status"],
                "Why": cell["message"],
            }
            for cell in first.sort_values(["method", "dataset"]).to_dict("records")
        ]
    )


def gaps_to_felsiq(cells: Sequence[store.Cell]) -> pd.DataFrame:
    """For the methods that follow the same rules as FelSiq, wherever it has a score."""
    by_key = {store.key(cell): cell for cell in cells}
    rows = [
        (*key, abs(cell["score"] - felsiq))
        for key, cell in by_key.items()
        if key[3] in ("dbcvrev", REVISITED)
        and cell["score"] is not None
        and (felsiq := felsiq_score(*key[:3], by_key)) is not None
    ]
    return pd.DataFrame(rows, columns=["dataset", "n", "seed", "method", "gap"])


def parity(gaps: pd.DataFrame) -> str:
    return _markdown(
        [
            {
                "Method": METHODS[method].title,
                "Cells compared": str(len(own := gaps[gaps.method == method])),
                "Up to": f"{own.n.max():,} points",
                "Worst gap": f"{own.gap.max():.1e}",
            }
            for method in methods_in(gaps)
        ]
    )


def setup(cells: Sequence[store.Cell]) -> str:
    """Where, and with what, comparable cells were measured."""
    versions = cells[0]["libraries"] | {cell["package"]: cell["version"] for cell in cells}
    ours = [cell for cell in cells if cell["package"] == "dbcvrev"] or cells
    commits = sorted({cell["commit"] or "unknown" for cell in ours})
    threads = max(cell["threads"] for cell in cells)
    return (
        f"Measured on {text.machine(cells[0]['machine'])}"
        + (f"; all threads means {threads}" if threads > 1 else "")
        + f". Versions: {', '.join(f'{name} {v}' for name, v in sorted(versions.items()))}. "
        f"Commit {', '.join(commits)}."
    )


def caps(cells: Sequence[store.Cell]) -> str:
    """The lowest caps that each method ran under."""
    lowest = pd.DataFrame(cells).groupby("method")[["time_cap", "memory_cap"]].min()
    each = (
        f"{METHODS[method].title}: {lowest.time_cap[method]:g} s and "
        f"{lowest.memory_cap[method] / 1e9:.3g} GB"
        for method in methods_in(lowest.reset_index())
    )
    return f"Caps on one call. {'; '.join(each)}."
