"""Which build runs, and which engine a cluster gets."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import ModuleType

import numpy as np

from . import builds
from .contract import Points, Rules, Space

NEVER = 2**62
# By number of features, the cluster size from which the tree engine is safely the faster one. Under
# the Euclidean metric the terms of a core sum fall off half as steeply, and bounds help less.
TREE_FROM = {1: 2000, 2: 5000, 3: 14_000, 4: 40_000, 5: 100_000, 6: 300_000, 7: 1_000_000}
TREE_FROM_SHALLOW = {1: 4000, 2: 40_000}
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


def tree_from(space: Space, rules: Rules) -> int:
    """The size from which a cluster goes to the tree engine."""
    if (
        not (isinstance(space, Points) and isinstance(space.X, np.ndarray))
        or rules.reattach  # needs every point's turn
        or not rules.use_cores
        or rules.dimension % 1
        or rules.dimension > LARGEST_TREE_DIMENSION
        or _engine.get() == "dense"
    ):
        return NEVER
    if _engine.get() == "tree":
        return 2
    features = space.X.shape[1]
    steepness = rules.dimension / features * (1 if space.metric == "euclidean" else 2)
    table = TREE_FROM if steepness >= 2 else TREE_FROM_SHALLOW if steepness >= 1 else {}
    return table.get(features, NEVER)
