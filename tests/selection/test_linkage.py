"""Labels read from one hierarchy, against the libraries' own."""

import numpy as np
import pytest
from hdbscan._hdbscan_tree import compute_stability, condense_tree, get_clusters
from sklearn.cluster import DBSCAN
from sklearn.cluster._hdbscan._tree import labelling_at_cut, tree_to_labels
from sklearn.metrics import adjusted_rand_score

from dbcvrev._options import Options
from dbcvrev._selection.geometry import Geometry
from dbcvrev._selection.linkage import CondensedTree, Linkage


def nested(seed, decimals=12):
    """Clusters within clusters, in noise; with few decimals, ties and repeated rows too."""
    rng = np.random.default_rng(seed)
    centres = rng.uniform(0, 30, (4, 2)).repeat(3, axis=0) + rng.normal(0, 2, (12, 2))
    X = centres[rng.integers(12, size=300)] + rng.normal(0, 0.5, (300, 2))
    return np.vstack([X, rng.uniform(0, 30, (60, 2))]).round(decimals)


def link(X, min_samples):
    geometry = Geometry(X, Options().distance)
    return Linkage(geometry.hierarchies([min_samples], 1)[min_samples]), geometry


@pytest.mark.parametrize("decimals", [12, 1])
@pytest.mark.parametrize("min_samples", [1, 2, 5, 12])
def test_selection_is_scikit_learns(min_samples, decimals):
    linkage, _ = link(nested(min_samples, decimals), min_samples)
    for size in 4, 9, 40, 200:
        tree = CondensedTree(linkage, size)
        for method, largest in ("eom", None), ("eom", 50), ("leaf", None):
            expected, _ = tree_to_labels(linkage.merges, size, method, False, 0.0, largest)
            assert np.array_equal(tree.select(method, 0.0, largest), expected)


@pytest.mark.parametrize("method", ["eom", "leaf"])
def test_selection_epsilon_is_hdbscans(method):
    linkage, _ = link(nested(0), 3)
    merges = np.array(linkage.merges.tolist())
    counts = set()
    for epsilon in 0.2, 0.5, 1.0, 2.0, 50.0:
        condensed = condense_tree(merges, 5)
        expected = get_clusters(
            condensed, compute_stability(condensed), method, cluster_selection_epsilon=epsilon
        )[0]
        assert np.array_equal(CondensedTree(linkage, 5).select(method, epsilon), expected)
        counts.add(expected.max())
    assert len(counts) >= 3


@pytest.mark.parametrize("method", ["eom", "leaf"])
def test_copies_of_a_row_stay_together(method):
    places = np.random.default_rng(0).permutation(600) % 3
    linkage, _ = link(np.array([[0.0, 0], [5, 1], [2, 9]])[places], 2)
    labels = CondensedTree(linkage, 5).select(method)
    assert len(set(zip(places, labels, strict=True))) == len(set(labels) - {-1}) == 3


@pytest.mark.parametrize("decimals", [12, 0])
@pytest.mark.parametrize("min_samples", [1, 2, 6, 15])
def test_dbscan_is_scikit_learns_to_the_label(min_samples, decimals):
    X = nested(1, decimals)
    linkage, geometry = link(X, min_samples)
    neighbours = geometry.nearest(min_samples, np.arange(len(X)))
    for eps in 0.3, 1.0, 2.0, linkage.distance_above(0.6):
        expected = DBSCAN(eps, min_samples=min_samples).fit_predict(X)
        assert np.array_equal(linkage.dbscan(eps, *neighbours), expected)


@pytest.mark.parametrize("decimals", [12, 0])
def test_a_cut_is_scikit_learns(decimals):
    linkage, _ = link(nested(3, decimals), 4)
    for distance, size in (0, 2), (0.4, 2), (1.0, 5), (1.5, 30), (99, 5):
        found, expected = (
            linkage.cut(distance, size),
            labelling_at_cut(linkage.merges, distance, size),
        )
        assert np.array_equal(found < 0, expected < 0)
        assert adjusted_rand_score(found, expected) == 1


def test_a_cut_lies_clear_of_every_merge():
    linkage, _ = link(nested(2, decimals=1), 4)
    for quantile in 0, 0.3, 0.7, 0.99:
        cut = linkage.distance_above(quantile)
        assert np.abs(linkage.heights / cut - 1).min() > 1e-7
        assert quantile - 0.01 <= np.mean(linkage.heights < cut) < quantile + 0.15
    assert linkage.distance_above(1) is None
