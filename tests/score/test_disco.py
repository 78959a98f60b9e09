"""DISCO against the plain version and against ClustPy's recorded scores."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

from dbcvrev import disco_samples, disco_score
from reference import disco as plain

with open(Path(plain.__file__).parent / "expected" / "disco.csv", newline="") as file:
    CLUSTPY = {row["name"]: float(row["clustpy"]) for row in csv.DictReader(file)}


def check(X, labels, min_points=5):
    expected = plain.disco_samples(np.asarray(X, float), np.asarray(labels), min_points)
    scores = disco_samples(X, labels, min_points=min_points)
    np.testing.assert_allclose(scores, expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize("name", CLUSTPY)
def test_public_sets(name, load_public):
    X, labels = load_public(name)
    assert abs(disco_score(X, labels) - CLUSTPY[name]) <= 1e-12
    if len(X) <= 500:
        assert abs(plain.disco(X, labels) - CLUSTPY[name]) <= 1e-12


@pytest.mark.parametrize("seed", range(150))
def test_random_data_and_labels(seed):
    rng = np.random.default_rng(seed)
    n, d, clusters = rng.integers(8, 300), rng.integers(1, 5), rng.choice([1, 2, 5, 30, 200])
    labels = rng.integers(clusters, size=n)
    X = rng.normal(size=(clusters, d))[labels] * rng.choice([0, 3, 30]) + rng.normal(size=(n, d))
    if seed % 3 == 0:
        X = X.round()  # ties and duplicates
    if seed % 5 == 0:
        X[: n // 10] *= 1e9
    moved = rng.random(n) < rng.choice([0, 0.05, 0.5])
    labels[moved] = rng.integers(clusters, size=moved.sum())
    labels[rng.random(n) < rng.choice([0, 0.1, 0.9])] = -1
    check(X, labels, rng.integers(1, 9))


@pytest.mark.parametrize(
    "labels",
    [
        [0, 0, 0, 0, 0, 0, 0, -1],
        [3, -1, -1, -1, -1, -1, -1, -1],
        [0, 1, 2, 3, 4, 5, 6, 7],
        [0, 0, 0, 1, 2, 2, -1, -1],
    ],
)
@pytest.mark.parametrize("spread", [0, 1])
def test_edge_cases(labels, spread):
    check(spread * np.random.default_rng(0).normal(size=(8, 2)), labels, 3)


def test_all_noise_and_one_cluster(clustered):
    X, labels = clustered()
    assert disco_score(X, np.full_like(labels, -1)) == -1
    assert disco_score(X, np.zeros_like(labels)) == 0
    assert disco_score([[1.0]], [0]) == 0


@pytest.mark.parametrize("scale", [2.0**-1000, 2.0**1018])
def test_any_scale(clustered, scale):
    X, labels = clustered()
    np.testing.assert_array_equal(disco_samples(X * scale, labels), disco_samples(X, labels))


def test_gaps_that_float64_loses_are_refused_where_they_count(clustered):
    X, labels = clustered()
    with pytest.raises(ValueError, match="orders of magnitude"):
        disco_score(np.vstack([X, [1e300, 0, 0]]), [*labels, -1])
    X[np.flatnonzero(labels == 0)[:6]] = np.arange(6)[:, None] * 1e-300
    check(X, labels)


def test_a_column_of_labels_is_refused(clustered):
    X, labels = clustered()
    frame = pd.DataFrame(X).assign(cluster=labels)
    with pytest.raises(ValueError, match="holds the labels"):
        disco_score(frame, frame["cluster"])


def test_forms_of_input(clustered):
    X, labels = clustered()
    expected = disco_samples(X, labels)
    names = np.array(["a", "b", "c", "other"])[labels]
    for scores in (
        disco_samples(csr_array(X), labels),
        disco_samples(pd.DataFrame(X), pd.Series(names), noise_label="other"),
        disco_samples(X[::-1], labels[::-1])[::-1],
    ):
        np.testing.assert_allclose(scores, expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        ([[0], [1], [2]], {}, "min_points is 5, but X has only 3 rows"),
        ([[0], [1], [2]], {"min_points": 0}, "positive integer"),
        ([[0], [1], [2]], {"min_points": 2.0}, "positive integer"),
        ([[0], [1], [2]], {"n_jobs": 0}, "n_jobs"),
        ([[0], [1]], {"min_points": 1}, "different lengths"),
        ([[0], [1], [np.nan]], {"min_points": 1}, "NaN .* row 2"),  # noise is scored too
    ],
)
def test_bad_input(X, options, message):
    with pytest.raises(ValueError, match=message):
        disco_score(X, [0, 1, -1], **options)
