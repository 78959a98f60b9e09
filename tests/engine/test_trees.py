"""Both engines against the plain definition and each other, point by point.

ENGINE_CASES sets the number of seeds for each kind of cluster; 400 makes 5,200 cases.
"""

import os

import numpy as np
import pytest

from dbcvrev._engine import builds, forced
from reference import definition
from tests.engine.shapes import SHAPES, SMOOTH, engine_tree

CASES = int(os.environ.get("ENGINE_CASES", "12"))
BUILDS = builds.available()


def draw(shape, seed, smallest, largest):
    rng = np.random.default_rng([seed, SHAPES.index(shape), smallest])
    n = round(np.exp(rng.uniform(np.log(smallest), np.log(largest))))
    skip, density, rooted = rng.random(3) < 0.3
    options = {"skip_duplicates": skip, "density_ties": density}
    return shape(rng, n, 1 + seed % 6), options, rooted


def has_near_ties(shape, options):
    """The tree engine compares squares. Two that differ by rounding can have the same Euclidean
    root, which hides their order from the definition; such cases are checked in squares.
    """
    return shape not in SMOOTH or options["density_ties"]


def assert_bounds_hold(tree, core):
    assert np.all(tree["core_low"] <= core * (1 + 1e-12))
    assert np.all(tree["core_high"] >= core * (1 - 1e-12))


@pytest.mark.parametrize("engine", ["dense", "tree"])
@pytest.mark.parametrize("shape", SHAPES)
def test_every_point_has_the_definitions_parent(shape, engine):
    for seed in range(CASES):
        X, options, rooted = draw(shape, seed, 2, 700)
        metric, dimension = "euclidean" if rooted else "sqeuclidean", X.shape[1]
        if rooted and engine == "tree" and has_near_ties(shape, options):
            metric, dimension = "sqeuclidean", dimension / 2
        with forced(build=BUILDS[seed // 6 % len(BUILDS)]):
            tree = engine_tree(X, engine, metric, dimension, **options)
        D = definition.distances(X, X, metric)
        duplicates = "skip" if options["skip_duplicates"] else "collapse"
        core = definition.core_distances(D, dimension, duplicates)
        assert_bounds_hold(tree, core)

        # Core distances that differ only by rounding may fall either way: follow the engine's.
        core = np.clip(core, tree["core_low"], tree["core_high"])
        order = np.argsort(core, kind="stable") if options["density_ties"] else np.arange(len(X))
        parent, _, _ = definition.spanning_tree(D[np.ix_(order, order)], core[order])
        expected = np.where(parent < 0, -1, order[parent])
        np.testing.assert_array_equal(tree["parent"][order], expected, f"seed {seed}")


@pytest.mark.parametrize("shape", SHAPES)
def test_the_engines_agree_on_larger_clusters(shape):
    for seed in range(CASES // 2):
        X, options, rooted = draw(shape, seed, 2000, 9000)
        metric = "euclidean" if rooted and not has_near_ties(shape, options) else "sqeuclidean"
        dense, tree = (engine_tree(X, engine, metric, **options) for engine in ("dense", "tree"))
        core = dense["core_low"]
        assert_bounds_hold(tree, core)
        if np.array_equal(dense["parent"], tree["parent"]):
            continue
        # Only rounding may part them: given the tree engine's values, the definition sides with it.
        core = np.clip(core, tree["core_low"], tree["core_high"])
        assert not np.array_equal(core, dense["core_low"]), f"seed {seed}"
        order = np.argsort(core, kind="stable") if options["density_ties"] else np.arange(len(X))
        D = definition.distances(X[order], X[order], metric)
        parent, _, _ = definition.spanning_tree(D, core[order])
        expected = np.where(parent < 0, -1, order[parent])
        np.testing.assert_array_equal(tree["parent"][order], expected, f"seed {seed}")


def test_most_bounds_stay_intervals():
    """Or the comparison above would pass without trying the bounds at all."""
    tree = engine_tree(np.random.default_rng(0).normal(size=(8000, 2)), "tree")
    assert np.mean(tree["core_low"] < tree["core_high"]) > 0.9
