"""A report of its own for any folder of cells: one HTML file that needs no network."""

from pathlib import Path

from .. import identity, store
from ..suites import SUITES
from . import frames, tables
from .blocks import Block, as_html
from .charts import Chart
from .regions import regions

FILE_NAME = "report.html"
SECTIONS = {
    "setup": "Machine and versions",
    "chart": "Wall time against size",
    "largest": "At the largest size that both finished",
    "scores": "Scores",
    "time": "Wall time: the median of the runs, and their range",
    "speedup": "Speed-up",
    "cpu-time": "CPU time",
    "growth": f"Growth: p in time = c * points ** p, from {tables.FIT_FROM:,} points up",
    "peak-rss": "Peak RSS of the whole process",
    "added-rss": "RSS that the call adds",
    "parity": "Gap to FelSiq in original-MST mode",
    "unfinished": "Cells without a result",
    "charts": "Time and memory on each data set",
    **{f"suite-{name}": f"Suite: {name}" for name in SUITES},
    "cells": "Every cell",
}
HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>DBCV benchmark report</title>
<style>
body { font: 15px/1.5 system-ui, sans-serif; max-width: 75rem; margin: 2rem auto; padding: 0 1rem; }
h2 { margin-top: 2.5rem; }
img { max-width: 100%; margin-top: 1rem; }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; }
th, td { padding: 0.25rem 0.7rem; border-bottom: 1px solid #ddd; }
.words { text-align: left; }
.figure { text-align: right; }
td.figure { white-space: nowrap; }
</style>
<h1>DBCV benchmark report</h1>
"""


def update(cells: list[store.Cell], folder: Path, write: bool) -> list[Path]:
    """The page, if it is stale; with `write`, it is then rebuilt."""
    found = regions(cells)
    found["cells"] = [tables.every_cell(frames.frame(sorted(cells, key=store.key)))]
    sections = {heading: found[name] for name, heading in SECTIONS.items() if name in found}

    def content(block: Block) -> str:
        return block.digest() if isinstance(block, Chart) else as_html(block)

    shown = (content(block) for blocks in sections.values() for block in blocks)
    stamp = f"<!-- {identity.digest([HEAD, *sections, *shown])} -->\n"
    path = folder / FILE_NAME
    if path.exists() and path.read_text(encoding="utf-8").endswith(stamp):
        return []
    if write:
        body = "".join(
            f"<h2>{heading}</h2>\n{''.join(map(as_html, blocks))}\n"
            for heading, blocks in sections.items()
        )
        path.write_text(f"{HEAD}{body}</html>\n{stamp}", encoding="utf-8")
    return [path]
