"""Results on standard output, messages on standard error, and files written whole or not at all."""

import csv
import json
import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import click

from .. import entropy_score, purity_score
from .._explain.report import DBCVReport
from .._explain.text import printable
from .._input.arrays import is_missing

if TYPE_CHECKING:
    from .reading.dataset import Dataset

_LISTED_COLUMNS = 20
_FORMULA = re.compile(r"(?!-\d+\Z)\s*[=+\-@]")


def say(kind: str, message: object) -> None:
    """Print one line on standard error."""
    click.echo(f"{kind}: {printable(' '.join(str(message).split()))}", err=True)


def print_json(result: dict[str, Any]) -> None:
    click.echo(json.dumps(_plain(result), allow_nan=False))


def print_facts(facts: dict[str, Any]) -> None:
    """Print a line for each fact that has a value."""
    for name, value in facts.items():
        if isinstance(value, list):
            value = _abridge(value)
        if value is not None:
            text = f"{value:.6f}" if isinstance(value, float) else printable(value)
            click.echo(f"{name.replace('_', ' ').capitalize()}: {text}")


def sources(data: "Dataset") -> dict[str, Any]:
    """Which columns and files were used."""
    named = {"labels": data.labels_from, "truth": data.truth_from, "left_out": data.left_out}
    named["joined_on"] = data.joined_on
    return {"columns": data.columns} | {key: name for key, name in named.items() if name}


@contextmanager
def library_rows() -> Iterator[None]:
    """The reader counts rows from 1, so say when a message counts them as the library does.

    Advice to call NumPy becomes the flag that does the same.
    """
    try:
        yield
    except ValueError as error:
        message = str(error).replace("numpy.radians(X)", "--degrees")
        raise ValueError(message + " (rows count from 0 here)" * ("row " in message)) from None


def counts(report: DBCVReport) -> dict[str, Any]:
    noise = round(report.noise_share * report.n_rows)
    return {"rows": report.n_rows, "clusters": report.n_clusters, "noise_rows": noise}


def agreement(data: "Dataset") -> dict[str, float]:
    if data.truth is None or data.labels is None:
        return {}
    known = [label is not None for label in data.truth.tolist()]
    if not any(known):
        raise ValueError(f"every true class in {data.truth_from} is missing")
    pair = data.truth[known], data.labels[known]
    return {"entropy": entropy_score(*pair), "purity": purity_score(*pair)}


def check_writable(path: Path, force: bool) -> None:
    if os.path.lexists(path) and not force:
        raise ValueError(f"{path} exists; pass --force to overwrite it")
    if path.exists() and not path.is_file():
        raise ValueError(f"{path} is not a regular file")
    if not os.access(path.resolve().parent, os.W_OK):
        raise ValueError(f"{path} cannot be written: its folder is missing or read-only")


@contextmanager
def writing(path: Path, force: bool) -> Iterator[Path]:
    """Give a draft to write, which takes the place of `path` only once it is complete."""
    target = path.resolve()
    with TemporaryDirectory(prefix=".dbcvrev-", dir=target.parent) as folder:
        draft = Path(folder, path.name)
        yield draft
        check_writable(path, force)
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)


def write_table(path: Path, force: bool, data: "Dataset | None", columns: dict[str, Any]) -> None:
    """Save `columns` as CSV, after the key column of `data` if it has one."""
    named = list(columns.items())
    if data is not None and data.keys is not None:
        name = data.key_name + "_key" * (data.key_name in columns)
        named.insert(0, (name, data.keys))
    cells = ([_as_cell(name), *map(_as_cell, values.tolist())] for name, values in named)
    with writing(path, force) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(zip(*cells, strict=True))


def _as_cell(value: Any) -> Any:
    """An empty cell for a missing value, and an apostrophe before what could be a formula."""
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    return None if is_missing(value) else value


def _abridge(names: list[str]) -> str:
    if len(names) <= _LISTED_COLUMNS:
        return ", ".join(names)
    return f"{', '.join(names[: _LISTED_COLUMNS - 1])}, ..., {names[-1]} ({len(names):,} in all)"


def _plain(value: Any) -> Any:
    """`value` in JSON's own types, with null for what is not finite."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    return None if isinstance(value, float) and not math.isfinite(value) else value
