"""Search a sample, on request, and carry its labels over to the other rows."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state

from .._engine.contract import Indices
from .geometry import Geometry

LEAST_ROWS = 4  # for two clusters of two


def draw_sample(geometry: Geometry, sample: int | None, random_state: Any) -> Indices | None:
    """The rows to search, in order, or None for all of them."""
    if sample is None:
        return None
    if not isinstance(sample, Integral) or sample < LEAST_ROWS:
        raise ValueError(f"sample must be a number of rows, {LEAST_ROWS} or more; got {sample!r}")
    if geometry.metric.name == "precomputed":
        raise ValueError("a sample needs coordinates, not precomputed distances")
    if sample >= geometry.n_rows:
        return None
    rng = np.random.default_rng(seed_from(random_state))
    return np.sort(rng.choice(geometry.n_rows, sample, replace=False))


def seed_from(random_state: Any) -> int:
    if isinstance(random_state, Integral):
        return int(random_state)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31 - 1))
    return int(check_random_state(random_state).randint(2**31 - 1))


def extend_labels(geometry: Geometry, rows: Indices, labels: Indices) -> Indices:
    """Give each row the label of the nearest of `rows`, or noise if it lies too far out.

    Too far is farther than any sampled row of that cluster is from its own nearest neighbour.
    """
    distances, places = geometry.nearest(2, rows)
    widest_gap = pd.Series(distances[rows, 1]).groupby(labels).transform("max").to_numpy()
    nearest = places[:, 0]
    extended = np.where(distances[:, 0] <= widest_gap[nearest], labels[nearest], -1)
    extended[rows] = labels
    return extended
