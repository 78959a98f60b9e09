import pickle

import hdbscan
import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from scipy import sparse, stats
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, clone
from sklearn.cluster import DBSCAN, HDBSCAN, OPTICS, KMeans
from sklearn.exceptions import FitFailedWarning, NotFittedError
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from dbcvrev import DBCVSearch, dbcv_score, dbcv_scorer, disco_score, entropy_score


@pytest.mark.parametrize(
    ("estimator", "name", "values"),
    [
        (DBSCAN(), "eps", [0.3, 1.2, 0.5]),
        (HDBSCAN(copy=False), "min_cluster_size", [2, 10]),
        (OPTICS(), "min_samples", [4, 25]),
        (hdbscan.HDBSCAN(), "min_cluster_size", [2, 10]),
    ],
)
def test_agrees_with_a_plain_loop(blobs, estimator, name, values):
    X, y = blobs
    search = DBCVSearch(estimator, {name: values}).fit(X, np.array(["a", "b", "c"])[y])
    labellings = [clone(estimator).set_params(**{name: value}).fit_predict(X) for value in values]
    scores = [dbcv_score(X, labels) for labels in labellings]
    best, table = np.argmax(scores), search.results_
    assert table[f"param_{name}"].tolist() == values
    assert table["score"].tolist() == scores
    assert table["n_clusters"].tolist() == [labels.max() + 1 for labels in labellings]
    assert table["noise_share"].tolist() == [np.mean(labels < 0) for labels in labellings]
    for column, measure in ("entropy", entropy_score), ("adjusted_rand", adjusted_rand_score):
        assert table[column].tolist() == pytest.approx([measure(y, each) for each in labellings])
    assert (table[["fit_time", "score_time"]] > 0).all(axis=None)
    assert (search.best_index_, table["rank"][best]) == (best, 1)
    assert search.best_params_ == {name: values[best]}
    assert search.best_score_ == search.best_report_.score == scores[best]
    assert np.array_equal(search.labels_, labellings[best])
    assert np.array_equal(search.best_estimator_.labels_, labellings[best])
    assert not hasattr(estimator, "labels_")


@pytest.mark.filterwarnings("ignore::UserWarning")  # many of the checks' data have no clusters
@parametrize_with_checks(
    [
        DBCVSearch(KMeans(n_init=1), {"n_clusters": [2, 3]}),
        DBCVSearch(DBSCAN(min_samples=2), {"eps": [0.3, 0.5]}, choose="consensus"),
    ]
)
def test_scikit_learns_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("choose", ["score", "consensus"])
def test_rows_that_hdbscan_could_not_read_are_noise(blobs, choose):
    X, y = blobs
    X[:3, 0], X[3:6, 1] = np.nan, np.inf
    estimator = HDBSCAN(min_cluster_size=10, copy=True)
    search = DBCVSearch(estimator, {}, choose=choose).fit(X, y)
    assert search.labels_[:6].tolist() == [-3] * 3 + [-2] * 3
    row, labels = search.results_.loc[0], np.maximum(search.labels_, -1)
    assert (row["n_clusters"], row["noise_share"]) == (3, np.mean(labels < 0))
    expected = dbcv_score(X[6:], labels[6:]) * 114 / 120
    assert search.best_score_ == dbcv_scorer(estimator, X) == pytest.approx(expected)
    assert row["adjusted_rand"] == adjusted_rand_score(y, labels)
    if choose == "consensus":
        assert row["disco"] == pytest.approx(disco_score(X[6:], labels[6:]))


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA])
def test_true_labels_may_be_partly_missing(blobs, missing):
    X, y = blobs
    search = DBCVSearch(KMeans(), {"n_clusters": [4]}).fit(X, [missing] * 50 + y[50:].tolist())
    row, labels = search.results_.loc[0], search.labels_[50:]
    assert row["adjusted_rand"] == adjusted_rand_score(y[50:], labels)
    assert row["entropy"] == entropy_score(y[50:], labels)


def test_labels_that_equal_a_feature_are_scored():
    X = pd.DataFrame({"kind": np.arange(30) % 3, "size": np.linspace(0, 0.1, 30)})
    assert DBCVSearch(DBSCAN(), {}).fit(X).labels_.tolist() == X["kind"].tolist()


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_consensus_passes_over_a_giant_beside_a_speck(blobs, n_jobs, drawn_texts):
    X = np.vstack([blobs[0], blobs[0][:5] / 100 + 500])
    search = DBCVSearch(DBSCAN(), {"eps": [20, 0.5, 0.7, 1, 1.5]}, n_jobs=n_jobs)
    with parallel_config(backend="threading"):
        assert search.fit(X).best_report_.n_clusters == 2
        assert search.set_params(choose="consensus").fit(X).best_report_.n_clusters == 4
    row = search.results_.loc[search.best_index_]
    assert (row["rank"], row["score"]) == (1, dbcv_score(X, search.labels_))
    assert row["disco"] == pytest.approx(disco_score(X, search.labels_))
    assert "consensus" in drawn_texts(search.plot())


