"""Every pair of some rows once, a strip of the distance matrix at a time."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from .choice import kernels
from .contract import Floats, Indices
from .threads import Team

PANEL = 8
MOST_THREADS = 8  # more would take memory, and wait for whoever reads the strips

# Row `i - top` of the array holds the distances from member `i`, for `top <= i < bottom`.
Strip = tuple[Floats, int, int]


def strips(distances: Any, rows: Indices, widths: Indices, team: Team) -> Iterator[Strip]:
    """Each member's distances to the first `widths[member]` members, at least; `widths` never fall.

    The array is overwritten at each step, and has whole panels of rows and of columns.
    """
    build, n = kernels(), len(rows)
    height = build.select_rows(distances, rows)
    parts = min(team.threads, MOST_THREADS)
    strip = np.empty((parts * height, -(-n // PANEL) * PANEL))

    def fill(top: int, part: int) -> None:
        first, stop = top + part * height, min(top + (part + 1) * height, n)
        if first < stop:
            build.fill_strip(distances, first, stop, widths[stop - 1], strip[part * height :], team)

    for top in range(0, n, len(strip)):
        team.share(partial(fill, top), parts)
        team.check_in(0)
        yield strip, top, min(top + len(strip), n)
