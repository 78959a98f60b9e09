"""Threads, forks, Ctrl-C and the progress bar."""

import io
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import joblib
import numpy as np
import pytest
from scipy import sparse

from dbcvrev import dbcv_score
from dbcvrev._engine import thread_count
from dbcvrev._engine.threads import Team
from dbcvrev._options import Options
from dbcvrev._score import evaluate

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


def clusters(n, d, shares):
    rng = np.random.default_rng(n)
    labels = rng.choice(len(shares), size=n, p=np.divide(shares, np.sum(shares)))
    return rng.normal(size=(n, d)) + labels[:, None] % 7, labels


@pytest.fixture
def started_threads(monkeypatch):
    started, start = [], threading.Thread.start
    monkeypatch.setattr(threading.Thread, "start", lambda t: (started.append(t), start(t)))
    return started


@pytest.mark.parametrize(
    ("n", "d", "shares", "options"),
    [
        (40_000, 2, [99, 1], {}),
        (40_000, 2, [1, 1, 1], {"ties": "density"}),
        (40_000, 3, [1] * 500, {"metric": "euclidean"}),
        (6000, 8, [99, 1], {}),
        (3000, 100, [9, 1], {"metric": "cosine"}),
        (3000, 3, [9, 1], {"metric": "cityblock"}),
        (3000, 100, [9, 1], {"sparse": True}),
    ],
)
def test_any_number_of_threads_gives_the_same_bits(n, d, shares, options, started_threads):
    X, labels = clusters(n, d, shares)
    if options.get("sparse"):
        X, options = sparse.csr_array(X * (X > 1.5)), {}
    alone = evaluate(X, labels, Options(n_jobs=1, **options))
    assert not started_threads
    for n_jobs in (2, 5):
        shared = evaluate(X, labels, Options(n_jobs=n_jobs, **options))
        assert shared._results.tobytes() == alone._results.tobytes()
    assert started_threads
    assert not any(thread.is_alive() for thread in started_threads)


def test_a_small_job_starts_no_thread(started_threads):
    dbcv_score(*clusters(1000, 2, [1, 1]), n_jobs=8)
    assert not started_threads


def test_all_cores_means_those_the_process_may_use(monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 6)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert [thread_count(n) for n in (-1, -2, -9, 9)] == [6, 5, 1, 9]
    for setting, expected in [("2", 2), ("3,1", 3), ("64", 6), ("", 6), ("many", 6), ("0", 6)]:
        monkeypatch.setenv("OMP_NUM_THREADS", setting)
        assert thread_count(-1) == expected


@pytest.mark.skipif(sys.platform != "linux", reason="needs control groups")
def test_all_cores_honours_a_cpu_quota(monkeypatch):
    quota, exists, real_open = "/sys/fs/cgroup/cpu.max", os.path.exists, open

    def fake_open(path, *args, **kwargs):
        return io.StringIO("300000 100000") if path == quota else real_open(path, *args, **kwargs)

    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.delenv("LOKY_MAX_CPU_COUNT", raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: set(range(64)))
    monkeypatch.setattr(os.path, "exists", lambda path: path == quota or exists(path))
    monkeypatch.setattr("builtins.open", fake_open)
    assert thread_count(-1) == 3


@pytest.mark.parametrize("room", [0, 1, 2])
def test_a_call_goes_on_with_the_threads_that_start(room, monkeypatch):
    X, labels = clusters(40_000, 2, [9, 1, 1, 1])
    expected = dbcv_score(X, labels, n_jobs=1)
    tried, start = [], threading.Thread.start

    def start_if_room(thread):
        tried.append(thread)
        if len(tried) > room:
            raise RuntimeError("can't start new thread")
        start(thread)

    monkeypatch.setattr(threading.Thread, "start", start_if_room)
    assert dbcv_score(X, labels, n_jobs=8) == expected
    assert tried and not any(thread.is_alive() for thread in tried)


def test_work_queued_for_a_thread_that_did_not_start_is_waited_for(monkeypatch):
    """The one helper is busy when the inner work is offered, and takes it once it is free."""
    helping, offered, taken, done = threading.Event(), threading.Event(), threading.Event(), []
    start = threading.Thread.start

    def start_only_one(thread):
        monkeypatch.setattr(threading.Thread, "start", Mock(side_effect=RuntimeError))
        start(thread)

    def inner(number):
        if number == 0:
            offered.set()
            assert taken.wait(60)
        else:
            taken.set()
            raise KeyError

    def outer(number):
        if number == 1:
            helping.set()
            assert offered.wait(60)
        else:
            assert helping.wait(60)
            team.share(inner, 2)
            done.append(number)

    monkeypatch.setattr(threading.Thread, "start", start_only_one)
    with pytest.raises(KeyError), Team(3) as team:
        team.share(outer, 2)
    assert not done


def test_calls_from_several_threads():
    inputs = [clusters(9000 + k, 2 + k % 3, [1, 2]) for k in range(6)]
    expected = [dbcv_score(*data, n_jobs=1) for data in inputs]
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda data: dbcv_score(*data, n_jobs=2), inputs)) == expected


def test_a_failure_on_another_thread_is_the_one_raised():
    failing = threading.Event()

    def task(number):
        if number == 1:
            failing.set()
            raise MemoryError
        failing.wait()
        while True:
            team.check_in(0)

    with pytest.raises(MemoryError), Team(2) as team:
        team.share(task, 2)


PRELUDE = """
import os, numpy as np
from dbcvrev import dbcv_score
rng = np.random.default_rng(0)
"""


@posix_only
def test_a_forked_child_can_score():
    script = """
X, labels = rng.normal(size=(20_000, 2)), rng.integers(2, size=20_000)
score = dbcv_score(X, labels, n_jobs=2)
if os.fork() == 0:
    os._exit(7 if dbcv_score(X, labels, n_jobs=2) == score else 1)
assert os.waitstatus_to_exitcode(os.wait()[1]) == 7
"""
    subprocess.run([sys.executable, "-c", PRELUDE + script], check=True, timeout=60)


@posix_only
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_ends_a_call_that_would_take_minutes(n_jobs):
    script = f"""
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
X, labels = rng.random((600_000, 40), np.float32), rng.integers(2, size=600_000)
dbcv_score(X, labels, n_jobs={n_jobs}, progress=True)
"""
    with subprocess.Popen(
        [sys.executable, "-c", PRELUDE + script], stderr=subprocess.PIPE
    ) as child:
        try:
            # The bar is drawn a second time once the kernels are reporting.
            drawn = b""
            while drawn.count(b"DBCV") < 2 and child.poll() is None:
                drawn += child.stderr.read1()
            child.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in child.communicate(timeout=20)[1]
        finally:
            child.kill()


@pytest.mark.parametrize(("n", "d"), [(300, 2), (3000, 9), (3000, 99), (30_000, 2)])
def test_progress_counts_each_row_once(n, d, monkeypatch, capsys):
    reported, check_in = [], Team.check_in
    monkeypatch.setattr(
        Team, "check_in", lambda t, rows: (reported.append(rows), check_in(t, rows))
    )
    X, labels = clusters(n, d, [1, 3])
    dbcv_score(X, labels, progress=True)
    assert sum(reported) == pytest.approx(n, rel=0.01, abs=40)
    assert "100%" in capsys.readouterr().err
    dbcv_score(X, labels)
    assert capsys.readouterr().err == ""
