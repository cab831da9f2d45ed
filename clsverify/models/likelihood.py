"""Float64 distances, logits, likelihoods and divergences of given positions.

All are exact, except the likelihoods and divergences of a sparse model with more than
`EXACT_UP_TO` nodes. Those sum the far dyads from a sample, to within `STANDARD_ERROR`.
"""

import dataclasses
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import ArrayLike
from scipy import sparse, special

from .._jax.fusion import native
from .._jax.tiles import SIDE, Tile, dyad_mean, padded, symmetric_matrix
from .._utils.arguments import check_count
from ..geometry.manifold import Manifold
from ..geometry.positions import as_positions, compiled_distance
from .graphs import Matrix
from .links import Link
from .matrices import MAX_NODES, dense, dyad_count, edge_weights
from .pairs import logits_between, logits_of_tile, rough_edge_count
from .simulate import MAX_EDGES
from .space import LatentSpace
from .sparse_sums import Term, sampled_sums

EXACT_UP_TO = 8192
STANDARD_ERROR = 1.4e-4
"""In nats a node, for one sum. A divergence adds two, and five of its errors are below 0.001."""
_SPARSE_BELOW = 0.005
"""The share of dyads that are edges, below which a sample is quicker than the exact sum."""
_FIRST_OVERSAMPLING = 30.0
_PAIRS_AT_ONCE = 2**20


def distances(space: LatentSpace, positions: ArrayLike) -> np.ndarray:
    """The geodesic distances between all nodes.

    Parameters
    ----------
    space : LatentSpace
    positions : (n, dim) array

    Returns
    -------
    ndarray
        (n, n) and symmetric.
    """
    x = _few_positions(space, positions)
    return symmetric_matrix(len(x), lambda tile: compiled_distance(space.manifold, *tile.ends(x)))


def logits(space: LatentSpace, positions: ArrayLike) -> np.ndarray:
    """The logits λ of (4.1) between all nodes.

    Parameters
    ----------
    space : LatentSpace
    positions : (n, dim) array

    Returns
    -------
    ndarray
        (n, n) and symmetric, with a zero diagonal.
    """
    x = _few_positions(space, positions)
    return symmetric_matrix(len(x), lambda tile: tile_logits(space, x, tile))


def edge_probabilities(space: LatentSpace, positions: ArrayLike) -> np.ndarray:
    """The edge probabilities P between all nodes.

    Parameters
    ----------
    space : LatentSpace
    positions : (n, dim) array

    Returns
    -------
    ndarray
        (n, n) and symmetric, with a zero diagonal.
    """
    x = _few_positions(space, positions)
    return symmetric_matrix(len(x), lambda tile: _sigmoid(tile_logits(space, x, tile)))


def log_likelihood(space: LatentSpace, adjacency: Any, positions: ArrayLike) -> float:
    """ℓ(x) of (3.6): the mean over dyads of G·λ − softplus(λ).

    Parameters
    ----------
    space : LatentSpace
    adjacency : matrix or networkx graph
        A simple graph. Given edge probabilities instead, the result is the expected
        log-likelihood ℓ̄(x) of (3.7).
    positions : (n, dim) array

    Returns
    -------
    float
        In nats per dyad. It is exact, except for a sparse matrix of more than 8192 nodes, where
        the total over dyads is within 0.001 nats a node.

    Examples
    --------
    >>> import clsverify as cv
    >>> space = cv.LatentSpace(cv.Euclidean(dim=1, radius=2.0), cv.Logistic(1.0, 0.5))
    >>> round(cv.log_likelihood(space, [[0, 1], [1, 0]], [[0.0], [1.0]]), 4)  # ln(1/2)
    -0.6931
    """
    weights = edge_weights(adjacency)
    x = as_positions(space.manifold, positions, weights.shape[0])
    return mean_log_likelihood(space, weights, x)


