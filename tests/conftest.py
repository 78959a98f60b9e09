"""Fixtures for every test folder."""

import csv
import tracemalloc
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from benchmarks import public

ROOT = Path(__file__).resolve().parents[1]

with open(ROOT / "reference" / "expected" / "public.csv", newline="") as file:
    PUBLIC_SCORES = {row.pop("name"): row for row in csv.DictReader(file)}

_read_public = cache(public.load)


@pytest.fixture
def load_public():
    """A function from a public set's name to `(X, labels)`; skips when the files are absent."""
    if not public.available():
        pytest.skip(public.MISSING)
    return lambda name: tuple(array.copy() for array in _read_public(name))


@pytest.fixture(params=PUBLIC_SCORES)
def public_set(request, load_public):
    """Each public set as `(name, X, labels, scores)`, with the scores that outside code gave."""
    name = request.param
    scores = {column: float(text) for column, text in PUBLIC_SCORES[name].items() if text}
    return name, *load_public(name), scores


@pytest.fixture
def clustered():
    """A function that makes overlapping clusters in shuffled order, with a few noise rows."""

    def make(n=90, d=3, clusters=3, seed=0):
        rng = np.random.default_rng(seed)
        labels = rng.permutation(np.arange(n) % clusters)
        X = rng.normal(scale=3, size=(clusters, d))[labels] + rng.normal(size=(n, d))
        labels[-(n // 20) - 1 :] = -1
        return X, labels

    return make


@pytest.fixture
def peak_bytes():
    """A function that calls another and returns the most memory Python and NumPy added."""

    def measure(function, *args, **kwargs):
        tracemalloc.start()
        try:
            function(*args, **kwargs)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    return measure
