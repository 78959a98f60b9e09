"""The public data sets that `make data` downloads: `load("paper_2")`, `load("microscopy_C01")`.

docs/benchmarks-data.md credits them.
"""

import numpy as np

from . import download

_NAMES = tuple(dict.fromkeys(source.name for source in download.SOURCES))
# Simulated localisation tables, most with heavy noise.
MICROSCOPY = tuple(name for name in _NAMES if name.startswith("microscopy_"))
# The sets whose scores from outside implementations are in `reference/expected/public.csv`.
SETS = tuple(name for name in _NAMES if name not in MICROSCOPY)
MISSING = "the public data sets are not downloaded: run `make data`"


def available() -> bool:
    return all((download.FOLDER / source.path).is_file() for source in download.SOURCES)


def load(name: str) -> tuple[np.ndarray, np.ndarray]:
    """Float64 rows in their published order, and integer labels with noise as -1."""
    if name not in _NAMES:
        raise ValueError(f"there is no public data set {name!r}")
    files = {source.role: source for source in download.SOURCES if source.name == name}
    if "table" in files:
        table = _read(files["table"])
        return np.ascontiguousarray(table[:, :-1]), table[:, -1].astype(np.int64)
    X, labels = _read(files["rows"]), _read(files["labels"]).astype(np.int64)
    labels[labels == 0] = -1
    match files["rows"].change.split():
        case []:
            return X, labels
        case ["times", factor, "and", "rounded"]:
            return np.round(X * int(factor)), labels
        case ["rows", "with", "labels", first, "to", last]:
            kept = (int(first) <= labels) & (labels <= int(last))
            return X[kept], labels[kept]
    raise ValueError(f"sources.csv: unknown change {files['rows'].change!r}")


def _read(source: download.Source) -> np.ndarray:
    path = download.FOLDER / source.path
    if not path.is_file():
        raise FileNotFoundError(MISSING)
    if not source.matches(path.read_bytes()):
        raise OSError(f"{path} is damaged: run `make data`")
    return np.loadtxt(path, delimiter="," if path.suffix == ".csv" else None)
