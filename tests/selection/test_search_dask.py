"""A search on a real cluster of two worker processes, watched through the files it leaves."""

import json
import os
import time
from unittest.mock import patch
from uuid import uuid4

import dask
import numpy as np
import pytest
from distributed import Client, LocalCluster
from joblib import effective_n_jobs, parallel_config
from sklearn.cluster import DBSCAN
from sklearn.datasets import make_blobs
from threadpoolctl import threadpool_info

from dbcvrev import DBCVSearch, tune

GRID = {"eps": np.linspace(0.3, 1.2, 16)}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    # Dask starts workers with one BLAS and OpenMP thread, which would leave the search nothing to
    # do. It also writes these settings into this process's environment.
    threads = {"OMP_NUM_THREADS": 4, "OPENBLAS_NUM_THREADS": 4}
    # Without the scheduler's timed rounds, a task stays where it is first placed.
    settings = {
        "distributed.nanny.pre-spawn-environ": threads,
        "distributed.scheduler.work-stealing": False,
        "distributed.scheduler.active-memory-manager.start": False,
    }
    with (
        patch.dict(os.environ),
        dask.config.set(settings),
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
            # The scheduler listens for HTTP even with no dashboard; keep it off the fixed port.
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            local_directory=tmp_path_factory.mktemp("dask"),
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def watched(folder):
    """An estimator and a list type that log. They are local so that they pickle by value."""

    def log(kind, **facts):
        (folder / f"{kind}-{uuid4()}").write_text(json.dumps({"pid": os.getpid(), **facts}))

    def wait_for_another_process():
        """Stay busy, so that however slowly the tasks arrive, one worker cannot do them all."""
        (folder / f"busy-{os.getpid()}").touch()
        while len(list(folder.glob("busy-*"))) < 2:
            assert time.time() < give_up, "one worker was given every task"
            time.sleep(0.01)

    give_up = time.time() + 120  # only a failing test waits so long

    class Rows(list):
        def __reduce__(self):
            log("sent")
            return Rows, (list(self),)

        def __deepcopy__(self, memo):
            return list(self)

    class Spy(DBSCAN):
        def fit_predict(self, X):
            pools = max(pool["num_threads"] for pool in threadpool_info())
            log("fit", threads=max(pools, effective_n_jobs(self.n_jobs)))
            wait_for_another_process()
            return super().fit_predict(X)

    return Spy(n_jobs=-1), Rows


def read(folder, kind):
    return [json.loads(path.read_text()) for path in folder.glob(f"{kind}-*")]


def test_search_spreads_over_workers_on_one_thread_each_and_sends_X_once_to_each(client, tmp_path):
    def watch_the_engine():
        from dbcvrev._selection import scorer

        evaluate = scorer.evaluate

        def evaluate_and_log(X, labels, options):
            (tmp_path / f"score-{uuid4()}").write_text(json.dumps(options.n_jobs))
            return evaluate(X, labels, options)

        scorer.evaluate = evaluate_and_log
        return os.getpid(), max(pool["num_threads"] for pool in threadpool_info())

    workers = dict(client.run(watch_the_engine).values())
    X, y = make_blobs(200, centers=[(0, 0), (6, 0), (0, 9)], cluster_std=0.6, random_state=0)
    estimator, Rows = watched(tmp_path)
    with parallel_config(backend="dask"):
        search = DBCVSearch(estimator, GRID).fit(Rows(X.tolist()), y)

    serial = DBCVSearch(DBSCAN(), GRID).fit(X, y)
    columns = ["score", "n_clusters", "adjusted_rand"]
    assert search.results_[columns].equals(serial.results_[columns])
    assert np.array_equal(search.labels_, serial.labels_)

    fits = [fit for fit in read(tmp_path, "fit") if fit["pid"] != os.getpid()]
    assert [threads > 1 for threads in workers.values()] == [True, True]
    assert {fit["pid"] for fit in fits} == set(workers)
    assert [fit["threads"] for fit in fits] == [1] * 16
    assert read(tmp_path, "score") == [1] * 16
    senders = [sent["pid"] for sent in read(tmp_path, "sent")]
    assert senders.count(os.getpid()) == 1
    assert len(senders) <= 3


def test_tune_scores_its_candidates_on_the_workers(client):
    def tasks_done(dask_worker):
        return dask_worker.state.executed_count

    X, y = make_blobs(200, centers=5, random_state=0)
    before = sum(client.run(tasks_done).values())
    with parallel_config(backend="dask"):
        found = tune(X, y)
    serial = tune(X, y, n_jobs=1)
    columns = ["score", "disco", "consensus", "adjusted_rand"]
    assert found.results_[columns].equals(serial.results_[columns])
    assert sum(client.run(tasks_done).values()) - before >= found.results_["score"].nunique() > 10
