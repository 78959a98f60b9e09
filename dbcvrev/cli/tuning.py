"""A search whose grid follows the size and scale of the data, on a sample if they are large."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from scipy.spatial.distance import squareform
from sklearn.cluster import DBSCAN, HDBSCAN
from sklearn.neighbors import BallTree, NearestNeighbors

from .._distances.metrics import resolve_metric
from .._explain.report import DBCVReport, dbcv_report
from .._selection.search import DBCVSearch
from .options import Options
from .reading.dataset import Dataset

Grid = dict[str, list[Any]]

_NOT_METRIC_PARAMS = ("metric", "dimension", "duplicates", "ties", "n_jobs")
_ROWS_WORTH_WORKERS = 4_000
_MAX_WORKERS = 8
_MATRIX_ROWS = 3_000  # few enough to hold every distance


@dataclass
class Tuned:
    params: Options
    labels: np.ndarray
    report: DBCVReport  # on all the rows
    n_searched: int
    results: pd.DataFrame

    def candidates(self) -> list[Options]:
        table = self.results.loc[:, ~self.results.columns.str.startswith("param_")]
        return table.astype(object).where(table.notna(), None).to_dict("records")

    def leaders(self) -> str:
        ranked = self.results.dropna(subset="score").sort_values("rank", kind="stable").head(10)
        hidden = ["params", "rank", "fit_time", "score_time", "error"]
        table = ranked.drop(columns=hidden).rename(columns=lambda name: name.removeprefix("param_"))
        title = f"The best {len(table)} of {len(self.results)} candidates:"
        return f"{title}\n{table.to_string(index=False, float_format='{:.4g}'.format)}"


def tune(
    data: Dataset,
    algorithm: str,
    own_grid: Grid,
    sample: int | None,
    seed: int,
    score_options: Options,
    progress: bool,
) -> Tuned:
    # The first is an error below, and the second is about a default of scikit-learn's own.
    warnings.filterwarnings("ignore", "No candidate found|Parameter p is found")
    X = squareform(data.X) if data.X.ndim == 1 else data.X
    if len(X) < 4:
        raise ValueError(f"two clusters need at least 4 rows, and there are {len(X)}")
    metric = _clusterer_metric(X, score_options)
    is_distances = metric["metric"] == "precomputed"
    if is_distances and sample:
        raise ValueError("--sample needs coordinates, not precomputed distances")
    # A grid of the user's own is meant for their rows, so it is sampled only on request.
    limit = sample or (len(X) if own_grid or is_distances else _affordable_rows(X, metric))
    rows: Any = slice(None)
    if limit < len(X):
        rows = np.sort(np.random.default_rng(seed).choice(len(X), limit, replace=False))
    searched = np.ascontiguousarray(X[rows], dtype=float)

    estimator = HDBSCAN(copy=True, **metric) if algorithm == "hdbscan" else DBSCAN(**metric)
    if algorithm == "hdbscan" and len(searched) <= _MATRIX_ROWS and not _suits_trees(X, metric):
        estimator.set_params(algorithm="brute")
    if unknown := own_grid.keys() - estimator.get_params():
        known = ", ".join(estimator.get_params())
        raise ValueError(f"--grid: {algorithm} has no parameter {min(unknown)!r}; it has {known}")
    grid: Grid | list[Grid] = own_grid or _hdbscan_grid(len(searched))
    if algorithm == "dbscan" and "eps" not in own_grid:  # scikit-learn's 0.5 suits no scale
        grid = _dbscan_grids(searched, metric, own_grid)
    workers = min(effective_n_jobs(score_options["n_jobs"]), _MAX_WORKERS)
    search = DBCVSearch(
        estimator,
        grid,
        n_jobs=workers if len(searched) >= _ROWS_WORTH_WORKERS else None,
        score_options=score_options,
        progress=progress,
    )
    search.fit(searched, None if data.truth is None else data.truth[rows])
    labels, report, params = search.labels_, search.best_report_, search.best_params_
    if labels is None or report is None or params is None:
        raise ValueError("no candidate found two clusters; try another --algorithm or --grid")
    if limit < len(X):
        labels = _extend_labels(X, rows, labels, metric)
        report = dbcv_report(X, labels, progress=progress, **score_options)
    return Tuned(params, labels, report, len(searched), search.results_)


def _clusterer_metric(X: np.ndarray, score_options: Options) -> Options:
    """scikit-learn's keywords for the metric that the score uses."""
    given = {key: value for key, value in score_options.items() if key not in _NOT_METRIC_PARAMS}
    name, params, _ = resolve_metric(score_options["metric"], given)
    if name == "seuclidean" and not params:
        params = {"V": X.var(axis=0, ddof=1)}
    if name == "mahalanobis" and not params:
        params = {"VI": np.linalg.inv(np.atleast_2d(np.cov(X.T)))}
    # The same neighbours, and eps in the data's own units.
    return {
        "metric": "euclidean" if name == "sqeuclidean" else name,
        "metric_params": params or None,
    }


