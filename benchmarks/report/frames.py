"""Stored cells as a DataFrame, and the questions that every table asks of one."""

from collections.abc import Callable, Iterable, Sequence

import pandas as pd

from .. import store
from ..methods import METHODS
from ..suites import Case
from . import text


def case_of(cell: store.Cell) -> Case:
    return Case(cell["dataset"], cell["n"], cell["method"])


def cells_of(cases: Iterable[Case], cells: Iterable[store.Cell]) -> list[store.Cell]:
    """The cells of those cases, checked to be comparable."""
    wanted = set(cases)
    needed = sorted((cell for cell in cells if case_of(cell) in wanted), key=store.key)
    store.require_comparable(needed)
    return needed


def frame(cells: Sequence[store.Cell]) -> pd.DataFrame:
    """A row for each cell; measurements are NaN where there are none."""
    columns = ["dataset", "n", "seed", "method", "status", "message", *store.MEASUREMENTS]
    table = pd.DataFrame(cells, columns=columns).astype(dict.fromkeys(store.MEASUREMENTS, float))
    return table.assign(starved=[bool(cell["starved"]) for cell in cells])


def methods_in(cells: pd.DataFrame) -> list[str]:
    """The known ones in their order, then the user's."""
    present = set(cells.method)
    return [method for method in METHODS if method in present] + sorted(present - set(METHODS))


def runs_of(cells: pd.DataFrame, case: Case) -> pd.DataFrame:
    """One case's cells by seed, so that dividing two cases pairs their runs."""
    own = (cells.dataset == case.dataset) & (cells.n == case.n) & (cells.method == case.method)
    return cells[own].set_index("seed")


def outcome(runs: pd.DataFrame) -> str:
    """Why there is no figure."""
    return text.status(runs.status.iloc[0]) + mark(runs) if len(runs) else "not run"


def entry(runs: pd.DataFrame, field: str, show: Callable[[float], str]) -> str:
    """The median and range of a measurement."""
    if not (runs.status == "ok").any():
        return outcome(runs)
    return text.spread(runs[field], show) + (mark(runs) if field == "seconds" else "")


def median_time(runs: pd.DataFrame) -> str:
    finished = runs.seconds.notna().any()
    return text.duration(runs.seconds.median()) + mark(runs) if finished else outcome(runs)


def speedup(ours: pd.DataFrame, theirs: pd.DataFrame, with_range: bool = True) -> str:
    ratios = (theirs.seconds / ours.seconds).dropna()
    if ratios.empty:
        return "NA"
    shown = text.spread(ratios, text.ratio) if with_range else text.ratio(ratios.median())
    return shown + mark(ours, theirs)


def mark(*runs: pd.DataFrame) -> str:
    return text.STARVED if any(each.starved.any() for each in runs) else ""


def fastest(cells: pd.DataFrame, cases: Iterable[Case]) -> Case | None:
    times = {case: runs_of(cells, case).seconds.median() for case in cases}
    return min(
        (case for case in times if pd.notna(times[case])), key=times.__getitem__, default=None
    )
