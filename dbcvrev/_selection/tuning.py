"""`tune` from top to bottom: build the hierarchies, read off candidates, score them, choose."""

import warnings
from dataclasses import dataclass, replace
from time import perf_counter
from typing import TYPE_CHECKING, Any, NamedTuple, get_args

import numpy as np
import pandas as pd
from tqdm.auto import tqdm

from .._disco import disco_of_rows
from .._engine.contract import Indices
from .._engine.hierarchy import Hierarchy
from .._explain.report import DBCVReport
from .._input.labels import group_rows
from .._input.noise import NOT_GIVEN
from .._input.table import check_labels_left_out
from .._options import Duplicates, MetricLike, Options, Ties, check_choice, check_n_jobs
from .._score import evaluate
from .agreement import compact, distinct
from .candidates import Algorithm, Candidates, Grid
from .choosing import Choice, Chooser, ClusterCount, NoWinnerWarning, with_piles_loosened
from .geometry import Geometry
from .recipes import reproducing_calls
from .results import Row, describe, failure, make_table, report_failures, spell_out, true_classes
from .sampling import LEAST_ROWS, draw_sample, extend_labels
from .workers import run_tasks

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Under a metric that compares all pairs, each of some hundred scores takes seconds from here on.
_MOST_ROWS_FOR_ALL_PAIRS = 50_000
_GIANT = 0.98  # of the clustered rows
_LEAST_CLEAR_SCORE = 0.05  # winners on one Gaussian cloud score about 0


@dataclass(repr=False, eq=False)
class TuneResult:
    """What `tune` found. With no winner, `labels_` and all `best_*` are None, the score NaN.

    Attributes
    ----------
    results_ : pandas.DataFrame
        A row for each candidate; `best_index_` is the winner's.
    n_rows_searched_ : int
        All the rows, unless a sample was asked for.
    labels_ : ndarray of shape (n_samples,)
        The winner's cluster for every row, with -1 for noise.
    best_algorithm_ : {"hdbscan", "cut", "dbscan"}
    best_params_ : dict
        In scikit-learn's terms.
    best_calls_ : dict
        For "sklearn" and "hdbscan", an expression in ``X`` that gives `labels_`, up to ties.
    best_score_, best_report_
        The DBCV of `labels_`, and its `DBCVReport`.
    """

    results_: pd.DataFrame
    n_rows_searched_: int
    best_index_: int | None = None
    labels_: Indices | None = None
    best_algorithm_: Algorithm | None = None
    best_params_: Row | None = None
    best_calls_: dict[str, str] | None = None
    best_score_: float = np.nan
    best_report_: DBCVReport | None = None

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the candidates by their number of clusters and their noise, and mark the winner.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default a new figure.

        Returns
        -------
        matplotlib.axes.Axes
        """
        from .plots import plot_candidates

        return plot_candidates(self.results_, self.best_index_, ax)

    def __repr__(self) -> str:
        start = f"{len(self.results_):,} candidates on {self.n_rows_searched_:,} rows"
        if self.best_report_ is None or self.best_params_ is None:
            return f"{start}: no winner"
        report = self.best_report_
        return (
            f"{start}: {self.best_algorithm_} with {spell_out(self.best_params_)}\n"
            f"{report.n_clusters:,} clusters, {report.noise_share:.1%} noise, "
            f"DBCV {report.score:.4f}"
        )


def tune(
    X: Any,
    y: Any = None,
    *,
    n_clusters: ClusterCount = None,
    max_noise: float | None = None,
    choose: Choice = "consensus",
    algorithm: Algorithm | None = None,
    grid: Grid | None = None,
    sample: int | None = None,
    metric: MetricLike = "sqeuclidean",
    dimension: float | None = None,
    noise_label: Any = NOT_GIVEN,
    duplicates: Duplicates = "collapse",
    ties: Ties = "row_order",
    n_jobs: int | None = -1,
    progress: bool = False,
    random_state: Any = 0,
    **metric_params: Any,
) -> TuneResult:
    """Cluster `X` by density with many settings, and keep the one the good ones agree with most.

    Parameters
    ----------
    X : array-like or sparse matrix
        As for `dbcv_score`, with every row finite. Never modified.
    y : array-like, optional
        True labels, which may be partly missing. They add ``entropy`` and ``adjusted_rand`` to
        the results, and play no part in the choice.
    n_clusters : int or (int, int), optional
        The number of clusters wanted, or the fewest and the most; either may be None.
    max_noise : float, optional
        The largest share of the rows, from 0 to 1, that may be noise.
    choose : {"consensus", "score"}, default="consensus"
        "score" takes the highest DBCV, which is the worse guide.
    algorithm : {"hdbscan", "cut", "dbscan"}, optional
        Only HDBSCAN's own selections, only flat cuts of its hierarchy, or only DBSCAN, which is a
        flat cut with border rows. By default the first two compete.
    grid : dict of lists, optional
        Values to try, by scikit-learn's names, in place of the default ones.
    sample : int, optional
        Search this many rows only; each other row then follows the nearest of them.
    metric, dimension, duplicates, ties, **metric_params
        As for `dbcv_score`. The clustering uses the metric too, and Euclidean for "sqeuclidean".
    noise_label
        Has no effect: the labels are made here, with -1 for noise.
    n_jobs : int or None, default=-1
        Threads, or workers under ``joblib.parallel_config``. The result does not depend on it.
    progress : bool, default=False
        Whether to show progress bars.
    random_state : int, Generator, RandomState or None, default=0
        Draws the sample, and has no other effect.

    Returns
    -------
    TuneResult
        If no candidate qualifies it has no winner, and a warning says why.

    Examples
    --------
    >>> tune([[0], [1], [2], [3], [20], [21], [22], [23]]).best_report_.n_clusters
    2
    """
    chooser = Chooser(choose, n_clusters, max_noise)
    check_choice("algorithm", algorithm, (None, *get_args(Algorithm)))
    options = Options(metric, dimension, -1, duplicates, ties, n_jobs, progress, metric_params)
    whole = Geometry(X, options.distance)
    classes = true_classes(y, whole.n_rows)
    if y is not None and options.distance.name != "precomputed":
        check_labels_left_out(X, whole.X, y, group_rows(y, noise_label=np.nan))
    rows = draw_sample(whole, sample, random_state)
    searched = whole
    if rows is not None:
        searched = Geometry(whole.X[rows], options.distance)
        classes = None if classes is None else classes[rows]
    _check_size(searched)

    candidates = Candidates(searched, algorithm, grid, check_n_jobs(n_jobs))
    records, clusterings = _cluster(candidates, progress)
    judge = _Judge(searched.X, options, with_piles_loosened(candidates.disco_hierarchy), classes)
    _score(judge, records, clusterings)
    tried = candidates.all
    table = make_table([each.params for each in tried], records, y is not None, True)
    table.insert(0, "algorithm", [each.algorithm for each in tried])
    report_failures(table)

    best = chooser.rank(table, clusterings)
    if best is None:
        warnings.warn(chooser.why_no_winner(table), NoWinnerWarning, stacklevel=2)
        return TuneResult(table, searched.n_rows)
    _warn_if_unstructured(table.loc[best])
    winner, labels = tried[best], clusterings[best].astype(np.intp)
    if rows is not None:
        labels = extend_labels(whole, rows, labels)
    report = DBCVReport(evaluate(X, group_rows(labels), options), X, options)
    calls = reproducing_calls(*winner, winner.min_samples, whole.metric, whole.X.ndim == 1)
    return TuneResult(table, searched.n_rows, best, labels, *winner, calls, report.score, report)


def _check_size(geometry: Geometry) -> None:
    n_rows = geometry.n_rows
    if n_rows < LEAST_ROWS:
        raise ValueError(f"two clusters need at least {LEAST_ROWS} rows, and there are {n_rows}")
    if geometry.compares_all_pairs and n_rows > _MOST_ROWS_FOR_ALL_PAIRS:
        raise ValueError(
            f"this {geometry.metric.name} metric compares every pair of rows for each candidate, "
            f"so at most {_MOST_ROWS_FOR_ALL_PAIRS:,} rows are searched, not {n_rows:,}; ask for a "
            "sample, or use plain euclidean, cosine or haversine"
        )


def _cluster(candidates: Candidates, progress: bool) -> tuple[list[Row], list[Any]]:
    """Each candidate's record so far, and its labels; those of a failure are None."""
    records: list[Row] = []
    clusterings: list[Any] = []
    for candidate in tqdm(candidates.all, "clustering", unit="candidate", disable=not progress):
        start = perf_counter()
        try:
            labels = compact(candidates.labels(candidate))
        except (ValueError, TypeError) as error:
            records.append(failure(error))
            clusterings.append(None)
        else:
            records.append({"fit_time": perf_counter() - start})
            clusterings.append(labels)
    return records, clusterings


