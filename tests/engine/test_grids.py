"""Masks of pixels and voxels, whose core sums come from a convolution."""

import numpy as np
import pytest

from dbcvrev._engine.grids import grid_sums
from reference import definition
from tests.engine.shapes import assert_is_the_definitions, engine_tree


def disc(rng):
    pixels = np.indices((50, 50)).reshape(2, -1).T
    return pixels[np.hypot(*(pixels - [24.3, 25.1]).T) < 23].astype(float)


def box(rng):
    return rng.permutation(np.indices((14, 12, 11)).reshape(3, -1).T * [1, 1, 2.5] + 1000)


def repeats_and_a_stray(rng):
    pixels = disc(rng) * 0.25
    return np.vstack([pixels, pixels[::9], [[20, 20]]])


def flat_in_three_features(rng):
    return np.insert(disc(rng), 1, 7, axis=1)


MASKS = [disc, box, repeats_and_a_stray, flat_in_three_features]


@pytest.mark.parametrize("exponent", [1, 1.5, 2, 3])
@pytest.mark.parametrize("mask", MASKS)
def test_sums(mask, exponent):
    X = mask(np.random.default_rng(0))
    unit, sums = grid_sums(X, exponent)
    D = definition.distances(X, X)
    expected = ((unit / np.where(D > 0, D, np.inf)) ** exponent).sum(axis=1)
    assert np.count_nonzero(sums == 0) <= 1
    np.testing.assert_allclose(sums[sums > 0], expected[sums > 0], rtol=1e-13)


def test_points_off_the_grid_or_on_a_sparse_one_are_refused():
    X = disc(None)
    assert grid_sums(np.vstack([X, [[1000, 1000]]]), 2) is None
    X[X[:, 0] == 20, 0] += 1e-10
    assert grid_sums(X, 2) is None


@pytest.mark.parametrize("metric", ["sqeuclidean", "euclidean"])
@pytest.mark.parametrize("mask", MASKS)
def test_every_point_has_the_definitions_parent(mask, metric):
    X = mask(np.random.default_rng(0))
    D = definition.distances(X, X, metric)
    for rules in ({}, {"skip_duplicates": True, "density_ties": True}):
        assert_is_the_definitions(engine_tree(X, "tree", metric, **rules), D, X.shape[1], **rules)


def test_a_mask_is_summed_by_the_transform(monkeypatch):
    calls, irfftn = [], np.fft.irfftn
    monkeypatch.setattr(np.fft, "irfftn", lambda *args: calls.append(1) or irfftn(*args))
    assert engine_tree(np.indices((120, 100)).reshape(2, -1).T * 1.0, None).engine == "tree"
    assert calls == [1]
