"""The weak hierarchical prior on positions, and the prior on the link.

The radial law. Let v be the share of a ball-shaped domain that lies nearer to the origin than a
node does. Directions are uniform, and v has Kumaraswamy's law, P(V ≤ v) = 1 − (1 − v^a)^b, whose
two parameters are learned. The family holds the uniform law (a = b = 1), the normal law in the
plane (a = 1, b large) and Krioukov et al.'s quasi-uniform law (b = 1).

Clusters. In flat space and on the sphere a learned share of the nodes lie instead in normal
clusters of one learned spread, whose centres have the radial law, after Handcock, Raftery and
Tantrum (JRSS A 170, 2007). Without them a tight community is taken for a loose one with a larger
threshold. The whole is conditioned on every node lying in the domain.

In a domain that is no ball, the prior is uniform in the coordinates.
"""

import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from ...geometry.chart import column_norms, squared_gap
from ...geometry.manifold import Manifold

LOG_SHAPE, DEPTH, CLUSTERING, LOG_SPREAD, THRESHOLD, LOG_TEMPERATURE = range(PARAMETERS := 6)
"""The places in a chain's vector of parameters: see `Prior`."""

CLUSTERS = 24
"""All are equally likely, so a large community takes several."""
LEAST_SPREAD = 0.1
"""Of a cluster, over 2·temperature. The likelihood can hardly tell a tighter one from a point, and
a chain would be slow to leave it."""


class Configuration(NamedTuple):
    """A point of the space that a chain explores."""

    points: Any
    """(dim, size) normal coordinates."""
    centres: Any
    """(dim, CLUSTERS), unused where there are no clusters."""
    parameters: Any


class Prior(NamedTuple):
    """The means and standard deviations of six independent normal laws.

    Attributes
    ----------
    log_shape
        ln a. Below 0, the nodes' distances from the origin vary more than in a normal law.
    depth
        b = 1/2 + exp(a·depth), so this is about the logarithm of the domain's volume over the
        volume that the nodes fill.
    clustering
        The log-odds that a node belongs to a cluster.
    log_spread
        ln(σ/(2·temperature)), for a cluster's standard deviation σ along each axis.
    log_odds
        threshold/(2·temperature): under the logistic link, the log-odds at distance 0.
    log_temperature
        ln temperature.
    """

    log_shape: tuple[float, float] = (0.0, 1.0)
    depth: tuple[float, float] = (5.0, 10.0)
    clustering: tuple[float, float] = (0.0, 2.0)
    log_spread: tuple[float, float] = (-0.8, 0.7)
    log_odds: tuple[float, float] = (0.0, 20.0)
    log_temperature: tuple[float, float] = (-0.7, 1.0)

    def log_density(self, parameters: Array) -> Array:
        """Of the vector of parameters, up to a constant."""
        *of_nodes, threshold, log_temperature = parameters
        values = *of_nodes, threshold / (2 * jnp.exp(log_temperature)), log_temperature
        squares = sum(((x - mean) / sd) ** 2 for x, (mean, sd) in zip(values, self, strict=True))
        # The last term is the Jacobian from the log-odds to the threshold.
        density = -squares / 2 - log_temperature
        return jnp.where(parameters[LOG_SPREAD] > math.log(LEAST_SPREAD), density, -jnp.inf)


def is_ball(manifold: Manifold) -> bool:
    """Whether the domain is a ball whose volumes and isometries are known."""
    return manifold.curvature is not None


def has_clusters(manifold: Manifold) -> bool:
    """Not in hyperbolic space, where a community is a thin sector and no normal cloud."""
    return manifold.curvature is not None and manifold.curvature >= 0


def equal_area_extent(manifold: Manifold) -> Array:
    """The radius of the flat disc that has the area of a ball's cross-section."""
    return manifold.equal_area_radius(jnp.asarray(manifold.extent))


def log_shares(manifold: Manifold, lengths: Array) -> Array:
    """ln v at these distances from the origin; positive outside a ball."""
    whole = equal_area_extent(manifold)
    return manifold.dim * jnp.log(manifold.equal_area_radius(lengths) / whole)


