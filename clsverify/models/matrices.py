"""Checked adjacency matrices and residuals, dense or sparse, without needless copies."""

from typing import Any

import numpy as np
from scipy import sparse

from .._utils.errors import InputError
from .graphs import Matrix, symmetric_matrix

MAX_NODES = 65_536
"""Of anything that takes time or memory for every dyad."""
MAX_SPARSE_NODES = 2_000_000


def symmetric(matrix: Any, name: str) -> Matrix:
    """A finite symmetric NumPy or CSR matrix, of a size that the library takes."""
    found = symmetric_matrix(matrix, name)
    limit = MAX_SPARSE_NODES if sparse.issparse(found) else MAX_NODES
    if not 2 <= found.shape[0] <= limit:
        raise InputError(f"{name} must be square, with 2 to {limit} rows, not {found.shape}")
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


def dyad_count(n: int, missing: Matrix | None = None, sides: np.ndarray | None = None) -> int:
    """The number of observed dyads: pairs across the ``sides``, if given, that are not missing."""
    first_side = 0 if sides is None else int(sides.sum())
    pairs = n * (n - 1) // 2 if sides is None else first_side * (n - first_side)
    return pairs if missing is None else pairs - int(missing.sum()) // 2