def mean_log_likelihood(
    space: LatentSpace,
    weights: Matrix,
    x: np.ndarray,
    missing: Matrix | None = None,
    sides: np.ndarray | None = None,
) -> float:
    """`log_likelihood` of checked input: the mean over the dyads that were observed."""
    observed = dyad_count(len(x), missing, sides)
    if sparse.issparse(weights) and _is_sampled(space, x):
        total = -_sampled(space, [x], _softplus, sides)[0]
        if missing is not None:
            missing = sparse.csr_array(missing)
            weights = weights - weights * missing if weights.dtype != bool else weights > missing
            total += _over_entries(space, x, missing, lambda logit: np.logaddexp(0, logit))
        return float(total + _over_entries(space, x, weights, lambda logit: logit)) / observed

    def of_tile(tile: Tile) -> Array:
        counted = _counted(tile, sides)
        if missing is not None:
            counted = counted & ~padded(dense(missing[tuple(tile)]), (SIDE, SIDE))
        edges = padded(dense(weights[tuple(tile)]), (SIDE, SIDE))
        return _log_likelihood(space.manifold, space.link, *tile.ends(x), edges, counted)

    return float(dyad_mean(len(x), of_tile) * (dyad_count(len(x)) / observed))


def kl_divergence(
    space: LatentSpace,
    true_positions: ArrayLike,
    positions: ArrayLike,
    *,
    link: Link | None = None,
    sides: np.ndarray | None = None,
) -> float:
    """D(x) of (4.3): the mean over dyads of KL(Bernoulli(true) ‖ Bernoulli(fitted)).

    Parameters
    ----------
    space : LatentSpace
    true_positions, positions : (n, dim) arrays
    link : Link, optional
        The link that goes with ``positions``, if it is not the space's.
    sides : (n,) booleans, optional
        The two modes of a two-mode network. Only pairs across them are dyads.

    Returns
    -------
    float
        In nats per dyad. It is exact, except in a sparse model of more than 8192 nodes, where
        the total over dyads is within 0.001 nats a node.

    Examples
    --------
    >>> import clsverify as cv
    >>> space = cv.LatentSpace.standard("sphere", n=50)
    >>> x = cv.sample_positions(space, n=50)
    >>> cv.kl_divergence(space, x, cv.random_isometry(space, x)) < 1e-12
    True
    """
    truth = as_positions(space.manifold, true_positions)
    x = as_positions(space.manifold, positions, len(truth))
    fitted = space if link is None else dataclasses.replace(space, link=link)
    dyads = dyad_count(len(x), sides=sides)
    if _is_sampled(space, truth) and _is_sampled(fitted, x):
        # Each part is small wherever one of the two layouts makes an edge unlikely.
        total = _sampled(space, [truth, x], _divergence_less_softplus, sides, fitted.link)[0]
        return max(0.0, float(total + _sampled(fitted, [x], _softplus, sides)[0]) / dyads)

    def of_tile(tile: Tile) -> Array:
        true, logit = tile_logits(space, truth, tile), tile_logits(fitted, x, tile)
        return _divergence(true, logit, _counted(tile, sides))

    return max(0.0, float(dyad_mean(len(x), of_tile) * (dyad_count(len(x)) / dyads)))


