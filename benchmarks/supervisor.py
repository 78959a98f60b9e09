"""Run one cell in a fresh worker, under a cap on its time and its memory."""

import json
import os
import pickle
import re
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import psutil

from . import ROOT, worker
from .contention import Load
from .datasets import Data, fingerprint, load
from .methods import Method

POLL_SECONDS = 0.02
# Looking for new children reads the whole process table, which would disturb the timing.
POLLS_PER_SEARCH = 10
# So would reading often which pages the processes share.
SHARES_SECONDS = 2
# What imports, loading, the warm-up and repeats may take on top of the time cap.
SETUP_SECONDS = 120
WARM_UP_ROWS = 200
DEFAULT_TIME_CAP = 150.0
THREAD_VARIABLES = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"),
    *("BLIS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "NUMEXPR_NUM_THREADS"),
)


Outcome = dict[str, Any]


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


def write_input(data: Data, warm_up: Data, folder: Path) -> Input:
    source = Input(folder / "warm-up.pickle", folder / "full.pickle", fingerprint(data))
    worker.dump_input(tuple(warm_up), source.warm_up)
    worker.dump_input(tuple(data), source.full)
    return source


def generate_input(dataset: str, n: int, seed: int, folder: Path) -> Input:
    return write_input(load(dataset, n, seed), load(dataset, min(n, WARM_UP_ROWS), seed), folder)


def measure(method: Method, source: Input, caps: Caps) -> Outcome:
    """The cell's `status`, with its measurements if that is "ok" and a `message` if not."""
    task = partial(worker.measure, method.prepare, method.scores, source.warm_up, source.full)
    watch = Watch(caps)
    outcome = _supervise(method, [task], watch)[0]
    if outcome["status"] == "ok":
        children = max(watch.family_peak - outcome["peak_rss"], 0)
        outcome["peak_rss"] += children
        outcome["added_rss"] += children
        share = outcome["cpu_seconds"] / outcome["seconds"]
        outcome["starved"] = watch.load.starved(share, method.all_threads)
        # A cap passed between two polls counts too.
        if outcome["peak_rss"] > caps.memory:
            return _out_of_memory(caps)
        if outcome["seconds"] > caps.seconds:
            return _timeout(caps) | {"starved": outcome["starved"]}
    elif outcome["status"] == "timeout":
        outcome["starved"] = watch.load.starved(watch.load.own, method.all_threads)
    return outcome


def score_each(method: Method, inputs: Sequence[Data], caps: Caps) -> list[Outcome]:
    """An outcome for each input, with no timing. One worker takes them all, unless it dies."""
    outcomes: list[Outcome] = []
    with TemporaryDirectory(prefix="dbcvrev-input-") as folder:
        tasks = []
        for number, data in enumerate(inputs):
            worker.dump_input(tuple(data), path := Path(folder, f"{number}.pickle"))
            tasks.append(partial(worker.score, method.prepare, path))
        while len(outcomes) < len(tasks):
            batch = _supervise(method, tasks[len(outcomes) :], Watch(caps))
            # The cap is on the batch, so only its first input can be blamed for a timeout.
            outcomes += batch[:-1] if len(batch) > 1 and batch[-1]["status"] == "timeout" else batch
    return outcomes


