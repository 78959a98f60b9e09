"""Every engine against the plain definition and the dense one, point by point.

ENGINE_CASES sets the number of seeds for each engine and kind of cluster.
"""

import os

import numpy as np
import pytest

from dbcvrev._engine import builds, forced
from reference import definition
from tests.engine.shapes import (
    ENGINES,
    SHAPES,
    assert_bounds_hold,
    assert_is_the_definitions,
    blob,
    clumps,
    engine_tree,
    repeated,
    rounded,
    whole_numbers,
)

CASES = int(os.environ.get("ENGINE_CASES", "12"))
BUILDS = builds.available()
MOST_FEATURES = {"tree": 64, "scan": 32}
FEATURES = {"lists": [3, 12, 33, 50, 64], "scan": [1, 2, 3, 5, 9, 20]}


def draw(shape, engine, seed, smallest, largest):
    rng = np.random.default_rng([seed, SHAPES.index(shape), smallest])
    n = round(np.exp(rng.uniform(np.log(smallest), np.log(largest))))
    skip, density, rooted, reattach = rng.random(4) < 0.3
    rules = {"skip_duplicates": skip, "density_ties": density, "reattach": reattach and not density}
    features = FEATURES.get(engine, range(1, 8))
    X = shape(rng, n, features[seed % len(features)])
    return X, "euclidean" if rooted else "sqeuclidean", rules, BUILDS[rng.integers(len(BUILDS))]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("shape", SHAPES)
def test_every_point_has_the_definitions_parent(shape, engine):
    for seed in range(CASES):
        X, metric, rules, build = draw(shape, engine, seed, 2 if seed % 3 == 0 else 150, 700)
        with forced(build=build):
            tree = engine_tree(X, engine, metric, **rules)
        D = definition.distances(X, X, metric)
        assert_is_the_definitions(tree, D, X.shape[1], f"seed {seed}", **rules)


@pytest.mark.parametrize("engine", ["tree", "scan", "lists"])
def test_each_number_of_features_that_an_engine_takes(engine):
    for d in range(1, MOST_FEATURES.get(engine, 64) + 1):
        rng, ran = np.random.default_rng(d), []
        for shape in (clumps, rounded, repeated):
            X = shape(rng, 220, d) if shape is clumps else shape(rng, 220, min(d, 4))
            X = X if shape is clumps else X[:, np.arange(d) % X.shape[1]]
            rules = {"density_ties": rng.random() < 0.5, "skip_duplicates": rng.random() < 0.5}
            with forced(build=BUILDS[rng.integers(len(BUILDS))]):
                tree = engine_tree(X, engine, **rules)
            assert_is_the_definitions(tree, definition.distances(X, X), d, f"{d} features", **rules)
            ran.append(tree.engine)
        assert engine in ran, f"{d} features"


@pytest.mark.parametrize("d", [65, 128, 384, 1536])
@pytest.mark.parametrize("density_ties", [False, True])
def test_lists_with_many_features(d, density_ties):
    rng = np.random.default_rng(d)
    # Whole numbers, whose squares add up to the same bits with or without fusing.
    for X in (
        np.round(clumps(rng, 400, d)),
        np.round(blob(rng, 300, d))[rng.integers(300, size=400)],
    ):
        rules = {"density_ties": density_ties, "skip_duplicates": rng.random() < 0.5}
        tree = engine_tree(X, "lists", **rules)
        assert tree.engine == "lists"
        assert_is_the_definitions(tree, definition.distances(X, X), d, **rules)


@pytest.mark.parametrize("engine", ["tree", "scan", "lists"])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_engines_agree_on_larger_clusters(shape, engine):
    for seed in range(CASES // 4):
        X, metric, rules, _ = draw(shape, engine, seed + SHAPES.index(shape), 2000, 6000)
        dense, other = (engine_tree(X, name, metric, **rules) for name in ("dense", engine))
        core = dense["core_low"]
        assert_bounds_hold(other, core)
        if not np.array_equal(dense["parent"], other["parent"]):
            # Only rounding may part them: given the other's values, the definition sides with it.
            assert not np.array_equal(core, np.clip(core, other["core_low"], other["core_high"]))
            D = definition.distances(X, X, metric)
            assert_is_the_definitions(other, D, X.shape[1], f"seed {seed}", **rules)


@pytest.mark.parametrize(("engine", "d"), [("tree", 2), ("scan", 5), ("lists", 40)])
def test_most_bounds_stay_intervals(engine, d):
    """Or the comparisons above would pass without trying the bounds at all."""
    tree = engine_tree(np.random.default_rng(0).normal(size=(5000, d)), engine)
    assert tree.engine == engine
    assert np.mean(tree["core_low"] < tree["core_high"]) > 0.8


@pytest.mark.parametrize("engine", ["tree", "scan", "lists"])
def test_bounds_are_tight_when_rows_are_asked_for(engine):
    X = whole_numbers(np.random.default_rng(0), 3000, 3)
    tree = engine_tree(X, engine, per_row=True)
    assert_bounds_hold(tree, engine_tree(X, "dense")["core_low"])
    assert np.all(tree["core_high"] <= tree["core_low"] * (1 + 4.001e-4))
