"""The observations of a fit, and their products with thin matrices."""

import functools
from typing import Any

import numpy as np
from scipy import sparse

from ..._jax.threads import in_threads
from ..._utils.errors import InputError
from ...models.graphs import Matrix, graph_from_edges
from ...models.matrices import dense, dyad_count, edge_weights, symmetric
from .kernel import padded_size

_ROWS = 256
"""Of a dense matrix, converted to floats at once."""
_SPARSE_BELOW = 0.04
"""The share of nonzero entries below which sparse products are the quicker."""


class Dyads:
    """Edges (or edge probabilities), non-edges and missing dyads."""

    def __init__(self, adjacency: Any, missing: Any = None, sides: Any = None) -> None:
        self.weights = edge_weights(adjacency)
        self.n: int = self.weights.shape[0]
        self.sides = None if sides is None else self._checked_sides(sides)
        self.missing = None if missing is None else self._checked_missing(missing)
        self.observed = dyad_count(self.n, self.missing, self.sides)
        if not self.observed:
            raise InputError("every dyad is missing")
        self.size = padded_size(self.n)
        self._edges = self._observed_edges()
        self.degrees = self.times_edges(np.ones((self.n, 1), np.float32))[:, 0].astype(float)
        self.density = self.degrees.sum() / (2 * self.observed)

    @functools.cached_property
    def graph(self) -> sparse.csr_array:
        """The observed edges."""
        return sparse.csr_array(self._edges, dtype=np.float32)

    @functools.cached_property
    def skeleton(self) -> sparse.csr_array:
        """The graph, or for edge probabilities one drawn from them: it guides starts and offers."""
        if self.weights.dtype == bool:
            return self.graph
        upper = sparse.triu(self.graph, format="coo")
        drawn = np.random.default_rng(0).random(upper.nnz) < upper.data
        return graph_from_edges(np.column_stack(upper.coords)[drawn], self.n).astype(np.float32)

    def random_neighbours(self, rng: np.random.Generator) -> np.ndarray:
        """One neighbour of each node; for a node with none, any node."""
        graph = self.skeleton
        degrees = np.diff(graph.indptr)
        picks = graph.indptr[:-1] + (rng.random(self.n) * degrees).astype(int)
        neighbours = rng.integers(self.n, size=self.n)
        neighbours[degrees > 0] = graph.indices[picks[degrees > 0]]
        return neighbours

    @functools.cached_property
    def corrections(self) -> tuple[np.ndarray, np.ndarray]:
        """The (2, count) dyads that are not observed non-edges, and the edge weight of each."""
        edges = sparse.triu(self.graph, format="coo")
        if self.missing is None:
            return np.array(edges.coords, np.int32), edges.data
        hidden = sparse.triu(sparse.csr_array(self.missing), format="coo")
        pairs = np.hstack([edges.coords, hidden.coords]).astype(np.int32)
        return pairs, np.append(edges.data, np.zeros(hidden.nnz, np.float32))

    def times_edges(self, thin: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        """The matrix of observed edges, or some of its rows, times an (n, k) matrix."""
        return _product(self._edges, thin, rows)

    def times_observed(self, thin: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        """The 0-1 matrix of observed dyads, or some of its rows, times an (n, k) matrix."""
        if self.sides is None:
            others = thin.sum(axis=0) - (thin if rows is None else thin[rows])
        else:
            opposite = np.stack([thin[self.sides].sum(axis=0), thin[~self.sides].sum(axis=0)])
            others = opposite[(self.sides if rows is None else self.sides[rows]).astype(int)]
        return others if self.missing is None else others - _product(self.missing, thin, rows)

    def _checked_sides(self, sides: Any) -> np.ndarray:
        sides = np.asarray(sides)
        if sides.shape != (self.n,) or sides.dtype != bool:
            raise InputError(f"sides must hold one boolean for each of the {self.n} nodes")
        if _joins_one_side(self.weights, sides):
            raise InputError("with sides, every edge must join the two sides")
        return sides

    def _checked_missing(self, missing: Any) -> Matrix:
        mask = symmetric(missing, "missing").astype(bool, copy=False)
        if mask.shape != self.weights.shape or mask.diagonal().any():
            raise InputError("missing must have the adjacency matrix's shape and a zero diagonal")
        if self.sides is not None and _joins_one_side(mask, self.sides):
            raise InputError("with sides, every missing dyad must join the two sides")
        return mask

    def _observed_edges(self) -> Matrix:
        edges = self.weights
        if sparse.issparse(edges) and edges.size > _SPARSE_BELOW * self.n**2:
            edges = dense(edges)
        if self.missing is not None:
            hidden = self.missing if sparse.issparse(edges) else dense(self.missing)
            edges = (edges > hidden) if edges.dtype == bool else edges - edges * hidden
        is_large = self.n > 1024 and not sparse.issparse(edges)
        if is_large and np.count_nonzero(edges) < _SPARSE_BELOW * self.n**2:
            blocks = range(0, self.n, _ROWS)
            edges = sparse.vstack([sparse.csr_array(edges[i : i + _ROWS]) for i in blocks])
        return edges.astype(np.float32) if sparse.issparse(edges) or self.n <= _ROWS else edges


def _joins_one_side(matrix: Matrix, sides: np.ndarray) -> bool:
    first, second = matrix.nonzero()
    return bool((sides[first] == sides[second]).any())


def _product(matrix: Matrix, thin: np.ndarray, rows: np.ndarray | None) -> np.ndarray:
    matrix = matrix if rows is None else matrix[rows]
    if sparse.issparse(matrix) or len(matrix) <= _ROWS:
        return matrix @ thin

    def block(start: int) -> np.ndarray:
        return matrix[start : start + _ROWS].astype(thin.dtype) @ thin

    starts = range(0, len(matrix), _ROWS)
    return np.vstack(in_threads(block, starts, worthwhile=len(matrix) > 1024))
