"""Sparse graphs from exchangeable point processes. Their size is a time s, not a vertex count."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ..._utils.arguments import check_positive, generator
from ..._utils.errors import InputError
from ...models.graphs import graph_from_edges
from .graphon import Kernel, evaluate_kernel
from .law import SparseSample

_ROWS_AT_ONCE = 256
_MAX_PAIRED_POINTS = 10**5
_MAX_POINTS = 10**8
_POOLED_BELOW = 1e-3
"""A point whose expected degree is about this small hardly ever has two edges."""


def exponential_kernel(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.exp(-x) * np.exp(-y)


class Graphex:
    """Poisson points x_i of rate s, joined with probability w(x_i, x_j); isolated ones deleted.

    Parameters
    ----------
    w : callable
        A symmetric function that broadcasts over NumPy arrays. The default, exp(−x − y), gives
        s²/2 edges on average, of which its cutoff of 15 loses a share of 6e-7.
    cutoff : float, optional
        ``w`` is taken to be zero beyond it. Your own ``w`` must come with one.
    """

    def __init__(self, w: Kernel = exponential_kernel, cutoff: float | None = None) -> None:
        if cutoff is None and w is not exponential_kernel:
            raise InputError("give a cutoff: the value of x beyond which w(x, y) is negligible")
        self.w, self.cutoff = w, 15.0 if cutoff is None else cutoff
        check_positive("cutoff", self.cutoff)

    def sample(self, size: float, *, seed: int) -> SparseSample:
        """One graph at the time s = ``size``."""
        check_positive("size", size, most=_MAX_PAIRED_POINTS / self.cutoff)
        rng = generator(seed)
        points = rng.uniform(0, self.cutoff, rng.poisson(size * self.cutoff))
        # Only one triangle is evaluated below, so symmetry is checked on a corner.
        evaluate_kernel(self.w, points[:32], points[:32], symmetric=True)
        edges = [np.empty((0, 2), int)]
        for start in range(0, len(points), _ROWS_AT_ONCE):
            rows = points[start : start + _ROWS_AT_ONCE]
            probabilities = evaluate_kernel(self.w, rows, points[start:], symmetric=False)
            pairs = start + np.argwhere(rng.random(probabilities.shape) < probabilities)
            edges.append(pairs[pairs[:, 0] < pairs[:, 1]])
        return _without_isolated(np.concatenate(edges), points)


@dataclass(frozen=True)
class CaronFox:
    """The graphex of Caron and Fox (2017): i and j join with probability 1 − exp(−2·w_i·w_j).

    The sociabilities w are Poisson with intensity s·w^(−1−σ)·exp(−τw)/Γ(1 − σ). Those below
    0.001/(1 + total sociability) are pooled: each edge that meets the pool gets a new vertex,
    whose latent value is reported as 0. The time taken grows with the points, not their square.

    Parameters
    ----------
    sigma : float
        σ, between 0 and 1. The larger it is, the sparser the graph.
    tau : float
        τ, which cuts off the largest sociabilities.
    """

    sigma: float = 0.5
    tau: float = 1.0

    def __post_init__(self) -> None:
        if not 0 < self.sigma < 1:
            raise InputError(f"sigma must lie strictly between 0 and 1, not {self.sigma}")
        check_positive("tau", self.tau)

    def sample(self, size: float, *, seed: int) -> SparseSample:
        """One graph at the time s = ``size``."""
        check_positive("size", size)
        sigma, tau = self.sigma, self.tau
        mean_total = size * tau ** (sigma - 1)
        smallest = _POOLED_BELOW / (1 + mean_total)
        proposals = size * smallest**-sigma / (sigma * special.gamma(1 - sigma))
        if max(proposals, mean_total**2) > _MAX_POINTS:
            raise InputError(f"size {size} needs over {_MAX_POINTS:,} points or edges under {self}")
        rng = generator(seed)
        # The intensity without exp(−τw) is a Pareto law's; thinning puts that factor back.
        log_weights = np.log(smallest) + rng.exponential(1 / sigma, rng.poisson(proposals))
        weights = np.exp(
            log_weights[log_weights < np.log(rng.exponential(1 / tau, log_weights.size))]
        )
        shares = np.r_[weights, mean_total * special.gammainc(1 - sigma, tau * smallest)]
        ends = rng.choice(len(shares), (rng.poisson(shares.sum() ** 2), 2), p=shares / shares.sum())
        pooled = ends == len(weights)
        ends[pooled] += np.arange(pooled.sum())
        return _without_isolated(
            ends[ends[:, 0] != ends[:, 1]], np.r_[weights, np.zeros(pooled.sum())]
        )


def _without_isolated(edges: np.ndarray, latents: np.ndarray) -> SparseSample:
    kept, renumbered = np.unique(edges, return_inverse=True)
    return SparseSample(graph_from_edges(renumbered.reshape(-1, 2), len(kept)), latents[kept])