def test_consensus_judges_a_pipeline_in_its_own_space(blobs):
    X = blobs[0] * [1, 30]
    steps = [("scale", "passthrough"), ("cluster", KMeans(3))]
    grid = {"scale": ["passthrough", StandardScaler()]}
    search = DBCVSearch(Pipeline(steps), grid, choose="consensus").fit(X)
    expected = [disco_score(each, blobs[1]) for each in (X, StandardScaler().fit_transform(X))]
    assert search.results_["disco"][1] == pytest.approx(expected[1])
    assert expected[0] != pytest.approx(expected[1])


def test_limits(blobs, drawn_texts):
    X, _ = blobs
    search = DBCVSearch(KMeans(), {"n_clusters": [3, 4, 6, 9]}, n_clusters=(4, 6)).fit(X)
    assert search.results_["rank"].notna().tolist() == [False, True, True, False]
    assert search.best_score_ == search.results_["score"][1:3].max() < search.results_["score"][0]
    assert "cannot win" in drawn_texts(search.plot())
    search = DBCVSearch(DBSCAN(), {"eps": [0.3, 0.5]}, max_noise=0.01)
    with pytest.warns(match=r"at most 1% noise. The nearest have \d+ clusters[^;]*\(eps=0.5\);"):
        assert search.fit(X).labels_ is None
    assert "No winner" in search.plot().get_title()


def test_true_labels_do_not_choose(blobs):
    X, _ = blobs
    search = DBCVSearch(KMeans(), {"n_clusters": [7, 3]})
    assert "entropy" not in search.fit(X).results_
    search.fit(X, KMeans(7, random_state=0).fit_predict(X))
    assert (search.results_["adjusted_rand"][0], search.best_index_) == (1, 1)


@pytest.mark.parametrize("y", [[0, 1], [None] * 120, [0.5] * 120])
def test_bad_true_labels_are_refused_before_any_fit(blobs, y):
    with pytest.raises(ValueError, match=r"^(?!Every candidate)"):
        DBCVSearch(DBSCAN(), {}).fit(blobs[0], y)


@pytest.mark.parametrize("cached", [False, True])
def test_pipeline_with_steps_in_the_grid(blobs, tmp_path, cached):
    X, _ = blobs
    before, scalers = X.copy(), [StandardScaler(copy=False), MinMaxScaler(copy=False)]
    steps = [("scale", "passthrough"), ("cluster", KMeans(3))]
    pipeline = Pipeline(steps, memory=str(tmp_path) if cached else None)
    search = DBCVSearch(pipeline, {"scale": scalers, "cluster__n_clusters": [3, 5]}).fit(X)
    assert np.array_equal(X, before)
    assert not any(hasattr(scaler, "scale_") for scaler in scalers)
    space = search.best_estimator_[0].transform(X.copy())
    assert search.best_score_ == dbcv_score(space, search.labels_)
    assert np.array_equal(search.best_estimator_.predict(X), search.labels_)


def announce(X):
    print("transformed")
    return X


def test_pipeline_memory_spares_repeated_fits(blobs, tmp_path, capsys):
    steps = [("announce", FunctionTransformer(announce)), ("cluster", DBSCAN())]
    DBCVSearch(Pipeline(steps, memory=str(tmp_path)), {"cluster__eps": [1, 2, 3]}).fit(blobs[0])
    assert capsys.readouterr().out.count("transformed") == 1


def test_precomputed_distances_survive_a_clusterer_that_overwrites_them(blobs):
    X, _ = blobs
    distances, estimator = cdist(X, X), HDBSCAN(metric="precomputed", copy=False)
    search = DBCVSearch(estimator, {"min_samples": [20, 3]}, score_options={"dimension": 2})
    search.fit(distances)
    assert np.array_equal(distances, cdist(X, X))
    assert search.best_score_ == pytest.approx(dbcv_score(X, search.labels_, metric="euclidean"))


@pytest.mark.parametrize("form", [np.ndarray.tolist, pd.DataFrame, sparse.csr_matrix])
def test_input_forms(blobs, form):
    X, _ = blobs
    search = DBCVSearch(DBSCAN(), {"eps": [1]}).fit(form(X))
    assert search.best_score_ == pytest.approx(dbcv_score(X, DBSCAN(1).fit_predict(X)))


