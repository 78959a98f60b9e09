"""Choose a clusterer's parameters by DBCV."""

import warnings
from contextlib import suppress
from dataclasses import replace
from numbers import Integral
from time import perf_counter
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClusterMixin, clone
from sklearn.model_selection import ParameterGrid, ParameterSampler
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from .._disco import disco_of_rows
from .._distances.spaces import read_data
from .._engine.hierarchy import Hierarchy
from .._evaluation import Evaluation
from .._explain.report import DBCVReport
from .._options import Options, check_n_jobs
from .agreement import compact
from .choosing import Choice, Chooser, ClusterCount, NoWinnerWarning, with_piles_loosened
from .geometry import DISCO_MIN_POINTS, Geometry, count_rows
from .results import Row, describe, failure, make_table, report_failures, true_classes
from .sampling import seed_from
from .scorer import Clustering, fit_clustering
from .workers import run_tasks

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Fitted = tuple[Clustering, Evaluation]


class DBCVSearch(ClusterMixin, BaseEstimator):
    """Fit a clusterer on all of `X` with each set of parameters, and keep the best.

    Parameters
    ----------
    estimator : estimator
        A clusterer, or a pipeline that ends in one and is scored in the space that step saw.
    param_grid : dict or list of dicts
        The values to try for each parameter. With `n_iter`, distributions too.
    n_iter : int, optional
        Try this many candidates, drawn at random, in place of the whole grid.
    n_jobs : int, optional
        Candidates to run at once through joblib, each on one thread.
    score_options : dict, optional
        Options of `dbcv_score`, such as ``{"metric": "cosine"}``.
    random_state : int, RandomState or None, default=0
        Draws the candidates, and seeds each step whose own ``random_state`` is None.
    progress : bool, default=False
        Show a progress bar.
    choose : {"score", "consensus"}, default="score"
        The highest DBCV, or the consensus that `tune` uses.
    n_clusters : int or (int, int), optional
        The number of clusters that the winner must have, or the fewest and the most.
    max_noise : float, optional
        The largest share of the rows, from 0 to 1, that the winner may leave as noise.

    Attributes
    ----------
    results_ : pandas.DataFrame
        A row for each candidate, in the order tried.
    best_index_, best_params_, best_estimator_, best_report_, labels_
        The winner's row in `results_`, parameters, fitted estimator, `DBCVReport` and labels.
        All are None if no candidate found two clusters, or none is within the limits.
    best_score_ : float
        The winner's DBCV, or NaN if there is no winner.
    """

    def __init__(
        self,
        estimator: Any,
        param_grid: Any,
        *,
        n_iter: int | None = None,
        n_jobs: int | None = None,
        score_options: dict[str, Any] | None = None,
        random_state: Any = 0,
        progress: bool = False,
        choose: Choice = "score",
        n_clusters: ClusterCount = None,
        max_noise: float | None = None,
    ) -> None:
        self.estimator = estimator
        self.param_grid = param_grid
        self.n_iter = n_iter
        self.n_jobs = n_jobs
        self.score_options = score_options
        self.random_state = random_state
        self.progress = progress
        self.choose = choose
        self.n_clusters = n_clusters
        self.max_noise = max_noise

    def fit(self, X: Any, y: Any = None) -> Self:
        """Try every candidate. A candidate that fails is recorded; if all do, it is a ValueError.

        Parameters
        ----------
        X : array-like or sparse matrix
            Whatever the estimator takes. It is never modified.
        y : array-like, optional
            True labels, which may be partly missing. They add ``entropy`` and ``adjusted_rand``
            to `results_`, and no more.

        Returns
        -------
        DBCVSearch
            This search, fitted.
        """
        options = Options.from_keywords(**dict(self.score_options or {}))
        chooser = Chooser(self.choose, self.n_clusters, self.max_noise)
        with suppress(TypeError):  # column names of mixed types are for the estimator to judge
            validate_data(self, X, skip_check_array=True)
        classes = None if y is None else true_classes(y, count_rows(X))
        by_consensus, seed = self.choose == "consensus", seed_from(self.random_state)
        job = _Job(self.estimator, X, classes, options, seed, by_consensus)
        candidates = self._candidates(seed)
        rows, clusterings, leader = self._run(job, candidates, chooser)
        self.results_ = make_table(candidates, rows, y is not None, by_consensus)
        self.best_index_, self.best_score_ = None, np.nan
        self.best_params_ = self.best_estimator_ = self.best_report_ = self.labels_ = None
        report_failures(self.results_)
        self.best_index_ = best = chooser.rank(self.results_, clusterings)
        if best is None:
            warnings.warn(chooser.why_no_winner(self.results_), NoWinnerWarning, stacklevel=2)
            return self

        self.best_params_ = candidates[best]
        clustering, found = leader.get(best) or job.refit(candidates[best])
        self.best_estimator_, self.labels_ = clustering.estimator, clustering.labels
        self.best_report_ = DBCVReport(found, clustering.space, clustering.options)
        self.best_score_ = found.score
        if not np.isclose(self.best_score_, rows[best]["score"]):
            warnings.warn(
                f"The winner scored {rows[best]['score']:.4f}, but {self.best_score_:.4f} when "
                "fitted again: the estimator is not reproducible. best_score_ is that of labels_.",
                stacklevel=2,
            )
        return self

    def fit_predict(self, X: Any, y: Any = None) -> NDArray[Any]:
        """Run `fit` and return the winner's labels; with no winner it is a ValueError."""
        labels = self.fit(X, y).labels_
        if labels is None:
            raise ValueError("There is no winner, so there are no labels.")
        return labels

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw what was chosen by over the grid: a line for one parameter, a heat map for more.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default a new figure.

        Returns
        -------
        matplotlib.axes.Axes
        """
        from .plots import plot_grid

        check_is_fitted(self, "results_")
        return plot_grid(self.results_, self.best_index_, ax)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if isinstance(self.estimator, BaseEstimator):
            tags.input_tags = replace(get_tags(self.estimator).input_tags)
        return tags

    def _candidates(self, seed: int) -> list[Row]:
        if self.n_iter is None:
            candidates = list(ParameterGrid(self.param_grid))
        elif isinstance(self.n_iter, Integral) and self.n_iter >= 1:
            candidates = list(ParameterSampler(self.param_grid, self.n_iter, random_state=seed))
        else:
            raise ValueError(f"n_iter must be a positive integer or None, not {self.n_iter!r}.")
        if not candidates:
            raise ValueError("param_grid holds no candidate.")
        return candidates

    def _run(
        self, job: "_Job", candidates: list[Row], chooser: Chooser
    ) -> tuple[list[Row], list[Any], dict[int, Fitted]]:
        """The rows, the clusterings, and the top scorer's model by position, if fitted here."""
        rows: list[Row] = []
        clusterings = []
        top_score, leader = -np.inf, {}
        for row, codes, fitted in run_tasks(_try, job, candidates, self.n_jobs, self.progress):
            if fitted and row["score"] > top_score and chooser.allows(row):
                top_score, leader = row["score"], {len(rows): fitted}
            rows.append(row)
            clusterings.append(codes)
        return rows, clusterings, leader


