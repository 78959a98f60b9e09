"""Tables that DuckDB reads: Parquet here, and the base of text tables."""

import glob
import json
from collections.abc import Sequence
from pathlib import Path

import duckdb
import numpy as np

from .cells import Notation, find_notation, grouped_pattern, is_number
from .table import Table, first_non_finite, sample_rows

Connection = duckdb.DuckDBPyConnection

_OTHER_MARK = {".": ",", ",": "."}
_NUMBER_TYPES = ("INT", "FLOAT", "DOUBLE")


def connect(folder: Path) -> Connection:
    """A DuckDB that loads no extension and opens nothing outside `folder`."""
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "preserve_insertion_order": True,
            "temp_directory": str(folder),
        }
    )
    allowed = f"{quote(str(folder))}, {literal_path(folder)}"
    connection.execute(
        f"SET enable_progress_bar = false; SET allowed_directories = [{allowed}];"
        "SET enable_external_access = false"
    )
    return connection


def quote(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def literal_path(path: Path) -> str:
    return quote(glob.escape(str(path)))


class SqlTable(Table):
    """The rows of `source`, an SQL table whose columns are c0, c1 and so on."""

    connection: Connection
    source: str
    decimal: str | None
    separator = ""
    typed: frozenset[int] = frozenset()  # the columns stored as numbers; the rest are text
    may_hold_underscores = True

    def read(self, numbers: Sequence[int], texts: Sequence[int]) -> tuple[np.ndarray, list]:
        as_text = [self.sample[column] for column in numbers if column not in self.typed]
        notation = (
            Notation(self.decimal, True) if self.decimal else find_notation(as_text, self.separator)
        )
        selected = [self._number(column, notation) for column in numbers]
        selected += [f"coalesce(c{column}::VARCHAR, '')" for column in texts]
        named = ", ".join(f"{expression} AS v{at}" for at, expression in enumerate(selected))
        arrays = list(self._fetch(f"SELECT {named} FROM {self.source}").values())
        X = np.empty((len(arrays[0]), len(numbers)), order="F")
        for at in range(len(numbers)):
            values = arrays.pop(0)
            X[:, at] = values if type(values) is np.ndarray else values.filled(np.nan)
        if numbers and (bad := first_non_finite(X)):
            self._refuse_number(bad[0], numbers[bad[1]])
        return X, arrays

    def _fetch(self, query: str) -> dict:
        return self.connection.execute(query).fetchnumpy()

    def _number(self, column: int, notation: Notation) -> str:
        """SQL for a column as doubles, NULL where a cell is not a number."""
        if column in self.typed:
            return f"c{column}::DOUBLE"
        cell, mark = f"c{column}::VARCHAR", notation.decimal_mark
        if notation.groups_thousands:
            other = _OTHER_MARK[mark]
            grouped = quote(rf"\s*{grouped_pattern(other)}([{mark}]\d*)?\s*")
            ungrouped = f"replace({cell}, '{other}', '')"
            cell = f"if(regexp_full_match({cell}, {grouped}), {ungrouped}, {cell})"
        if mark == ",":
            cell = f"replace(replace({cell}, '.', '?'), ',', '.')"
        if self.may_hold_underscores:  # DuckDB would read 1_2 as 12
            cell = f"replace({cell}, '_', '?')"
        return f"TRY_CAST({cell} AS DOUBLE)"

    def _refuse_number(self, row: int, column: int) -> None:
        query = f"SELECT coalesce(c{column}::VARCHAR, '') AS v FROM {self.source}"
        cell = self._fetch(f"{query} LIMIT 1 OFFSET {row}")["v"][0].strip()
        problem = f"{cell[:40]!r} is not a finite number" if cell else "the cell is empty"
        if is_number(cell) and "e" not in cell.lower() and not self.decimal:
            problem = (
                f"{cell[:40]!r} is not written like the other numbers; "
                "say which mark is decimal with --decimal comma or --decimal point"
            )
        self.refuse_cell(row, column, problem)


class ParquetTable(SqlTable):
    def __init__(self, connection: Connection, path: Path, decimal: str | None) -> None:
        self.connection, self.decimal = connection, decimal
        source = f"read_parquet({literal_path(path)}, hive_partitioning = false)"
        schema = connection.execute(f"DESCRIBE FROM {source}").fetchall()
        self.names = [name for name, *_ in schema]
        notes = f"SELECT value FROM parquet_kv_metadata({literal_path(path)}) WHERE key = 'pandas'"
        for (note,) in connection.execute(notes).fetchall():
            self.index_names = json.loads(note).get("index_columns", ())
        self.typed = frozenset(
            at for at, (_, kind, *_) in enumerate(schema) if kind.endswith(_NUMBER_TYPES)
        )
        self.source = f"{source} AS t({', '.join(f'c{at}' for at in range(len(schema)))})"
        rows = connection.execute(
            f"SELECT coalesce(COLUMNS(*)::VARCHAR, '') FROM {self.source} "
            f"LIMIT {sample_rows(len(schema))}"
        ).fetchall()
        if not rows:
            raise ValueError("there are no rows of data")
        self.sample = [list(column) for column in zip(*rows, strict=True)]
