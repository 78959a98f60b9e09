"""Small inputs that each isolate one convention, and the other choices known for it.

But for the probe of ties, the score is the same under every minimum spanning tree. So a tree that
cannot be recognised spoils no other finding.
"""

from typing import Any, NamedTuple

import numpy as np

from ..datasets import Data, load


class Probe(NamedTuple):
    topic: str
    rule: str
    inputs: list[Data]
    # What to say of each choice that `reference.variants` offers here.
    known: dict[str, str]
    # Later probes rely on it, so they tell nothing unless it is right or recognised.
    basic: bool = False
    # Follows the scores, if no known choice explains them.
    hint: str = ""


# Its long middle edge and its inner points decide the score, and no core distance does.
DUMBBELL = np.array([[-0.6, -0.1], [-0.5, 0], [0.5, 0], [0.62, -0.1]])
# The middle point's core distance is the sparseness.
CHAIN = np.array([[-1.5, -0.05], [-1, 0], [0, 0], [1.001, 0], [1.52, -0.05]])
# The edges to its two leaves are the heaviest.
SPARSE_ENDS = np.array([[-1.3, -0.05], [-0.3, 0], [0.3, 0], [1.32, -0.05]])
TRIPLE = np.array([[-1, -0.1], [0, 0], [0.8, -0.1]])
PAIR = np.array([[0, -0.9], [0, 0]])
STRAYS = np.array([[9, 9], [-8, 7.5], [11, -6], [-7, -12]])


def _labelled(*clusters: Any, noise: Any = ()) -> Data:
    """Turned a little, so that both features matter."""
    labels = np.repeat([*range(len(clusters)), -1], [*map(len, clusters), len(noise)])
    X = np.vstack([*clusters, np.reshape(noise, (-1, 2))])
    return Data(X @ np.array([[0.96, 0.28], [-0.28, 0.96]]), labels, {})


def _above(shape: np.ndarray, gap: float) -> np.ndarray:
    """Mirrored, so that its leaves point away from the shape below."""
    return shape * [0.9, -0.9] + [0.01, gap]


def _facing(shape: np.ndarray, gap: float, *more: Any, noise: Any = ()) -> Data:
    return _labelled(shape, _above(shape, gap), *more, noise=noise)


def _moved(data: Data, factor: float = 1, offset: float = 0) -> Data:
    return data._replace(X=data.X * factor + offset)


def _embedded(data: Data, features: int) -> Data:
    """The same distances, in more features."""
    axes = np.linalg.qr(np.random.default_rng(0).normal(size=(features, 2)))[0]
    return data._replace(X=data.X @ axes.T)


DUMBBELLS, CHAINS = _facing(DUMBBELL, 1.5), _facing(CHAIN, 2)

PROBES = [
    Probe(
        "distance",
        "squared Euclidean",
        [DUMBBELLS, _facing(DUMBBELL, 0.8)],
        {"euclidean": "Euclidean, not squared"},
        basic=True,
    ),
    Probe(
        "core distance",
        "a power mean over the n - 1 other points, with the number of features as exponent",
        [CHAINS, _embedded(CHAINS, 3)],
        {
            "no cores": "not used",
            "mean over n": "divides by n, not n - 1",
            "exponent 2": "the exponent is always 2",
        },
        basic=True,
    ),
    Probe(
        "sparseness",
        "the heaviest edge between internal points",
        [_facing(SPARSE_ENDS, 2)],
        {"leaves in sparseness": "counts edges to leaves"},
        basic=True,
    ),
    Probe(
        "separation",
        "the least mutual reachability between internal points",
        [_labelled(DUMBBELL, 0.9 * DUMBBELL + [0, 1.5]), _facing(CHAIN, 0.6)],
        {
            "leaves in separation": "counts leaves",
            "separation without cores": "plain distance, without core distances",
        },
        basic=True,
    ),
    Probe(
        "weights",
        "each cluster weighs its share of the rows",
        [_facing(DUMBBELL, 1.2, CHAIN - [0, 9])],
        {"equal weights": "all clusters weigh the same"},
        basic=True,
    ),
    Probe(
        "tree ties",
        "Prim from the first row; an equal offer is refused, and the earliest row joins first",
        [load(name, 150, seed) for name in ("moons", "blobs3") for seed in range(2)],
        {
            # hdbscan's way of re-attaching edges gives the same scores.
            "kruskal": "equal edges go to the earliest row, as in Kruskal's tree",
            "densest first": "rows taken densest first",
        },
        hint="; another tree, or rows in another order",
    ),
    Probe(
        "duplicates",
        "a point with a twin has core distance 0",
        [_facing(CHAIN[[0, 1, 2, 2, 3, 4]], 2)],
        {
            "duplicates skipped": "zero distances left out of the sum, as in the authors' code",
            "duplicates dropped": "repeated rows dropped",
        },
    ),
    Probe(
        "three-point clusters",
        "with no edge between internal points, the heaviest edge counts",
        [_facing(TRIPLE, 2)],
        {},
    ),
    Probe(
        "two-point clusters",
        "kept, and both points count as internal",
        [_facing(DUMBBELL, 1.5, PAIR - [0.5, 1.4])],
        {"pairs as noise": "noise", "first row of a pair": "only the first row is internal"},
    ),
    Probe(
        "one-point clusters",
        "noise",
        [_facing(DUMBBELL, 1.5, STRAYS[:1])],
        {"single points not counted": "left out of the number of rows"},
    ),
    Probe(
        "noise",
        "in no cluster, but counted in the number of rows",
        [_facing(DUMBBELL, 1.5, noise=DUMBBELL + STRAYS[0])],
        {"noise not counted": "left out of the number of rows", "noise as a cluster": "a cluster"},
    ),
    Probe("one cluster", "the score is 0", [_labelled(CHAIN)], {}),
    Probe(
        "scale",
        "the same score at 2^-30 and 2^30 times the size",
        [_moved(CHAINS, 2.0**-30), _moved(CHAINS, 2.0**30)],
        {},
    ),
    Probe("far from the origin", "the same score 2^24 away", [_moved(CHAINS, offset=2**24)], {}),
    Probe(
        "many features",
        "no overflow or underflow, at 64 and 384 features",
        [_embedded(_moved(CHAINS, size), d) for d in (64, 384) for size in (1 / 64, 64)],
        {},
    ),
]
