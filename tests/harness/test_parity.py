import pytest

from benchmarks import parity
from benchmarks.__main__ import main
from reference import adapters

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
    monkeypatch.setattr(parity, "recorded_felsiq", lambda: {("moons", 500, 0): 0.9344195})
    assert main(SMALL) == 1


def test_a_size_without_a_felsiq_score_is_listed_as_unchecked(capsys):
    assert main([*SMALL, "300", *NO_ROOM_FOR_THE_PORT]) == 0
    out = capsys.readouterr().out
    assert "  moons 300 run 1" in out
    assert "the worst of 3 gaps" in out


def test_checking_nothing_fails(capsys):
    assert main(["parity", "--sizes", "300", *NO_ROOM_FOR_THE_PORT]) == 1
    assert "nothing was checked" in capsys.readouterr().out
