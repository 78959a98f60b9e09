"""entropy_score and purity_score."""

import numpy as np
import pytest
from sklearn.metrics import mutual_info_score
from sklearn.metrics.cluster import contingency_matrix

from dbcvrev import entropy_score, purity_score


@pytest.mark.parametrize(
    ("true", "pred", "entropy", "purity"),
    [
        ([0, 0, 0, 1, 1, 1], [0, 0, 0, 1, 1, 1], 0, 1),
        ([0, 0, 0, 1, 1, 1], [0, 0, 1, 1, 1, 0], np.log2(3) - 2 / 3, 2 / 3),
        ([0, 1, 0, 1], [0, 0, 1, 1], 1, 0.5),
        ([0, 1, 2, -1], [-1, -1, -1, -1], 2, 0.25),
        ([-1, -1, -1, -1], [0, 1, 2, -1], 0, 1),
        (["a", "-1"], ["-1", "-1"], 1, 0.5),
        ([], [], 0, 0),
    ],
)
def test_cases_worked_by_hand(true, pred, entropy, purity):
    scores = entropy_score(true, pred), purity_score(true, pred)
    assert scores == pytest.approx((entropy, purity), abs=1e-15)
    assert {type(score) for score in scores} == {float}


@pytest.mark.parametrize(("classes", "clusters"), [(1, 5), (5, 1), (7, 20), (300, 400)])
@pytest.mark.parametrize("gap", [1, 3, 10**12])
def test_against_scikit_learn(classes, clusters, gap):
    rng = np.random.default_rng(0)
    true, pred = rng.integers(classes, size=2000) * gap - 1, rng.integers(clusters, size=2000) * gap
    entropy = (mutual_info_score(true, true) - mutual_info_score(true, pred)) / np.log(2)
    assert entropy_score(true, pred) == pytest.approx(entropy, abs=1e-12)
    assert entropy_score(true.astype(str), -pred) == entropy_score(true, pred)
    assert purity_score(true, pred) == contingency_matrix(true, pred).max(axis=0).sum() / 2000


@pytest.mark.parametrize(("score", "expected"), [(entropy_score, 0), (purity_score, 1)])
def test_a_million_distinct_labels_take_linear_memory(peak_bytes, score, expected):
    labels = np.arange(1_000_000)
    assert score(labels, labels[::-1]) == expected
    assert peak_bytes(score, labels, labels[::-1]) < 16 * labels.nbytes


@pytest.mark.parametrize("score", [entropy_score, purity_score])
@pytest.mark.parametrize(
    ("true", "pred", "message"),
    [
        ([0, 1], [0], "different lengths: 2 and 1"),
        ([], [0], "different lengths"),
        ([0, None], [0, 1], "labels_true has a missing value at row 1"),
        ([0, 1], [np.nan, 1], "labels_pred has a missing value at row 0"),
    ],
)
def test_errors(score, true, pred, message):
    with pytest.raises(ValueError, match=message):
        score(true, pred)
