import pickle
import warnings

import hdbscan
import numpy as np
import pandas as pd
import pytest
import scipy
import sklearn
from joblib import parallel_config
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import HDBSCAN
from sklearn.datasets import make_blobs
from sklearn.exceptions import FitFailedWarning
from sklearn.metrics import adjusted_rand_score

from dbcvrev import dbcv_score, disco_score, tune
from dbcvrev._distances.metrics import BOOLEAN

SMALL = {"min_samples": [4], "min_cluster_size": [10, 25]}
TIMES = ["fit_time", "score_time"]


@pytest.fixture(scope="module")
def noisy():
    """Four clusters in light noise, all positive and within the range of latitudes."""
    centres = [(2, 2), (9, 1.5), (1.5, 9), (9, 9)]
    X, y = make_blobs(160, centers=centres, cluster_std=0.3, random_state=0)
    noise = np.random.default_rng(0).uniform(0.5, 11, (30, 2))
    return np.vstack([X, noise]) / 10, np.append(y, [-1] * 30)


@pytest.fixture(scope="module")
def search(noisy):
    return tune(*noisy, n_jobs=1)


def rerun(call, X, **names):
    return eval(call, {"X": X, "sklearn": sklearn, "hdbscan": hdbscan, "scipy": scipy} | names)


def test_the_winner_and_its_row(noisy, search):
    X, y = noisy
    row, labels = search.results_.loc[search.best_index_], search.labels_
    assert adjusted_rand_score(y, labels) == row["adjusted_rand"]
    assert adjusted_rand_score(y[y >= 0], labels[y >= 0]) == 1
    assert (row["rank"], row["consensus"]) == (1, search.results_["consensus"].max())
    assert (row["algorithm"], row["params"]) == (search.best_algorithm_, search.best_params_)
    assert row["score"] == search.best_score_ == search.best_report_.score == dbcv_score(X, labels)
    assert row["disco"] == pytest.approx(disco_score(X, labels))
    assert row["largest_share"] == np.bincount(labels + 1)[1:].max() / len(X)
    assert (row["n_clusters"], row["noise_share"]) == (4, np.mean(labels < 0))
    assert set(search.results_["algorithm"]) == {"hdbscan", "cut"}
    assert "4 clusters" in repr(pickle.loads(pickle.dumps(search)))


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_workers_and_true_labels_change_nothing(noisy, search, backend):
    with parallel_config(backend=backend, max_nbytes=0):  # processes get read-only arrays
        again = tune(noisy[0], n_jobs=2)
    columns = again.results_.columns.drop(TIMES)
    assert again.results_[columns].equals(search.results_[columns])
    assert np.array_equal(again.labels_, search.labels_)


def test_choose_by_score(noisy, search):
    assert tune(noisy[0], choose="score").best_score_ == search.results_["score"].max()


@pytest.mark.parametrize("n_clusters", [2, (5, 9), [5, None]])
def test_limits(noisy, n_clusters):
    found = tune(noisy[0], n_clusters=n_clusters, max_noise=0.5)
    table = found.results_
    fewest, most = (2, 2) if n_clusters == 2 else n_clusters
    allowed = table["n_clusters"].between(fewest, most or np.inf) & (table["noise_share"] <= 0.5)
    assert table["rank"].notna().tolist() == allowed.tolist()
    assert fewest <= found.labels_.max() + 1 <= (most or np.inf)
    assert np.mean(found.labels_ < 0) <= 0.5


def test_limits_that_nothing_meets_show_the_nearest(noisy, search, drawn_texts):
    most = search.results_["n_clusters"].max()
    with pytest.warns(
        match=f"No candidate has 50 to 60 clusters. The nearest have {most} clusters"
    ):
        found = tune(noisy[0], n_clusters=(50, 60))
    assert found.labels_ is found.best_params_ is found.best_report_ is None
    assert found.results_["score"].equals(search.results_["score"])
    assert "no winner" in repr(found)
    assert "winner" not in drawn_texts(found.plot())


def test_plot_marks_the_winner_among_the_candidates(search, drawn_texts):
    ax = search.plot()
    assert {"clusters", "noise", "HDBSCAN", "flat cut"} <= set(drawn_texts(ax))
    (star,) = (line for line in ax.lines if line.get_label() == "winner")
    assert star.get_xydata().tolist() == [[4, search.best_report_.noise_share]]
    drawn = sum(len(dots.get_offsets()) for dots in ax.collections)
    assert drawn == search.results_["score"].count()


WEIGHTS = np.array([1.0, 3.0])
FORM = np.array([[2.0, 0.5], [0.5, 1.0]])


def taxicab(u, v):
    return abs(u[0] - v[0]) + abs(u[1] - v[1])


