"""Check what an install of dbcvrev holds, then use the library and each command."""

import json
import math
import re
import subprocess
import sys
import sysconfig
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.cluster import DBSCAN
from sklearn.datasets import make_moons

import dbcvrev
from dbcvrev._engine import builds, instruction_set


def check_contents() -> None:
    assert Path(dbcvrev.__file__).is_relative_to(sys.prefix), dbcvrev.__file__
    assert metadata.version("dbcvrev") == dbcvrev.__version__
    files = [file for file in metadata.files("dbcvrev") or [] if file.parts[0] != ".."]
    folders = {file.parts[0] for file in files}
    assert folders == {"dbcvrev", f"dbcvrev-{dbcvrev.__version__}.dist-info"}, folders
    assert "dbcvrev/py.typed" in {file.as_posix() for file in files}
    assert "scalar" not in builds.available(), "the build that is only for the tests was installed"


def check_library(X: np.ndarray, labels: np.ndarray) -> float:
    assert math.isclose(dbcvrev.dbcv_score([[0], [1], [3], [4]], [0, 0, 1, 1]), 0.75)
    assert dbcvrev.entropy_score([0, 1, 0, 1], [0, 0, 1, 1]) == 1
    score = dbcvrev.dbcv_score(X, labels)
    assert dbcvrev.compat.DBCV_score(X, labels) == score
    assert dbcvrev.dbcv_score(X, labels, metric="cityblock") > 0
    assert math.isclose(dbcvrev.dbcv_report(X, labels).to_frame()["contribution"].sum(), score)
    search = dbcvrev.DBCVSearch(DBSCAN(), {"eps": [0.2, 5]}).fit(X)
    assert math.isclose(search.best_score_, score)
    return score


def check_commands(X: np.ndarray, labels: np.ndarray, score: float, folder: Path) -> None:
    def run(*args: str) -> dict:
        command = [Path(sysconfig.get_path("scripts"), "dbcvrev"), *args, "moons.csv", "--json"]
        return json.loads(subprocess.check_output(command, cwd=folder))

    table = np.column_stack([X, labels])
    np.savetxt(folder / "moons.csv", table, delimiter=",", header="x,y,label", comments="")
    assert run("score")["score"] == score
    assert run("explain", "--plot", "moons.png")["score"] == score
    assert (folder / "moons.png").read_bytes().startswith(b"\x89PNG")
    for algorithm in ("hdbscan", "dbscan"):
        tuned = run("tune", "--algorithm", algorithm, "--out", f"{algorithm}.csv")
        assert tuned["clusters"] == 2
        assert run("score", "--columns", "x,y", "--labels", f"{algorithm}.csv")["clusters"] == 2


if __name__ == "__main__":
    X, labels = make_moons(500, noise=0.04, random_state=0)
    check_contents()
    with TemporaryDirectory() as folder:
        check_commands(X, labels, check_library(X, labels), Path(folder))
    needed = [line for line in metadata.requires("dbcvrev") or [] if "extra ==" not in line]
    names = [re.split(r"[^\w-]", line)[0] for line in needed]
    print(f"Works ({instruction_set()}):", *(f"{n}=={metadata.version(n)}" for n in names))
