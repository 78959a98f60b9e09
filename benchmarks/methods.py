"""Everything that can be measured. The worker imports this, so heavy imports wait for their use."""

import subprocess
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from reference import adapters

Call = Callable[[], Any]


class Method(NamedTuple):
    title: str
    # Whose version decides whether two cells of this method measured the same code.
    package: str
    # `prepare(X, labels, **options)` is not timed; the call it returns is. A float is its score.
    prepare: Callable[..., Call]
    all_threads: bool = False


def calling(function: Callable[..., Any], **fixed: Any) -> Callable[..., Call]:
    """The `prepare` of a method that is just `function(X, labels, **options)`."""
    return partial(partial, function, **fixed)


def imported(module: str, name: str, X: Any, labels: Any, **options: Any) -> Call:
    return partial(getattr(import_module(module), name), X, labels, **options)


def dense_engine(X: Any, labels: Any, **options: Any) -> float:
    with import_module("dbcvrev._engine").forced("dense"):
        return adapters.dbcvrev(X, labels, **options)


def report_score(X: Any, labels: Any, **options: Any) -> float:
    return import_module("dbcvrev").dbcv_report(X, labels, n_jobs=1, **options).score


def compat_validity_index(X: Any, labels: Any, **options: Any) -> Call:
    d = options.pop("dimension", None)
    return imported("dbcvrev.compat", "validity_index", X, labels, d=d, **options)


def pdist_pass(X: Any, labels: Any, **options: Any) -> Call:
    from scipy.spatial.distance import pdist

    clusters = [X[labels == label] for label in np.unique(labels)]
    return lambda: [len(pdist(rows, **options)) for rows in clusters]


def spanning_tree(module: str, X: Any, labels: Any) -> Call:
    from scipy.spatial.distance import pdist

    adapters.require(module.partition(".")[0])
    return partial(import_module(module).mst_linkage_core_condensed, pdist(X))


def kd_tree(module: str, task: str, X: Any, labels: Any) -> Call:
    build = partial(import_module(module).cKDTree, X)
    if task == "build":
        return build
    tree, queries = build(), X[:50_000] + 1e-3
    if task == "ball":
        radius = float(np.median(tree.query(queries[:100], k=10)[0][:, -1]))
        return partial(tree.query_ball_point, queries, radius)
    return partial(tree.query, queries, k=1 if task == "nearest" else 10)


def python(arguments: list[str], X: Any, labels: Any) -> Call:
    """A new interpreter, timed from its start to its exit."""
    return partial(subprocess.run, [sys.executable, "-P", *arguments], check=True)


def score_file(X: Any, labels: Any) -> Call:
    import pyarrow.csv

    columns = {f"x{i}": np.ascontiguousarray(x) for i, x in enumerate(X.T)} | {"label": labels}
    pyarrow.csv.write_csv(pyarrow.table(columns), "points.csv")
    return python(["-m", "dbcvrev", "score", "points.csv"], X, labels)


KD_TREE_TASKS = ("build", "nearest", "ten-nearest", "ball")

METHODS: dict[str, Method] = {
    "dbcvrev": Method("dbcvrev, 1 thread", "dbcvrev", calling(adapters.dbcvrev)),
    "dbcvrev-all": Method(
        "dbcvrev, all threads", "dbcvrev", calling(adapters.dbcvrev, n_jobs=-1), all_threads=True
    ),
    "dbcv-revisited": Method("DBCV-revisited", "dbcv-revisit", calling(adapters.dbcv_revisited)),
    "hdbscan": Method("hdbscan", "hdbscan", calling(adapters.hdbscan)),
    "felsiq-port": Method("FelSiq port", "felsiq-port", calling(adapters.felsiq_port)),
    "dbcvrev-dense": Method("dense engine", "dbcvrev", calling(dense_engine)),
    "dbcvrev-density": Method("density ties", "dbcvrev", calling(adapters.dbcvrev, ties="density")),
    "dbcvrev-report": Method("dbcv_report", "dbcvrev", calling(report_score)),
    "dbcvrev-compat": Method("compat.validity_index", "dbcvrev", compat_validity_index),
    "pdist": Method("one pdist pass", "scipy", pdist_pass),
    "entropy": Method("entropy_score", "dbcvrev", partial(imported, "dbcvrev", "entropy_score")),
    "purity": Method("purity_score", "dbcvrev", partial(imported, "dbcvrev", "purity_score")),
    "homogeneity": Method(
        "homogeneity_score",
        "scikit-learn",
        partial(imported, "sklearn.metrics", "homogeneity_score"),
    ),
    "mst": Method("mst_linkage_core_condensed", "dbcvrev", partial(spanning_tree, "dbcvrev.utils")),
    "mst-revisited": Method("DBCV-revisited", "dbcv-revisit", partial(spanning_tree, "DBCV.utils")),
    **{
        f"{name}-{task}": Method(f"{title}, {task}", package, partial(kd_tree, module, task))
        for name, title, package, module in [
            ("kdtree", "cKDTree", "dbcvrev", "dbcvrev.utils"),
            ("scipy-kdtree", "SciPy's cKDTree", "scipy", "scipy.spatial"),
        ]
        for task in KD_TREE_TASKS
    },
    "import-numpy": Method("import numpy", "numpy", partial(python, ["-c", "import numpy"])),
    "import-dbcvrev": Method(
        "import dbcvrev", "dbcvrev", partial(python, ["-c", "import dbcvrev"])
    ),
    "cli-help": Method("dbcvrev --help", "dbcvrev", partial(python, ["-m", "dbcvrev", "--help"])),
    "cli-score": Method("dbcvrev score FILE", "dbcvrev", score_file, all_threads=True),
}
