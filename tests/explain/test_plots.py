import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from scipy import sparse
from scipy.spatial.distance import cdist, pdist

from dbcvrev import dbcv_report
from dbcvrev._explain.projection import project

PRECOMPUTED = {"metric": "precomputed", "dimension": 2}


def in_five_features(X):
    return X @ np.linalg.qr(np.random.default_rng(0).normal(size=(5, 2)))[0].T


def test_every_row_is_drawn_in_its_colour_and_the_pairs_are_marked(blobs):
    X, y = blobs
    y[:4] = -1, -1, -1, 7
    report, ax = dbcv_report(X, y), Figure().subplots()
    assert report.plot(ax) is ax
    noise, *clusters = (line for line in ax.lines if line.get_linestyle() == "None")
    assert noise.get_color() == "0.75"
    assert noise.get_xydata().tolist() == X[:4].tolist()
    drawn = np.vstack([line.get_xydata() for line in clusters])
    assert sorted(drawn.tolist()) == sorted(X[4:].tolist())
    lines = [line.get_xydata().tolist() for line in ax.lines]
    for pair in report.to_frame().dropna().filter(like="_rows").to_numpy().ravel():
        assert X[list(pair)].tolist() in lines


def test_clusters_stand_at_their_separation_and_sparseness(blobs):
    report = dbcv_report(*blobs)
    drawn = report.plot_clusters(Figure().subplots()).collections[0].get_offsets()
    expected = report.to_frame()[["separation", "sparseness"]].to_numpy()
    assert sorted(drawn.tolist()) == sorted(expected.tolist())


@pytest.mark.parametrize("scale", [1, 1e-100, 1e200])
@pytest.mark.parametrize(
    ("form", "metric"),
    [
        (in_five_features, None),
        (lambda X: sparse.csc_matrix(in_five_features(X)), None),
        (lambda X: cdist(X, X), "precomputed"),
        (pdist, "precomputed"),
    ],
)
def test_projection_of_flat_data_keeps_its_shape(blobs, form, metric, scale):
    X, _ = blobs
    projection = project(form(X) * scale, metric)
    ratios = pdist(projection.points) / pdist(X)
    assert ratios / ratios[0] == pytest.approx(1)
    assert all("Projection" in name for name in projection.names)


@pytest.mark.parametrize(
    ("form", "options", "expected"),
    [
        (lambda X: X[:, :1], {}, "row"),
        (lambda X: pd.DataFrame(X, columns=["$a^$", "b"]), {}, "$a^$"),
        (sparse.csr_array, {}, "feature 1"),
        (lambda X: X * 1e-100, {}, "feature 0 (in units of 1e-100)"),
        (lambda X: np.round(X / 4).astype(int), {}, "feature 0"),
        (lambda X: np.zeros((len(X), 4)), {}, "Projection: 4 features, principal component 1"),
        (in_five_features, {"metric": "cosine"}, "Projection: 5 features, principal component 1"),
        (
            lambda X: np.where(X > 10, np.nan, X),
            {"metric": "nan_euclidean"},
            "feature 0 (missing values at the mean)",
        ),
        (pdist, PRECOMPUTED, "Projection: scaling of the distances, axis 1"),
    ],
)
@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning", "ignore:.*deprecated")
def test_every_input_form_draws_with_labels_as_typed(blobs, drawn_texts, form, options, expected):
    X, y = blobs
    labels = ["<b>", "$x", r"$\oops{$"]
    report = dbcv_report(form(X), np.array(labels)[y], **options)
    assert {*labels, expected} <= set(drawn_texts(report.plot()))
    assert set(labels) <= set(drawn_texts(report.plot_clusters()))


@pytest.mark.parametrize("scale", [1e-295, 1e305])
def test_distances_at_the_limits_of_float64_are_explained(blobs, drawn_texts, scale):
    X, y = blobs
    report = dbcv_report(pdist(X) * scale, y, **PRECOMPUTED)
    assert "rescale X" in "".join(drawn_texts(report.plot_clusters()))


