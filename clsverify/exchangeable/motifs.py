"""Exact densities of edges, stars, triangles and 4-cycles, at each vertex."""

import math
import re
from typing import Any

import numpy as np
from scipy import sparse, special

from .._utils.errors import InputError
from ..models.graphs import orient_by_degree, simple_graph

_SIZES = {"edge": 2, "triangle": 3, "4-cycle": 4}
_DENSE_SPEEDUP = 500
"""About how many dense multiplications cost as much as one sparse one."""
_MAX_DENSE = 2**14
_PATHS_AT_ONCE = 2**24


def motif_size(motif: str) -> int:
    """The number of vertices in a motif."""
    if star := re.fullmatch(r"([2-9])-star", motif):
        return int(star[1]) + 1
    if motif not in _SIZES:
        raise InputError(
            f"unknown motif {motif!r}: choose from {', '.join(_SIZES)} and 2-star to 9-star"
        )
    return _SIZES[motif]


def count_motifs(graph: Any, motif: str) -> Any:
    """The number of copies, induced or not, of a motif.

    Parameters
    ----------
    graph : array_like, sparse matrix or networkx graph
        A simple graph, or a stack of them.
    motif : str
        ``"edge"``, ``"triangle"``, ``"4-cycle"``, or ``"2-star"`` to ``"9-star"``.

    Returns
    -------
    float or numpy.ndarray
        One count for each graph, exact below 2**53.

    Examples
    --------
    >>> import clsverify as cv
    >>> complete = cv.BlockModel([[1]]).sample(5, seed=0).adjacency
    >>> int(cv.count_motifs(complete, "triangle"))
    10
    """
    return _copies_at_vertices(graph, motif).sum(axis=-1) / motif_size(motif)


def local_densities(graph: Any, motif: str) -> np.ndarray:
    """At each vertex, the share of the possible copies through it that are present."""
    copies, k = _copies_at_vertices(graph, motif), motif_size(motif)
    n = copies.shape[-1]
    if n < k:
        raise InputError(f"a {motif} has {k} vertices, but the graph has only {n}")
    on_one_set = {"edge": 1, "triangle": 1, "4-cycle": 3}.get(motif, k)
    return copies / float(on_one_set * math.comb(n - 1, k - 1))


def _copies_at_vertices(graph: Any, motif: str) -> np.ndarray:
    leaves = motif_size(motif) - 1
    graph = _validate(graph)
    degrees = graph.sum(axis=-1).astype(float)
    if motif == "edge":
        return degrees
    if motif.endswith("star"):
        as_leaf = _neighbour_sums(graph, special.comb(degrees - 1, leaves - 1).round())
        return special.comb(degrees, leaves).round() + as_leaf
    n = graph.shape[-1]
    if sparse.issparse(graph) and n <= _MAX_DENSE and n**3 < _DENSE_SPEEDUP * degrees @ degrees:
        graph = graph.toarray()
    if motif == "triangle":
        return _triangles(graph)
    # Closed walks of four steps, less those that retrace an edge.
    return (_closed_walks(graph) - degrees**2 - _neighbour_sums(graph, degrees) + degrees) / 2


def _validate(graph: Any) -> Any:
    """A boolean array or stack of them, if that is what was given; otherwise a sparse matrix."""
    if sparse.issparse(graph) or hasattr(graph, "is_multigraph"):
        return simple_graph(graph)
    graph = np.asarray(graph)
    if graph.ndim in (2, 3) and graph.size and graph.shape[-1] == graph.shape[-2]:
        linked = graph if graph.dtype == bool else graph == 1
        is_binary = linked is graph or (linked == graph).all()
        if is_binary and (linked == linked.mT).all() and not linked.diagonal(0, -1, -2).any():
            return linked
    # Each graph is now validated alone, for the message that names its fault.
    return np.stack(
        [simple_graph(one).toarray() for one in (graph if graph.ndim == 3 else [graph])]
    )


def _neighbour_sums(graph: Any, values: np.ndarray) -> np.ndarray:
    return (
        graph @ values if sparse.issparse(graph) else np.einsum("...ij,...j->...i", graph, values)
    )


def _common_neighbours(graph: np.ndarray) -> np.ndarray:
    # Counts below 2**24 are exact in float32, and BLAS halves the work of A·Aᵀ.
    matrix = graph.astype(np.float32)
    return matrix @ matrix.mT


def _triangles(graph: Any) -> np.ndarray:
    if not sparse.issparse(graph):
        paths = _common_neighbours(graph)
        return np.multiply(paths, graph, out=paths).sum(axis=-1, dtype=float) / 2
    up = orient_by_degree(graph).astype(float)
    by_ends, by_middle = (up @ up).multiply(up), (up.T @ up).multiply(up)
    return by_ends.sum(axis=0) + by_ends.sum(axis=1) + by_middle.sum(axis=1)


def _closed_walks(graph: Any) -> np.ndarray:
    if not sparse.issparse(graph):
        paths = _common_neighbours(graph)
        return np.einsum("...ij,...ij->...i", paths, paths, dtype=float)
    graph = graph.astype(float)
    work = (graph @ graph.sum(axis=1)).cumsum() // _PATHS_AT_ONCE
    blocks = np.split(np.arange(graph.shape[0]), np.flatnonzero(np.diff(work)) + 1)
    return np.concatenate([(graph[rows] @ graph).power(2).sum(axis=1) for rows in blocks])
