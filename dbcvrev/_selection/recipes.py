"""The calls that give a winner's labels in scikit-learn and in hdbscan, as source text."""

from .._distances.metrics import BOOLEAN, Metric
from .results import Row, spell_out

# Both libraries take these by name. For the others they are given a matrix.
_NAMED = ("euclidean", "cityblock", "chebyshev", "cosine", "haversine", "precomputed")


def metric_keywords(metric: Metric) -> Row | None:
    """The clusterers' keywords for `metric`, or None if they need its distances."""
    if metric.name not in _NAMED or metric.params:
        return None
    return {} if metric.name == "euclidean" else {"metric": metric.name}


def reproducing_calls(
    algorithm: str, params: Row, min_samples: int, metric: Metric, is_condensed: bool
) -> dict[str, str]:
    """An expression in `X` for each library that can give these labels."""
    keywords = metric_keywords(metric)
    data = "scipy.spatial.distance.squareform(X)" if is_condensed else "X"
    if keywords is None:
        keywords, data = {"metric": "precomputed"}, _distance_matrix(metric)
    if algorithm == "dbscan":
        estimator = f"sklearn.cluster.DBSCAN({spell_out(keywords | params)})"
        return {"sklearn": f"{estimator}.fit_predict({data})"}

    finish = f"fit_predict({data})"
    if algorithm == "cut":
        cut = {name: value for name, value in params.items() if name != "min_samples"}
        params, finish = {}, f"fit({data}).dbscan_clustering({spell_out(cut)})"
    settings = {"min_samples": min_samples} | keywords | params
    calls = {"sklearn": f"sklearn.cluster.HDBSCAN({spell_out(settings | {'copy': True})}).{finish}"}
    if min_samples > 1 and not settings.keys() & {"algorithm", "copy", "n_jobs", "store_centers"}:
        settings = {name: value for name, value in settings.items() if value is not None}
        # hdbscan does not count the row itself, and by default its tree is approximate.
        settings |= {"min_samples": min_samples - 1, "approx_min_span_tree": False}
        if settings.get("metric") == "cosine":
            settings["algorithm"] = "generic"
            finish = finish.replace("(X)", "(X.astype(float))", 1)
        calls["hdbscan"] = f"hdbscan.HDBSCAN({spell_out(settings)}).{finish}"
    return calls


def _distance_matrix(metric: Metric) -> str:
    """Array parameters and a callable `metric` stand as variables of their own names."""
    if metric.name == "nan_euclidean":
        return "sklearn.metrics.pairwise.nan_euclidean_distances(X)"
    params = {name: value if name == "p" else name for name, value in metric.params.items()}
    if metric.name == "mahalanobis" and params:
        params = {"VI": params.get("VI", "scipy.linalg.inv(V)")}
    arguments = [
        "X != 0" if metric.name in BOOLEAN else "X",
        "metric" if metric.name == "callable" else repr(metric.name),
        *(f"{name}={value}" for name, value in params.items()),
    ]
    distances = f"scipy.spatial.distance.pdist({', '.join(arguments)})"
    return f"scipy.spatial.distance.squareform({distances})"