class Watch:
    """A worker's processes, and what they were seen to use."""

    def __init__(self, caps: Caps) -> None:
        self.caps = caps
        self.family: set[psutil.Process] = set()
        self.family_peak = 0
        self.load = Load()
        self._counted_twice = 0
        self._shares_read: tuple[set[psutil.Process], float] = set(), 0.0

    def _held(self) -> int:
        """The family's bytes. Pages that a forked child shares with its parent count once."""
        sizes = {process: size for process in self.family if (size := _rss(process))}
        if len(sizes) < 2:
            return sum(sizes.values())
        members, when = self._shares_read
        if members != set(sizes) or time.monotonic() > when + SHARES_SECONDS:
            self._counted_twice = sum(map(_shared_away, sizes))
            self._shares_read = set(sizes), time.monotonic()
        held = sum(map(_rss, sizes)) - self._counted_twice
        self.family_peak = max(self.family_peak, held)
        return held

    def wait(self, process: subprocess.Popen, folder: Path) -> Outcome | None:
        """Return when the worker ends, or with the outcome when it passes a cap."""
        launcher, caps = psutil.Process(process.pid), self.caps
        start = call_start = time.monotonic()
        polls = count()
        while process.poll() is None:
            if next(polls) % POLLS_PER_SEARCH == 0 or not self.family:
                with suppress(psutil.Error):
                    self.family.update(launcher.children(recursive=True))
            held = self._held()
            now = time.monotonic()
            if not (folder / worker.CALLING).exists():
                call_start = now
            if held > caps.memory:
                return _out_of_memory(caps)
            if now - call_start > caps.seconds or now - start > caps.seconds + SETUP_SECONDS:
                return _timeout(caps)
            time.sleep(POLL_SECONDS)
        return None


def _supervise(method: Method, tasks: Sequence[partial], watch: Watch) -> list[Outcome]:
    """The outcomes of the tasks, up to and including the one in which the worker was lost."""
    if missing := missing_environment(method):
        return [{"status": "skipped", "message": missing}]
    with TemporaryDirectory(prefix="dbcvrev-cell-") as name:
        folder = Path(name)
        (folder / worker.JOB).write_bytes(pickle.dumps(tasks, protocol=5))
        (folder / worker.OUTCOMES).touch()
        launcher = [sys.executable, "-I", "-S", str(Path(__file__).with_name("launcher.py"))]
        with (
            (folder / "stderr").open("wb") as stderr,
            subprocess.Popen(
                [*launcher, method.python or sys.executable, "-m", worker.__name__],
                cwd=folder,
                env=environment(method),
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=stderr,
                start_new_session=True,
            ) as process,
        ):
            try:
                stopped = watch.wait(process, folder)
                watch.load.stop(watch.family)
            finally:
                _kill(process, watch.family)
        outcomes = list(map(json.loads, (folder / worker.OUTCOMES).read_text().splitlines()))
        if len(outcomes) < len(tasks):
            last_words = (folder / "stderr").read_text(errors="replace").strip().rpartition("\n")[2]
            message = f"the worker ended with status {process.returncode}. {last_words}"
            outcomes.append(stopped or {"status": "error", "message": message})
    for outcome in outcomes:
        if "message" in outcome:
            outcome["message"] = _one_line_without_paths(outcome["message"])
    return outcomes


def missing_environment(method: Method) -> str | None:
    if method.python and not os.path.exists(method.python):
        return f"{method.title} is not installed: run `make peers`"
    return None


def environment(method: Method) -> dict[str, str]:
    """The variables under which the method's interpreter starts."""
    # In the harness's interpreter the worker imports the very dbcvrev that this process does.
    # Another interpreter must not see this one's libraries.
    inherited = os.environ.get("PYTHONPATH", "").split(os.pathsep) if method.python else sys.path
    folders = [*filter(None, inherited), str(ROOT), *method.search_path]
    return {
        **os.environ,
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, folders)),
        # Compiling every import in every cell would distort start-up times and peak RSS.
        "PYTHONDONTWRITEBYTECODE": "",
        **dict.fromkeys(() if method.all_threads else THREAD_VARIABLES, "1"),
    }


def _timeout(caps: Caps) -> Outcome:
    return {"status": "timeout", "message": f"over the cap of {caps.seconds:g} s"}


def _out_of_memory(caps: Caps) -> Outcome:
    return {"status": "out of memory", "message": f"over the cap of {caps.memory / 1e9:.3g} GB"}


def _rss(process: psutil.Process) -> int:
    try:
        return process.memory_info().rss
    except psutil.Error:
        return 0


def _shared_away(process: psutil.Process) -> int:
    """How much of its RSS is other processes' share, where the system tells."""
    try:
        memory = process.memory_full_info()
    except psutil.Error:
        return 0
    return memory.rss - getattr(memory, "pss", memory.rss)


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
