"""Other packages' functions, with their signatures and their numbers."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ._distances.metrics import resolve_metric
from ._engine.contract import Floats
from ._evaluation import Evaluation
from ._input.labels import group_rows
from ._options import Options
from ._score import evaluate, warn_if_undefined

__all__ = ["DBCV_score", "validity_index"]

_LARGEST_INDEX = 10**7


def DBCV_score(
    X: Any, labels: Any, *, per_cluster_scores: bool = False, n_jobs: int | None = 1
) -> float | tuple[float, Floats] | None:
    """DBCV as DBCV-revisited's ``DBCV_score`` computes it, for any number of features.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        Coordinates; distances are squared Euclidean.
    labels : array-like of shape (n_samples,)
        Each row's cluster. Negative labels and clusters of fewer than three points are noise.
    per_cluster_scores : bool, default=False
        Whether to return each cluster's validity too.
    n_jobs : int or None, default=1
        Threads to use at most.

    Returns
    -------
    score : float or None
        With fewer than two clusters, None alone is returned, with a warning.
    validity : ndarray
        Only with ``per_cluster_scores=True``: a value for each cluster of three or more points,
        in sorted order of the labels.
    """
    evaluation = evaluate(X, labels, Options(n_jobs=n_jobs), min_size=3)
    warn_if_undefined(evaluation, "None", min_size=3)
    if evaluation.n_clusters < 2:
        return None
    if per_cluster_scores:
        return evaluation.score, evaluation.validity[evaluation.nearest >= 0]
    return evaluation.score


def validity_index(
    X: Any,
    labels: Any,
    metric: str | Callable[..., float] = "euclidean",
    d: float | None = None,
    per_cluster_scores: bool = False,
    mst_raw_dist: bool = False,
    verbose: bool = False,
    **kwd_args: Any,
) -> np.float64 | tuple[np.float64, Floats]:
    """DBCV by the rules of ``hdbscan.validity.validity_index``, without its overflows.

    Parameters
    ----------
    X : array-like or sparse matrix
        Coordinates, or distances with ``metric="precomputed"``, as for `dbcv_score`.
    labels : array-like of shape (n_samples,)
        Each row's cluster, from 0 up. Negative labels and clusters of one point are noise.
    metric : str or callable, default="euclidean"
        Any metric that `dbcv_score` takes.
    d : float, optional
        The number of features behind precomputed distances; ignored for other metrics.
    per_cluster_scores : bool, default=False
        Whether to return each cluster's validity too.
    mst_raw_dist : bool, default=False
        Whether to use plain distances throughout, with no core distances.
    verbose : bool, default=False
        Whether to print each cluster's separation and sparseness.
    **kwd_args
        Parameters of the metric.

    Returns
    -------
    score : numpy.float64
        One cluster gives NaN and none gives 0.0, both with a warning.
    validity : ndarray of shape (largest label + 1,)
        Only with ``per_cluster_scores=True``: indexed by label, NaN where no cluster was scored.
    """
    if resolve_metric(metric, kwd_args).name != "precomputed":
        d = None
    elif d is None:
        raise ValueError('metric="precomputed" needs d, the dimension (number of features)')
    options = Options(metric, d, duplicates="skip", metric_params=kwd_args)
    if per_cluster_scores:
        _check_usable_as_indices(group_rows(labels).labels)
    evaluation = evaluate(X, labels, options, reattach=True, use_cores=not mst_raw_dist)
    score = np.float64(math.nan if evaluation.n_clusters == 1 else evaluation.score)
    warn_if_undefined(evaluation, "NaN" if math.isnan(score) else "0.0")
    if verbose:
        for c in np.flatnonzero(evaluation.nearest >= 0):
            print(
                f"Cluster {evaluation.labels[c]}: separation {evaluation.separation[c]}, "
                f"sparseness {evaluation.sparseness[c]}"
            )
    return (score, _indexed_by_label(evaluation)) if per_cluster_scores else score


def _check_usable_as_indices(labels: np.ndarray) -> None:
    if len(labels) and (labels.dtype.kind not in "biuf" or int(labels[-1]) > _LARGEST_INDEX):
        raise ValueError(
            "per_cluster_scores is indexed by label, so labels must be whole numbers up to "
            f"{_LARGEST_INDEX:,}; got {labels[-1]!r}. dbcv_score takes any labels"
        )


def _indexed_by_label(evaluation: Evaluation) -> Floats:
    labels = evaluation.labels.astype(np.intp)
    validity = np.full(labels.max(initial=-1) + 1, np.nan)
    validity[labels] = np.where(evaluation.nearest >= 0, evaluation.validity, np.nan)
    return validity
