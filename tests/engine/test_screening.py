"""Inputs that float32 cannot tell apart, the choice of engine, and BLAS's threads."""

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from dbcvrev import dbcv_report, dbcv_score
from dbcvrev._engine import builds, forced
from reference import definition
from tests.engine.shapes import assert_is_the_definitions, blob, clumps, engine_tree


def barely_unequal(rng, n, d):
    """Distances that would tie, moved apart by far less than the screening error."""
    grid = rng.integers(3, size=(n, min(d, 12))).astype(float)
    return np.pad(grid, [(0, 0), (0, d - grid.shape[1])]) + 1e-9 * blob(rng, n, d)


def echoes(rng, n, d):
    """Shifted copies of one set, whose core distances agree to nine digits."""
    part = blob(rng, n // 4, d)
    return np.vstack([part + 40 * k for k in range(4)]) * (1 + 1e-10 * blob(rng, n // 4 * 4, 1))


def some_near_duplicates(rng, n, d):
    X = blob(rng, n, d)
    X[1:30:2] = X[:30:2] + 10.0 ** rng.integers(-12, -4, size=(15, 1)) * blob(rng, 15, d)
    return X


def a_tight_clump(rng, n, d):
    """More rows within the error of each other than a list has room for."""
    X = blob(rng, n, d)
    X[n // 2 : n // 2 + 140] = X[0] + 1e-6 * blob(rng, 140, d)
    return X


def far_from_the_origin(rng, n, d):
    return clumps(rng, n, d) + 1e9


def far_from_the_middle(rng, n, d):
    return blob(rng, n, d) + 1e3 * (np.arange(n) < n // 20)[:, None]


def wild_norms(rng, n, d):
    return blob(rng, n, d) * 10.0 ** rng.uniform(-3, 3, size=(n, 1))


def beyond_float32(rng, n, d):
    return blob(rng, n, d) * np.where(np.arange(n) % 100 == 7, 1e60, 1)[:, None]


HARD = [
    *(barely_unequal, echoes, some_near_duplicates, a_tight_clump),
    *(far_from_the_origin, far_from_the_middle, wild_norms, beyond_float32),
]
WIDTHS = [("tree", 4), ("scan", 8), ("lists", 60)]


@pytest.mark.parametrize(("engine", "d"), WIDTHS)
@pytest.mark.parametrize("shape", HARD)
def test_parents_inside_the_screening_error(shape, engine, d):
    X = shape(np.random.default_rng(HARD.index(shape)), 1200 if engine == "lists" else 800, d)
    D = definition.distances(X, X)
    for density_ties in (False, True):
        tree = engine_tree(X, engine, density_ties=density_ties)
        assert_is_the_definitions(tree, D, d, density_ties=density_ties)
        # The others may rightly be handed to the dense engine.
        if shape in (barely_unequal, echoes, far_from_the_origin) and (shape, d) != (
            barely_unequal,
            8,
        ):
            assert tree.engine == engine


@pytest.mark.parametrize("clusters", [3, 60])
@pytest.mark.parametrize("metric", ["sqeuclidean", "euclidean", "cosine"])
@pytest.mark.parametrize("shape", [*HARD, clumps])
def test_screened_separation_finds_the_dense_engines_pairs(shape, metric, clusters):
    rng = np.random.default_rng(clusters)
    X = shape(rng, 900, 70)
    labels = np.argsort(np.argsort(X[:, 0] + X[:, 1] / 3)) * clusters // len(X)
    frames = []
    for engine in ("dense", "lists"):
        with forced(engine):
            frames.append(dbcv_report(X, labels, metric=metric).to_frame())
    np.testing.assert_allclose(frames[1]["separation"], frames[0]["separation"], rtol=1e-13)
    np.testing.assert_allclose(frames[1]["validity"], frames[0]["validity"], rtol=0, atol=1e-13)


def test_screened_separation_of_large_clusters_with_ties():
    rng = np.random.default_rng(0)
    X = rng.integers(3, size=(12_000, 40))
    labels = np.minimum(X[:, :3].sum(axis=1), 2)
    with forced("dense"):
        expected = dbcv_report(X, labels, dimension=200.3).to_frame()
    with forced("lists"):  # the dimension leaves the trees to the dense engine
        assert dbcv_report(X, labels, dimension=200.3).to_frame().equals(expected)


@pytest.mark.parametrize(
    ("n", "intrinsic", "d", "expected"),
    [
        (100, 2, 2, "dense"),
        (20_000, 2, 2, "tree"),
        (20_000, 2, 9, "tree"),
        (30_000, 2, 40, "tree"),
        (10_000, 9, 9, "scan"),
        (5000, 200, 200, "lists"),
    ],
)
def test_the_data_chooses_the_engine(n, intrinsic, d, expected):
    rng = np.random.default_rng(0)
    X = blob(rng, n, intrinsic) @ np.linalg.qr(blob(rng, d, intrinsic))[0].T
    assert engine_tree(X, None).engine == expected


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_blas_runs_on_the_calls_own_threads(n_jobs, monkeypatch):
    seen, matmul = [], np.matmul

    def spy(*args):
        if len(seen) < 40:
            seen.append(min(blas_threads()))
        return matmul(*args)

    if not blas_threads():
        pytest.skip("this BLAS has no setting for threads")
    monkeypatch.setattr(np, "matmul", spy)
    X = blob(np.random.default_rng(0), 1500, 80)
    with threadpool_limits(2, "blas"), forced("lists"):
        before = blas_threads()
        dbcv_score(X, X[:, 0] > 1, n_jobs=n_jobs)
        assert blas_threads() == before
    assert set(seen) == {1}


@pytest.mark.parametrize("build", builds.available())
@pytest.mark.parametrize("engine", ["tree", "scan"])
@pytest.mark.parametrize(("d", "metric"), [(2, "sqeuclidean"), (3, "euclidean")])
def test_bounds_hold_where_float32_products_leave_their_range(d, metric, engine, build):
    """These two have sums of their own, which multiply gaps before dividing."""
    rng = np.random.default_rng(d)
    for power in range(-24, 25, 2):
        X = blob(rng, 400, d) * np.where(rng.random((400, 1)) < rng.random(), 10.0**power, 1)
        with forced(build=build):
            tree = engine_tree(X, engine, metric)
        assert_is_the_definitions(tree, definition.distances(X, X, metric), d, f"1e{power}")


@pytest.mark.parametrize("d", [2, 5])
def test_close_pairs_are_bounded_beyond_float32(d):
    rng = np.random.default_rng(d)
    X = blob(rng, 3000, d)
    X[:100] = X[100:200] + 1e-4 * blob(rng, 100, d)
    tree = engine_tree(X, "tree")
    assert_is_the_definitions(tree, definition.distances(X, X), d)
    assert np.median(tree["core_high"][:200] / tree["core_low"][:200]) < 1 + 1e-6
