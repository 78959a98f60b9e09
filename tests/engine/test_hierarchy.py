"""The hierarchy of all rows against the plain one, by both routes and from every source."""

import pickle

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics.pairwise import haversine_distances

from dbcvrev._engine import builds, forced, hierarchy
from dbcvrev._engine.contract import Blocks, Matrix, Points
from dbcvrev._engine.hierarchy import build_hierarchies
from dbcvrev._engine.threads import Team
from reference.disco import connectivity
from tests.engine.shapes import SHAPES, pieces


@pytest.fixture(params=["kd-tree", "all pairs"])
def route(request, monkeypatch):
    monkeypatch.setattr(hierarchy, "FEW_FEATURES", 0)
    monkeypatch.setattr(hierarchy, "MOST_SHARE_COMPARED", 2 if request.param == "kd-tree" else -1)


def merge_heights(tree):
    """For each pair of rows, the weight of the edge that first connects them."""
    n = len(tree.cores)
    heights, group = np.zeros((n, n)), np.arange(n)
    for (a, b), weight in zip(tree.ends, tree.weights, strict=True):
        left, right = np.flatnonzero(group == group[a]), np.flatnonzero(group == group[b])
        assert group[a] != group[b]
        heights[np.ix_(left, right)] = heights[np.ix_(right, left)] = weight
        group[right] = group[a]
    return heights


def check(space, D, min_points):
    for tree, k in zip(build_hierarchies(space, len(D), min_points, 1), min_points, strict=True):
        cores, heights = connectivity(D, k)
        np.testing.assert_allclose(tree.cores, cores, rtol=1e-11)
        np.testing.assert_allclose(merge_heights(tree), heights, rtol=1e-11)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("n", "d"), [(50, 1), (450, 2), (203, 5)])
def test_every_shape(route, shape, n, d):
    X = shape(np.random.default_rng(n), n, d)
    check(Points(X, "euclidean"), cdist(X, X), [1, 5, 40])


@pytest.mark.parametrize("n", [1, 2, 7, 8, 9, 33, 41])
@pytest.mark.parametrize("build", builds.available())
def test_few_rows_in_every_build(route, n, build):
    X = np.random.default_rng(n).normal(size=(n, 3))
    with forced(build=build):
        check(Points(X, "sqeuclidean"), cdist(X, X, "sqeuclidean"), [1, min(2, n), n])


def test_identical_rows(route):
    X = np.repeat([[0.0, 0], [1, 1], [5, 5]], [200, 3, 97], axis=0)
    check(Points(X, "euclidean"), cdist(X, X), [2, 5, 150])


def test_many_points(route):
    X = pieces(np.random.default_rng(0), 500, 2).round()
    check(Points(X, "euclidean"), cdist(X, X), [333, 2, 201])


def test_ctrl_c_is_heard(route, monkeypatch):
    def interrupt(team, rows):
        raise KeyboardInterrupt

    monkeypatch.setattr(Team, "check_in", interrupt)
    X = np.random.default_rng(0).normal(size=(30_000, 8))
    with pytest.raises(KeyboardInterrupt):
        build_hierarchies(Points(X, "euclidean"), len(X), [5], 2)


def test_every_source():
    X = np.random.default_rng(0).normal(size=(301, 140))
    X[X < 0.5] = 0
    D = cdist(X, X, "cityblock")
    blocks = Blocks(lambda a, b: D[np.ix_(a, b)], None)
    for space in (Matrix(D), Matrix(pdist(X, "cityblock")), blocks):
        check(space, D, [2, 10])
    for rows in (X, csr_array(X)):
        check(Points(rows, "euclidean"), cdist(X, X), [2, 10])
        check(Points(rows, "cosine"), cdist(X, X, "cosine") * (D > 0), [2, 10])


@pytest.mark.parametrize("spread", [1e-7, 1.5])
def test_great_circles(route, spread):
    X = np.random.default_rng(0).uniform(-spread, spread, (400, 2)) * [1, 2] + [0.05, 3]
    check(Points(X, "haversine"), haversine_distances(X), [2, 10])


def test_threads_and_pickling_change_no_bit(route):
    X = pieces(np.random.default_rng(0), 4500, 3).round()
    one, several = (build_hierarchies(Points(X, "euclidean"), len(X), [2, 9], n) for n in (1, 3))
    for a, b in zip(one, pickle.loads(pickle.dumps(several)), strict=True):
        for field in ("ends", "weights", "cores"):
            np.testing.assert_array_equal(getattr(a, field), getattr(b, field))


def test_memory_is_linear(route, peak_bytes):
    X = np.random.default_rng(0).normal(size=(4000, 4))
    assert peak_bytes(build_hierarchies, Points(X, "euclidean"), len(X), [5], 1) < 1000 * len(X)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_values_spoilt_after_the_checks_end_the_call(route, value):
    X = np.random.default_rng(0).normal(size=(500, 2)).astype(np.float32)
    X[::7, 0] = value
    try:
        (tree,) = build_hierarchies(Points(X, "euclidean"), len(X), [5], 1)
    except ValueError as error:
        assert "X changed" in str(error)
    else:
        merge_heights(tree)  # still a tree
