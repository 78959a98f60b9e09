"""Every benchmark input: `load("moons", 1000, seed=0)`.

A name is a shape, then any variants, joined by `+`: `moons+sorted`, `blobs10-7d+float32+cosine`.
A shape is a key of `SHAPES`, or `blobs<clusters>[-<features>d]` for `make_blobs` at its defaults.
A user's file or a public set can stand in the place of the shape: see `load_fixed`.

Heavy imports wait for their use, since ASV imports this anew in each round.
"""

import hashlib
import re
from collections.abc import Callable, Sequence
from functools import partial, reduce
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from . import public, real

Labelled = tuple[Any, np.ndarray]
Shape = Callable[[int, int], Labelled]


class Data(NamedTuple):
    X: Any
    labels: np.ndarray
    # The metric and its parameters. Without them each method uses its own default.
    options: dict[str, Any]


def _make(shape: str, *arguments: Any, **options: Any) -> Labelled:
    return getattr(import_module("sklearn.datasets"), f"make_{shape}")(*arguments, **options)


def moons(n: int, seed: int) -> Labelled:
    return _make("moons", n, noise=0.05, random_state=seed)


def circles(n: int, seed: int) -> Labelled:
    return _make("circles", n, noise=0.03, factor=0.5, random_state=seed)


def blobs(n: int, seed: int, clusters: int, features: int = 2, **spread: Any) -> Labelled:
    # A small n, as in the warm-up, gets fewer clusters, so that each keeps three points.
    clusters = max(2, min(clusters, n // 3))
    return _make("blobs", n, n_features=features, centers=clusters, random_state=seed, **spread)


def scattered(n: int, seed: int, size: int) -> Labelled:
    """Clusters of `size` points, on an area that grows with their number."""
    reach = 10 * (n / size) ** 0.5
    return blobs(n, seed, n // size, center_box=(-reach, reach))


def embedding(n: int, seed: int, clusters: int) -> Labelled:
    X, labels = blobs(n, seed, clusters, 384, cluster_std=8)
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    return X, labels


def distant_pieces(n: int, seed: int) -> Labelled:
    X, piece = blobs(n, seed, 10, center_box=(-1000, 1000))
    return X, piece % 2


def uneven_density(n: int, seed: int) -> Labelled:
    """Half of each cluster lies in a centre a million times as dense as the rest."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(2, size=n)
    return rng.normal(size=(n, 2)) * rng.choice([1e-3, 1], (n, 1)) + 20 * labels[:, None], labels


def line(n: int, seed: int) -> Labelled:
    rng = np.random.default_rng(seed)
    labels = rng.integers(2, size=n)
    return np.outer(rng.random(n) + 1.5 * labels, [0.6, 0.8]), labels


def one_giant(n: int, seed: int) -> Labelled:
    small = max(3, n // 100)
    return _make("blobs", [n - small, small], centers=[[0, 0], [12, 0]], random_state=seed)


def lattice(n: int, seed: int) -> Labelled:
    """Two square grids side by side, in shuffled order."""
    side = int(np.ceil((n / 2) ** 0.5))
    place, labels = np.divmod(np.random.default_rng(seed).permutation(n), 2)
    return np.column_stack([place % side + labels * (side + 5.0), place // side]), labels


def documents(n: int, seed: int) -> Labelled:
    """Sparse rows like TF-IDF: 60 of 50,000 words, half of them from one of 20 topics."""
    from scipy import sparse

    rng = np.random.default_rng(seed)
    labels = rng.integers(20, size=n)
    topical = rng.integers(300, size=(n, 30)) + 300 * labels[:, None]
    words = np.hstack([topical, rng.integers(50_000, size=(n, 30))]).ravel()
    entries = rng.random(words.size), (np.arange(n).repeat(60), words)
    return sparse.csr_array(entries, shape=(n, 50_000)), labels


def places(n: int, seed: int) -> Labelled:
    """Latitudes and longitudes in radians."""
    return blobs(n, seed, 10, center_box=(-1, 1), cluster_std=0.02)


def two_labellings(n: int, seed: int, classes: int | None = None) -> Labelled:
    """True labels, in the place of X, and predicted ones; by default all are distinct."""
    rng = np.random.default_rng(seed)
    return rng.permutation(n) % (classes or n), rng.permutation(n) % (classes or n)


SHAPES: dict[str, Shape] = {
    "moons": moons,
    "circles": circles,
    "scattered50": partial(scattered, size=50),
    "scattered3": partial(scattered, size=3),
    "embedding20": partial(embedding, clusters=20),
    "embedding100": partial(embedding, clusters=100),
    "distant-pieces": distant_pieces,
    "uneven-density": uneven_density,
    "line": line,
    "one-giant": one_giant,
    "lattice": lattice,
    "documents": documents,
    "places": places,
    "photo": real.photo,
    "geonames": real.geonames,
    "umap": real.umap,
    "sentences": real.sentences,
    "classes100": partial(two_labellings, classes=100),
    "classes-distinct": two_labellings,
}


def outlier_first(data: Data) -> Data:
    """The first row of each of the first two clusters lies far from everything."""
    X = data.X.copy()
    X[[np.argmax(data.labels == 0), np.argmax(data.labels == 1)]] += [[50], [-50]]
    return data._replace(X=X)


def sorted_rows(data: Data) -> Data:
    order = np.argsort(data.X[:, 0], kind="stable")
    return data._replace(X=data.X[order], labels=data.labels[order])


def mostly_noise(data: Data) -> Data:
    return data._replace(labels=np.where(np.arange(len(data.labels)) % 10, -1, data.labels))


def giant(data: Data) -> Data:
    """Every cluster but the first is merged, as in a parameter search that goes too far."""
    return data._replace(labels=np.minimum(data.labels, 1))


def precomputed(data: Data) -> Data:
    from scipy.spatial.distance import cdist

    options = {"metric": "precomputed", "dimension": data.X.shape[1]}
    return Data(cdist(data.X, data.X), data.labels, options)


def with_options(data: Data, **options: Any) -> Data:
    return data._replace(options=data.options | options)


FAST_METRICS = ("sqeuclidean", "euclidean", "cosine")
REAL_METRICS = (
    *("cityblock", "chebyshev", "canberra", "braycurtis"),
    *("correlation", "seuclidean", "mahalanobis"),
)
BINARY_METRICS = ("hamming", "jaccard")

VARIANTS: dict[str, Callable[[Data], Data]] = {
    "outlier-first": outlier_first,
    "sorted": sorted_rows,
    "rounded": lambda data: data._replace(X=data.X.round(2)),
    "random-labels": lambda data: data._replace(labels=np.roll(data.labels, 1)),
    "mostly-noise": mostly_noise,
    "giant": giant,
    "offset": lambda data: data._replace(X=data.X + 5e6),
    "binary": lambda data: data._replace(X=np.median(data.X, axis=0) < data.X),
    "float32": lambda data: data._replace(X=data.X.astype(np.float32)),
    "dataframe": lambda data: data._replace(X=import_module("pandas").DataFrame(data.X)),
    "strings": lambda data: data._replace(labels=data.labels.astype(str).astype(object)),
    "precomputed": precomputed,
    "minkowski": partial(with_options, metric="minkowski", p=3),
    **{
        metric: partial(with_options, metric=metric)
        for metric in (*FAST_METRICS, *REAL_METRICS, *BINARY_METRICS, "haversine")
    },
}


def parse(name: str) -> tuple[Shape, list[Callable[[Data], Data]]]:
    """The shape and the variants that `name` stands for."""
    first, *rest = name.split("+")
    if unknown := [variant for variant in rest if variant not in VARIANTS]:
        raise ValueError(f"unknown variant {unknown[0]!r}; choose from {', '.join(VARIANTS)}")
    variants = [VARIANTS[variant] for variant in rest]
    if first in SHAPES:
        return SHAPES[first], variants
    if match := re.fullmatch(r"blobs([1-9]\d*)(?:-([1-9]\d*)d)?", first):
        return partial(blobs, clusters=int(match[1]), features=int(match[2] or 2)), variants
    raise ValueError(
        f"unknown data set {first!r}; choose from blobs<clusters>[-<features>d], "
        + ", ".join(SHAPES)
    )


def load(name: str, n: int, seed: int = 0) -> Data:
    """Generate `n` rows of the data set `name`."""
    shape, variants = parse(name)
    return _varied(Data(*shape(n, seed), {}), variants)


def _varied(data: Data, variants: Sequence[Callable[[Data], Data]]) -> Data:
    return reduce(lambda varied, variant: variant(varied), variants, data)


def is_generated(name: str) -> bool:
    try:
        parse(name)
    except ValueError:
        return False
    return True


def load_fixed(name: str, flags: Sequence[str] = ()) -> Data:
    """A file, read with the `flags` of `dbcvrev score`, or a public set; with any variants."""
    source = name
    variants: list[Callable[[Data], Data]] = []
    while not Path(source).exists() and (parts := source.rpartition("+"))[2] in VARIANTS:
        source, variants = parts[0], [VARIANTS[parts[2]], *variants]
    if source and Path(source).exists():
        X, labels = _read_file(source, flags)
    elif source in (*public.SETS, *public.MICROSCOPY):
        X, labels = public.load(source)
        labels = _numbered(labels)
    else:
        try:
            parse(name)
        except ValueError as error:
            raise ValueError(f"there is no file {name!r}, and {error}") from None
        raise ValueError(f"{name!r} is generated, at any size")
    return _varied(Data(X, labels, {}), variants)


def _read_file(path: str, flags: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    from click import ClickException

    from dbcvrev.cli import commands, options

    try:
        data = options.read(commands.score.make_context("score", [*flags, "--", path]).params)
    except ClickException as error:
        raise ValueError(error.format_message()) from None
    return data.X.astype(np.float64, copy=False), _numbered(data.labels, data.noise_label)


def _numbered(labels: Any, *noise_label: Any) -> np.ndarray:
    """Every implementation understands clusters numbered from 0, with noise as -1."""
    from dbcvrev._input.labels import group_rows

    return group_rows(labels, *noise_label).codes().astype(np.int64)


def fingerprint(data: Data) -> str:
    """A hash of the values, their types and the options."""
    X = data.X
    parts = (X.data, X.indices, X.indptr) if hasattr(X, "indptr") else (X,)
    digest = hashlib.sha256(repr(sorted(data.options.items())).encode())
    for part in (*parts, data.labels):
        values = np.ascontiguousarray(part)
        if values.dtype == object:
            values = values.astype(bytes)
        digest.update(f"{values.dtype.str}{values.shape}".encode())
        digest.update(values.data)
    return digest.hexdigest()[:16]