@pytest.mark.parametrize("algorithm", ["hdbscan", "cut", "dbscan"])
@pytest.mark.parametrize(
    "options",
    [
        *({"metric": name} for name in ("sqeuclidean", "cosine", "haversine", "manhattan")),
        *({"metric": name} for name in ("jensenshannon", "seuclidean", "mahalanobis", "canberra")),
        *({"metric": name} for name in ("chebyshev", "braycurtis", "nan_euclidean")),
        {"metric": "minkowski", "p": 3},
        {"metric": "sqeuclidean", "w": WEIGHTS},
        {"metric": "cosine", "w": WEIGHTS},
        {"metric": "mahalanobis", "VI": FORM},
        {"metric": "mahalanobis", "V": FORM},
        {"metric": taxicab},
    ],
    ids=lambda options: "-".join([str(options["metric"])[:17], *list(options)[1:]]),
)
def test_the_named_calls_give_the_winners_labels(noisy, algorithm, options):
    X = noisy[0][::2]
    grid = {"min_samples": [4]} | ({} if algorithm == "dbscan" else {"min_cluster_size": [8]})
    found = tune(X, algorithm=algorithm, grid=grid, n_jobs=1, **options)
    assert found.best_score_ == dbcv_score(X, found.labels_, **options)
    assert len(found.best_calls_) == (1 if algorithm == "dbscan" else 2)
    for call in found.best_calls_.values():
        labels = rerun(call, X, **options)
        # A row that joins at the very height of a split may fall on either side.
        ties = 2 if algorithm == "hdbscan" else 0
        shared = pd.crosstab(labels, found.labels_)
        assert shared.max(axis=0).sum() >= len(X) - ties <= shared.max(axis=1).sum()


@pytest.mark.parametrize("metric", [*BOOLEAN, "hamming", "correlation"])
def test_metrics_of_wide_rows(metric):
    rng = np.random.default_rng(0)
    y = np.arange(90) % 3
    X = (rng.random((3, 80)) < 0.5)[y] ^ (rng.random((90, 80)) < 0.03)
    assert adjusted_rand_score(y, tune(X, metric=metric, grid=SMALL).labels_) == 1


@pytest.mark.parametrize("algorithm", [None, "dbscan"])
@pytest.mark.parametrize("form", [np.asarray, squareform])
def test_precomputed_distances(noisy, form, algorithm):
    D = form(pdist(noisy[0]))
    found = tune(D, metric="precomputed", dimension=2, algorithm=algorithm)
    assert np.array_equal(D, form(pdist(noisy[0])))
    expected = tune(noisy[0], algorithm=algorithm).labels_
    assert adjusted_rand_score(found.labels_, expected) > 0.98
    assert adjusted_rand_score(found.labels_, rerun(found.best_calls_["sklearn"], D)) > 0.98


@pytest.mark.parametrize("algorithm", [None, "dbscan"])
def test_scale_and_origin_change_nothing(algorithm):
    X, y = make_blobs(150, 20, random_state=0)
    expected = tune(X, algorithm=algorithm).labels_
    assert adjusted_rand_score(y, expected) > 0.95
    for moved in X + np.eye(20)[3] * 1.7e9, X * 1e-200, X * 1e200:
        assert np.array_equal(tune(moved, algorithm=algorithm).labels_, expected)


@pytest.mark.parametrize("algorithm", ["hdbscan", "dbscan"])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_sparse_rows(metric, algorithm):
    X, y = make_blobs(90, 6, random_state=0)
    wide = scipy.sparse.hstack([X, scipy.sparse.csr_array((90, 20_000))])
    found = tune(wide, metric=metric, algorithm=algorithm, sample=60)
    assert adjusted_rand_score(y, found.labels_) > 0.85


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "haversine"])
def test_no_matrix_of_distances_is_held(metric, peak_bytes):
    X = make_blobs(3000, centers=30, cluster_std=0.01, center_box=(0.1, 1), random_state=0)[0]
    assert peak_bytes(tune, X, metric=metric, grid=SMALL, n_jobs=1) < len(X) ** 2  # an eighth


@pytest.mark.parametrize("spread", [0.3, 3])
def test_haversine_over_long_arcs(spread):
    X = np.random.default_rng(0).uniform(-spread, spread, (400, 2)) * [0.5, 1]
    for algorithm in "cut", "dbscan":
        with warnings.catch_warnings(action="ignore"):  # there is no structure to find
            found = tune(X, metric="haversine", algorithm=algorithm, grid={"min_samples": [4]})
        assert adjusted_rand_score(found.labels_, rerun(found.best_calls_["sklearn"], X)) == 1


