"""Calls of known cost. Workers import this, so it stays light. The warm-up has 200 rows."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np


def spike(X, labels, megabytes, seconds=0.05):
    if len(X) > 200:
        held = np.ones(megabytes * 10**6, np.uint8)
        time.sleep(seconds)
        del held
    return 0.5


def slow_to_prepare(X, labels):
    np.ones(200 * 10**6, np.uint8)
    time.sleep(1.1 if len(X) > 200 else 0)
    return lambda: time.sleep(0.01) or 0.5


def parent_of(X, labels, megabytes, pid_file):
    """Start a child, in a session of its own unless it holds nothing, and never return."""
    if len(X) > 200:
        code = f"import time; held = b'x' * {megabytes * 10**6}; time.sleep(60)"
        child = subprocess.Popen([sys.executable, "-Sc", code], start_new_session=megabytes > 0)
        Path(pid_file).write_text(f"{os.getpid()} {child.pid}")
        if megabytes:
            child.wait()
        sum(range(10**10))  # Holds the GIL, as compiled peers do.


def forks(X, labels, megabytes):
    if len(X) > 200:
        held = np.ones(megabytes * 10**6, np.uint8)
        if (child := os.fork()) == 0:
            time.sleep(1.1)
            os._exit(0)
        os.waitpid(child, 0)
        del held
    return 0.5


def raises(X, labels):
    raise ValueError(f"cannot read {Path(__file__).resolve()}\nat all")


def dies(X, labels):
    os.kill(os.getpid(), signal.SIGKILL)


def dies_at_13(X, labels):
    return dies(X, labels) if len(X) == 13 else len(X)


def blas_threads(X, labels):
    from threadpoolctl import threadpool_info

    return float(max((pool["num_threads"] for pool in threadpool_info()), default=1))
