"""dbcv_score against the plain definition, and the properties that follow from it."""

import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import dbcvrev
from dbcvrev import dbcv_score
from dbcvrev._options import Options
from dbcvrev._score import evaluate
from reference.definition import core_distances, dbcv, distances

pytestmark = pytest.mark.filterwarnings("error")
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=80)


@st.composite
def clusterings(draw):
    """Clusters from one point up, with noise and repeated rows, in 1 to 800 features."""
    sizes = [draw(st.integers(2, 25)), draw(st.integers(2, 4))]
    sizes += draw(st.lists(st.integers(1, 12), max_size=3))
    d = draw(st.sampled_from([1, 2, 3, 5, 8, 26, 70, 384, 800]))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    labels = np.repeat(np.arange(-1, len(sizes)), [draw(st.integers(0, 5)), *sizes])
    labels = rng.permutation(labels)
    X = rng.normal(size=(len(sizes), d))[labels] * 2 + rng.normal(size=(len(labels), d))
    for i, j in rng.integers(len(X), size=(draw(st.integers(0, 6)), 2)):
        X[i] = X[j]
    return X, labels


@seeded
@given(clusterings(), st.sampled_from(["collapse", "skip"]))
def test_equals_the_definition(data, duplicates):
    score, validity = dbcv_score(*data, per_cluster_scores=True, duplicates=duplicates)
    expected = dbcv(*data, duplicates=duplicates)
    assert type(score) is float
    assert_allclose([score, *validity], [expected.score, *expected.validity], rtol=0, atol=1e-10)


@seeded
@given(clusterings(), st.integers(-900, 900))
def test_scaling_by_a_power_of_two_changes_no_bit(data, power):
    X, labels = data
    assert dbcv_score(np.ldexp(X, power), labels) == dbcv_score(X, labels)


@seeded
@given(clusterings(), st.permutations([7, 0, 3, 1000, 10**15]))
def test_renaming_changes_no_bit(data, names):
    X, labels = data
    assert dbcv_score(X, np.array([*names, -1])[labels]) == dbcv_score(X, labels)


@pytest.mark.parametrize("scale", [1e-300, 1e-100, 1e100, 1e300])
@pytest.mark.parametrize("d", [2, 768])
def test_any_scale(clustered, scale, d):
    X, labels = clustered(d=d)
    expected = dbcv(X, labels).score
    assert abs(dbcv_score(X * scale, labels) - expected) <= 1e-10
    assert abs(dbcv(X * scale, labels).score - expected) <= 1e-10


@pytest.mark.parametrize("dimension", [0.01, 0.5, 1, 2.7, np.int64(40), 5000])
def test_dimension_overrides_the_number_of_features(clustered, dimension):
    X, labels = clustered()
    expected = dbcv(X, labels, dimension=dimension).score
    assert abs(dbcv_score(X, labels, dimension=dimension) - expected) <= 1e-10


@pytest.mark.parametrize("metric", ["sqeuclidean", "euclidean", "cityblock"])
def test_core_distances_beyond_float64_are_an_error(clustered, metric):
    X, labels = clustered()
    X[np.flatnonzero(labels == 0)[1:]] = 0
    with pytest.raises(ValueError, match="float64 range"):
        dbcv_score(X, labels, metric=metric, dimension=0.001, duplicates="skip")


def test_the_reference_cores_equal_the_literal_formula_in_unbounded_arithmetic(clustered):
    X, _ = clustered(n=6, d=500)
    D = distances(X, X)
    sums = [sum(Decimal(x) ** -500 for x in row if x) for row in D.tolist()]
    expected = [float((total / 5) ** (Decimal(-1) / 500)) for total in sums]
    assert_allclose(core_distances(D, 500), expected, rtol=1e-14)


def test_a_case_worked_by_hand():
    X, labels = [[0], [1], [50], [3], [4], [90]], ["b", "b", "-1", "c", "c", "a"]
    result = evaluate(X, labels, Options())
    assert (result.score, result.n_rows, result.n_clusters) == (0.75 * 4 / 6, 6, 2)
    assert result.labels.tolist() == ["a", "b", "c"]
    assert_array_equal(result.codes, [1, 1, -1, 2, 2, 0])
    assert_array_equal(result.sizes, [1, 2, 2])
    assert_array_equal(result.validity, [0, 0.75, 0.75])
    assert_array_equal(result.sparseness, [np.nan, 1, 1])
    assert_array_equal(result.separation, [np.nan, 4, 4])
    assert_array_equal(result.nearest, [-1, 2, 1])
    assert_array_equal(np.sort(result.sparseness_rows), [[-1, -1], [0, 1], [3, 4]])
    assert_array_equal(result.separation_rows, [[-1, -1], [1, 3], [3, 1]])


def test_clusters_on_one_spot_have_validity_zero():
    assert dbcv_score(np.ones((6, 2)), [0, 0, 0, 1, 1, 1]) == 0.0


@pytest.mark.parametrize(
    ("labels", "why", "n_labels"),
    [
        ([-1, -1, -1, -1], "every point is noise", 0),
        ([0, 0, 0, -1], "only one", 1),
        ([0, 0, 0, 1], "only one.*fewer than 2 points", 2),
        ([0, 1, 2, 3], "none.*4 here", 4),
    ],
)
def test_fewer_than_two_clusters_gives_zero_and_says_why(labels, why, n_labels):
    with pytest.warns(UserWarning, match=why) as caught:
        score, validity = dbcv_score(np.eye(4), labels, per_cluster_scores=True)
    assert (score, validity.tolist()) == (0.0, [0.0] * n_labels)
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("option", "values"),
    [
        ("duplicates", ["drop", None]),
        ("ties", ["random", 1]),
        ("n_jobs", [0, 1.5, "2", True]),
        ("dimension", [0, -1, 1e-20, np.nan, np.inf, "2", True]),
        ("noise_label", [0.5, np.inf, [[-1]]]),
        ("progress", ["no"]),
        ("per_cluster_scores", ["no"]),
        ("per_cluster", [True]),
    ],
)
def test_unknown_option_values(clustered, option, values):
    for value in values:
        with pytest.raises(ValueError, match=option):
            dbcv_score(*clustered(), **{option: value})


@pytest.mark.parametrize("n_jobs", [None, 1, np.int8(3), -2, -1000, 10**30])
def test_forms_of_n_jobs(clustered, n_jobs):
    assert dbcv_score(*clustered(), n_jobs=n_jobs) == dbcv_score(*clustered())


def test_importing_and_scoring_load_nothing_heavier_than_numpy():
    code = (
        "import sys, dbcvrev; dbcvrev.dbcv_score([[0], [1], [3], [4]], list('aabb'));"
        "print(*{'scipy', 'sklearn', 'pandas', 'matplotlib', 'joblib', 'tqdm'} & {*sys.modules})"
    )
    home = Path(dbcvrev.__file__).parents[1]
    assert subprocess.check_output([sys.executable, "-c", code], cwd=home, text=True) == "\n"


def test_every_export_loads():
    assert all(getattr(dbcvrev, name) is not None for name in dbcvrev.__all__)
    assert not hasattr(dbcvrev, "no_such_name")
