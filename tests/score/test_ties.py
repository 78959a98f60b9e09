"""ties="density": the same bits for any order of the rows and any naming of the labels."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from dbcvrev import dbcv_score
from dbcvrev._engine import ordering
from reference.definition import dbcv

SHAPES = {
    "continuous": lambda X: X,
    "rounded": lambda X: np.round(X, 1),
    "whole": np.round,  # with -0.0 beside 0.0
    "float32": lambda X: np.round(X).astype(np.float32),
    "last bits": lambda X: np.sign(X) + np.round(X) * 2.0**-52,
    "mostly zero": lambda X: np.where(np.abs(X) > 5, np.sign(X), 0),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("d", [1, 2, 5, 40])
@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, sparse.csr_array])
def test_the_sort_is_lexicographic(clustered, shape, d, form):
    X, labels = clustered(n=1000, d=d, clusters=7)
    X = SHAPES[shape](X)
    X[:100] = X[100:200]
    rows = np.argsort(labels, kind="stable")
    result = ordering.sort_lexicographically(form(X), rows, np.bincount(labels + 1))
    expected = np.lexsort([*X.T[::-1], labels])
    assert_array_equal(np.sort(result), np.arange(len(X)))
    assert_array_equal(labels[result], labels[expected])
    assert_array_equal(X[result], X[expected])


@pytest.mark.parametrize("metric", ["sqeuclidean", "euclidean", "cosine", "cityblock"])
@pytest.mark.parametrize("duplicates", ["collapse", "skip"])
@pytest.mark.parametrize("d", [2, 7, 100])
def test_equals_the_definition(clustered, metric, duplicates, d):
    X, labels = clustered(n=200, d=d)
    X[:20], labels[:20] = X[20:40], labels[20:40]
    options = {"metric": metric, "duplicates": duplicates, "ties": "density"}
    assert abs(dbcv_score(X, labels, **options) - dbcv(X, labels, **options).score) <= 1e-10


@pytest.mark.parametrize("shape", ["continuous", "rounded", "whole"])
@pytest.mark.parametrize("duplicates", ["collapse", "skip"])
@pytest.mark.parametrize(
    ("metric", "form", "n", "d"),
    [
        ("sqeuclidean", np.asarray, 300, 2),
        ("sqeuclidean", np.asarray, 12_000, 2),
        ("sqeuclidean", np.asarray, 300, 200),
        ("euclidean", sparse.csr_array, 300, 4),
        ("cosine", sparse.csr_array, 300, 9),
        ("cosine", np.asarray, 300, 9),
        ("correlation", np.asarray, 300, 9),
        ("cityblock", np.asarray, 300, 2),
        ("seuclidean", np.asarray, 300, 3),
        ("mahalanobis", np.asarray, 300, 3),
    ],
)
def test_shuffling_and_renaming_change_no_bit(clustered, shape, duplicates, metric, form, n, d):
    X, labels = clustered(n=n, d=d)
    X, rng = SHAPES[shape](X), np.random.default_rng(1)
    options = {"metric": metric, "duplicates": duplicates, "ties": "density"}
    expected = dbcv_score(form(X), labels, **options)
    for _ in range(3):
        order, names = rng.permutation(n), np.array([*rng.permutation(list("abc")), "-1"])
        assert dbcv_score(form(X[order]), names[labels[order]], **options) == expected


def test_the_default_does_depend_on_row_order(clustered):
    X, labels = clustered(n=300, d=2)
    assert dbcv_score(X[::-1], labels[::-1]) != pytest.approx(dbcv_score(X, labels))
