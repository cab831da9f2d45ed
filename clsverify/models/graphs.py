"""Any graph that a user may hold, as one validated matrix. All graphs come in by `as_matrix`."""

from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from .._utils.errors import InputError

Matrix: TypeAlias = np.ndarray | sparse.csr_array

_BLOCK = 256
"""The side of the blocks in which a dense matrix is transposed; two of them fit in the cache."""
_SYMMETRY_TOLERANCE = 1e-12
"""Relative to the largest entry. It allows for rounding in a computed matrix."""


def is_networkx(graph: Any) -> bool:
    """Whether this is a networkx graph, without importing networkx."""
    return hasattr(graph, "is_multigraph")


def has_labels(graph: Any) -> bool:
    """Whether this is a DataFrame with the same labels on its rows and columns, each once."""
    if not hasattr(graph, "columns"):
        return False
    labels = set(graph.index)
    return labels == set(graph.columns) and len(labels) == len(graph.index) == len(graph.columns)


def as_matrix(graph: Any, name: str = "the adjacency matrix") -> Matrix:
    """A square matrix of real numbers, which may share its memory with ``graph``.

    Dense input gives a NumPy array. Sparse input gives CSR with sorted indices and no stored
    zeros, as does a networkx graph, whose entries count its edges in the order of its nodes.
    A labelled DataFrame's columns are put in the order of its rows.
    """
    if is_networkx(graph):
        import networkx

        graph = networkx.to_scipy_sparse_array(graph, weight=None) if graph else np.empty((0, 0))
    elif has_labels(graph):
        graph = graph.loc[:, list(graph.index)]
    expected = f"{name} must be a matrix of real numbers or a networkx graph"
    if not sparse.issparse(graph):
        try:
            graph = np.asarray(graph)
        except ValueError as error:
            raise InputError(f"{expected}, but its rows differ in length") from error
    if graph.dtype.kind not in "biuf":
        raise InputError(expected)
    if graph.ndim != 2 or graph.shape[0] != graph.shape[1] or graph.shape[0] == 0:
        raise InputError(f"{name} must be square and not empty, not {graph.shape}")
    if not sparse.issparse(graph):
        return graph
    matrix = sparse.csr_array(graph)
    if not (matrix.has_canonical_format and matrix.data.all()):
        matrix = matrix.copy()
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
    return matrix


def square_matrix(graph: Any) -> sparse.csr_array:
    """`as_matrix` as CSR, with finite entries."""
    matrix = sparse.csr_array(as_matrix(graph))
    _largest_entry(matrix, "the adjacency matrix")
    return matrix


def symmetric_matrix(graph: Any, name: str = "the adjacency matrix") -> Matrix:
    """`as_matrix`, with finite entries that are symmetric up to rounding."""
    matrix = as_matrix(graph, name)
    largest = _largest_entry(matrix, name)
    if asymmetry(matrix) > _SYMMETRY_TOLERANCE * largest:
        raise InputError(f"{name} must be symmetric")
    return matrix


def asymmetry(matrix: Any) -> float:
    """The largest gap between an entry of `as_matrix`'s result and its mirror image."""
    if sparse.issparse(matrix):
        mirror = matrix.T.tocsr()
        arrays = ("indptr", "indices", "data")
        if all(np.array_equal(getattr(matrix, name), getattr(mirror, name)) for name in arrays):
            return 0.0
        return float(abs(matrix.astype(float) - mirror.astype(float)).max())
    largest = 0.0
    for row in range(0, len(matrix), _BLOCK):
        for column in range(row, len(matrix), _BLOCK):
            above = matrix[row : row + _BLOCK, column : column + _BLOCK]
            below = matrix[column : column + _BLOCK, row : row + _BLOCK].T.copy()
            if not np.array_equal(above, below):
                largest = max(largest, np.abs(above.astype(float) - below).max())
    return largest


