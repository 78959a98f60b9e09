"""Run a search's tasks here, or through joblib on threads, processes or a Dask cluster."""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from joblib import effective_n_jobs, parallel_config
from joblib.parallel import get_active_backend
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import ThreadpoolController
from tqdm.auto import tqdm


def run_tasks(
    function: Callable[[Any, Any, bool], Any],
    shared: Any,
    tasks: Sequence[Any],
    n_jobs: int | None,
    progress: bool,
    prefer: str | None = None,
) -> Iterator[Any]:
    """Yield `function(shared, task, in_worker)` for each task in order. Workers get one thread."""
    if effective_n_jobs(n_jobs) > 1:
        outcomes = _in_workers(function, shared, tasks, n_jobs, prefer)
    else:
        outcomes = (function(shared, task, False) for task in tasks)
    return iter(tqdm(outcomes, total=len(tasks), unit="candidate", disable=not progress))


def _in_workers(
    function: Callable, shared: Any, tasks: Sequence[Any], n_jobs: int | None, prefer: str | None
) -> Iterator[Any]:
    backend = get_active_backend(prefer=prefer)[0]
    settings = {"return_as": "generator" if backend.supports_return_generator else "list"}
    if type(backend).__name__ == "DaskDistributedBackend":
        # Dask runs a task beside its data, and joblib would put the data on one worker only.
        # Every task goes out at once, before the scheduler drops a copy as idle.
        (shared,) = backend.client.scatter([shared], broadcast=True, hash=False)
        settings["pre_dispatch"] = "all"
    # A task travels in a tuple, which joblib does not scatter.
    calls = (delayed(_on_one_thread)(function, shared, (task,)) for task in tasks)
    # Workers that are threads race to restore the BLAS limit; this restores it last.
    with _thread_pools(len(sys.modules)).limit(limits=1):
        yield from Parallel(n_jobs, prefer=prefer, batch_size=1, **settings)(calls)


@lru_cache(maxsize=1)
def _thread_pools(n_modules: int) -> ThreadpoolController:
    """Finding the pools takes longer than a small task, and only an import adds one."""
    return ThreadpoolController()


def _on_one_thread(function: Callable, shared: Any, task: tuple[Any]) -> Any:
    """Keep BLAS, OpenMP and an estimator's own joblib calls on the worker's thread."""
    with _thread_pools(len(sys.modules)).limit(limits=1), parallel_config(backend="sequential"):
        return function(shared, *task, True)
