"""Which build runs, and which engine a cluster gets."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import ModuleType

from . import builds
from .contract import Rules

NEVER = 2**62
# By number of features, the cluster size from which the tree engine is the faster one.
TREE_FROM = {1: 2000, 2: 3000, 3: 6000, 4: 15_000, 5: 40_000, 6: 100_000}
LARGEST_TREE_DIMENSION = 24

_build = ContextVar("build", default=builds.load(builds.available()[0]))  # noqa: B039
_engine: ContextVar[str | None] = ContextVar("engine", default=None)


def kernels() -> ModuleType:
    return _build.get()


def instruction_set() -> str:
    return kernels().__name__.rpartition(".")[2]


@contextmanager
def forced(engine: str | None = None, *, build: str | None = None) -> Iterator[None]:
    """For tests and benchmarks: use the "dense" or the "tree" engine, or a narrower build."""
    engine_token = _engine.set(engine)
    build_token = _build.set(builds.load(build) if build else kernels())
    try:
        yield
    finally:
        _engine.reset(engine_token)
        _build.reset(build_token)


def tree_from(features: int, rules: Rules) -> int:
    """The size from which a cluster of dense coordinates goes to the tree engine."""
    if (
        rules.reattach  # needs every point's turn
        or not rules.use_cores
        or rules.dimension % 1
        or rules.dimension > LARGEST_TREE_DIMENSION
        or _engine.get() == "dense"
    ):
        return NEVER
    return 2 if _engine.get() == "tree" else TREE_FROM.get(features, NEVER)
