import sys

import numpy as np
import pytest
from sklearn.cluster import DBSCAN
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score

from dbcvrev import dbcv_score


@pytest.mark.parametrize("algorithm", ["hdbscan", "dbscan"])
@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_the_default_grid_fits_any_scale(algorithm, scale, cli):
    X, truth = make_moons(300, noise=0.04, random_state=0)
    np.save("X.npy", X * scale)
    result = cli.json("tune", "X.npy", "--algorithm", algorithm, "--out", "labels.csv")
    assert adjusted_rand_score(truth, np.loadtxt("labels.csv", skiprows=1)) > 0.9
    assert cli.json("score", "X.npy", "--labels", "labels.csv")["score"] == result["score"]


def test_tune_with_a_grid(blobs, save, cli):
    grid = ("--grid", "eps=1,4", "--grid", "min_samples=3")
    result = cli.json("tune", save(blobs.lines), "--algorithm", "dbscan", *grid)
    fits = [DBSCAN(eps=eps, min_samples=3).fit_predict(blobs.X) for eps in (1, 4)]
    scores = [dbcv_score(blobs.X, labels) for labels in fits]
    assert [row["score"] for row in result["candidates"]] == scores
    assert (result["score"], result["left_out"]) == (max(scores), "label")


def test_tune_on_a_sample_labels_and_scores_every_row(cli):
    X, truth = make_moons(2000, noise=0.04, random_state=0)
    X[-1] = 50
    np.save("X.npy", X)
    result = cli.json("tune", "X.npy", "--sample", 400, "--out", "labels.csv")
    labels = np.loadtxt("labels.csv", skiprows=1)
    assert (result["rows_searched"], result["score"]) == (400, dbcv_score(X, labels))
    assert adjusted_rand_score(truth, labels) > 0.9
    assert labels[-1] == -1


def test_progress_shows_on_a_terminal_only(blobs, save, cli, monkeypatch):
    name = save(blobs.lines)
    assert cli.run("tune", name)[2] == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "candidate" in cli.run("tune", name)[2]
    assert cli.run("tune", name, "--no-progress")[2] == ""


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ("tune t.csv --out absent/labels.csv", "folder"),
        ("tune t.csv --out . --force", "regular file"),
        ("tune t.csv --grid x=1", "no parameter 'x'"),
        ("tune t.csv --algorithm dbscan --grid eps=1000", "no candidate found two clusters"),
        ("tune t.csv --algorithm dbscan --n-jobs 0", "--n-jobs"),
    ],
)
def test_errors_are_one_line(args, cause, blobs, save, cli):
    save(blobs.lines)
    assert cause in cli.error(*args.split())
