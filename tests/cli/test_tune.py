import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import DBSCAN
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score

from dbcvrev import dbcv_score, tune


@pytest.mark.parametrize("algorithm", ["hdbscan", "cut", "dbscan"])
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


def test_the_command_prints_and_saves_what_the_library_finds(blobs, save, cli):
    args = ("tune", save(blobs.lines), "--clusters", "4-", "--max-noise", 0.6)
    found = tune(blobs.X, n_clusters=(4, None), max_noise=0.6)
    result = cli.json(*args, "--out", "labels.csv")
    assert np.loadtxt("labels.csv", skiprows=1).tolist() == found.labels_.tolist()
    assert (result["best_params"], result["best_calls"]) == (found.best_params_, found.best_calls_)
    assert (result["algorithm"], result["rows_searched"]) == (found.best_algorithm_, 60)
    assert [row["params"] for row in result["candidates"]] == found.results_["params"].tolist()
    text = cli.text(*args)
    assert f"DBCV: {found.best_score_:.6f}" in text
    assert all(call in text for call in found.best_calls_.values())
    by_score = cli.json(*args[:2], "--choose", "score")
    assert by_score["score"] == found.results_["score"].max()


def test_out_keeps_the_key_on_request(blobs, save, cli):
    save([f"id,{blobs.lines[0]}", *(f"=a{at},{row}" for at, row in enumerate(blobs.rows))])
    cli.text("tune", "t.csv", "--key", "id", "--out", "keyed.csv")
    cli.text("tune", "t.csv", "--columns", "x,y", "--out", "plain.csv")
    keyed, plain = pd.read_csv("keyed.csv"), pd.read_csv("plain.csv")
    assert keyed["id"].tolist() == [f"'=a{at}" for at in range(60)]
    assert keyed.drop(columns="id").equals(plain)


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
        ("tune t.csv --clusters 40-50", "40 to 50 clusters. The nearest have"),
        ("tune t.csv --clusters 9-3", "--clusters"),
        ("tune t.csv --clusters many", "--clusters"),
        ("tune t.csv --max-noise 30", "--max-noise"),
    ],
)
def test_errors_are_one_line(args, cause, blobs, save, cli):
    save(blobs.lines)
    assert cause in cli.error(*args.split())
