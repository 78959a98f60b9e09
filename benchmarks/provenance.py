"""What a cell records about the machine and the code, with no host name or path."""

import hashlib
import os
import platform
import re
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import psutil

from . import ROOT
from .methods import Method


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
        "cores": os.cpu_count(),
        "memory_gib": round(psutil.virtual_memory().total / 2**30),
        "system": f"{platform.system()} {platform.machine()}",
    }


@cache
def version(package: str) -> str:
    """A release number; for this project's code, a hash of it, which no other commit changes."""
    if package == "dbcvrev":
        import dbcvrev

        files = Path(dbcvrev.__file__).parent.rglob("*")
        return _digest(file for file in files if file.suffix in (".py", ".so"))
    if package == "felsiq-port":
        return _digest([ROOT / "reference" / "felsiq.py"])
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "not installed"


def _digest(files: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files))).hexdigest()[:12]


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

    libraries = {name: version(name) for name in ("numpy", "scipy", "scikit-learn")}
    return {
        "machine": machine(),
        "libraries": {"python": platform.python_version(), **libraries},
        "package": method.package,
        "version": version(method.package),
        "threads": thread_count(-1) if method.all_threads else 1,
    }
