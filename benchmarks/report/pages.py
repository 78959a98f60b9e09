"""Bring plots/ and the marked regions of the README and docs up to date.

A region runs from a line `<!-- benchmarks:NAME -->` to a line `<!-- /benchmarks:NAME -->`.
"""

import os
import re
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from .. import store
from ..suites import HIGHLIGHTS, OURS, PEERS, SUITES, Comparison, cases_of
from . import comparisons, tables, text
from .charts import Chart, charts

REGION = re.compile(
    r"^<!-- benchmarks:([\w-]+) -->\n(?:(?!<!-- /?benchmarks:).*\n)*<!-- /benchmarks:\1 -->$", re.M
)
MARKER = re.compile(r"^<!-- /?benchmarks:.*", re.M)
# Stands for the way from a page to plots/.
PLOTS = "\0"


def update(results: Path, root: Path, write: bool) -> list[Path]:
    """The files that are stale; with `write`, they are then rebuilt."""
    cells = list(store.read(results).values())
    regions, pictures = _grid_regions(sorted(cells, key=store.key))
    regions |= {f"suite-{name}": _suite(suite, cells) for name, suite in SUITES.items()}
    regions["highlights"] = _suite(HIGHLIGHTS, cells)

    plots = root / "plots"
    pages = {
        path: _filled(path, regions, plots)
        for path in [root / "README.md", *sorted(root.glob("docs/*.md"))]
    }
    pages = {path: new for path, new in pages.items() if new != path.read_text(encoding="utf-8")}
    drawings = {plots / name: c for name, c in pictures.items() if not c.is_in(plots / name)}
    if write:
        for path, new in pages.items():
            path.write_text(new, encoding="utf-8")
        for path, chart in drawings.items():
            chart.save(path)
    return [*pages, *drawings]


def _grid_regions(stored: Sequence[store.Cell]) -> tuple[dict[str, str], dict[str, Chart]]:
    """The grid takes in any data sets and sizes that its methods ran on, but for other suites'."""
    elsewhere = set(cases_of(chain(*SUITES.values()))) - set(cases_of(SUITES["grid"]))
    scorers = [cell for cell in stored if cell["method"] in (*OURS, *PEERS)]
    grid = [cell for cell in scorers if comparisons.case_of(cell) not in elsewhere]
    if not grid:
        raise store.ResultsError("no cell of the grid is stored; `run --out DIR` measures it")
    names = {cell["dataset"] for cell in grid}
    # The headline chart carries on past the grid's sizes.
    charted = [cell for cell in scorers if cell["dataset"] in names]
    store.require_comparable(charted)

    cells, gaps = comparisons.frame(grid), tables.gaps_to_felsiq(grid)
    pictures = charts(cells, comparisons.frame(charted), gaps)
    images = {name: f"![{chart.caption}]({PLOTS}/{name})" for name, chart in pictures.items()}
    regions = {
        "headline": f"{tables.headline(cells)}\n\nOn {text.machine(grid[0]['machine'])}.",
        "chart": images.pop("headline.png"),
        "parity": f"{tables.parity(gaps)}\n\n{images.pop('parity.png')}",
        "charts": "\n\n".join(images.values()),
        "setup": tables.setup(grid),
        "scores": tables.scores(cells),
        "time": tables.measurements(cells, "seconds", text.duration),
        "peak-rss": tables.measurements(cells, "peak_rss", text.megabytes),
        "added-rss": tables.measurements(cells, "added_rss", text.megabytes),
        "speedup": tables.speedups(cells),
        "growth": tables.growth(cells),
        "unfinished": f"{tables.caps(grid)}\n\n{tables.unfinished(cells)}",
    }
    return regions, pictures


def _suite(suite: Sequence[Comparison], cells: Sequence[store.Cell]) -> str:
    table = comparisons.table(suite, cells)
    if table.empty:
        return "Not measured."
    if suite is SUITES["startup"]:
        # A short-lived child's memory is only sampled, and counted on top of the worker's.
        table = table.drop(columns=["Peak RSS", "Added RSS"])
    needed = comparisons.cells_of(suite, cells)
    note = (
        f"On {text.machine(needed[0]['machine'])}." if suite is HIGHLIGHTS else tables.setup(needed)
    )
    return f"{text.markdown(table, comparisons.WORDS)}\n\n{note}"


def _filled(path: Path, regions: dict[str, str], plots: Path) -> str:
    def fill(match: re.Match[str]) -> str:
        name = match[1]
        if name not in regions:
            raise store.ResultsError(f"{path}: no region {name!r}; there are {', '.join(regions)}")
        body = regions[name].replace(PLOTS, os.path.relpath(plots, path.parent))
        return f"<!-- benchmarks:{name} -->\n\n{body}\n\n<!-- /benchmarks:{name} -->"

    page = path.read_text(encoding="utf-8")
    if lone := MARKER.search(REGION.sub("", page)):
        raise store.ResultsError(f"{path}: the marker {lone[0]} has no partner")
    return REGION.sub(fill, page)
