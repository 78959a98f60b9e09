"""Implementations with one known fault each, most of them unrelated to `reference.variants`."""

import json
from functools import partial

import numpy as np
import pytest

from benchmarks import public, worker
from benchmarks.__main__ import main
from benchmarks.conform import verdict
from benchmarks.conform.probes import PROBES
from benchmarks.report import conformance
from dbcvrev import compat, dbcv_score
from reference import definition, felsiq, hdbscan_rules, variants

pytestmark = pytest.mark.filterwarnings("ignore:DBCV needs at least two clusters")
score = partial(dbcv_score, n_jobs=1)


def findings(function):
    def outcome(data):
        return {"status": "ok", "score": worker.as_score(function(data.X, data.labels))}

    found = verdict.conventions(
        lambda inputs: [worker.outcome_of(partial(outcome, d)) for d in inputs]
    )
    return {topic: f["how"] for topic, f in found.items() if f["outcome"] == "differs"}


def literal_cores(X, labels):
    """The formula as printed, with nothing factored out."""
    cores = np.zeros(len(X))
    for label in set(labels):
        D = definition.distances(X[labels == label], X[labels == label])
        np.fill_diagonal(D, np.inf)
        with np.errstate(all="ignore"):
            mean = (D ** -X.shape[1]).sum(axis=1) / (len(D) - 1)
            cores[labels == label] = mean ** (-1 / X.shape[1])
    with np.errstate(all="ignore"):
        return definition.dbcv(X, labels, cores=cores).score


FAULTS = [
    (partial(score, metric="euclidean"), "distance", "Euclidean"),
    (partial(score, metric="cityblock"), "distance", "gives"),
    (lambda X, y: score(X, y) / 2, "distance", "gives"),
    (partial(score, dimension=2), "core distance", "always 2"),
    (lambda X, y: definition.dbcv(X, y, cores=np.zeros(len(X))).score, "core distance", "not used"),
    (partial(score, ties="density"), "tree ties", "densest first"),
    (lambda X, y: score(X[::-1], y[::-1]), "tree ties", "another order"),
    (partial(score, duplicates="skip"), "duplicates", "left out"),
    (lambda X, y: compat.DBCV_score(X, y) or 0.0, "two-point clusters", "noise"),
    (lambda X, y: score(X[y >= 0], y[y >= 0]), "noise", "left out"),
    (partial(score, noise_label=None), "noise", "a cluster"),
    (lambda X, y: score(X, y) if y.max() else None, "one cluster", "None"),
    (
        lambda X, y: score(X.round(12), y) if np.abs(X).max() < 1e-3 else score(X, y),
        "scale",
        "gives",
    ),
    (literal_cores, "many features", ""),
    (lambda X, y: round(score(X, y), 7), "precision", "digits"),
    (lambda X, y: score(X, y) + 1e-9, "precision", "1e-09"),
]


@pytest.mark.parametrize(("function", "topic", "words"), FAULTS, ids=[f[1] for f in FAULTS])
def test_one_fault_is_named_and_no_other(function, topic, words):
    found = findings(function)
    assert list(found) == [topic]
    assert words in found[topic]


@pytest.mark.parametrize("also", [(), ("euclidean",), ("kruskal",)], ids=str)
def test_every_known_choice_is_told_from_the_others(also):
    how = {choice: {p.topic: words} for p in PROBES for choice, words in p.known.items()}
    for choice in how:
        expected = how[choice] | (how[also[0]] if also else {})
        # Without core distances there are no ties, and a twin changes nothing.
        if len(expected) > len(also) and choice != "no cores":
            found = findings(lambda X, y, c=choice: variants.dbcv(X, y, c, *also))
            assert found == expected, choice


def test_several_faults_are_told_apart():
    found = findings(lambda X, y: hdbscan_rules.validity_index(X, y).score)
    assert list(found)[:4] == ["distance", "tree ties", "duplicates", "two-point clusters"]
    assert "Kruskal" in findings(felsiq.dbcv)["tree ties"]


def test_the_definition_has_no_finding():
    assert findings(lambda X, y: definition.dbcv(X, y).score) == {}


def test_the_command_passes_dbcvrev_and_fails_on_a_gap_that_no_probe_shows(
    monkeypatch, tmp_path, capsys
):
    monkeypatch.setattr(public, "available", lambda: False)
    assert main(["conform", "dbcvrev"]) == 0
    assert "make data" in capsys.readouterr().out
    (tmp_path / "late.py").write_text(
        "from dbcvrev import dbcv_score\n"
        "def f(X, labels): return dbcv_score(X, labels) + 0.25 * (len(X) == 1000)\n"
    )
    assert main(["conform", f"{tmp_path / 'late.py'}:f"]) == 1
    assert "3 of 6; worst gap 0.25" in capsys.readouterr().out


def test_the_table_shows_what_was_recorded(tmp_path):
    sets = {"public": {"sets": 3, "agree": 1, "unscored": 1, "worst_gap": 0.5, "worst_on": "a"}}
    found = {"noise": {"outcome": "differs", "how": "so"}, "scale": {"outcome": "agrees"}}
    (tmp_path / conformance.FILE_NAME).write_text(
        json.dumps({"kdbcv": {"sets": sets, "conventions": found}})
    )
    totals, differences = conformance.regions(tmp_path)["conformance"]
    assert list(totals.rows[0].values()) == ["k-DBCV", "1 of 3; no score on 1; worst gap 0.5 (a)"]
    assert differences.rows == [{"Implementation": "k-DBCV", "Differs on": "noise", "How": "so"}]


def test_a_method_that_takes_0_for_noise_is_told_so(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(public, "available", lambda: False)
    (tmp_path / "like_r.py").write_text(
        "from dbcvrev import dbcv_score\ndef f(X, l): return dbcv_score(X, l, noise_label=0)\n"
    )
    assert main(["conform", f"{tmp_path / 'like_r.py'}:f"]) == 1
    assert "FAILED: it differs on labels." in capsys.readouterr().out
