"""Scores that compare a clustering with true classes."""

from typing import Any

import numpy as np

from ._engine.contract import Indices
from ._input.labels import encode


def entropy_score(labels_true: Any, labels_pred: Any) -> float:
    """Entropy of the true classes inside each predicted cluster, averaged over the points.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_samples,)
        Classes and clusters, in any form that `dbcv_score` takes. -1 is an ordinary label.

    Returns
    -------
    float
        In bits: 0 is best and ``log2(number of classes)`` worst. Empty input gives 0.0.

    Examples
    --------
    >>> entropy_score([0, 1, 0, 1], [0, 0, 1, 1])
    1.0
    """
    counts, starts = _count_pairs(labels_true, labels_pred)
    if not len(counts):
        return 0.0
    cluster_sizes = np.add.reduceat(counts, starts).repeat(np.diff(starts, append=len(counts)))
    bits = counts * np.log2(cluster_sizes / counts)
    bits.sort()  # so that renaming the labels cannot change the rounding
    return float(bits.sum() / counts.sum())


def purity_score(labels_true: Any, labels_pred: Any) -> float:
    """Share of the points that belong to their cluster's most common class.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_samples,)
        Classes and clusters, in any form that `dbcv_score` takes. -1 is an ordinary label.

    Returns
    -------
    float
        1 is best. Empty input gives 0.0.

    Examples
    --------
    >>> purity_score([0, 1, 0, 1], [0, 0, 1, 1])
    0.5
    """
    counts, starts = _count_pairs(labels_true, labels_pred)
    if not len(counts):
        return 0.0
    return float(np.maximum.reduceat(counts, starts).sum() / counts.sum())


def _count_pairs(labels_true: Any, labels_pred: Any) -> tuple[Indices, Indices]:
    """The contingency table's non-zero counts, cluster by cluster, and each cluster's start."""
    true, pred = encode(labels_true, "labels_true"), encode(labels_pred, "labels_pred")
    if len(true.codes) != len(pred.codes):
        raise ValueError(
            "labels_true and labels_pred have different lengths: "
            f"{len(true.codes)} and {len(pred.codes)}"
        )
    n_classes = len(true.values)
    cell_of_row = pred.codes * n_classes
    cell_of_row += true.codes
    if n_classes * len(pred.values) <= 2 * len(cell_of_row):
        table = np.bincount(cell_of_row)
        cells = table.nonzero()[0]
        counts = table[cells]
    else:
        cells, counts = np.unique(cell_of_row, return_counts=True)
    return counts, np.diff(cells // n_classes, prepend=-1).nonzero()[0]
