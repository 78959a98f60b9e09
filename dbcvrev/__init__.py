"""Exact DBCV (Density-Based Clustering Validation), fast and in linear memory."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ._disco import disco_samples, disco_score
from ._external import entropy_score, purity_score
from ._score import dbcv_score

if TYPE_CHECKING:
    from . import compat, utils
    from ._explain.report import DBCVReport, dbcv_report
    from ._selection.scorer import dbcv_scorer, make_dbcv_scorer
    from ._selection.search import DBCVSearch
    from ._selection.tuning import TuneResult, tune

__version__ = "0.2.0"
__all__ = [
    "DBCVReport",
    "DBCVSearch",
    "TuneResult",
    "compat",
    "dbcv_report",
    "dbcv_score",
    "dbcv_scorer",
    "disco_samples",
    "disco_score",
    "entropy_score",
    "make_dbcv_scorer",
    "purity_score",
    "tune",
    "utils",
]

# Loaded on first use, so that `import dbcvrev` needs NumPy alone.
_HOMES = {
    "DBCVReport": "_explain.report",
    "DBCVSearch": "_selection.search",
    "TuneResult": "_selection.tuning",
    "dbcv_report": "_explain.report",
    "dbcv_scorer": "_selection.scorer",
    "make_dbcv_scorer": "_selection.scorer",
    "tune": "_selection.tuning",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f".{_HOMES[name]}", __name__), name)
    if name in __all__:
        return import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
