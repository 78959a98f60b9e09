"""Measure or score in this process. It reads and writes the files below in its working folder.

It may run in a method's own interpreter, so it needs only NumPy, and Python 3.9 or later.
"""

from __future__ import annotations

import json
import math
import numbers
import pickle
import re
import reprlib
import resource
import statistics
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from reference.adapters import Unavailable

# A list of calls, each of which returns an outcome.
JOB = "job.pickle"
# Exists while the call that the time cap applies to is running.
CALLING = "calling"
# A line for each call that has returned.
OUTCOMES = "outcomes.jsonl"


def dump_input(data: tuple, path: Path) -> None:
    """A pickle with its arrays beside it as .npy files, which any release of NumPy reads."""
    names: list[str] = []

    class Pickler(pickle.Pickler):
        def persistent_id(self, value: Any) -> str | None:
            if type(value) is not np.ndarray or value.dtype.hasobject:
                return None
            names.append(f"{path.stem}-{len(names)}.npy")
            np.save(path.with_name(names[-1]), value)
            return names[-1]

    with path.open("wb") as file:
        Pickler(file, protocol=5).dump(data)


def prepared(prepare: Callable[..., Any], path: Path) -> Callable[[], Any]:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, name: str) -> np.ndarray:
            return np.load(path.with_name(name))

    with path.open("rb") as file:
        X, labels, options = Unpickler(file).load()
    return prepare(X, labels, **options)


def peak_rss() -> int:
    """The most bytes this process has held. The kernel keeps count, so no spike is missed."""
    if sys.platform == "linux":
        status = Path("/proc/self/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+) kB", status)[0]) * 1024
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def forget_peak() -> None:
    """Lower the peak to the present size, where the system allows it."""
    with suppress(OSError), open("/proc/self/clear_refs", "r+b", buffering=0) as file:
        file.write(b"5")


def cpu_seconds() -> float:
    """Of this process's threads, and of its children that have ended."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def timed(call: Callable[[], Any]) -> tuple[float, float, Any]:
    """The wall and CPU seconds that `call` takes, and what it returns."""
    cpu, start = cpu_seconds(), time.perf_counter()
    result = call()
    return time.perf_counter() - start, cpu_seconds() - cpu, result


def as_score(result: Any) -> float:
    if isinstance(result, np.ndarray) and result.ndim == 0:
        result = result.item()
    if isinstance(result, bool) or not isinstance(result, numbers.Real):
        raise TypeError(f"it returned {reprlib.repr(result)}, not a number")
    if not math.isfinite(result):
        raise ValueError(f"it returned {result}, not a finite number")
    return float(result)


def enough(times: list[float]) -> bool:
    """Repeat for 0.25 s; and three times at least, unless a second has gone."""
    return len(times) >= 1000 or sum(times) >= (0.25 if len(times) >= 3 else 1.0)


def measure(prepare: Callable[..., Any], scores: bool, warm_up: Path, full: Path) -> dict[str, Any]:
    # A method may fail on so few rows and still be right on the input.
    with suppress(Exception):
        prepared(prepare, warm_up)()
    call = prepared(prepare, full)

    setup_peak = peak_rss()
    forget_peak()
    before = peak_rss()
    Path(CALLING).touch()
    seconds, cpu, result = timed(call)
    Path(CALLING).unlink()
    peak = peak_rss()
    result = as_score(result) if scores else None

    times, cpu_times = [seconds], [cpu]
    while not enough(times):
        seconds, cpu = timed(call)[:2]
        times.append(seconds)
        cpu_times.append(cpu)
    return {
        "status": "ok",
        "score": result,
        "seconds": statistics.median(times),
        "cpu_seconds": statistics.median(cpu_times),
        "calls": len(times),
        "peak_rss": max(peak, setup_peak),
        "added_rss": max(peak - before, 0),
    }


def score(prepare: Callable[..., Any], path: Path) -> dict[str, Any]:
    """One call, not measured."""
    Path(CALLING).touch()
    return {"status": "ok", "score": as_score(prepared(prepare, path)())}


def outcome_of(task: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    try:
        return task()
    except Unavailable as reason:
        return {"status": "skipped", "message": str(reason)}
    except MemoryError as error:
        return {"status": "out of memory", "message": str(error) or "an allocation was refused"}
    except Exception as error:
        return {"status": "error", "message": f"{type(error).__name__}: {error}"}


if __name__ == "__main__":
    with open(OUTCOMES, "w") as outcomes:
        for task in pickle.loads(Path(JOB).read_bytes()):
            print(json.dumps(outcome_of(task)), file=outcomes, flush=True)
