"""Plans one call: deals the clusters to threads, then finds the separations."""

import math
from typing import Any

import numpy as np

from .choice import NEVER, kernels, tree_from
from .contract import Indices, Measures, Rules, Space
from .sources import source_for
from .threads import Team, thread_count

MOST_ROWS = 2**28  # the kernels number padded slots with 32 bits
NANOSECONDS_WORTH_THREADS = 1.5e6
BATCHES_PER_THREAD = 16


def measure_clusters(
    space: Space, rows: Indices, offsets: Indices, rules: Rules, n_jobs: int, progress: bool
) -> Measures:
    """Measure two or more clusters; cluster `c` is `rows[offsets[c]:offsets[c + 1]]`, 2+ rows."""
    if len(rows) > MOST_ROWS:
        raise ValueError(f"{len(rows):,} clustered rows are more than the limit of {MOST_ROWS:,}.")
    build = kernels()
    with Team(1, len(rows) if progress else 0) as team:
        source = source_for(space, rows, team)
        distances = source.create()
        threshold = tree_from(source.dense_features, rules) if source.dense_features else NEVER
        # numpy.isclose's absolute tolerance, in the engine's units
        tolerance = math.ldexp(1e-8, min(-source.exponent, 1040))

        def new_spanner() -> Any:
            return build.Spanner(source.create(), rules, tolerance, threshold, team)

        batches = [np.arange(len(offsets) - 1)]
        if n_jobs != 1:
            team.threads, batches = _deal(offsets, distances.pair_cost, threshold, n_jobs)
        measurement = build.Measurement(new_spanner, rows, offsets, team)
        team.share(lambda batch: measurement.span(new_spanner(), batches[batch]), len(batches))
        separation, nearest, separation_rows = measurement.separate(distances)
    return Measures(
        measurement.sparseness,
        separation,
        nearest,
        measurement.sparseness_rows,
        separation_rows,
        source.exponent,
    )


def _deal(
    offsets: Indices, pair_cost: float, tree_threshold: int, n_jobs: int
) -> tuple[int, list[Indices]]:
    """The number of threads, and batches of clusters that cost about the same, dearest first."""
    rows, clusters = int(offsets[-1]), len(offsets) - 1
    if rows * (rows * pair_cost + 200) > NANOSECONDS_WORTH_THREADS:
        sizes = offsets[1:] - offsets[:-1]
        costs = sizes * (np.minimum(sizes, tree_threshold) * pair_cost + 200)
        separation_cost = rows * min(rows / 50, 100) * pair_cost
        threads = thread_count(n_jobs)
        if threads > 1 and costs.sum() + separation_cost > NANOSECONDS_WORTH_THREADS:
            order = np.argsort(-costs)
            before = np.cumsum(costs[order]) - costs[order]
            batch = (before * (threads * BATCHES_PER_THREAD / costs.sum())).astype(int)
            return threads, np.split(order, np.flatnonzero(np.diff(batch)) + 1)
    return 1, [np.arange(clusters)]
