"""Core sums for rows that fill a regular grid, such as the pixels of a mask.

Their core distances agree to many digits, so bounds cannot order them. But every sum is one
convolution of the grid's counts, which the fast Fourier transform gives in near-linear time.
"""

import math

import numpy as np

from .contract import Floats

MOST_CELLS_A_ROW = 32  # with the padding
OFF_THE_GRID = 1e-13  # of a step
# The transform's rounding is relative to the largest sum, so smaller sums than this are left out.
LEAST_SHARE = 1 / 64


def grid_sums(points: Floats, exponent: float) -> tuple[float, Floats] | None:
    """A unit, and each point's sum of `(unit / gap) ** exponent` over the gaps above 0.

    A sum that is left out is 0. The result is None unless the points lie on a small enough grid.
    """
    cells, steps = [], []
    for column in points.T:
        values = np.unique(column)
        if len(values) == 1:
            continue
        count = (values[-1] - values[0]) / np.diff(values).min()
        if not count < MOST_CELLS_A_ROW * len(points):
            return None
        steps.append((values[-1] - values[0]) / round(count))
        place = (column - values[0]) / steps[-1]
        cells.append(np.rint(place).astype(np.intp))
        if np.abs(place - cells[-1]).max() > OFF_THE_GRID:
            return None
    # Twice as wide, so that no sum wraps around.
    shape = [_smooth_size(2 * int(cell.max()) + 1) for cell in cells]
    if not shape or math.prod(shape) > MOST_CELLS_A_ROW * len(points):
        return None

    offsets = [np.minimum(np.arange(size), size - np.arange(size)) for size in shape]
    least = min(steps)
    squares = [(offset * (step / least)) ** 2 for offset, step in zip(offsets, steps, strict=True)]
    with np.errstate(divide="ignore", under="ignore"):
        terms = sum(np.ix_(*squares), np.zeros(())) ** -exponent
    terms.flat[0] = 0
    flat = np.ravel_multi_index(cells, shape)
    counts = np.bincount(flat, minlength=terms.size).reshape(shape)
    axes = range(len(shape))
    every = np.fft.irfftn(np.fft.rfftn(counts) * np.fft.rfftn(terms), shape, axes)
    sums = every.ravel()[flat]
    return least * least, np.where(sums > LEAST_SHARE * every.max(), sums, 0)


def _smooth_size(least: int) -> int:
    """The next size with no large prime factor, which the transform is quick at."""
    return min(odd << ((least - 1) // odd).bit_length() for odd in (1, 3, 5, 9, 15))
