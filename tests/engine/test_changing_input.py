"""X overwritten during a call: the call may raise or return any score, but it ends."""

import subprocess
import sys

import pytest

# Each run writes at another step of the call, so that nothing depends on a race.
SCRIPT = """
import itertools, warnings
import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from dbcvrev import _score, dbcv_score
from dbcvrev._engine import forced
from dbcvrev._engine.threads import Team

warnings.simplefilter("ignore")
rng = np.random.default_rng(0)
steps = 0

def spoiling(function):
    def spoil_then_call(*args, **kwargs):
        global steps
        steps += 1
        if steps == when:
            (X.data if sparse.issparse(X) else X)[rows] = bad
        return function(*args, **kwargs)
    return spoil_then_call

_score.measure_clusters = spoiling(_score.measure_clusters)
Team.check_in, Team.share = spoiling(Team.check_in), spoiling(Team.share)
clean = rng.random((1200, {d})).astype("{dtype}")
labels = rng.integers(3, size=len(clean))
if "{form}" == "sparse":
    clean = sparse.csr_array(clean * (clean > 0.99))
if "{metric}" == "precomputed":
    clean = cdist(clean, clean)
spoiled = 0
for bad, rows, when in itertools.product(
    [np.nan, np.inf, -1e38, 0], [slice(None), slice(1, None, 7)], [1, 2, 3, 5, 9]
):
    X, steps = clean.copy(), 0
    try:
        with forced({engine!r}):
            dbcv_score(X, labels, metric="{metric}", dimension=min({d}, 40), n_jobs=1)
    except ValueError:
        pass
    spoiled += steps >= when
assert spoiled >= 16
"""


@pytest.mark.parametrize(
    ("engine", "d", "metric", "dtype", "form"),
    [
        ("dense", 10, "sqeuclidean", "f8", "array"),
        ("tree", 2, "euclidean", "f4", "array"),
        ("tree", 2, "haversine", "f8", "array"),
        ("scan", 10, "sqeuclidean", "f8", "array"),
        ("lists", 80, "cosine", "f4", "array"),
        (None, 3, "precomputed", "f8", "array"),
        (None, 3, "cityblock", "f8", "array"),
        (None, 3000, "euclidean", "f8", "sparse"),
    ],
)
def test_the_call_ends_and_the_process_lives(engine, d, metric, dtype, form):
    script = SCRIPT.format(engine=engine, d=d, metric=metric, dtype=dtype, form=form)
    subprocess.run([sys.executable, "-c", script], check=True, timeout=600)
