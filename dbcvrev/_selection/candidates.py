"""The settings that `tune` tries, and the labels each one gives."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from sklearn.cluster import DBSCAN, HDBSCAN
from sklearn.model_selection import ParameterGrid

from .._engine.contract import Floats, Indices
from .geometry import DISCO_MIN_POINTS, Geometry
from .linkage import CondensedTree, Linkage
from .recipes import metric_keywords
from .results import Row

Algorithm = Literal["hdbscan", "cut", "dbscan"]
Grid = Mapping[str, Any]

_MIN_SAMPLES = (2, 3, 5, 10, 20)
_N_SIZES, _LEAST_SIZE, _LEAST_CUT_SIZE = 9, 5, 10
_CUT_QUANTILES = (0.25, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.96, 0.99)
_SIZE = 5  # scikit-learn's default `min_cluster_size`, and DBSCAN's `min_samples`
_RADIUS = {"cut": "cut_distance", "dbscan": "eps"}
_ESTIMATORS = {"hdbscan": HDBSCAN, "dbscan": DBSCAN}
# What a hierarchy can answer. A candidate with another parameter is fitted by scikit-learn.
_FROM_HIERARCHY = {
    "hdbscan": {
        *("min_samples", "min_cluster_size", "max_cluster_size"),
        *("cluster_selection_method", "cluster_selection_epsilon"),
    },
    "cut": {"min_samples", "min_cluster_size", "cut_distance"},
    "dbscan": {"min_samples", "eps"},
}
_LEAST_COUNT = {"min_samples": 1, "min_cluster_size": 2, "max_cluster_size": 1}


class Candidate(NamedTuple):
    algorithm: Algorithm
    params: Row

    @property
    def min_samples(self) -> int:
        """As scikit-learn settles it where it is not given."""
        implied = self.params.get("min_cluster_size") if self.algorithm == "hdbscan" else None
        return self.params.get("min_samples") or implied or _SIZE

    @property
    def needs_fit(self) -> bool:
        return not self.params.keys() <= _FROM_HIERARCHY[self.algorithm]


class Candidates:
    """A list of candidates, with the hierarchies that they share, each built once."""

    def __init__(
        self, geometry: Geometry, algorithm: Algorithm | None, grid: Grid | None, n_jobs: int
    ) -> None:
        self._geometry = geometry
        n_rows = geometry.n_rows
        outlines = _own(algorithm, grid, n_rows) if grid else _default(algorithm, n_rows)
        counts = {each.min_samples for each in outlines if each.min_samples <= n_rows}
        disco_count = min(DISCO_MIN_POINTS, n_rows)
        hierarchies = geometry.hierarchies(sorted({*counts, disco_count}), n_jobs)
        self.disco_hierarchy = hierarchies[disco_count]
        self._linkages = {count: Linkage(hierarchies[count]) for count in counts}
        self.all = [each for outline in outlines for each in self._with_radii(outline)]
        self._last_condensed: tuple[tuple[int, int], CondensedTree] | None = None

    def labels(self, candidate: Candidate) -> Indices:
        algorithm, params = candidate
        if candidate.min_samples not in self._linkages:
            raise ValueError(
                f"min_samples is {candidate.min_samples}, "
                f"but there are only {self._geometry.n_rows} rows"
            )
        if candidate.needs_fit:
            return self._fit(candidate)
        linkage = self._linkages[candidate.min_samples]
        size = params.get("min_cluster_size", _SIZE)
        if algorithm == "cut":
            return linkage.cut(params["cut_distance"], size)
        if algorithm == "dbscan":
            return linkage.dbscan(params["eps"], *self._neighbours)
        return self._condensed(candidate.min_samples, size).select(
            params.get("cluster_selection_method", "eom"),
            params.get("cluster_selection_epsilon", 0.0),
            params.get("max_cluster_size"),
        )

    def _with_radii(self, outline: Candidate) -> list[Candidate]:
        """Where a cut's distance is not given, one for each quantile of the merge heights."""
        name = _RADIUS.get(outline.algorithm)
        if name is None or name in outline.params or outline.min_samples not in self._linkages:
            return [outline]
        radii = map(self._linkages[outline.min_samples].distance_above, _CUT_QUANTILES)
        return [
            outline._replace(params=outline.params | {name: radius})
            for radius in dict.fromkeys(radii)
            if radius is not None
        ]

    def _condensed(self, min_samples: int, size: int) -> CondensedTree:
        """Candidates that share a tree come one after another."""
        if not self._last_condensed or self._last_condensed[0] != (min_samples, size):
            tree = CondensedTree(self._linkages[min_samples], size)
            self._last_condensed = (min_samples, size), tree
        return self._last_condensed[1]

    @cached_property
    def _neighbours(self) -> tuple[Floats, Indices]:
        return self._geometry.nearest(max(self._linkages), np.arange(self._geometry.n_rows))

    def _fit(self, candidate: Candidate) -> Indices:
        keywords = metric_keywords(self._geometry.metric)
        if keywords is None:
            others = candidate.params.keys() - _FROM_HIERARCHY[candidate.algorithm]
            raise ValueError(
                f"{min(others)} cannot be tuned under the {self._geometry.metric.name} metric"
            )
        if candidate.algorithm == "hdbscan":
            keywords["copy"] = False
        estimator = _ESTIMATORS[candidate.algorithm](**keywords | candidate.params)
        return estimator.fit_predict(self._geometry.as_table())


