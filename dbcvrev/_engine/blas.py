"""Holds BLAS to one thread, so that `n_jobs` alone says how many run."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any


class _Hold:
    """The limit is the whole process's: the first call in sets it, and the last out lifts it."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.holders = 0
        self.limit: Any = None


_hold = _Hold()
if hasattr(os, "register_at_fork"):  # a child has none of the other threads that held it
    os.register_at_fork(after_in_child=lambda: setattr(_hold, "lock", threading.Lock()))


@cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    with _hold.lock:
        if not _hold.holders:
            _hold.limit = _libraries().limit(limits=1)
        _hold.holders += 1
    try:
        yield
    finally:
        with _hold.lock:
            _hold.holders -= 1
            if not _hold.holders:
                _hold.limit.restore_original_limits()
