"""Sparseness and separation of each cluster, in plain NumPy."""

import numpy as np

from .contract import Blocks, Indices, Matrix, Measures, Rules, Space


def instruction_set() -> str:
    return "baseline"


def thread_count(n_jobs: int) -> int:
    return 1


def _between(space: Space, a: Indices, b: Indices) -> np.ndarray:
    from scipy.spatial.distance import cdist, squareform

    if isinstance(space, Blocks):
        return space.between(a, b)
    if isinstance(space, Matrix):
        D = space.distances
        return (squareform(D) if D.ndim == 1 else D)[np.ix_(a, b)].astype(float)
    A, B = (np.array(x.toarray() if hasattr(x, "toarray") else x, float) for x in (space.X[a], space.X[b]))
    if space.metric == "cosine":
        A, B = (x / np.linalg.norm(x, axis=1, keepdims=True) for x in (A, B))
        return cdist(A, B, "sqeuclidean") / 2
    return cdist(A, B, space.metric)


def measure_clusters(
    space: Space, rows: Indices, offsets: Indices, rules: Rules, n_jobs: int, progress: bool
) -> Measures:
    """Measure two or more clusters; cluster `c` is `rows[offsets[c]:offsets[c + 1]]`, 2+ rows."""
    k = len(offsets) - 1
    out = Measures(np.zeros(k), np.zeros(k), np.zeros(k, np.intp), np.zeros((k, 2), np.intp), np.zeros((k, 2), np.intp), 0)
    inner, cores = [], []
    for c in range(k):
        r = rows[offsets[c] : offsets[c + 1]]
        n = len(r)
        D = _between(space, r, r)
        np.fill_diagonal(D, 0)
        far = np.where(D > 0, D, np.inf)
        m = far.min(1)
        with np.errstate(all="ignore"):
            core = m * (((m[:, None] / far) ** rules.dimension).sum(1) / (n - 1)) ** (-1 / rules.dimension)
        core[np.isinf(m) | (not rules.use_cores)] = 0
        if not rules.skip_duplicates:
            core[(D == 0).sum(1) > 1] = 0
        if rules.density_ties:
            o = np.argsort(core, kind="stable")
            r, core, D = r[o], core[o], D[np.ix_(o, o)]
        R = np.maximum(D, np.maximum.outer(core, core))
        key, parent, outside, v = np.full(n, np.inf), np.zeros(n, int), np.ones(n, bool), 0
        for _ in range(n - 1):
            outside[v] = False
            better = outside & (R[v] < key)
            key[better], parent[better] = R[v][better], v
            v = int(np.argmin(np.where(outside, key, np.inf)))
            if rules.reattach:
                parent[v] = np.argmax(~outside & np.isclose(R[v], key[v]))
        internal = np.bincount(np.r_[parent[1:], 1:n], minlength=n) > 1
        edges = np.flatnonzero((internal & internal[parent])[1:]) + 1
        edges = edges if len(edges) else np.arange(1, n)
        w = edges[np.argmax(key[edges])]
        out.sparseness[c], out.sparseness_rows[c] = key[w], (r[parent[w]], r[w])
        if n == 2:
            internal[:] = True, not rules.reattach
        inner.append(r[internal])
        cores.append(core[internal])
    owner = np.repeat(np.arange(k), [len(r) for r in inner])
    every, core = np.concatenate(inner), np.concatenate(cores)
    for c in range(k):
        R = np.maximum(_between(space, inner[c], every), np.maximum.outer(cores[c], core))
        R[:, owner == c] = np.inf
        i, j = np.unravel_index(np.argmin(R), R.shape)
        out.separation[c], out.nearest_cluster[c] = R[i, j], owner[j]
        out.separation_rows[c] = inner[c][i], every[j]
    return out
