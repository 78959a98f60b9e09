"""DISCO as defined, on whole matrices: slow, and plain enough to check by eye.

After Beer, Krieger, Weber, Ritzert, Assent and Plant, "Internal Evaluation of Density-Based
Clusterings with Noise", ICLR 2026. Noise has the label -1.
"""

import numpy as np
from scipy.spatial.distance import cdist


def contrast(u: np.ndarray, v: np.ndarray) -> np.ndarray:
    """(u - v) / max(u, v), with 0 / 0 = 0."""
    larger = np.maximum(u, v)
    return (u - v) / np.where(larger > 0, larger, 1)


def connectivity(D: np.ndarray, min_points: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's core distance, and the heaviest edge between each pair in the spanning tree."""
    cores = np.sort(D, axis=1)[:, min_points - 1]
    reach = np.maximum(D, np.maximum.outer(cores, cores))
    dc = np.zeros_like(reach)
    inside = np.arange(len(D)) == 0
    key, parent = reach[0].copy(), np.zeros(len(D), int)
    while not inside.all():
        new = np.where(inside, np.inf, key).argmin()
        dc[new, inside] = dc[inside, new] = np.maximum(dc[parent[new], inside], key[new])
        inside[new] = True
        parent[reach[new] < key] = new
        key = np.minimum(key, reach[new])
    return cores, dc


def disco_samples(X: np.ndarray, labels: np.ndarray, min_points: int = 5) -> np.ndarray:
    noise = labels == -1
    clusters = [np.flatnonzero(labels == label) for label in np.unique(labels[~noise])]
    if not clusters:
        return np.full(len(X), -1.0)
    scores = np.zeros(len(X))
    if len(clusters) == 1 and not noise.any():
        return scores
    cores, dc = connectivity(cdist(X, X), min_points)

    rivals = clusters if len(clusters) > 1 else [*clusters, *np.argwhere(noise)]
    means = np.column_stack([dc[:, rows].mean(axis=1) for rows in rivals])
    for number, rows in enumerate(clusters):
        if len(rows) > 1:
            own = dc[np.ix_(rows, rows)].sum(axis=1) / (len(rows) - 1)
            other = np.delete(means[rows], number, axis=1).min(axis=1)
            scores[rows] = contrast(other, own)

    scores[noise] = 1
    for rows in clusters:
        loosest = cores[rows].max()
        sparser = contrast(cores[noise], loosest)
        apart = contrast(dc[np.ix_(noise, rows)].min(axis=1), loosest)
        scores[noise] = np.minimum.reduce([scores[noise], sparser, apart])
    return scores


def disco(X: np.ndarray, labels: np.ndarray, min_points: int = 5) -> float:
    return float(disco_samples(X, labels, min_points).mean())