def kl_null(
    space: LatentSpace, true_positions: ArrayLike, *, sides: np.ndarray | None = None
) -> float:
    """The divergence of the best constant edge probability, which is the mean of P.

    Parameters
    ----------
    space : LatentSpace
    true_positions : (n, dim) array
    sides : (n,) booleans, optional
        The two modes of a two-mode network. Only pairs across them are dyads.

    Returns
    -------
    float
        In nats per dyad, as exact as `kl_divergence`.
    """
    x = as_positions(space.manifold, true_positions)
    dyads = dyad_count(len(x), sides=sides)
    if _is_sampled(space, x):
        # An error in the number of edges counts about −ln P times, but cancels in part against the
        # entropy's. So the result is summed as one term, about a rough mean of P.
        rough = max(rough_edge_count(space.manifold, space.link, x), len(x)) / dyad_count(len(x))
        slope = np.array(-special.logit(rough))
        excess = _sampled(space, [x], _null_terms, sides, constants=(slope,))
        present = excess[1] / dyads
        curved = special.entr(present) + special.entr(1 - present) - slope * present
        return max(0.0, float(excess[0] / dyads + curved))
    present, absent, entropy = (dyad_count(len(x)) / dyads) * dyad_mean(
        len(x), lambda tile: _moments(tile_logits(space, x, tile), _counted(tile, sides))
    )
    rarer = min(present, absent)
    return max(0.0, float(special.entr(rarer) - (1 - rarer) * np.log1p(-rarer) - entropy))


def tile_logits(space: LatentSpace, positions: np.ndarray, tile: Tile) -> Array:
    return logits_of_tile(space.manifold, space.link, positions, tile)


def _few_positions(space: LatentSpace, positions: ArrayLike) -> np.ndarray:
    x = as_positions(space.manifold, positions)
    check_count("for an n×n matrix, n", len(x), 2, MAX_NODES)
    return x


def _counted(tile: Tile, sides: np.ndarray | None) -> np.ndarray:
    """Which entries of a padded tile are dyads."""
    if sides is None:
        return tile.dyads()
    across = sides[tile.rows, None] != sides[tile.columns]
    return tile.dyads() & padded(across, (SIDE, SIDE))


def _is_sampled(space: LatentSpace, x: np.ndarray) -> bool:
    if len(x) <= EXACT_UP_TO:
        return False
    if space.manifold.chart().has_boxes and np.isfinite(space.logit_bound):
        edges = rough_edge_count(space.manifold, space.link, x)
        is_affordable = len(x) > MAX_NODES and edges <= 2 * MAX_EDGES
        if is_affordable or edges < _SPARSE_BELOW * dyad_count(len(x)):
            return True
    check_count("unless the model is sparse, on a bundled manifold, n", len(x), 2, MAX_NODES)
    return False


def _sampled(
    space: LatentSpace,
    layouts: list[np.ndarray],
    term: Term,
    sides: np.ndarray | None,
    second_link: Link | None = None,
    constants: tuple[np.ndarray, ...] = (),
) -> np.ndarray:
    return sampled_sums(
        space.manifold,
        [space.link] if second_link is None else [space.link, second_link],
        layouts,
        term,
        standard_error=STANDARD_ERROR * len(layouts[0]),
        oversampling=_FIRST_OVERSAMPLING,
        sides=sides,
        constants=constants,
    )


def _over_entries(
    space: LatentSpace, x: np.ndarray, matrix: Matrix, term: Callable[[np.ndarray], np.ndarray]
) -> float:
    """The sum over dyads of a sparse symmetric ``matrix`` times a function of the logit."""
    upper, total = sparse.triu(matrix, format="coo"), 0.0
    for start in range(0, upper.nnz, _PAIRS_AT_ONCE):
        part = slice(start, start + _PAIRS_AT_ONCE)
        logit = logits_between(space.manifold, space.link, x[upper.row[part]], x[upper.col[part]])
        total += float(upper.data[part] @ term(logit))
    return total


def _softplus(logit: Array) -> tuple[Array]:
    return (jax.nn.softplus(logit),)


def _divergence_less_softplus(true: Array, logit: Array) -> tuple[Array]:
    return (jax.nn.sigmoid(true) * (true - logit) - jax.nn.softplus(true),)


def _null_terms(logit: Array, slope: Array) -> tuple[Array, Array]:
    """slope·P less the entropy, and P."""
    chance = jax.nn.sigmoid(logit)
    return slope * chance - _cross_entropy(logit, chance, 1 - chance), chance


@native
def _sigmoid(logit: Array) -> Array:
    return jax.nn.sigmoid(logit)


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
