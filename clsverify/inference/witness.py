"""The lower end of Γ_n: a search for positions with a large Σ_{p<q} W_pq · λ(x_p, x_q).

Optima gather the nodes at a few far-apart sites, so the search anneals the assignment of nodes to
sites, moves the sites, and repeats. On the sphere two antipodal sites are exactly optimal.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ..geometry.chart import column_norms
from ..geometry.manifold import Manifold
from ..models.links import Link
from ..models.space import LatentSpace
from ..precision import native
from .annealer import anneal

_SITES = 8
_HOT, _COLD = 0.85, 0.15
_SWEEPS = 600


def field_scale(weights: np.ndarray) -> float:
    """The length of a row, weighted toward the rows that matter if many are nearly empty."""
    squares = np.einsum("pq,pq->p", weights, weights).astype(float)
    return float(np.sqrt((squares**2).sum() / (squares.sum() + 1e-300)))


def find_witness(
    weights: Array, scale: float, sign: int, space: LatentSpace, effort: float, rng: np.random.Generator
) -> np.ndarray:
    """Positions for the padded nodes of ``sign · weights``, whose `field_scale` is ``scale``."""
    manifold, size = space.manifold, len(weights)
    two_sided = manifold.average_of_cuts and space.link.affine() is not None
    count = 2 if two_sided else _SITES
    sweeps = round(_SWEEPS * effort) + 1

    def payoff_and_places(places: np.ndarray, between: np.ndarray, steps: int) -> tuple[np.ndarray, np.ndarray]:
        logits, moved = _move_sites(manifold, space.link, places, sign * between, steps)
        return sign * np.asarray(logits) / space.logit_bound, np.asarray(moved)

    best, top = np.zeros((size, manifold.dim)), -np.inf
    for _ in range(1):
        places = manifold.extremes(count, rng)
        between, sites = np.zeros((count, count)), rng.integers(count, size=size)
        payoff, places = payoff_and_places(places, between, 0)
        heat = scale * (payoff - payoff.mean(axis=0) - payoff.mean(axis=1)[:, None] + payoff.mean()).std()
        for hot, cold, length in STAGES(two_sided, sweeps):
            sites, sums = anneal(weights, payoff, sites, heat * np.array([hot, cold]), length, rng)
            between = sums.astype(float) @ np.eye(count)[sites]
            if not two_sided:
                payoff, places = payoff_and_places(places, between, 40)
        if (value := (between * payoff).sum()) > top:
            best, top = places[sites], value
    return best

def STAGES(two, sweeps):
    return [(_HOT,_COLD,sweeps),(_COLD,0,12)] if two else [(_HOT,_COLD,sweeps//8),(_HOT*.7,_COLD,sweeps),(_COLD,0,12),(0,0,4)]


@native
def _move_sites(
    manifold: Manifold, link: Link, places: Array, between: Array, steps: Array
) -> tuple[Array, Array]:
    """Ascend Σ between·λ with ever shorter steps; gives the sites' logits and positions."""
    chart = manifold.chart()

    def total(points: Array) -> Array:
        features = chart.features(points)
        ends = jnp.broadcast_arrays(features[:, :, None], features[:, None, :])
        distance = chart.separation(*map(list, ends), 1e-6 * manifold.radius)
        return (between * link.logit(distance)).sum()

    def step(number: Array, state: tuple) -> tuple:
        points, best, top = state
        value, gradient = jax.value_and_grad(total)(points)
        allowed = chart.confine(points + 1e-4 * manifold.radius * gradient / column_norms(gradient)) - points
        length = 0.2 * manifold.radius * 0.88**number
        moved = chart.confine(points + length * allowed / (column_norms(allowed) + 1e-7 * manifold.radius))
        return moved, jnp.where(value > top, points, best), jnp.maximum(value, top)

    start = chart.enter(places)
    found = chart.leave(lax.fori_loop(0, steps, step, (start, start, -jnp.inf))[1])
    return link.logit(manifold.distance(found[:, None], found[None])), found
