"""dbcv_score and the plain definition against the numbers that outside implementations gave."""

import csv
from pathlib import Path

import pytest

import reference
from benchmarks import datasets
from dbcvrev import compat, dbcv_score
from reference.definition import dbcv

with open(Path(reference.__file__).parent / "expected" / "generated.csv", newline="") as file:
    GENERATED = list(csv.DictReader(file))


@pytest.mark.parametrize("row", GENERATED, ids="{0[dataset]}-{0[n]}-{0[seed]}".format)
def test_generated_sets(row):
    data = datasets.load(row["dataset"], int(row["n"]), int(row["seed"]))
    assert abs(dbcv_score(data.X, data.labels) - float(row["score"])) <= 1e-10


def test_skipping_duplicates_matches_the_authors_code(public_set):
    _, X, labels, scores = public_set
    assert abs(dbcv_score(X, labels, duplicates="skip") - scores["authors_code"]) <= 1e-12
    assert abs(dbcv(X, labels, duplicates="skip").score - scores["authors_code"]) <= 1e-12


def test_the_default_matches_dbcv_revisited(public_set):
    _, X, labels, scores = public_set
    # It refuses the three sets with more than 25 features.
    expected = scores["dbcv_revisit"] if X.shape[1] <= 25 else dbcv(X, labels).score
    assert abs(dbcv_score(X, labels) - expected) <= 1e-12


def test_compat_matches_dbcv_revisited_and_r(public_set):
    _, X, labels, scores = public_set
    score = compat.DBCV_score(X, labels)
    assert abs(score - scores["r_sqeuclidean"]) <= 1e-12
    if X.shape[1] <= 25:
        assert abs(score - scores["dbcv_revisit"]) <= 1e-12
