"""Values far apart in scale give the right score or an error that names a row."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.datasets import make_moons

from dbcvrev import compat, dbcv_score
from dbcvrev._engine import forced
from reference.definition import dbcv

pytestmark = pytest.mark.filterwarnings("error")

LARGEST = np.finfo(float).max
SQUARES = [{}, {"metric": "euclidean"}, {"w": [1, 3]}, {"metric": "nan_euclidean"}]
SQUARES += [{"metric": "seuclidean", "V": [1, 3]}, {"metric": "mahalanobis", "VI": np.eye(2)}]


def moons(outlier=None, n=1000):
    X, labels = make_moons(n, noise=0.05, random_state=0)
    if outlier:
        X[n // 2, 0] = outlier
    return X, labels


def too_wide_to_densify(X):
    X = sparse.csr_array(X)
    return sparse.csr_array((X.data, X.indices, X.indptr), (X.shape[0], 10**6))


@pytest.mark.parametrize("form", ["dense", "tree", "sparse"])
def test_an_outlier(form):
    def score(outlier):
        X, labels = moons(outlier)
        with forced(None if form == "sparse" else form):
            return dbcv_score(
                too_wide_to_densify(X) if form == "sparse" else X, labels, dimension=2
            )

    expected = dbcv(*moons(1e20)).score
    assert round(expected, 4) == 0.92
    for outlier in (1e20, 1e100, 1e250):
        assert score(outlier) == pytest.approx(expected, abs=1e-10)
    for outlier in (1e275, -1e300, LARGEST):
        with pytest.raises(ValueError, match="in row 500"):
            score(outlier)


@pytest.mark.parametrize("options", SQUARES, ids=str)
def test_every_sum_of_squares(options):
    def score(outlier, scale=1):
        X, labels = moons(outlier, 200)
        X[np.arange(200) != 100] *= scale
        X[100, 1] = np.nan if options.get("metric") == "nan_euclidean" else 0
        return dbcv_score(X, labels, **options)

    assert score(1e140) == pytest.approx(score(1e20), abs=1e-10)
    assert score(1e-10, 1e-140) == pytest.approx(score(1e20), abs=1e-10)
    for outlier, scale in [(1e300, 1), (LARGEST, 1e-300), (1, 1e-300)]:
        with pytest.raises(ValueError, match="in row 100"):
            score(outlier, scale)


@pytest.mark.parametrize("metric", ["cityblock", "chebyshev", "canberra", "braycurtis", "cosine"])
@pytest.mark.parametrize("outlier", [1e300, LARGEST])
def test_metrics_that_take_any_outlier(metric, outlier):
    expected = dbcv(*moons(1e30, 200), metric=metric).score
    try:
        score = dbcv_score(*moons(outlier, 200), metric=metric)
    except ValueError as error:
        assert outlier == LARGEST and "100" in str(error)
    else:
        assert score == pytest.approx(expected, abs=1e-10)


def test_a_huge_precomputed_distance():
    X, labels = moons(1e300, 200)
    score = dbcv_score(cdist(X, X, "cityblock"), labels, metric="precomputed", dimension=2)
    assert score == pytest.approx(dbcv(*moons(1e30, 200), metric="cityblock").score, abs=1e-10)


@pytest.mark.parametrize("metric", ["sqeuclidean", "seuclidean", "mahalanobis", "haversine"])
def test_clusters_far_apart_in_scale(metric):
    X, labels = moons(n=100)
    far = 1 if metric == "haversine" else 1e150
    X, labels = np.vstack([X * far * 1e-300, (X + 3) * far / 5]), np.r_[labels, labels + 2]
    with pytest.raises(ValueError, match=r"in row \d+, the distance between rows \d+ and \d+"):
        dbcv_score(X, labels, metric=metric)


def test_ratios_keep_their_smallest_values():
    X, labels = moons(n=100)
    score = dbcv_score(X * [1e-270, 1e290], labels, metric="canberra")
    assert score == pytest.approx(dbcv(X, labels, metric="canberra").score, abs=1e-10)
    with pytest.raises(ValueError, match="row 0 vanishes"):
        dbcv_score(X * [1e-305, 1e305], labels, metric="canberra")


def test_small_weights_on_small_values():
    X, labels = moons(n=100)
    score = dbcv_score(X * 1e-250, labels, metric="euclidean", w=[1e-100, 1e-100])
    assert score == pytest.approx(dbcv(X, labels, metric="euclidean").score, abs=1e-10)
    with pytest.raises(ValueError, match=r"rows \d+ and \d+ leaves the float64 range"):
        dbcv_score(X * 1e-250, labels, metric="cityblock", w=[1e-100, 1e-100])


def test_a_huge_column_without_weight():
    X, labels = moons(n=100)
    score = dbcv_score(np.c_[X, X[:, 0] * 1e300], labels, w=[1, 1, 0])
    assert score == pytest.approx(dbcv(X, labels, dimension=3).score, abs=1e-10)


@pytest.mark.parametrize("form", [np.asarray, too_wide_to_densify])
@pytest.mark.parametrize("metric", ["sqeuclidean", "cosine"])
def test_a_huge_constant_column(form, metric):
    X, labels = moons(n=100)
    with pytest.raises(ValueError, match=r"rows \d+ and \d+"):
        dbcv_score(form(np.c_[X, np.full(100, 1e300)]), labels, metric=metric)


@pytest.mark.parametrize("duplicates", ["collapse", "skip"])
def test_tiny_values_beside_ordinary_gaps_are_no_trouble(duplicates):
    X, labels = moons(n=100)
    X[:5], labels[:5] = X[5:10], labels[5:10]
    score = dbcv_score(np.c_[X, X * 1e-310], labels, dimension=2, duplicates=duplicates)
    assert score == pytest.approx(dbcv(X, labels, duplicates=duplicates).score, abs=1e-10)


def test_saturated_probabilities():
    rng = np.random.default_rng(0)
    labels = np.arange(90) % 3
    X = softmax(np.eye(3)[labels] * rng.choice([2, 700], (90, 1)) + rng.random((90, 3)), axis=1)
    expected = dbcv(np.where(X < 1e-200, 0, X), labels).score
    assert dbcv_score(X, labels) == pytest.approx(expected, abs=1e-10)
    # Here it matters whether such rows are twins.
    for score in (compat.validity_index, lambda *data: dbcv_score(*data, duplicates="skip")):
        with pytest.raises(ValueError, match="vanishes"):
            score(X, labels)


def test_an_outlier_labelled_noise_is_never_read():
    X, labels = moons(LARGEST, 200)
    labels[100] = -1
    assert dbcv_score(X, labels) == dbcv_score(moons(n=200)[0], labels)
