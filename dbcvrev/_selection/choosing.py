"""Which candidate wins: within the user's limits, the highest DBCV or the consensus."""

import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from .._engine.contract import Floats
from .._engine.hierarchy import Hierarchy
from .._options import check_choice
from .agreement import adjusted_rand_matrix
from .results import spell_out

Choice = Literal["consensus", "score"]
ClusterCount = int | tuple[int | None, int | None] | None

_NEAREST_SHOWN = 3
_MOST_PILES_AS_CLUSTERS = 30
_MOST_ROWS_COMPARED = 200_000  # an index is a ratio of counts of pairs, which these settle


class NoWinnerWarning(UserWarning):
    """No candidate found two clusters, or none is within the limits."""


class Chooser:
    """The options that decide among candidates, checked."""

    def __init__(self, choose: Choice, n_clusters: ClusterCount, max_noise: float | None) -> None:
        check_choice("choose", choose, get_args(Choice))
        self.choose = choose
        self.fewest, self.most = _cluster_range(n_clusters)
        self.max_noise = 1.0 if max_noise is None else max_noise
        is_number = isinstance(self.max_noise, Real) and not isinstance(max_noise, bool)
        if not (is_number and 0 <= self.max_noise <= 1):
            raise ValueError(f"max_noise must be a share from 0 to 1; got {max_noise!r}")

    def allows(self, measures: Any) -> Any:
        """Whether a candidate, or each in a table of them, is within the limits."""
        count, noise = measures["n_clusters"], measures["noise_share"]
        return (count >= max(self.fewest, 2)) & (count <= self.most) & (noise <= self.max_noise)

    def rank(self, table: pd.DataFrame, clusterings: Sequence[Any]) -> int | None:
        """Fill in `rank`, and `consensus` if the table has it. Return the first best's position."""
        allowed = np.flatnonzero(self.allows(table).fillna(False)).tolist()
        if not allowed:
            return None
        if "consensus" in table:
            disco = table["disco"].to_numpy()[allowed]
            table.loc[allowed, "consensus"] = consensus([clusterings[at] for at in allowed], disco)
        merit = table.loc[allowed, self.choose]
        table["rank"] = merit.rank(method="min", ascending=False).astype("Int64")
        return int(merit.idxmax())

    def why_no_winner(self, table: pd.DataFrame) -> str:
        """Say what no candidate did, and which came nearest."""
        scored = table.dropna(subset="score")
        if scored.empty:
            return "No candidate found two clusters, so there is no winner"
        count = scored["n_clusters"].to_numpy(float)
        miss = np.abs(np.log(count / count.clip(self.fewest, self.most)))
        miss += 2 * (scored["noise_share"] - self.max_noise).clip(lower=0)  # 35% is as 2x
        nearest = scored.loc[miss.sort_values(kind="stable").index]
        shown = [
            f"{row.n_clusters:,} clusters and {row.noise_share:.1%} noise ({spell_out(row.params)})"
            for row in nearest.drop_duplicates(["n_clusters", "noise_share"])
            .head(_NEAREST_SHOWN)
            .itertuples()
        ]
        return f"No candidate has {self._limits()}. The nearest have {'; '.join(shown)}"

    def _limits(self) -> str:
        if self.most == 1:
            return "a score with 1 cluster"
        if self.most == math.inf:
            count = f"at least {max(self.fewest, 2):,}"
        else:
            count = " to ".join(f"{end:,}" for end in sorted({self.fewest, self.most}))
        noise = f" and at most {100 * self.max_noise:g}% noise" if self.max_noise < 1 else ""
        return f"{count} clusters{noise}"


def consensus(clusterings: Sequence[np.ndarray], disco: Floats) -> Floats:
    """How far each clustering agrees with the good ones, times how good it is itself.

    A clustering votes with the square of its rank by DISCO times balance. Balance keeps one giant
    cluster beside a speck, which density measures favour, from outvoting the rest.
    """
    balance = np.array([_balance(labels) for labels in clusterings])
    votes = rankdata(disco * balance) ** 2
    n_rows = len(clusterings[0])
    if n_rows > _MOST_ROWS_COMPARED:
        rows = np.sort(np.random.default_rng(0).choice(n_rows, _MOST_ROWS_COMPARED, replace=False))
        clusterings = [labels[rows] for labels in clusterings]
    # Summed row by row, so that equal clusterings tie exactly and the first of them wins.
    agreement = (adjusted_rand_matrix(clusterings) * votes).sum(axis=1) / votes.sum()
    return agreement * (1 + disco) / 2


def with_piles_loosened(hierarchy: Hierarchy) -> Hierarchy:
    """The hierarchy that DISCO judges by, in which repeated rows are as far apart as is typical.

    A pile of identical rows is infinitely dense, so rounded data would score best cut into its
    distinct values. Only where there are few of those may they be the clusters.
    """
    weights, is_piled = hierarchy.scaled_weights, hierarchy.scaled_cores == 0
    apart = weights[weights > 0]
    if not is_piled.any() or len(apart) < _MOST_PILES_AS_CLUSTERS:
        return hierarchy
    cores = np.where(is_piled, np.median(apart), hierarchy.scaled_cores)
    weights = np.maximum(weights, cores[hierarchy.ends].max(axis=1))
    return Hierarchy(hierarchy.ends, weights, cores, hierarchy.exponent)


def _balance(labels: np.ndarray) -> float:
    """The chance that two clustered rows are in different clusters."""
    sizes = np.bincount(labels[labels >= 0]).astype(np.int64)
    return 1 - (sizes**2).sum() / sizes.sum() ** 2


def _cluster_range(n_clusters: Any) -> tuple[int, float]:
    ends = n_clusters if isinstance(n_clusters, tuple | list) else (n_clusters, n_clusters)
    if len(ends) == 2 and all(end is None or isinstance(end, Integral) for end in ends):
        fewest, most = max(ends[0] or 0, 1), math.inf if ends[1] is None else ends[1]
        if fewest <= most:
            return fewest, most
    raise ValueError(
        "n_clusters must be a number of clusters, or the fewest and the most, "
        f"such as (20, 200); got {n_clusters!r}"
    )
