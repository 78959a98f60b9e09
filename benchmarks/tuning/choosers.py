"""The labelled sets, the choosers, and the quality of each one's labels."""

import warnings

import numpy as np
import pandas as pd
from sklearn.cluster import HDBSCAN
from sklearn.metrics import adjusted_rand_score
from tqdm import tqdm

import dbcvrev
from dbcvrev._options import Options
from dbcvrev._selection.candidates import Candidates
from dbcvrev._selection.geometry import Geometry

from .. import public

_SHAPES = sorted(name for name in public.SETS if not name.endswith("_int"))  # those are copies
_MICROSCOPY = sorted(public.MICROSCOPY)
FAMILIES = dict.fromkeys(_SHAPES, "shapes") | dict.fromkeys(_MICROSCOPY, "microscopy")
# Every second set was out of sight while the rule and the default candidates were settled.
SET_ASIDE = {*_SHAPES[1::2], *_MICROSCOPY[1::2]}


def quality(truth: np.ndarray, labels: np.ndarray) -> float:
    """The adjusted Rand index, with each noise row a cluster of its own on both sides."""
    alone = -1 - np.arange(len(truth))
    return adjusted_rand_score(*(np.where(each < 0, alone, each) for each in (truth, labels)))


def measure(sets: dict[str, tuple[np.ndarray, np.ndarray]]) -> pd.DataFrame:
    """A row for each set, with the quality of each chooser."""
    rows = [
        {"set": name, "family": FAMILIES.get(name, "other"), "set_aside": name in SET_ASIDE}
        | _qualities(X, truth)
        for name, (X, truth) in tqdm(sets.items(), unit="set", disable=None)
    ]
    return pd.DataFrame(rows)


def _qualities(X: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    from fast_plscan import PLSCAN

    with warnings.catch_warnings(action="ignore", category=UserWarning):
        search = dbcvrev.tune(X)
    assert search.labels_ is not None
    # `tune` keeps the winner's labels only, so the others are made again.
    candidates = Candidates(Geometry(X, Options().distance), None, None, n_jobs=1)
    each = pd.Series([quality(truth, candidates.labels(one)) for one in candidates.all])
    return {
        "hdbscan": quality(truth, HDBSCAN(copy=True).fit_predict(X)),
        "plscan": quality(truth, PLSCAN().fit_predict(X)),
        "highest_dbcv": each[search.results_["score"].idxmax()],
        "highest_disco": each[search.results_["disco"].idxmax()],
        "tune": quality(truth, search.labels_),
        "best_candidate": each[search.results_["score"].notna()].max(),
    }
