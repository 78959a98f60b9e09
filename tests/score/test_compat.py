"""The drop-in functions against the real packages, and against hdbscan's rules in plain form."""

import inspect

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.metrics import pairwise_distances

from benchmarks import datasets
from dbcvrev import compat
from reference import hdbscan_rules


@pytest.fixture
def hdbscan():
    return pytest.importorskip("hdbscan.validity").validity_index


@pytest.fixture
def revisited():
    return pytest.importorskip("DBCV").DBCV_score


def outline(function):
    return [(p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()]


def assert_same(ours, theirs, tolerance):
    assert_allclose([ours[0], *ours[1]], [theirs[0], *theirs[1]], rtol=0, atol=tolerance)


def test_dbcv_score_has_the_signature_and_numbers_of_dbcv_revisited(clustered, revisited):
    assert outline(compat.DBCV_score) == outline(revisited)
    X, labels = clustered()
    labels *= np.where(labels > 0, 10, 1)
    labels[:6] = 5, 7, 7, 15, 15, 15
    ours = compat.DBCV_score(X, labels, per_cluster_scores=True)
    assert_same(ours, revisited(X, labels, per_cluster_scores=True), 1e-12)
    assert len(ours[1]) == 4
    assert compat.DBCV_score(X, labels) == ours[0]


@pytest.mark.parametrize("labels", [[-1] * 5, [0] * 5, [0, 0, 0, 1, 1]])
@pytest.mark.parametrize("per_cluster_scores", [False, True])
def test_dbcv_score_gives_none_for_too_few_clusters(labels, per_cluster_scores):
    with pytest.warns(UserWarning, match="returning None"):
        assert compat.DBCV_score(np.eye(5), labels, per_cluster_scores=per_cluster_scores) is None


def test_validity_index_has_the_signature_of_hdbscan(hdbscan):
    assert outline(compat.validity_index) == outline(hdbscan)


def test_public_sets(public_set):
    name, X, labels, scores = public_set
    score = compat.validity_index(X, labels)
    assert abs(score - hdbscan_rules.validity_index(X, labels).score) <= 1e-10
    if name != "uci_yeast":  # see the next test
        assert abs(score - scores["hdbscan"]) <= 1e-7
    squared = compat.validity_index(X, labels, "sqeuclidean")
    assert abs(squared - scores["hdbscan_sqeuclidean"]) <= 1e-7


def test_hdbscan_differs_on_yeast_only_by_rounding(load_public, hdbscan):
    """Two tree edges of cluster 3 both weigh sqrt(0.2535); its matrix product parts them."""
    X, labels = load_public("uci_yeast")
    # The data have two decimals, so in hundredths the matrix product is exact. hdbscan then agrees.
    assert abs(hdbscan(np.round(X * 100), labels) - compat.validity_index(X, labels)) < 1e-12
    # And given the rounded distances that hdbscan computes for that cluster, we get its number.
    D, own = cdist(X, X), labels == 3
    D[np.ix_(own, own)] = pairwise_distances(X[own])
    assert np.abs(D - cdist(X, X)).max() < 1e-7
    assert abs(compat.validity_index(D, labels, "precomputed", 8) - hdbscan(X, labels)) < 1e-10


@pytest.mark.parametrize("name", ["blobs10", "circles", "moons"])
@pytest.mark.parametrize("seed", range(3))
def test_benchmark_sets(hdbscan, name, seed):
    data = datasets.load(name, 1000, seed)
    assert abs(compat.validity_index(data.X, data.labels) - hdbscan(data.X, data.labels)) <= 1e-7


@pytest.mark.parametrize("mst_raw_dist", [False, True])
@pytest.mark.parametrize("scale", [1, 1e-7, 1e-10])  # `isclose` has an absolute tolerance of 1e-8
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"d": 50},
        {"metric": "sqeuclidean"},
        {"metric": "cosine"},
        {"metric": "cityblock"},
        {"metric": "minkowski", "p": 3},
        {"metric": "precomputed", "d": 5},
    ],
    ids=str,
)
def test_options(clustered, hdbscan, mst_raw_dist, scale, options):
    X, labels = clustered()
    labels[:5] = 3, 3, 4, 4, 4
    precomputed = options.get("metric") == "precomputed"
    X = (cdist(X, X) if precomputed else X) * scale
    options = {**options, "mst_raw_dist": mst_raw_dist}
    ours = compat.validity_index(X, labels, per_cluster_scores=True, **options)
    if not (precomputed and mst_raw_dist):  # hdbscan raises "ndarray is not C-contiguous"
        assert_same(ours, hdbscan(X, labels, per_cluster_scores=True, **options), 1e-7)
    assert_same(ours, hdbscan_rules.validity_index(X, labels, **options), 1e-10)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", [np.float32, pd.DataFrame, lambda X: X * 1e200])
@pytest.mark.parametrize("d", [3, 700])
def test_where_hdbscan_overflows_or_crashes(clustered, form, d):
    X, labels = clustered(d=d)
    X[:5], labels[:5] = X[5:10], labels[5:10]
    ours = compat.validity_index(form(X), labels.tolist(), per_cluster_scores=True)
    assert_same(ours, hdbscan_rules.validity_index(form(X), labels), 1e-10)


def test_the_array_is_indexed_by_label(clustered, capsys):
    X, labels = clustered()
    labels[:4] = -1
    score, (a, b, c) = compat.validity_index(X, labels, per_cluster_scores=True)
    renamed = np.array([4, 1, 2, -1])[labels]
    renamed[:4] = 5, -2, -2, -2
    ours = compat.validity_index(X, renamed, per_cluster_scores=True, verbose=True)
    assert_same(ours, (score, [np.nan, b, c, np.nan, a, np.nan]), 0)
    assert capsys.readouterr().out.count("separation") == 3


@pytest.mark.parametrize("dtype", [np.int8, np.float32, float, object])
def test_lists_of_any_number_type_index_the_array(clustered, dtype):
    X, labels = clustered()
    ours = compat.validity_index(X, list(labels.astype(dtype)), per_cluster_scores=True)
    assert_same(ours, compat.validity_index(X, labels, per_cluster_scores=True), 0)


def test_too_few_clusters():
    with pytest.warns(UserWarning, match="only one.*NaN"):
        ours = compat.validity_index(np.eye(3), [0, 0, -1], per_cluster_scores=True)
    assert_same(ours, (np.nan, [np.nan]), 0)
    with pytest.warns(UserWarning, match="every point is noise"):
        ours = compat.validity_index(np.eye(3), [-1] * 3, per_cluster_scores=True)
    assert_same(ours, (0, []), 0)


def test_errors():
    with pytest.raises(ValueError, match="needs d"):
        compat.validity_index(1 - np.eye(4), [0, 0, 1, 1], "precomputed")
    for labels in [list("aabb"), [0, 0, 10**12, 10**12]]:
        with pytest.raises(ValueError, match="indexed by label"):
            compat.validity_index(np.eye(4), labels, per_cluster_scores=True)