def _suits_trees(X: np.ndarray, metric: Options) -> bool:
    return X.shape[1] <= 15 and metric["metric"] in BallTree.valid_metrics


def _affordable_rows(X: np.ndarray, metric: Options) -> int:
    """How many rows keep a fit near a second. With trees, HDBSCAN costs rows^2 x features."""
    if not _suits_trees(X, metric):
        return _MATRIX_ROWS
    return min(10_000, int(round((2e8 / X.shape[1]) ** 0.5, -3)))


def _neighbour_counts(n_rows: int) -> list[int]:
    return [count for count in (5, 10, 20) if 4 * count <= n_rows] or [2]


def _hdbscan_grid(n_rows: int) -> Grid:
    counts = _neighbour_counts(n_rows)
    sizes = np.geomspace(counts[0], max(counts[0], n_rows / 5), 6).round().astype(int)
    return {"min_cluster_size": np.unique(sizes).tolist(), "min_samples": counts}


def _dbscan_grids(X: np.ndarray, metric: Options, own_grid: Grid) -> list[Grid]:
    """For each `min_samples`, radii from where half the rows are core points to well past all."""
    grids: list[Grid] = []
    for count in own_grid.get("min_samples") or _neighbour_counts(len(X)):
        if not isinstance(count, int) or not 1 <= count <= len(X):
            raise ValueError(f"--grid: min_samples must be from 1 to {len(X)}; got {count!r}")
        distances, _ = NearestNeighbors(n_neighbors=max(count, 2), **metric).fit(X).kneighbors(X)
        reach = distances[distances[:, -1] > 0, -1]
        if not len(reach):  # every row is repeated, so measure between the distinct ones
            reach = _gaps(np.unique(X, axis=0), metric) / 2
        low, high = np.quantile(reach, [0.5, 0.99])
        radii = sorted({float(f"{eps:.3g}") for eps in np.geomspace(low, 2 * high, 10)})
        grids.append({**own_grid, "eps": radii, "min_samples": [count]})
    return grids


def _gaps(X: np.ndarray, metric: Options) -> np.ndarray:
    """Each row's distance to the nearest other."""
    if len(X) < 2:
        raise ValueError("all the rows are the same, so there are no clusters to find")
    return NearestNeighbors(n_neighbors=1, **metric).fit(X).kneighbors()[0][:, 0]


def _extend_labels(X: np.ndarray, rows: np.ndarray, labels: np.ndarray, metric: Options) -> Any:
    """Give each row the label of the nearest searched row, or noise if it lies too far out.

    Too far is farther than any searched row of that cluster is from its own nearest neighbour.
    """
    searched = X[rows]
    widest_gap = pd.Series(_gaps(searched, metric)).groupby(labels).transform("max").to_numpy()
    distances, nearest = NearestNeighbors(n_neighbors=1, **metric).fit(searched).kneighbors(X)
    extended = np.where(distances <= widest_gap[nearest], labels[nearest], -1)[:, 0]
    extended[rows] = labels
    return extended
