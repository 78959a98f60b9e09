import copy
import pickle

import numpy as np
import pytest
from scipy import spatial
from scipy.spatial.distance import cdist, pdist, squareform

from dbcvrev._engine import builds, forced
from dbcvrev.utils import cKDTree, mst_linkage_core_condensed
from reference import definition
from tests.engine.shapes import SHAPES


@pytest.fixture(params=builds.available(), autouse=True)
def build(request):
    with forced(build=request.param):
        yield


def assert_is_prims_tree(condensed):
    D = squareform(condensed).astype(float)
    parent, weight, order = definition.spanning_tree(D, np.full(len(D), -np.inf))
    endpoints, weights = mst_linkage_core_condensed(condensed)
    np.testing.assert_array_equal(endpoints, np.column_stack([parent[order], order])[1:])
    np.testing.assert_array_equal(weights, weight[order[1:]])


@pytest.mark.parametrize("shape", SHAPES)
def test_condensed_tree_follows_the_tie_rule(shape):
    rng = np.random.default_rng(SHAPES.index(shape))
    for n, d in [(2, 1), (9, 2), (150, 1), (400, 2), (900, 5)]:
        assert_is_prims_tree(pdist(shape(rng, n, d)))


def test_condensed_input_that_misleads_the_sample():
    condensed = np.random.default_rng(0).random(400 * 399 // 2)
    condensed[::101] += 1
    assert_is_prims_tree(condensed)


def test_condensed_input_in_any_form():
    condensed = np.random.default_rng(0).integers(-3, 9, size=45)
    for form in (
        condensed,
        condensed.astype("f4"),
        condensed.astype(">f8"),
        (condensed * 1.0)[::-1],
    ):
        assert_is_prims_tree(form)
    endpoints, weights = mst_linkage_core_condensed([np.inf, np.inf, 2])
    assert (endpoints.tolist(), weights.tolist()) == ([[0, 1], [1, 2]], [np.inf, 2])
    assert [part.shape for part in mst_linkage_core_condensed([])] == [(0, 2), (0,)]


@pytest.mark.parametrize(
    ("condensed", "cause"),
    [
        ([1.0, 2.0], "2 entries"),
        ([1, np.nan, 3], "NaN at position 1"),
        (np.r_[np.ones(4949), np.nan], "NaN at position 4949"),
        (np.zeros((3, 3)), "1-D"),
        (["1"], "real numbers"),
    ],
)
def test_bad_condensed_input(condensed, cause):
    with pytest.raises(ValueError, match=cause):
        mst_linkage_core_condensed(condensed)


@pytest.mark.parametrize("shape", SHAPES)
def test_queries_find_what_a_full_search_finds(shape):
    rng = np.random.default_rng(SHAPES.index(shape))
    for n, d, k in [(3, 2, 5), (700, 1, 4), (700, 2, 2), (700, 3, 60), (300, 20, 3)]:
        data, x = shape(rng, n, d), shape(rng, 40, d)
        tree = cKDTree(data)
        for exclude in (None, (0, n), (n // 3, n - n // 9)):
            squared = np.pad(
                definition.distances(x, data), [(0, 0), (0, k)], constant_values=np.inf
            )
            squared[:, slice(*exclude or (0, 0))] = np.inf
            distances, rows = tree.query(x, k, exclude=exclude)
            np.testing.assert_array_equal(distances, np.sqrt(np.sort(squared)[:, :k]))
            np.testing.assert_array_equal(np.sqrt(np.take_along_axis(squared, rows, 1)), distances)
            assert np.all((rows == n) == np.isinf(distances))
            assert all(len(set(found[found < n])) == sum(found < n) for found in rows)

            radii = np.quantile(cdist(x, data), 0.1, axis=1, method="lower")
            expected = [np.flatnonzero(row).tolist() for row in squared <= radii[:, None] ** 2]
            assert tree.query_ball_point(x, radii, exclude=exclude).tolist() == expected


@pytest.mark.parametrize("k", [1, 3, [1], [4, 2], 40])
@pytest.mark.parametrize("query_shape", [(3,), (1, 3), (0, 3), (2, 5, 3)])
def test_results_have_scipys_form(query_shape, k):
    rng = np.random.default_rng(0)
    data, x = rng.random((30, 3)), rng.random(query_shape)
    ours, theirs = cKDTree(data), spatial.cKDTree(data)
    for found, expected in zip(ours.query(x, k), theirs.query(x, k), strict=True):
        assert type(found) is type(expected)
        np.testing.assert_allclose(found, expected, rtol=1e-15, strict=True)
    found, expected = (
        ours.query_ball_point(x, 0.4),
        theirs.query_ball_point(x, 0.4, return_sorted=True),
    )
    assert type(found) is type(expected)
    assert np.asarray(found).tolist() == np.asarray(expected).tolist()


def test_workers_scale_and_pickling_change_nothing():
    data = np.random.default_rng(0).random((9000, 2))
    tree = cKDTree(data)
    distances, rows = tree.query(data, 3)
    for scale in (2.0**-700, 2.0**700):
        scaled = pickle.loads(pickle.dumps(cKDTree(data * scale)))
        np.testing.assert_equal(scaled.query(data * scale, 3, workers=3), (distances * scale, rows))
    expected = spatial.cKDTree(data).query_ball_point(data, 0.03).tolist()
    assert tree.query_ball_point(data, 0.03, workers=3).tolist() == expected


def test_an_empty_tree_finds_nothing():
    tree = cKDTree(np.empty((0, 2)))
    assert tree.query([0, 0]) == (np.inf, 0)
    assert tree.query_ball_point([0, 0], 1) == []


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda tree: cKDTree([1, 2]), "shape"),
        (lambda tree: cKDTree([[0, 0], [0, np.nan]]), "row 1"),
        (lambda tree: tree.query([0, 0, 0]), "2 features"),
        (lambda tree: tree.query([[0, np.inf]]), "infinity"),
        (lambda tree: tree.query([0, 1e200]), "far from the origin"),
        (lambda tree: tree.query([0, 0], 0), "k must"),
        (lambda tree: tree.query([0, 0], 1.5), "k must"),
        (lambda tree: tree.query([0, 0], exclude=(2, 1)), "exclude"),
        (lambda tree: tree.query([0, 0], exclude=(0, 9)), "exclude"),
        (lambda tree: tree.query([0, 0], exclude=1), "exclude"),
        (lambda tree: tree.query([0, 0], workers=0), "workers"),
        (lambda tree: tree.query_ball_point([0, 0], -1), "negative"),
    ],
)
def test_bad_tree_input(call, cause):
    with pytest.raises(ValueError, match=cause):
        call(cKDTree(np.eye(2)))


@pytest.mark.parametrize("dtype", ["f8", "f4", "i8"])
def test_the_tree_keeps_its_own_copy(dtype):
    A = np.array([[0, 0], [3, 4]], dtype)
    tree = cKDTree(A)
    A += 100
    for same in (tree, copy.copy(tree), copy.deepcopy(tree), pickle.loads(pickle.dumps(tree))):
        assert same.query([6, 8]) == (5, 1)
        with pytest.raises(ValueError, match="read-only"):
            same.data += 1


def test_a_huge_value_hides_no_distance():
    assert cKDTree([[0], [1], [1e190]]).query([0.75]) == (0.25, 1)
    with pytest.raises(ValueError, match=r"data .* row 1 .* 1e\+300 in row 2"):
        cKDTree([[0], [1], [1e300]])
    with pytest.raises(ValueError, match=r"x .* row 0 .* 1e\+300 in row 1"):
        cKDTree([[0], [1e300]]).query([0.75])
