"""Exact float64 distances, logits, likelihoods and divergences of given positions."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import ArrayLike
from scipy import special

from .._jax.fusion import native
from .._jax.tiles import SIDE, Tile, dyad_mean, padded, symmetric_matrix
from ..geometry.manifold import Manifold
from ..geometry.positions import as_positions
from .links import Link
from .matrices import Matrix, dense, edge_weights
from .space import LatentSpace


def distances(space: LatentSpace, positions: ArrayLike) -> np.ndarray:
    """The (n, n) geodesic distances."""
    x = as_positions(space.manifold, positions)
    return symmetric_matrix(len(x), lambda tile: _distances(space.manifold, *tile.ends(x)))


def logits(space: LatentSpace, positions: ArrayLike) -> np.ndarray:
    """The (n, n) logits λ of (4.1), with a zero diagonal."""
    x = as_positions(space.manifold, positions)
    return symmetric_matrix(len(x), lambda tile: tile_logits(space, x, tile))


def edge_probabilities(space: LatentSpace, positions: ArrayLike) -> np.ndarray:
    """The (n, n) edge probabilities P, with a zero diagonal."""
    x = as_positions(space.manifold, positions)
    return symmetric_matrix(len(x), lambda tile: _sigmoid(tile_logits(space, x, tile)))


def log_likelihood(space: LatentSpace, adjacency: Any, positions: ArrayLike) -> float:
    """ℓ(x) of (3.6): the mean over dyads of G·λ − softplus(λ).

    Given edge probabilities for ``adjacency``, it is the expected log-likelihood ℓ̄(x) of (3.7).
    """
    weights = edge_weights(adjacency)
    return mean_log_likelihood(
        space, weights, as_positions(space.manifold, positions, weights.shape[0])
    )


def mean_log_likelihood(
    space: LatentSpace, weights: Matrix, x: np.ndarray, missing: Matrix | None = None
) -> float:
    """`log_likelihood` of checked input; missing dyads add nothing to the sum."""

    def total(tile: Tile) -> Array:
        counted = tile.dyads()
        if missing is not None:
            counted = counted & ~padded(dense(missing[tuple(tile)]), (SIDE, SIDE))
        observed = padded(dense(weights[tuple(tile)]), (SIDE, SIDE))
        return _log_likelihood(space.manifold, space.link, *tile.ends(x), observed, counted)

    return float(dyad_mean(len(x), total))


def kl_divergence(space: LatentSpace, true_positions: ArrayLike, positions: ArrayLike) -> float:
    """D(x) of (4.3): the mean over dyads of KL(Bernoulli(true) ‖ Bernoulli(fitted))."""
    truth = as_positions(space.manifold, true_positions)
    x = as_positions(space.manifold, positions, len(truth))

    def total(tile: Tile) -> Array:
        return _divergence(*(tile_logits(space, each, tile) for each in (truth, x)), tile.dyads())

    return max(0.0, float(dyad_mean(len(x), total)))


def kl_null(space: LatentSpace, true_positions: ArrayLike) -> float:
    """The divergence of the best constant edge probability, which is the mean of P."""
    x = as_positions(space.manifold, true_positions)
    present, absent, entropy = dyad_mean(
        len(x), lambda tile: _moments(tile_logits(space, x, tile), tile.dyads())
    )
    rarer = min(present, absent)
    return max(0.0, float(special.entr(rarer) - (1 - rarer) * np.log1p(-rarer) - entropy))


def tile_logits(space: LatentSpace, positions: np.ndarray, tile: Tile) -> Array:
    return _logits(space.manifold, space.link, *tile.ends(positions))


@native
def _distances(manifold: Manifold, x: Array, y: Array) -> Array:
    return manifold.distance(x, y)


@native
def _logits(manifold: Manifold, link: Link, x: Array, y: Array) -> Array:
    return link.logit(manifold.distance(x, y))


_sigmoid = native(jax.nn.sigmoid)


def _cross_entropy(logit: Array, present: Array, absent: Array) -> Array:
    """−(present·ln w + absent·ln(1 − w)) as a sum of terms ≥ 0, right for infinite logits too."""
    wrong = jnp.where(logit > 0, absent, present)
    size = jnp.abs(logit)
    return jnp.where(wrong > 0, wrong * size, 0) + jnp.log1p(jnp.exp(-size))


@native
def _log_likelihood(
    manifold: Manifold, link: Link, x: Array, y: Array, observed: Array, counted: Array
) -> Array:
    logit, present = link.logit(manifold.distance(x, y)), observed.astype(float)
    wrong = jnp.where(counted, jnp.where(logit > 0, 1 - present, present), 0)
    linear = jnp.where(wrong > 0, wrong * jnp.abs(logit), 0)
    tails = jnp.where(counted, jnp.exp(-jnp.abs(logit)), 0)
    # ln(1 + a) + ln(1 + b) = ln(1 + (a + b + ab)), which spares nearly all the logarithms.
    while len(tails) > 1:
        (a, b), linear = jnp.split(tails, 2), jnp.add(*jnp.split(linear, 2))
        tails = a + b + a * b
    return -(linear + jnp.log1p(tails)).sum()


@native
def _divergence(true: Array, logit: Array, counted: Array) -> Array:
    chances = jax.nn.sigmoid(true), jax.nn.sigmoid(-true)
    excess = _cross_entropy(logit, *chances) - _cross_entropy(true, *chances)
    return jnp.where(counted, excess, 0).sum()


@native
def _moments(logit: Array, counted: Array) -> Array:
    chances = jax.nn.sigmoid(logit), jax.nn.sigmoid(-logit)
    terms = (*chances, _cross_entropy(logit, *chances))
    return jnp.stack([jnp.where(counted, term, 0).sum() for term in terms])
