"""The forms that labels may take, and the errors for those they may not."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from dbcvrev import dbcv_score, entropy_score
from dbcvrev._input.labels import encode, group_rows
from dbcvrev._input.noise import NOT_GIVEN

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
    "huge gaps": named(0, 2**62, 2**63 - 1, -(2**63)),
    "beyond int64": named(2**63, 2**63 + 1, 2**80, -1),
    "huge floats": lambda y: np.array(named(0.0, 1e30, 1e300, -1.0)(y)),
    "int8 extremes": lambda y: np.array(named(0, 1, 127, -128)(y), np.int8),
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
    "arrow": pa.array,
    "polars": lambda y: pl.Series(letters(y), dtype=pl.Categorical),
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
        ([-3, 0, -2, 1, -1], NOT_GIVEN, [0, 1]),
        (np.array([-3.0, -0.0, 1.0]), NOT_GIVEN, [0, 1]),
        (["-3", "-2.0", -4, "-2", " -1", "-0", "a-1", "-a"], NOT_GIVEN, ["-0", "-a", "a-1"]),
        (np.array([b"-2", b"\xff"]), NOT_GIVEN, [b"\xff"]),
        ([-3, 0, -2, 1, -1], -1, [-3, -2, 0, 1]),
        ([-3, 0, -2, 1, -1], [-3, 0], [-2, -1, 1]),
        ([-3, 0, -2, 1, -1], np.array([-1, 1]), [-3, -2, 0]),
        ([-3, 0, -2, 1, -1], range(-2, 1), [-3, 1]),
        ([0, -1], [], [-1, 0]),
        (["a", "noise", "Noise", -1], {"noise", -1}, ["Noise", "a"]),
        (["a", "noise"], None, ["a", "noise"]),
        (["a", "noise"], -1, ["a", "noise"]),
        ([0, None, -1], np.nan, [-1, 0]),
        ([0, None, -1], [-1, np.nan], [0]),
        ([0, None, -1], pd.NA, [-1, 0]),
        ([None, None], np.nan, []),
        (np.full(2, np.nan), np.nan, []),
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
    "word",
    ["noise", "Outlier", "unassigned", " NOISE ", "Not_assigned", "Unlabelled", "nan", "", b"noise",
    "Cluster -1", "-1_the_of_and", "(outliers)", "no cluster"],
)  # fmt: skip
def test_a_word_for_noise_needs_noise_label(clustered, word):
    X, labels = clustered()
    names = [b"a", b"b", b"c"] if isinstance(word, bytes) else "abc"
    given = named(*names, word)(labels)
    for form in (list, pd.Categorical):
        with pytest.raises(ValueError, match="pass noise_label="):
            dbcv_score(X, form(given))
    assert dbcv_score(X, given, noise_label=word) == dbcv_score(X, labels)
    assert dbcv_score(X, given, noise_label=None) == dbcv_score(X, labels % 4)


def test_other_words_are_clusters():
    words = ["Illinois", "cluster-1", "noise floor", "+", "-", "nano", "\u566a"]
    assert group_rows(words).labels.tolist() == sorted(words)
    assert len(group_rows(pd.Categorical(["a", "b"], ["a", "b", "noise"])).labels) == 2


def test_noise_label_in_another_case_is_a_slip():
    with pytest.raises(ValueError, match="noise_label='Noise'"):
        group_rows(["a", "Noise"], "noise")


@pytest.mark.parametrize("noise_label", [0.5, np.inf, [[1]], [0.5], {1: 2}, iter([1]), object()])
def test_bad_noise_label(noise_label):
    with pytest.raises(ValueError, match="noise_label must be"):
        group_rows([0, 1], noise_label)


@pytest.mark.parametrize(
    "labels",
    [
        np.array([0, 0, np.nan, 1]),
        [0, 0, None, 1],
        ["a", "a", np.nan, "b"],
        ["a", "a", pd.NA, "b"],
        pd.Series(["a", "a", None, "b"]),
        pd.array([0, 0, None, 1], "Int64"),
        pd.array([0, 0, None, 1], "int64[pyarrow]"),
        pd.Categorical(["a", "a", None, "b"]),
        np.ma.masked_equal([0, 0, 9, 1], 9),
        np.array([0, 0, "NaT", 1], "datetime64[D]"),
        pa.array([2**60, 2**60, None, 2**60 + 1]),
        pa.chunked_array([["a", "a"], [None, "b"]]),
        pa.array(["a", "a", None, "b"]).dictionary_encode(),
        pa.table({"cluster": pa.array(["a", "a", None, "b"]).dictionary_encode()}),
        pl.Series([2**60, 2**60, None, 2**60 + 1]),
        pl.DataFrame({"cluster": ["a", "a", None, "b"]}),
    ],
)
def test_missing_labels_are_noise_only_when_asked(labels):
    with pytest.raises(ValueError, match=r"missing.*row 2.*noise_label=numpy\.nan"):
        dbcv_score(np.eye(4), labels)
    assert group_rows(labels, np.nan).codes().tolist() == [0, 0, -1, 1]
    assert encode(labels, "y", allow_missing=True).codes.tolist() == [0, 0, -1, 1]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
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
