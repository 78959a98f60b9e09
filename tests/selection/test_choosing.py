import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from dbcvrev._selection import agreement
from dbcvrev._selection.choosing import Chooser, consensus


def plain_index(one, other):
    alone = -1 - np.arange(len(one))
    return adjusted_rand_score(*(np.where(each < 0, alone, each) for each in (one, other)))


@pytest.mark.parametrize("cells", [1, 1500, 2**24])
def test_adjusted_rand_matrix_is_scikit_learns(cells, monkeypatch):
    monkeypatch.setattr(agreement, "_CELLS_AT_ONCE", cells)
    rng = np.random.default_rng(0)
    labellings = [rng.integers(-1, count, 500) for count in (0, 1, 2, 5, 128, 129, 300)]
    labellings += [labellings[3].copy(), labellings[3] // 2, np.zeros(500, int)]
    expected = [[plain_index(one, other) for other in labellings] for one in labellings]
    found = agreement.adjusted_rand_matrix([agreement.compact(each) for each in labellings])
    np.testing.assert_allclose(found, expected, atol=1e-12)


def test_pair_counts_do_not_overflow():
    halves = np.arange(200_000) % 2
    labellings = [halves, np.where(np.arange(200_000) % 7, halves, -1)]
    found = agreement.adjusted_rand_matrix([agreement.compact(each) for each in labellings])
    assert found[0, 1] == pytest.approx(plain_index(*labellings))


def test_consensus_follows_the_documented_rule():
    thirds = np.arange(60) // 20
    labellings = [thirds, np.where(np.arange(60) % 5, thirds, -1), (np.arange(60) < 2).astype(int)]
    disco = np.array([0.6, 0.4, 0.9])
    votes = np.array([3, 2, 1]) ** 2  # the giant has the best DISCO, but hardly any balance
    agreements = [[plain_index(one, other) for other in labellings] for one in labellings]
    expected = np.average(agreements, axis=1, weights=votes) * (1 + disco) / 2
    np.testing.assert_allclose(consensus(labellings, disco), expected)


def test_consensus_on_many_small_clusters_is_near_the_exact_one():
    rng = np.random.default_rng(0)
    fine = np.arange(1_000_000) // 20
    labellings = [fine, fine // 3, np.where(rng.random(len(fine)) < 0.4, -1, fine)]
    disco = np.array([0.6, 0.4, 0.2])
    exact = np.average(agreement.adjusted_rand_matrix(labellings), axis=1, weights=[9, 4, 1])
    np.testing.assert_allclose(consensus(labellings, disco), exact * (1 + disco) / 2, atol=0.003)


@pytest.mark.parametrize("n_clusters", [-1, 0, (5, 3), (1, 2, 3), "3", 2.5, (None, 0)])
def test_bad_cluster_counts(n_clusters):
    with pytest.raises(ValueError, match="n_clusters must be"):
        Chooser("score", n_clusters, None)


@pytest.mark.parametrize("max_noise", [-0.1, 30, np.nan, "0.3", True])
def test_bad_noise_limits(max_noise):
    with pytest.raises(ValueError, match="max_noise must be"):
        Chooser("score", None, max_noise)
