"""What a cell records about the machine and the code, with no host name or path."""

import json
import os
import platform
import re
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import psutil

from . import ROOT, identity, supervisor, worker
from .methods import Method

THIS_RUN = os.urandom(6).hex()


def cpu_name() -> str:
    with suppress(OSError, IndexError):
        return re.findall(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())[0]
    return platform.processor() or platform.machine()


@cache
def machine() -> dict[str, Any]:
    from dbcvrev._engine import instruction_set

    return {
        "cpu": cpu_name(),
        "instruction_set": instruction_set(),
        "blas": blas(),
        "cores": os.cpu_count(),
        "memory_gib": round(psutil.virtual_memory().total / 2**30),
        "system": f"{platform.system()} {platform.machine()}",
    }


def blas() -> str:
    """NumPy's BLAS, with the kernel that it chose for this CPU."""
    import numpy  # noqa: F401 (loads it)
    from threadpoolctl import threadpool_info

    pool = next((pool for pool in threadpool_info() if pool["user_api"] == "blas"), None)
    if pool is None:
        return "unknown BLAS"
    return f"{pool['internal_api']} {pool.get('architecture') or ''}".strip()


@cache
def _own_code(package: str) -> dict[str, Any]:
    """For what runs in the harness's interpreter."""
    facts = identity.identify(package)
    if package == "dbcvrev":
        sources = identity.package_files(package, identity.PYTHON_LIKE)
        compiled = identity.package_files(package, identity.COMPILED)
        facts["version"] = identity.files_digest([*sources, ROOT / "setup.py"])
        facts["build"] = identity.files_digest(compiled)
    elif package == "felsiq-port":
        facts["version"] = identity.files_digest([ROOT / "reference" / "felsiq.py"])
    return facts


def code(method: Method) -> dict[str, Any]:
    """The `libraries`, `version` and `build` that the method would run with now."""
    if method.files:
        facts = {"version": identity.files_digest(map(Path, method.files))}
        return _own_code(method.package) | facts | ({"build": THIS_RUN} if method.opaque else {})
    if not (method.python or method.module):
        return _own_code(method.package)
    if supervisor.missing_environment(method):
        return {"libraries": {}, "version": "not installed", "build": None}
    arguments = filter(None, ["-m", identity.__name__, method.package, method.module])
    answer = subprocess.run(
        [method.python or sys.executable, *arguments],
        cwd=ROOT,
        env=supervisor.environment(method),
        capture_output=True,
        text=True,
    )
    if answer.returncode:
        raise ValueError(f"{method.title}: {' '.join(answer.stderr.splitlines()[-1:])}")
    return json.loads(answer.stdout)


@cache
def commit() -> str | None:
    """The checkout's commit, with "-dirty" if the measured code has changes beyond it."""

    def git(*arguments: str) -> str:
        command = ["git", "-C", str(ROOT), "--no-optional-locks", *arguments]
        return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL).strip()

    try:
        changes = git("status", "--porcelain", "--", "dbcvrev", "reference", "benchmarks")
        return git("rev-parse", "--short=12", "HEAD") + ("-dirty" if changes else "")
    except (OSError, subprocess.CalledProcessError):
        return None


def setup(method: Method) -> dict[str, Any]:
    """The fields that must agree for a stored cell to stand for a measurement made now."""
    from dbcvrev._engine import thread_count

    measuring = identity.files_digest([Path(worker.__file__)])
    return {
        "machine": machine(),
        "package": method.package,
        **code(method),
        "adapter": identity.digest([*identity.sources_behind(method.prepare, set()), measuring]),
        "own_interpreter": method.python is not None,
        "threads": thread_count(-1) if method.all_threads else 1,
    }