def test_random_candidates_and_estimators_are_reproducible_for_any_n_jobs(blobs):
    X, _ = blobs
    estimator = KMeans(init="random", n_init=1, max_iter=1)
    search = DBCVSearch(estimator, {"n_clusters": stats.randint(4, 12)}, n_iter=5).fit(X)
    with parallel_config(backend="threading"):
        again = clone(search).set_params(n_jobs=2).fit(X)
    other = clone(search).set_params(random_state=1).fit(X)
    columns = ["param_n_clusters", "score"]
    assert len(search.results_) == 5
    assert search.results_[columns].equals(again.results_[columns])
    assert not search.results_[columns].equals(other.results_[columns])
    assert np.array_equal(pickle.loads(pickle.dumps(search)).labels_, again.labels_)


class Unseeded(BaseEstimator):
    rng = np.random.default_rng(0)

    def fit_predict(self, X):
        return self.rng.integers(0, 3, len(X))


def test_score_matches_labels_when_the_refit_differs(blobs):
    X, _ = blobs
    with parallel_config(backend="threading"), pytest.warns(match="not reproducible"):
        search = DBCVSearch(Unseeded(), {}, n_jobs=2).fit(X)
    assert search.best_score_ == dbcv_score(X, search.labels_)


def test_failures_are_recorded_and_undefined_scores_never_win(blobs):
    X = np.random.default_rng(0).uniform(size=(80, 2))
    with pytest.warns(FitFailedWarning, match="1 of 3"):
        search = DBCVSearch(KMeans(), {"n_clusters": [-3, 1, 4]}).fit(X)
    assert "n_clusters" in search.results_["error"][0]
    assert search.results_["score"].isna().tolist() == [True, True, False]
    assert search.best_index_ == 2
    assert search.best_score_ < 0
    with pytest.raises(ValueError, match=r"Every candidate failed.*n_clustres"):
        DBCVSearch(KMeans(), {"n_clustres": [2]}).fit(X)


def test_no_winner(blobs, drawn_texts):
    X, _ = blobs
    search = DBCVSearch(DBSCAN(), {"eps": [1]}).fit(X).set_params(param_grid={"eps": [1e-6, 99]})
    with pytest.warns(match="No candidate found two clusters"):
        search.fit(X)
    assert search.best_params_ is search.best_estimator_ is search.labels_ is None
    assert np.isnan(search.best_score_)
    assert search.results_["n_clusters"].tolist() == [0, 1]
    assert "No candidate found two clusters." in drawn_texts(search.plot())
    with pytest.warns(), pytest.raises(ValueError, match="no labels"):
        search.fit_predict(X)


@pytest.mark.parametrize(("grid", "n_iter"), [([], None), ({"eps": [1]}, 0), ({"eps": [1]}, 1.5)])
def test_nothing_to_try(blobs, grid, n_iter):
    with pytest.raises(ValueError, match=r"n_iter|no candidate"):
        DBCVSearch(DBSCAN(), grid, n_iter=n_iter).fit(blobs[0])


def test_table_keeps_none_among_numbers(blobs):
    search = DBCVSearch(HDBSCAN(copy=True), {"min_samples": [None, 3]}).fit(blobs[0])
    assert search.results_["param_min_samples"].tolist() == [None, 3]


def test_progress_bar(blobs, capsys):
    search = DBCVSearch(DBSCAN(), {"eps": [1, 2]}).fit(blobs[0])
    assert capsys.readouterr().err == ""
    search.set_params(progress=True).fit(blobs[0])
    assert "2/2" in capsys.readouterr().err


def test_heat_map_holds_the_best_over_the_other_parameters(blobs, drawn_texts):
    grid = {"eps": [1, 1e-6, 0.3, 0.5], "min_samples": [3, 5, 8], "p": [1, 2]}
    search = DBCVSearch(DBSCAN(metric="minkowski"), grid)
    with pytest.raises(NotFittedError):
        search.plot()
    ax = search.fit(blobs[0]).plot()
    expected = search.results_.groupby(["param_min_samples", "param_eps"])["score"].max().unstack()
    np.testing.assert_array_equal(ax.images[0].get_array().filled(np.nan), expected)
    assert {"eps", "min_samples", "1e-06"} <= set(drawn_texts(ax))
    assert "best over p" in ax.get_title()


class Named(DBSCAN):
    def __init__(self, name=None):
        super().__init__(eps=1)
        self.name = name


@pytest.mark.parametrize(
    ("grid", "expected"),
    [
        ({"name": [r"$\oops{$", None, 3]}, {r"$\oops{$", "None", "3"}),
        ([{"name": [[1, 2]]}, {}], {"[1, 2]", "(not set)"}),
        ({}, {"candidate"}),
    ],
)
def test_curve_shows_any_value_as_typed(blobs, drawn_texts, grid, expected):
    assert expected <= set(drawn_texts(DBCVSearch(Named(), grid).fit(blobs[0]).plot()))
