"""Plans one call: deals the clusters to threads, then finds the separations."""

import math
from contextlib import nullcontext
from typing import Any

import numpy as np

from .blas import one_blas_thread
from .choice import forced_engine, kernels
from .contract import Indices, Measures, Rules, Space
from .sources import source_for
from .threads import Team, thread_count

MOST_ROWS = 2**28  # the kernels number padded slots with 32 bits
NANOSECONDS_WORTH_THREADS = 1.5e6
BATCHES_PER_THREAD = 16
# For a rough cost of each cluster. Large ones compare few of their pairs, or share them out.
NANOSECONDS_A_ROW = 200
MOST_PAIRS_A_ROW = 5000
SEPARATION_PAIRS_A_ROW = 100


def measure_clusters(
    space: Space,
    rows: Indices,
    sizes: Indices,
    rules: Rules,
    n_jobs: int,
    progress: bool,
    per_row: bool = False,
) -> Measures:
    """Measure two or more clusters; `rows` lists each one's rows in turn, two or more.

    `rows` and `sizes` are contiguous.
    """
    if len(rows) > MOST_ROWS:
        raise ValueError(f"{len(rows):,} clustered rows are more than the limit of {MOST_ROWS:,}.")
    build = kernels()
    with Team(1, len(rows) if progress else 0) as team:
        source = source_for(space, rows, team)
        distances = source.create()
        engine = forced_engine()
        # numpy.isclose's absolute tolerance, in the engine's units
        tolerance = math.ldexp(1e-8, min(-source.exponent, 1040))

        def new_spanner() -> Any:
            return build.Spanner(source.create(), rules, tolerance, engine, per_row, team)

        measurement = build.Measurement(new_spanner, rows, sizes, per_row, team)
        if n_jobs != 1 and (plan := _deal(sizes, len(rows), distances.pair_cost, n_jobs)):
            team.threads, batches = plan
            # Or the first thread to finish with BLAS would free it while another still needs it.
            with one_blas_thread() if distances.may_use_blas else nullcontext():
                team.share(lambda number: measurement.span(batches[number]), len(batches))
        else:
            measurement.span()
        measurement.separate(distances, engine)
    return Measures(measurement.results, source.exponent, measurement.cores, measurement.internal)


def _deal(
    sizes: Indices, rows: int, pair_cost: float, n_jobs: int
) -> tuple[int, list[Indices]] | None:
    """If threads pay: their number, and batches of clusters of like cost, the dearest first."""
    if rows * (rows * pair_cost + NANOSECONDS_A_ROW) > NANOSECONDS_WORTH_THREADS:
        costs = sizes * (np.minimum(sizes, MOST_PAIRS_A_ROW) * pair_cost + NANOSECONDS_A_ROW)
        total = costs.sum() + rows * min(rows / 50, SEPARATION_PAIRS_A_ROW) * pair_cost
        if total > NANOSECONDS_WORTH_THREADS and (threads := thread_count(n_jobs)) > 1:
            order = np.argsort(-costs)
            before = np.cumsum(costs[order]) - costs[order]
            batch = (before * (threads * BATCHES_PER_THREAD / costs.sum())).astype(int)
            return threads, np.split(order, np.flatnonzero(np.diff(batch)) + 1)
    return None
