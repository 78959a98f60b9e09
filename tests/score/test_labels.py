"""The forms that labels may take, and the errors for those they may not."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from dbcvrev import dbcv_score, entropy_score
from dbcvrev._input.labels import group_rows

pytestmark = pytest.mark.filterwarnings("error")


def named(*names):
    """Labels 0, 1, 2 and noise, as a list of these names."""
    return lambda labels: [names[label] for label in labels]


letters = named("a", "b", "c", "-1")
FORMS = {
    "list": np.ndarray.tolist,
    "column": lambda y: y[:, None],
    "nested column": lambda y: y[:, None].tolist(),
    "strided": lambda y: y.repeat(2)[::2],
    "nothing masked": np.ma.array,
    "gaps": named(3, 40, 200, -1),
    "noise in the middle": named(-9, -2, 5, -1),
    "huge gaps": named(-(2**63), 0, 2**63 - 1, -1),
    "beyond int64": named(2**63, 2**63 + 1, 2**80, -1),
    "huge floats": lambda y: np.array(named(0.0, 1e30, 1e300, -1.0)(y)),
    "int8 extremes": lambda y: np.array(named(-128, 0, 127, -1)(y), np.int8),
    "float list": named(0.0, 1.0, 2.0, -1.0),
    "strings": letters,
    "string array": lambda y: np.array(letters(y)),
    "bytes": lambda y: np.array(letters(y), "S"),
    "floats as text": lambda y: y.astype(float).astype(str),
    "strings and -1": named("a", "b", "c", -1),
    "numbers then strings": named(5, 10, "a", "-1"),
    "series": lambda y: pd.Series(y, index=np.arange(len(y))[::-1]),
    "frame": lambda y: pd.DataFrame({"cluster": letters(y)}),
    "index": pd.Index,
    "nullable": lambda y: pd.array(y, "Int64"),
    "string series": lambda y: pd.Series(letters(y), dtype="string"),
    "categorical": lambda y: pd.Categorical(letters(y), ["c", "unused", "-1", "a", "b"]),
    "categorical series": lambda y: pd.Series(pd.Categorical(y, [2, 7, 1, 0, -1], ordered=True)),
    **{dtype: lambda y, dtype=dtype: y.astype(dtype) for dtype in ["i1", ">i4", "f2", "f8", "O"]},
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_the_same_labels(clustered, form):
    X, labels = clustered()
    given = FORMS[form](labels.copy())
    expected = dbcv_score(X, labels, per_cluster_scores=True)
    np.testing.assert_equal(dbcv_score(X, given, per_cluster_scores=True), expected)
    assert_array_equal(np.asarray(given), np.asarray(FORMS[form](labels)))
    assert entropy_score(given, labels) == entropy_score(labels, given) == 0


@pytest.mark.parametrize(
    ("labels", "noise_label", "kept"),
    [
        ([0, 1, -1], 0, [-1, 1]),
        ([0, 1, -1], None, [-1, 0, 1]),
        ([0, 1, -1], "-1", [0, 1]),
        ([0, 1, -1], -1.0, [0, 1]),
        ([0, 1, -1], "noise", [-1, 0, 1]),
        ([0, 1, -1], 10**30, [-1, 0, 1]),
        ([-5, 10**9], -1, [-5, 10**9]),
        (["a", "noise", "-1"], "noise", ["-1", "a"]),
        (["0", "1", "-1"], 0, ["-1", "1"]),
        (["a", -1, "-1"], -1, ["a"]),
        (["a", 0, "b"], 0, ["a", "b"]),
        (np.array([0, 255], np.uint8), -1, [0, 255]),
        (np.array([2**64 - 1, 2**64 - 2], np.uint64), 2**64 - 1, [2**64 - 2]),
        (np.array([True, False]), -1, [False, True]),
        (np.array([True, False]), False, [True]),
    ],
)
def test_noise_label(labels, noise_label, kept):
    groups = group_rows(labels, noise_label)
    assert groups.labels.tolist() == kept
    assert [labels[row] for row in groups.rows] == kept


@pytest.mark.parametrize("k", [255, 256, 257, 65_535, 65_536, 65_537])
def test_rows_keep_their_order_for_any_number_of_labels(k):
    labels = np.random.default_rng(k).permutation(np.arange(3 * k) % k) - 1
    groups = group_rows(labels, -1)
    assert_array_equal(groups.rows, np.argsort(labels, kind="stable")[3:])
    assert_array_equal(groups.labels, np.arange(k - 1))
    assert (groups.sizes == 3).all()


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (np.array([0, 0, np.nan, 1]), "missing.*row 2"),
        ([0, 0, None, 1], "missing.*row 2"),
        (["a", "a", np.nan, "b"], "missing.*row 2"),
        (["a", "a", pd.NA, "b"], "missing.*row 2"),
        (pd.Series(["a", "a", None, "b"]), "missing.*row 2"),
        (pd.array([0, 0, None, 1], "Int64"), "missing.*row 2"),
        (pd.Categorical(["a", "a", None, "b"]), "missing.*row 2"),
        (np.ma.masked_equal([0, 0, 9, 1], 9), "missing.*row 2"),
        (np.array([0, 0, "NaT", 1], "datetime64[D]"), "missing.*row 2"),
        (np.array([0, 0, 0.5, 1]), "fractional.*row 2"),
        (["a", "a", 0.5, "b"], "fractional.*row 2"),
        (pd.Categorical([0, 0, 0.5, 1]), "fractional.*row 2"),
        (np.array([0, 0, np.inf, 1]), "infinite.*row 2"),
        ([0, 0, 1j, 1], "complex.*row 2"),
        ([0, 0, [1], 1], "one number or string.*row 2"),
        ([1, "1", 2, 2], "number 1 and the text '1'"),
        (["a", "a", b"b", b"b"], "cannot be sorted"),
        (np.zeros((4, 2)), "1-D"),
        ("abcd", "1-D"),
        (None, "1-D"),
        ([0, 0, 1], "4 rows and 3 labels"),
    ],
)
def test_bad_labels(labels, message):
    with pytest.raises(ValueError, match=message):
        dbcv_score(np.eye(4), labels)
