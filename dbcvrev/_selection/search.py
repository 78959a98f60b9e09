"""Choose a clusterer's parameters by DBCV."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from numbers import Integral
from time import perf_counter
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs, parallel_config
from joblib.parallel import get_active_backend
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClusterMixin, clone
from sklearn.exceptions import FitFailedWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import ParameterGrid, ParameterSampler
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits
from tqdm.auto import tqdm

from .._explain.report import DBCVReport
from .._external import entropy_score
from .._input.labels import encode
from .._options import Options
from .._score import evaluate
from .scorer import Clustering, fit_clustering

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Row = dict[str, Any]
Winner = tuple[Clustering, DBCVReport]


class DBCVSearch(ClusterMixin, BaseEstimator):
    """Fit a clusterer on all of `X` with each set of parameters, and keep the best by DBCV.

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

    Attributes
    ----------
    results_ : pandas.DataFrame
        A row for each candidate, in the order tried.
    best_index_, best_params_, best_estimator_, best_report_, labels_
        The winner's row in `results_`, parameters, fitted estimator, `DBCVReport` and labels.
        All are None if no candidate found two clusters.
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
    ) -> None:
        self.estimator = estimator
        self.param_grid = param_grid
        self.n_iter = n_iter
        self.n_jobs = n_jobs
        self.score_options = score_options
        self.random_state = random_state
        self.progress = progress

    def fit(self, X: Any, y: Any = None) -> Self:
        """Try every candidate. A candidate that fails is recorded; if all do, it is a ValueError.

        Parameters
        ----------
        X : array-like or sparse matrix
            Whatever the estimator takes. It is never modified.
        y : array-like, optional
            True labels. They add ``entropy`` and ``adjusted_rand`` to `results_`, and no more.

        Returns
        -------
        DBCVSearch
            This search, fitted.
        """
        options = Options.from_keywords(**dict(self.score_options or {}))
        job = _Job(self.estimator, X, _true_classes(X, y), options, self._seed())
        candidates = self._candidates(job.seed)
        rows, best, winner = self._run(job, candidates)
        self.results_ = _table(candidates, rows, with_truth=y is not None)
        self.best_index_, self.best_score_ = best, np.nan
        self.best_params_ = self.best_estimator_ = self.best_report_ = self.labels_ = None
        _report_failures(self.results_["error"].dropna(), len(rows))
        if best is None:
            message = "No candidate found two clusters, so there is no winner; see results_."
            warnings.warn(message, stacklevel=2)
            return self

        self.best_params_ = candidates[best]
        clustering, self.best_report_ = winner or job.refit(candidates[best])
        self.best_estimator_, self.labels_ = clustering.estimator, clustering.labels
        self.best_score_ = self.best_report_.score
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
            raise ValueError("No candidate found two clusters, so there are no labels.")
        return labels

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the score over the grid: a line for one parameter, a heat map for more.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default a new figure.

        Returns
        -------
        matplotlib.axes.Axes
        """
        from .._explain.plots import plot_search

        check_is_fitted(self, "results_")
        return plot_search(list(self.results_["params"]), self.results_["score"], ax)

    def _seed(self) -> int:
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31 - 1))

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
        self, job: "_Job", candidates: list[Row]
    ) -> tuple[list[Row], int | None, Winner | None]:
        """Return the rows, the first best one's position and, if it was fitted here, its model."""
        rows: list[Row] = []
        best, best_score, winner = None, -np.inf, None
        in_worker = effective_n_jobs(self.n_jobs) > 1
        tasks = (delayed(_try_candidate)(job, params, in_worker) for params in candidates)
        # Workers that are threads race to restore the BLAS limit; this restores it last.
        with threadpool_limits(1) if in_worker else nullcontext():
            streams = get_active_backend()[0].supports_return_generator
            outcomes = Parallel(self.n_jobs, return_as="generator" if streams else "list")(tasks)
            for row, fitted in tqdm(
                outcomes, total=len(candidates), unit="candidate", disable=not self.progress
            ):
                if row.get("score", np.nan) > best_score:
                    best, best_score, winner = len(rows), row["score"], fitted
                rows.append(row)
        return rows, best, winner


