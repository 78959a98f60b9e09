"""The harness's table of choosers."""

import numpy as np
import pytest

from benchmarks.__main__ import main
from benchmarks.tuning import choosers, table
from dbcvrev import tune


def test_noise_is_no_cluster():
    truth = np.array([0, 0, 1, 1, -1, -1])
    assert choosers.quality(truth, np.array([5, 5, 2, 2, -1, -3])) == 1
    assert choosers.quality(truth, np.array([0, 0, 1, 1, 2, 2])) < 0.8


def test_the_docs_show_the_stored_figures(monkeypatch, tmp_path):
    assert table.read()["set"].tolist() == list(choosers.FAMILIES)
    assert main(["tuning", "--check"]) == 0
    table.read().assign(tune=1.0).to_csv(tmp_path / "changed.csv")
    monkeypatch.setattr(table, "RESULTS", tmp_path / "changed.csv")
    assert main(["tuning", "--check"]) == 1


@pytest.mark.parametrize("name", ["sipu_r15", "microscopy_E24", "microscopy_S07"])
def test_the_stored_figures_are_todays(name, load_public):
    X, truth = load_public(name)
    stored = table.read().set_index("set").loc[name, "tune"]
    assert choosers.quality(truth, tune(X, n_jobs=1).labels_) == pytest.approx(stored, abs=0.02)


def test_a_table_of_ones_own_is_measured_and_not_stored(load_public, blobs, tmp_path, capsys):
    pytest.importorskip("fast_plscan")
    np.save(tmp_path / "own.npy", np.column_stack(blobs))
    before = table.RESULTS.read_bytes()
    assert main(["tuning", "--sets", "fcps_hepta", "--also", str(tmp_path / "own.npy")]) == 0
    assert "| **`dbcvrev.tune`** | 1.000 | 1.000 | 1.000 |" in capsys.readouterr().out
    assert table.RESULTS.read_bytes() == before
