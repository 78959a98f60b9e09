"""Tell whether other processes took CPU time that a cell needed."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress

import psutil

from .worker import cpu_seconds

# A call on one thread should be on a core for at least this share of its wall time.
LEAST_SHARE = 0.9
# Other processes may keep this many cores busy without counting as load.
BACKGROUND_CORES = 0.25


def _busy_seconds() -> float:
    """Of the whole machine, with what a hypervisor stole."""
    times = psutil.cpu_times()
    kinds = "user", "nice", "system", "irq", "softirq", "steal"
    return sum(getattr(times, kind, 0.0) for kind in kinds)


class Load:
    """How many cores a worker and everything else kept busy, from now until `stop`."""

    def __init__(self) -> None:
        self._start = time.monotonic(), _busy_seconds(), cpu_seconds()
        self.own = self.others = 0.0

    def stop(self, family: Iterable[psutil.Process]) -> None:
        start, busy, own_before = self._start
        own = cpu_seconds() - own_before
        for process in family:  # Those still running are not yet counted as our children.
            with suppress(psutil.Error):
                own += sum(process.cpu_times()[:4])
        elapsed = time.monotonic() - start
        self.own, self.others = own / elapsed, (_busy_seconds() - busy - own) / elapsed

    def starved(self, share: float, all_threads: bool) -> bool:
        """`share` is the call's CPU time over its wall time. A call that only waits is not starved.

        How much CPU time a call on all threads could use is unknown, so there the load decides.
        """
        if self.others <= BACKGROUND_CORES:
            return False
        cores = os.cpu_count() or 1
        ours = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else cores
        crowded = self.others > cores - LEAST_SHARE * ours
        return share < LEAST_SHARE or (all_threads and crowded)
