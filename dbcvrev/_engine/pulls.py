"""For each clustered row, the other cluster that pulls at it most: what its margin needs."""

from functools import partial

import numpy as np

from .choice import kernels
from .contract import Floats, Indices, Space
from .hierarchy import ROWS_IN_A_TASK, suits_kd_tree, team_for
from .sources import source_for
from .strips import strips

MOST_TREE_FEATURES = 32


def find_pulls(
    space: Space, rows: Indices, sizes: Indices, cores: Floats, n_jobs: int
) -> tuple[Floats, Indices]:
    """Each row's least `max(distance, their core distance)` to other clusters' rows, and whose.

    The arguments are those of `measure_clusters`, and distances are in the units of its result.
    """
    build, n = kernels(), len(rows)
    cluster = np.arange(len(sizes)).repeat(sizes)
    pulls, nearest = np.full(n, np.inf), np.zeros(n, np.intp)
    with team_for(n, n_jobs) as team:
        distances = source_for(space, rows, team).create()
        if suits_kd_tree(space, MOST_TREE_FEATURES):
            indexed = build.IndexedRows(distances, rows, team)
            search = build.TreePulls(indexed, cluster, cores, pulls, nearest)
            parts = -(-n // ROWS_IN_A_TASK)
            team.share(partial(search.find, parts), parts)
        else:
            first = (sizes.cumsum() - sizes)[cluster]
            for strip in strips(distances, rows, first, team):
                build.pull_strip(*strip, first, cluster, cores, pulls, nearest)
    return pulls, nearest
