"""Seeded clusters of every awkward kind, and the engines' trees for them."""

import numpy as np

from dbcvrev._engine import choice
from dbcvrev._engine.contract import Points, Rules
from dbcvrev._engine.sources import source_for
from dbcvrev._engine.threads import Team


def blob(rng, n, d):
    return rng.normal(size=(n, d))


def outlier_first(rng, n, d):
    return np.vstack([np.full(d, 10.0 ** rng.integers(1, 9)), blob(rng, n - 1, d)])


def sorted_rows(rng, n, d):
    X = rng.random((n, d))
    return X[np.argsort(X[:, 0])]


def pieces(rng, n, d):
    centres = 300 * blob(rng, rng.integers(2, 30), d)
    return blob(rng, n, d) + centres[rng.integers(len(centres), size=n)]


def densities(rng, n, d):
    return blob(rng, n, d) * rng.choice([1, 1e-3, 1e-6], size=(n, 1))


def line(rng, n, d):
    return rng.random((n, 1)) * blob(rng, 1, d)


def rounded(rng, n, d):
    return np.round(blob(rng, n, d) * rng.uniform(0.02, 0.5) * n ** (1 / d) / 10, 1)


def whole_numbers(rng, n, d):
    return np.round(blob(rng, n, d) * rng.uniform(0.1, 3) * n ** (1 / d))


def repeated(rng, n, d):
    """Most rows have twins, and the rest lie at equal distances from several of them."""
    distinct = whole_numbers(rng, n // 2 + 1, d)
    return distinct[rng.integers(len(distinct), size=n)]


def close_pairs(rng, n, d):
    return blob(rng, n // 2 + 1, d)[rng.integers(n // 2 + 1, size=n)] + 1e-7 * blob(rng, n, d)


def offset(rng, n, d):
    return blob(rng, n, d) + 5e6


def heavy_tails(rng, n, d):
    return rng.standard_cauchy((n, d))


def lattice(rng, n, d):
    side = int(np.ceil(n ** (1 / d)))
    X = np.stack(np.unravel_index(np.arange(n), (side,) * d), axis=1).astype(float)
    return rng.permutation(X) if rng.random() < 0.5 else X


SMOOTH = [
    blob,
    outlier_first,
    sorted_rows,
    pieces,
    densities,
    line,
    close_pairs,
    offset,
    heavy_tails,
]
SHAPES = [*SMOOTH, rounded, whole_numbers, repeated, lattice]


def engine_tree(X, engine, metric="sqeuclidean", dimension=None, **rules):
    """A record for each row: parent, weight, source, core_low and core_high, in true units."""
    rows, team = np.arange(len(X)), Team(1)
    source = source_for(Points(X, metric), rows, team)
    threshold = 2 if engine == "tree" else choice.NEVER
    spanner = choice.kernels().Spanner(
        source.create(), Rules(dimension or X.shape[1], **rules), 0.0, threshold, team
    )
    tree = spanner.vertices(rows)
    for field in ("weight", "core_low", "core_high"):
        tree[field] = np.ldexp(tree[field], source.exponent)
    return tree
