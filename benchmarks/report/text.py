"""How numbers and outcomes are written."""

from collections.abc import Callable
from typing import Any

import pandas as pd

# Follows a time that was measured while other processes took the CPU.
STARVED = "†"
STARVED_NOTE = (
    f"{STARVED} Starved: other processes took CPU time that the call needed, in both tries."
)


def figure(value: float) -> str:
    """Three significant digits, and every digit before the point."""
    rounded = float(f"{value:.3g}")
    return f"{value:,.0f}" if rounded >= 100 else f"{rounded:#.3g}"


def duration(seconds: float) -> str:
    return f"{figure(seconds)} s" if seconds >= 0.9995 else f"{figure(seconds * 1e3)} ms"


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.0f} MB" if size >= 1e7 else f"{size / 1e6:.1f} MB"


def ratio(value: float) -> str:
    return f"{figure(value)}x"


def score(value: float | None) -> str:
    return "NA" if pd.isna(value) else f"{value:.6f}"


def spread(values: pd.Series, show: Callable[[float], str]) -> str:
    """The median, and the range if there is more than one value."""
    values = values.dropna()
    if len(values) < 2:
        return show(values.iloc[0]) if len(values) else "NA"
    median, low, high = show(values.median()), show(values.min()), show(values.max())
    unit = median.lstrip("0123456789.,")
    if low.endswith(unit) and high.endswith(unit):
        low, high = low.removesuffix(unit), high.removesuffix(unit)
    return f"{median} ({low} to {high})"


def status(stored: str) -> str:
    return "not attempted" if stored == "skipped" else stored


def machine(facts: dict[str, Any]) -> str:
    blas = f", {facts['blas']}" if "blas" in facts else ""
    return (
        "{cpu}, {cores} cores, {instruction_set}, {memory_gib} GiB, {system}".format(**facts) + blas
    )
