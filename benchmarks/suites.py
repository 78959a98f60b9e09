"""Which methods meet which inputs, and what each is compared with."""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import NamedTuple

from .datasets import BINARY_METRICS, REAL_METRICS
from .methods import KD_TREE_TASKS

DATASETS = ("blobs10", "circles", "moons")
SIZES = (500, 1_000, 5_000, 10_000, 25_000, 50_000, 100_000)
QUICK_SIZES = (1_000, 10_000)
OURS = ("dbcvrev", "dbcvrev-all")
REVISITED, HDBSCAN, PORT = PEERS = ("dbcv-revisited", "hdbscan", "felsiq-port")
MILLION = 1_000_000


class Case(NamedTuple):
    dataset: str
    n: int
    method: str


class Comparison(NamedTuple):
    """`subject` against the fastest of `baselines` that finishes."""

    subject: Case
    baselines: tuple[Case, ...]
    # The least speed-up that we aim for: 4 is four times as fast, 1/3 at most three times as long.
    goal: float | None = None


def versus(
    dataset: str, n: int, *peers: str, method: str = "dbcvrev", goal: float | None = None
) -> Comparison:
    """Methods on one input."""
    baselines = tuple(Case(dataset, n, peer) for peer in peers)
    return Comparison(Case(dataset, n, method), baselines, goal)


def beside(dataset: str, n: int, other: str, other_n: int, times_as_long: float) -> Comparison:
    """dbcvrev on two inputs."""
    baseline = Case(other, other_n, "dbcvrev")
    return Comparison(Case(dataset, n, "dbcvrev"), (baseline,), 1 / times_as_long)


def cases_of(comparisons: Iterable[Comparison]) -> list[Case]:
    cases = (case for each in comparisons for case in (each.subject, *each.baselines))
    return list(dict.fromkeys(cases))


GRID_GOALS = {
    **{Case(name, n, "dbcvrev"): 4 for name in DATASETS for n in (500, 1_000)},
    Case("blobs10", 25_000, "dbcvrev"): 10,
    Case("blobs10", 100_000, "dbcvrev"): 75,
    **{
        Case(name, n, method): goal
        for name in ("circles", "moons")
        for n, method, goal in [
            (25_000, "dbcvrev", 25),
            (50_000, "dbcvrev", 220),
            (100_000, "dbcvrev", 500),
            (100_000, "dbcvrev-all", 900),
        ]
    },
}


def grid(datasets: Sequence[str] = DATASETS, sizes: Sequence[int] = SIZES) -> list[Comparison]:
    return [
        versus(name, n, *PEERS, method=method, goal=GRID_GOALS.get(Case(name, n, method)))
        for name, n, method in product(datasets, sorted(sizes), OURS)
    ]


def swept(dataset: str, n: int, *peers: str, method: str = "dbcvrev") -> Comparison:
    return versus(dataset, n, *(peers or [REVISITED]), method=method, goal=4)


AWKWARD = (
    *("moons+outlier-first", "moons+sorted", "distant-pieces", "uneven-density", "line"),
    *("moons+rounded", "one-giant", "moons+random-labels", "moons+mostly-noise", "moons+offset"),
)

