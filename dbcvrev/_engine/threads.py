"""The threads, the progress bar and the cancelling of one call."""

import os
import threading
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, Self

if TYPE_CHECKING:
    from concurrent.futures import Future


def thread_count(n_jobs: int) -> int:
    """The threads that `n_jobs` allows: -1 is every usable core, -2 all but one, and so on."""
    if n_jobs > 0:
        return n_jobs
    try:
        from joblib import cpu_count  # knows of affinity and of a container's CPU quota

        cores = cpu_count()
    except (ImportError, MemoryError):  # near a memory limit, even loading a library can fail
        return 1
    limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if limit.isdecimal() and int(limit) > 0:
        cores = min(cores, int(limit))
    return max(cores + 1 + n_jobs, 1)


class Cancelled(Exception):
    """Ends a thread whose call has failed or been interrupted elsewhere."""


class Team:
    """Lives for one call, since a pool that outlived it would hang in a forked child."""

    def __init__(self, threads: int, rows_to_show: int = 0) -> None:
        self.threads = threads
        self._pool: Any = None
        self._bar: Any = None
        self._rows_done = 0.0
        self._failure: BaseException | None = None
        self._lock = threading.Lock()
        if rows_to_show:
            from tqdm.auto import tqdm

            self._bar = tqdm(total=rows_to_show, desc="DBCV", unit="row", unit_scale=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, failure: BaseException | None, traceback: object) -> None:
        self._failure = self._failure or failure
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=True)
        if self._bar is not None:
            if failure is None:
                self._bar.update(self._bar.total - self._bar.n)
            self._bar.close()
        if isinstance(failure, Cancelled) and self._failure is not None:
            raise self._failure from None

    def check_in(self, rows: float) -> None:
        """Kernels call this often. Running Python is also what lets Ctrl-C through."""
        if self._failure is not None:
            raise Cancelled
        if self._bar is not None:
            with self._lock:
                self._rows_done += rows
                self._bar.update(min(int(self._rows_done), self._bar.total) - self._bar.n)

    def share(self, task: Callable[[int], object], count: int) -> None:
        """Run `task(0)` to `task(count - 1)` here and on idle threads. Tasks may share in turn."""
        if self.threads == 1 or count == 1:
            for number in range(count):
                task(number)
            return
        from concurrent.futures import Future  # slow to load, and most calls need no thread

        numbers = list(range(count - 1, 0, -1))

        def work(number: int | None) -> None:
            try:
                if number is not None:
                    task(number)
                while True:
                    with self._lock:
                        if not numbers:
                            return
                        number = numbers.pop()
                    task(number)
            except BaseException as failure:
                self._failure = self._failure or failure
                raise

        helpers: list[Future[None]] = []
        try:
            for _ in range(min(self.threads, count) - 1):
                helpers.append(Future())
                if not self._offer(partial(work, None), helpers[-1]):
                    break
            work(0)
            for helper in helpers:
                if not helper.cancel():
                    helper.result()
        except BaseException as failure:
            # The tasks' memory goes with the caller, so no helper may outlive it.
            self._failure = self._failure or failure
            for helper in helpers:
                if not helper.cancel():
                    helper.exception()
            raise

    def _offer(self, work: Callable[[], None], outcome: "Future[None]") -> bool:
        """Queue `work` for an idle or new thread, and say whether there was no trouble.

        When a thread cannot start, the pool raises but keeps the work, which another thread may
        yet take. So the pool's own future, never returned then, cannot be the one to wait for.
        """

        def run() -> None:
            if outcome.set_running_or_notify_cancel():
                try:
                    work()
                except BaseException as failure:
                    outcome.set_exception(failure)
                else:
                    outcome.set_result(None)

        try:
            if self._pool is None:
                from concurrent.futures import ThreadPoolExecutor

                self._pool = ThreadPoolExecutor(self.threads - 1, "dbcvrev")
            self._pool.submit(run)
        except (RuntimeError, MemoryError):
            return False
        return True
