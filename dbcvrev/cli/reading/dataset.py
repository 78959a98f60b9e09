"""Read what a command needs: features, labels, true classes and the rows' keys."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..._distances.metrics import BOOLEAN
from ..._input.labels import group_rows
from ..._input.noise import NOT_GIVEN, is_negative
from . import columns
from .formats import open_table
from .labels import parse_labels, spelling
from .pairing import pair_rows, read_keys
from .table import Format, Table


@dataclass(frozen=True)
class Request:
    file: str
    format: Format = field(default_factory=Format)
    columns: Sequence[str] = ()
    labels: str | None = None
    truth: str | None = None
    key: str | None = None
    noise_label: Sequence[str] = ()
    text_labels: bool = False
    metric: str = "sqeuclidean"
    degrees: bool = False
    needs_labels: bool = True
    needs_keys: bool = False  # even if none is named


@dataclass
class Dataset:
    X: np.ndarray = field(init=False)
    columns: list[str] = field(init=False)
    labels: np.ndarray | None = None
    labels_from: str | None = None
    noise_label: Any = NOT_GIVEN  # as the library takes it
    truth: np.ndarray | None = None
    truth_from: str | None = None
    left_out: str | None = None
    joined_on: str | None = None
    keys: np.ndarray | None = None
    key_name: str = ""


def read_dataset(request: Request) -> Dataset:
    if [request.file, request.labels, request.truth].count("-") > 1:
        raise ValueError("standard input can be read only once")
    with _blaming(request.file, request.format):
        return _read(open_table(request.file, request.format), request)


def _read(table: Table, request: Request) -> Dataset:
    data, given = Dataset(), request.format
    label = _column_or_file(table, request.labels, "--labels")
    truth = _column_or_file(table, request.truth, "--truth")
    keys = [columns.require_column(table, request.key, "--key")] if request.key else []
    named = columns.label_columns(table, range(len(table.names))) if table.names else []
    taken = {label, truth, *keys, *named, *table.index_columns}
    chosen = [at for text in request.columns for at in columns.select_columns(table, text, taken)]
    if len(set(chosen)) < len(chosen) or label in chosen or truth in chosen:
        raise ValueError("--columns names a column twice, or one that holds labels")
    used = {label, truth, *keys, *chosen}
    free = [at for at in columns.filled_columns(table) if at not in used]
    if request.needs_labels and label is None:
        free.remove(label := columns.find_label_column(table, free))
    elif not request.needs_labels and not chosen and (unused := set(named) - used):
        data.left_out = table.name(min(unused))
        free.remove(min(unused))
    has_file = isinstance(label, str) or isinstance(truth, str)
    if not keys and (has_file or request.needs_keys):
        keys = columns.key_columns(table, free, is_spare=has_file and bool(chosen))
    table.load([at for at in (label, truth, *keys) if isinstance(at, int)])
    left_out = set(table.index_columns)
    is_condensed = request.metric == "precomputed" and len(chosen or free) == 1
    n_rows = (
        round((1 + (1 + 8 * len(table.frame)) ** 0.5) / 2) if is_condensed else len(table.frame)
    )
    noise = [text if request.text_labels else spelling(text) for text in request.noise_label]

    def read_labels(source: int | str, is_truth: bool) -> tuple[np.ndarray, str]:
        how = (noise, request.text_labels, is_truth)
        if isinstance(source, int):
            return parse_labels(table, source, *how), table.name(source)
        with _blaming(source, given):
            layout = Format(given.encoding, n_threads=given.n_threads, n_labels=n_rows)
            other = open_table(source, layout)
            column, rows, key = pair_rows(table, keys, bool(request.key), other)
            if (count := len(other.frame)) != n_rows:
                hint = "; if the first is a heading, make it 'label'" * (count == n_rows + 1)
                raise ValueError(f"it has {count:,} labels for {n_rows:,} rows of data{hint}")
            if key is not None:
                keys[:], data.joined_on = [key], table.name(key)
                left_out.add(key)
            return parse_labels(other, column, *how)[rows], source

    if label is not None:
        data.labels, data.labels_from = read_labels(label, is_truth=False)
        data.noise_label = noise or NOT_GIVEN
        if request.text_labels and not noise:  # so that the library doubts no word
            data.noise_label = list(filter(is_negative, set(data.labels)))
    if truth is not None:
        data.truth, data.truth_from = read_labels(truth, is_truth=True)
    if keys and (request.key or request.needs_keys):
        ids = read_keys(table, keys[0])
        data.keys, data.key_name = (
            ids.to_numpy(object),
            (table.names and table.names[keys[0]]) or "id",
        )
        if ids.is_unique:  # else it may be a measurement, and saving it must not change the score
            left_out.add(keys[0])
    _read_features(table, chosen or [at for at in free if at not in left_out], request, data)
    data.X = data.X[:, 0] if is_condensed else data.X
    return data


def _read_features(table: Table, features: list[int], request: Request, data: Dataset) -> None:
    is_checked = not request.columns and request.metric != "precomputed"
    if is_checked:
        features = columns.default_features(
            table, features, request.metric in (*BOOLEAN, "hamming")
        )
    if not features:
        raise ValueError("no column is left for the features; check the separator (--sep)")
    if request.metric == "haversine":
        features = columns.latitude_first(table, features, request.degrees and is_checked)
    X, origins = table.matrix(features)

    def refuse_any(bad: np.ndarray, problem: str = "") -> None:
        rows = bad.any(axis=1)
        if rows.any() and data.labels is not None:  # rows of noise are never read
            rows &= group_rows(data.labels, data.noise_label).codes() >= 0
        for row in np.flatnonzero(rows)[:1].tolist():
            table.refuse_cell(row, origins[bad[row].argmax()], problem)

    if request.metric not in ("precomputed", "nan_euclidean"):  # the library's to judge
        refuse_any(~np.isfinite(X))
    if is_checked:
        columns.check_by_values(table, features, X, data.labels)
    if request.degrees and X.shape[1] == 2:
        refuse_any(np.abs(X) > (90, 360), "out of range; haversine takes latitude, then longitude")
        X = np.radians(X, dtype=np.float64)
    data.X, data.columns = X, list(map(table.name, features))


def _column_or_file(table: Table, wanted: str | None, flag: str) -> int | str | None:
    if wanted is None:
        return None
    is_file = wanted == "-" or (os.path.exists(wanted) and not os.path.isdir(wanted))
    if is_file and columns.find_column(table, wanted) is None:
        return wanted
    return columns.require_column(table, wanted, flag, "column or file")


class _FileError(ValueError):
    """An error that names its file already."""


@contextmanager
def _blaming(name: str, given: Format) -> Iterator[None]:
    """Put the file's name before any error, whichever library raised it."""
    try:
        yield
    except Exception as error:
        if isinstance(error, _FileError | MemoryError) or getattr(error, "filename", None):
            raise
        cause = (str(error) or repr(error)).splitlines()[0]
        if isinstance(error, UnicodeError):
            cause = f"this is not {given.encoding} text; give --encoding, such as cp1252 or utf-16"
        raise _FileError(f"{'standard input' if name == '-' else name}: {cause}") from error
