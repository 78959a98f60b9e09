import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from dbcvrev import dbcv_score
from dbcvrev.cli import main


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run the command in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*args):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, args)))
        return stop.value.code, *capsys.readouterr()

    def text(*args):
        status, out, err = run(*args)
        assert (status, err) == (0, "")
        return out

    def error(*args):
        status, out, err = run(*args)
        assert status != 0
        assert out == ""
        assert err.startswith("Error: ")
        assert err.count("\n") == 1
        return err

    return SimpleNamespace(
        run=run, text=text, error=error, json=lambda *args: json.loads(text(*args, "--json"))
    )


@pytest.fixture
def save(tmp_path):
    def write(lines, name="t.csv", end="\n", encoding="utf-8"):
        (tmp_path / name).write_bytes("".join(line + end for line in lines).encode(encoding))
        return name

    return write


@pytest.fixture
def frame(blobs):
    return pd.DataFrame({"x": blobs.X[:, 0], "y": blobs.X[:, 1], "label": blobs.labels})


@pytest.fixture(scope="session")
def blobs():
    """Three clusters and a noise point, as arrays and as the lines of a clean CSV."""
    labels = np.arange(60) % 3
    X = np.random.default_rng(0).normal(size=(60, 2)) + 12 * labels[:, None] - 3
    labels[7] = -1
    rows = [f"{x!r},{y!r},{label}" for (x, y), label in zip(X.tolist(), labels, strict=True)]
    return SimpleNamespace(
        X=X, labels=labels, rows=rows, lines=["x,y,label", *rows], score=dbcv_score(X, labels)
    )
