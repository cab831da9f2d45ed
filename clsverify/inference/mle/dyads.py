"""A graph laid out for the dyad kernel, and for products with thin matrices."""

from typing import Any

import jax
import numpy as np
from numpy.lib.stride_tricks import as_strided
from scipy import sparse

from ..._jax.threads import in_threads
from ..._utils.errors import InputError
from ...models.matrices import Matrix, dense, edge_weights, symmetric

MISSING = -1
_WIDTH = 256
"""The most nodes in a strip, whose vectors then stay in the first-level cache."""
_SPARSE_BELOW = 0.04


def padded_size(n: int) -> tuple[int, int]:
    """The count and width of the strips that hold n nodes. Each size is compiled once."""
    strips = -(-n // _WIDTH)
    return strips, max(64, -(-n // (16 * strips)) * 16)


class Dyads:
    """The observations of a fit: edges (or edge probabilities), non-edges and missing dyads."""

    def __init__(self, adjacency: Any, missing: Any = None) -> None:
        self.weights = edge_weights(adjacency)
        self.n: int = self.weights.shape[0]
        self.missing = None if missing is None else self._checked(missing)
        hidden = 0 if self.missing is None else int(self.missing.sum())
        self.observed = (self.n * (self.n - 1) - hidden) // 2
        if not self.observed:
            raise InputError("every dyad is missing")
        strips, width = padded_size(self.n)
        self.size = strips * width
        labels = np.empty(
            (strips, self.size // 2, width), np.int8 if self.weights.dtype == bool else np.float32
        )

        def fill(strip: int) -> None:
            labels[strip] = self._skewed(strip * width, width, labels.dtype)

        in_threads(fill, range(strips), worthwhile=self.n > 1024)
        # One strip is copied at every call in less time than `device_put` takes once.
        self.labels = labels if strips == 1 else jax.device_put(labels)
        """[strip, s, i] is the dyad of the strip's node i and the node s + 1 places after it."""
        self._edges = self._observed_edges()
        self.degrees = self.times_edges(np.ones((self.n, 1), np.float32))[:, 0].astype(float)

    def times_edges(self, thin: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        """The matrix of observed edges, or some of its rows, times an (n, k) matrix."""
        return _product(self._edges, thin, rows)

    def times_observed(self, thin: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        """The 0-1 matrix of observed dyads, or some of its rows, times an (n, k) matrix."""
        others = thin.sum(axis=0) - (thin if rows is None else thin[rows])
        return others if self.missing is None else others - _product(self.missing, thin, rows)

    def _checked(self, missing: Any) -> Matrix:
        mask = symmetric(missing, "missing").astype(bool)
        if mask.shape != self.weights.shape or mask.diagonal().any():
            raise InputError("missing must have the adjacency matrix's shape and a zero diagonal")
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
            blocks = range(0, self.n, _WIDTH)
            edges = sparse.vstack([sparse.csr_array(edges[i : i + _WIDTH]) for i in blocks])
        return edges.astype(np.float32) if sparse.issparse(edges) or self.n <= _WIDTH else edges

    def _skewed(self, start: int, width: int, dtype: np.dtype) -> np.ndarray:
        half = self.size // 2
        rows = np.full((width, 2 * self.size), MISSING, dtype)
        block = dense(self.weights[start : start + width])
        known = rows[: len(block), : self.n]
        known[:] = block
        if self.missing is not None:
            known[dense(self.missing[start : start + width])] = MISSING
        rows[:, self.size :] = rows[:, : self.size]
        down, across = rows.strides
        skewed = as_strided(rows[:, start + 1 :], (half, width), (across, down + across))
        # Half way round, each dyad is met from both of its ends.
        skewed[-1, max(0, half - start) :] = MISSING
        return skewed


def _product(matrix: Matrix, thin: np.ndarray, rows: np.ndarray | None) -> np.ndarray:
    matrix = matrix if rows is None else matrix[rows]
    if sparse.issparse(matrix) or len(matrix) <= _WIDTH:
        return matrix @ thin

    def block(start: int) -> np.ndarray:
        return matrix[start : start + _WIDTH].astype(thin.dtype) @ thin

    starts = range(0, len(matrix), _WIDTH)
    return np.vstack(in_threads(block, starts, worthwhile=len(matrix) > 1024))