class _Job:
    """All that the candidates have in common."""

    def __init__(self, estimator: Any, X: Any, classes: Any, options: Options, seed: int) -> None:
        self.estimator = clone(estimator)
        self.X, self.classes, self.options, self.seed = X, classes, options, seed

    def __sizeof__(self) -> int:
        # joblib has Dask scatter an argument once, not send it with each task, only if it looks
        # large. Lists and some tables do not, so the job vouches for whatever it holds.
        return max(getattr(self.X, "nbytes", 0), 2**16)

    def fit(self, params: Row) -> Clustering:
        estimator = clone(self.estimator).set_params(**clone(params, safe=False))
        seeds = {
            name: self.seed
            for name, value in estimator.get_params().items()
            if name.split("__")[-1] == "random_state" and value is None
        }
        return fit_clustering(estimator.set_params(**seeds), self.X, self.options)

    def refit(self, params: Row) -> Winner:
        clustering = self.fit(params)
        return clustering, _explain(clustering)


def _explain(clustering: Clustering, **overrides: Any) -> DBCVReport:
    options = replace(clustering.options, **overrides)
    evaluation = evaluate(clustering.space, clustering.labels, options)
    return DBCVReport(evaluation, clustering.space, options)


def _try_candidate(job: _Job, params: Row, in_worker: bool) -> tuple[Row, Winner | None]:
    row: Row = {}
    try:
        with _one_thread() if in_worker else nullcontext():
            start = perf_counter()
            clustering = job.fit(params)
            row["fit_time"] = perf_counter() - start
            report = _explain(clustering, n_jobs=1) if in_worker else _explain(clustering)
            row["score_time"] = perf_counter() - start - row["fit_time"]
        if job.classes is not None:
            row["entropy"] = entropy_score(job.classes, clustering.labels)
            row["adjusted_rand"] = adjusted_rand_score(job.classes, clustering.labels)
    except Exception as error:
        return row | {"error": f"{type(error).__name__}: {error}"}, None
    row |= {"n_clusters": report.n_clusters, "noise_share": report.noise_share}
    if report.n_clusters >= 2:
        row["score"] = report.score
    # A fitted model often holds X, so workers send none back and the winner is fitted again.
    return row, None if in_worker else (clustering, report)


@contextmanager
def _one_thread() -> Iterator[None]:
    """Keep BLAS, OpenMP and the estimator's own joblib calls on the worker's thread."""
    with threadpool_limits(1), parallel_config(backend="sequential"):
        yield


def _true_classes(X: Any, y: Any) -> NDArray[np.intp] | None:
    if y is None:
        return None
    classes = encode(y, "y").codes
    check_consistent_length(X, classes)
    return classes


def _table(candidates: list[Row], rows: list[Row], with_truth: bool) -> pd.DataFrame:
    truth = ["entropy", "adjusted_rand"] if with_truth else []
    measures = ["score", "n_clusters", "noise_share", *truth, "fit_time", "score_time", "error"]
    table = pd.DataFrame(rows, columns=measures).astype({"n_clusters": "Int64"})
    table.insert(1, "rank", table["score"].rank(method="min", ascending=False).astype("Int64"))
    parameters = pd.DataFrame(candidates, dtype=object).add_prefix("param_")
    # Columns with a None stay as they are, or it would turn into NaN.
    parameters = parameters.assign(**parameters.dropna(axis=1).infer_objects())
    return pd.concat([parameters, table], axis=1).assign(params=candidates)


def _report_failures(errors: pd.Series, n_candidates: int) -> None:
    if len(errors) == n_candidates:
        raise ValueError(f"Every candidate failed, the first with {errors.iloc[0]}")
    if len(errors):
        warnings.warn(
            f"{len(errors)} of {n_candidates} candidates failed, the first with {errors.iloc[0]}",
            FitFailedWarning,
            stacklevel=3,
        )
