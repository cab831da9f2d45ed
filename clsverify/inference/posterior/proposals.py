"""The proposals of a sweep. Each gives the new points, and each node's share of the logarithm of
the map's Jacobian in the coordinates, or −inf where it has no proposal."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from ...geometry.chart import column_dots, column_norms
from ...geometry.manifold import Manifold
from .blocks import gather
from .hierarchy import UNCLUSTERED, of_own_cluster
from .prior import Configuration, has_clusters, is_ball, lengths_at, log_deviation, log_survivals

Proposal = tuple[Array, Array]


class Step(NamedTuple):
    """The random part of a proposal that moves blocks of nodes."""

    lengths: Array
    """(size,), of either sign alike, and equal within a block."""
    plane: Array
    """(2, dim, 1): two orthonormal vectors; in one dimension the second is zero."""
    pivots: Array
    """(size,): one node of each node's block, the same for all of it."""


def slide(manifold: Manifold, points: Array, step: Step) -> Proposal:
    """Translate each block along the geodesic from the origin through its pivot."""
    if not is_ball(manifold):
        return _shifted(manifold, points, step.plane[0] * step.lengths[None])
    pivots = gather(points, step.pivots)
    shifts = pivots * (step.lengths / column_norms(pivots))[None]
    moved = jax.vmap(manifold.translate, 1, 1)(points, shifts)
    # The pivot keeps its direction. An isometry carries the others, and keeps their volume.
    carried = step.pivots != jnp.arange(len(step.pivots))
    before, after = (column_norms(each) for each in (points, moved))
    circles = _circumference(manifold, before) / _circumference(manifold, after)
    return moved, (manifold.dim - 1) * jnp.log(after / before * jnp.where(carried, circles, 1))


def turn(manifold: Manifold, points: Array, step: Step) -> Proposal:
    """Rotate each block about the origin."""
    if not is_ball(manifold):
        return _shifted(manifold, points, step.plane[1] * step.lengths[None])
    if manifold.dim == 1:
        return _nothing(points)
    # In the hyperbolic plane, a node's neighbours span an angle that falls as this radius grows.
    radii = manifold.equal_area_radius(column_norms(gather(points, step.pivots)))
    # The tangent of half the angle gives an exact rotation, and needs no trigonometry.
    half = step.lengths / radii / 2
    sine, versine = 2 * half / (1 + half**2), 2 * half**2 / (1 + half**2)
    first, second = step.plane
    x, y = column_dots(first, points), column_dots(second, points)
    change = first * (-versine * x - sine * y)[None] + second * (sine * x - versine * y)[None]
    return points + change, jnp.zeros_like(half)


def flip(manifold: Manifold, points: Array, step: Step) -> Proposal:
    """Reflect each block in a plane through the origin and its pivot, which reverses an arc."""
    if not is_ball(manifold) or manifold.dim == 1:
        return _nothing(points)
    pivots = gather(points, step.pivots)
    axis = pivots / column_norms(pivots)[None]
    normal = step.plane[0] - axis * column_dots(step.plane[0], axis)[None]
    return _mirrored(points, normal), jnp.zeros_like(step.lengths)


def jump(manifold: Manifold, points: Array, step: Step, anchors: Array) -> Proposal:
    """Move each node by the map that takes one of its neighbours to another.

    ``anchors`` is (2, size). A node with friends in two places can so cross the gap between them.
    In a ball the map is the reflection that swaps the neighbours' directions, and where the step
    is positive also the change between their distances from the origin.
    """
    source, target = (gather(points, nodes) for nodes in anchors)
    if not is_ball(manifold):
        return _shifted(manifold, points, target - source)
    near, far, lengths = (column_norms(each) for each in (source, target, points))
    mirrored = _mirrored(points, source / near[None] - target / far[None])
    stretch = jnp.where(step.lengths > 0, 1 + (far - near) / lengths, 1)
    jacobian = jnp.where(stretch > 0, (manifold.dim - 1) * jnp.log(stretch), -jnp.inf)
    return mirrored * stretch[None], jacobian


def rescale(manifold: Manifold, at: Configuration, members: Array, change: Array) -> Configuration:
    """Change the link and the prior's parameters at once, with every point at its old quantile.

    This is the non-centred step of Yu and Meng's interweaving (JCGS 20, 2011), in which the points'
    densities cancel against the Jacobian. It dilates a flat layout or tightens its clusters, and
    moves a hyperbolic one outward, together with the threshold.
    """
    parameters = at.parameters + change
    if not is_ball(manifold):
        return at._replace(parameters=parameters)

    def radially(points: Array) -> Array:
        lengths = column_norms(points)
        moved = lengths_at(manifold, log_survivals(manifold, lengths, at.parameters), parameters)
        return points * (moved / lengths)[None]

    if not has_clusters(manifold):
        return Configuration(radially(at.points), at.centres, parameters)
    centres = radially(at.centres)
    widening = jnp.exp(log_deviation(parameters) - log_deviation(at.parameters))
    offsets = (at.points - of_own_cluster(at.centres, members)) * widening
    clustered = of_own_cluster(centres, members) + offsets
    points = jnp.where(members[None] == UNCLUSTERED, radially(at.points), clustered)
    return Configuration(points, centres, parameters)


def _nothing(points: Array) -> Proposal:
    return points, jnp.full(points.shape[1], -jnp.inf, float)


def _circumference(manifold: Manifold, lengths: Array) -> Array:
    """Over 2π: a disc has area π·flat², whose derivative this is."""
    flat, slope = jax.jvp(manifold.equal_area_radius, (lengths,), (jnp.ones_like(lengths),))
    return flat * slope


def _mirrored(points: Array, normals: Array) -> Array:
    unit = normals / column_norms(normals)[None]
    return points - 2 * unit * column_dots(unit, points)[None]


def _shifted(manifold: Manifold, points: Array, shifts: Array) -> Proposal:
    """A step that leaves the domain may wrap round, as on a torus, if the opposite one returns."""
    moved = manifold.project((points + shifts).T).T
    back = manifold.project((moved - shifts).T).T
    returns = column_norms(back - points) < 1e-9 * manifold.radius
    return moved, jnp.where(returns, jnp.zeros(len(returns)), -jnp.inf)
