"""Bring plots/ and the marked regions of the README and docs up to date.

A region runs from a line `<!-- benchmarks:NAME -->` to a line `<!-- /benchmarks:NAME -->`.
"""

import os
import re
from itertools import chain
from pathlib import Path

from .. import store
from . import conformance, standalone
from .blocks import markdown
from .charts import Chart
from .regions import Regions, regions

REGION = re.compile(
    r"^<!-- benchmarks:([\w-]+) -->\n(?:(?!<!-- /?benchmarks:).*\n)*<!-- /benchmarks:\1 -->$", re.M
)
MARKER = re.compile(r"^<!-- /?benchmarks:.*", re.M)
NAMES = ("headline", "conformance", *standalone.SECTIONS)


def update(cells: list[store.Cell], results: Path, root: Path, write: bool) -> list[Path]:
    """The files that are stale; with `write`, they are then rebuilt."""
    found = regions(cells) | conformance.regions(results)
    plots = root / "plots"
    pages = {
        path: _filled(path, found, plots)
        for path in [root / "README.md", *sorted(root.glob("docs/*.md"))]
    }
    pages = {path: new for path, new in pages.items() if new != path.read_text(encoding="utf-8")}
    charts = {plots / b.file_name: b for b in chain(*found.values()) if isinstance(b, Chart)}
    drawings = {path: chart for path, chart in charts.items() if not chart.is_in(path)}
    if write:
        for path, new in pages.items():
            path.write_text(new, encoding="utf-8")
        plots.mkdir(exist_ok=True)
        for path, chart in drawings.items():
            chart.save(path)
    return [*pages, *drawings]


def _filled(path: Path, found: Regions, plots: Path) -> str:
    def fill(match: re.Match[str]) -> str:
        if (name := match[1]) not in NAMES:
            raise store.ResultsError(f"{path}: no region {name!r}; there are {', '.join(NAMES)}")
        body = markdown(found.get(name, ["Not measured."]), os.path.relpath(plots, path.parent))
        return f"<!-- benchmarks:{name} -->\n\n{body}\n\n<!-- /benchmarks:{name} -->"

    page = path.read_text(encoding="utf-8")
    if lone := MARKER.search(REGION.sub("", page)):
        raise store.ResultsError(f"{path}: the marker {lone[0]} has no partner")
    return REGION.sub(fill, page)
