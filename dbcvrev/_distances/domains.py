"""The rows on which a metric is defined."""

import numpy as np

from .._engine.contract import Floats, Indices


def check_radians(X: Floats) -> None:
    if X.shape[1] != 2:
        raise ValueError(f"haversine needs 2 columns, latitude and longitude; got {X.shape[1]}")
    # Longitudes may run from 0 to 2 pi, and float32 rounds the limits upward.
    outside = np.abs(X) > np.array([np.pi / 2, 2 * np.pi]) * (1 + 1e-6)
    if outside.any() and (outside := outside & np.isfinite(X)).any():  # noise may be infinite
        row = outside.any(axis=1).argmax()
        raise ValueError(
            f"haversine takes (latitude, longitude) in radians, but row {row} of X is "
            f"{tuple(X[row].tolist())}; if these are degrees, pass numpy.radians(X)"
        )


def check_distributions(X: Floats, rows: Indices) -> None:
    bad = rows[((X.min(axis=1) < 0) | (X.max(axis=1) == 0))[rows]]
    if len(bad):
        raise ValueError(
            f"row {bad.min()} of X is all zero or has a negative value, so its jensenshannon "
            "distance is undefined"
        )
