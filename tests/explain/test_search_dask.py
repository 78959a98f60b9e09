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

from dbcvrev import DBCVSearch

GRID = {"eps": np.linspace(0.3, 1.2, 16)}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    # Dask starts workers with one BLAS and OpenMP thread, which would leave the search nothing to
    # do. It also writes these settings into this process's environment.
    threads = {"OMP_NUM_THREADS": 4, "OPENBLAS_NUM_THREADS": 4}
    with (
        patch.dict(os.environ),
        dask.config.set({"distributed.nanny.pre-spawn-environ": threads}),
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
            time.sleep(0.05)  # Long enough that the scheduler shares out the work.
            return super().fit_predict(X)

    return Spy(n_jobs=-1), Rows


def read(folder, kind):
    return [json.loads(path.read_text()) for path in folder.glob(f"{kind}-*")]


def test_search_spreads_over_workers_on_one_thread_each_and_sends_X_once_to_each(client, tmp_path):
    def watch_the_engine():
        from dbcvrev import _score, _search  # noqa: F401

        measure = _score.measure_clusters

        def measure_and_log(space, rows, offsets, rules, n_jobs, progress):
            (tmp_path / f"score-{uuid4()}").write_text(json.dumps(n_jobs))
            return measure(space, rows, offsets, rules, n_jobs, progress)

        _score.measure_clusters = measure_and_log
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
    assert len(senders) <= 4  # Workers pass it on, again if the scheduler drops an idle copy.
