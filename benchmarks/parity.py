"""Check dbcvrev against FelSiq: the port, live, and the real package's recorded scores."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import product

import numpy as np

from reference import adapters, recorded

from . import datasets
from .store import Cell, Key
from .suites import DATASETS, PORT

TOLERANCE = 1e-10
DEFAULT_SIZES = (500, 1_000, 5_000, 10_000)
# The port's matrix of all distances, and two copies of a cluster that holds half the rows.
PORT_BYTES_PER_PAIR = 13
ROW = "{:<9} {:>10} {:>3} {:>19} {:>12} {:>16}"


@cache
def recorded_felsiq() -> dict[tuple[str, int, int], float]:
    return recorded.generated_scores("felsiq")


def felsiq_score(dataset: str, n: int, seed: int, cells: Mapping[Key, Cell]) -> float | None:
    """The real package's score where one was recorded, else the port's among `cells`."""
    port = cells.get((dataset, n, seed, PORT), {}).get("score")
    return recorded_felsiq().get((dataset, n, seed), port)


def check(sizes: Sequence[int], runs: int, memory_cap: int) -> bool:
    """Print every gap. True if there was one at least, and none above the tolerance."""
    gaps, unchecked = [], []
    print(ROW.format("data set", "n", "run", "dbcvrev", "gap to port", "gap to recorded"))
    for n, dataset, seed in product(sorted(sizes), DATASETS, range(runs)):
        X, labels, _ = datasets.load(dataset, n, seed)
        score = adapters.dbcvrev(X, labels, n_jobs=-1)
        fits = PORT_BYTES_PER_PAIR * n**2 <= memory_cap
        port = adapters.felsiq_port(X, labels) if fits else None
        references = port, recorded_felsiq().get((dataset, n, seed))
        found = [None if other is None else abs(score - other) for other in references]
        shown = ["unchecked" if gap is None else f"{gap:.1e}" for gap in found]
        print(ROW.format(dataset, f"{n:,}", seed + 1, f"{score:.15f}", *shown), flush=True)
        gaps += [gap for gap in found if gap is not None]
        if found == [None, None]:
            unchecked.append(f"{dataset} {n:,} run {seed + 1}")

    if unchecked:
        print("Unchecked, with no recorded score and too little memory for the port:")
        print(*(f"  {name}" for name in unchecked), sep="\n")
    if not gaps:
        print("FAILED: nothing was checked.")
        return False
    worst = np.max(gaps)  # Unlike the built-in, this keeps a NaN.
    passed = bool(worst <= TOLERANCE)
    verdict = "Passed" if passed else "FAILED"
    print(f"{verdict}: the worst of {len(gaps)} gaps is {worst:.1e}; the limit is {TOLERANCE:g}.")
    return passed
