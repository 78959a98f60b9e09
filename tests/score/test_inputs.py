"""The forms that X may take, and the errors for those it may not."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, pdist
from sklearn.cluster import HDBSCAN
from sklearn.datasets import make_moons

from dbcvrev import compat, dbcv_score
from dbcvrev._distances.metrics import resolve_metric
from dbcvrev._distances.resolution import find_lost_gap
from dbcvrev._distances.spaces import make_space, read_data
from dbcvrev._input.labels import group_rows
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
    groups = group_rows(np.arange(len(X)) % 2)

    def prepare():
        space = make_space(read_data(X, metric, groups), metric, groups.rows, False)
        assert space.X is X and not find_lost_gap(space, groups.rows)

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
        (np.ma.masked_equal(spoiled(99, float), 99), "missing.*row 4, column 1"),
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
@pytest.mark.parametrize("labels", [[0, 0, 0, 1, 1, 1], [-1, -1, -1, -1, 0, -1]])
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


VECTOR_COLUMNS = {
    "arrays": pd.Series,
    "lists": lambda rows: pd.Series([row if row is None else row.tolist() for row in rows]),
    "frame": lambda rows: pd.DataFrame({"embedding": rows}),
    "pandas over arrow": lambda rows: pd.Series(pd.arrays.ArrowExtensionArray(pa.array(rows))),
    "arrow": pa.array,
    "arrow fixed": lambda rows: pa.array(rows, pa.list_(pa.float32(), 3)),
    "arrow chunks": lambda rows: pa.chunked_array([rows[:9], rows[9:]]),
    "arrow table": lambda rows: pa.table({"embedding": rows}),
    "polars": lambda rows: pl.Series(pa.array(rows)),
    "polars fixed": lambda rows: pl.Series(pa.array(rows, pa.list_(pa.float32(), 3))),
    "polars frame": lambda rows: pl.DataFrame(pa.table({"embedding": rows})),
    "polars fixed frame": lambda rows: pl.DataFrame(
        pa.table({"embedding": pa.array(rows, pa.list_(pa.float32(), 3))})
    ),
}


@pytest.mark.parametrize("form", VECTOR_COLUMNS)
def test_a_column_of_vectors(clustered, form):
    X, labels = clustered()
    X, column = X.astype(np.float32), VECTOR_COLUMNS[form]
    expected = dbcv_score(X, labels)
    assert dbcv_score(column(list(X)), labels) == expected
    assert dbcv_score(column([*X[:-1], None]), labels) == expected  # a noise row
    with pytest.raises(ValueError, match=r"missing.*row 0"):
        dbcv_score(column([None, *X[1:]]), labels)


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ([1, 2, 3], "row 2 has 3 values"),
        (7, "int among vectors at row 2"),
        (["a", 1], "text.*row 2"),
    ],
)
def test_a_bad_vector(cell, message):
    with pytest.raises(ValueError, match=message):
        dbcv_score(pd.Series([[0, 1], [0, 2], cell, [5, 5]]), [0, 0, 1, 1])


@pytest.mark.parametrize(
    "options",
    [{"metric": name} for name in ("sqeuclidean", "cosine", "correlation", "cityblock", "canberra")]
    + [{"metric": name} for name in ("seuclidean", "mahalanobis", "jensenshannon", "nan_euclidean")]
    + [{"metric": "haversine"}, {"w": [1, 2, 3]}, {"ties": "density"}],
    ids=str,
)
@pytest.mark.parametrize("value", [np.nan, -np.inf])
def test_noise_rows_need_not_be_finite(clustered, options, value):
    X, labels = clustered(d=2 if options.get("metric") == "haversine" else 3)
    X, kept = (X + 15) / 30, labels >= 0
    X[~kept, 1] = value
    expected = dbcv_score(X[kept], labels[kept], **options) * kept.mean()
    assert dbcv_score(X, labels, **options) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(("n", "d"), [(30_000, 2), (4000, 5), (3000, 100)])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_no_engine_reads_a_noise_row(clustered, n, d, dtype):
    X, labels = clustered(n, d)
    X, labels = X[::-1].astype(dtype), labels[::-1]
    expected = dbcv_score(X, labels)
    X[labels < 0] = np.resize([np.nan, np.inf, 1e38], d)
    assert dbcv_score(X, labels) == expected


@pytest.mark.parametrize(
    "form",
    [
        lambda X: X.tolist(),
        lambda X: pd.DataFrame(X, dtype="Int64"),
        lambda X: np.ma.array(np.where(X == None, 0, X).astype(np.int64), mask=X == None),  # noqa: E711
    ],
)
def test_a_missing_cell_in_a_noise_row_rounds_no_timestamp(clustered, form):
    if np.finfo(np.longdouble).nmant < 63:
        pytest.skip("long double is no wider than float64 here")
    X, labels = clustered()
    X = np.round(X * 100).astype(np.int64)
    timestamps = (X + 18 * 10**17).astype(object)
    timestamps[-1, 0] = None
    assert dbcv_score(form(timestamps), labels) == dbcv_score(X, labels)


def test_what_hdbscan_makes_of_infinite_and_missing_rows():
    X = make_moons(300, noise=0.05, random_state=0)[0]
    X[:5, 0], X[5:10, 1] = np.nan, np.inf
    with np.errstate(invalid="ignore"):
        labels = HDBSCAN(min_cluster_size=10, copy=True).fit_predict(X)
    assert {-2, -3} < set(labels)
    clean = np.where(np.isfinite(X), X, 0), np.maximum(labels, -1)
    expected = dbcv(*clean).score
    assert dbcv_score(X, labels) == pytest.approx(expected, abs=1e-10)
    for D in (cdist(X, X, "sqeuclidean"), pdist(X, "sqeuclidean")):
        score = dbcv_score(D, labels, metric="precomputed", dimension=2)
        assert score == pytest.approx(expected, abs=1e-10)
    assert compat.DBCV_score(X, labels) == compat.DBCV_score(*clean)
    assert compat.validity_index(X, labels) == compat.validity_index(*clean)
    assert type(compat.validity_index(X, labels)) is np.float64


@pytest.fixture
def frame():
    X, labels = make_moons(60, noise=0.05, random_state=0)
    return pd.DataFrame({"x": X[:, 0], "cluster": labels, "y": X[:, 1]})


@pytest.mark.parametrize(
    "slip",
    [
        lambda df: (df, df["cluster"]),
        lambda df: (df, df[["cluster"]]),
        lambda df: (df, df["cluster"].tolist()),
        lambda df: (df, df["cluster"] + 1),
        lambda df: (df, df["cluster"].map({0: "a", 1: "b"})),
        lambda df: (df.astype({"cluster": "category"}), df["cluster"].to_numpy()),
        lambda df: (df.astype({"cluster": str}), df["cluster"].astype(str)),
        lambda df: (pl.from_pandas(df), pl.from_pandas(df)["cluster"]),
        lambda df: (pa.table(df), pa.table(df)["cluster"]),
    ],
)
@pytest.mark.parametrize("score", [dbcv_score, compat.DBCV_score, compat.validity_index])
def test_labels_left_in_x(frame, slip, score):
    with pytest.raises(ValueError, match=r"column.*'cluster'"):
        score(*slip(frame))


def test_labels_that_are_a_view_of_x(frame):
    table = frame[["x", "y", "cluster"]].to_numpy().copy()
    with pytest.raises(ValueError, match="column 2 of X holds the labels"):
        dbcv_score(table, table[:, 2])
    assert dbcv_score(table[:, :2], table[:, 2]) == dbcv_score(frame[["x", "y"]], frame["cluster"])


def test_a_feature_that_the_clusters_follow_is_no_slip(frame):
    labels = frame["cluster"].to_numpy().copy()
    expected = dbcv_score(np.asarray(frame), labels)
    assert dbcv_score(frame.rename(columns={"cluster": "member"}), frame["cluster"]) == expected
    assert dbcv_score(frame.astype({"cluster": bool}), labels) == expected
    assert dbcv_score(frame, pd.Series(labels, name="x")) == expected
