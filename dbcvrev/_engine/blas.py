"""Holds BLAS to one thread, so that `n_jobs` alone says how many run.

In some libraries the limit is the thread's and in others the process's. So each thread sets and
lifts it for itself, and the last one out also restores what the first one in found.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any


class _Holders:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.threads: set[int] = set()
        self.first_limit: Any = None


_holders = _Holders()
if hasattr(os, "register_at_fork"):  # a child has none of the other threads
    os.register_at_fork(after_in_child=lambda: _Holders.__init__(_holders))


@cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    thread = threading.get_ident()
    if thread in _holders.threads:
        yield
        return
    with _holders.lock:
        limit = _libraries().limit(limits=1)
        if not _holders.threads:
            _holders.first_limit = limit
        _holders.threads.add(thread)
    try:
        yield
    finally:
        with _holders.lock:
            _holders.threads.discard(thread)
            (limit if _holders.threads else _holders.first_limit).restore_original_limits()
