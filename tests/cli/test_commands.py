import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

import dbcvrev
from dbcvrev import dbcv_report, dbcv_score
from dbcvrev.cli import output


def test_score_says_what_it_used(blobs, save, cli):
    assert cli.text("score", save(blobs.lines)).splitlines() == [
        f"DBCV: {blobs.score:.6f}",
        "Rows: 60",
        "Clusters: 3",
        "Noise rows: 1",
        "Columns: x, y",
        "Labels: label",
    ]


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("--metric cosine", {"metric": "cosine"}),
        ("--metric minkowski --metric-param p=3", {"metric": "minkowski", "p": 3}),
        ("--metric-param w=[1,9]", {"w": [1, 9]}),
        ("--dimension 5", {"dimension": 5}),
        ("--noise-label 0", {"noise_label": 0}),
        ("--duplicates skip", {"duplicates": "skip"}),
        ("--ties density --n-jobs 1", {"ties": "density"}),
    ],
)
def test_library_options(flags, options, blobs, save, cli):
    name = save([*blobs.lines, *blobs.rows[:30]])
    X, labels = np.vstack([blobs.X, blobs.X[:30]]), np.r_[blobs.labels, blobs.labels[:30]]
    score, validity = dbcv_score(X, labels, per_cluster_scores=True, **options)
    result = cli.json("score", name, "--per-cluster-scores", *flags.split())
    assert result["score"] == score
    assert list(result["per_cluster_scores"].values()) == validity.tolist()


@pytest.mark.parametrize("name", ["condensed.npy", "square.txt"])
def test_precomputed(name, blobs, cli):
    np.save("condensed.npy", pdist(blobs.X, "sqeuclidean"))
    np.savetxt("square.txt", squareform(np.load("condensed.npy")))
    np.save("labels.npy", blobs.labels)
    flags = ("--metric", "precomputed", "--dimension", 2)
    result = cli.json("score", name, "--labels", "labels.npy", *flags)
    assert result["score"] == pytest.approx(blobs.score, abs=1e-12)
    assert cli.json("tune", name, *flags)["clusters"] == 3


def test_disco(blobs, save, cli):
    name, expected = save(blobs.lines), dbcvrev.disco_score(blobs.X, blobs.labels, noise_label=0)
    assert cli.json("score", name, "--disco", "--noise-label", 0)["disco"] == expected
    assert f"DISCO (Euclidean): {expected:.6f}" in cli.text(
        "score", name, "--disco", "--noise-label", 0
    )
    assert "needs coordinates" in cli.error("score", name, "--disco", "--metric", "precomputed")


def test_one_cluster_warns_in_one_line(save, cli):
    status, out, err = cli.run("score", save(["x,label", "0.5,1", "1.5,1"]))
    assert (status, out.splitlines()[0]) == (0, "DBCV: 0.000000")
    assert err.startswith("Warning: DBCV needs at least two clusters")
    assert err.count("\n") == 1


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ("score", "FILE"),
        ("scor t.csv", "scor"),
        ("score t.csv --ties x", "--ties"),
        ("score t.csv --metric x", "unknown metric"),
        ("score t.csv --metric-param p", "NAME=VALUE"),
        ("score t.csv --encoding x", "--encoding"),
        ("score t.csv --sep ab", "--sep"),
        ("score - --labels -", "only once"),
        ("explain t.csv --plot p.doc", ".png"),
    ],
)
def test_errors_are_one_line(args, cause, blobs, save, cli):
    save(blobs.lines)
    assert cause in cli.error(*args.split())


def test_control_codes_do_not_reach_the_terminal(blobs, save, cli):
    assert r"\x1b[2J" in cli.text("score", save(["\x1b[2J,y,label", *blobs.rows]))


def test_explain(blobs, save, cli):
    name, report = save(blobs.lines), dbcv_report(blobs.X, blobs.labels, n_shuffles=3)
    assert repr(report) in cli.text("explain", name, "--shuffles", 3, "--plot", "p.png")
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")
    cli.text("explain", save(["width,height,label", *blobs.rows], "w.csv"), "--plot", "p.svg")
    assert "<!-- width -->" in Path("p.svg").read_text()
    clusters = cli.json("explain", name)["per_cluster"]
    assert [row["validity"] for row in clusters] == report.to_frame().validity.tolist()


@pytest.mark.parametrize(
    "args",
    [("explain", "--plot", "o.png"), ("explain", "--rows", "o.png"), ("tune", "--out", "o.png")],
)
def test_nothing_is_overwritten_unasked(args, blobs, save, cli):
    name, old = save(blobs.lines), Path(save(["mine"], "o.png"))
    assert "--force" in cli.error(*args, name)
    assert old.read_bytes() == b"mine\n"
    cli.text(*args, name, "--force")
    assert old.read_bytes() != b"mine\n"


def test_explain_saves_rows_beside_their_ids(frame, blobs, cli):
    ids = ["=1+1", "@a", "-b", "+c", "007", 'd, "e"', *(f"cell {at}" for at in range(54))]
    labels = np.array(["=A1", "b", "c", "-1"])[blobs.labels]
    frame.assign(label=labels, **{"=id": ids}).to_csv("t.csv", index=False)
    cli.text("explain", "t.csv", "--rows", "rows.csv")
    saved = pd.read_csv("rows.csv", dtype={"margin": str})
    assert saved["'=id"].tolist() == [f"'{text}" for text in ids[:4]] + ids[4:]
    assert set(saved.label) == {"'=A1", "b", "c", "-1"}
    assert "=A1" not in set(saved.nearest_cluster)
    margins = list(map(float, saved.margin))
    np.testing.assert_array_equal(margins, dbcv_report(blobs.X, labels).rows().margin)
    saved[::-1].to_csv("rows.csv", index=False)
    again = cli.json("score", "t.csv", "--columns", "x,y", "--labels", "rows.csv")
    assert again["score"] == blobs.score


def test_nothing_is_left_half_written(tmp_path):
    path = tmp_path / "labels.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), output.writing(path, force=True) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


@pytest.mark.parametrize(
    ("args", "unwanted"),
    [
        (["--help"], {"pyarrow", "pandas", "sklearn", "scipy", "matplotlib"}),
        (["score", "t.csv"], {"sklearn", "scipy", "matplotlib"}),
    ],
)
def test_heavy_libraries_stay_unloaded(args, unwanted, blobs, save, tmp_path):
    save(blobs.lines)
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "dbcvrev", *args],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(Path(dbcvrev.__file__).parents[1])},
        capture_output=True,
        text=True,
        check=True,
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & unwanted


def test_ctrl_c_while_reading(blobs, save, cli, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("pandas.read_csv", interrupt)
    assert cli.run("score", save(blobs.lines)) == (130, "", "Error: interrupted\n")
