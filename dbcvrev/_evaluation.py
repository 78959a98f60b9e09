"""From the engine's results to the score (step 9), and to an entry for every label."""

import math
from functools import cached_property

import numpy as np

from ._engine import RESULT
from ._engine.contract import Floats, Indices, Measures
from ._input.labels import Groups

_NO_CLUSTERS = Measures(np.empty(0, RESULT), 0)


def contrast(u: Floats, v: Floats | float) -> Floats:
    """`(u - v) / max(u, v)`, with 0 / 0 = 0: the form of a margin and of DISCO."""
    return np.divide(u - v, np.maximum(u, v), out=np.zeros_like(u), where=u != v)


class Evaluation:
    """The one result that every front end reads; what the score does not need waits for its use.

    Arrays have an entry for each distinct non-noise label, in sorted order. A cluster that was
    not scored has validity 0, NaN for its distances, and -1 for its nearest cluster and rows.
    """

    def __init__(self, groups: Groups, scored: Indices, measures: Measures | None) -> None:
        """`scored` lists the groups large enough to count; fewer than two have no measures."""
        self.groups = groups
        self.labels, self.sizes, _, self.n_rows = groups
        self.n_clusters = len(scored)
        self._scored = scored if measures else scored[:0]
        self._results, self._exponent, *_ = measures or _NO_CLUSTERS
        weighted = self._for_every_label(self._results["validity"], 0) * self.sizes
        # An exact sum has the same bits in any order, and so for any naming of the clusters.
        self.score = math.fsum(weighted.tolist()) / self.n_rows

    @cached_property
    def validity(self) -> Floats:
        return self._for_every_label(self._results["validity"].copy(), 0)

    @cached_property
    def sparseness(self) -> Floats:
        return self._in_true_units(self._results["sparseness"])

    @cached_property
    def separation(self) -> Floats:
        return self._in_true_units(self._results["separation"])

    @cached_property
    def nearest(self) -> Indices:
        """The nearest cluster, as an index into `labels`."""
        return self._for_every_label(self._scored[self._results["nearest"]], -1)

    @cached_property
    def sparseness_rows(self) -> Indices:
        return self._for_every_label(self._results["sparseness_rows"], -1)

    @cached_property
    def separation_rows(self) -> Indices:
        return self._for_every_label(self._results["separation_rows"], -1)

    @cached_property
    def codes(self) -> Indices:
        """For each row its index into `labels`, or -1 for noise."""
        return self.groups.codes()

    def _in_true_units(self, distances: Floats) -> Floats:
        with np.errstate(over="ignore", under="ignore"):  # they may leave the float64 range
            return self._for_every_label(np.ldexp(distances, self._exponent), np.nan)

    def _for_every_label(self, values: np.ndarray, blank: float) -> np.ndarray:
        if len(values) == len(self.sizes):
            return values
        spread = np.full((len(self.sizes), *values.shape[1:]), blank, values.dtype)
        spread[self._scored] = values
        return spread
