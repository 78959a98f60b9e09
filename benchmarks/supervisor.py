"""Run one cell in a fresh worker, under a cap on its time and its memory."""

import json
import os
import pickle
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import psutil

from . import datasets, worker
from .methods import Method

POLL_SECONDS = 0.02
# Looking for new children reads the whole process table, which would disturb the timing.
POLLS_PER_SEARCH = 10
# What imports, loading, the warm-up and repeats may take on top of the time cap.
SETUP_SECONDS = 120
WARM_UP_ROWS = 200
DEFAULT_TIME_CAP = 150.0
THREAD_VARIABLES = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"),
    *("BLIS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "NUMEXPR_NUM_THREADS"),
)


class Caps(NamedTuple):
    seconds: float
    memory: int


class Input(NamedTuple):
    """An input on disk, so that it is generated once and no worker imports the generators."""

    warm_up: Path
    full: Path
    fingerprint: str


def safe_memory() -> int:
    """Three fifths of what is free, within the container's limit if there is one."""
    free = psutil.virtual_memory().available
    with suppress(OSError, ValueError):
        free = min(free, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return int(free * 0.6)


def write_input(dataset: str, n: int, seed: int, folder: Path) -> Input:
    paths = folder / "warm-up.pickle", folder / "full.pickle"
    for path, rows in zip(paths, (min(n, WARM_UP_ROWS), n), strict=True):
        data = datasets.load(dataset, rows, seed)
        with path.open("wb") as file:
            pickle.dump(tuple(data), file, protocol=5)
    return Input(*paths, datasets.fingerprint(data))


def measure(method: Method, source: Input, caps: Caps) -> dict[str, Any]:
    """The cell's `status`, with its measurements if that is "ok" and a `message` if not."""
    with TemporaryDirectory(prefix="dbcvrev-cell-") as name:
        folder = Path(name)
        job = method.prepare, source.warm_up, source.full
        (folder / worker.JOB).write_bytes(pickle.dumps(job))
        launcher = [sys.executable, "-I", "-S", str(Path(__file__).with_name("launcher.py"))]
        with (
            (folder / "stderr").open("wb") as stderr,
            subprocess.Popen(
                [*launcher, sys.executable, "-P", "-m", worker.__name__],
                cwd=folder,
                env=_environment(method),
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=stderr,
                start_new_session=True,
            ) as process,
        ):
            family: set[psutil.Process] = set()
            try:
                outcome = _watch(process, family, folder, caps)
            finally:
                _kill(process, family)
    if "message" in outcome:
        outcome["message"] = _one_line_without_paths(outcome["message"])
    return outcome


def _environment(method: Method) -> dict[str, str]:
    return {
        **os.environ,
        # With this search path the worker imports the very dbcvrev that this process does.
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
        # Compiling every import in every cell would distort start-up times and peak RSS.
        "PYTHONDONTWRITEBYTECODE": "",
        **dict.fromkeys(() if method.all_threads else THREAD_VARIABLES, "1"),
    }


def _watch(
    process: subprocess.Popen, family: set[psutil.Process], folder: Path, caps: Caps
) -> dict[str, Any]:
    """Wait for the worker's outcome, adding its processes to `family` as they appear."""
    launcher = psutil.Process(process.pid)
    start = call_start = time.monotonic()
    family_peak = 0
    for poll in count():
        if process.poll() is not None:
            break
        if not family or poll % POLLS_PER_SEARCH == 0:
            with suppress(psutil.Error):
                family.update(launcher.children(recursive=True))
        sizes = [size for size in map(_rss, family) if size]
        if len(sizes) > 1:
            family_peak = max(family_peak, sum(sizes))
        now = time.monotonic()
        if not (folder / worker.CALLING).exists():
            call_start = now
        if sum(sizes) > caps.memory:
            return _out_of_memory(caps)
        if now - call_start > caps.seconds or now - start > caps.seconds + SETUP_SECONDS:
            return _timeout(caps)
        time.sleep(POLL_SECONDS)

    if process.returncode or not (folder / worker.OUTCOME).exists():
        last_words = (folder / "stderr").read_text(errors="replace").strip().rpartition("\n")[2]
        message = f"the worker ended with status {process.returncode}. {last_words}"
        return {"status": "error", "message": message}
    outcome = json.loads((folder / worker.OUTCOME).read_text())
    if outcome["status"] == "ok":
        children = max(family_peak - outcome["peak_rss"], 0)
        outcome["peak_rss"] += children
        outcome["added_rss"] += children
        # A cap passed between two polls counts too.
        if outcome["peak_rss"] > caps.memory:
            return _out_of_memory(caps)
        if outcome["seconds"] > caps.seconds:
            return _timeout(caps)
    return outcome


def _timeout(caps: Caps) -> dict[str, Any]:
    return {"status": "timeout", "message": f"over the cap of {caps.seconds:g} s"}


def _out_of_memory(caps: Caps) -> dict[str, Any]:
    return {"status": "out of memory", "message": f"over the cap of {caps.memory / 1e9:.3g} GB"}


def _rss(process: psutil.Process) -> int:
    try:
        return process.memory_info().rss
    except psutil.Error:
        return 0


def _kill(process: subprocess.Popen, family: set[psutil.Process]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    for member in family:
        with suppress(psutil.Error):
            member.kill()
    # The next cell should not start while this one is still handing back gigabytes.
    deadline = time.monotonic() + 10
    while any(map(_running, family)) and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)


def _running(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _one_line_without_paths(message: str) -> str:
    return re.sub(r"(?<![\w/])(?:/[^\s/'\"]+)+/", "", " ".join(message.split()))[:300]
