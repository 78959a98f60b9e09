from itertools import chain

import numpy as np
import pytest

from benchmarks import datasets, real, suites
from benchmarks.methods import METHODS
from reference.adapters import Unavailable

CASES = suites.cases_of(chain(*suites.SUITES.values()))
# These start an interpreter, so one tiny run would cost more than all the others.
IN_PROCESS = [case for case in CASES if not case.method.startswith(("import-", "cli-"))]


@pytest.mark.parametrize("dataset", sorted({case.dataset for case in IN_PROCESS}))
def test_every_case_runs_on_a_tiny_input(dataset):
    X, labels, options = data = datasets.load(dataset, 120, seed=1)
    assert X.shape[0] == len(labels) == 120
    assert datasets.fingerprint(data) == datasets.fingerprint(datasets.load(dataset, 120, seed=1))
    assert datasets.fingerprint(data) != datasets.fingerprint(datasets.load(dataset, 120, seed=2))
    for name in {case.method for case in IN_PROCESS if case.dataset == dataset}:
        method = METHODS[name]
        if method.package in ("dbcvrev", "scipy", "numpy"):
            result = method.prepare(X, labels, **options)()
            assert result is not None
            assert not isinstance(result, float) or np.isfinite(result)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # They overflow with many features.
def test_peers_are_asked_only_for_what_they_offer():
    for dataset, method in {(c.dataset, c.method) for c in CASES if c.method in suites.PEERS}:
        if METHODS[method].python:
            continue
        X, labels, options = datasets.load(dataset, 120 if dataset in ("photo", "geonames") else 12)
        try:
            assert isinstance(METHODS[method].prepare(X, labels, **options)(), float)
        except Unavailable as reason:
            assert "Python 3.12" in str(reason) or "not installed" in str(reason)


def test_the_headlines_are_measured_by_some_suite():
    assert {suites.Case(*pair, "dbcvrev") for pair in suites.HEADLINES.values()} <= set(CASES)


def test_awkward_inputs_are_what_they_claim():
    def load(name):
        return datasets.load(name, 100_000)

    assert len(np.unique(load("moons+rounded").X, axis=0)) < 50_000
    assert np.mean(load("moons+mostly-noise").labels == -1) == 0.9
    assert np.mean(load("one-giant").labels == 0) == 0.99
    assert np.abs(load("moons+outlier-first").X[0]).min() > 40
    agreement = np.mean(load("moons+random-labels").labels == load("moons").labels)
    assert agreement == pytest.approx(0.5, abs=0.01)
    assert len(np.unique(load("lattice").X, axis=0)) == 100_000
    assert len(set(load("scattered50").labels)) == 2_000


def test_real_inputs_are_what_they_claim():
    assert len(datasets.load("geonames", real.PLACES).X) == real.PLACES
    with pytest.raises(ValueError, match="has 234,908 rows"):
        datasets.load("geonames", real.PLACES + 1)
    assert len(set(datasets.load("photo", 1_000).labels)) == 6
    assert np.mean(datasets.load("umap+giant", 10_000).labels) == pytest.approx(0.99, abs=0.015)
    X, labels, _ = datasets.load("sentences", 3_000)
    assert np.allclose(np.linalg.norm(X, axis=1), 1, atol=1e-6)
    topic = X[labels == np.bincount(labels).argmax()]
    variances = np.linalg.svd(topic - topic.mean(axis=0), compute_uv=False) ** 2
    assert variances[:10].sum() > 0.8 * variances.sum()
