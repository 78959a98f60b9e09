"""Rows that differ by so little, beside the largest value, that float64 loses the squared gap.

The engine scales the largest value to 2^400, so squares keep their digits for gaps down to 2^-911
of it. Two floats that differ do so by 2^-53 of the larger or more. Only values under 2^-850 of the
largest can therefore hide a gap, and they matter only where two rows agree in all the others.
"""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from .._engine import kernels
from .._engine.contract import ROOTED, Indices, Measures, Points, Rules

SPAN = 850
_LEAST_ORDINARY, _MOST_ORDINARY = 2.0**-400, 2.0**400


class LostGap(NamedTuple):
    """Two rows that would be taken for twins, and the value that dwarfs their gap."""

    rows: tuple[int, int]
    largest: float
    largest_row: int
    metric: str = "euclidean"

    def error(self) -> ValueError:
        if self.metric == "cosine":
            return ValueError(
                f"rows {self.rows[0]} and {self.rows[1]} of X differ only in values too small for "
                "float64 beside their largest, so their angle vanishes; rescale the columns"
            )
        return ValueError(
            f"X spans too many orders of magnitude for float64: beside {self.largest:.3g} in row "
            f"{self.largest_row}, the distance between rows {self.rows[0]} and {self.rows[1]} "
            "vanishes; drop the extreme rows, label them as noise, or rescale them"
        )

    def is_harmless(self, rules: Rules) -> bool:
        """Whether, as with saturated probabilities, the rows are all but twins in any units, and
        the rules treat twins and near twins alike.
        """
        order_matters = rules.skip_duplicates or rules.density_ties or rules.reattach
        return 2.0**-64 < self.largest < 2.0**64 and not order_matters

    def check_unused(self, measures: Measures) -> None:
        """Refuse if a validity is a ratio of distances as small as the lost one."""
        least = np.maximum(measures.results["sparseness"], measures.results["separation"]).min()
        floor = (math.log2(self.largest) - 700) * (1 if self.metric in ROOTED else 2)
        if least == 0 or math.log2(least) + measures.exponent < floor:
            raise self.error()


def is_ordinary(X: Any) -> bool:
    """Whether no finite value is so large or so small as to need a closer look. This is quick."""
    values = X if isinstance(X, np.ndarray) else X.data[:, None]
    return values.itemsize < 8 or kernels().magnitudes_between(
        values, _LEAST_ORDINARY, _MOST_ORDINARY
    )


def find_lost_gap(points: Points, rows: Indices) -> LostGap | None:
    """The first two of `rows` that the engine could not tell apart."""
    if not len(rows) or is_ordinary(points.X):
        return None
    from scipy.sparse import csr_array

    chosen = csr_array(points.X[rows])
    if points.metric != "cosine":
        lost = _search(chosen, rows, 0)
        return lost and lost._replace(metric=points.metric)
    row_of = np.repeat(np.arange(len(rows)), np.diff(chosen.indptr))
    fraction, exponent = np.frexp(np.maximum.reduceat(np.abs(chosen.data), chosen.indptr[:-1]))
    # Each row over its largest value, as the engine takes it, but high enough to lose nothing.
    chosen.data = np.ldexp(chosen.data, 1000 - exponent[row_of]) / fraction[row_of]
    lost = _search(chosen, rows, 0)
    return lost and lost._replace(largest=1.0, metric="cosine")


def check_resolution(X: Any, rows: Indices, shifts: Any = 0) -> None:
    """Refuse a lost gap among `rows`, once each column is multiplied by `2 ** shifts`."""
    from scipy.sparse import csr_array

    if lost := _search(csr_array(X[rows]), rows, shifts):
        raise lost.error()


def _search(chosen: Any, rows: Indices, shifts: Any) -> LostGap | None:
    with np.errstate(divide="ignore"):
        sizes = np.log2(np.abs(chosen.data)) + (shifts[chosen.indices] if np.ndim(shifts) else 0)
    if not np.isfinite(sizes).any():
        return None
    top = np.nanargmax(sizes)
    tiny = sizes < sizes[top] - SPAN
    if not tiny.any():
        return None
    # What is seen of each row, without its tiny values -> the first such row, whole.
    first: dict[bytes, tuple[int, bytes]] = {}
    both = zip(_row_bytes(chosen, ~tiny), _row_bytes(chosen, chosen.data != 0), strict=True)
    for row, (seen, whole) in zip(rows.tolist(), both, strict=True):
        other, other_whole = first.setdefault(seen, (row, whole))
        if whole != other_whole:
            largest_row = rows[chosen.indptr.searchsorted(top, side="right") - 1]
            return LostGap((other, row), abs(float(chosen.data[top])), int(largest_row))
    return None


def _row_bytes(X: Any, kept: np.ndarray) -> Iterator[bytes]:
    entries = np.column_stack([X.indices[kept], X.data[kept]])
    starts = np.concatenate([[0], kept.cumsum(dtype=np.intp)])[X.indptr].tolist()
    return (entries[start:stop].tobytes() for start, stop in pairwise(starts))