def share_log_densities(log_share: Array, parameters: Array) -> Array:
    """The radial law's log-density of ln v."""
    a, b = _kumaraswamy(parameters)
    return jnp.log(a * b) + a * log_share + (b - 1) * jnp.log1p(-jnp.exp(a * log_share))


def log_survivals(manifold: Manifold, lengths: Array, parameters: Array) -> Array:
    """The logarithm of the radial law's mass beyond these distances from the origin."""
    a, b = _kumaraswamy(parameters)
    return b * jnp.log1p(-jnp.exp(a * log_shares(manifold, lengths)))


def lengths_at(manifold: Manifold, log_survival: Array, parameters: Array) -> Array:
    """The inverse of `log_survivals`."""
    a, b = _kumaraswamy(parameters)
    log_share = jnp.log(-jnp.expm1(log_survival / b)) / a
    whole = equal_area_extent(manifold)
    return manifold.from_equal_area_radius(whole * jnp.exp(log_share / manifold.dim))


def is_inside(manifold: Manifold, points: Array) -> Array:
    """Whether each point is off the origin and the boundary, where a density may be infinite."""
    lengths = column_norms(points)
    return (lengths > 1e-90) & (lengths < (1 - 1e-7) * manifold.extent)


def radial_log_densities(manifold: Manifold, points: Array, parameters: Array) -> Array:
    """The radial law's log-density at each point, with respect to the coordinates."""
    dim, lengths = manifold.dim, column_norms(points)
    flat, slope = jax.jvp(manifold.equal_area_radius, (lengths,), (jnp.ones_like(lengths),))
    unit_ball = math.pi ** (dim / 2) / math.gamma(dim / 2 + 1)
    of_share = share_log_densities(log_shares(manifold, lengths), parameters)
    return of_share + jnp.log(slope / (flat * unit_ball * lengths ** (dim - 1)))


def log_deviation(parameters: Array) -> Array:
    """ln σ of the clusters."""
    return parameters[LOG_SPREAD] + math.log(2) + parameters[LOG_TEMPERATURE]


def cluster_weight(at: Configuration, cluster: Array) -> Array:
    """One cluster's density at each point, over its density at the centre."""
    centre = lax.dynamic_slice_in_dim(at.centres, cluster, 1, axis=1)
    exponent = (
        squared_gap(list(at.points), list(centre)) * jnp.exp(-2 * log_deviation(at.parameters)) / 2
    )
    return jnp.exp(-exponent.astype("float32"))


def unclustered_log_weights(manifold: Manifold, at: Configuration) -> tuple[Array, Array]:
    """The logarithm of the radial law's part in each node's density, in the units of
    `cluster_weight`; and the logarithm of that unit."""
    clustering = at.parameters[CLUSTERING]
    log_unit = -jnp.log1p(jnp.exp(-clustering)) - math.log(CLUSTERS)
    log_unit -= manifold.dim * (log_deviation(at.parameters) + math.log(2 * math.pi) / 2)
    radial = radial_log_densities(manifold, at.points, at.parameters)
    return radial - jnp.log1p(jnp.exp(clustering)) - log_unit, log_unit


def total_cluster_weights(at: Configuration) -> Array:
    none = jnp.zeros(at.points.shape[1], "float32")
    total = lax.fori_loop(0, CLUSTERS, lambda k, total: total + cluster_weight(at, k), none)
    return total.astype(float)


def node_log_densities(manifold: Manifold, at: Configuration) -> Array:
    """The prior's log-density at each node, with respect to the coordinates."""
    if not has_clusters(manifold):
        return radial_log_densities(manifold, at.points, at.parameters)
    radial, log_unit = unclustered_log_weights(manifold, at)
    clustered = jnp.log(total_cluster_weights(at))
    larger = jnp.maximum(radial, clustered)
    return log_unit + larger + jnp.log1p(jnp.exp(-jnp.abs(radial - clustered)))


def _kumaraswamy(parameters: Array) -> tuple[Array, Array]:
    a = jnp.exp(parameters[LOG_SHAPE])
    return a, 0.5 + jnp.exp(a * parameters[DEPTH])