class _Judge(NamedTuple):
    """All that a worker needs to score a clustering."""

    X: Any
    options: Options
    hierarchy: Hierarchy
    classes: Indices | None


def _score(judge: _Judge, records: list[Row], clusterings: list[Any]) -> None:
    """Add the measures to `records`. Candidates with the same labels are scored once."""
    made = [at for at, labels in enumerate(clusterings) if labels is not None]
    firsts, places = distinct([clusterings[at] for at in made])
    tasks = [clusterings[made[at]] for at in firsts]
    options = judge.options
    # The engine frees the GIL, so threads will do. A callable need not be thread-safe.
    n_jobs = 1 if options.distance.name == "callable" else options.n_jobs
    measures = list(run_tasks(_measure, judge, tasks, n_jobs, options.progress, prefer="threads"))
    for at, place in zip(made, places, strict=True):
        records[at] |= measures[place]


def _measure(judge: _Judge, labels: np.ndarray, in_worker: bool) -> Row:
    start = perf_counter()
    options = replace(judge.options, progress=False)
    found = evaluate(judge.X, labels, replace(options, n_jobs=1) if in_worker else options)
    row = describe(found, judge.classes)
    if found.n_clusters >= 2:
        row["disco"] = disco_of_rows(judge.hierarchy, labels).mean()
    return row | {"score_time": perf_counter() - start}


def _warn_if_unstructured(winner: pd.Series) -> None:
    """Some candidate always wins, even where there is nothing to find."""
    giant = winner["largest_share"] / (1 - winner["noise_share"])
    if giant > _GIANT:
        why = f"one of the winner's clusters holds {giant:.1%} of the clustered rows"
    elif winner["score"] < _LEAST_CLEAR_SCORE:
        why = (
            f"the winner has a DBCV of {winner['score']:.2f}, and {winner['noise_share']:.0%} noise"
        )
    else:
        return
    warnings.warn(f"The search found no clear structure: {why}", stacklevel=3)
