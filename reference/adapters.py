"""dbcvrev and its peers behind one signature: `adapter(X, labels, *, n_jobs=1, **options)`.

The options are `metric`, `dimension` and the metric's parameters, as `dbcv_score` names them.
Without them each implementation uses its own defaults. An adapter returns a float, NaN where the
implementation gives no score. Imports wait for the call, so a process loads only what it measures.
"""

from __future__ import annotations

import math
import sys
from importlib.util import find_spec
from typing import Any

import numpy as np


class Unavailable(Exception):
    """The implementation is not installed, or does not offer what was asked for."""


def dbcvrev(X: Any, labels: Any, *, n_jobs: int = 1, **options: Any) -> float:
    from dbcvrev import dbcv_score

    return dbcv_score(X, labels, per_cluster_scores=False, n_jobs=n_jobs, **options)


def felsiq_port(X: Any, labels: Any, *, n_jobs: int = 1, **options: Any) -> float:
    """The port in original-MST mode, spared its search for duplicates. It has one thread."""
    from .felsiq import dbcv

    if "dimension" in options:
        raise Unavailable("FelSiq takes neither precomputed distances nor a dimension")
    return dbcv(
        *_plain(X, labels), check_duplicates=False, use_original_mst_implementation=True, **options
    )


def felsiq(
    X: Any, labels: Any, *, n_jobs: int = 1, defaults: bool = False, **options: Any
) -> float:
    """The real package: as it comes, or in original-MST mode and spared its duplicate search."""
    from dbcv import dbcv

    if set(options) - {"metric"} or options.get("metric") == "precomputed":
        raise Unavailable("FelSiq takes no precomputed distances and no parameters of a metric")
    if not defaults:
        options |= {"check_duplicates": False, "use_original_mst_implementation": True}
    return float(dbcv(*_plain(X, labels), n_processes=n_jobs, **options))


def kdbcv(X: Any, labels: Any, *, n_jobs: int = 1, **options: Any) -> float:
    """k-DBCV, which has no thread option. Past its own memory limit it would return -1."""
    from kDBCV import DBCV_score

    if options not in ({}, {"metric": "euclidean"}):
        raise Unavailable("k-DBCV offers Euclidean distance only")
    return float(DBCV_score(*_plain(X, labels), mem_cutoff=math.inf, batch_mode=True)[0])


def hdbscan(X: Any, labels: Any, *, n_jobs: int = 1, **options: Any) -> float:
    """`hdbscan.validity.validity_index`, which has no thread option."""
    require("hdbscan")
    from hdbscan.validity import validity_index

    return float(validity_index(*_plain(X, labels), d=options.pop("dimension", None), **options))


def dbcv_revisited(X: Any, labels: Any, *, n_jobs: int = 1, **options: Any) -> float:
    require("DBCV")
    from DBCV import DBCV_score

    if options not in ({}, {"metric": "sqeuclidean"}):
        raise Unavailable("DBCV-revisited offers squared Euclidean distance only")
    score = DBCV_score(*_plain(X, labels), n_jobs=n_jobs)
    return float("nan" if score is None else score)


def require(module: str) -> None:
    """Raise `Unavailable`, with the reason, unless a peer's module can be imported."""
    if module in sys.modules or find_spec(module):
        return
    if module == "DBCV" and sys.version_info < (3, 12):
        raise Unavailable("DBCV-revisited needs Python 3.12 or later")
    raise Unavailable(f"module {module} is not installed; it comes with the bench extra")


def _plain(X: Any, labels: Any) -> tuple[np.ndarray, np.ndarray]:
    """Float64 rows and integer labels, which the peers need; such input passes untouched."""
    if hasattr(X, "toarray"):
        raise Unavailable("it takes no sparse input")
    labels = np.asarray(labels)
    if labels.dtype.kind != "i":
        import pandas as pd

        noise = labels == ("-1" if isinstance(labels[0], str) else -1)
        codes = np.full(len(labels), -1)
        codes[~noise] = pd.factorize(labels[~noise])[0]
        labels = codes
    return np.asarray(X, dtype=np.float64), labels
