"""From a file to features and labels.

`sources` opens a file as a `table.Table`; for text, `dialect` and `header` first settle its layout.
`columns` gives each column its role, and `labels` turns a column of text into labels. Whatever
could be read in two ways is a ValueError that names the flag that settles it.
"""

import os
from collections.abc import Sequence

import numpy as np

from .dataset import Request, read_dataset
from .table import Format


def read_points(
    path: str | os.PathLike, columns: Sequence[str] = (), labels: str | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The features, as float64, and the labels that `dbcvrev score` finds in a file."""
    data = read_dataset(Request(os.fspath(path), Format(), columns, labels))
    assert data.labels is not None
    return data.X.astype(np.float64, copy=False), data.labels
