"""Layouts from the lengths of shortest paths to a few pivots, by landmark MDS.

The method is that of de Silva and Tenenbaum (2004). In a sparse graph of a space that is not
hyperbolic, a path's length is nearly in proportion to the distance between its ends, so these
layouts have no folds.
"""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from ....geometry.manifold import Manifold, unit_rows
from ....geometry.positions import distances_between

_SITES = 1024
"""Random points, among which nodes are placed on a manifold that has no formula for it."""
_SITE_SWEEPS = 5
"""A wrong winding is common and final, so many short searches beat a few long ones."""


def path_lengths(
    graph: sparse.csr_array, pivots: int, rng: np.random.Generator, *, weighted: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """(pivots, n) lengths in a connected graph, and the pivots, each far from those before it."""
    n = graph.shape[0]
    graph = graph.astype(float, copy=False)
    lengths, chosen = np.empty((min(pivots, n), n), np.float32), [int(rng.integers(n))]
    nearest = np.full(n, np.inf)
    for row in lengths:
        row[:] = (
            csgraph.dijkstra(graph, indices=chosen[-1])
            if weighted
            else hop_counts(graph, chosen[-1])
        )
        nearest = np.minimum(nearest, row)
        # At random, as in k-means++: the very farthest nodes are all at the ends of stray paths.
        weights = np.cumsum(nearest**2)
        chosen.append(int(weights.searchsorted(rng.random() * weights[-1])))
    return lengths, np.array(chosen[:-1])


def hop_counts(graph: sparse.csr_array, source: int) -> np.ndarray:
    """Depths in the breadth-first tree, by pointer jumping; far quicker than Dijkstra's method."""
    order, parents = csgraph.breadth_first_order(graph, source)
    rank = np.empty(len(order), np.int32)
    rank[order] = np.arange(len(order), dtype=np.int32)
    ancestors = np.append(np.int32(0), rank[parents[order[1:]]])
    depths = np.minimum(np.arange(len(order), dtype=np.float32), 1)
    while ancestors[-1]:
        depths, ancestors = depths + depths[ancestors], ancestors[ancestors]
    return depths[rank]


def flat_layout(lengths: np.ndarray, pivots: np.ndarray, dim: int) -> np.ndarray:
    """(n, dim) points about the pivots' mean, in units of path length."""
    squares = lengths**2
    squares -= squares[:, pivots].mean(axis=1, keepdims=True)
    squares -= squares.mean(axis=0)
    return _gram_factor(squares / -2, pivots, dim)


def round_layout(lengths: np.ndarray, pivots: np.ndarray, dim: int) -> np.ndarray:
    """(n, dim + 1) unit vectors, for a graph that goes all round a sphere."""
    cosines = np.cos(lengths * (np.pi / 2 / lengths.mean()))
    return unit_rows(_gram_factor(cosines, pivots, dim + 1))


def _gram_factor(products: np.ndarray, pivots: np.ndarray, columns: int) -> np.ndarray:
    """The points with these (pivots, n) inner products with the pivots: Nyström's extension.

    It is exact for true distances however unevenly the pivots lie, so it stretches no axis. The
    axes are the leading ones of all nodes, as in Brandes and Pich's pivot MDS (2007): in a small
    world the pivots alone would not find them.
    """
    centred = products - products.mean(axis=1, keepdims=True)
    axes = np.linalg.eigh((centred @ centred.T).astype(float))[1][:, ::-1][:, :columns]
    values, turn = np.linalg.eigh(axes.T @ products[:, pivots] @ axes)
    values, vectors = values[::-1], axes @ turn[:, ::-1]
    # A path or a star has fewer dimensions than are asked for, and the rest would be noise.
    weights = vectors / np.sqrt(np.maximum(values, 1e-3 * abs(values[0]) + 1e-12))
    points = (products.T @ weights.astype(np.float32)).astype(float)
    return np.pad(points, ((0, 0), (0, columns - points.shape[1])))


def layout_among_sites(
    lengths: np.ndarray,
    pivots: np.ndarray,
    manifold: Manifold,
    restarts: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """For a graph that fills any manifold: the random sites whose distances match the lengths best.

    The pivots are placed by iterated conditional modes from several starts, then all other nodes.
    """
    sites = manifold.sample(_SITES, rng)
    apart = distances_between(manifold, sites.repeat(_SITES, axis=0), np.tile(sites, (_SITES, 1)))
    apart = apart.reshape(_SITES, _SITES).astype(np.float32)
    wanted = lengths * (apart.mean() / lengths.mean())
    between = wanted[:, pivots]

    def placed() -> tuple[float, np.ndarray]:
        order, places = rng.permutation(len(pivots)), rng.integers(_SITES, size=len(pivots))
        for step in range(1, _SITE_SWEEPS * len(pivots)):
            # The first sweep matches each pivot only to those that are placed already.
            pivot, others = order[step % len(order)], order[:step]
            others = others[others != pivot]
            errors = apart[places[others]] - between[others, pivot, None]
            places[pivot] = np.einsum("ps,ps->s", errors, errors).argmin()
        return ((apart[places][:, places] - between) ** 2).sum(), places

    places = min((placed() for _ in range(restarts)), key=lambda found: found[0])[1]
    known = apart[places]
    return sites[((known**2).sum(axis=0) - 2 * wanted.T @ known).argmin(axis=1)]
