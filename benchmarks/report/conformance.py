"""The table of what `conform --record` found for each implementation."""

import json
from pathlib import Path
from typing import Any

from ..methods import title
from ..parity import TOLERANCE
from .blocks import Table
from .regions import Regions

FILE_NAME = "conformance.json"


def read(folder: Path) -> dict[str, Any]:
    path = folder / FILE_NAME
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}


def summary(sets: dict[str, Any]) -> str:
    parts = ["{agree} of {sets}".format(**sets)]
    if sets["unscored"]:
        parts.append("no score on {unscored}".format(**sets))
    if sets["worst_on"]:
        parts.append("worst gap {worst_gap:.2g} ({worst_on})".format(**sets))
    return "; ".join(parts)


def regions(folder: Path) -> Regions:
    recorded = {title(name).removesuffix(", 1 thread"): f for name, f in read(folder).items()}
    if not recorded:
        return {}
    totals = [
        {"Implementation": name}
        | {f"{kind.title()} sets within {TOLERANCE:g}": summary(s) for kind, s in f["sets"].items()}
        for name, f in recorded.items()
    ]
    differences = []
    for name, found in recorded.items():
        shown = {topic: f["how"] for topic, f in found["conventions"].items() if "how" in f}
        for place, (topic, how) in enumerate(shown.items() or [("none", "")]):
            row = {"Implementation": "" if place else name, "Differs on": topic, "How": how}
            differences.append(row)
    return {"conformance": [Table(rows, tuple(rows[0])) for rows in (totals, differences)]}
