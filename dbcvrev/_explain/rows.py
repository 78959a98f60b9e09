"""A report's facts about each row: its core distance, its place in the tree, and its margin."""

import sys
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._engine import measure_clusters
from .._engine.contract import Floats, Indices
from .._engine.pulls import find_pulls
from .._evaluation import Evaluation, contrast
from .._input.labels import encode
from .._options import Options
from .._score import prepare

if TYPE_CHECKING:
    import pandas as pd


class RowFacts(NamedTuple):
    """An entry for each row of X. Outside the scored clusters: NaN, False, -1 and NaN."""

    core_distance: Floats
    internal: NDArray[np.bool_]
    nearest: Indices  # an index into the evaluation's labels
    margin: Floats


def measure_rows(found: Evaluation, X: Any, options: Options) -> RowFacts:
    """Measure the clusters again, since a score keeps nothing for each row."""
    n = found.n_rows
    facts = RowFacts(np.full(n, np.nan), np.zeros(n, bool), np.full(n, -1), np.full(n, np.nan))
    if found.n_clusters < 2:
        return facts
    groups, scored, space, rows, sizes, rules, n_jobs = prepare(X, found.groups, options)
    measures = measure_clusters(
        space, rows, sizes, rules, n_jobs, bool(options.progress), per_row=True
    )
    again = Evaluation(groups, scored, measures)
    if not np.allclose(again.sparseness, found.sparseness, rtol=1e-6, atol=0, equal_nan=True):
        raise ValueError("X has changed since this report was made; make a new report")
    assert measures.cores is not None
    pulls, nearest = find_pulls(space, rows, sizes, measures.cores, n_jobs)
    with np.errstate(over="ignore", under="ignore"):  # true units may leave the float64 range
        facts.core_distance[rows] = np.ldexp(measures.cores, measures.exponent)
    facts.internal[rows] = measures.internal
    facts.nearest[rows] = scored[nearest]
    facts.margin[rows] = contrast(pulls, measures.cores)
    return facts


def rows_frame(found: Evaluation, facts: RowFacts, labels: Any, index: Any) -> "pd.DataFrame":
    """`labels` are the user's own, which spell the noise; None if those were -1."""
    import pandas as pd

    if labels is None:
        named = found.labels if found.labels.dtype.kind in "if" else found.labels.astype(object)
        values, codes = np.append(-1, named), found.codes + 1
    else:
        values, codes = encode(labels, "labels", allow_missing=True)
    is_complete = codes.min() >= 0
    columns = {
        "label": _as_index(values).array[codes] if is_complete else _labels_at(values, codes),
        "core_distance": facts.core_distance,
        "internal": facts.internal,
        "nearest_cluster": _labels_at(found.labels, facts.nearest),
        "margin": facts.margin,
    }
    return pd.DataFrame(columns, index=index)


def _labels_at(labels: np.ndarray, positions: Indices) -> Any:
    """The labels at these positions, missing at -1, in a type that keeps integers whole."""
    import pandas as pd

    values = pd.array(labels) if labels.dtype.kind in "biu" else _as_index(labels).array
    return values.take(positions, allow_fill=True)


def _as_index(labels: np.ndarray) -> "pd.Index":
    import pandas as pd

    return pd.Index(labels, tupleize_cols=False)


def row_index(X: Any) -> Any:
    """The index of a pandas table or column, or else None."""
    pandas = sys.modules.get("pandas")
    return X.index if pandas and isinstance(X, pandas.DataFrame | pandas.Series) else None
