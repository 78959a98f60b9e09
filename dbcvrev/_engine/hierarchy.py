"""The single-linkage hierarchy of all rows under mutual reachability, as in HDBSCAN and DISCO."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from .choice import kernels
from .contract import Floats, Indices, Points, Space
from .measure import MOST_ROWS
from .sources import source_for
from .strips import PANEL, Strip, strips
from .threads import Team, thread_count

ROWS_WORTH_THREADS = 2000
ROWS_IN_A_TASK = 2048
# With few features the kd-tree wins even where it prunes little. With some more, it is kept if a
# sample of its searches skips enough. With many, gaps between clusters make it slower than pairs.
FEW_FEATURES, MOST_TREE_FEATURES = 14, 64
SAMPLED_SEARCHES = 32
MOST_SHARE_COMPARED = 0.3


class Hierarchy:
    """Edges that join the rows into one tree, lightest first, and each row's core distance.

    Each edge joins the same two groups, at the same weight, as one of a minimum spanning tree.
    `weights` and `cores` are in the metric's units, which may leave the float64 range; the
    `scaled_` ones are in units of `2 ** exponent`, and do not.
    """

    def __init__(self, ends: Indices, weights: Floats, cores: Floats, exponent: int) -> None:
        order = np.argsort(weights, kind="stable")
        self.ends, self.scaled_weights = ends[order], weights[order]
        self.scaled_cores, self.exponent = cores, exponent

    def __reduce__(self) -> tuple[Any, ...]:
        return Hierarchy, (self.ends, self.scaled_weights, self.scaled_cores, self.exponent)

    @property
    def weights(self) -> Floats:
        return np.ldexp(self.scaled_weights, self.exponent)

    @property
    def cores(self) -> Floats:
        return np.ldexp(self.scaled_cores, self.exponent)

    @cached_property
    def dendrogram(self) -> Any:
        return kernels().Dendrogram(self.ends, self.scaled_weights)


def build_hierarchies(
    space: Space, n_rows: int, min_points: Sequence[int], n_jobs: int
) -> list[Hierarchy]:
    """A hierarchy for each of `min_points`, which count the row itself and are `n_rows` at most."""
    if n_rows > MOST_ROWS:
        raise ValueError(f"{n_rows:,} rows are more than the limit of {MOST_ROWS:,}.")
    rows, ranks = np.arange(n_rows), np.array(min_points, np.intp)
    if not 1 <= ranks.min() <= ranks.max() <= n_rows:
        raise ValueError(f"min_points must be from 1 to the {n_rows} rows; got {min_points}")
    with team_for(n_rows, n_jobs) as team:
        source = source_for(space, rows, team)
        distances = source.create()
        trees = None
        if suits_kd_tree(space, MOST_TREE_FEATURES):
            trees = _by_kd_tree(distances, rows, ranks, suits_kd_tree(space, FEW_FEATURES), team)
        trees = trees or _by_all_pairs(distances, rows, ranks, team)
    if not all(np.isfinite(weights).all() for _, weights, _ in trees):
        raise ValueError("X changed while it was being read")
    return [Hierarchy(*tree, source.exponent) for tree in trees]


def team_for(n_rows: int, n_jobs: int) -> Team:
    return Team(thread_count(n_jobs) if n_rows >= ROWS_WORTH_THREADS else 1)


def suits_kd_tree(space: Space, most_features: int) -> bool:
    X = space.X if isinstance(space, Points) else None
    return isinstance(X, np.ndarray) and X.shape[1] <= most_features


Tree = tuple[Indices, Floats, Floats]  # ends, weights, core distances


def _by_kd_tree(
    points: Any, rows: Indices, ranks: Indices, is_sure: bool, team: Team
) -> list[Tree] | None:
    """None if the kd-tree prunes too little on these rows."""
    n = len(rows)
    indexed = kernels().IndexedRows(points, rows, team)
    if not is_sure and indexed.share_compared(ranks.max(), SAMPLED_SEARCHES) > MOST_SHARE_COMPARED:
        return None
    cores = np.empty((len(ranks), n))
    parts = -(-n // ROWS_IN_A_TASK)
    team.share(partial(indexed.find_cores, ranks, cores, parts), parts)
    ends, weights = np.empty((len(ranks), n - 1, 2), np.intp), np.empty((len(ranks), n - 1))
    team.share(lambda t: indexed.span(cores[t], ends[t], weights[t]), len(ranks))
    return list(zip(ends, weights, cores, strict=True))


def _by_all_pairs(distances: Any, rows: Indices, ranks: Indices, team: Team) -> list[Tree]:
    build, n = kernels(), len(rows)
    shortlists = np.full((-(-n // PANEL), ranks.max(), PANEL), np.inf)
    shortlists[:, 0] = 0  # the row itself
    for strip in strips(distances, rows, rows + 1, team):
        build.shortlist_strip(*strip, shortlists)
    shortlists.sort(axis=1)
    cores = [shortlists[:, rank - 1].flatten()[:n] for rank in ranks]
    del shortlists

    leaders, heights = np.empty((len(ranks), n), np.intc), np.empty((len(ranks), n))

    def link(strip: Strip, t: int) -> None:
        build.link_strip(*strip, cores[t], leaders[t], heights[t])

    for strip in strips(distances, rows, rows + 1, team):
        team.share(partial(link, strip), len(ranks))
    return [
        (np.column_stack((rows, leaders[t]))[:-1], heights[t, :-1], cores[t])
        for t in range(len(ranks))
    ]
