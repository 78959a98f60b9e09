"""Distance matrices, square and condensed."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import pairwise_distances

from dbcvrev import dbcv_score
from reference.definition import dbcv

pytestmark = pytest.mark.filterwarnings("error")
PRECOMPUTED = {"metric": "precomputed", "dimension": 3}


@pytest.mark.parametrize("dtype", ["f8", "f4", "f2", ">f8", "g", "i8", "u2"])
@pytest.mark.parametrize("shape", ["square", "condensed"])
@pytest.mark.parametrize("duplicates", ["collapse", "skip"])
def test_memory_mapped_matrices(clustered, tmp_path, dtype, shape, duplicates):
    X, labels = clustered(n=300)
    X[:5], labels[:5] = X[5:10], labels[5:10]
    D = pdist(X * 1000)
    D = (squareform(D) if shape == "square" else D).astype(dtype)
    np.save(tmp_path / "D.npy", D)
    mapped, options = np.load(tmp_path / "D.npy", "r"), {**PRECOMPUTED, "duplicates": duplicates}
    assert abs(dbcv_score(mapped, labels, **options) - dbcv(D, labels, **options).score) <= 1e-10


@pytest.mark.parametrize(
    "form",
    [
        np.ndarray.tolist,
        pd.DataFrame,
        np.asfortranarray,
        lambda D: D.repeat(2, axis=1)[:, ::2],
        lambda D: squareform(D).repeat(2)[::2],
        lambda D: D * 1e-300,
        lambda D: D * 1e300,
        lambda D: np.where(D == 0, -0.0, D),
        lambda D: D + np.diag(np.resize([1e-8, -1e-16], len(D))),
        lambda D: D + np.triu(D) * 1e-15,
    ],
)
def test_forms_and_rounding(clustered, form):
    X, labels = clustered()
    X[:5], labels[:5] = X[5:10], labels[5:10]
    score = dbcv_score(form(squareform(pdist(X))), labels, **PRECOMPUTED)
    assert abs(score - dbcv(X, labels, metric="euclidean").score) <= 1e-10


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_scikit_learns_distances_count_as_symmetric(clustered, dtype):
    X, labels = clustered(n=600)
    X = (X + 1000).astype(dtype)
    score = dbcv_score(pairwise_distances(X), labels, **PRECOMPUTED)
    assert score == pytest.approx(dbcv_score(X, labels, metric="euclidean"), abs=1e-5)


@pytest.mark.parametrize("dtype", ["f8", "f4", "i4"])
@pytest.mark.parametrize("shape", ["square", "condensed"])
def test_no_second_copy(clustered, peak_bytes, dtype, shape):
    X, labels = clustered(n=3000, clusters=30)
    D = pdist(X * 1000).astype(dtype)
    D = squareform(D) if shape == "square" else D
    assert peak_bytes(dbcv_score, D, labels, n_jobs=1, **PRECOMPUTED) < D.nbytes / 3


@pytest.mark.parametrize(("row", "column"), [(3, 7), (7, 3), (10, 290), (290, 10), (299, 299)])
@pytest.mark.parametrize(
    ("value", "what"), [(np.nan, "NaN"), (-1, "negative"), (np.inf, "infinity")]
)
def test_a_bad_entry_is_named(clustered, row, column, value, what):
    X, labels = clustered(n=300)
    labels[[row, column]] = 0
    D = squareform(pdist(X))
    D[row, column] = value
    for matrix in [D, D[np.triu_indices(300, 1)]] if row < column else [D]:
        with pytest.raises(ValueError, match=f"{what}.*row {row}, column {column}$"):
            dbcv_score(matrix, labels, **PRECOMPUTED)


@pytest.mark.parametrize("dtype", ["f8", "u8"])
def test_an_outlier_hides_no_asymmetry(clustered, dtype):
    X, labels = clustered(n=300)
    X[0] = 1e9
    D = squareform(pdist(X * 1000)).astype(dtype)
    D[290, 10] += 1
    with pytest.raises(ValueError, match=r"not symmetric: row 10, column 290"):
        dbcv_score(D, labels, **PRECOMPUTED)


@pytest.mark.parametrize(
    ("D", "options", "message"),
    [
        (1 - np.eye(4), {"dimension": None}, "needs dimension"),
        (1 - np.eye(4), {"ties": "density"}, "needs coordinates"),
        (np.ones((4, 3)), {}, "not square"),
        (np.ones((4, 4, 4)), {}, "not square"),
        (1 - np.eye(5), {}, "5 rows and 4 labels"),
        (np.ones(5), {}, "length 6, not 5"),
        (np.ones((0, 0)), {}, "empty"),
        (np.eye(4) / 2 + 0.5, {}, "diagonal.*similarities"),
        (sparse.csr_array(1 - np.eye(4)), {}, "sparse"),
    ],
)
def test_errors(D, options, message):
    with pytest.raises(ValueError, match=message):
        dbcv_score(D, [0, 0, 1, 1], **PRECOMPUTED | options)
