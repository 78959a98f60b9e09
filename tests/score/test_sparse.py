"""SciPy sparse input."""

import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from dbcvrev import dbcv_score
from dbcvrev._engine import builds, forced
from reference.definition import dbcv

METRICS = ["sqeuclidean", "euclidean", "cosine"]


@pytest.fixture(autouse=True)
def kept_sparse(monkeypatch):
    """Tables as small as these would be made dense."""
    monkeypatch.setattr("dbcvrev._input.table.DENSE_UP_TO", ())


@pytest.fixture
def mostly_zero(clustered):
    X, labels = clustered(d=30)
    X[np.abs(X) < 2] = 0
    X[:5], labels[:5] = X[5:10], labels[5:10]
    return X, labels


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "lil", "dok", "bsr"])
@pytest.mark.parametrize(("kind", "dtype"), [("array", "f8"), ("matrix", "f4"), ("array", "i1")])
def test_layouts(mostly_zero, metric, layout, kind, dtype):
    X, labels = mostly_zero
    X = (X * 8).astype(dtype)
    score = dbcv_score(getattr(sparse, f"{layout}_{kind}")(X), labels, metric=metric)
    assert abs(score - dbcv(X, labels, metric=metric).score) <= 1e-10


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("layout", ["csr", "coo"])
def test_unsorted_repeated_and_zero_entries_are_left_as_they_are(mostly_zero, dtype, layout):
    X, labels = mostly_zero
    X = X.astype(dtype)
    n, d = X.shape
    halves, columns = np.tile(X[:, ::-1] / 2, 2).ravel(), np.tile(np.arange(d)[::-1], 2 * n)
    messy = sparse.csr_array((halves, columns, np.arange(n + 1) * 2 * d)).asformat(layout)
    before = pickle.dumps(messy)
    assert abs(dbcv_score(messy, labels) - dbcv(X, labels).score) <= 1e-10
    assert pickle.dumps(messy) == before


@pytest.mark.parametrize("metric", METRICS)
def test_a_wide_matrix_is_not_densified(mostly_zero, peak_bytes, metric, monkeypatch):
    monkeypatch.undo()
    X, labels = mostly_zero
    narrow = sparse.csr_array(X)
    wide = sparse.csr_array((narrow.data, narrow.indices * 1600, narrow.indptr), (len(X), 50_000))
    expected = dbcv(X, labels, metric=metric, dimension=50_000).score
    assert abs(dbcv_score(wide, labels, metric=metric) - expected) <= 1e-10
    assert peak_bytes(dbcv_score, wide, labels, metric=metric) < len(X) * 50_000 * 8 / 4


def one_hot(seed, levels, n=200):
    """A column of one-decimal numbers beside indicator columns."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(3, size=n)
    indicators = [np.eye(k)[(rng.geometric(0.4, n) + labels) % k] for k in levels]
    return np.hstack([rng.normal(labels[:, None], 1).round(1), *indicators]), labels


def short_texts(seed, n=200, words=300):
    rng = np.random.default_rng(seed)
    labels, frequency = rng.integers(3, size=n), 1 / np.arange(1, words + 1)
    counts = rng.multinomial(rng.poisson(3, n) + 1, frequency / frequency.sum())
    counts[np.arange(n), labels] += 1
    return TfidfTransformer().fit_transform(counts).toarray(), labels


@pytest.mark.parametrize("metric", METRICS)
def test_a_narrow_table_scores_to_the_bit_as_its_dense_form(metric, monkeypatch):
    monkeypatch.undo()
    for seed in range(50):
        X, labels = one_hot(seed, (3, 5))
        expected = dbcv_score(X, labels, metric=metric)
        assert dbcv_score(sparse.csr_array(X), labels, metric=metric) == expected


@pytest.mark.parametrize("build", builds.available())
@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("kind", ["one-hot", "texts"])
def test_wide_rows_tie_as_their_dense_forms_do(build, metric, kind):
    for seed in range(30):
        X, labels = one_hot(seed, (3, 5, 100)) if kind == "one-hot" else short_texts(seed)
        with forced(build=build):
            dense, kept = (dbcv_score(A, labels, metric=metric) for A in (X, sparse.csr_array(X)))
        assert abs(dense - kept) <= 1e-10, seed


def test_ties_in_a_cluster_too_large_to_remember():
    X, labels = one_hot(0, (3, 5, 30, 40), n=5000)
    assert abs(dbcv_score(sparse.csr_array(X), labels) - dbcv_score(X, labels)) <= 1e-10


@pytest.mark.parametrize("d", [5, 400])
def test_proportional_rows_are_duplicates(d):
    rng = np.random.default_rng(d)
    twins, labels = np.tile(rng.integers(1, 10**6, (20, d)), (3, 1)), np.arange(60) % 2
    counts = sparse.csr_array(twins * rng.choice([1, 3, 5, 7, 11], (60, 1)))
    options = {"metric": "cosine", "duplicates": "skip"}
    assert abs(dbcv_score(counts, labels, **options) - dbcv(twins, labels, **options).score) < 1e-10


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("ties", ["row_order", "density"])
def test_only_clustered_rows_need_be_finite(mostly_zero, metric, ties):
    X, labels = mostly_zero
    expected = dbcv_score(X, labels, metric=metric, ties=ties)
    X[-1, 0], X[-2, 3] = np.nan, np.inf
    score = dbcv_score(sparse.csr_array(X), labels, metric=metric, ties=ties)
    assert abs(score - expected) <= 1e-10
    labels[-2] = 0
    with pytest.raises(ValueError, match="infinity at row 88, column 3"):
        dbcv_score(sparse.csr_array(X), labels, metric=metric)


def test_errors(mostly_zero):
    X, labels = mostly_zero
    X[7] = 0
    with pytest.raises(ValueError, match=r"row 7.*zero vector"):
        dbcv_score(sparse.csr_array(X), labels, metric="cosine")
    with pytest.raises(ValueError, match=r"sparse X works with.*toarray"):
        dbcv_score(sparse.csr_array(X), labels, metric="cityblock")
