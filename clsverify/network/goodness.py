"""The features by which simulated networks are compared with the real one."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse import csgraph

from ..models.graphs import orient_by_degree
from ..models.matrices import Matrix

_SOURCES, _FEW_SOURCES = 256, 16
_MAX_SEARCHED_TOGETHER = 2048
"""Nodes. Searching from all sources at once costs a product for each length of path."""
_MAX_CLUSTERED = 8192
"""The most nodes whose clustering is measured."""
_ROWS = 512
CLUSTERING_BINS = 10


class Features(NamedTuple):
    """Each distribution as shares, by degree, by tenth of clustering, and by length from 1."""

    distributions: dict[str, np.ndarray]
    summary: dict[str, float]


def features(adjacency: sparse.csr_array) -> Features:
    n, degrees = adjacency.shape[0], np.diff(adjacency.indptr)
    weights = adjacency.astype(np.float32)
    # Dense products are far quicker, unless the graph is thin.
    whole = weights.toarray() if n <= _MAX_CLUSTERED and adjacency.nnz > 0.01 * n**2 else weights
    nodes = _sample(n, _MAX_CLUSTERED)
    wide = nodes[degrees[nodes] > 1]
    clustering = 2 * _triangles(adjacency, whole, wide) / (degrees * (degrees - 1.0))[wide]
    tenths = np.minimum(CLUSTERING_BINS * clustering + 1e-9, CLUSTERING_BINS - 1).astype(int)
    lengths = _path_shares(whole)
    joined = lengths.sum()
    return Features(
        {
            "degree": np.bincount(degrees) / n,
            "clustering": np.bincount(tenths, minlength=CLUSTERING_BINS) / max(1, len(wide)),
            "path length": lengths,
        },
        {
            "edges": adjacency.nnz / 2,
            "standard deviation of degree": degrees.std(),
            "largest degree": degrees.max(),
            "mean clustering": clustering.mean() if len(wide) else 0.0,
            "mean path length": lengths @ np.arange(1, len(lengths) + 1) / joined if joined else 0,
            "share of pairs with no path": round(1 - joined, 12),
        },
    )


def _sample(n: int, count: int) -> np.ndarray:
    """Every node, or in a large graph the same few at each call."""
    return np.random.default_rng(0).permutation(n)[:count]


def _triangles(adjacency: sparse.csr_array, weights: Matrix, nodes: np.ndarray) -> np.ndarray:
    """The number at each of these nodes."""
    # With each edge pointing to its end of higher degree, no path runs on through a hub.
    onward = (
        orient_by_degree(adjacency).astype(np.float32) if sparse.issparse(weights) else weights / 2
    )
    blocks = (weights[nodes[start : start + _ROWS]] for start in range(0, len(nodes), _ROWS))
    return np.concatenate([np.empty(0), *((rows * (rows @ onward)).sum(axis=1) for rows in blocks)])


def _path_shares(weights: Matrix) -> np.ndarray:
    """By breadth-first search from a sample of the nodes."""
    n = weights.shape[0]
    if n > _MAX_SEARCHED_TOGETHER and sparse.issparse(weights):
        found = csgraph.dijkstra(weights, indices=_sample(n, _FEW_SOURCES), unweighted=True)
        return np.bincount(found[np.isfinite(found)].astype(int))[1:] / (_FEW_SOURCES * (n - 1))
    sources = _sample(n, _SOURCES)
    reached = frontier = np.arange(n)[:, None] == sources
    counts = []
    while (frontier := (weights @ frontier.astype(np.float32) > 0) & ~reached).any():
        counts.append(np.count_nonzero(frontier))
        reached = reached | frontier
    return np.array(counts) / (len(sources) * (n - 1))


def envelopes(observed: Features, simulated: list[Features]) -> pd.DataFrame:
    """Each distribution beside the simulations' median and central 95%. Degrees are cumulative."""
    tables = []
    for name in observed.distributions:
        shares = [each.distributions[name] for each in (observed, *simulated)]
        width = max(map(len, shares))
        rows = np.array([np.pad(each, (0, width - len(each))) for each in shares])
        values = np.arange(width, dtype=float)
        if name == "degree":
            rows = rows[:, ::-1].cumsum(axis=1)[:, ::-1]
        elif name == "clustering":
            values = (values + 0.5) / CLUSTERING_BINS
        else:
            values += 1
        tables.append(pd.DataFrame({"feature": name, "value": values} | _beside(rows)))
    return pd.concat(tables, ignore_index=True)


def summaries(observed: Features, simulated: list[Features]) -> pd.DataFrame:
    """Each number beside the simulations', with the two-sided Monte Carlo p-value."""
    rows = np.array([list(each.summary.values()) for each in (observed, *simulated)], float)
    tail = np.minimum((rows >= rows[0]).mean(axis=0), (rows <= rows[0]).mean(axis=0))
    columns = {"feature": list(observed.summary)} | _beside(rows)
    return pd.DataFrame(columns | {"p_value": np.minimum(1, 2 * tail)})


def _beside(rows: np.ndarray) -> dict[str, np.ndarray]:
    low, median, high = np.quantile(rows[1:], [0.025, 0.5, 0.975], axis=0)
    return {"observed": rows[0], "median": median, "low": low, "high": high}
