"""The forms that X may take, and the errors for those it may not."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from dbcvrev import dbcv_score
from dbcvrev._distances.metrics import resolve_metric
from dbcvrev._distances.spaces import make_space, read_data
from reference.definition import dbcv

pytestmark = pytest.mark.filterwarnings("error")


def unaligned(X):
    return np.frombuffer(b"\0" + X.tobytes(), X.dtype, offset=1).reshape(X.shape)


FORMS = {
    "list": np.ndarray.tolist,
    "list of rows": list,
    "decimals": lambda X: [[Decimal(x) for x in row] for row in X.tolist()],
    "fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(np.repeat(X, 2, 0), 3, 1)[::2, ::3],
    "reversed": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "unaligned": unaligned,
    "nothing masked": np.ma.masked_invalid,
    "frame": lambda X: pd.DataFrame(X, index=np.arange(len(X))[::-1]),
    "nullable frame": lambda X: pd.DataFrame(X).convert_dtypes(),
    "mixed frame": lambda X: pd.DataFrame(X).astype({0: "int16", 1: "float32", 2: object}),
    **{
        dtype: lambda X, dtype=dtype: X.astype(dtype)
        for dtype in ["f2", "f4", "g", ">f4", ">f8", "i2", "u2", "i4", ">i8", "u8", "O"]
    },
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("metric", ["sqeuclidean", "cosine", "cityblock"])
def test_forms_of_the_same_numbers(clustered, form, metric):
    X, labels = clustered()
    X = np.round(X * 50 + 1000)  # exact in every dtype above
    given = FORMS[form](X.copy())
    score = dbcv_score(given, labels, metric=metric)
    assert abs(score - dbcv(X, labels, metric=metric).score) <= 1e-10
    assert np.array_equal(np.asarray(given, float), X)


def test_booleans(clustered):
    X, labels = clustered(d=40)
    expected = dbcv_score((X > 0).astype(float), labels)
    assert dbcv_score(X > 0, labels) == expected
    assert dbcv_score(pd.DataFrame(X > 0).astype({0: float}), labels) == expected


def test_a_read_only_memory_map(clustered, tmp_path):
    X, labels = clustered()
    np.save(tmp_path / "X.npy", X)
    labels.flags.writeable = False
    assert dbcv_score(np.load(tmp_path / "X.npy", mmap_mode="r"), labels) == dbcv_score(X, labels)


@pytest.mark.parametrize("dtype", [np.int64, np.uint64, np.longdouble, object, "frame"])
def test_digits_beyond_float64_are_kept(clustered, dtype):
    if dtype in (np.longdouble, "frame") and np.finfo(np.longdouble).nmant < 63:
        pytest.skip("long double is no wider than float64 here")
    X, labels = clustered()
    X = np.round(X * 100).astype(np.int64)
    timestamps = X + np.array([18 * 10**17, 17 * 10**17, 10**4])
    if dtype == "frame":
        timestamps = pd.DataFrame(timestamps).astype({1: "Int64", 2: float})
    else:
        timestamps = timestamps.astype(dtype)
    assert dbcv_score(timestamps, labels) == dbcv_score(X, labels)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("name", ["sqeuclidean", "cosine"])
def test_floats_reach_the_engine_uncopied(peak_bytes, dtype, order, name):
    X, metric = np.ones((10_000, 384), dtype, order), resolve_metric(name, {})
    X[:, 0] = 0

    def prepare():
        assert make_space(read_data(X, metric, len(X)), metric, np.arange(len(X)), False).X is X

    assert peak_bytes(prepare) < X.nbytes / 10


def spoiled(value, dtype=object):
    X = np.arange(12.0).reshape(6, 2).astype(dtype)
    X[4, 1] = value
    return X


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (spoiled(np.nan, float), "NaN.*row 4, column 1"),
        (np.asfortranarray(spoiled(-np.inf, "f4")), "infinity at row 4, column 1"),
        (sparse.csc_array(spoiled(np.nan, float)), "NaN.*row 4, column 1"),
        (spoiled(None).tolist(), "missing.*row 4, column 1"),
        (spoiled(pd.NA), "missing.*row 4, column 1"),
        (pd.DataFrame(spoiled(None)).astype("Int64"), "missing.*row 4, column 1"),
        (np.ma.masked_equal(spoiled(99, float), 99), "masked.*row 4, column 1"),
        (spoiled("1.5").tolist(), "text.*1.5.*row 4, column 1"),
        (pd.DataFrame(spoiled("n/a")), "text.*n/a.*row 4, column 1"),
        (spoiled(1, str), "text.*row 0"),
        (spoiled(1j), "complex.*row 4"),
        (spoiled(1j, complex), "complex"),
        (sparse.csr_array(spoiled(1j, complex)), "complex"),
        (spoiled(10**400), "too large"),
        (np.zeros((6, 2), "datetime64[s]"), "dates"),
        (pd.DataFrame({"a": range(6), "b": pd.Timestamp(0)}), "Timestamp.*column 1"),
        (np.zeros(6), "2-D.*reshape"),
        (np.zeros((6, 2, 2)), "2-D"),
        (None, "2-D"),
        ([[1, 2]] * 5 + [[1]], "equal length"),
        (np.zeros((5, 2)), "5 rows and 6 labels"),
        (np.zeros((6, 0)), "empty"),
    ],
)
@pytest.mark.parametrize("labels", [[0, 0, 0, 1, 1, 1], [-1] * 6])
def test_bad_x(X, labels, message):
    with pytest.raises(ValueError, match=message):
        dbcv_score(X, labels)


@pytest.mark.parametrize("X", [[], np.zeros((0, 2)), pd.DataFrame()])
def test_empty_input(X):
    with pytest.raises(ValueError, match="empty"):
        dbcv_score(X, [])


def test_nan_in_the_last_block_of_a_large_table():
    X = np.zeros((300_000, 2))
    X[-1, -1] = np.nan
    with pytest.raises(ValueError, match="row 299999"):
        dbcv_score(X, np.zeros(len(X)))