class _Outcome(NamedTuple):
    row: Row
    codes: np.ndarray | None = None  # only for the consensus
    fitted: Fitted | None = None


class _Job:
    """All that the candidates have in common."""

    def __init__(
        self, estimator: Any, X: Any, classes: Any, options: Options, seed: int, by_consensus: bool
    ) -> None:
        self.estimator = clone(estimator)
        self.X, self.classes, self.options, self.seed = X, classes, options, seed
        self.by_consensus = by_consensus
        self._hierarchies: dict[str, tuple[Hierarchy, Any]] = {}  # of X itself, by metric

    def fit(self, params: Row) -> Clustering:
        estimator = clone(self.estimator).set_params(**clone(params, safe=False))
        seeds = {
            name: self.seed
            for name, value in estimator.get_params().items()
            if name.split("__")[-1] == "random_state" and value is None
        }
        return fit_clustering(estimator.set_params(**seeds), self.X, self.options)

    def refit(self, params: Row) -> Fitted:
        clustering = self.fit(params)
        return clustering, clustering.evaluate()

    def disco(self, space: Any, found: Evaluation, options: Options) -> float:
        known = self._hierarchies if space is self.X else {}
        if options.distance.name not in known:
            known[options.distance.name] = _disco_hierarchy(space, found, options)
        hierarchy, rows = known[options.distance.name]
        return disco_of_rows(hierarchy, found.codes[rows]).mean()


def _disco_hierarchy(space: Any, found: Evaluation, options: Options) -> tuple[Hierarchy, Any]:
    """The hierarchy of the rows that have distances, and which those are. The rest are noise."""
    metric = options.distance
    table = read_data(space, metric, found.groups)
    rows: Any = slice(None)
    if isinstance(table, np.ndarray) and metric.name not in ("precomputed", "nan_euclidean"):
        rows = np.isfinite(table).all(axis=1) & (metric.name != "cosine" or table.any(axis=1))
    geometry = Geometry(table[rows], metric)
    count = min(DISCO_MIN_POINTS, geometry.n_rows)
    hierarchy = geometry.hierarchies([count], check_n_jobs(options.n_jobs))[count]
    return with_piles_loosened(hierarchy), rows


def _try(job: _Job, params: Row, in_worker: bool) -> _Outcome:
    row: Row = {}
    codes = None
    try:
        start = perf_counter()
        clustering = job.fit(params)
        row["fit_time"] = perf_counter() - start
        options = replace(clustering.options, n_jobs=1) if in_worker else clustering.options
        found = clustering._replace(options=options).evaluate()
        if job.by_consensus and found.n_clusters >= 2:
            row["disco"], codes = job.disco(clustering.space, found, options), compact(found.codes)
        row["score_time"] = perf_counter() - start - row["fit_time"]
        row |= describe(found, job.classes)
    except Exception as error:
        return _Outcome(row | failure(error))
    # A fitted model often holds X, so workers send none back and the winner is fitted again.
    return _Outcome(row, codes, None if in_worker else (clustering, found))
