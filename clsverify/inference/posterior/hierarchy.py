"""Updates of the prior's own unknowns given the positions, which need no likelihood."""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ...geometry.chart import column_norms, squared_gap
from ...geometry.manifold import Manifold
from . import prior as priors
from .blocks import gather
from .prior import CLUSTERING, CLUSTERS, LOG_SHAPE, PARAMETERS, Configuration, Prior

UNCLUSTERED = CLUSTERS
"""The membership of a node that is drawn from the radial law."""

_STEPS = 4
"""Random-walk steps of the parameters in one update."""


class HierarchyNoise(NamedTuple):
    uniforms: Any
    """(size,), for the memberships."""
    centre_normals: Any
    centre_exponentials: Any
    normals: Any
    exponentials: Any

    @classmethod
    def draw(cls, count: int, size: int, dim: int, rng: np.random.Generator) -> "HierarchyNoise":
        """That of ``count`` updates."""
        return cls(
            uniforms=rng.random((count, size)),
            centre_normals=rng.standard_normal((count, dim, CLUSTERS)),
            centre_exponentials=rng.standard_exponential((count, CLUSTERS)),
            normals=rng.standard_normal((count, _STEPS, PARAMETERS)),
            exponentials=rng.standard_exponential((count, _STEPS)),
        )


def update_hierarchy(
    manifold: Manifold, prior: Prior, at: Configuration, real: Array, noise: HierarchyNoise
) -> tuple[Configuration, Array]:
    """New centres and parameters, and the nodes' memberships. ``real`` marks what is no padding."""
    members = jnp.full(len(real), UNCLUSTERED)
    if priors.has_clusters(manifold):
        members = jnp.where(real, _draw_members(manifold, at, noise.uniforms), UNCLUSTERED)
        at = at._replace(centres=_draw_centres(manifold, at, members, noise))
    if priors.is_ball(manifold):
        at = at._replace(parameters=_walk_parameters(manifold, prior, at, members, real, noise))
    return at, members


def of_own_cluster(values: Array, members: Array) -> Array:
    """For each node, its cluster's entry in these (..., CLUSTERS) values; any, if it is in none."""
    return gather(values, jnp.minimum(members, CLUSTERS - 1))


def first_members(members: Array) -> Array:
    """Each cluster's first node, or ``len(members)`` if it is empty."""
    belongs = members[None] == jnp.arange(CLUSTERS)[:, None]
    return jnp.where(belongs, jnp.arange(len(members))[None], len(members)).min(axis=1)


def member_log_densities(manifold: Manifold, at: Configuration, members: Array) -> Array:
    """Each node's log-density given its membership, up to a constant."""
    squares = _squared_offsets(at, members)
    radial = priors.radial_log_densities(manifold, at.points, at.parameters)
    normal = -squares * jnp.exp(-2 * priors.log_deviation(at.parameters)) / 2
    return jnp.where(members == UNCLUSTERED, radial, normal)


def _squared_offsets(at: Configuration, members: Array) -> Array:
    return squared_gap(list(at.points), list(of_own_cluster(at.centres, members)))


def _draw_members(manifold: Manifold, at: Configuration, uniforms: Array) -> Array:
    radial, _ = priors.unclustered_log_weights(manifold, at)
    drawn = uniforms * (priors.total_cluster_weights(at) + jnp.exp(radial))

    def count(cluster: Array, state: tuple[Array, Array]) -> tuple[Array, Array]:
        total = state[0] + priors.cluster_weight(at, cluster)
        return total, state[1] + jnp.where(total.astype(float) <= drawn, 1, 0)

    none = jnp.zeros(len(uniforms), "float32"), jnp.zeros(len(uniforms), int)
    return lax.fori_loop(0, CLUSTERS, count, none)[1]


def _draw_centres(
    manifold: Manifold, at: Configuration, members: Array, noise: HierarchyNoise
) -> Array:
    """An empty cluster's centre is drawn from the radial law. Another's is proposed from its law
    under a flat prior, and accepted by the ratio of the radial law."""
    belongs = members[None] == jnp.arange(CLUSTERS)[:, None]
    sizes = belongs.astype(float).sum(axis=1)
    sums = jnp.stack([jnp.where(belongs, row[None], 0).sum(axis=1) for row in at.points])
    counts = jnp.maximum(sizes, 1)[None]
    spread = jnp.exp(priors.log_deviation(at.parameters))
    near = sums / counts + noise.centre_normals * spread / jnp.sqrt(counts)
    before, after = (
        priors.radial_log_densities(manifold, each, at.parameters) for each in (at.centres, near)
    )
    lengths = priors.lengths_at(manifold, -noise.centre_exponentials, at.parameters)
    anywhere = noise.centre_normals * (lengths / column_norms(noise.centre_normals))[None]
    proposed = jnp.where(sizes[None] > 0, near, anywhere)
    accepted = (sizes == 0) | (after - before + noise.centre_exponentials > 0)
    return jnp.where((accepted & priors.is_inside(manifold, proposed))[None], proposed, at.centres)


def _walk_parameters(
    manifold: Manifold,
    prior: Prior,
    at: Configuration,
    members: Array,
    real: Array,
    noise: HierarchyNoise,
) -> Array:
    clustered = members != UNCLUSTERED
    radial, points = real & ~clustered, at.points
    inside, outside = (each.astype(float).sum() for each in (clustered, radial))
    gaps = _squared_offsets(at, members)
    squares = jnp.where(clustered, gaps, 0).sum()
    if priors.has_clusters(manifold):
        points = jnp.concatenate([points, at.centres], axis=1)
        radial = jnp.concatenate([radial, jnp.ones(CLUSTERS, bool)])
    shares = priors.log_shares(manifold, column_norms(points))

    def log_density(parameters: Array) -> Array:
        total = prior.log_density(parameters)
        total += jnp.where(radial, priors.share_log_densities(shares, parameters), 0).sum()
        if priors.has_clusters(manifold):
            clustering, log_spread = parameters[CLUSTERING], priors.log_deviation(parameters)
            total += inside * clustering - (inside + outside) * jnp.log1p(jnp.exp(clustering))
            total -= inside * manifold.dim * log_spread + squares * jnp.exp(-2 * log_spread) / 2
        return total

    # Each step is about the parameter's standard deviation, given the rest.
    of_radial = 1 / jnp.sqrt(radial.astype(float).sum())
    of_clustering = jnp.sqrt(1 / (inside + 1) + 1 / (outside + 1))
    of_spread = 1 / jnp.sqrt(2 * manifold.dim * inside + 1)

    def walk(state: tuple[Array, Array], drawn: tuple[Array, Array]) -> tuple[tuple, None]:
        (parameters, before), (normals, exponential) = state, drawn
        # The shape half way along the step keeps the proposal symmetric.
        shape = jnp.exp(parameters[LOG_SHAPE] + of_radial * normals[LOG_SHAPE] / 2)
        steps = jnp.stack([of_radial, of_radial / shape, of_clustering, of_spread, 0.0, 0.0])
        proposed = parameters + steps * normals
        after = log_density(proposed)
        accepted = after - before + exponential > 0
        return (jnp.where(accepted, proposed, parameters), jnp.where(accepted, after, before)), None

    start = at.parameters, log_density(at.parameters)
    return lax.scan(walk, start, (noise.normals, noise.exponentials))[0][0]
