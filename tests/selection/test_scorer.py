import pickle

import hdbscan
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, clone
from sklearn.cluster import DBSCAN, HDBSCAN, OPTICS, AgglomerativeClustering, SpectralClustering
from sklearn.frozen import FrozenEstimator
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from dbcvrev import dbcv_score, dbcv_scorer, make_dbcv_scorer


class Stretch(BaseEstimator):
    """Has no `transform`, like t-SNE."""

    def fit_transform(self, X, y=None):
        return X * [1, 3]


class StretchOnlyInFit(Stretch):
    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return X


class Overwriter(BaseEstimator):
    """Has no `fit_predict`, and destroys its input."""

    def fit(self, X, y=None):
        self.labels_ = (X[:, 1] > 4).astype(int)
        X[:] = 0
        return self


@pytest.mark.parametrize(
    "estimator",
    [
        DBSCAN(eps=1),
        HDBSCAN(copy=False),
        OPTICS(min_samples=15),
        hdbscan.HDBSCAN(),
        AgglomerativeClustering(3),
        GaussianMixture(3, random_state=0),
    ],
)
def test_labels_are_those_of_the_rows_given(blobs, estimator):
    X, _ = blobs
    fitted = clone(estimator).fit(X)

    def expected(rows):
        return dbcv_score(rows, clone(estimator).fit_predict(rows))

    for rows in X, X[::-1], X[:70], X[:, ::-1] * [1, 0.5]:
        assert dbcv_scorer(fitted, rows) == expected(rows)
    np.random.default_rng(0).shuffle(X)
    assert dbcv_scorer(fitted, X) == expected(X)


def test_leaves_the_estimator_and_the_data_alone(blobs):
    X, _ = blobs
    before, fitted = (
        X.copy(),
        make_pipeline(StandardScaler(copy=False), DBSCAN()).fit(X[:50].copy()),
    )
    dbcv_scorer(fitted, X)
    assert len(fitted[-1].labels_) == fitted[0].n_samples_seen_ == 50
    assert dbcv_scorer(Overwriter(), X) == dbcv_score(before, (before[:, 1] > 4).astype(int))
    assert np.array_equal(X, before)


def test_grid_search_ranks_fewer_than_two_clusters_last(blobs):
    search = GridSearchCV(DBSCAN(), {"eps": [1e-6, 100, 1]}, scoring=dbcv_scorer, cv=2)
    scores = search.fit(blobs[0]).cv_results_["mean_test_score"]
    assert search.best_params_ == {"eps": 1}
    assert scores[0] == scores[1] == -2


def test_cross_validation_scores_each_test_fold_with_the_options(blobs):
    X, _ = blobs
    scorer = pickle.loads(pickle.dumps(make_dbcv_scorer(metric="cityblock")))
    folds = [X[test] for _, test in KFold(2).split(X)]
    expected = [dbcv_score(f, DBSCAN(1).fit_predict(f), metric="cityblock") for f in folds]
    assert cross_val_score(DBSCAN(1), X, scoring=scorer, cv=2).tolist() == expected


@pytest.mark.parametrize(
    "steps",
    [
        [Stretch(), DBSCAN(2)],
        [StretchOnlyInFit(), "passthrough", None, DBSCAN(2)],
        [make_pipeline(Stretch(), "passthrough"), DBSCAN(2)],
        ["passthrough", make_pipeline(Stretch(), make_pipeline(DBSCAN(2)))],
    ],
)
def test_pipelines_are_scored_in_the_space_of_their_last_step(blobs, steps):
    X, _ = blobs
    pipeline = Pipeline([(f"step{at}", step) for at, step in enumerate(steps)])
    assert dbcv_scorer(pipeline, X) == dbcv_score(X * [1, 3], DBSCAN(2).fit_predict(X * [1, 3]))


def test_precomputed_distances_are_scored_as_distances(blobs):
    X, _ = blobs
    estimator, scorer = HDBSCAN(metric="precomputed", copy=False), make_dbcv_scorer(dimension=2)
    labels = clone(estimator).fit_predict(cdist(X, X))
    expected = pytest.approx(dbcv_score(X, labels, metric="euclidean"))
    assert scorer(estimator, cdist(X, X)) == expected
    assert (
        scorer(make_pipeline(FunctionTransformer(lambda X: cdist(X, X)), estimator), X) == expected
    )


@pytest.mark.parametrize(
    "options", [{"metric": "euclidian"}, {"ties": "none"}, {"tie": 1}, {"metric": "precomputed"}]
)
def test_bad_options_are_refused_before_a_search_can_turn_them_into_nan(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        make_dbcv_scorer(**options)


def test_refuses_what_it_would_misread(blobs):
    X, _ = blobs
    precomputed, scorer = DBSCAN(metric="precomputed"), make_dbcv_scorer(dimension=2)
    for other_rows in X[:60], X[::-1], -X:
        with pytest.raises(ValueError, match=r"distances among the rows|not symmetric|diagonal"):
            scorer(precomputed, cdist(other_rows, X))
    with pytest.raises(ValueError, match="dimension"):
        dbcv_scorer(precomputed, cdist(X, X))
    with pytest.raises(ValueError, match="metric='cosine'"):
        make_dbcv_scorer(metric="cosine")(precomputed, cdist(X, X))
    with pytest.raises(ValueError, match="affinities"):
        scorer(SpectralClustering(affinity="precomputed"), np.exp(-cdist(X, X)))
    with pytest.raises(ValueError, match="frozen"):
        scorer(FrozenEstimator(DBSCAN().fit(X)), X[::-1])
    with pytest.raises(ValueError, match="must be a clusterer"):
        scorer(make_pipeline(StandardScaler(), "passthrough"), X)
