import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.datasets import make_moons

from dbcvrev import dbcv_report, dbcv_score


@pytest.mark.parametrize(
    "options",
    [{}, {"metric": "minkowski", "p": 3}, {"ties": "density"}, {"noise_label": 0, "dimension": 5}],
)
def test_same_numbers_as_dbcv_score(blobs, options):
    score, validity = dbcv_score(*blobs, per_cluster_scores=True, **options)
    report = dbcv_report(*blobs, per_cluster_scores=True, **options)
    frame = report.to_frame()
    assert report.score == score
    assert frame["validity"].tolist() == validity.tolist()
    assert frame["contribution"].sum() == pytest.approx(score, abs=1e-15)


def test_pairs_are_the_rows_of_X_that_set_each_measure(blobs):
    X, y = blobs
    labels = np.array(["c", "a", "b"], dtype=object)[y]
    labels[:9] = "-1"
    distances = cdist(X, X, "sqeuclidean")

    def core(row):
        others = (labels == labels[row]) & (np.arange(len(X)) != row)
        return np.mean(distances[row, others] ** -2.0) ** -0.5

    frame = dbcv_report(X, labels).to_frame()
    assert frame.index.tolist() == ["a", "b", "c"]
    for label, cluster in frame.iterrows():
        assert cluster["size"] == np.sum(labels == label)
        for measure, other in ("sparseness", label), ("separation", cluster["nearest_cluster"]):
            i, j = cluster[f"{measure}_rows"]
            assert (labels[i], labels[j]) == (label, other)
            assert cluster[measure] == pytest.approx(max(distances[i, j], core(i), core(j)))


def test_singletons_are_listed_and_count_as_noise(blobs):
    X, y = blobs
    y[:3] = 2**60 + 1, -1, -1
    report = dbcv_report(X, y)
    frame = report.to_frame()
    assert (report.n_clusters, report.noise_share) == (3, 3 / 120)
    assert frame.loc[2**60 + 1].iloc[:3].tolist() == [1, 0, 0]
    assert frame.loc[2**60 + 1].iloc[3:].isna().all()
    assert repr(frame.loc[0, "nearest_cluster"]) == "1"
    assert "counted as noise: 1" in str(report)


@pytest.mark.parametrize(("label", "listed"), [(-1, 0), (4, 1)])
def test_fewer_than_two_clusters(blobs, label, listed):
    with pytest.warns(UserWarning):
        report = dbcv_report(blobs[0], [label] * 120, n_shuffles=2)
    assert (report.score, report.score_range, len(report.to_frame())) == (0, (0, 0), listed)
    assert "fewer than two clusters" in str(report)
    assert "fewer than two clusters" in report._repr_html_()


def test_summary_is_short_and_starts_with_the_costliest():
    rng = np.random.default_rng(0)
    labels = np.repeat(np.arange(30), rng.integers(4, 30, 30))
    report = dbcv_report(rng.normal(size=(len(labels), 2)) + 4 * labels[:, None], labels)
    frame = report.to_frame()
    costliest = (frame["size"] * (1 - frame["validity"])).nlargest(10).index.tolist()
    assert [int(line.split()[0]) for line in str(report).splitlines()[3:]] == costliest
    assert report._repr_html_().count("<tr>") == 11


def test_labels_stay_text(blobs):
    X, y = blobs
    report = dbcv_report(X, pd.Categorical.from_codes(y, ["<b>", "$x", "a\n\x1b[2J"]))
    assert all(text in str(report) for text in ["<b>", "$x", r"a\n\x1b[2J"])
    assert "&lt;b&gt;" in report._repr_html_()
    assert "<b>" not in report._repr_html_()


FORMS = {
    "array": lambda X: (X, {}),
    "list": lambda X: (X.tolist(), {}),
    "frame": lambda X: (pd.DataFrame(X, index=np.arange(len(X))[::-1]), {}),
    "sparse": lambda X: (sparse.coo_matrix(X), {}),
    "square": lambda X: (cdist(X, X, "sqeuclidean"), {"metric": "precomputed", "dimension": 2}),
    "condensed": lambda X: (pdist(X, "sqeuclidean"), {"metric": "precomputed", "dimension": 2}),
}


@pytest.mark.parametrize("form", FORMS)
def test_shuffled_scores_are_those_of_shuffled_rows(form):
    X, y = make_moons(150, noise=0.09, random_state=0)
    y[:5] = -1
    rng = np.random.default_rng(3)
    expected = [dbcv_score(X[order], y[order]) for order in map(rng.permutation, [150] * 8)]
    data, options = FORMS[form](X)
    report = dbcv_report(data, y, n_shuffles=8, random_state=3, **options)
    assert np.ptp(expected) > 0.01
    assert report.shuffled_scores == pytest.approx(expected, abs=1e-12)
    assert report.score_range == pytest.approx((min(expected), max(expected)), abs=1e-12)
    assert "8 shuffles" in str(report)


def test_shuffles_do_not_move_the_order_free_score(blobs):
    report = dbcv_report(*blobs, ties="density", n_shuffles=5)
    assert report.score_range == (report.score, report.score)


def test_shuffles_make_no_copy_of_a_distance_matrix(monkeypatch, blobs):
    from dbcvrev import _score

    X, y = blobs
    matrix, seen, measure = squareform(pdist(X)), [], _score.measure_clusters
    monkeypatch.setattr(
        _score, "measure_clusters", lambda space, *rest: seen.append(space) or measure(space, *rest)
    )
    dbcv_report(matrix, y, metric="precomputed", dimension=2, n_shuffles=3)
    assert [np.shares_memory(space.distances, matrix) for space in seen] == [True] * 4


@pytest.mark.parametrize("n_shuffles", [-1, 2.5, "3"])
def test_bad_n_shuffles(blobs, n_shuffles):
    with pytest.raises(ValueError, match="n_shuffles"):
        dbcv_report(*blobs, n_shuffles=n_shuffles)


def test_pickles(blobs):
    report = dbcv_report(*blobs)
    assert report.score_range is None
    assert str(pickle.loads(pickle.dumps(report))) == str(report)


def test_printing_loads_no_heavy_library(pytestconfig):
    code = (
        "import sys, dbcvrev; str(dbcvrev.dbcv_report([[0], [1], [5], [6]], [0, 0, 1, 1]));"
        "sys.exit(any(name in sys.modules for name in ('pandas', 'matplotlib', 'sklearn')))"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=pytestconfig.rootpath).returncode == 0
