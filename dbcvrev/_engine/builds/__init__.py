"""The same kernels, compiled once for each instruction set."""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType


def available() -> list[str]:
    """The builds that are installed and that this CPU can run, widest first.

    "baseline" is SSE2 on x86-64, NEON on 64-bit ARM and scalar code elsewhere. "scalar" is compiled
    only in a clone, for the tests.
    """
    if find_spec(f"{__name__}.cpu") is None:
        raise ImportError(
            "dbcvrev was imported from a source folder whose engine is not compiled. "
            "Run 'pip install -e .' there, or start Python in another folder."
        )
    return [name for name in load("cpu").supported() if find_spec(f"{__name__}.{name}")]


def load(name: str) -> ModuleType:
    return import_module(f"{__name__}.{name}")