def _default(algorithm: Algorithm | None, n_rows: int) -> list[Candidate]:
    """Settings that follow the number of rows. Cuts get their distances later."""
    least = min(_LEAST_SIZE, max(n_rows // 4, 2))
    steps = np.geomspace(least, max(least, n_rows / 5), _N_SIZES)
    sizes = np.unique(steps.round().astype(int)).tolist()
    cut_size = min(_LEAST_CUT_SIZE, max(n_rows // 4, 2))

    def for_hierarchy(count: int) -> Iterator[Candidate]:
        shared = {"min_samples": count}
        for size in sizes:
            for method in ("eom", "leaf"):
                own = {"min_cluster_size": size, "cluster_selection_method": method}
                yield Candidate("hdbscan", shared | own)
        yield Candidate("cut", shared | {"min_cluster_size": max(count, cut_size)})
        yield Candidate("dbscan", shared)

    wanted = (algorithm,) if algorithm else ("hdbscan", "cut")
    every = (each for count in _min_samples(n_rows) for each in for_hierarchy(count))
    return [each for each in every if each.algorithm in wanted]


def _min_samples(n_rows: int) -> list[int]:
    return [count for count in _MIN_SAMPLES if count <= max(n_rows / 4, 2)]


def _own(algorithm: Algorithm | None, grid: Grid, n_rows: int) -> list[Candidate]:
    """The user's grid; without an algorithm, its names say which it is for."""
    if not isinstance(grid, Mapping):
        raise ValueError(f"grid must be a dict of lists of values; got {grid!r}")
    if algorithm is None:
        algorithm = "dbscan" if "eps" in grid else "cut" if "cut_distance" in grid else "hdbscan"
    known = _FROM_HIERARCHY[algorithm].copy()
    if algorithm in _ESTIMATORS:
        known |= _ESTIMATORS[algorithm]().get_params().keys()
    values = {}
    for name, given in grid.items():
        if name not in known:
            raise ValueError(
                f"grid: {algorithm} has no parameter {name!r}; it has {', '.join(sorted(known))}"
            )
        if isinstance(given, str) or not np.iterable(given) or not (given := list(given)):
            raise ValueError(f"grid: {name} needs a list of values; got {given!r}")
        values[name] = [_checked(name, value) for value in given]
    if algorithm in _RADIUS and _RADIUS[algorithm] not in values:
        values.setdefault("min_samples", _min_samples(n_rows))
    return [Candidate(algorithm, params) for params in ParameterGrid(values)]


def _checked(name: str, value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if name in _LEAST_COUNT:
        needs = f"a whole number, {_LEAST_COUNT[name]} or more"
        is_good = type(value) is int and value >= _LEAST_COUNT[name]
        is_good |= value is None and name != "min_cluster_size"
    elif name in ("cluster_selection_epsilon", *_RADIUS.values()):
        needs = "a distance"
        is_good = type(value) in (int, float) and 0 <= value < np.inf
    else:
        needs = "eom or leaf"
        is_good = name != "cluster_selection_method" or value in ("eom", "leaf")
    if not is_good:
        raise ValueError(f"grid: {name} must be {needs}; got {value!r}")
    return value
