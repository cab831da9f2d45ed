"""Metropolis sweeps in which many nodes move at once, by short steps or by jumps to a neighbour."""

import numpy as np

from .objective import Variables
from .search import Search


def metropolis_sweep(search: Search, at: Variables, temperature: float) -> Variables:
    """Propose a place for each node, and accept it by Metropolis' rule at this ``temperature``.

    This is for annealing only: nodes that move together do not keep detailed balance.
    """
    options, rng, n = search.options, search.rng, search.dyads.n
    chart, points = search.space.manifold.chart(), at.points[:, :n]
    hosts = search.dyads.random_neighbours(rng)
    reach, host_points = search.space_at(at).link.reach, points[:, hosts]
    noise = options.offer_spread * rng.standard_normal(points.shape)
    jumps = chart.beside(points, host_points, reach, noise)
    # A node's position is known about as well as an edge's length over the root of its degree.
    sideways = jumps - chart.beside(points, host_points, reach, np.zeros_like(noise))
    outward = points / (np.linalg.norm(points, axis=0) + 1e-100) * search.unit
    step = 2 * rng.random(n) * sideways + rng.standard_normal(n) * outward
    steps = points + step / np.sqrt(search.dyads.degrees + 1)
    offers = search.enter(search.leave(np.where(rng.random(n) < options.jump_share, jumps, steps)))
    smoothing = search.slight_smoothing
    gains = search.node_scores(at, offers, smoothing) - search.node_scores(at, None, smoothing)
    accepted = gains > -temperature * rng.exponential(size=n)
    movers, moved = (
        np.flatnonzero(accepted & (rng.random(n) < options.moving_share)),
        np.array(at.points),
    )
    moved[:, movers] = offers[:, movers]
    return at._replace(points=moved)
