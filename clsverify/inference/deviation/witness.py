"""The lower end of Γ_n: a search for positions with a large Σ_{p<q} W_pq · λ(x_p, x_q).

Optima gather the nodes at a few far-apart sites, so the search anneals the assignment of nodes to
sites, moves the sites, and repeats. On the sphere two antipodal sites are exactly optimal.
"""

import math

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ..._jax.fusion import native
from ...geometry.chart import column_norms
from ...geometry.manifold import Manifold
from ...models.links import Link
from ...models.space import LatentSpace
from .annealer import Annealer

_SITES = 8
_HOT, _WARM, _COLD = 0.85, 0.6, 0.15


def find_witness(
    annealer: Annealer, sign: int, space: LatentSpace, effort: float, rng: np.random.Generator
) -> np.ndarray:
    """Positions, of the padded nodes, for the weights times ``sign``."""
    manifold, size = space.manifold, annealer.size
    is_cut = manifold.average_of_cuts and space.link.is_affine
    count = 2 if is_cut else _SITES
    # Small problems are best solved by many short runs. Sparse ones freeze defects in.
    sweeps = math.ceil(effort * min(700, 3 * size) * (8 if annealer.sparse and is_cut else 1))
    runs = min(32, (round((640 if is_cut else 200) ** 2 / size**2) or 1))
    runs = max(runs, 4 if annealer.sparse and size <= 2048 else 1)
    stages = [((_HOT, _COLD), sweeps), ((_COLD, 0.0), 20)]
    if not is_cut:
        stages = [((_HOT, _COLD), sweeps // 8 + 1), ((_WARM, _COLD), sweeps), *stages[1:]]

    def settle(
        places: np.ndarray, between: np.ndarray, steps: int
    ) -> tuple[np.ndarray, np.ndarray]:
        logits, moved = _move_sites(manifold, space.link, places, sign * between, steps)
        return sign * np.asarray(logits) / space.logit_bound, np.asarray(moved)

    def run() -> tuple[float, np.ndarray]:
        sites = rng.integers(count, size=size)
        payoff, places = settle(manifold.extremes(count, rng), np.zeros((count, count)), 0)
        for heats, length in stages:
            sites, between = annealer.cool(sites, payoff, heats, length, rng)
            if not is_cut:
                payoff, places = settle(places, between, 40)
        return (between * payoff).sum(), places[sites]

    return max((run() for _ in range(runs)), key=lambda found: found[0])[1]


@native
def _move_sites(
    manifold: Manifold, link: Link, places: Array, between: Array, steps: Array
) -> tuple[Array, Array]:
    """Ascend Σ between·λ with ever shorter steps; gives the sites' logits and positions."""
    chart = manifold.chart()

    def total(points: Array) -> Array:
        features = chart.features(points)
        first, second = jnp.broadcast_arrays(features[:, :, None], features[:, None, :])
        distance = chart.separation(list(first), list(second), 1e-6 * manifold.radius)
        return (between * link.logit(distance)).sum()

    def step(number: Array, state: tuple) -> tuple:
        points, best, top = state
        value, gradient = jax.value_and_grad(total)(points)
        allowed = (
            chart.confine(points + 1e-4 * manifold.radius * gradient / column_norms(gradient))
            - points
        )
        length = 0.2 * manifold.radius * 0.88**number
        moved = chart.confine(
            points + length * allowed / (column_norms(allowed) + 1e-7 * manifold.radius)
        )
        return moved, jnp.where(value > top, points, best), jnp.maximum(value, top)

    start = chart.enter(places)
    found = chart.leave(lax.fori_loop(0, steps, step, (start, start, -jnp.inf))[1])
    return link.logit(manifold.distance(found[:, None], found[None])), found
