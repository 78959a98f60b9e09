import csv
import shutil
from pathlib import Path

import pytest

from benchmarks import parity, store, supervisor, worker
from benchmarks.__main__ import main
from benchmarks.asv_suite import cells
from benchmarks.methods import METHODS
from reference import adapters, recorded

SMALL = ["parity", "--runs", "1", "--sizes", "500"]
NO_ROOM_FOR_THE_PORT = ["--memory-cap", "1e-6"]


def test_parity_holds(capsys):
    assert main(SMALL) == 0
    assert "Passed: the worst of 6 gaps" in capsys.readouterr().out


@pytest.mark.parametrize("fault", [2e-10, float("nan")])
@pytest.mark.parametrize("faulty", ["dbcvrev", "felsiq_port"])
def test_one_wrong_score_fails(monkeypatch, capsys, faulty, fault):
    right, faults = getattr(adapters, faulty), iter([0, fault, 0])
    monkeypatch.setattr(adapters, faulty, lambda *a, **k: right(*a, **k) + next(faults))
    assert main(SMALL) == 1
    assert "FAILED" in capsys.readouterr().out


def test_a_gap_to_the_recorded_score_alone_fails(monkeypatch):
    monkeypatch.setattr(
        parity, "recorded_scores", lambda implementation: {("moons", 500, 0): 0.9344195}
    )
    assert main(SMALL) == 1


def test_a_size_without_a_felsiq_score_is_listed_as_unchecked(capsys):
    assert main([*SMALL, "300", *NO_ROOM_FOR_THE_PORT]) == 0
    out = capsys.readouterr().out
    assert "  moons 300 run 1" in out
    assert "the worst of 3 gaps" in out


def test_checking_nothing_fails(capsys):
    assert main(["parity", "--sizes", "300", *NO_ROOM_FOR_THE_PORT]) == 1
    assert "nothing was checked" in capsys.readouterr().out


@pytest.mark.parametrize(("fault", "code"), [(0, 0), (1e-9, 1), (-1e-9, 1)])
@pytest.mark.parametrize("n", [500, 120], ids=["recorded", "by the definition"])
def test_a_run_fails_when_dbcvrev_leaves_parity(monkeypatch, tmp_path, capsys, n, fault, code):
    def measure(method, source, caps):
        score = worker.prepared(method.prepare, source.full)() + fault
        return {"status": "ok", **dict.fromkeys(store.MEASUREMENTS, 1), "score": score}

    monkeypatch.setattr(supervisor, "measure", measure)
    options = f"run --datasets moons --sizes {n} --methods dbcvrev --runs 1 --out".split()
    for _ in ("measured", "resumed"):
        assert main([*options, str(tmp_path)]) == code
        assert ("is right" in capsys.readouterr().out) == bool(code)


@pytest.mark.parametrize("fault", [0, 1e-9, -1e-9])
@pytest.mark.parametrize("case", ["moons 500 dbcvrev", "umap+giant 100 dbcvrev"])
def test_asv_fails_a_score_that_moves_either_way(case, fault):
    benchmark = cells.GateScore()
    benchmark.setup(case)
    right = benchmark.call()
    benchmark.call = lambda: right + fault
    if fault:
        with pytest.raises(AssertionError, match="is right"):
            benchmark.track_score(case)
    else:
        assert benchmark.track_score(case) == 1 + right


def test_real_parity_needs_the_real_package(monkeypatch, capsys, tmp_path):
    monkeypatch.setitem(METHODS, "felsiq", METHODS["felsiq"]._replace(python=str(tmp_path / "no")))
    assert main([*SMALL, "--real"]) == 1
    assert "make peers" in capsys.readouterr().err


def test_recording_replaces_only_the_rows_it_measured(monkeypatch, tmp_path, fake_worker):
    before = recorded.generated_scores("felsiq")
    monkeypatch.setattr(recorded, "GENERATED", Path(shutil.copy(recorded.GENERATED, tmp_path)))
    monkeypatch.setattr("benchmarks.commands.SCRATCH", tmp_path)
    parity.recorded_scores("felsiq")  # Cached before the file changes.
    assert main(["record", "--sizes", "500"]) == 0
    expected = {key: 0.12345678 if key[1] == 500 else score for key, score in before.items()}
    assert recorded.generated_scores("felsiq") == expected
    assert all(
        row["provenance"] for row in csv.DictReader(recorded.GENERATED.read_text().splitlines())
    )
