"""What a search records about each candidate, and the table of them."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import FitFailedWarning
from sklearn.metrics import adjusted_rand_score

from .._engine.contract import Indices
from .._evaluation import Evaluation
from .._external import entropy_score
from .._input.labels import encode

Row = dict[str, Any]


class EveryCandidateFailed(ValueError, TypeError):
    """Both kinds, as scikit-learn expects a TypeError where the estimator raises one."""


def true_classes(y: Any, n_rows: int) -> Indices | None:
    """A code for each row's true class, and -1 where it is missing."""
    if y is None:
        return None
    if isinstance(y, np.ndarray) and y.dtype.kind == "c":
        raise ValueError("Complex data not supported: y must hold labels")
    classes = encode(y, "y", allow_missing=True).codes
    if len(classes) != n_rows:
        raise ValueError(f"X and y have different lengths: {n_rows} and {len(classes)}")
    if n_rows and classes.max() < 0:
        raise ValueError("every true label in y is missing")
    return classes


def describe(found: Evaluation, classes: Indices | None) -> Row:
    """A candidate's measures. It has no score with fewer than two clusters."""
    sizes = found.sizes[found.sizes > 1]
    row: Row = {
        "score": found.score if found.n_clusters >= 2 else np.nan,
        "n_clusters": found.n_clusters,
        "noise_share": (found.n_rows - sizes.sum()) / found.n_rows,
        "largest_share": sizes.max(initial=0) / found.n_rows,
    }
    if classes is not None:
        known = classes >= 0
        row["entropy"] = entropy_score(classes[known], found.codes[known])
        row["adjusted_rand"] = adjusted_rand_score(classes[known], found.codes[known])
    return row


def failure(error: Exception) -> Row:
    return {"error": f"{type(error).__name__}: {error}"}


def make_table(
    candidates: list[Row], rows: list[Row], with_truth: bool, with_consensus: bool
) -> pd.DataFrame:
    """A row for each candidate; `rank` and `consensus` are for the chooser to fill."""
    columns = [
        *("score", "rank", *["consensus", "disco"] * with_consensus),
        *("n_clusters", "noise_share", "largest_share", *["entropy", "adjusted_rand"] * with_truth),
        *("fit_time", "score_time", "error"),
    ]
    table = pd.DataFrame(rows, columns=columns).astype({"n_clusters": "Int64", "rank": "Int64"})
    parameters = pd.DataFrame(candidates, dtype=object).add_prefix("param_")
    # Columns with a None stay as they are, or it would turn into NaN.
    parameters = parameters.assign(**parameters.dropna(axis=1).infer_objects())
    return pd.concat([parameters, table], axis=1).assign(params=candidates)


def report_failures(table: pd.DataFrame) -> None:
    errors = table["error"].dropna()
    if not len(errors):
        return
    first = f"failed, the first with {errors.iloc[0]}"
    if len(errors) == len(table):
        raise EveryCandidateFailed(f"Every candidate {first}")
    message = f"{len(errors)} of {len(table)} candidates {first}"
    warnings.warn(message, FitFailedWarning, stacklevel=3)


def spell_out(params: Row) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in params.items())
