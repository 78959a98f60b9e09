"""A suite as a table: each subject beside the fastest of its baselines."""

from collections.abc import Iterable, Sequence

import pandas as pd

from .. import store
from ..methods import METHODS
from ..suites import Case, Comparison, cases_of
from . import text

WORDS = ("Input", "Method", "Against")


def case_of(cell: store.Cell) -> Case:
    return Case(cell["dataset"], cell["n"], cell["method"])


def cells_of(comparisons: Iterable[Comparison], cells: Iterable[store.Cell]) -> list[store.Cell]:
    """The cells that the comparisons need, checked to be comparable."""
    cases = set(cases_of(comparisons))
    needed = sorted((cell for cell in cells if case_of(cell) in cases), key=store.key)
    store.require_comparable(needed)
    return needed


def frame(cells: Sequence[store.Cell]) -> pd.DataFrame:
    """A row for each cell; measurements are NaN where there are none."""
    columns = ["dataset", "n", "seed", "method", "status", "message", *store.MEASUREMENTS]
    return pd.DataFrame(cells, columns=columns).astype(dict.fromkeys(store.MEASUREMENTS, float))


def runs_of(cells: pd.DataFrame, case: Case) -> pd.DataFrame:
    """One case's cells by seed, so that dividing two cases pairs their runs."""
    return cells[(cells[list(Case._fields)] == list(case)).all(axis=1)].set_index("seed")


def table(
    comparisons: Sequence[Comparison], stored: Iterable[store.Cell], goals: bool = False
) -> pd.DataFrame:
    cells = frame(cells_of(comparisons, stored))
    rows = []
    for subject, baselines, goal in comparisons:
        ours = runs_of(cells, subject)
        if ours.empty:
            continue
        row = {"Input": subject.dataset, "Rows": f"{subject.n:,}"}
        row["Method"] = METHODS[subject.method].title
        row["Time"] = ours.status.iloc[0]
        row |= dict.fromkeys(["Peak RSS", "Added RSS", "Against", "Its time", "Speed-up"], "")
        rows.append(row | {"Goal": ""} if goals else row)
        if ours.seconds.notna().any():
            rows[-1] |= {
                "Time": text.duration(ours.seconds.median()),
                "Peak RSS": text.megabytes(ours.peak_rss.median()),
                "Added RSS": text.megabytes(ours.added_rss.median()),
            }
        paired = cells[cells.seed.isin(ours.index)]
        times = {case: runs_of(paired, case).seconds.dropna() for case in baselines}
        finished = [case for case in baselines if len(times[case])]
        if not finished:
            rows[-1]["Speed-up"] = "NA" if baselines else ""
            continue
        best = min(finished, key=lambda case: times[case].median())
        same_input = best[:2] == subject[:2]
        ratios = (times[best] / ours.seconds).dropna()
        rows[-1] |= {
            "Against": METHODS[best.method].title if same_input else f"{best.dataset}, {best.n:,}",
            "Its time": text.duration(times[best].median()),
            "Speed-up": text.spread(ratios, text.ratio),
        }
        if goals and goal and len(ratios):
            verdict = "met" if ratios.median() >= goal else "missed"
            rows[-1]["Goal"] = f"{text.ratio(goal)} {verdict}"
    return pd.DataFrame(rows)
