"""The domain and the units in which a network is fitted."""

import dataclasses
import math

import numpy as np

from .._jax.precision import float64
from ..geometry.manifold import Manifold
from ..geometry.positions import on_boundary, project
from ..inference.mle.estimator import Fit
from ..models.links import Link, Logistic
from ..models.space import LatentSpace
from .graph import Network

UNIT_TEMPERATURE = 0.5
"""Where the scale is free it is fixed by this temperature, at which λ = threshold − distance."""
_ROOMY_FROM = 512
"""Nodes. A larger hyperbolic network starts with twice the room."""
_QUICK_RADIUS = 18.5
"""A hyperbolic search needs no float64 while 2·radius − threshold is at most this."""


def first_space(
    network: Network, manifold: str, dim: int, link: str | type[Link] = "logistic"
) -> LatentSpace:
    """Where the search starts: a space that is sized for the network's density."""
    density = network.edges / network.dyads
    kind = LatentSpace.standard(manifold, n=network.nodes, dim=dim).manifold
    if kind.curvature == -1:
        threshold, degrees = 2 * math.log(4 / density), network.degrees + 1
        # The order of the nodes round the disc is found best in a tight one. But degrees fall as
        # exp(−r/2), and a large network cannot afford to find the room that its least connected
        # nodes need by widening, which is slower.
        room = 2 * math.log(max(1, degrees.mean() / np.quantile(degrees, 0.15)))
        radius = min(
            threshold / 2 + room * (2 if network.nodes > _ROOMY_FROM else 1), _QUICK_RADIUS
        )
        threshold = max(min(threshold, _QUICK_RADIUS), 2 * radius - _QUICK_RADIUS)
    else:
        radius, threshold = 3.5 / density ** (1 / dim), 3.0
    return LatentSpace.standard(
        manifold, n=network.nodes, dim=dim, link=link, radius=radius, threshold=threshold
    )


def has_free_unit(space: LatentSpace) -> bool:
    """Whether stretching the space does exactly what cooling the link does."""
    return space.manifold.scale_free and type(space.link) is Logistic


def fitted_parameters(space: LatentSpace, radius: float | None) -> tuple[str, ...]:
    """The link's fields that a network's fit frees, if ``radius`` is the one that was asked for."""
    if space.manifold.curvature == 1 and radius is None and has_free_unit(space):
        # A sphere cannot be widened, but fitting its temperature comes to the same.
        return ("threshold", "temperature")
    return free_parameters(space)


@float64
def free_parameters(space: LatentSpace) -> tuple[str, ...]:
    """The link's fields that can be fitted in a fixed domain: those on which it depends."""
    if has_free_unit(space):
        return ("threshold",)
    link, distances = space.link, np.linspace(0.1, 2, 20) * space.link.reach

    def logits(**changes: float) -> np.ndarray:
        return np.asarray(dataclasses.replace(link, **changes).logit(distances))  # type: ignore[arg-type]

    return tuple(
        name
        for name in ("threshold", "temperature")
        if not np.array_equal(logits(), logits(**{name: getattr(link, name) + 1}))
    )


def scaled_link(link: Link, factor: float) -> Link:
    """The logistic link that gives the same model when all lengths are multiplied by a factor."""
    return dataclasses.replace(
        link, threshold=factor * link.threshold, temperature=factor * link.temperature
    )


def wider_radius(manifold: Manifold) -> float:
    if manifold.curvature == -1:
        return min(manifold.radius + 12, manifold.max_radius)
    return min(2 * manifold.radius, manifold.max_radius)


def with_radius(space: LatentSpace, radius: float) -> LatentSpace:
    manifold = dataclasses.replace(space.manifold, radius=float(radius))
    return dataclasses.replace(space, manifold=manifold)


def trimmed(found: Fit) -> Fit:
    """Room that the fit does not use would only inflate v_n and Γ_n."""
    manifold, x = found.space.manifold, found.positions
    if manifold.curvature == 0 and not on_boundary(manifold, x).any():
        x = min(x, x - (x.max(axis=0) + x.min(axis=0)) / 2, key=_reach)
    enough = _reach(x) + 1 if manifold.curvature == -1 else 1.1 * _reach(x) + 1
    return found._replace(positions=x, space=with_radius(found.space, min(enough, manifold.radius)))


def _reach(x: np.ndarray) -> float:
    return float(np.linalg.norm(x, axis=1).max())


def in_units(found: Fit) -> Fit:
    """The same model on a sphere of the size at which the temperature is the unit one."""
    factor = UNIT_TEMPERATURE / found.space.link.temperature
    link = dataclasses.replace(scaled_link(found.space.link, factor), temperature=UNIT_TEMPERATURE)
    space = with_radius(found.space, factor * found.space.manifold.radius)
    positions = project(space.manifold, factor * found.positions)
    return found._replace(positions=positions, space=dataclasses.replace(space, link=link))