def simple_graph(graph: Any, *, simplify: bool = False) -> sparse.csr_array:
    """The adjacency matrix of a simple undirected graph.

    Parameters
    ----------
    graph : matrix or networkx graph
        A NumPy, JAX, pandas or SciPy sparse matrix, or a networkx graph, whose nodes keep their
        order and whose edge attributes are ignored.
    simplify : bool
        Drop loops, and take every other nonzero entry as an edge. Without it, loops, repeated
        or weighted edges and directions are refused.

    Returns
    -------
    scipy.sparse.csr_array
        Boolean and symmetric, with sorted indices.

    Examples
    --------
    >>> simple_graph([[1, 2], [0, 0]], simplify=True).toarray()
    array([[False,  True],
           [ True, False]])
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
    """The adjacency matrix of an undirected graph that may repeat edges, but has no loops.

    Parameters
    ----------
    graph : matrix or networkx graph
        As for `simple_graph`.

    Returns
    -------
    scipy.sparse.csr_array
        Each entry is the number of edges between two vertices.
    """
    matrix = square_matrix(graph)
    _check_undirected(matrix, "")
    if (matrix.data < 0).any() or (matrix.data % 1 != 0).any():
        raise InputError("a multigraph's entries count edges, so must be whole and not negative")
    return matrix.astype(np.int64)


def graph_from_edges(edges: np.ndarray, n: int, *, counts: bool = False) -> sparse.csr_array:
    """The undirected graph with the given edges, without its loops.

    Parameters
    ----------
    edges : (m, 2) array of int
        Pairs of vertices, numbered from 0.
    n : int
        The number of vertices.
    counts : bool
        Count repeated edges, instead of merging them.

    Returns
    -------
    scipy.sparse.csr_array
        The adjacency matrix: boolean, or of integers with ``counts``.

    Examples
    --------
    >>> graph_from_edges([(0, 1), (1, 0), (1, 1)], 2, counts=True).toarray()
    array([[0, 2],
           [2, 0]])
    """
    edges = np.asarray(edges)
    if edges.ndim != 2 or edges.shape[1] != 2 or edges.dtype.kind not in "iu":
        raise InputError(f"edges must be (m, 2) integers, not {edges.shape} {edges.dtype}")
    if edges.size and not 0 <= edges.min() <= edges.max() < n:
        raise InputError(f"edges must join vertices numbered from 0 to {n - 1}")
    first, second = edges.T
    # A loop's entry is 0, and the sum below stores no zeros.
    entries = (first != second).astype(np.int64 if counts else bool)
    arcs = sparse.csr_array((entries, (first, second)), shape=(n, n))
    return arcs + arcs.T


def edge_list(graph: Any) -> np.ndarray:
    """The edges of a simple graph.

    Parameters
    ----------
    graph : matrix or networkx graph
        As for `simple_graph`.

    Returns
    -------
    (m, 2) array of int
        Each edge once, with the smaller vertex first.
    """
    return np.column_stack(sparse.triu(simple_graph(graph), format="coo").coords)


def orient_by_degree(graph: sparse.csr_array) -> sparse.csr_array:
    """Each edge once, pointing to its end of higher degree, so that no row is longer than √(2m)."""
    degrees = np.diff(graph.indptr)
    rank = degrees.argsort(kind="stable").argsort()
    oriented = graph.copy()
    oriented.data = rank.repeat(degrees) < rank[graph.indices]
    oriented.eliminate_zeros()
    return oriented


def _largest_entry(matrix: Any, name: str) -> float:
    """The largest absolute value, which must be finite."""
    entries = matrix.data if sparse.issparse(matrix) else matrix
    extremes = np.array([entries.min(initial=0), entries.max(initial=0)], float)
    if not np.isfinite(extremes).all():
        raise InputError(f"{name} holds NaN or infinite entries")
    return float(np.abs(extremes).max())


def _check_undirected(matrix: sparse.csr_array, cure: str) -> None:
    if len(loops := np.flatnonzero(matrix.diagonal())):
        raise InputError(f"the graph has a loop at vertex {loops[0]}{cure}")
    if asymmetry(matrix):
        raise InputError(f"the graph is directed: its adjacency matrix is not symmetric{cure}")