def test_every_row_is_searched():
    y = np.arange(12_000) % 600
    X = np.column_stack(divmod(y, 25)) * 20 + np.random.default_rng(0).normal(size=(len(y), 2))
    found = tune(X, n_jobs=1)
    assert (found.n_rows_searched_, adjusted_rand_score(y, found.labels_)) == (len(y), 1)


def test_selection_epsilon_merges_near_clusters():
    X, _ = make_blobs(120, centers=[(0, 0), (3, 0), (40, 0)], cluster_std=0.2, random_state=0)
    grid = {"cluster_selection_epsilon": np.array([1.0, 5.0]), "min_cluster_size": [10]}
    assert tune(X, grid=grid).results_["n_clusters"].tolist() == [3, 2]


def test_other_parameters_are_fitted_by_scikit_learn(noisy):
    found = tune(noisy[0], grid={"alpha": [0.5], "min_cluster_size": [10]})
    expected = HDBSCAN(alpha=0.5, min_cluster_size=10, copy=True).fit_predict(noisy[0])
    assert np.array_equal(found.labels_, expected)


def test_a_failed_candidate_is_recorded(noisy):
    with pytest.warns(FitFailedWarning, match="1 of 2 .* only 190 rows"):
        assert tune(noisy[0], grid={"min_samples": [500, 5]}).best_index_ == 1


def test_true_labels_may_be_partly_missing(noisy, search):
    X, y = noisy
    found = tune(X, [None if at % 2 else f"c{label}" for at, label in enumerate(y)])
    expected = adjusted_rand_score(y[::2], search.labels_[::2])
    assert found.results_["adjusted_rand"][found.best_index_] == expected


def test_no_structure_is_said_plainly():
    cloud = np.random.default_rng(0).normal(size=(600, 10))
    with pytest.warns(match="no clear structure: the winner has a DBCV of"):
        tune(cloud)
    with pytest.warns(match="no clear structure: .* holds 99.0% of the clustered rows"):
        tune(np.vstack([cloud, cloud[:6] + 100]), choose="score")


def test_identical_rows_have_no_winner():
    with pytest.warns(match="No candidate found two clusters"):
        assert tune(np.ones((40, 2))).labels_ is None
    with pytest.warns(match="No candidate found two clusters"):
        assert tune(np.ones((40, 2)), algorithm="dbscan").labels_ is None


@pytest.mark.parametrize(
    ("X", "options", "cause"),
    [
        (np.eye(3), {}, "at least 4 rows"),
        ([], {}, "empty|no rows"),
        (None, {}, "a table"),
        (np.diag([1, 1, np.nan, 1]), {}, "row 2"),
        (np.diag([1, 1, 0, 1]), {"metric": "cosine"}, "row 2"),
        ([[0, 0], [0, 1], [1, 0], [1, 1], [1e300, 0]], {}, "row 4"),
        (np.ones((50_001, 2)), {"metric": "cityblock"}, "at most 50,000 rows"),
        (np.eye(5), {"algorithm": "optics"}, "algorithm must be"),
        (np.eye(5), {"choose": "best"}, "choose must be"),
        (np.eye(5), {"sample": 0.5}, "sample must be"),
        (np.eye(5), {"y": [0, 1]}, "different lengths"),
        (np.eye(5), {"grid": {"min_samples": 3}}, "a list of values"),
        (np.eye(5), {"grid": {"min_cluster_size": [1]}}, "2 or more"),
        (np.eye(5), {"grid": {"eps": ["wide"]}}, "a distance"),
        (np.eye(5), {"grid": {"cluster_selection_method": ["top"]}}, "eom or leaf"),
        (np.eye(5), {"grid": {"alpha": [1]}, "metric": "canberra"}, "alpha cannot be tuned"),
        (pd.DataFrame({"x": range(6), "y": [0, 1, 2] * 2}), {"y": [0, 1, 2] * 2}, "column 'y'"),
    ],
)
def test_refusals(X, options, cause):
    with pytest.raises(ValueError, match=cause):
        tune(X, **options)


@pytest.mark.parametrize("repeats", ["rounded", "copied"])
def test_repeated_rows_do_not_become_the_clusters(repeats):
    X, truth = make_blobs(3000, centers=[[0, 0], [20, 20], [0, 30]], cluster_std=2, random_state=0)
    rows = np.arange(3000) // (10 if repeats == "copied" else 1)
    search = tune(X.round() if repeats == "rounded" else X[rows], truth[rows])
    assert search.results_["adjusted_rand"][search.best_index_] > 0.95


def test_a_few_repeated_rows_are_the_clusters():
    X = np.random.default_rng(0).normal(size=(20, 2)).repeat(50, axis=0)
    assert tune(X).best_report_.n_clusters == 20


def test_identical_rows_are_never_parted():
    with pytest.warns(UserWarning, match="No candidate found two clusters"):
        assert tune(np.ones((50, 2))).labels_ is None
