"""DISCO, a density-based silhouette that also judges the noise rows."""

from numbers import Integral
from typing import Any

import numpy as np

from ._distances.resolution import SPAN, find_lost_gap
from ._engine.contract import Floats, Indices, Points
from ._engine.hierarchy import Hierarchy, build_hierarchies
from ._engine.threads import Team
from ._evaluation import contrast
from ._input.arrays import check_table_shape
from ._input.labels import group_rows
from ._input.noise import NOT_GIVEN
from ._input.table import check_labels_left_out, read_table
from ._options import check_n_jobs


def disco_score(
    X: Any,
    labels: Any,
    *,
    min_points: int = 5,
    noise_label: Any = NOT_GIVEN,
    n_jobs: int | None = -1,
) -> float:
    """Score a clustering, noise included, by DISCO: the mean of `disco_samples`.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_samples, n_features)
        Real, finite coordinates. Distances are Euclidean. Never modified.
    labels : array-like of shape (n_samples,)
        Each row's cluster: integers, whole floats, strings or a pandas categorical.
    min_points : int, default=5
        A row's density is read from its distance to this nearest row, counting itself.
    noise_label : optional
        The label or labels of noise, as in `dbcv_score`. By default, every negative label.
    n_jobs : int or None, default=-1
        Threads to use at most: -1 is every core, -2 all but one, None one. The result does not
        depend on it.

    Returns
    -------
    score : float
        From -1 to 1; higher is better. All noise gives -1, and one cluster without noise 0.

    Raises
    ------
    ValueError
        For bad input or options, naming the cause and, where there is one, the row.

    References
    ----------
    Beer, Krieger, Weber, Ritzert, Assent and Plant, "Internal Evaluation of Density-Based
    Clusterings with Noise", ICLR 2026.

    Examples
    --------
    >>> disco_score([[0], [1], [5], [6]], [0, 0, 1, 1], min_points=2)
    0.75
    """
    scores = disco_samples(X, labels, min_points=min_points, noise_label=noise_label, n_jobs=n_jobs)
    return float(scores.mean())


def disco_samples(
    X: Any,
    labels: Any,
    *,
    min_points: int = 5,
    noise_label: Any = NOT_GIVEN,
    n_jobs: int | None = -1,
) -> Floats:
    """Each row's DISCO, from -1 to 1. The parameters are those of `disco_score`.

    A clustered row scores high if it is better connected to its own cluster than to any other. A
    noise row scores high if it is sparser than every cluster and connected to none.

    Examples
    --------
    >>> disco_samples([[0], [1], [5], [6], [16]], [0, 0, 1, 1, -1], min_points=2).tolist()
    [0.75, 0.75, 0.75, 0.75, 0.9]
    """
    n_jobs = check_n_jobs(n_jobs)
    if not isinstance(min_points, Integral) or isinstance(min_points, bool) or min_points < 1:
        raise ValueError(f"min_points must be a positive integer; got {min_points!r}")
    groups = group_rows(labels, noise_label)
    points = Points(read_table(X), "euclidean")  # noise is scored, so it must be finite too
    check_table_shape(points.X.shape, groups.n_rows)
    check_labels_left_out(X, points.X, labels, groups)
    codes = groups.codes()
    if _is_undivided(codes):
        return np.minimum(codes, 0.0)
    if min_points > groups.n_rows:
        raise ValueError(f"min_points is {min_points}, but X has only {groups.n_rows} rows")
    (hierarchy,) = build_hierarchies(points, len(codes), [min_points], n_jobs)
    _check_gaps(points, hierarchy, codes)
    return disco_of_rows(hierarchy, codes)


def _check_gaps(points: Points, hierarchy: Hierarchy, codes: Indices) -> None:
    """Gaps too small for float64 beside the largest value are harmless only within a cluster."""
    if lost := find_lost_gap(points, np.arange(len(codes))):
        tiny = hierarchy.scaled_weights < np.ldexp(lost.largest, -SPAN - hierarchy.exponent)
        one, other = codes[hierarchy.ends[tiny]].T
        if ((one != other) | (one < 0)).any():
            raise lost.error()


def disco_of_rows(hierarchy: Hierarchy, codes: Indices) -> Floats:
    """Each row's DISCO on a ready hierarchy. Clusters are numbered from 0, and noise is -1."""
    codes = np.maximum(codes, -1, dtype=np.intp)
    if codes.shape != hierarchy.scaled_cores.shape:
        raise ValueError(f"{len(codes)} labels do not fit {len(hierarchy.scaled_cores)} rows")
    if _is_undivided(codes):
        return np.minimum(codes, 0.0)
    noise = codes < 0
    n_noise, n_codes = np.count_nonzero(noise), codes.max() + 1
    rivals, n_rivals = codes, n_codes
    if (
        codes.min(where=~noise, initial=n_codes) == n_codes - 1
    ):  # one cluster: each noise row rivals it
        rivals, n_rivals = np.where(noise, noise.cumsum(), 0), n_noise + 1
    scores = hierarchy.dendrogram.clustered_scores(rivals, n_rivals, Team(1))
    if n_noise:
        scores[noise] = _noise_scores(hierarchy, codes, noise)
    return scores


def _is_undivided(codes: Indices) -> bool:
    """All noise scores -1, and one cluster without noise 0, whatever the distances."""
    return codes.min() == codes.max()


def _noise_scores(hierarchy: Hierarchy, codes: Indices, noise: np.ndarray) -> Floats:
    cores = hierarchy.scaled_cores
    loosest = np.zeros(codes.max() + 2)  # each cluster's largest core distance; the last is noise
    np.maximum.at(loosest, codes, cores)
    loosest[-1] = -1
    sparser = contrast(cores[noise], loosest.max())
    return np.minimum(sparser, hierarchy.dendrogram.least_contrasts(loosest[codes])[noise])
