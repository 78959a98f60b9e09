"""DBCV from top to bottom: check, group, measure each cluster, weigh."""

import math
import warnings
from collections.abc import Callable
from numbers import Real
from typing import Any, Literal, overload

import numpy as np

from ._distances.metrics import Metric, resolve_metric
from ._distances.spaces import make_space, read_data
from ._engine import measure_clusters
from ._engine.contract import Floats, Rules
from ._engine.ordering import sort_lexicographically
from ._evaluation import Evaluation
from ._input.labels import Groups, group_rows

# The root in a core distance magnifies rounding by 1 / dimension.
_LEAST_DIMENSION = 0.0001


@overload
def dbcv_score(
    X: Any, labels: Any, *, per_cluster_scores: Literal[False] = False, **options: Any
) -> float: ...
@overload
def dbcv_score(
    X: Any, labels: Any, *, per_cluster_scores: Literal[True], **options: Any
) -> tuple[float, Floats]: ...
@overload
def dbcv_score(
    X: Any, labels: Any, *, per_cluster_scores: bool, **options: Any
) -> float | tuple[float, Floats]: ...
def dbcv_score(
    X: Any,
    labels: Any,
    *,
    metric: str | Callable[..., float] = "sqeuclidean",
    dimension: float | None = None,
    per_cluster_scores: bool = False,
    noise_label: Any = -1,
    duplicates: str = "collapse",
    ties: str = "row_order",
    n_jobs: int | None = -1,
    progress: bool = False,
    **metric_params: Any,
) -> float | tuple[float, Floats]:
    """Score a clustering by DBCV (Density-Based Clustering Validation).

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_samples, n_features)
        Real, finite coordinates; with ``metric="precomputed"``, a square or condensed distance
        matrix. Never modified.
    labels : array-like of shape (n_samples,)
        Each row's cluster: integers, whole floats, strings or a pandas categorical.
    metric : str or callable, default="sqeuclidean"
        A SciPy or scikit-learn metric name, "precomputed", or a function of two rows.
        "sqeuclidean", "euclidean" and "cosine" are the fastest, and take sparse input.
    dimension : float, optional
        The exponent in the core distance; by default, the number of features. Required with
        precomputed distances.
    per_cluster_scores : bool, default=False
        Whether to return each cluster's validity too.
    noise_label : int, str or None, default=-1
        The label of noise, as a number or spelled as text. With None, no label is noise.
    duplicates : {"collapse", "skip"}, default="collapse"
        "collapse" gives a point with a twin in its cluster a core distance of 0. "skip" leaves
        zero distances out of the core distance, as the authors' MATLAB code does.
    ties : {"row_order", "density"}, default="row_order"
        How the spanning tree settles equal edges. "row_order" is the published definition;
        "density" gives the same score for any order of the rows, and needs coordinates.
    n_jobs : int or None, default=-1
        Threads to use at most: -1 is every core, -2 all but one, None one. The result does not
        depend on it.
    progress : bool, default=False
        Whether to show a progress bar.
    **metric_params
        Parameters of the metric, such as ``p`` for "minkowski".

    Returns
    -------
    score : float
        From -1 to 1; higher is better. With fewer than two clusters it is 0.0, with a warning.
    validity : ndarray of shape (n_labels,)
        Only with ``per_cluster_scores=True``: a value for each distinct non-noise label in
        sorted order, 0.0 for a cluster of one point.

    Raises
    ------
    ValueError
        For bad input or options, naming the cause and, where there is one, the row.

    References
    ----------
    Moulavi, Jaskowiak, Campello, Zimek and Sander, "Density-Based Clustering Validation",
    SDM 2014.

    Examples
    --------
    >>> dbcv_score([[0], [1], [3], [4]], [0, 0, 1, 1])
    0.75
    """
    _check_choice("per_cluster_scores", per_cluster_scores, (False, True))
    evaluation = evaluate(
        X,
        labels,
        metric=metric,
        dimension=dimension,
        noise_label=noise_label,
        duplicates=duplicates,
        ties=ties,
        n_jobs=n_jobs,
        progress=progress,
        **metric_params,
    )
    warn_if_undefined(evaluation)
    return (evaluation.score, evaluation.validity) if per_cluster_scores else evaluation.score


