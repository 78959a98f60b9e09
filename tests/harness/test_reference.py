import sys

import numpy as np
import pandas as pd
import pytest

from benchmarks import datasets
from reference import adapters, felsiq, recorded

SMALL = {key: s for key, s in recorded.generated_scores("felsiq").items() if key[1] <= 1000}


def test_port_matches_the_real_package_on_public_sets(public_set):
    _, X, labels, scores = public_set
    for column, original in [("felsiq_original_mst", True), ("felsiq_kruskal", False)]:
        score = felsiq.dbcv(
            X, labels, check_duplicates=False, use_original_mst_implementation=original
        )
        assert abs(score - scores[column]) <= 1e-12


@pytest.mark.parametrize("key", SMALL, ids=str)
def test_port_matches_the_real_package_on_generated_sets(key):
    X, labels, _ = datasets.load(*key)
    assert abs(adapters.felsiq_port(X, labels) - SMALL[key]) <= 1e-12


def test_port_refuses_duplicates_among_clustered_rows_only():
    X = np.array([[0, 0], [0, 1e-10], [0, 1], [5, 0], [5, 1]])
    with pytest.raises(ValueError, match="within"):
        felsiq.dbcv(X, [0, 0, 0, 1, 1])
    assert felsiq.dbcv(X, [-1, 0, 0, 1, 1]) == pytest.approx(4 / 5 * 24 / 25)


def test_port_keeps_the_originals_quirks():
    X, labels, _ = datasets.load("moons", 200)
    assert felsiq.dbcv(X, np.zeros(200)) == pytest.approx(1)
    assert felsiq.dbcv(X, np.full(200, -1)) == felsiq.dbcv(X, np.arange(200)) == 0
    assert felsiq.dbcv(X, labels) > 0.5
    assert felsiq.dbcv(X * 2.0**-14, labels) == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("name", ["dbcvrev", "felsiq_port", "dbcv_revisited", "hdbscan"])
def test_adapters_share_a_signature_and_input_forms(name):
    adapter = getattr(adapters, name)
    X, labels, _ = datasets.load("moons+float32", 200)
    labels[:5] = -1
    try:
        plain = adapter(X.astype(float), labels, n_jobs=1)
    except adapters.Unavailable as reason:
        pytest.skip(str(reason))
    assert type(plain) is float
    assert adapter(pd.DataFrame(X), labels.astype(str)) == pytest.approx(plain, abs=1e-12)
    if name != "hdbscan":
        assert plain == pytest.approx(adapters.felsiq_port(X, labels), abs=1e-10)


@pytest.mark.parametrize(("python", "why"), [((3, 11), "Python 3.12"), ((3, 12), "not installed")])
def test_a_missing_peer_says_why(monkeypatch, python, why):
    with monkeypatch.context() as patch, pytest.raises(adapters.Unavailable, match=why):
        patch.delitem(sys.modules, "DBCV", raising=False)
        patch.setattr(adapters, "find_spec", lambda module: None)
        patch.setattr(sys, "version_info", python)
        adapters.dbcv_revisited([[0.0]], [0])
