"""Metric names and parameters, checked and reduced to one spelling."""

import inspect
import math
from collections.abc import Callable
from functools import partial
from numbers import Real
from typing import Any, Literal, NamedTuple

MetricName = Literal[
    "sqeuclidean", "euclidean", "cosine", "precomputed", "braycurtis", "canberra", "chebyshev",
    "cityblock", "correlation", "dice", "hamming", "haversine", "jaccard", "jensenshannon",
    "mahalanobis", "minkowski", "nan_euclidean", "rogerstanimoto", "russellrao", "seuclidean",
    "sokalsneath", "yule",
]  # fmt: skip

BOOLEAN = ("dice", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule")

_PARAMETERS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("sqeuclidean", "euclidean", "cosine", "correlation", "cityblock"), ("w",)),
    **dict.fromkeys(("chebyshev", "canberra", "braycurtis", "hamming", *BOOLEAN), ("w",)),
    **dict.fromkeys(("haversine", "jensenshannon", "nan_euclidean", "precomputed"), ()),
    "minkowski": ("p", "w"),
    "seuclidean": ("V",),
    "mahalanobis": ("VI", "V"),
}

_OTHER_NAMES = {
    "chebyshev": "ch cheb cheby chebychev infinity",
    "cityblock": "c cb cblock l1 manhattan",
    "correlation": "co",
    "cosine": "cos",
    "euclidean": "e eu euclid l2",
    "hamming": "h ha hamm matching",
    "jaccard": "j ja jacc",
    "jensenshannon": "js",
    "mahalanobis": "mah mahal",
    "minkowski": "m mi p pnorm",
    "rogerstanimoto": "sokalmichener",
    "seuclidean": "s se",
    "sqeuclidean": "sqe sqeuclid",
}
_ALIASES = {alias: name for name, aliases in _OTHER_NAMES.items() for alias in aliases.split()}
_MINKOWSKI_CASES = {1.0: "cityblock", 2.0: "euclidean", math.inf: "chebyshev"}


class Metric(NamedTuple):
    """A known name with its parameters, or the name "callable" with a function of two rows."""

    name: str
    params: dict[str, Any]
    function: Callable[..., float] | None = None


def resolve_metric(metric: Any, params: dict[str, Any]) -> Metric:
    """Check a metric and the names of its parameters, and pick its fastest equivalent."""
    if callable(metric):
        is_scipys = getattr(metric, "__module__", None) == "scipy.spatial.distance"
        takes = _PARAMETERS.get(metric.__name__) if is_scipys else None
        if takes is None or not params.keys() <= set(takes):
            return _resolve_callable(metric, params)
        metric = metric.__name__
    name = metric.lower() if isinstance(metric, str) else ""
    name = _ALIASES.get(name, name)
    if name == "pyfunc" and callable(params.get("func")):
        return _resolve_callable(params["func"], {k: v for k, v in params.items() if k != "func"})
    if name not in _PARAMETERS:
        known = ", ".join(sorted(_PARAMETERS))
        raise ValueError(f"unknown metric {metric!r}; use a callable or one of: {known}")
    for key in params:
        if key not in _PARAMETERS[name]:
            known = " and ".join(_PARAMETERS[name]) or "no parameters"
            raise ValueError(
                f"unknown option or parameter {key!r}; metric {metric!r} takes {known}"
            )
    params = {key: value for key, value in params.items() if value is not None}
    if name != "minkowski":
        return Metric(name, params)
    p = params.pop("p", 2)
    if not isinstance(p, Real) or not float(p) > 0:
        raise ValueError(f"p must be a positive number for the minkowski metric; got {p!r}")
    if float(p) in _MINKOWSKI_CASES:
        return Metric(_MINKOWSKI_CASES[float(p)], params)
    return Metric(name, {**params, "p": float(p)})


def _resolve_callable(function: Callable[..., float], params: dict[str, Any]) -> Metric:
    try:
        inspect.signature(function).bind("u", "v", **params)
    except TypeError as error:
        raise ValueError(
            f"the metric cannot be called with two rows and the parameters {list(params)}: {error}"
        ) from None
    except ValueError:  # compiled functions may have no signature to check
        pass
    return Metric("callable", {}, partial(function, **params))
