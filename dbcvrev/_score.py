"""DBCV from top to bottom: check, group, measure each cluster, weigh."""

import warnings
from typing import Any, Literal, NamedTuple, overload

from ._distances.resolution import find_lost_gap
from ._distances.spaces import make_space, read_data
from ._engine import measure_clusters
from ._engine.contract import Floats, Indices, Points, Rules, Space
from ._engine.ordering import sort_lexicographically
from ._evaluation import Evaluation
from ._input.labels import Groups, group_rows
from ._input.noise import NOT_GIVEN
from ._input.table import check_labels_left_out
from ._options import (
    Duplicates,
    MetricLike,
    Options,
    Ties,
    check_choice,
    check_n_jobs,
    make_options,
)


@overload
def dbcv_score(
    X: Any,
    labels: Any,
    *,
    metric: MetricLike = ...,
    dimension: float | None = ...,
    per_cluster_scores: Literal[False] = ...,
    noise_label: Any = ...,
    duplicates: Duplicates = ...,
    ties: Ties = ...,
    n_jobs: int | None = ...,
    progress: bool = ...,
    **metric_params: Any,
) -> float: ...
@overload
def dbcv_score(
    X: Any,
    labels: Any,
    *,
    metric: MetricLike = ...,
    dimension: float | None = ...,
    per_cluster_scores: Literal[True],
    noise_label: Any = ...,
    duplicates: Duplicates = ...,
    ties: Ties = ...,
    n_jobs: int | None = ...,
    progress: bool = ...,
    **metric_params: Any,
) -> tuple[float, Floats]: ...
@overload
def dbcv_score(
    X: Any,
    labels: Any,
    *,
    metric: MetricLike = ...,
    dimension: float | None = ...,
    per_cluster_scores: bool,
    noise_label: Any = ...,
    duplicates: Duplicates = ...,
    ties: Ties = ...,
    n_jobs: int | None = ...,
    progress: bool = ...,
    **metric_params: Any,
) -> float | tuple[float, Floats]: ...
def dbcv_score(
    X: Any,
    labels: Any,
    *,
    metric: MetricLike = "sqeuclidean",
    dimension: float | None = None,
    per_cluster_scores: bool = False,
    noise_label: Any = NOT_GIVEN,
    duplicates: Duplicates = "collapse",
    ties: Ties = "row_order",
    n_jobs: int | None = -1,
    progress: bool = False,
    **metric_params: Any,
) -> float | tuple[float, Floats]:
    """Score a clustering by DBCV (Density-Based Clustering Validation).

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_samples, n_features)
        Real coordinates, finite outside noise rows, or a column of vectors; with
        ``metric="precomputed"``, a square or condensed distance matrix. Never modified.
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
    noise_label : int, str, NaN, list of those, or None, optional
        Exactly the labels that are noise, as numbers or spelled as text; NaN stands for missing
        labels, and with None no label is noise. By default every negative label is noise, and a
        label such as "noise" or "Outlier" is an error.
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
    check_choice("per_cluster_scores", per_cluster_scores, (False, True))
    options = make_options(
        metric,
        dimension,
        noise_label,
        duplicates,
        ties,
        n_jobs,
        progress,
        metric_params=metric_params,
    )
    evaluation = evaluate(X, labels, options)
    warn_if_undefined(evaluation)
    return (evaluation.score, evaluation.validity) if per_cluster_scores else evaluation.score


class Plan(NamedTuple):
    """Checked input, ready for the engine. `rows` and `sizes` are those of the `scored` groups."""

    groups: Groups
    scored: Indices
    space: Space
    rows: Indices
    sizes: Indices
    rules: Rules
    n_jobs: int


def evaluate(
    X: Any, labels: Any, options: Options, *, min_size: int = 2, **other_rules: bool
) -> Evaluation:
    """Everything `dbcv_score` computes, from the arguments of `prepare`. Never warns."""
    plan = prepare(X, labels, options, min_size=min_size, **other_rules)
    groups, scored, space, rows, sizes, rules, n_jobs = plan
    if len(scored) < 2:
        return Evaluation(groups, scored, None)
    lost = find_lost_gap(space, rows) if isinstance(space, Points) else None
    if lost and not lost.is_harmless(rules):
        raise lost.error()
    measures = measure_clusters(space, rows, sizes, rules, n_jobs, bool(options.progress))
    if lost:
        lost.check_unused(measures)
    return Evaluation(groups, scored, measures)


def prepare(
    X: Any, labels: Any, options: Options, *, min_size: int = 2, **other_rules: bool
) -> Plan:
    """Check the input and group its rows. `labels` may be ready `Groups`.

    For other packages' forms of DBCV: clusters under `min_size` rows count as noise, and
    `other_rules` are fields of `Rules`.
    """
    metric = options.distance
    groups = labels if isinstance(labels, Groups) else group_rows(labels, options.noise_label)
    given, X = X, read_data(X, metric, groups)
    if labels is not groups and metric.name != "precomputed":
        check_labels_left_out(given, X, labels, groups)
    rules = Rules(
        X.shape[1] if options.dimension is None else float(options.dimension),
        skip_duplicates=options.duplicates == "skip",
        density_ties=options.ties == "density",
        **other_rules,
    )

    sizes, rows = groups.sizes, groups.rows
    large = sizes >= min_size
    scored = large.nonzero()[0]
    if len(scored) < len(sizes):
        sizes, rows = sizes[scored], rows[large.repeat(sizes)]
    space = make_space(X, metric, rows, rules.density_ties)
    if rules.density_ties and len(scored) >= 2:
        rows = sort_lexicographically(X, rows, sizes)
    # A callable holds the GIL, and need not be safe to call from threads.
    n_jobs = 1 if metric.name == "callable" else check_n_jobs(options.n_jobs)
    return Plan(groups, scored, space, rows, sizes, rules, n_jobs)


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
