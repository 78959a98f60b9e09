"""Why a clustering has its score. Tables and plots are made, and their libraries loaded, on use."""

from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property
from html import escape
from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from .._evaluation import Evaluation
from .._input.labels import Groups, group_rows
from .._input.noise import NOT_GIVEN
from .._options import Duplicates, MetricLike, Options, Ties, check_choice
from .._score import evaluate, warn_if_undefined
from .rows import RowFacts, measure_rows, row_index, rows_frame
from .text import printable

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_SUMMARY_CLUSTERS = 10


class DBCVReport:
    """A DBCV score with the clusters and rows that decide it; made by `dbcv_report`.

    Attributes
    ----------
    score : float
        The same value as `dbcv_score` gives.
    n_rows, n_clusters : int
        How many rows there are, and how many clusters of two rows or more.
    noise_share : float
        The share of rows that are noise. As in the score, a cluster of one row counts as noise.
    shuffled_scores : ndarray of shape (n_shuffles,)
        The score under each shuffle of the rows.
    score_range : tuple of two floats, or None
        The least and greatest of `shuffled_scores`; None without shuffles.
    """

    def __init__(
        self,
        evaluation: Evaluation,
        X: Any,
        options: Options,
        shuffled_scores: Any = (),
        labels: Any = None,
    ) -> None:
        self.evaluation, self._X, self._options, self._labels = evaluation, X, options, labels
        self.score = evaluation.score
        self.n_rows, self.n_clusters = evaluation.n_rows, evaluation.n_clusters
        self.shuffled_scores: NDArray[np.float64] = np.array(shuffled_scores, dtype=float)

    @property
    def noise_share(self) -> float:
        sizes = self.evaluation.sizes
        return float((self.n_rows - sizes[sizes > 1].sum()) / self.n_rows)

    @property
    def score_range(self) -> tuple[float, float] | None:
        scores = self.shuffled_scores
        return (float(scores.min()), float(scores.max())) if len(scores) else None

    def to_frame(self) -> "pd.DataFrame":
        """Return a row for each cluster, indexed by its label, in sorted order.

        Returns
        -------
        pandas.DataFrame
            ``size``, ``validity``, ``contribution`` (these sum to the score), ``sparseness``,
            ``separation``, ``nearest_cluster``, and the pairs of row positions in ``X`` that set
            them, ``sparseness_rows`` and ``separation_rows``. The last five are missing for a
            cluster that was not scored.
        """
        import pandas as pd

        found = self.evaluation
        index = pd.Index(found.labels, name="cluster", tupleize_cols=False)
        nearest = pd.Series(index[found.nearest], index=index)
        if (found.nearest < 0).any():
            # Through `object`, so that integer labels do not turn into floats.
            nearest = nearest.astype(object).where(found.nearest >= 0, None)
        columns = {
            "size": found.sizes,
            "validity": found.validity,
            "contribution": found.sizes / found.n_rows * found.validity,
            "sparseness": found.sparseness,
            "separation": found.separation,
            "nearest_cluster": nearest,
            "sparseness_rows": _pairs(found.sparseness_rows),
            "separation_rows": _pairs(found.separation_rows),
        }
        return pd.DataFrame(columns, index=index)

    def rows(self) -> "pd.DataFrame":
        """Return a row for each row of ``X``, on its index, to show which are misplaced.

        This is computed at the first call, from ``X`` as it is then.

        Returns
        -------
        pandas.DataFrame
            ``label``, ``core_distance``, ``internal`` (in its cluster's spanning tree),
            ``nearest_cluster`` and ``margin``: from -1 to 1, and negative where the row sits
            better in that other cluster. Outside the scored clusters ``internal`` is False and
            the other three measures are missing.
        """
        return rows_frame(self.evaluation, self._row_facts, self._labels, row_index(self._X))

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        coordinates: Any = None,
        color_by: Literal["validity", "margin"] = "validity",
        n_marked: int = _SUMMARY_CLUSTERS,
        feature_names: Sequence[Any] | None = None,
    ) -> "Axes":
        """Draw every row, and the pairs that decide the costliest clusters.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default a new figure.
        coordinates : array-like of shape (n_rows, 2), optional
            Your own layout, such as UMAP's, in the order of ``X``. By default ``X`` is projected.
        color_by : {"validity", "margin"}, default="validity"
            Colour each row by its cluster's validity, or by its own margin as in `rows`.
        n_marked : int, default=10
            How many of the costliest clusters to mark and name.
        feature_names : sequence of str, optional
            Names for the columns of `coordinates`, or else of ``X``; by default a table's own.

        Returns
        -------
        matplotlib.axes.Axes
        """
        from .plots import plot_points
        from .projection import project, read_layout

        found = self.evaluation
        check_choice("color_by", color_by, ("validity", "margin"))
        if not isinstance(n_marked, Integral) or n_marked < 0:
            raise ValueError(f"n_marked must be an integer, 0 or more, not {n_marked!r}.")
        if coordinates is None:
            layout = project(self._X, self._options.distance.name, feature_names, found.codes < 0)
        else:
            layout = read_layout(coordinates, self._X, found.n_rows, feature_names)
        if color_by == "margin":
            shading = "row margin", self._row_facts.margin
        else:
            validity = np.where(found.sizes > 1, found.validity, np.nan)
            shading = "cluster validity", np.append(validity, np.nan)[found.codes]
        return plot_points(layout, found, *shading, self._costliest(n_marked), self._headline(), ax)

    def plot_clusters(self, ax: "Axes | None" = None) -> "Axes":
        """Draw each cluster's sparseness against its separation.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default a new figure.

        Returns
        -------
        matplotlib.axes.Axes
        """
        from .plots import plot_clusters

        return plot_clusters(self.evaluation, self._costliest(), self._headline(), ax)

    def __repr__(self) -> str:
        table = self._summary_table()
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = ["  ".join(map(str.rjust, row, widths)) for row in table]
        return "\n".join([self._headline(), *self._remarks(), *lines])

    def _repr_html_(self) -> str:
        remarks = "".join(f"<br>{escape(remark)}" for remark in self._remarks())
        rows = "".join(
            f"<tr>{''.join(_html_cell(cell, 'td' if at else 'th') for cell in row)}</tr>"
            for at, row in enumerate(self._summary_table())
        )
        # The classes keep a notebook's MathJax from reading labels with `$` as formulas.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<p><strong>{self._headline()}</strong>{remarks}</p><table>{rows}</table></div>"
        )

    @cached_property
    def _row_facts(self) -> RowFacts:
        return measure_rows(self.evaluation, self._X, self._options)

    def _costs(self) -> NDArray[np.float64]:
        """How far each cluster keeps the score below 1."""
        found = self.evaluation
        return found.sizes / found.n_rows * (1 - found.validity)

    def _costliest(self, count: int = _SUMMARY_CLUSTERS) -> dict[int, str]:
        """The position and printable label of the scored clusters that cost most, in that order."""
        scored = np.flatnonzero(self.evaluation.nearest >= 0)
        order = scored[np.argsort(-self._costs()[scored], kind="stable")]
        return {int(at): self._name(at) for at in order[:count]}

    def _name(self, position: int) -> str:
        return printable(self.evaluation.labels[position])

    def _headline(self) -> str:
        clusters = f"{self.n_clusters:,} cluster{'' if self.n_clusters == 1 else 's'}"
        rows = f"{self.n_rows:,} rows"
        return f"DBCV {self.score:.4f}: {clusters}, {rows}, {self.noise_share:.1%} noise"

    def _remarks(self) -> list[str]:
        remarks = []
        if self.score_range:
            low, high = self.score_range
            count = len(self.shuffled_scores)
            remarks.append(f"Over {count:,} shuffles of the rows: {low:.4f} to {high:.4f}")
        if singletons := len(self.evaluation.sizes) - self.n_clusters:
            remarks.append(f"Clusters of one row, counted as noise: {singletons:,}")
        if self.n_clusters < 2:
            return [*remarks, "With fewer than two clusters there is no separation; DBCV is 0."]
        many = self.n_clusters > _SUMMARY_CLUSTERS
        shown = f"The {_SUMMARY_CLUSTERS} costliest clusters" if many else "Costliest cluster first"
        return [*remarks, f"{shown} (score = 1 - noise share - costs):"]

    def _summary_table(self) -> list[tuple[str, ...]]:
        found, costs = self.evaluation, self._costs()
        header = (
            "cluster", "size", "validity", "cost",
            "sparseness", "(rows)", "separation", "(rows)", "nearest",
        )  # fmt: skip
        rows = [
            (
                name,
                f"{found.sizes[at]:,}",
                f"{found.validity[at]:.3f}",
                f"{costs[at]:.3f}",
                f"{found.sparseness[at]:.4g}",
                "({}, {})".format(*found.sparseness_rows[at]),
                f"{found.separation[at]:.4g}",
                "({}, {})".format(*found.separation_rows[at]),
                self._name(found.nearest[at]),
            )
            for at, name in self._costliest().items()
        ]
        return [header, *rows] if rows else []


