"""Measure one call in this process. It reads and writes the files below in its working folder."""

import json
import math
import pickle
import re
import resource
import statistics
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from reference.adapters import Unavailable

JOB = "job.pickle"
# Exists while the call that the time cap applies to is running.
CALLING = "calling"
OUTCOME = "outcome.json"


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


def timed(call: Callable[[], Any]) -> tuple[float, float | None]:
    """The seconds that `call` takes, and its score if it gives one."""
    start = time.perf_counter()
    result = call()
    seconds = time.perf_counter() - start
    return seconds, float(result) if isinstance(result, float) and math.isfinite(result) else None


def enough(times: list[float]) -> bool:
    """Repeat for 0.25 s; and three times at least, unless a second has gone."""
    return len(times) >= 1000 or sum(times) >= (0.25 if len(times) >= 3 else 1.0)


def measure(prepare: Callable[..., Any], warm_up: Path, full: Path) -> dict[str, Any]:
    def prepared(path: Path) -> Callable[[], Any]:
        with path.open("rb") as file:
            X, labels, options = pickle.load(file)
        return prepare(X, labels, **options)

    prepared(warm_up)()
    call = prepared(full)

    setup_peak = peak_rss()
    forget_peak()
    before = peak_rss()
    Path(CALLING).touch()
    seconds, score = timed(call)
    Path(CALLING).unlink()
    peak = peak_rss()

    times = [seconds]
    while not enough(times):
        times.append(timed(call)[0])
    return {
        "status": "ok",
        "score": score,
        "seconds": statistics.median(times),
        "calls": len(times),
        "peak_rss": max(peak, setup_peak),
        "added_rss": max(peak - before, 0),
    }


def main() -> None:
    try:
        outcome = measure(*pickle.loads(Path(JOB).read_bytes()))
    except Unavailable as reason:
        outcome = {"status": "skipped", "message": str(reason)}
    except MemoryError as error:
        outcome = {"status": "out of memory", "message": str(error) or "an allocation was refused"}
    except Exception as error:
        outcome = {"status": "error", "message": f"{type(error).__name__}: {error}"}
    Path(OUTCOME).write_text(json.dumps(outcome))


if __name__ == "__main__":
    main()
