"""Adjacency spectral embedding (ASE), as an estimator of edge probabilities.

Sussman, Tang, Fishkind and Priebe, "A consistent adjacency spectral embedding for stochastic
blockmodel graphs", JASA 107 (2012). The rank is chosen as in Zhu and Ghodsi, "Automatic
dimensionality selection from the scree plot via the use of profile likelihood", CSDA 51 (2006).
"""

import math
from typing import Any

import numpy as np
from scipy import sparse

from ..._utils.arguments import check_count
from ...models.graphs import simple_graph
from .eigenpairs import LowRankEstimate, LowRankProbabilities, leading_eigenpairs, probability_floor


def ase(
    adjacency: Any,
    space: Any = None,
    *,
    seed: int = 0,
    rank: int | None = None,
    floor: float | None = None,
) -> LowRankEstimate:
    """Edge probabilities as inner products of the embedded nodes.

    The diagonal is first filled with each node's degree over n − 1. A negative eigenvalue keeps its
    sign, so the inner product may be indefinite.

    Parameters
    ----------
    adjacency : array_like or sparse matrix
        A simple graph.
    space, seed
        Not used; every estimator is given them.
    rank : int, optional
        The embedding's dimension. By default the second elbow among the ⌈log₂ n⌉ leading singular
        values: the first usually parts the mean degree from the rest.
    floor : float, optional
        Estimates are clipped to [floor, 1 − floor], so that their divergence is finite. By
        default 1/n.

    Returns
    -------
    LowRankEstimate
        The probabilities and their rank.
    """
    matrix = simple_graph(adjacency).astype(float)
    n = matrix.shape[0]
    check_count("n", n, least=2)
    floor = probability_floor(floor, n)
    if rank is not None:
        check_count("rank", rank, most=n)
    matrix = matrix + sparse.diags_array(matrix.sum(axis=1) / (n - 1))
    count = rank or math.ceil(math.log2(n))
    values, vectors = leading_eigenpairs(matrix, count)
    if rank is None:
        singular_values = np.abs(values[:count])
        rank = elbow(singular_values)
        rank += elbow(singular_values[rank:])
    return LowRankEstimate(LowRankProbabilities(values[:rank], vectors[:, :rank], floor), rank)


def elbow(values: np.ndarray) -> int:
    """How many of these falling values lie before the elbow of their scree plot.

    The two groups are normal with one variance, so the likeliest split has the least squares.
    """
    if len(values) < 2:
        return len(values)
    squares = [
        sum(len(group) * group.var() for group in np.split(values, [size]))
        for size in range(1, len(values))
    ]
    return 1 + int(np.argmin(squares))
