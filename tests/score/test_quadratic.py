"""Weighted, standardised and Mahalanobis distances on enough rows to leave SciPy."""

import numpy as np
import pytest

from dbcvrev import dbcv_score
from dbcvrev._distances.metrics import resolve_metric
from dbcvrev._distances.spaces import make_space
from dbcvrev._engine.contract import Blocks, Points
from reference.definition import dbcv

METRICS = [
    ("seuclidean", {}),
    ("mahalanobis", {}),
    ("euclidean", {"w": [3, 0.1, 70]}),
    ("sqeuclidean", {"w": [3, 0.1, 70]}),
]


def kind_of_space(X, metric, params):
    return type(make_space(X, resolve_metric(metric, params), np.arange(len(X)), False))


@pytest.mark.parametrize(("metric", "params"), METRICS)
@pytest.mark.parametrize("form", ["continuous", "whole numbers", "near duplicates"])
def test_scores(form, metric, params, clustered):
    X, labels = clustered(n=2300, clusters=5)
    X = X * [1, 50, 0.01] + [0, 1e6, 0]
    X[:20] = X[20:40] * (1 + 1e-14 * (form == "near duplicates"))
    if form == "whole numbers":
        X = np.round(X * [10, 1, 1000])
    assert kind_of_space(X, metric, params) is (Points if form == "continuous" else Blocks)
    expected = dbcv(X, labels, metric=metric, **params).score
    assert dbcv_score(X, labels, metric=metric, **params) == pytest.approx(expected, abs=1e-11)


@pytest.mark.parametrize(("metric", "params"), METRICS)
def test_density_ties_still_ignore_the_order_of_the_rows(metric, params, clustered):
    X, labels = clustered(n=2300)
    order = np.random.default_rng(0).permutation(len(X))
    options = {"metric": metric, "ties": "density", **params}
    assert dbcv_score(X[order], labels[order], **options) == dbcv_score(X, labels, **options)
