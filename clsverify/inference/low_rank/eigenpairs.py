"""A graph's leading eigenpairs, and the matrix of edge probabilities that they make."""

import dataclasses
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import linalg

from ..._utils.arguments import check_positive

_MAX_DENSE_NODES = 300
"""Up to this size a full decomposition is faster than Lanczos' method."""
_MAX_LANCZOS_SHARE = 0.125
"""So it is for more than this share of the eigenpairs."""
_BLAS_DENSITY = 0.1
"""Above this share of nonzero entries, dense products are faster and take no more memory."""
_TOLERANCE = 1e-4
"""Relative, of an eigenvalue: far below the noise of a random graph's."""


def leading_eigenpairs(matrix: sparse.csr_array, rank: int) -> tuple[np.ndarray, np.ndarray]:
    """At least ``rank`` eigenvalues and (n, ·) eigenvectors, the largest in magnitude first."""
    n = matrix.shape[0]
    if not matrix.nnz:
        return np.zeros(rank), np.zeros((n, rank))
    if n <= _MAX_DENSE_NODES or rank > _MAX_LANCZOS_SHARE * n:
        values, vectors = np.linalg.eigh(matrix.toarray())
    else:
        operator = matrix.toarray() if matrix.nnz > _BLAS_DENSITY * n**2 else matrix
        start = np.random.default_rng(0).standard_normal(n)
        values, vectors = linalg.eigsh(operator, rank, v0=start, tol=_TOLERANCE)
    order = np.argsort(-np.abs(values))
    return values[order], vectors[:, order]


@dataclasses.dataclass(frozen=True, eq=False)
class LowRankProbabilities:
    """offset + V·diag(values)·Vᵀ, clipped to [floor, 1 − floor], with a zero diagonal.

    A block is computed when it is asked for, as ``matrix[a:b, c:d]``; ``numpy.asarray`` gives all.
    """

    values: np.ndarray
    vectors: np.ndarray
    floor: float
    offset: float = 0.0

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.vectors), len(self.vectors)

    def __getitem__(self, block: tuple[slice, slice]) -> np.ndarray:
        rows, columns = block
        matrix = self.offset + (self.vectors[rows] * self.values) @ self.vectors[columns].T
        matrix.clip(self.floor, 1 - self.floor, out=matrix)
        first, second = (np.arange(*part.indices(len(self.vectors))) for part in block)
        matrix[first[:, None] == second] = 0
        return matrix

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self[:, :], dtype)


class LowRankEstimate(NamedTuple):
    """What `usvt` and `ase` return.

    Attributes
    ----------
    probabilities : LowRankProbabilities
        The (n, n) estimated edge probabilities, computed block by block.
    rank : int
        The number of eigenpairs kept.
    """

    probabilities: LowRankProbabilities
    rank: int


def probability_floor(floor: float | None, n: int) -> float:
    """How near to 0 and 1 an estimate may come. By default 1/n: one edge in a node's n dyads."""
    if floor is None:
        return 1 / max(n, 2)
    check_positive("floor", floor, most=0.5)
    return floor
