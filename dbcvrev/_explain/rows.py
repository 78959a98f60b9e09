"""A report's facts about each row."""

import sys
from typing import Any


def row_index(X: Any) -> Any:
    """The index of a pandas table or column, or else None."""
    pandas = sys.modules.get("pandas")
    return X.index if pandas and isinstance(X, pandas.DataFrame | pandas.Series) else None
