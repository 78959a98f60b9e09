"""The stored quality on each set, and the table of means in the docs."""

import re
from importlib.metadata import version

import pandas as pd

import dbcvrev

from .. import ROOT

RESULTS = ROOT / "results" / "tuning.csv"
PAGE = ROOT / "docs" / "tune.md"

_CHOOSERS = {
    "hdbscan": "scikit-learn's `HDBSCAN()`",
    "plscan": "`fast_plscan.PLSCAN()`",
    "highest_dbcv": "The candidate with the highest DBCV",
    "highest_disco": "The candidate with the highest DISCO",
    "tune": "**`dbcvrev.tune`**",
    "best_candidate": "The best candidate, picked by the true labels",
}
_TABLE = re.compile(r"(?<=<!-- tuning:table -->\n).*(?=<!-- tuning:end -->)", re.DOTALL)


def summary(results: pd.DataFrame) -> str:
    """The mean of each chooser by family, over all sets, and over those set aside, as Markdown."""
    groups = {str(name).capitalize(): rows for name, rows in results.groupby("family", sort=False)}
    groups |= {"All": results, "Set aside": results[results["set_aside"]]}
    groups = {f"{name} ({len(rows)})": rows for name, rows in groups.items() if len(rows)}
    lines = [["Chooser", *groups], ["---"] * (len(groups) + 1)]
    for column, name in _CHOOSERS.items():
        lines.append([name, *(f"{rows[column].mean():.3f}" for rows in groups.values())])
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def read() -> pd.DataFrame:
    return pd.read_csv(RESULTS)


def page(results: pd.DataFrame) -> str:
    """The docs page with the table of `results` in it."""
    table = f"{summary(results)}\nMeasured with {results['versions'][0]}.\n"
    text, count = _TABLE.subn(lambda _: table, PAGE.read_text(encoding="utf-8"))
    if not count:
        raise OSError(f"{PAGE} has lost the markers around its table")
    return text


def write(results: pd.DataFrame) -> None:
    peers = [f"{name} {version(name)}" for name in ("scikit-learn", "fast_plscan")]
    versions = ", ".join([f"dbcvrev {dbcvrev.__version__}", *peers])
    results.assign(versions=versions).to_csv(RESULTS, index=False, float_format="%.6f")
    PAGE.write_text(page(read()), encoding="utf-8")
