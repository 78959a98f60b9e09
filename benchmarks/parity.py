"""Check dbcvrev's scores against FelSiq's, live or recorded, and against the plain definition."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import product

import numpy as np

from reference import adapters, recorded

from . import datasets, supervisor
from .methods import METHODS
from .store import Cell, Key
from .suites import DATASETS, ENGINES, FELSIQ, OURS, PORT, REVISITED, WIDE_ENGINES

TOLERANCE = 1e-10
DEFAULT_SIZES = (500, 1_000, 5_000, 10_000)
# The methods that must give the definition's score.
EXACT = (*OURS, *ENGINES, *WIDE_ENGINES, "dbcvrev-report")
# Up to here the plain definition takes a second or two.
DEFINITION_ROWS = 2_000
# The port's matrix of all distances, and two copies of a cluster that holds half the rows.
PORT_BYTES_PER_PAIR = 13
# The real package needs minutes from 25,000 points on.
REAL_SECONDS = 3600
ROW = "{:<9} {:>10} {:>3} {:>19} {:>13} {:>16}"

recorded_scores = cache(recorded.generated_scores)


def felsiq_score(dataset: str, n: int, seed: int, cells: Mapping[Key, Cell]) -> float | None:
    """The real package's score, among `cells` or recorded; failing both, the port's."""
    real, port = (cells.get((dataset, n, seed, name), {}).get("score") for name in (FELSIQ, PORT))
    return _first(real, recorded_scores("felsiq").get((dataset, n, seed)), port)


def outside_score(dataset: str, n: int, seed: int, cells: Mapping[Key, Cell]) -> float | None:
    """On the grid's sets, what a peer with the same rules gave. Elsewhere their rules differ."""
    if dataset not in DATASETS:
        return None
    return _first(
        recorded_scores("dbcv_revisit").get((dataset, n, seed)),
        felsiq_score(dataset, n, seed, cells),
        cells.get((dataset, n, seed, REVISITED), {}).get("score"),
    )


def definition_score(data: datasets.Data) -> float:
    from reference.definition import dbcv

    return dbcv(data.X, data.labels, **data.options).score


def _first(*scores: float | None) -> float | None:
    return next((score for score in scores if score is not None), None)


def departures(cells: Mapping[Key, Cell]) -> list[str]:
    """A line for each of dbcvrev's scores on the grid's sets that has left parity."""
    lines = []
    for (dataset, n, seed, method), cell in cells.items():
        if method not in EXACT or dataset not in DATASETS or cell["score"] is None:
            continue
        expected = outside_score(dataset, n, seed, cells)
        if n <= DEFINITION_ROWS and (dataset, n, seed) not in recorded_scores("felsiq"):
            expected = definition_score(datasets.load(dataset, n, seed))
        if expected is not None and not abs(cell["score"] - expected) <= TOLERANCE:
            where = f"{method} on {dataset}, {n:,} points, run {seed + 1}"
            lines.append(f"{where}: {cell['score']!r} where {expected!r} is right")
    return lines


def _live_score(data: datasets.Data, real: bool, caps: supervisor.Caps) -> float | None:
    """None if it would not fit in memory."""
    if PORT_BYTES_PER_PAIR * len(data.labels) ** 2 > caps.memory:
        return None
    if not real:
        return adapters.felsiq_port(data.X, data.labels)
    (outcome,) = supervisor.score_each(METHODS[FELSIQ], [data], caps)
    if outcome["status"] not in ("ok", "out of memory"):
        raise OSError(outcome["message"])
    return outcome.get("score")


def check(sizes: Sequence[int], runs: int, caps: supervisor.Caps, real: bool = False) -> bool:
    """Print every gap. True if there was one at least, and none above the tolerance."""
    gaps, unchecked, live = [], [], "FelSiq" if real else "port"
    print(ROW.format("data set", "n", "run", "dbcvrev", f"gap to {live}", "gap to recorded"))
    for n, dataset, seed in product(sorted(sizes), DATASETS, range(runs)):
        data = datasets.load(dataset, n, seed)
        score = adapters.dbcvrev(data.X, data.labels, n_jobs=-1)
        others = _live_score(data, real, caps), felsiq_score(dataset, n, seed, {})
        found = [None if other is None else abs(score - other) for other in others]
        shown = ["unchecked" if gap is None else f"{gap:.1e}" for gap in found]
        print(ROW.format(dataset, f"{n:,}", seed + 1, f"{score:.15f}", *shown), flush=True)
        # With `real`, a recorded score alone is not what was asked for.
        if found[0] is None and (real or found[1] is None):
            unchecked.append(f"{dataset} {n:,} run {seed + 1}")
        else:
            gaps += [gap for gap in found if gap is not None]

    if unchecked:
        print("Unchecked, with too little memory for FelSiq's matrix:")
        print(*(f"  {name}" for name in unchecked), sep="\n")
    if not gaps:
        print("FAILED: nothing was checked.")
        return False
    worst = np.max(gaps)  # Unlike the built-in, this keeps a NaN.
    passed = bool(worst <= TOLERANCE)
    verdict = "Passed" if passed else "FAILED"
    print(f"{verdict}: the worst of {len(gaps)} gaps is {worst:.1e}; the limit is {TOLERANCE:g}.")
    return passed
