import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import sparse
from scipy.spatial.distance import cdist, pdist
from sklearn.cluster import DBSCAN

from dbcvrev import DBCVSearch, dbcv_report
from dbcvrev._engine import builds, forced
from reference.margin import margins
from tests.engine.shapes import SHAPES, SMOOTH


def check(X, labels, form=np.asarray, has_ties=False, **options):
    rows = dbcv_report(form(X), labels, **options).rows()
    plain = margins(X, labels, **options)
    np.testing.assert_allclose(rows["core_distance"], plain.core, rtol=2e-4)
    np.testing.assert_allclose(rows["margin"], plain.margin, rtol=0, atol=4e-4)
    assert rows["label"].tolist() == labels.tolist()
    assert has_ties or rows["internal"].tolist() == plain.internal.tolist()
    scored = ~np.isnan(plain.margin)
    assert rows["nearest_cluster"].notna().tolist() == scored.tolist()
    named = np.unique(labels).searchsorted(rows["nearest_cluster"][scored].to_numpy(int))
    pulls = plain.pulls[scored]
    np.testing.assert_allclose(pulls[np.arange(len(pulls)), named], pulls.min(axis=1), rtol=4e-4)


@pytest.mark.parametrize("engine", ["dense", "tree"])
@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape(shape, engine):
    rng = np.random.default_rng(SHAPES.index(shape))
    X = shape(rng, 600, rng.integers(1, 5))
    labels = X[:, 0].argsort().argsort() // 200
    labels[rng.integers(600, size=30)] = rng.integers(-1, 3, size=30)
    labels[:3] = 7, 8, 8  # clusters of one row and of two
    with forced(engine):
        check(X, labels, has_ties=shape not in SMOOTH)


@pytest.mark.parametrize("d", [3, 40, 150])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"metric": "euclidean"},
        {"metric": "cosine", "dimension": 2.5},
        {"metric": "minkowski", "p": 3},
        {"metric": "seuclidean"},
        {"ties": "density"},
    ],
    ids=str,
)
def test_metrics_and_options(clustered, options, d):
    check(*clustered(300, d, 5), **options)


@pytest.mark.parametrize("spread", [1e-6, 0.1])
def test_haversine(clustered, spread):
    X, labels = clustered(300, 2, 5)
    check(X * spread + 0.2, labels, metric="haversine")


@pytest.mark.parametrize("duplicates", ["collapse", "skip"])
def test_twins_within_and_between_clusters(clustered, duplicates):
    X, labels = clustered(200, 2)
    X[100:160] = X[:60]
    check(X, labels, duplicates=duplicates, has_ties=True)


def test_other_forms_of_input(clustered):
    X, labels = clustered(150, 4)
    for D in cdist(X, X), pdist(X):
        check(D, labels, metric="precomputed", dimension=4)
    check(X, labels, metric=lambda u, v: np.abs(u - v).sum())
    check(X.astype(np.float32).astype(float), labels, form=lambda X: X.astype(np.float32))
    wide = sparse.random_array((150, 9000), density=0.02, random_state=0).toarray()
    rows = dbcv_report(sparse.csr_array(wide), labels, metric="cosine").rows()
    pd.testing.assert_frame_equal(
        rows, dbcv_report(wide, labels, metric="cosine").rows(), rtol=4e-4, atol=8e-4
    )


@pytest.mark.parametrize("build", builds.available())
def test_every_build(clustered, build):
    with forced(build=build):
        check(*clustered(300, 2, 7))


@pytest.mark.parametrize("d", [2, 40])
def test_threads_change_no_bit(clustered, d):
    X, labels = clustered(4500, d, 30)
    one, several = (dbcv_report(X.round(), labels, n_jobs=n).rows() for n in (1, 3))
    pd.testing.assert_frame_equal(one, several, check_exact=True)


@pytest.mark.parametrize("scale", [2.0**-900, 2.0**900])
def test_margins_at_any_scale(blobs, scale):
    X, y = blobs
    scaled, plain = (dbcv_report(X * s, y).rows()["margin"] for s in (scale, 1))
    np.testing.assert_allclose(scaled, plain, atol=4e-4)


def test_a_relabelled_row_is_found_on_the_index_of_X(blobs):
    X, y = blobs
    frame = pd.DataFrame(X, index=pd.Index([f"id{i // 2}" for i in range(len(X))], name="id"))
    names = np.array(["=a", "b", "c"], object)[y]
    home, names[10] = names[10], "b" if names[10] != "b" else "c"
    names[:2], frame.iloc[0] = ("other", None), np.nan
    report = dbcv_report(frame, names, noise_label=["other", np.nan])
    names[:] = "changed later"
    rows = pickle.loads(pickle.dumps(report)).rows()
    assert rows.index.equals(frame.index)
    assert np.flatnonzero(rows["margin"] < 0).tolist() == [10]
    assert rows["nearest_cluster"].iloc[10] == home
    assert rows["label"].iloc[0] == "other"
    assert rows["label"].isna().tolist() == [False, True] + [False] * 118
    assert rows.iloc[:2][["core_distance", "nearest_cluster", "margin"]].isna().all(axis=None)


def test_large_integer_labels_stay_whole(blobs):
    X, y = blobs
    labels = np.where(np.arange(len(y)) < 5, -1, y + 2**60)
    rows = dbcv_report(X, labels).rows()
    assert rows["label"].tolist() == labels.tolist()
    assert set(rows["nearest_cluster"].dropna()) <= set(labels[5:].tolist())


def test_the_report_of_a_search(blobs):
    search = DBCVSearch(DBSCAN(), {"eps": [0.5]}).fit(blobs[0])
    assert -1 in search.labels_
    expected = dbcv_report(blobs[0], search.labels_).rows()
    pd.testing.assert_frame_equal(search.best_report_.rows(), expected)


@pytest.mark.parametrize("label", [-1, 0, "one"])
def test_fewer_than_two_clusters(blobs, label):
    with pytest.warns(UserWarning):
        rows = dbcv_report(blobs[0], [label] * 120).rows()
    assert (rows["label"] == label).all()
    assert rows[["core_distance", "nearest_cluster", "margin"]].isna().all(axis=None)
    assert not rows["internal"].any()


def test_editing_the_table_or_X_misleads_nobody(blobs):
    X, y = blobs
    report, stale = dbcv_report(X, y), dbcv_report(X, y)
    rows = report.rows()
    rows.loc[:, "margin"] = 9.0
    assert report.rows()["margin"].max() < 1
    X *= 2
    with pytest.raises(ValueError, match="X has changed"):
        stale.rows()


def test_colour_by_margin_puts_the_misplaced_row_on_top(blobs):
    X, y = blobs
    y[10] = (y[10] + 1) % 3
    report = dbcv_report(X, y)
    ax = report.plot(Figure().subplots(), color_by="margin", n_marked=0)
    assert ax.lines[-1].get_xydata().tolist() == [X[10].tolist()]
    with pytest.raises(ValueError, match="color_by"):
        report.plot(color_by="size")
