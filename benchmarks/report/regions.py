"""Everything that a report can show, by name, made from stored cells."""

from collections.abc import Sequence
from itertools import chain

from .. import store
from ..methods import title
from ..suites import OURS, PEERS, SUITES, cases_of
from . import charts, comparisons, frames, tables, text
from .blocks import Block

Regions = dict[str, list[Block]]


def regions(stored: Sequence[store.Cell]) -> Regions:
    """What was not measured has no entry."""
    stored = sorted(stored, key=store.key)
    found = _grid(stored)
    for name, suite in SUITES.items():
        own = [cell for cell in stored if not cell["in_grid"]]
        # A short-lived child's memory is only sampled, and counted on top of the worker's.
        table = comparisons.table(suite, stored, memory=name != "startup")
        if name != "grid" and table.rows and frames.cells_of(cases_of(suite), own):
            found[f"suite-{name}"] = [
                table,
                *tables.setup(frames.cells_of(cases_of(suite), stored)),
            ]
    cells = comparisons.headline_cells(stored)
    if (table := comparisons.headline(cells)).rows:
        where = f"Time and peak memory, each on one thread of {text.machine(cells[0]['machine'])}."
        found["headline"] = [table, where, *[text.STARVED_NOTE] * (text.STARVED in str(table.rows))]
    return found


def _grid(stored: Sequence[store.Cell]) -> Regions:
    elsewhere = set(cases_of(chain(*SUITES.values()))) - set(cases_of(SUITES["grid"]))

    def in_grid(cell: store.Cell) -> bool:
        if cell["in_grid"] is None:  # Format 1 does not say.
            return cell["method"] in (*OURS, *PEERS) and frames.case_of(cell) not in elsewhere
        return cell["in_grid"]

    if not (grid := list(filter(in_grid, stored))):
        return {}
    names, methods = ({cell[field] for cell in grid} for field in ("dataset", "method"))
    # The headline chart carries on past the grid's sizes.
    charted = [cell for cell in stored if cell["dataset"] in names and cell["method"] in methods]
    store.require_comparable(charted)

    cells, gaps = frames.frame(grid), tables.gaps_to_felsiq(grid)
    notes, subject = tables.notes(grid), title(tables.subject_of(cells))
    ratio = f"The speed-up is the other method's time over that of {subject}."
    return {
        "setup": [*tables.setup(grid)],
        "chart": [charts.headline(frames.frame(charted))],
        "largest": [tables.largest_shared(cells), ratio, *notes],
        "speedup": [*tables.speedups(cells), ratio, *notes],
        "time": [*tables.measurements(cells, "seconds", text.duration), *notes],
        "cpu-time": [*tables.measurements(cells, "cpu_seconds", text.duration)]
        if cells.cpu_seconds.count()
        else ["Not recorded."],
        "growth": [tables.growth(cells)],
        "peak-rss": [*tables.measurements(cells, "peak_rss", text.megabytes)],
        "added-rss": [*tables.measurements(cells, "added_rss", text.megabytes)],
        "scores": [*tables.scores(cells)],
        "parity": [tables.parity(cells, gaps), *([charts.parity(gaps)] if len(gaps) else [])],
        "unfinished": [tables.caps(grid), tables.unfinished(cells)],
        "charts": [*charts.per_dataset(cells)],
    }