def _html_cell(text: str, tag: str) -> str:
    return f"<{tag}>{escape(text)}</{tag}>"


def _pairs(rows: NDArray[np.intp]) -> list[tuple[int, int] | None]:
    return [(first, second) if first >= 0 else None for first, second in rows.tolist()]


def dbcv_report(
    X: Any,
    labels: Any,
    *,
    n_shuffles: int = 0,
    random_state: Any = 0,
    per_cluster_scores: bool = True,
    metric: MetricLike = "sqeuclidean",
    dimension: float | None = None,
    noise_label: Any = NOT_GIVEN,
    duplicates: Duplicates = "collapse",
    ties: Ties = "row_order",
    n_jobs: int | None = -1,
    progress: bool = False,
    **metric_params: Any,
) -> DBCVReport:
    """Compute DBCV as `dbcv_score` does, and keep the clusters and rows that decide it.

    Parameters
    ----------
    X, labels
        As for `dbcv_score`. The report refers to `X`, without a copy, for `rows` and `plot`.
    n_shuffles : int, default=0
        Also score this many shuffles of the rows, to show how much hangs on their order.
    random_state : int, Generator, RandomState or None, default=0
        Seeds the shuffles.
    per_cluster_scores : bool
        Has no effect: a report always has them.
    metric, dimension, noise_label, duplicates, ties, n_jobs, progress, **metric_params
        As for `dbcv_score`.

    Returns
    -------
    DBCVReport
    """
    if not isinstance(n_shuffles, (int, Integral)) or n_shuffles < 0:
        raise ValueError(f"n_shuffles must be an integer, 0 or more, not {n_shuffles!r}.")
    options = Options(
        metric, dimension, noise_label, duplicates, ties, n_jobs, progress, metric_params
    )
    evaluation = evaluate(X, labels, options)
    warn_if_undefined(evaluation)
    shuffles = _shuffles(evaluation, n_shuffles, random_state) if n_shuffles else ()
    scores = [evaluate(X, groups, options).score for groups in shuffles]
    return DBCVReport(evaluation, X, options, scores, copy(labels))


def _shuffles(found: Evaluation, count: int, random_state: Any) -> Iterator[Groups]:
    """The clusters with their rows in new orders. `X` itself is neither moved nor copied."""
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31 - 1)
    rng = np.random.default_rng(random_state)
    for _ in range(count):
        order = rng.permutation(found.n_rows)
        groups = group_rows(found.codes[order], noise_label=-1)
        yield groups._replace(rows=order[groups.rows])
