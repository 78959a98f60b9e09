"""Cityblock and Chebyshev distances from the engine's own loops."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from dbcvrev import dbcv_score
from dbcvrev._distances.metrics import resolve_metric
from dbcvrev._distances.spaces import make_space
from dbcvrev._engine import builds, forced
from dbcvrev._engine.contract import ABSOLUTE
from dbcvrev._engine.sources import source_for
from dbcvrev._engine.strips import strips
from dbcvrev._engine.threads import Team
from reference.definition import dbcv

pytestmark = pytest.mark.parametrize("metric", ABSOLUTE)


@pytest.mark.parametrize("build", builds.available())
@pytest.mark.parametrize("d", [1, 2, 7, 70])
def test_the_distances_have_scipys_bits(d, build, metric):
    X, rows, team = np.random.default_rng(d).normal(size=(77, d)), np.arange(77), Team(1)
    with forced(build=build):
        space = make_space(X, resolve_metric(metric, {}), rows, False)
        distances = source_for(space, rows, team).create()
        assert type(distances).__name__ == "Absolute"
        for strip, top, bottom in strips(distances, rows, np.full(77, 77), team):
            assert np.array_equal(strip[: bottom - top, :77], cdist(X[top:bottom], X, metric))


@pytest.mark.parametrize("d", [2, 70])
@pytest.mark.parametrize("scale", [1, 1e200])
@pytest.mark.parametrize("options", [{}, {"duplicates": "skip"}, {"ties": "density"}])
def test_scores_with_ties_and_twins(options, scale, d, metric, clustered):
    X, labels = clustered(n=700, d=d)
    X = np.round(X, 2) * scale
    X[:30], labels[:30] = X[30:60], labels[30:60]
    expected = dbcv(X, labels, metric=metric, **options).score
    assert dbcv_score(X, labels, metric=metric, **options) == pytest.approx(expected, abs=1e-11)
