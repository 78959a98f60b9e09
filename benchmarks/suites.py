"""Which methods meet which inputs, and what each is compared with."""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import NamedTuple

from .datasets import BINARY_METRICS, REAL_METRICS
from .methods import KD_TREE_TASKS
from .real import PIXELS, PLACES

DATASETS = ("blobs10", "circles", "moons")
SIZES = (500, 1_000, 5_000, 10_000, 25_000, 50_000, 100_000)
QUICK_SIZES = (1_000, 10_000)
OURS = ("dbcvrev", "dbcvrev-all")
REVISITED, HDBSCAN, PORT, FELSIQ = "dbcv-revisited", "hdbscan", "felsiq-port", "felsiq"
PEERS = (REVISITED, HDBSCAN, PORT, FELSIQ, "kdbcv")
# The engines that can be forced, with few features and with many.
ENGINES = ("dbcvrev-dense", "dbcvrev-tree", "dbcvrev-scan")
WIDE_ENGINES = ("dbcvrev-dense", "dbcvrev-lists")
MILLION = 1_000_000


class Case(NamedTuple):
    dataset: str
    n: int
    method: str


class Comparison(NamedTuple):
    """`subject` against the fastest of `baselines` that finishes."""

    subject: Case
    baselines: tuple[Case, ...]


def versus(dataset: str, n: int, *peers: str, method: str = "dbcvrev") -> Comparison:
    """Methods on one input."""
    baselines = tuple(Case(dataset, n, peer) for peer in peers)
    return Comparison(Case(dataset, n, method), baselines)


def beside(dataset: str, n: int, other: str, other_n: int) -> Comparison:
    """dbcvrev on two inputs."""
    baseline = Case(other, other_n, "dbcvrev")
    return Comparison(Case(dataset, n, "dbcvrev"), (baseline,))


def cases_of(comparisons: Iterable[Comparison]) -> list[Case]:
    cases = (case for each in comparisons for case in (each.subject, *each.baselines))
    return list(dict.fromkeys(cases))


def grid(inputs: Iterable[tuple[str, int]], methods: Sequence[str]) -> list[Comparison]:
    """dbcvrev, or failing that the first method, against each of the others."""
    subject = next((method for method in OURS if method in methods), methods[0])
    return [
        versus(*pair, subject, method=other)
        if other in OURS
        else versus(*pair, other, method=subject)
        for pair, other in product(inputs, methods)
        if other != subject
    ]


def real(dataset: str, n: int, *baselines: str | tuple[str, ...]) -> list[Comparison]:
    """One thread against each baseline, or the fastest of a group; then all threads against one."""
    groups = [(each,) if isinstance(each, str) else each for each in baselines]
    alone = [versus(dataset, n, *group) for group in groups]
    return [*alone, versus(dataset, n, "dbcvrev", method="dbcvrev-all")]


def swept(dataset: str, n: int, *peers: str, method: str = "dbcvrev") -> Comparison:
    return versus(dataset, n, *(peers or [REVISITED]), method=method)


AWKWARD = (
    *("moons+outlier-first", "moons+sorted", "distant-pieces", "uneven-density", "line"),
    *("moons+rounded", "one-giant", "moons+random-labels", "moons+mostly-noise", "moons+offset"),
)

