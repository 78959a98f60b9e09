"""Seeded clusters of every awkward kind, and the engines' trees for them."""

from typing import NamedTuple

import numpy as np

from dbcvrev._engine import choice
from dbcvrev._engine.contract import Points, Rules
from dbcvrev._engine.sources import source_for
from dbcvrev._engine.threads import Team
from reference import definition, hdbscan_rules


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


def clumps(rng, n, d):
    """Like UMAP's output or embeddings: few directions matter near any point."""
    which = rng.integers(rng.integers(2, 12), size=n)
    bases = rng.normal(size=(12, rng.integers(1, 5), d))[which]
    spread = np.einsum("nk,nkd->nd", rng.normal(size=bases.shape[:2]), bases)
    return 3 * blob(rng, 12, d)[which] + spread + 0.01 * blob(rng, n, d)


def lattice(rng, n, d):
    side = int(np.ceil(n ** (1 / min(d, 8))))
    X = np.stack(np.unravel_index(np.arange(n), (side,) * min(d, 8)), axis=1).astype(float)
    X = np.pad(X, [(0, 0), (0, d - X.shape[1])])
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
    clumps,
]
SHAPES = [*SMOOTH, rounded, whole_numbers, repeated, lattice]


ENGINES = ["dense", "tree", "scan", "lists"]


class Tree(NamedTuple):
    """The engine that ran, and for each row: parent, weight, source, core_low and core_high."""

    engine: str
    vertices: np.ndarray

    def __getitem__(self, field):
        return self.vertices[field]


def engine_tree(X, engine, metric="sqeuclidean", dimension=None, per_row=False, **rules):
    """One cluster's tree, in true units, from an engine that is forced or, with None, chosen."""
    rows, team = np.arange(len(X)), Team(1)
    source = source_for(Points(X, metric), rows, team)
    rules, tolerance = Rules(dimension or X.shape[1], **rules), np.ldexp(1e-8, -source.exponent)
    spanner = choice.kernels().Spanner(source.create(), rules, tolerance, engine, per_row, team)
    vertices = spanner.vertices(rows)
    for field in ("weight", "core_low", "core_high"):
        vertices[field] = np.ldexp(vertices[field], source.exponent)
    return Tree(spanner.engine, vertices)


def assert_bounds_hold(tree, core):
    assert np.all(tree["core_low"] <= core * (1 + 1e-12))
    assert np.all(tree["core_high"] >= core * (1 - 1e-12))


def assert_is_the_definitions(tree, D, dimension, about="", **rules):
    """Every core distance is within its bounds, and every point has the definition's parent."""
    duplicates = "skip" if rules.get("skip_duplicates") else "collapse"
    core = definition.core_distances(D, dimension, duplicates)
    assert_bounds_hold(tree, core)
    # Core distances that differ only by rounding may fall either way: follow the engine's.
    core = np.clip(core, tree["core_low"], tree["core_high"])
    order = np.argsort(core, kind="stable") if rules.get("density_ties") else np.arange(len(D))
    grow = hdbscan_rules.reattached_tree if rules.get("reattach") else definition.spanning_tree
    parent = grow(D[np.ix_(order, order)], core[order])[0]
    expected = np.where(parent < 0, -1, order[parent])
    np.testing.assert_array_equal(tree["parent"][order], expected, about)