@pytest.mark.parametrize(
    ("X", "options"),
    [
        (np.ones((1, 3)), {}),
        (sparse.csr_array(np.eye(2, 3)), {}),
        (np.zeros((1, 1)), PRECOMPUTED),
    ],
)
def test_fewer_than_two_clusters(drawn_texts, X, options):
    with pytest.warns(UserWarning):
        report = dbcv_report(X, [-1] * X.shape[0], **options)
    assert "noise" in drawn_texts(report.plot())
    assert "Fewer than two" in "".join(drawn_texts(report.plot_clusters()))


def test_long_labels_stay_on_the_page(blobs, drawn_texts):
    X, y = blobs
    report = dbcv_report(X, [f"{label} is a long name " * 9 for label in y])
    for ax in report.plot(), report.plot_clusters():
        drawn_texts(ax)
        corners = np.vstack([text.get_window_extent().corners() for text in ax.texts])
        assert all(ax.figure.bbox.contains(*corner) for corner in corners)


def test_only_the_costliest_of_many_clusters_are_marked(drawn_texts):
    labels = np.arange(400) // 4
    report = dbcv_report(np.random.default_rng(0).normal(size=(400, 2)), labels)
    ax = report.plot()
    assert "Marked: the 10 costliest clusters" in drawn_texts(ax)
    worst = report.to_frame()["validity"].nsmallest(10).index
    assert {text.get_text() for text in ax.texts} == set(worst.astype(str))


def drawn_rows(ax):
    return np.vstack([line.get_xydata() for line in ax.lines if line.get_linestyle() == "None"])


def test_rows_are_drawn_on_the_layout_given(blobs, drawn_texts):
    X, y = blobs
    layout = pd.DataFrame(X[:, ::-1] + 100, columns=["$umap", "two"])
    report = dbcv_report(pdist(X), y, **PRECOMPUTED)
    ax = report.plot(coordinates=layout, n_marked=0)
    assert sorted(drawn_rows(ax).tolist()) == sorted(layout.to_numpy().tolist())
    assert {"$umap", "two"} <= set(drawn_texts(ax))
    assert not ax.texts
    assert "b" in drawn_texts(report.plot(coordinates=X, feature_names=["a", "b"]))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda layout: layout[1:], r"shape \(120, 2\)"),
        (lambda layout: layout.assign(third=0), r"shape \(120, 2\)"),
        (lambda layout: layout.astype(str), "coordinates contains text"),
        (lambda layout: layout[::-1], "another order"),
    ],
)
def test_a_layout_that_does_not_fit_is_refused(blobs, spoil, message):
    X, y = blobs
    with pytest.raises(ValueError, match=message):
        dbcv_report(pd.DataFrame(X), y).plot(coordinates=spoil(pd.DataFrame(X)))


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("form", ["flat", "wide", "sparse", "precomputed"])
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_noise_rows_that_are_not_finite_are_left_out(blobs, drawn_texts, form, value):
    X, y = blobs
    data = {"flat": X, "precomputed": cdist(X, X)}.get(form, in_five_features(X))
    data[:5, 1], y[:5] = value, -1
    if form == "precomputed":
        data[:5], data[:, :5] = value, value
    data = sparse.csr_array(data) if form == "sparse" else data
    ax = dbcv_report(data, y, **(PRECOMPUTED if form == "precomputed" else {})).plot()
    drawn_texts(ax)
    assert np.isfinite(drawn_rows(ax)).all(axis=1).sum() == len(X) - 5


@pytest.mark.parametrize("name", ["{}", "card_payment_wrong_exchange_rate_{}"])
def test_names_cover_no_point_and_no_other_name(drawn_texts, name):
    X = np.random.default_rng(0).random((2310, 2)) * [3, 1]
    report = dbcv_report(X, [name.format(row % 77) for row in range(len(X))])
    discs = report.to_frame()[["separation", "sparseness"]].to_numpy()
    for ax, points in (report.plot(), X), (report.plot_clusters(), discs):
        drawn_texts(ax)
        boxes = [Text.get_window_extent(text) for text in ax.texts]  # without the hairlines
        assert len(boxes) == 10
        for box in boxes:
            assert box.count_contains(ax.transData.transform(points)) == 0
            assert box.count_overlaps(boxes) == 1
            assert box.x1 < ax.bbox.x1