SUITES: dict[str, list[Comparison]] = {
    "grid": grid(product(DATASETS, SIZES), (*OURS, *PEERS)),
    # No peer offers haversine, so the places meet one as plain coordinates.
    "real": [
        *real("photo", 50_000, REVISITED, ENGINES),
        *real("photo", PIXELS, ENGINES),
        *real("geonames", PLACES, REVISITED),
        *real("geonames+haversine", 20_000, ENGINES),
        *real("geonames+haversine", PLACES, "dbcvrev-tree"),
        *real("umap", 10_000, REVISITED, ENGINES),
        *real("umap", 100_000, REVISITED, ENGINES),
        *real("umap+giant", 10_000, REVISITED, ENGINES),
        *real("umap+giant", 100_000, ENGINES),
        *real("umap+giant", MILLION),
        *real("sentences+cosine", 10_000, HDBSCAN, WIDE_ENGINES, "matmul"),
        *real("sentences+cosine", 100_000),
        *real("sentences+giant+cosine", 3_000, (HDBSCAN, PORT), WIDE_ENGINES, "matmul"),
        *real("sentences+giant+cosine", 10_000, WIDE_ENGINES, "matmul"),
        *real("sentences+giant+cosine", 30_000, "matmul"),
    ],
    "large": [
        versus("moons", 25_000, "dbcvrev", method="dbcvrev-all"),
        versus("scattered50", 100_000, REVISITED),
        versus("blobs2000", 100_000, REVISITED),
        beside("scattered50", MILLION, "scattered50", 100_000),
        beside("blobs20000", MILLION, "blobs2000", 100_000),
        beside("moons", MILLION, "moons", 100_000),
        beside("blobs2-3d", MILLION, "moons", MILLION),
        versus("moons", MILLION, "dbcvrev", method="dbcvrev-all"),
        versus("moons", 10 * MILLION, "dbcvrev", method="dbcvrev-all"),
    ],
    "awkward": [
        *(beside(name, 100_000, "moons", 100_000) for name in AWKWARD),
        *(versus(name, 20_000, "dbcvrev-dense") for name in (*AWKWARD, "lattice")),
        versus("lattice", 100_000, "dbcvrev-dense"),
    ],
    "features": [
        *(versus(f"blobs2-{d}d", 20_000, REVISITED) for d in (3, 5)),
        versus("blobs50-5d", 50_000, REVISITED),
        *(versus(f"blobs10-{d}d", 25_000, REVISITED) for d in (10, 20)),
        *(versus(f"embedding20+{m}", 10_000, HDBSCAN) for m in ("euclidean", "cosine")),
        versus("embedding100+float32", 100_000),
        versus("moons", 10_000, HDBSCAN, method="dbcvrev-compat"),
        *(versus(f"moons+{m}", 10_000, HDBSCAN) for m in ("cityblock", "precomputed")),
        versus("documents+cosine", 10_000),
    ],
    "functions": [
        versus("moons", 10_000, "mst-revisited", method="mst"),
        *(
            versus(name, 100_000, f"scipy-kdtree-{task}", method=f"kdtree-{task}")
            for name, task in product(("moons", "blobs10-5d"), KD_TREE_TASKS)
        ),
        *(
            versus(name, n, "dbcvrev", method=method)
            for method in ("dbcvrev-density", "dbcvrev-report")
            for name, n in [("moons", 100_000), ("scattered50", 100_000), ("blobs10-20d", 25_000)]
        ),
        *(
            versus(name, 100_000, "dbcvrev", method=method)
            for method in ("disco", "dbcvrev-rows")
            for name in ("moons", "scattered50", "umap")
        ),
        versus("classes100", MILLION, "homogeneity", method="entropy"),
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
    "metrics": [
        *(
            versus(f"blobs4-13d+{metric}", 8_000, "pdist")
            for metric in (*REAL_METRICS, "minkowski")
        ),
        *(versus(f"blobs4-100d+binary+{m}", 8_000, "pdist") for m in BINARY_METRICS),
        versus("places+haversine", 8_000),
    ],
}

# The rows of the README, in its readers' words.
HEADLINES = {
    "Two half-moons in 2-D": ("moons", 100_000),
    "Ten round clusters in 2-D": ("blobs10", 100_000),
    "Two half-moons in 2-D, at scale": ("moons", 10 * MILLION),
    "A photograph's pixels, by colour and position": ("photo", 50_000),
    "The world's towns by country, on a flat map": ("geonames", PLACES),
    "The same, by great-circle distance": ("geonames+haversine", PLACES),
    "Simulated UMAP output in 5-D, 77 topics": ("umap", 100_000),
    "Simulated sentence embeddings, 384 features": ("sentences+cosine", 10_000),
}

# What `make gate` times: 2-D, many small clusters, one giant cluster and many features.
GATE_TIMES = [
    Case("uneven-density", 20_000, "dbcvrev"),
    Case("umap", 30_000, "dbcvrev"),
    Case("umap+giant", 5_000, "dbcvrev"),
    Case("sentences+cosine", 2_000, "dbcvrev"),
]
# What it scores: each has a recorded score, or is small enough for the plain definition.
GATE_SCORES = [
    Case("moons", 25_000, "dbcvrev"),
    Case("umap+giant", 1_000, "dbcvrev"),
    Case("sentences+cosine", 500, "dbcvrev"),
]
