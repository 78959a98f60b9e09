"""The options of a score, checked once and before any data is read."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import lru_cache
from numbers import Real
from typing import Any, Literal, Self, get_args

import numpy as np

from ._distances.metrics import Metric, MetricName, resolve_metric
from ._input.noise import NOT_GIVEN, NotGiven, noise_rule

# `str` admits the other spellings of a name, such as "manhattan"; editors still offer the names.
MetricLike = MetricName | str | Callable[..., float]
Duplicates = Literal["collapse", "skip"]
Ties = Literal["row_order", "density"]

_DUPLICATES, _TIES = get_args(Duplicates), get_args(Ties)
# The root in a core distance magnifies rounding by 1 / dimension.
_LEAST_DIMENSION = 0.0001


@dataclass(frozen=True, eq=False, repr=False)
class Options:
    """The options of `dbcv_score`, as given. `dataclasses.replace` makes a checked variant."""

    metric: MetricLike | NotGiven = NOT_GIVEN
    dimension: float | None = None
    noise_label: Any = NOT_GIVEN
    duplicates: Duplicates = "collapse"
    ties: Ties = "row_order"
    n_jobs: int | None = -1
    progress: bool = False
    metric_params: dict[str, Any] = field(default_factory=dict)

    distance: Metric = field(init=False)  # what `metric` and its parameters come to

    def __post_init__(self) -> None:
        check_choice("duplicates", self.duplicates, _DUPLICATES)
        check_choice("ties", self.ties, _TIES)
        check_choice("progress", self.progress, (False, True))
        check_n_jobs(self.n_jobs)
        if self.dimension is not None:
            _check_dimension(self.dimension)
        metric = "sqeuclidean" if self.metric is NOT_GIVEN else self.metric
        object.__setattr__(self, "distance", resolve_metric(metric, self.metric_params))
        noise_rule(self.noise_label)
        if self.distance.name == "precomputed":
            self._check_precomputed()

    @classmethod
    def from_keywords(cls, /, **keywords: Any) -> Self:
        """From the keywords of `dbcv_score`: those that name no option go to the metric."""
        named = {name: keywords.pop(name) for name in _DEFAULTS if name in keywords}
        return cls(**named, metric_params=keywords)

    def keywords(self) -> dict[str, Any]:
        """The keywords of `dbcv_score` that give these options, without the defaults."""
        given = {name: getattr(self, name) for name in _DEFAULTS}
        changed = {k: v for k, v in given.items() if repr(v) != repr(_DEFAULTS[k])}
        return changed | self.metric_params

    def __repr__(self) -> str:
        return f"Options({self.keywords()})"

    def _check_precomputed(self) -> None:
        if self.ties == "density":
            raise ValueError(
                'ties="density" needs coordinates, so it cannot use metric="precomputed"'
            )
        if self.dimension is None:
            raise ValueError(
                'metric="precomputed" needs dimension, the d of the definition: '
                "the number of features that the distances were computed from"
            )


_DEFAULTS = {f.name: f.default for f in fields(Options) if f.init and f.name != "metric_params"}


_remembered = lru_cache(64, typed=True)(Options)
_PLAIN = {str, int, float, bool, type(None), NotGiven}


def make_options(*named: Any, metric_params: dict[str, Any]) -> Options:
    """`Options`, reused where they can be, since checking them is a tenth of a small call."""
    if not metric_params and _PLAIN.issuperset(map(type, named)):
        return _remembered(*named)
    return Options(*named, metric_params=metric_params)  # type: ignore[misc]


def check_choice(name: str, value: Any, choices: tuple[Any, ...]) -> None:
    if value is not choices[0] and (isinstance(value, np.ndarray) or value not in choices):
        raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}; got {value!r}")


def check_n_jobs(n_jobs: Any, name: str = "n_jobs") -> int:
    """A number of threads in joblib's spelling, as an integer."""
    if n_jobs is None:
        return 1
    is_integer = type(n_jobs) is int or isinstance(n_jobs, np.integer)
    if not is_integer or n_jobs == 0:
        raise ValueError(f"{name} must be a non-zero integer or None; got {n_jobs!r}")
    return int(n_jobs)


def _check_dimension(dimension: Any) -> None:
    is_number = isinstance(dimension, Real) and not isinstance(dimension, bool)
    if not (is_number and _LEAST_DIMENSION <= dimension < math.inf):
        raise ValueError(
            f"dimension must be a positive, finite number, at least {_LEAST_DIMENSION}; "
            f"got {dimension!r}"
        )
