"""The likelihood and divergence of estimated edge probabilities, which need no positions."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import ArrayLike
from scipy import sparse

from .._jax.fusion import native
from .._jax.threads import single_blas_thread
from .._jax.tiles import SIDE, Tile, dyad_mean, padded
from .._utils.errors import InputError
from ..geometry.positions import as_positions
from ..models.likelihood import tile_logits
from ..models.matrices import dense, edge_weights
from ..models.space import LatentSpace

_MAX_ASYMMETRY = 1e-5
"""Leaves room for the rounding of a float32 matrix product."""


class Scores(NamedTuple):
    """What `score_probabilities` returns."""

    loglik: float
    kl: float


@single_blas_thread
def score_probabilities(
    space: LatentSpace, adjacency: Any, true_positions: ArrayLike, probabilities: Any
) -> Scores:
    """ℓ and D of estimated edge probabilities, as means over the dyads.

    Nothing is clipped: an estimate of exactly 0 or 1 where the truth is not makes D infinite.

    Parameters
    ----------
    space : LatentSpace
        The true model.
    adjacency : array_like or sparse matrix
        The graph.
    true_positions : array_like
        (n, dim) normal coordinates.
    probabilities : array_like
        A symmetric (n, n) matrix, whose diagonal is ignored. It need not be held in memory: an
        object with a ``shape`` and no ``len`` is asked for blocks, as ``probabilities[a:b, c:d]``.

    Returns
    -------
    loglik : float
        The log-likelihood of the graph.
    kl : float
        The mean of KL(Bernoulli(true) ‖ Bernoulli(estimate)).
    """
    graph = edge_weights(adjacency)
    n = graph.shape[0]
    truth = as_positions(space.manifold, true_positions, n)
    if sparse.issparse(probabilities):
        probabilities = sparse.csr_array(probabilities)
    elif hasattr(probabilities, "__len__"):
        # Lists and other libraries' arrays. A matrix that is computed in blocks has no length.
        probabilities = np.asarray(probabilities)
    if tuple(probabilities.shape) != (n, n):
        raise InputError(f"edge probabilities must have shape {(n, n)}, not {probabilities.shape}")

    def total(tile: Tile) -> Array:
        estimate = _checked_block(probabilities, tile)
        observed = padded(dense(graph[tile.rows, tile.columns]), (SIDE, SIDE))
        return _sums(tile_logits(space, truth, tile), observed, estimate, tile.dyads())

    loglik, kl = dyad_mean(n, total)
    return Scores(float(loglik), max(0.0, float(kl)))


def _checked_block(probabilities: Any, tile: Tile) -> np.ndarray:
    above, below = (
        np.array(dense(probabilities[block]), float)
        for block in ((tile.rows, tile.columns), (tile.columns, tile.rows))
    )
    if tile.rows == tile.columns:
        np.fill_diagonal(above, 0)
        np.fill_diagonal(below, 0)
    if not 0 <= above.min() <= above.max() <= 1:
        wrong = above[~((above >= 0) & (above <= 1))][0]
        raise InputError(f"edge probabilities must lie between 0 and 1, but one is {wrong:g}")
    if not np.abs(above - below.T).max() <= _MAX_ASYMMETRY:
        raise InputError("edge probabilities must be symmetric")
    return padded(above, (SIDE, SIDE))


@native
def _sums(true_logit: Array, observed: Array, estimate: Array, counted: Array) -> Array:
    def weighted(weight: Array, log: Array) -> Array:
        """Summed over the tile's dyads, with 0·ln 0 = 0."""
        return jnp.where(counted & (weight > 0), weight * log, 0).sum()

    present = observed.astype(float)
    log_edge, log_no_edge = jnp.log(estimate), jnp.log1p(-estimate)
    true_edge, true_no_edge = jax.nn.log_sigmoid(true_logit), jax.nn.log_sigmoid(-true_logit)
    loglik = weighted(present, log_edge) + weighted(1 - present, log_no_edge)
    kl = weighted(jnp.exp(true_edge), true_edge - log_edge)
    kl += weighted(jnp.exp(true_no_edge), true_no_edge - log_no_edge)
    return jnp.stack([loglik, kl])
