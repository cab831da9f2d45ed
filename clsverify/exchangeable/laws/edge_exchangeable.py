"""Multigraphs whose edges, not vertices, are exchangeable. Their size is the number of edges."""

from typing import Any

import numpy as np
from scipy import sparse

from ..._utils.arguments import check_count, check_positive, generator
from ..._utils.errors import InputError
from ...models.graphs import graph_from_edges, square_matrix
from .law import MAX_ENTRIES, SparseSample


class EdgeExchangeable:
    """A multigraph whose edges are drawn independently from a law ν on pairs. It has no loops.

    Parameters
    ----------
    weights : array_like or sparse matrix
        A symmetric matrix, to which ν is proportional.
    concentration : float, optional
        With a value c, each graph first draws its own ν from Dirichlet(c·ν): a Pólya urn.

    Attributes
    ----------
    pairs : numpy.ndarray
        The (m, 2) possible edges.
    frequencies : numpy.ndarray
        Their ν.
    """

    def __init__(self, weights: Any, concentration: float | None = None) -> None:
        matrix = square_matrix(weights).astype(float)
        upper = sparse.triu(matrix, k=1, format="coo")
        if not upper.nnz or matrix.min() < 0 or abs(matrix - matrix.T).max() > 1e-9 * matrix.max():
            raise InputError("weights must be symmetric, not negative, and positive for some pair")
        if concentration is not None:
            check_positive("concentration", concentration)
        self.n = matrix.shape[0]
        self.pairs = np.column_stack(upper.coords)
        self.frequencies = upper.data / upper.data.sum()
        self.concentration = concentration

    @classmethod
    def power_law(
        cls, n: int = 200, exponent: float = 1.2, concentration: float | None = None
    ) -> "EdgeExchangeable":
        """ν_ij ∝ (i·j)^(−exponent) on ``n`` vertices."""
        check_count("n", n, least=2, most=10_000)
        popularity = np.arange(1.0, n + 1) ** -exponent
        return cls(np.outer(popularity, popularity), concentration)

    def sequences(self, edges: int, *, count: int, seed: int) -> np.ndarray:
        """``count`` independent sequences of ``edges`` edges, in order, as indices of ``pairs``."""
        check_count("edges", edges)
        check_count("count", count, most=MAX_ENTRIES // edges)
        rng = generator(seed)
        drawn = rng.choice(len(self.pairs), (count, edges), p=self.frequencies)
        if self.concentration is not None:
            for step in range(1, edges):
                earlier = (rng.random(count) * (step + self.concentration)).astype(int)
                drawn[:, step] = drawn[np.arange(count), np.minimum(earlier, step)]
        return drawn

    def sample(self, edges: int, *, seed: int) -> SparseSample:
        """Edge counts among the vertices met; ``latents`` are their rows of ``weights``."""
        ends = self.pairs[self.sequences(edges, count=1, seed=seed)[0]]
        met, renumbered = np.unique(ends, return_inverse=True)
        return SparseSample(graph_from_edges(renumbered.reshape(-1, 2), len(met), counts=True), met)
