"""NumPy's .npy files, mapped into memory."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .table import Table, first_non_finite, sample_rows


class NpyTable(Table):
    def __init__(self, path: Path, mapped: bool) -> None:
        try:
            array = np.load(path, mmap_mode="r" if mapped else None, allow_pickle=False)
        except (ValueError, EOFError) as error:
            raise ValueError(f"not a whole .npy file of numbers or text: {error}") from None
        if array.ndim not in ((1,) if array.dtype.names else (1, 2)) or not array.size:
            raise ValueError(f"an array of shape {array.shape} is not a table of rows and columns")
        if array.dtype.names:
            self.names, self._matrix = list(array.dtype.names), None
            self._columns = [array[name] for name in self.names]
        else:
            self.names, self._matrix = None, np.asarray(array).reshape(len(array), -1)
            self._columns = list(self._matrix.T)
        n_rows = sample_rows(len(self._columns))
        self.sample = [list(map(str, column[:n_rows].tolist())) for column in self._columns]

    def read(self, numbers: Sequence[int], texts: Sequence[int]) -> tuple[np.ndarray, list]:
        labels = [self._columns[column] for column in texts]
        if not numbers:
            return np.empty((len(self._columns[0]), 0)), labels
        for column in numbers:
            if self._columns[column].dtype.kind not in "biuf":
                self.refuse_cell(0, column, f"{self.sample[column][0]!r} is not a number")
        first, stop = numbers[0], numbers[-1] + 1
        if self._matrix is not None and list(numbers) == list(range(first, stop)):
            X = self._matrix[:, first:stop]
        else:
            X = np.column_stack([self._columns[column] for column in numbers])
        if bad := first_non_finite(X):
            self.refuse_cell(bad[0], numbers[bad[1]], f"{X[bad]} is not a finite number")
        return X, labels
