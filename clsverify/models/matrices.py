"""Checked symmetric matrices, dense or sparse, without needless copies."""

from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from .._utils.errors import InputError
from .graphs import square_matrix
from .space import MAX_NODES

Matrix: TypeAlias = np.ndarray | sparse.csr_array
_SIDE = 256


def symmetric(matrix: Any, name: str) -> Matrix:
    """A NumPy, JAX, SciPy or networkx input as a finite symmetric NumPy or CSR matrix."""
    is_sparse = sparse.issparse(matrix) or hasattr(matrix, "is_multigraph")
    found = square_matrix(matrix) if is_sparse else np.asarray(matrix)
    if found.dtype.kind not in "biuf":
        raise InputError(f"{name} must be a matrix of real numbers")
    if found.ndim != 2 or found.shape[0] != found.shape[1] or not 2 <= found.shape[0] <= MAX_NODES:
        raise InputError(f"{name} must be square, with 2 to {MAX_NODES} rows, not {found.shape}")
    largest = max(float(found.max()), -float(found.min()))
    if not np.isfinite(largest):
        raise InputError(f"{name} holds NaN or infinite entries")
    if _asymmetry(found) > 1e-12 * largest:
        raise InputError(f"{name} must be symmetric")
    return found


def edge_weights(adjacency: Any) -> Matrix:
    """An adjacency matrix, as booleans if it can be, or a matrix of edge probabilities."""
    found = symmetric(adjacency, "the adjacency matrix")
    if found.dtype != bool and not 0 <= found.min() <= found.max() <= 1:
        raise InputError("the adjacency matrix must hold 0 and 1, or probabilities between them")
    if len(loops := np.flatnonzero(found.diagonal())):
        raise InputError(f"the adjacency matrix must have a zero diagonal: see node {loops[0]}")
    if found.dtype == bool:
        return found
    edges = found.astype(bool)
    return edges if edges.sum() == (found == 1).sum() else found


def dense(block: Any) -> np.ndarray:
    return block.toarray() if sparse.issparse(block) else block


def _asymmetry(matrix: Any) -> float:
    if sparse.issparse(matrix):
        return float(abs(matrix.astype(float) - matrix.T.astype(float)).max())
    worst = 0.0
    # In blocks: a whole transpose is a second copy, and misses the cache.
    for row in range(0, len(matrix), _SIDE):
        for column in range(row, len(matrix), _SIDE):
            above = matrix[row : row + _SIDE, column : column + _SIDE]
            below = matrix[column : column + _SIDE, row : row + _SIDE].T.copy()
            if not np.array_equal(above, below):
                worst = max(worst, np.abs(above.astype(float) - below).max())
    return worst
