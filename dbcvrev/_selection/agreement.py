"""Adjusted Rand indices among many clusterings, with each noise row a cluster of its own."""

from collections.abc import Sequence
from hashlib import sha1

import numpy as np
from scipy import sparse

from .._engine.contract import Floats, Indices

_CELLS_AT_ONCE = 2**24  # rows times clusterings in one table of members


def adjusted_rand_matrix(clusterings: Sequence[np.ndarray]) -> Floats:
    """The index of every two clusterings, whose labels count from 0 and are negative for noise."""
    n_rows = len(clusterings[0])
    firsts, places = distinct(clusterings)
    both = _pairs_together([clusterings[at] for at in firsts])[np.ix_(places, places)]
    each = both.diagonal()
    by_chance = np.outer(each, each) / max(n_rows * (n_rows - 1) / 2, 1)
    room = (each[:, None] + each) / 2 - by_chance
    return np.divide(both - by_chance, room, out=np.ones_like(both), where=room > 0)


def distinct(clusterings: Sequence[np.ndarray]) -> tuple[Indices, Indices]:
    """The position of the first of each set of equal label arrays, and each array's set."""
    digests = [sha1(labels.tobytes(), usedforsecurity=False).hexdigest() for labels in clusterings]
    return np.unique(digests, return_index=True, return_inverse=True)[1:]


def compact(labels: np.ndarray) -> np.ndarray:
    """In the narrowest integers, since a search holds every candidate's labels."""
    return labels.astype(np.min_scalar_type(-max(int(labels.max()), 0) - 1))


def _pairs_together(clusterings: Sequence[np.ndarray]) -> Floats:
    """For every two clusterings, how many pairs of rows share a cluster in both.

    One sparse product gives the contingency tables of a clustering against a block of others.
    """
    count = len(clusterings)
    pairs = np.zeros((count, count))
    step = max(_CELLS_AT_ONCE // len(clusterings[0]), 1)
    # With a cluster's rows side by side, the products read memory nearly in order.
    order = np.argsort(max(clusterings, key=np.max), kind="stable")
    ordered = [labels[order] for labels in clusterings]
    for start in range(0, count, step):
        block = slice(start, min(start + step, count))
        members, owners = _members(ordered[block])
        for at in range(start, count):
            overlaps = _members(ordered[at : at + 1])[0].T.tocsr() @ members
            shared = overlaps.data.astype(float)
            pairs[at, block] = np.bincount(
                owners[overlaps.indices], shared * (shared - 1) / 2, block.stop - start
            )
    return np.tril(pairs) + np.tril(pairs, -1).T


def _members(clusterings: Sequence[np.ndarray]) -> tuple[sparse.csr_array, np.ndarray]:
    """A column of ones for each cluster of each clustering, and the clustering it belongs to."""
    widths = np.array([max(int(labels.max()) + 1, 0) for labels in clusterings], np.int32)
    table = np.stack(clusterings, axis=1, dtype=np.int32)
    clustered = table >= 0
    table += widths.cumsum(dtype=np.int32) - widths
    starts = np.zeros(len(table) + 1, np.int32)
    clustered.sum(axis=1).cumsum(out=starts[1:])
    members = sparse.csr_array(
        (np.ones(starts[-1], np.int32), table[clustered], starts), (len(table), widths.sum())
    )
    return members, np.arange(len(clusterings)).repeat(widths)