def evaluate(
    X: Any,
    labels: Any,
    *,
    metric: str | Callable[..., float] = "sqeuclidean",
    dimension: float | None = None,
    noise_label: Any = -1,
    duplicates: str = "collapse",
    ties: str = "row_order",
    n_jobs: int | None = -1,
    progress: bool = False,
    **metric_params: Any,
) -> Evaluation:
    """Everything `dbcv_score` computes. `labels` may be ready `Groups`. Never warns."""
    _check_choice("duplicates", duplicates, ("collapse", "skip"))
    _check_choice("ties", ties, ("row_order", "density"))
    _check_choice("progress", progress, (False, True))
    return evaluate_groups(
        X,
        labels if isinstance(labels, Groups) else group_rows(labels, noise_label),
        resolve_metric(metric, metric_params),
        dimension,
        n_jobs=n_jobs,
        progress=bool(progress),
        skip_duplicates=duplicates == "skip",
        density_ties=ties == "density",
    )


def evaluate_groups(
    X: Any,
    groups: Groups,
    metric: Metric,
    dimension: float | None,
    *,
    n_jobs: int | None = -1,
    progress: bool = False,
    min_size: int = 2,
    **rule_flags: bool,
) -> Evaluation:
    """Score the groups of `min_size` rows or more; `rule_flags` are fields of `Rules`."""
    n_jobs = _check_n_jobs(n_jobs)
    if metric.name == "precomputed":
        _check_precomputed_options(dimension, rule_flags.get("density_ties", False))
    X = read_data(X, metric, groups.n_rows)
    rules = Rules(X.shape[1] if dimension is None else _check_dimension(dimension), **rule_flags)

    sizes, rows = groups.sizes, groups.rows
    large = sizes >= min_size
    scored = large.nonzero()[0]
    if len(scored) < len(sizes):
        sizes, rows = sizes[scored], rows[large.repeat(sizes)]
    space = make_space(X, metric, rows, rules.density_ties)
    if len(scored) < 2:
        return Evaluation(groups, scored, None)

    if rules.density_ties:
        rows = sort_lexicographically(X, rows, sizes)
    if metric.name == "callable":  # it holds the GIL, and need not be safe to call from threads
        n_jobs = 1
    measures = measure_clusters(space, rows, sizes, rules, n_jobs, progress)
    return Evaluation(groups, scored, measures)


def warn_if_undefined(evaluation: Evaluation, result: str = "0.0", min_size: int = 2) -> None:
    """Warn the caller of a public function that there were too few clusters, and say why."""
    if evaluation.n_clusters >= 2:
        return
    too_small = len(evaluation.labels) - evaluation.n_clusters
    if not len(evaluation.labels):
        why = "every point is noise"
    else:
        why = "there is only one" if evaluation.n_clusters else "there is none"
    if too_small:
        why += f" (clusters of fewer than {min_size} points count as noise: {too_small} here)"
    message = f"DBCV needs at least two clusters, but {why}; returning {result}"
    warnings.warn(message, UserWarning, stacklevel=3)


def _check_choice(name: str, value: Any, choices: tuple[Any, Any]) -> None:
    if value is not choices[0] and (isinstance(value, np.ndarray) or value not in choices):
        raise ValueError(f"{name} must be {choices[0]!r} or {choices[1]!r}; got {value!r}")


def _check_n_jobs(n_jobs: Any) -> int:
    if n_jobs is None:
        return 1
    is_integer = type(n_jobs) is int or isinstance(n_jobs, np.integer)
    if not is_integer or n_jobs == 0:
        raise ValueError(f"n_jobs must be a non-zero integer or None; got {n_jobs!r}")
    return int(n_jobs)


def _check_dimension(dimension: Any) -> float:
    is_number = isinstance(dimension, Real) and not isinstance(dimension, bool)
    if not (is_number and _LEAST_DIMENSION <= dimension < math.inf):
        raise ValueError(
            f"dimension must be a positive, finite number, at least {_LEAST_DIMENSION}; "
            f"got {dimension!r}"
        )
    return float(dimension)


def _check_precomputed_options(dimension: float | None, density_ties: bool) -> None:
    if density_ties:
        raise ValueError('ties="density" needs coordinates, so it cannot use metric="precomputed"')
    if dimension is None:
        raise ValueError(
            'metric="precomputed" needs dimension, the d of the definition: '
            "the number of features that the distances were computed from"
        )
