"""One HDBSCAN hierarchy, and the many clusterings that can be read from it.

scikit-learn links and condenses, and SciPy cuts. scikit-learn's own pass over the condensed tree
takes time that grows with the square of the clusters, and fails for `cluster_selection_epsilon`
under NumPy 2.6, so that pass is made here; the tests hold it to scikit-learn's labels.
"""

import gc
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.cluster._hdbscan._linkage import MST_edge_dtype, make_single_linkage
from sklearn.cluster._hdbscan._tree import _condense_tree

from .._engine.contract import Floats, Indices
from .._engine.hierarchy import Hierarchy

_ROOT = 0
_ROUNDING = 1e-6  # heights this close, relatively, may be in another order in another library


class Linkage:
    """A hierarchy as scikit-learn's single-linkage tree."""

    def __init__(self, hierarchy: Hierarchy) -> None:
        self._ends, self.heights, self.cores = hierarchy.ends, hierarchy.weights, hierarchy.cores
        if np.isinf(self.heights[-1]) or 0 < self.heights[-1] < 1e-290:
            raise ValueError("the distances are too near the limits of float64; rescale X")
        edges = np.rec.fromarrays([*hierarchy.ends.T, self.heights], MST_edge_dtype)
        self.merges = make_single_linkage(edges)

    def cut(self, cut_distance: float, min_cluster_size: int) -> Indices:
        """The clusters of `HDBSCAN.dbscan_clustering`."""
        ends = self._ends[: self.heights.searchsorted(cut_distance)]
        graph = coo_array((np.ones(len(ends)), ends.T), shape=(len(self.cores),) * 2)
        groups = connected_components(graph, directed=False)[1]
        is_large = np.bincount(groups) >= min_cluster_size
        return np.where(is_large, is_large.cumsum() - 1, -1)[groups]

    def condense(self, min_cluster_size: int) -> np.ndarray:
        """Where each cluster splits off its parent, and each row leaves its last cluster."""
        # It makes a tuple for each row, and the collector's rounds over them are not linear.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return _condense_tree(self.merges, min_cluster_size)
        finally:
            if was_collecting:
                gc.enable()

    def dbscan(self, eps: float, distances: Floats, neighbours: Indices) -> Indices:
        """The labels of `DBSCAN`, given each row's `min_samples - 1` nearest rows or more."""
        is_core = self.cores <= eps
        unreached = len(is_core)
        labels = np.full(len(is_core), unreached)
        labels[is_core] = pd.factorize(self.cut(np.nextafter(eps, np.inf), 1)[is_core])[0]
        # DBSCAN grows its clusters in order, so a border row goes to the first that reaches it.
        offers = np.where(distances[~is_core] <= eps, labels[neighbours[~is_core]], unreached)
        labels[~is_core] = offers.min(axis=1)
        return np.where(labels == unreached, -1, labels)

    def distance_above(self, quantile: float) -> float | None:
        """A short number between this quantile of the heights and the next height, if any.

        No merge is near it, so rounding cannot change which side of the cut a merge is on.
        """
        steps = self._steps
        at = steps.searchsorted(int(quantile * (len(self.heights) - 1)))
        if at == len(steps):
            return None
        low, high = self.heights[steps[at] : steps[at] + 2]
        high = min(high, 1.2 * low) if low else high
        middle = low + (high - low) / 2
        roundings = (float(f"{middle:.{digits}e}") for digits in range(1, 17))
        return next(each for each in roundings if abs(each - middle) <= (high - low) / 4)

    @cached_property
    def _steps(self) -> Indices:
        """The merges that are clearly lower than the next."""
        return np.flatnonzero(np.diff(self.heights) > _ROUNDING * self.heights[1:])


class CondensedTree:
    """The clusters of at least `min_cluster_size` rows, numbered from the root down."""

    def __init__(self, linkage: Linkage, min_cluster_size: int) -> None:
        n_rows = len(linkage.merges) + 1
        links = linkage.condense(min_cluster_size)
        parents, children = links["parent"] - n_rows, links["child"] - n_rows
        is_cluster = children >= 0
        count = is_cluster.sum() + 1

        def by_cluster(values: np.ndarray) -> np.ndarray:
            spread = np.zeros(count, values.dtype)
            spread[children[is_cluster]] = values[is_cluster]
            return spread

        births = by_cluster(links["value"])  # as densities, 1 / distance
        with np.errstate(all="ignore"):  # repeated rows are infinitely dense
            mass = (links["value"] - births[parents]) * links["cluster_size"]
            self._split_distances = (1 / births).tolist()
        self._stabilities = np.bincount(parents, mass, count).tolist()
        self._parents = by_cluster(parents).tolist()
        self._sizes = by_cluster(links["cluster_size"]).tolist()
        self._last_cluster_of_row = np.empty(n_rows, np.intp)
        self._last_cluster_of_row[children[~is_cluster] + n_rows] = parents[~is_cluster]

    def select(self, method: str, epsilon: float = 0.0, max_size: int | None = None) -> Indices:
        """The labels of `HDBSCAN`, by excess of mass ("eom") or the leaves ("leaf")."""
        parents = self._parents
        wanted = self._most_stable(max_size) if method == "eom" else self._leaves()
        for cluster in range(len(parents) - 1, _ROOT, -1):
            distance = self._split_distances[cluster]
            # A split at distance 0 would part copies of one row.
            if wanted[cluster] and (distance < epsilon or distance == 0):
                wanted[parents[cluster]], wanted[cluster] = True, distance > 0

        # Of the wanted clusters on the way down from the root, the first takes the rows.
        labels, n_labels = [-1] * len(parents), 0
        for cluster in range(_ROOT + 1, len(parents)):
            labels[cluster] = labels[parents[cluster]]
            if labels[cluster] < 0 and wanted[cluster]:
                labels[cluster], n_labels = n_labels, n_labels + 1
        return np.array(labels, np.intp)[self._last_cluster_of_row]

    def _leaves(self) -> list[bool]:
        return (np.bincount(self._parents, minlength=len(self._parents)) == 0).tolist()

    def _most_stable(self, max_size: int | None) -> list[bool]:
        """Whether each cluster is at least as stable as the best choice among its descendants."""
        wanted, below = [False] * len(self._parents), [0.0] * len(self._parents)
        for cluster in range(len(wanted) - 1, _ROOT, -1):
            own = self._stabilities[cluster]
            too_large = max_size is not None and self._sizes[cluster] > max_size
            wanted[cluster] = not (below[cluster] > own or too_large)
            below[self._parents[cluster]] += own if wanted[cluster] else below[cluster]
        return wanted
