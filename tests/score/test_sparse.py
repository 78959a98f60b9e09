"""SciPy sparse input."""

import pickle

import numpy as np
import pytest
from scipy import sparse

from dbcvrev import dbcv_score
from reference.definition import dbcv

METRICS = ["sqeuclidean", "euclidean", "cosine"]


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
def test_a_wide_matrix_is_not_densified(mostly_zero, peak_bytes, metric):
    X, labels = mostly_zero
    narrow = sparse.csr_array(X)
    wide = sparse.csr_array((narrow.data, narrow.indices * 1600, narrow.indptr), (len(X), 50_000))
    expected = dbcv(X, labels, metric=metric, dimension=50_000).score
    assert abs(dbcv_score(wide, labels, metric=metric) - expected) <= 1e-10
    assert peak_bytes(dbcv_score, wide, labels, metric=metric) < len(X) * 50_000 * 8 / 4


def test_errors(mostly_zero):
    X, labels = mostly_zero
    X[7] = 0
    with pytest.raises(ValueError, match=r"row 7.*zero vector"):
        dbcv_score(sparse.csr_array(X), labels, metric="cosine")
    with pytest.raises(ValueError, match=r"sparse X works with.*toarray"):
        dbcv_score(sparse.csr_array(X), labels, metric="cityblock")
