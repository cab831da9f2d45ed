"""Universal singular value thresholding (USVT).

Chatterjee, "Matrix estimation by universal singular value thresholding", Annals of Statistics 43
(2015).
"""

from typing import Any

import numpy as np
from scipy import sparse

from ..._utils.arguments import check_positive
from ...models.graphs import simple_graph
from .eigenpairs import LowRankEstimate, LowRankProbabilities, leading_eigenpairs, probability_floor

_THRESHOLD_FACTOR = 2.01
"""Chatterjee's 2 + η: edge noise gives singular values up to twice the root of a row's variance."""
_FIRST_RANK = 4


def usvt(
    adjacency: Any,
    space: Any = None,
    *,
    seed: int = 0,
    threshold: float | None = None,
    floor: float | None = None,
) -> LowRankEstimate:
    """Edge probabilities from the eigenpairs that stand out of the noise.

    Parameters
    ----------
    adjacency : array_like or sparse matrix
        A simple graph.
    space, seed
        Not used; every estimator is given them.
    threshold : float, optional
        See `thresholded_eigenpairs`.
    floor : float, optional
        Estimates are clipped to [floor, 1 − floor], so that their divergence is finite. By
        default 1/n.

    Returns
    -------
    LowRankEstimate
        The probabilities and their rank.
    """
    graph = simple_graph(adjacency)
    floor = probability_floor(floor, graph.shape[0])
    values, vectors, offset = thresholded_eigenpairs(graph, threshold)
    return LowRankEstimate(LowRankProbabilities(values, vectors, floor, offset), len(values))


def thresholded_eigenpairs(
    graph: sparse.csr_array, threshold: float | None
) -> tuple[np.ndarray, np.ndarray, float]:
    """The eigenpairs larger in magnitude than ``threshold``; and a constant to add to their sum.

    The constant restores the observed number of edges. The default threshold is
    2.01·√max d(1 − d/n) over the degrees d, just above the largest singular value that edge noise
    gives. Unlike Chatterjee's 2.01·√n, which it never exceeds, it adapts to sparse graphs.
    """
    matrix = graph.astype(float)
    n, degrees = matrix.shape[0], matrix.sum(axis=1)
    if threshold is None:
        threshold = _THRESHOLD_FACTOR * np.sqrt(max((degrees * (1 - degrees / n)).max(), 1))
    check_positive("threshold", threshold)
    rank = _FIRST_RANK
    while True:
        values, vectors = leading_eigenpairs(matrix, rank)
        kept = np.abs(values) > threshold
        if not kept.all() or len(values) == n:
            break
        rank *= 2
    values, vectors = values[kept], vectors[:, kept]
    explained = values @ (vectors.sum(axis=0) ** 2 - 1)
    return values, vectors, (matrix.nnz - explained) / max(n * (n - 1), 1)
