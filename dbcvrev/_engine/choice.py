"""Which build runs. The kernels choose each cluster's engine, unless one is forced here."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import ModuleType
from typing import Literal

from . import builds

Engine = Literal["dense", "tree", "scan", "lists"]

_build = ContextVar("build", default=builds.load(builds.available()[0]))  # noqa: B039
_engine: ContextVar[Engine | None] = ContextVar("engine", default=None)


def kernels() -> ModuleType:
    return _build.get()


def instruction_set() -> str:
    return kernels().__name__.rpartition(".")[2]


@contextmanager
def forced(engine: Engine | None = None, *, build: str | None = None) -> Iterator[None]:
    """For tests and benchmarks: use one engine wherever it can run, or a narrower build."""
    engine_token = _engine.set(engine)
    build_token = _build.set(builds.load(build) if build else kernels())
    try:
        yield
    finally:
        _engine.reset(engine_token)
        _build.reset(build_token)


def forced_engine() -> Engine | None:
    return _engine.get()
