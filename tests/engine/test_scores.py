"""Whole scores from every build, engine and source of distances, against the definition."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist

from dbcvrev import dbcv_score
from dbcvrev._engine import builds, forced
from dbcvrev._options import Options
from dbcvrev._score import evaluate
from reference import definition
from tests.engine.shapes import (
    ENGINES,
    SHAPES,
    SMOOTH,
    engine_tree,
    lattice,
    rounded,
    whole_numbers,
)

pytestmark = pytest.mark.parametrize("build", builds.available())


def assert_matches(found, expected, tolerance=1e-12):
    assert found.score == pytest.approx(expected.score, abs=tolerance)
    np.testing.assert_allclose(found.sparseness, expected.sparseness, rtol=tolerance)
    np.testing.assert_allclose(found.separation, expected.separation, rtol=tolerance)


def labelled(shape, rng, n, d):
    """Slabs that touch, or labels at random, so that core distances set many separations."""
    X = shape(rng, n, d)
    clusters = rng.integers(2, 12)
    position = np.argsort(np.argsort(X[:, 0])) if rng.random() < 0.5 else rng.permutation(n)
    return X, np.where(rng.random(n) < 0.05, -1, position * clusters // n)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("shape", SMOOTH)
def test_sparseness_and_separation(shape, engine, build):
    for seed in range(6):
        rng = np.random.default_rng([seed, SHAPES.index(shape)])
        X, labels = labelled(shape, rng, 600, 2 + seed % 5)
        options = {
            "metric": ["sqeuclidean", "euclidean"][seed % 2],
            "ties": ["row_order", "density"][seed // 4],
        }
        with forced(engine, build=build):
            found = evaluate(X, labels, Options(**options))
        assert_matches(found, definition.dbcv(X, labels, **options))


@pytest.mark.parametrize("duplicates", ["collapse", "skip"])
@pytest.mark.parametrize("shape", [lattice, rounded, whole_numbers])
def test_tied_data_given_the_engines_core_distances(shape, duplicates, build):
    for seed in range(6):
        X, labels = labelled(shape, np.random.default_rng(seed), 300, 1 + seed % 3)
        cores = np.zeros(len(X))
        with forced("dense", build=build):
            for label in set(labels) - {-1}:
                tree = engine_tree(
                    X[labels == label], "dense", skip_duplicates=duplicates == "skip"
                )
                cores[labels == label] = tree["core_low"]
            found = evaluate(X, labels, Options(duplicates=duplicates))
        assert_matches(found, definition.dbcv(X, labels, cores=cores), 1e-15)


@pytest.mark.parametrize("features", [1, 9, 33, 48, 49, 64, 65, 129, 300])
def test_each_width_of_data(features, build):
    rng = np.random.default_rng(features)
    labels = rng.integers(3, size=203)
    X = rng.normal(size=(203, features)) + labels[:, None]
    X[:8] = X[8:16]
    for options in ({}, {"metric": "euclidean", "duplicates": "skip"}, {"dimension": 2.7}):
        with forced(build=build):
            found = evaluate(X, labels, Options(**options))
        assert_matches(found, definition.dbcv(X, labels, **options))


@pytest.mark.parametrize("form", ["wide", "sparse", "condensed", "library"])
def test_a_cluster_summed_in_stripes(form, build):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2400, 4))
    labels = (X[:, 0] > 1.3).astype(int)
    X[:3] = X[3:6]
    expected = definition.dbcv(X, labels, metric="euclidean", duplicates="skip")
    given, options = {
        "wide": (np.pad(X, [(0, 0), (70, 70)]), {"metric": "euclidean"}),
        "sparse": (sparse.csr_array(np.pad(X, [(0, 0), (70, 70)])), {"metric": "euclidean"}),
        "condensed": (pdist(X), {"metric": "precomputed"}),
        "library": (X, {"metric": "minkowski", "w": np.ones(4)}),
    }[form]
    with forced(build=build):
        assert_matches(
            evaluate(
                given, labels, Options.from_keywords(dimension=4, duplicates="skip", **options)
            ),
            expected,
        )


@pytest.mark.parametrize("engine", ENGINES)
def test_sums_that_leave_the_range_of_a_float(engine, build):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 3)) * rng.choice([1e-90, 1e-40, 1, 1e40], size=(400, 1))
    labels = rng.integers(2, size=400)
    with forced(engine, build=build):
        assert_matches(evaluate(X, labels, Options()), definition.dbcv(X, labels))


def test_each_build_agrees_with_another_on_large_clusters(build):
    names = builds.available()
    if len(names) == 1:
        pytest.skip("only one build runs here")
    rng = np.random.default_rng(0)
    for n, d in [(500, 2), (12_000, 2), (3000, 7), (500, 64)]:
        X, labels = rng.normal(size=(n, d)), rng.integers(2, size=n)
        with forced(build=names[names.index(build) - 1]):
            expected = dbcv_score(X, labels)
        with forced(build=build):
            assert dbcv_score(X, labels) == pytest.approx(expected, abs=1e-15)
