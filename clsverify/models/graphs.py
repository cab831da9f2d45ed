"""Any graph a user may hold, as one validated sparse matrix."""

from typing import Any

import numpy as np
from scipy import sparse

from .._utils.errors import InputError


def simple_graph(graph: Any, *, simplify: bool = False) -> sparse.csr_array:
    """The adjacency matrix of a simple undirected graph: boolean CSR with sorted indices.

    ``graph`` is a NumPy, JAX or SciPy sparse matrix, or a networkx graph (in its node order,
    edge attributes ignored). Loops, repeated or weighted edges and directions are refused, unless
    ``simplify`` is set: then loops are dropped and every other nonzero entry is an edge.
    """
    matrix = square_matrix(graph)
    if simplify:
        return graph_from_edges(np.column_stack(matrix.nonzero()), matrix.shape[0])
    cure = "; simple_graph(graph, simplify=True) drops loops, weights and directions"
    _check_undirected(matrix, cure)
    if (matrix.data != 1).any():
        found = matrix.data[matrix.data != 1][0]
        raise InputError(f"a simple graph's entries are 0 or 1, but this one holds {found}{cure}")
    return matrix.astype(bool)


def multigraph(graph: Any) -> sparse.csr_array:
    """As `simple_graph`, but an entry is the number of edges between two vertices."""
    matrix = square_matrix(graph)
    _check_undirected(matrix, "")
    if (matrix.data < 0).any() or (matrix.data % 1 != 0).any():
        raise InputError("a multigraph's entries count edges, so must be whole and not negative")
    return matrix.astype(np.int64)


def graph_from_edges(edges: np.ndarray, n: int, *, counts: bool = False) -> sparse.csr_array:
    """The undirected graph on ``n`` vertices with these (m, 2) edges, loops dropped.

    Repeated edges are merged, or counted if ``counts`` is set.
    """
    edges = np.asarray(edges)
    if edges.ndim != 2 or edges.shape[1] != 2 or edges.dtype.kind not in "iu":
        raise InputError(f"edges must be (m, 2) integers, not {edges.shape} {edges.dtype}")
    if edges.size and not 0 <= edges.min() <= edges.max() < n:
        raise InputError(f"edges must join vertices numbered from 0 to {n - 1}")
    first, second = edges[edges[:, 0] != edges[:, 1]].T
    ones = np.ones(2 * len(first), np.int64 if counts else bool)
    return sparse.csr_array((ones, (np.r_[first, second], np.r_[second, first])), shape=(n, n))


def edge_list(graph: Any) -> np.ndarray:
    """The (m, 2) edges of a simple graph, each once, the smaller vertex first."""
    return np.column_stack(sparse.triu(simple_graph(graph), format="coo").coords)


def orient_by_degree(graph: sparse.csr_array) -> sparse.csr_array:
    """Each edge once, pointing to its end of higher degree, so that no row is longer than √(2m)."""
    degrees = np.diff(graph.indptr)
    rank = degrees.argsort(kind="stable").argsort()
    oriented = graph.copy()
    oriented.data = rank.repeat(degrees) < rank[graph.indices]
    oriented.eliminate_zeros()
    return oriented


def square_matrix(graph: Any) -> sparse.csr_array:
    """A copy of any square matrix or networkx graph, as CSR with finite, nonzero entries."""
    if hasattr(graph, "is_multigraph"):
        import networkx  # Optional: whoever holds one of its graphs has it.

        graph = networkx.to_scipy_sparse_array(graph, weight=None) if graph else np.empty((0, 0))
    expected = "a graph must be a matrix of real numbers or a networkx graph"
    try:
        graph = graph if sparse.issparse(graph) else np.asarray(graph)
    except ValueError as error:
        raise InputError(f"{expected}, but its rows differ in length") from error
    if graph.dtype.kind not in "biuf":
        raise InputError(expected)
    if graph.ndim != 2 or graph.shape[0] != graph.shape[1] or graph.shape[0] == 0:
        raise InputError(f"an adjacency matrix must be square and not empty, not {graph.shape}")
    matrix = sparse.csr_array(graph, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    if not np.isfinite(matrix.data).all():
        raise InputError("the adjacency matrix holds NaN or infinite entries")
    return matrix


def _check_undirected(matrix: sparse.csr_array, cure: str) -> None:
    if len(loops := np.flatnonzero(matrix.diagonal())):
        raise InputError(f"the graph has a loop at vertex {loops[0]}{cure}")
    if (matrix != matrix.T).nnz:
        raise InputError(f"the graph is directed: its adjacency matrix is not symmetric{cure}")
