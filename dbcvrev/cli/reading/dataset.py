"""Read what a command needs: features, labels and true classes."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from . import columns
from .cells import is_number, is_numeric
from .labels import parse_labels
from .sources import open_table
from .table import Format, Table


@dataclass(frozen=True)
class Request:
    file: str
    format: Format
    columns: Sequence[str] = ()
    labels: str | None = None
    truth: str | None = None
    noise_label: str | None = None
    text_labels: bool = False
    needs_labels: bool = True
    is_distances: bool = False


@dataclass
class Dataset:
    X: np.ndarray
    columns: list[str]
    labels: np.ndarray | None = None
    labels_from: str | None = None
    truth: np.ndarray | None = None
    truth_from: str | None = None
    left_out: str | None = None
    keys: np.ndarray | None = None
    key_name: str = ""


def read_dataset(request: Request) -> Dataset:
    if [request.file, request.labels, request.truth].count("-") > 1:
        raise ValueError("standard input can be read only once")
    with open_table(request.file, request.format) as table:
        data = _read_table(table, request)
    n_rows = len(data.X)
    if request.is_distances and data.X.shape[1] == 1:  # condensed
        data.X, n_rows = data.X[:, 0], round((1 + (1 + 8 * n_rows) ** 0.5) / 2)
    if request.labels is not None and data.labels is None:
        data.labels = _read_label_file(request.labels, request, n_rows, request.noise_label)
        data.labels_from = request.labels
    if request.truth is not None and data.truth is None:
        data.truth = _read_label_file(request.truth, request, n_rows, request.noise_label or "-1")
        data.truth_from = request.truth
    return data


def _read_table(table: Table, request: Request) -> Dataset:
    features = columns.select_columns(table, request.columns)
    label = _column_unless_file(table, request.labels, "--labels")
    truth = _column_unless_file(table, request.truth, "--truth")
    free = [at for at in columns.filled_columns(table) if at not in (label, truth, *features)]
    left_out = None
    if request.needs_labels and request.labels is None:
        label = columns.find_label_column(table, free)
    elif not request.needs_labels and not features and table.names:
        left_out = next(iter(columns.label_columns(table, free)), None)
    for column in features:
        if column in (label, truth):
            raise ValueError(f"{table.describe(column)} holds labels, so --columns cannot name it")

    is_checked = not features and not request.is_distances
    features = features or [at for at in free if at not in (label, left_out)]
    if not features:
        raise ValueError("no column is left for the features; check the separator (--sep)")
    if is_checked:
        columns.check_by_sample(table, features)
    X, texts = table.read(features, [at for at in (label, truth) if at is not None])
    data = Dataset(X, [table.name(at) for at in features])
    if truth is not None:
        noise = "-1" if request.noise_label is None else request.noise_label
        data.truth = parse_labels(table, truth, texts[-1], noise, request.text_labels)
        data.truth_from = table.name(truth)
    if label is not None:
        data.labels = parse_labels(table, label, texts[0], request.noise_label, request.text_labels)
        data.labels_from = table.name(label)
    if left_out is not None:
        data.left_out = table.name(left_out)
    if is_checked:
        columns.check_by_values(table, features, X, data.labels)
    return data


def _column_unless_file(table: Table, wanted: str | None, flag: str) -> int | None:
    if wanted is None:
        return None
    is_file = wanted == "-" or (os.path.exists(wanted) and not os.path.isdir(wanted))
    if is_file and columns.find_column(table, wanted) is None:
        return None
    return columns.require_column(table, wanted, flag, "column or file")


def _read_label_file(name: str, request: Request, n_rows: int, noise: str | None) -> np.ndarray:
    with open_table(name, Format(request.format.encoding), of_labels=True) as table:
        column = _only_label_column(table)
        _, [cells] = table.read([], [column])
        # Over text, only the count shows that the first line is a heading.
        if len(cells) == n_rows + 1 and not table.names and _is_lone_word(cells):
            cells = np.concatenate((cells[1:2], cells[1:]))  # so that errors name the right line
            return parse_labels(table, column, cells, noise, request.text_labels)[1:]
        if len(cells) != n_rows:
            hint = "; if the first is a heading, make it 'label'" * (len(cells) == n_rows + 1)
            raise ValueError(f"it has {len(cells):,} labels for {n_rows:,} rows of data{hint}")
        return parse_labels(table, column, cells, noise, request.text_labels)


def _only_label_column(table: Table) -> int:
    filled = columns.filled_columns(table)
    if len(filled) == 2 and table.names and not table.names[0] and is_numeric(table.sample[0]):
        filled = filled[1:]  # the row index of pandas or R
    found = filled if len(filled) == 1 else columns.label_columns(table, filled)
    if len(found) != 1:
        raise ValueError("a file of labels needs a single column, or just one named 'label'")
    return found[0]


def _is_lone_word(cells: np.ndarray) -> bool:
    """Whether the first cell is text that no other repeats."""
    return not is_number(str(cells[0])) and np.count_nonzero(cells == cells[0]) == 1