SUITES: dict[str, list[Comparison]] = {
    "grid": grid(),
    "large": [
        versus("moons", 25_000, "dbcvrev", method="dbcvrev-all", goal=1.7),
        versus("scattered50", 100_000, REVISITED, goal=8),
        versus("blobs2000", 100_000, REVISITED, goal=8),
        beside("scattered50", MILLION, "scattered50", 100_000, 14),
        beside("blobs20000", MILLION, "blobs2000", 100_000, 14),
        beside("moons", MILLION, "moons", 100_000, 14),
        beside("blobs2-3d", MILLION, "moons", MILLION, 5),
        versus("moons", MILLION, "dbcvrev", method="dbcvrev-all"),
        versus("moons", 10 * MILLION, "dbcvrev", method="dbcvrev-all"),
    ],
    "awkward": [
        *(beside(name, 100_000, "moons", 100_000, 3) for name in AWKWARD),
        *(versus(name, 20_000, "dbcvrev-dense", goal=1 / 1.25) for name in (*AWKWARD, "lattice")),
        versus("lattice", 100_000, "dbcvrev-dense", goal=1 / 1.25),
    ],
    "features": [
        *(versus(f"blobs2-{d}d", 20_000, REVISITED, goal=25) for d in (3, 5)),
        versus("blobs50-5d", 50_000, REVISITED, goal=8),
        *(versus(f"blobs10-{d}d", 25_000, REVISITED, goal=10) for d in (10, 20)),
        *(versus(f"embedding20+{m}", 10_000, HDBSCAN, goal=12) for m in ("euclidean", "cosine")),
        versus("embedding100+float32", 100_000),
        versus("moons", 10_000, HDBSCAN, method="dbcvrev-compat", goal=100),
        *(versus(f"moons+{m}", 10_000, HDBSCAN, goal=10) for m in ("cityblock", "precomputed")),
        versus("documents+cosine", 10_000),
    ],
    "functions": [
        versus("moons", 10_000, "mst-revisited", method="mst", goal=2),
        *(
            versus(name, 100_000, f"scipy-kdtree-{task}", method=f"kdtree-{task}", goal=1)
            for name, task in product(("moons", "blobs10-5d"), KD_TREE_TASKS)
        ),
        *(
            versus(name, n, "dbcvrev", method=method, goal=1 / most)
            for method, most in [("dbcvrev-density", 1.5), ("dbcvrev-report", 1.2)]
            for name, n in [("moons", 100_000), ("scattered50", 100_000), ("blobs10-20d", 25_000)]
        ),
        versus("classes100", MILLION, "homogeneity", method="entropy", goal=10),
        versus("classes100", MILLION, "homogeneity", method="purity"),
        versus("classes-distinct", MILLION, method="entropy"),
    ],
    "startup": [
        versus("moons", 1_000, "import-numpy", method="import-dbcvrev"),
        versus("moons", 1_000, method="cli-help"),
        versus("moons", 1_000, method="cli-score"),
        versus("moons", MILLION, "dbcvrev-all", method="cli-score"),
    ],
    # DBCV-revisited is by far the fastest peer wherever it runs, but for the smallest inputs.
    "sweep": [
        *(swept("blobs2-4d", n, *PEERS) for n in (10, 100)),
        swept("blobs2-33d", 10, HDBSCAN, PORT),
        *(swept(f"blobs3-{d}d", n) for d in (1, 4, 7, 13) for n in (300, 12_000)),
        *(swept(f"blobs3-{d}d", n, HDBSCAN, PORT) for d in (33, 100) for n in (300, 3_000)),
        *(swept("blobs3-1536d", n, HDBSCAN, PORT) for n in (300, 1_500)),
        swept("blobs100-100d", 5_000, HDBSCAN, PORT),
        swept("blobs30-7d", 30_000),
        swept("blobs1000-13d", 20_000),
        swept("blobs5000-4d", 100_000),
        swept("scattered3", 300_000),
        swept("scattered50", MILLION),
        *(
            swept(f"blobs30-4d+{form}", n)
            for form in ("float32", "dataframe", "strings")
            for n in (300, 30_000)
        ),
        *(swept("blobs3-4d", n, method="dbcvrev-density") for n in (300, 12_000)),
        swept("blobs3-100d", 3_000, HDBSCAN, PORT, method="dbcvrev-density"),
        *(
            swept(f"blobs3-{d}d+{metric}", n, HDBSCAN, PORT)
            for metric in ("euclidean", "cosine")
            for d, n in [(4, 300), (13, 3_000), (1_536, 1_500)]
        ),
    ],
    # The goal leaves separation no allowance: the whole call against three passes.
    "metrics": [
        *(
            versus(f"blobs4-13d+{metric}", 8_000, "pdist", goal=1 / 3)
            for metric in (*REAL_METRICS, "minkowski")
        ),
        *(versus(f"blobs4-100d+binary+{m}", 8_000, "pdist", goal=1 / 3) for m in BINARY_METRICS),
        versus("places+haversine", 8_000),
    ],
}

# The cases beyond the grid that the README shows.
HIGHLIGHTS = [
    *(versus("moons", n, method=method) for n in (MILLION, 10 * MILLION) for method in OURS),
    *(each for each in SUITES["features"] if each.subject.dataset.startswith("embedding")),
]
