import importlib
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

from benchmarks import ROOT, contention, datasets, supervisor, worker
from benchmarks.methods import METHODS, Method, calling
from benchmarks.supervisor import Caps

MB = 10**6
AMPLE = Caps(60, 4000 * MB)
HERE = Path(__file__).parent


@pytest.fixture
def probes(monkeypatch):
    monkeypatch.syspath_prepend(HERE)
    return importlib.import_module("probes")


@pytest.fixture
def measure(tmp_path):
    source = supervisor.generate_input("moons", 300, 0, tmp_path)
    return lambda prepare, caps=AMPLE: supervisor.measure(Method("", "", prepare), source, caps)


def alive(pid_file):
    pids = [int(pid) for pid in pid_file.read_text().split()]
    assert len(pids) == 2
    found = []
    for pid in pids:
        try:
            if psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                found.append(pid)
        except psutil.NoSuchProcess:
            pass
    return found


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize("seconds", [0.05, 0])
def test_a_spike_counts_and_the_parent_does_not(measure, probes, seconds):
    ballast = np.ones(500 * MB, np.uint8)
    cell = measure(calling(probes.spike, megabytes=200, seconds=seconds))
    assert cell["status"] == "ok"
    assert cell["score"] == 0.5
    assert cell["added_rss"] == pytest.approx(200 * MB, abs=10 * MB)
    assert cell["added_rss"] < cell["peak_rss"] < 300 * MB < ballast.nbytes


def test_preparation_is_outside_the_time_the_cap_and_the_added_memory(measure, probes):
    cell = measure(probes.slow_to_prepare, AMPLE._replace(seconds=1))
    assert cell["status"] == "ok"
    assert cell["calls"] >= 3
    assert cell["seconds"] >= 0.01
    assert cell["added_rss"] < 10 * MB
    assert cell["peak_rss"] > 200 * MB


def test_the_time_cap_ends_the_worker_and_its_child(measure, probes, tmp_path):
    pids = tmp_path / "pids"
    cell = measure(calling(probes.parent_of, megabytes=0, pid_file=pids), Caps(0.5, 4000 * MB))
    assert cell["status"] == "timeout"
    assert alive(pids) == []


def test_the_memory_cap_counts_children(measure, probes, tmp_path):
    pids = tmp_path / "pids"
    cell = measure(calling(probes.parent_of, megabytes=300, pid_file=pids), Caps(60, 200 * MB))
    assert cell["status"] == "out of memory"
    assert alive(pids) == []


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells which pages are shared")
def test_pages_shared_with_a_forked_child_count_once(measure, probes):
    cell = measure(calling(probes.forks, megabytes=200), Caps(60, 400 * MB))
    assert cell["status"] == "ok"
    assert cell["added_rss"] == pytest.approx(200 * MB, abs=30 * MB)


def test_no_process_outlives_a_killed_run(tmp_path):
    pids = tmp_path / "pids"
    script = f"""
from pathlib import Path
import probes
from benchmarks import methods, supervisor
prepare = methods.calling(probes.parent_of, megabytes=0, pid_file={str(pids)!r})
source = supervisor.generate_input("moons", 300, 0, Path({str(tmp_path)!r}))
supervisor.measure(methods.Method("", "", prepare), source, supervisor.Caps(60, 10**10))
"""
    env = os.environ | {"PYTHONPATH": f"{ROOT}{os.pathsep}{HERE}", "TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", script], env=env) as run:
        try:
            wait_until(lambda: pids.exists() and pids.read_text())
            assert len(alive(pids)) == 2
        finally:
            run.kill()
    wait_until(lambda: not alive(pids))


def test_an_error_keeps_its_message_but_no_path(measure, probes):
    assert measure(calling(probes.raises)) == {
        "status": "error",
        "message": "ValueError: cannot read probes.py at all",
    }


def test_a_crash_is_an_error(measure, probes):
    cell = measure(calling(probes.dies))
    assert cell["status"] == "error"
    assert "137" in cell["message"]


def test_one_thread_binds_blas_too(measure, probes, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    assert measure(calling(probes.blas_threads))["score"] == 1


def test_what_a_peer_does_not_offer_is_skipped_with_the_reason(tmp_path):
    source = supervisor.generate_input("moons+precomputed", 50, 0, tmp_path)
    cell = supervisor.measure(METHODS["felsiq-port"], source, AMPLE)
    assert cell["status"] == "skipped"
    assert "precomputed" in cell["message"]


@pytest.mark.parametrize("result", [None, "0.5", (0.5, None), True, np.nan, np.inf, np.ones(1)])
def test_only_a_finite_number_is_a_score(result):
    with pytest.raises((TypeError, ValueError), match="it returned"):
        worker.as_score(result)


@pytest.mark.parametrize("result", [1, np.float32(1), np.int8(1), np.array(1.0)])
def test_any_kind_of_number_is_a_score(result):
    assert type(worker.as_score(result)) is float
    assert worker.as_score(result) == 1


def test_a_batch_goes_on_after_its_worker_dies(probes):
    inputs = [datasets.load("line", n) for n in (10, 13, 20)]
    outcomes = supervisor.score_each(Method("", "", calling(probes.dies_at_13)), inputs, AMPLE)
    assert [outcome.get("score") for outcome in outcomes] == [10, None, 20]


@pytest.mark.parametrize(
    ("share", "others", "all_threads", "starved"),
    [
        (0.5, 1.5, False, True),
        (1.0, 1.0, False, False),  # The other core is busy.
        (0.1, 0.0, False, False),  # The call sleeps.
        (1.2, 0.8, True, True),
        (1.2, 0.1, True, False),
    ],
)
def test_starved_means_short_of_cpu_that_others_took(
    monkeypatch, share, others, all_threads, starved
):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: {0, 1}, raising=False)
    load = contention.Load()
    load.others = others
    assert load.starved(share, all_threads) is starved
