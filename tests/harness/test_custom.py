"""A user's own methods and files, through real workers."""

import shlex
import sys

import numpy as np
import pytest

from benchmarks import custom, datasets, store, supervisor
from benchmarks.__main__ import main
from benchmarks.methods import METHODS
from reference import recorded

CAPS = supervisor.Caps(60, 4 * 10**9)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("benchmarks.contention.Load.starved", lambda *_: False)
    rows = (f"{i**0.5};{i % 7 / 3};{'ab'[i // 15] if i < 30 else -1}" for i in range(33))
    (tmp_path / "points.csv").write_text("\n".join(["x;y;cluster", *rows]))

    def run(method, code=0):
        assert (
            main(["run", "--methods", method, "--datasets", "points.csv", "--out", "out"]) == code
        )
        (cell,) = store.read(tmp_path / "out").values()
        return cell

    return run


def test_a_function_meets_a_file_and_is_measured_again_after_an_edit(run, tmp_path, capsys):
    source = "def f(X, labels):\n    from helper import K\n    return K * sum(labels == -1)\n"
    (tmp_path / "mine.py").write_text(source)
    (tmp_path / "helper.py").write_text("K = 1")
    cell = run("mine:f")
    assert (cell["n"], cell["score"]) == (33, 3)
    assert "(stored)" not in capsys.readouterr().out

    (tmp_path / "mine.py").write_text(f"# A comment.\n{source}")
    assert run("mine:f") == cell
    (tmp_path / "helper.py").write_text("K = 10")
    assert run("mine:f")["score"] == 30


def test_a_result_that_is_no_number_fails_the_run(run, tmp_path):
    (tmp_path / "mine.py").write_text("def f(X, labels):\n    return 0.5, None\n")
    cell = run(f"mine.py:f@{sys.executable}", code=1)
    assert cell["own_interpreter"]
    assert (cell["status"], cell["message"]) == (
        "error",
        "TypeError: it returned (0.5, None), not a number",
    )


@pytest.mark.parametrize(
    ("code", "outcome"),
    [
        ("print('[1]', open(sys.argv[1]).readlines()[1].split(',')[0])", 0.1 + 0.2),
        ("print('NA')", "it printed 'NA' last"),
        ("sys.exit('broken')", "exit status 1: broken"),
    ],
)
def test_a_command_gets_a_csv_file_and_prints_a_number(code, outcome):
    method = custom.resolve(
        shlex.join([sys.executable, "-Sc", f"import sys; {code}", "{}", "last"])
    )
    data = datasets.Data(np.array([[0.1 + 0.2, 1]]), np.array([0]), {})
    (found,) = supervisor.score_each(method, [data], CAPS)
    assert found.get("score") == outcome or outcome in found["message"]


def test_a_file_takes_variants(run):
    assert datasets.load_fixed("points.csv+cosine").options == {"metric": "cosine"}


@pytest.mark.parametrize("name", ["felsiq", "kdbcv"])
def test_a_peer_runs_in_its_own_environment(name):
    (outcome,) = supervisor.score_each(METHODS[name], [datasets.load("moons", 500)], CAPS)
    if outcome["status"] == "skipped":
        pytest.skip(outcome["message"])
    if name == "felsiq":
        assert outcome["score"] == pytest.approx(recorded.generated_scores(name)["moons", 500, 0])
    else:
        assert 0.3 < outcome["score"] < 0.9  # Distances that are not squared give less.


@pytest.mark.parametrize("name", ["dbcvrev.py", "reference.py", "my-impl.v2.py"])
def test_a_named_file_is_the_one_that_runs(name, run, tmp_path):
    (tmp_path / "d").mkdir()
    (tmp_path / "d" / name).write_text("from helper import K\ndef dbcv_score(X, l): return K\n")
    for value in (0.125, 0.25):
        (tmp_path / "d" / "helper.py").write_text(f"K = {value}")
        assert run(f"d/{name}:dbcv_score")["score"] == value


def test_only_a_files_latest_content_counts(run, tmp_path):
    run("dbcvrev")
    lines = (tmp_path / "points.csv").read_text().splitlines()
    (tmp_path / "points.csv").write_text("\n".join(lines[:-2]))
    assert run("dbcvrev")["n"] == 31


def test_a_file_takes_the_commands_reading_flags(run, tmp_path, capsys):
    (tmp_path / "mine.py").write_text("def f(X, labels): return sum(labels == -1) + X.shape[1] / 4")
    start = ["run", "--methods", "mine:f", "--datasets", "points.csv", "--out", "out"]
    flags = ["--noise-label", "a", "--noise-label", "-1", "--columns", "x", "--header"]
    assert main([*start, *flags]) == 0
    assert [cell["score"] for cell in store.read(tmp_path / "out").values()] == [18.25]
    assert main([*start, "--skip", "many"]) == 1
    assert "--skip" in capsys.readouterr().err


def test_a_command_that_names_no_file_is_measured_in_each_run(run, tmp_path, monkeypatch):
    for value in ("0.5", "0.25"):
        (tmp_path / "mine.py").write_text(f"print({value})")
        monkeypatch.setattr("benchmarks.provenance.THIS_RUN", value)
        assert run(shlex.join([sys.executable, "-Bm", "mine"]))["score"] == float(value)
