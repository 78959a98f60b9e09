"""Read what a command needs: features, labels, true classes and the rows' keys."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..._distances.metrics import BOOLEAN
from ..._input.labels import group_rows
from ..._input.noise import NOT_GIVEN, is_negative
from . import columns
from .cells import spelling
from .formats import blaming, open_table
from .labels import parse_labels
from .pairing import only_label_column, pair_rows, read_keys
from .table import Format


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

    @property
    def noise(self) -> list[str]:
        """The labels of noise, spelled as those in the file will be."""
        return [text if self.text_labels else spelling(text) for text in self.noise_label]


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


def read_points(
    path: str | os.PathLike, columns: Sequence[str] = (), labels: str | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The features, as float64, and the labels that `dbcvrev score` finds in a file."""
    data = read_dataset(Request(os.fspath(path), columns=columns, labels=labels))
    assert data.labels is not None
    return data.X.astype(np.float64, copy=False), data.labels


def read_dataset(request: Request) -> Dataset:
    if [request.file, request.labels, request.truth].count("-") > 1:
        raise ValueError("standard input can be read only once")
    with blaming(request.file, request.format):
        reader = _Reader(request)
    data = reader.data
    if request.needs_labels:
        data.labels, data.labels_from = reader.read_labels(reader.label, request.labels, False)
        data.noise_label = request.noise or NOT_GIVEN
        if request.text_labels and not request.noise:  # so that no word is doubted
            data.noise_label = list(filter(is_negative, set(data.labels)))
    if request.truth is not None:
        data.truth, data.truth_from = reader.read_labels(reader.truth, request.truth, True)
    with blaming(request.file, request.format):
        reader.read_features()
    return data


class _Reader:
    """The table of points, with a role for each of its columns."""

    def __init__(self, request: Request) -> None:
        self.request, self.data = request, Dataset()
        self.table = table = open_table(request.file, request.format)
        may_be_title = table.header_is_comment or (table.names and table.separator == " ")
        if may_be_title and not request.format.header:
            wanted = [*request.columns, request.labels, request.truth, request.key]
            columns.settle_header(table, [text for text in wanted if text])
        self.label = self._column_unless_file(request.labels, "--labels")
        self.truth = self._column_unless_file(request.truth, "--truth")
        has_file = (request.labels and self.label is None) or (request.truth and self.truth is None)
        self.keys = [columns.require_column(table, request.key, "--key")] if request.key else []
        taken = [self.label, self.truth, *self.keys]
        named = columns.label_columns(table, range(len(table.names))) if table.names else []
        self.chosen = columns.select_columns(table, request.columns, taken + named)
        for column in {self.label, self.truth}.intersection(self.chosen):
            raise ValueError(
                f"{table.describe(column or 0)} holds labels, so --columns cannot name it"
            )
        used = {*taken, *self.chosen}
        free = [at for at in columns.filled_columns(table) if at not in used]
        if request.needs_labels and request.labels is None:
            self.label = columns.find_label_column(table, free)
            free.remove(self.label)
        elif not request.needs_labels and not self.chosen:
            for column in [at for at in named if at in free][:1]:
                self.data.left_out = table.name(column)
                free.remove(column)
        self.free = [at for at in free if at not in table.index_columns]
        if not self.keys and (has_file or request.needs_keys):
            self.keys = columns.key_columns(table, free, bool(has_file and self.chosen))
        texts = [at for at in (self.label, self.truth, *self.keys) if at is not None]
        table.load([at for at in self.chosen or self.free if at not in texts], texts)
        self.n_rows = len(table.frame)
        self.is_condensed = request.metric == "precomputed" and len(self.chosen or self.free) == 1
        if self.is_condensed:
            self.n_rows = round((1 + (1 + 8 * self.n_rows) ** 0.5) / 2)

    def _column_unless_file(self, wanted: str | None, flag: str) -> int | None:
        if wanted is None:
            return None
        is_file = wanted == "-" or (os.path.exists(wanted) and not os.path.isdir(wanted))
        if is_file and columns.find_column(self.table, wanted) is None:
            return None
        return columns.require_column(self.table, wanted, flag, "column or file")

    def read_labels(self, column: int | None, file: Any, is_truth: bool) -> tuple[np.ndarray, str]:
        """The labels in `column`, or else in `file`, and where they came from."""
        request, given = self.request, self.request.format
        how = (request.noise, request.text_labels, is_truth)
        if column is not None:
            with blaming(request.file, given):
                return parse_labels(self.table, column, *how), self.table.name(column)
        with blaming(file, given):
            layout = Format(given.encoding, n_threads=given.n_threads, n_labels=self.n_rows)
            table = open_table(file, layout)
            column = only_label_column(table, self.table)
            others = [at for at in columns.filled_columns(table) if at != column]
            keys = columns.key_columns(table, others, is_spare=True)
            table.load([], [column, *(others if request.key else keys)])
            rows, key = pair_rows(self.table, self.keys, bool(request.key), table, others)
            if (count := len(table.frame)) != self.n_rows:
                hint = "; if the first is a heading, make it 'label'" * (count == self.n_rows + 1)
                raise ValueError(f"it has {count:,} labels for {self.n_rows:,} rows of data{hint}")
            if key is not None:
                self.free = [at for at in self.free if at != key]
                self.keys.sort(key=lambda at: at != key)
                self.data.joined_on = self.table.name(key)
            return parse_labels(table, column, *how)[rows], file

    def read_features(self) -> None:
        request, table, data = self.request, self.table, self.data
        if self.keys and (request.key or request.needs_keys):
            key = self.keys[0]
            keys = read_keys(table, key)
            data.keys, data.key_name = (
                keys.to_numpy(object),
                (table.names and table.names[key]) or "id",
            )
            if (
                keys.is_unique
            ):  # else it may be a measurement, and saving it must not change the score
                self.free = [at for at in self.free if at != key]
        features = self.chosen or self.free
        is_checked = not self.chosen and request.metric != "precomputed"
        if is_checked:
            takes_booleans = request.metric in (*BOOLEAN, "hamming")
            features = columns.default_features(table, features, takes_booleans)
        if not features:
            raise ValueError("no column is left for the features; check the separator (--sep)")
        if request.metric == "haversine":
            features = columns.latitude_first(table, features, request.degrees and not self.chosen)
        X, origins = table.matrix(features)
        if request.metric not in ("precomputed", "nan_euclidean"):  # the library's to judge
            self._refuse_any(~np.isfinite(X), origins)
        if is_checked:
            columns.check_by_values(table, features, X, data.labels)
        if request.degrees and X.shape[1] == 2:
            problem = "out of range; haversine takes latitude, then longitude"
            self._refuse_any(np.abs(X) > (90, 360), origins, problem)
            X = np.radians(X, dtype=np.float64)
        data.X, data.columns = X[:, 0] if self.is_condensed else X, list(map(table.name, features))

    def _refuse_any(self, bad: np.ndarray, origins: np.ndarray, problem: str = "") -> None:
        """Refuse the first of the `bad` cells outside the rows of noise, which are never read."""
        rows, data = bad.any(axis=1), self.data
        if rows.any() and data.labels is not None:
            rows &= group_rows(data.labels, data.noise_label).codes() >= 0
        for row in np.flatnonzero(rows)[:1].tolist():
            self.table.refuse_cell(row, origins[bad[row].argmax()], problem)
