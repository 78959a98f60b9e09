"""The haversine metric, in the tree engine and the dense one, against the definition."""

import numpy as np
import pytest

from dbcvrev import dbcv_score
from dbcvrev._engine import forced
from reference import definition
from tests.engine.shapes import assert_bounds_hold, assert_is_the_definitions, engine_tree


def around(latitude, longitude, size):
    def make(rng, n):
        X = np.radians([latitude, longitude]) + size * rng.normal(size=(n, 2))
        X[:, 1] = (X[:, 1] + np.pi) % (2 * np.pi) - np.pi
        return X

    return make


def globe(rng, n):
    return np.column_stack([np.arcsin(rng.uniform(-1, 1, n)), rng.uniform(-np.pi, np.pi, n)])


def pole(rng, n):
    return np.column_stack([np.pi / 2 - np.abs(rng.normal(0, 0.01, n)), rng.uniform(0, 6.28, n)])


def cities(rng, n):
    """Metres within a city, and thousands of kilometres between them."""
    return 0.9 * globe(rng, 6)[rng.integers(6, size=n)] + 1e-6 * rng.normal(size=(n, 2))


def four_decimals(rng, n):
    """Repeated rows, and many pairs at exactly equal distances."""
    return np.radians(np.round([48.8566, 2.3522] + 6e-4 * rng.normal(size=(n, 2)), 4))


def antipodes(rng, n):
    return np.vstack([around(30, 10, 0.01)(rng, n - 3), around(-30, -170, 1e-3)(rng, 3)])


PLACES = {
    "country": around(47, 8, 0.03),
    "date line": around(-17, 180, 0.02),
    "a room": around(60, 25, 1e-7),
    **{make.__name__: make for make in (globe, pole, cities, four_decimals, antipodes)},
}


@pytest.mark.parametrize("engine", ["dense", "tree"])
@pytest.mark.parametrize("place", PLACES)
def test_every_point_has_the_definitions_parent(place, engine):
    for seed in range(6):
        X = PLACES[place](np.random.default_rng(seed), [7, 200, 600][seed % 3])
        rules = {"skip_duplicates": seed % 2, "density_ties": seed == 4, "reattach": seed == 5}
        tree = engine_tree(X, engine, "haversine", **rules)
        assert tree.engine == engine
        D = definition.distances(X, X, "haversine")
        assert_is_the_definitions(tree, D, 2, f"seed {seed}", **rules)


@pytest.mark.parametrize("engine", [None, "dense", "tree"])
@pytest.mark.parametrize("place", [place for place in PLACES if place != "four_decimals"])
def test_scores(place, engine):
    X = PLACES[place](np.random.default_rng(0), 900)
    labels = np.argsort(np.argsort(X[:, 0])) * 9 // len(X)
    expected = definition.dbcv(X, labels, metric="haversine")
    with forced(engine):
        _, validity = dbcv_score(X, labels, metric="haversine", per_cluster_scores=True)
    np.testing.assert_allclose(validity, expected.validity, rtol=0, atol=1e-12)


def test_clusters_closer_than_a_chord_can_show():
    rng = np.random.default_rng(0)
    X = np.vstack([globe(rng, 100), 1e-19 * rng.normal(size=(600, 2))])
    labels = np.r_[np.zeros(100), 1 + (X[100:, 0] > 0)]
    expected = definition.dbcv(X, labels, metric="haversine").score
    with forced("tree"):
        assert dbcv_score(X, labels, metric="haversine") == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("size", [0.03, 0.2])
def test_tight_bounds_on_a_continent_need_no_sum_over_all_pairs(size):
    rng = np.random.default_rng(0)
    towns = around(20, -100, size)(rng, 300)
    X = towns[rng.integers(300, size=4000)] + size / 20 * rng.normal(size=(4000, 2))
    tree = engine_tree(X, "tree", "haversine", per_row=True)
    assert_bounds_hold(tree, engine_tree(X, "dense", "haversine")["core_low"])
    assert np.all(tree["core_high"] <= tree["core_low"] * (1 + 4.001e-4))
    assert np.mean(tree["core_low"] < tree["core_high"]) > 0.9
