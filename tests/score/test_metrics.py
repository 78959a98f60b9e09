"""Every metric against the plain definition, with its parameters and errors."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial import distance
from sklearn.metrics.pairwise import nan_euclidean_distances

from dbcvrev import dbcv_score
from dbcvrev._distances.metrics import _ALIASES, BOOLEAN, resolve_metric
from dbcvrev._options import Options
from dbcvrev._score import evaluate
from reference.definition import dbcv, distances

pytestmark = pytest.mark.filterwarnings("error")

W = np.array([1, 0.2, 3, 0, 40])
COVARIANCE = np.diag(W + 1) + 0.5
WEIGHTED = ["sqeuclidean", "euclidean", "cosine", "correlation", "cityblock", "chebyshev"]
WEIGHTED += ["canberra", "braycurtis"]
CASES = [
    *[(name, {}) for name in [*WEIGHTED, "jensenshannon", "seuclidean", "mahalanobis"]],
    *[(name, {"w": W}) for name in WEIGHTED],
    *[("minkowski", {"p": p}) for p in [0.5, 1, 2, 3, np.inf]],
    *[("minkowski", {"p": p, "w": W}) for p in [2, 3, np.inf]],
    ("seuclidean", {"V": W + 1}),
    ("mahalanobis", {"VI": np.linalg.inv(COVARIANCE)}),
]
IDS = [f"{name}-{params.get('p', '')}-{''.join(params)}" for name, params in CASES]


def assert_as_defined(X, labels, **options):
    result, expected = (
        evaluate(X, labels, Options.from_keywords(**options)),
        dbcv(X, labels, **options),
    )
    assert abs(result.score - expected.score) <= 1e-10
    assert_allclose(result.sparseness, expected.sparseness, rtol=1e-9)
    assert_allclose(result.separation, expected.separation, rtol=1e-9)


@pytest.fixture
def positive(clustered):
    X, labels = clustered(d=5)
    X[10:20], labels[10:20] = X[:10], labels[:10]
    return X + 12, labels


@pytest.mark.parametrize(("metric", "params"), CASES, ids=IDS)
@pytest.mark.parametrize("duplicates", ["collapse", "skip"])
def test_each_metric(positive, metric, params, duplicates):
    assert_as_defined(*positive, metric=metric, duplicates=duplicates, **params)


@pytest.mark.parametrize(("metric", "params"), CASES, ids=IDS)
@pytest.mark.parametrize("scale", [1e-250, 1e-100, 1e100, 1e250])
def test_each_metric_at_any_scale(positive, metric, params, scale):
    X, labels = positive
    if metric == "sqeuclidean" and params and not 1e-150 < scale < 1e150:
        with pytest.raises(ValueError, match="float64 range"):
            dbcv_score(X * scale, labels, metric=metric, **params)
        return
    score = dbcv_score(X * scale, labels, metric=metric, **params)
    assert abs(score - dbcv_score(X, labels, metric=metric, **params)) <= 1e-10


@pytest.mark.parametrize("scale", [1e-150, 1e150])
def test_variances_given_at_the_scale_of_the_data(positive, scale):
    X, labels = positive
    score = dbcv_score(X * scale, labels, metric="seuclidean", V=(W + 1) * scale**2)
    assert abs(score - dbcv(X, labels, metric="seuclidean", V=W + 1).score) <= 1e-10


def test_a_minkowski_power_that_would_overflow(positive):
    X, labels = positive
    gaps = np.abs(X[:, None] - X).astype(float)
    largest = gaps.max(axis=2, initial=1e-300)
    D = largest * ((gaps / largest[..., None]) ** 900).sum(axis=2) ** (1 / 900)
    expected = dbcv(D, labels, metric="precomputed", dimension=5).score
    assert abs(dbcv_score(X, labels, metric="minkowski", p=900) - expected) <= 1e-10


@pytest.mark.parametrize("metric", [*BOOLEAN, "hamming"])
@pytest.mark.parametrize("duplicates", ["collapse", "skip"])
def test_boolean_metrics(clustered, metric, duplicates):
    X, labels = clustered(d=200)
    X = X > 0
    X[:4], X[4:8], labels[:12] = False, X[8:12], 0
    assert_as_defined(X, labels, metric=metric, duplicates=duplicates, dimension=3)


def test_boolean_metrics_read_any_non_zero_as_true(clustered):
    X, labels = clustered(d=50)
    counts = np.maximum(np.round(X), 0)
    assert dbcv_score(counts, labels, metric="dice") == dbcv_score(
        counts > 0, labels, metric="dice"
    )


@pytest.mark.parametrize("metric", ["sqeuclidean", "euclidean", "cosine", "cityblock"])
@pytest.mark.parametrize("d", [3, 384])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_near_duplicates_far_from_the_origin(clustered, metric, d, dtype):
    X, labels = clustered(d=d)
    X[10:20], labels[10:20] = X[:10] * (1 + 1e-4), labels[:10]
    X = (X + 1e3 if metric == "cosine" or dtype is np.float32 else X + 1e7).astype(dtype)
    assert_as_defined(X, labels, metric=metric)


@pytest.mark.parametrize("metric", ["cityblock", "russellrao", "haversine"])
def test_a_cluster_too_large_for_one_block(clustered, metric):
    X, labels = clustered(n=1700, d=2, clusters=2)
    X = np.random.default_rng(0).random((1700, 60)) < 0.5 if metric == "russellrao" else X / 20
    labels[:1500], X[5] = 0, X[1400]
    assert_as_defined(X, labels, metric=metric, dimension=2.5)


def test_haversine(clustered):
    X, labels = clustered(d=2)
    assert_as_defined(X / 10 + [0, np.pi], labels, metric="haversine")
    flat = dbcv(X, labels, metric="euclidean").score
    assert abs(dbcv_score(X * 1e-200, labels, metric="haversine") - flat) <= 1e-10


def test_nan_euclidean_alone_takes_nan(clustered):
    X, labels = clustered(d=5)
    assert dbcv_score(X, labels, metric="nan_euclidean") == dbcv_score(X, labels, metric="l2")
    X[::7, 0] = X[::5, 3] = np.nan
    expected = dbcv(nan_euclidean_distances(X), labels, metric="precomputed", dimension=5).score
    assert abs(dbcv_score(X, labels, metric="nan_euclidean") - expected) <= 1e-10


@pytest.mark.parametrize("metric", ["cosine", "correlation", "jensenshannon"])
@pytest.mark.parametrize("d", [3, 100])
@pytest.mark.parametrize("duplicates", ["collapse", "skip"])
def test_proportional_rows_are_duplicates(metric, d, duplicates):
    rng = np.random.default_rng(d)
    labels = np.arange(60) % 2
    shapes = rng.integers(1, 30, (20, d)) + 40 * np.eye(d, dtype=int)[labels[:20]]
    twins = np.tile(shapes, (3, 1))
    counts = twins * rng.choice([1, 3, 5, 7, 11], (60, 1))
    for params in [{}] if metric == "jensenshannon" else [{}, {"w": rng.random(d)}]:
        options = {"metric": metric, "duplicates": duplicates, **params}
        expected = dbcv(twins, labels, **options).score
        for dtype in (int, np.float32):
            assert abs(dbcv_score(counts.astype(dtype), labels, **options) - expected) <= 1e-10
    if metric == "cosine":
        assert not distances(counts, twins, metric).diagonal().any()


@pytest.mark.parametrize("alias", _ALIASES)
def test_aliases_mean_what_the_libraries_mean(positive, alias):
    X = positive[0][:5]
    params = {"VI": COVARIANCE} if alias.startswith("mah") else {}
    name = resolve_metric(alias.upper(), params).name
    scikit_learn = {
        "l1": "cityblock",
        "manhattan": "cityblock",
        "l2": "euclidean",
        "p": "euclidean",
    }
    scikit_learn |= {"infinity": "chebyshev", "sokalmichener": "rogerstanimoto"}
    theirs = distance.pdist(X, scikit_learn.get(alias, alias), **params)
    assert_allclose(distance.pdist(X, name, **params), theirs)


def test_mahalanobis_takes_a_covariance_as_scikit_learn_does(positive):
    expected = dbcv(*positive, metric="mahalanobis", VI=np.linalg.inv(COVARIANCE)).score
    assert abs(dbcv_score(*positive, metric="mahalanobis", V=COVARIANCE) - expected) <= 1e-10


def test_callables(positive):
    def offset(u, v, by):
        return np.abs(u - v).sum() + by  # puts identical rows apart

    assert_as_defined(*positive, metric=offset, by=0.5)
    expected = dbcv_score(*positive, metric=offset, by=0.5)
    assert dbcv_score(*positive, metric="pyfunc", func=offset, by=0.5) == expected
    assert_as_defined(*positive, metric=distance.jensenshannon, base=2)
    by_name = dbcv_score(*positive, metric="seuclidean")
    assert dbcv_score(*positive, metric=distance.seuclidean) == by_name


def test_an_error_in_a_callable_reaches_the_caller(positive):
    with pytest.raises(ZeroDivisionError):
        dbcv_score(*positive, metric=lambda u, v: 1 / 0)


@pytest.mark.parametrize(("value", "shown"), [(np.nan, "NaN"), (-1.0, "-1.0"), (np.inf, "inf")])
def test_a_bad_distance_names_its_rows(value, shown):
    X = np.arange(6.0)[:, None]
    with pytest.raises(ValueError, match=f"{shown} for rows (3 and 5|5 and 3)"):
        dbcv_score(X, [0, 1] * 3, metric=lambda u, v: value if u[0] * v[0] == 15 else 1.0)


def test_the_reference_puts_identical_rows_at_zero(positive):
    X = positive[0]
    for metric in ["cosine", "correlation", "russellrao"]:
        assert not distances(X[:10], X[10:20], metric).diagonal().any()


def with_row(values):
    X = np.random.default_rng(0).random((6, len(values)))
    X[4] = values
    return X


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (with_row([1, 1]), {"metric": "euclidian"}, "unknown metric 'euclidian'.*euclidean"),
        (with_row([1, 1]), {"metric": None}, "unknown metric"),
        (with_row([1, 1]), {"p": 3}, "unknown.*parameter 'p'"),
        (with_row([1, 1]), {"metric": "cityblock", "out": None}, "unknown.*parameter 'out'"),
        (with_row([1, 1]), {"metric": lambda u, v: 1, "p": 3}, "parameters.*'p'"),
        (with_row([1, 1]), {"metric": "minkowski", "p": 0}, "p must be a positive"),
        (with_row([1, 1]), {"w": [1, 2, 3]}, r"w.*shape \(2,\)"),
        (with_row([1, 1]), {"w": [1, -1]}, "negative weight"),
        (with_row([1, 1]), {"metric": "seuclidean", "V": [1, 0]}, "positive variances"),
        (with_row([0, -0.0]), {"metric": "cosine"}, "row 4.*zero vector"),
        (with_row([0.1] * 3), {"metric": "correlation"}, "row 4.*constant"),
        (with_row([1, -1]), {"metric": "jensenshannon"}, "row 4.*negative"),
        (with_row([48.9, 2.3]), {"metric": "haversine"}, "radians.*row 4.*degrees"),
        (with_row([0.2, -78.5]), {"metric": "haversine"}, "radians.*row 4.*degrees"),
        (with_row([1, 1, 1]), {"metric": "haversine"}, "2 columns"),
        (with_row([1, 1]) * [1, 0], {"metric": "seuclidean"}, "column 1.*constant"),
        (with_row([1]) * [1, 3], {"metric": "mahalanobis"}, "singular"),
        (with_row([np.inf, 1]), {"metric": "nan_euclidean"}, "infinity at row 4"),
    ],
)
def test_errors(X, options, message):
    with pytest.raises(ValueError, match=message):
        dbcv_score(X, [0, 0, 0, 1, 1, 1], **options)


def test_a_zero_vector_may_be_noise(clustered):
    X, labels = clustered()
    X[labels == -1] = 0
    assert_as_defined(X, labels, metric="cosine")
