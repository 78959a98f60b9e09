"""Everything that can be measured. The worker imports this, so heavy imports wait for their use."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from reference import adapters

from . import ROOT

Call = Callable[[], Any]


class Method(NamedTuple):
    title: str
    # Whose version decides whether two cells of this method measured the same code.
    package: str
    # `prepare(X, labels, **options)` is not timed; the call it returns is.
    prepare: Callable[..., Call]
    all_threads: bool = False
    # Whether the call must return a finite number.
    scores: bool = True
    # The interpreter to run in, if not the harness's own.
    python: str | None = None
    # For a user's method: the module or the files that identify it, and folders to import from.
    module: str | None = None
    files: tuple[str, ...] = ()
    search_path: tuple[str, ...] = ()
    # For a command whose code cannot be found, so that its cells are never reused.
    opaque: bool = False


def unscored(title: str, package: str, prepare: Callable[..., Call], **more: Any) -> Method:
    return Method(title, package, prepare, scores=False, **more)


def peer_python(name: str) -> str:
    """The interpreter of an environment that `make peers` creates."""
    return str(ROOT / f".venv-{name}" / "bin" / "python")


def calling(function: Callable[..., Any], **fixed: Any) -> Callable[..., Call]:
    """The `prepare` of a method that is just `function(X, labels, **options)`."""
    return partial(partial, function, **fixed)


def imported(module: str, name: str, X: Any, labels: Any, **options: Any) -> Call:
    return partial(getattr(import_module(module), name), X, labels, **options)


def from_file(path: str, name: str, X: Any, labels: Any, **options: Any) -> Call:
    return partial(getattr(_load_file(path), name), X, labels, **options)


@cache
def _load_file(path: str) -> ModuleType:
    """That very file, even if an installed package has its name. Its neighbours come first."""
    folder, name = os.path.split(path.removesuffix(".py"))
    sys.path.insert(0, folder)
    if name in sys.modules or not name.isidentifier():
        name = "_measured_file"
    spec = spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def forced_engine(X: Any, labels: Any, engine: str, **options: Any) -> float:
    with import_module("dbcvrev._engine").forced(engine):
        return adapters.dbcvrev(X, labels, **options)


def report_score(X: Any, labels: Any, **options: Any) -> float:
    return import_module("dbcvrev").dbcv_report(X, labels, n_jobs=1, **options).score


def report_rows(X: Any, labels: Any, **options: Any) -> Any:
    return import_module("dbcvrev").dbcv_report(X, labels, n_jobs=1, **options).rows()


def matrix_product(X: Any, labels: Any, **options: Any) -> Call:
    """Each pair of rows once, in float32, and nothing done with the result."""
    rows, size = np.asarray(X, np.float32), 2048
    blocks = [rows[start : start + size] for start in range(0, len(rows), size)]
    return lambda: [len(a @ b.T) for i, a in enumerate(blocks) for b in blocks[i:]]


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


def write_csv(path: str, X: Any, labels: Any) -> None:
    """The header `x0,x1,...,label`, then each row with the fewest digits that read back exactly."""
    with open(path, "w") as file:
        print(*(f"x{i}" for i in range(X.shape[1])), "label", sep=",", file=file)
        for row, label in zip(np.asarray(X, float), labels):  # noqa: B905 (for Python 3.9)
            file.write(f"{','.join(map(repr, row.tolist()))},{label}\n")


def score_file(X: Any, labels: Any) -> Call:
    write_csv("points.csv", X, labels)
    return python(["-m", "dbcvrev", "score", "points.csv"], X, labels)


def command_score(arguments: list[str], folder: str, X: Any, labels: Any, **options: Any) -> Call:
    """A program that is given a CSV file, for `{}` or else last, and prints a number."""
    if options:
        raise adapters.Unavailable("a command is given no metric")
    write_csv(path := os.path.abspath("points.csv"), X, labels)
    filled = [argument.replace("{}", path) for argument in arguments]
    command = [*arguments, path] if filled == arguments else filled

    def call() -> float:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
        if done.returncode < 0:
            raise RuntimeError(f"it crashed with signal {-done.returncode}")
        if done.returncode:
            raise RuntimeError(f"exit status {done.returncode}: {done.stderr.strip()[-200:]}")
        # The last word, as R prints "[1] 0.5" and MATLAB "ans = 0.5".
        last_word = "".join(done.stdout.split()[-1:])
        try:
            return float(last_word)
        except ValueError:
            raise ValueError(f"it printed {last_word!r} last, not a number") from None

    return call


R_SCRIPT = str(ROOT / "reference" / "dbscan.R")
KD_TREE_TASKS = ("build", "nearest", "ten-nearest", "ball")

METHODS: dict[str, Method] = {
    "dbcvrev": Method("dbcvrev, 1 thread", "dbcvrev", calling(adapters.dbcvrev)),
    "dbcvrev-all": Method(
        "dbcvrev, all threads", "dbcvrev", calling(adapters.dbcvrev, n_jobs=-1), all_threads=True
    ),
    "dbcv-revisited": Method("DBCV-revisited", "dbcv-revisit", calling(adapters.dbcv_revisited)),
    "hdbscan": Method("hdbscan", "hdbscan", calling(adapters.hdbscan)),
    "felsiq-port": Method("FelSiq port", "felsiq-port", calling(adapters.felsiq_port)),
    "felsiq": Method("FelSiq", "dbcv", calling(adapters.felsiq), python=peer_python("felsiq")),
    "felsiq-default": Method(
        "FelSiq, default mode",
        "dbcv",
        calling(adapters.felsiq, defaults=True),
        python=peer_python("felsiq"),
    ),
    "kdbcv": Method("k-DBCV", "kdbcv", calling(adapters.kdbcv), python=peer_python("kdbcv")),
    "r-dbscan": Method(
        "R dbscan, sqeuclidean",
        "r-dbscan",
        partial(command_score, ["Rscript", R_SCRIPT], str(ROOT)),
        files=(R_SCRIPT,),
    ),
    **{
        f"dbcvrev-{name}": Method(f"{name} engine", "dbcvrev", calling(forced_engine, engine=name))
        for name in ("dense", "tree", "scan", "lists")
    },
    "dbcvrev-density": Method("density ties", "dbcvrev", calling(adapters.dbcvrev, ties="density")),
    "dbcvrev-report": Method("dbcv_report", "dbcvrev", calling(report_score)),
    "dbcvrev-rows": unscored("dbcv_report and its rows()", "dbcvrev", calling(report_rows)),
    "disco": Method(
        "disco_score", "dbcvrev", partial(imported, "dbcvrev", "disco_score", n_jobs=1)
    ),
    "dbcvrev-compat": Method("compat.validity_index", "dbcvrev", compat_validity_index),
    "matmul": unscored("one float32 matrix product", "numpy", matrix_product),
    "pdist": unscored("one pdist pass", "scipy", pdist_pass),
    "entropy": Method("entropy_score", "dbcvrev", partial(imported, "dbcvrev", "entropy_score")),
    "purity": Method("purity_score", "dbcvrev", partial(imported, "dbcvrev", "purity_score")),
    "homogeneity": Method(
        "homogeneity_score",
        "scikit-learn",
        partial(imported, "sklearn.metrics", "homogeneity_score"),
    ),
    "mst": unscored(
        "mst_linkage_core_condensed", "dbcvrev", partial(spanning_tree, "dbcvrev.utils")
    ),
    "mst-revisited": unscored(
        "DBCV-revisited", "dbcv-revisit", partial(spanning_tree, "DBCV.utils")
    ),
    **{
        f"{name}-{task}": unscored(f"{title}, {task}", package, partial(kd_tree, module, task))
        for name, title, package, module in [
            ("kdtree", "cKDTree", "dbcvrev", "dbcvrev.utils"),
            ("scipy-kdtree", "SciPy's cKDTree", "scipy", "scipy.spatial"),
        ]
        for task in KD_TREE_TASKS
    },
    "import-numpy": unscored("import numpy", "numpy", partial(python, ["-c", "import numpy"])),
    "import-dbcvrev": unscored(
        "import dbcvrev", "dbcvrev", partial(python, ["-c", "import dbcvrev"])
    ),
    "cli-help": unscored("dbcvrev --help", "dbcvrev", partial(python, ["-m", "dbcvrev", "--help"])),
    "cli-score": unscored("dbcvrev score FILE", "dbcvrev", score_file, all_threads=True),
}


def title(name: str) -> str:
    """A user's method goes by its name."""
    return METHODS[name].title if name in METHODS else name
