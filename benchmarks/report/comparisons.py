"""Tables that set each subject beside the fastest of its baselines."""

from collections.abc import Iterable, Sequence
from itertools import product

from .. import store
from ..methods import title
from ..suites import HEADLINES, OURS, PEERS, Case, Comparison, cases_of
from . import text
from .blocks import Table
from .frames import cells_of, fastest, frame, median_time, runs_of, speedup


def table(
    comparisons: Sequence[Comparison], stored: Iterable[store.Cell], memory: bool = True
) -> Table:
    cells = frame(cells_of(cases_of(comparisons), stored))
    sizes = {"Peak RSS": "peak_rss", "Added RSS": "added_rss"} if memory else {}
    rows = []
    for subject, baselines in comparisons:
        if (ours := runs_of(cells, subject)).empty:
            continue
        row = {"Input": subject.dataset, "Rows": f"{subject.n:,}", "Method": title(subject.method)}
        row["Time"] = median_time(ours)
        for heading, field in sizes.items():
            row[heading] = text.megabytes(ours[field].median()) if ours[field].count() else ""
        paired = cells[cells.seed.isin(ours.index)]
        ran = [case for case in baselines if len(runs_of(paired, case))]
        if best := fastest(paired, ran) or next(iter(ran), None):
            same_input, theirs = best[:2] == subject[:2], runs_of(paired, best)
            row["Against"] = title(best.method) if same_input else f"{best.dataset}, {best.n:,}"
            row |= {"Its time": median_time(theirs), "Speed-up": speedup(ours, theirs)}
        rows.append(row)
    return Table(rows, ("Input", "Method", "Against"))


def headline_cells(stored: Iterable[store.Cell]) -> list[store.Cell]:
    pairs = product(HEADLINES.values(), (*OURS, *PEERS))
    return cells_of((Case(*pair, method) for pair, method in pairs), stored)


def headline(stored: Sequence[store.Cell]) -> Table:
    """The README's rows."""
    cells, rows = frame(stored), []
    for words, pair in HEADLINES.items():
        if (ours := runs_of(cells, Case(*pair, "dbcvrev"))).seconds.isna().all():
            continue
        row = {"Data": words, "Rows": f"{pair[1]:,}"}
        if best := fastest(cells, [Case(*pair, peer) for peer in PEERS]):
            theirs = runs_of(cells, best)
            ours = ours[ours.index.isin(theirs.seconds.dropna().index)]
        row["dbcvrev"] = f"{median_time(ours)}, {text.megabytes(ours.peak_rss.median())}"
        if best:
            cost = f"{median_time(theirs)}, {text.megabytes(theirs.peak_rss.median())}"
            row["Fastest peer measured"] = f"{cost} ({title(best.method)})"
            row["Speed-up"] = speedup(ours, theirs, with_range=False)
        rows.append(row)
    return Table(rows, ("Data", "dbcvrev", "Fastest peer measured"))
