"""DBCV as a scikit-learn scorer, and the fitting of a clusterer that it shares with the search."""

from copy import deepcopy
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_memory

from .._evaluation import Evaluation
from .._input.labels import group_rows
from .._input.noise import NOT_GIVEN, NotGiven
from .._options import Duplicates, MetricLike, Options, Ties
from .._score import evaluate

# Below every real score, yet finite: scikit-learn averages the scores of folds.
UNDEFINED_SCORE = -2.0


class Clustering(NamedTuple):
    """A fitted estimator and its labels, with the data and options to score them by."""

    estimator: Any
    labels: NDArray[Any]
    space: Any
    options: Options

    def evaluate(self) -> Evaluation:
        # As ready groups, since a clusterer's labels may equal a feature by chance.
        groups = group_rows(self.labels, self.options.noise_label)
        return evaluate(self.space, groups, self.options)


def fit_clustering(estimator: Any, X: Any, options: Options) -> Clustering:
    """Fit `estimator` on `X`, keeping what its last step saw. `X` is not modified."""
    # Steps get copies: with `copy=False` they would overwrite the data that we go on to score.
    space = deepcopy(X) if isinstance(estimator, Pipeline) else X
    clusterer = estimator
    while isinstance(clusterer, Pipeline):
        space = _fit_steps(clusterer, len(clusterer) - 1, space)
        clusterer = clusterer[-1]
    options = _options_for(clusterer, space, options)
    if clone(clusterer) is clusterer:
        raise ValueError("A frozen clusterer cannot be fitted, so its labels belong to other rows.")
    if hasattr(clusterer, "fit_predict"):
        labels = clusterer.fit_predict(deepcopy(space))
    else:
        clusterer.fit(deepcopy(space))
        labels = clusterer.labels_
    return Clustering(estimator, np.asarray(labels), space, options)


def _fit_steps(pipeline: Pipeline, count: int, X: Any) -> Any:
    """Fit the first `count` steps. `Pipeline.fit` would not show their output, nor take t-SNE."""
    fit_transform = check_memory(pipeline.memory).cache(_fit_transform)
    for position, (name, step) in enumerate(pipeline.steps[:count]):
        if step is not None and step != "passthrough":
            X, fitted = fit_transform(step, X)
            pipeline.steps[position] = (name, fitted)
    return X


def _fit_transform(step: Any, X: Any) -> tuple[Any, Any]:
    if isinstance(step, Pipeline):
        return _fit_steps(step, len(step), X), step
    if hasattr(step, "fit_transform"):
        return step.fit_transform(X, None), step
    return step.fit(X, None).transform(X), step


def _options_for(clusterer: Any, space: Any, options: Options) -> Options:
    """Never read as coordinates what the clusterer reads as a matrix over pairs of rows."""
    name = type(clusterer).__name__
    if not (hasattr(clusterer, "fit_predict") or hasattr(clusterer, "fit")):
        raise ValueError(
            f"The estimator, or its last step, must be a clusterer, not {clusterer!r}."
        )
    if str(getattr(clusterer, "affinity", "")).startswith("precomputed"):
        raise ValueError(f"{name} is given precomputed affinities, but DBCV needs distances.")
    if getattr(clusterer, "metric", None) != "precomputed":
        return options
    if options.metric not in (NOT_GIVEN, "precomputed"):
        raise ValueError(
            f"{name} is given precomputed distances, which cannot be scored "
            f"with metric={options.metric!r}."
        )
    shape = np.shape(space)
    if len(shape) == 2 and shape[0] != shape[1]:
        raise ValueError(
            f"{name} needs the distances among the rows to be scored, but the matrix has shape "
            f"{shape}. Cross-validation gives distances to other rows; use DBCVSearch instead."
        )
    return replace(options, metric="precomputed")


class DBCVScorer:
    """What `make_dbcv_scorer` returns; a class so that it pickles."""

    def __init__(self, options: Options) -> None:
        self.options = options

    def __call__(self, estimator: Any, X: Any, y: Any = None) -> float:
        # Nothing proves which rows `labels_` came from. Most clusterers keep no data, and the
        # others keep a part of it, or a reference to an array that may since have been shuffled.
        evaluation = fit_clustering(clone(estimator), X, self.options).evaluate()
        return evaluation.score if evaluation.n_clusters >= 2 else UNDEFINED_SCORE

    def __repr__(self) -> str:
        options = ", ".join(f"{name}={value!r}" for name, value in self.options.keywords().items())
        return f"make_dbcv_scorer({options})"


def make_dbcv_scorer(
    *,
    metric: MetricLike | NotGiven = NOT_GIVEN,
    dimension: float | None = None,
    noise_label: Any = NOT_GIVEN,
    duplicates: Duplicates = "collapse",
    ties: Ties = "row_order",
    n_jobs: int | None = -1,
    progress: bool = False,
    **metric_params: Any,
) -> DBCVScorer:
    """Make a ``scoring=`` callable for scikit-learn's searches and cross-validation.

    The scorer fits a clone of the estimator on the rows it is given and scores those labels, so it
    needs neither ``y`` nor ``predict``. A pipeline is scored in the space its last step saw.

    Parameters
    ----------
    metric : str or callable, optional
        By default "sqeuclidean", or "precomputed" if the clusterer has that; then give `dimension`.
    dimension, noise_label, duplicates, ties, n_jobs, progress, **metric_params
        As for `dbcv_score`.

    Returns
    -------
    callable
        ``scorer(estimator, X, y=None)``, which returns DBCV, or -2.0 for fewer than two clusters.
    """
    # Checked here, since inside scikit-learn's searches errors turn into NaN.
    options = Options(
        metric, dimension, noise_label, duplicates, ties, n_jobs, progress, metric_params
    )
    return DBCVScorer(options)


dbcv_scorer = make_dbcv_scorer()
