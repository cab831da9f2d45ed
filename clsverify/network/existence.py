"""Whether the likelihood of a network has a maximum, in words."""

import math
from typing import Literal

import numpy as np

from .._jax.precision import float64
from .._jax.tiles import tiles
from ..geometry.manifold import unit_rows
from ..geometry.sphere import Sphere
from ..inference.mle.estimator import Fit
from ..models.likelihood import tile_logits
from .graph import Network, counted
from .pairs import pair_logits, unit_vectors

Optimum = Literal["finite", "separable", "nearly separable", "disconnected", "boundary", "flat"]

_FLAT_CAP = 45
_NEARLY = 0.02
"""Edges and non-edges whose lengths overlap by less than this share of the threshold."""


@float64
def separation(network: Network, fit: Fit) -> Optimum | None:
    """Whether every edge of the layout is shorter than every non-edge, or nearly so."""
    space, x = fit.space, fit.positions
    weakest = pair_logits(space, x, np.column_stack(network.adjacency.nonzero())).min()
    slack = _NEARLY * max(0, space.link.threshold) / (2 * space.link.temperature)
    others = network.adjacency if network.missing is None else network.adjacency + network.missing
    strongest = -np.inf
    for tile in tiles(network.nodes):
        absent = tile.crop(tile.dyads()) & ~others[tuple(tile)].toarray()
        strongest = tile.crop(tile_logits(space, x, tile)).max(where=absent, initial=strongest)
        if strongest > weakest + slack:
            return None
    return "separable" if strongest < weakest else "nearly separable"


def on_boundary(fit: Fit, share: float = 0.999) -> int:
    """How many nodes lie beyond this share of the domain's radius."""
    if isinstance(fit.space.manifold, Sphere):
        return 0
    lengths = np.linalg.norm(fit.positions, axis=1)
    return int(np.count_nonzero(lengths > share * fit.space.manifold.radius))


def _cap_degrees(fit: Fit) -> float:
    """The widest angle between a node and the nodes' mean, on a sphere."""
    if not isinstance(sphere := fit.space.manifold, Sphere):
        return math.inf
    unit = unit_vectors(sphere, fit.positions)
    return math.degrees(np.arccos(np.clip(unit @ unit_rows(unit.mean(axis=0)), -1, 1)).max())


def diagnose(network: Network, fit: Fit) -> tuple[Optimum, list[str]]:
    """The kind of optimum, and what a user must know of it."""
    sizes = np.bincount(network.components())
    isolated, compact = int((sizes == 1).sum()), isinstance(fit.space.manifold, Sphere)
    notes = []
    optimum: Optimum = "finite"
    if len(sizes) > 1:
        optimum = "finite" if compact else "disconnected"
        fate = (
            "All were kept, and placed where they are least likely to meet others"
            if compact
            else "No finite optimum exists, since moving them apart always gains. All were kept, "
            "within the domain"
        )
        notes.append(
            f"The network has {len(sizes):,} components, with {counted(isolated, 'isolated node')}"
            f"; the largest has {sizes[0]:,} nodes. {fate}: distances between components mean "
            "only 'far'. --largest-component fits that one alone."
        )
    elif pressed := on_boundary(fit):
        optimum = "boundary"
        notes.append(
            f"The fit has {counted(pressed, 'node')} on the boundary of the domain: it is the best "
            "found inside it, and a finite optimum may lie beyond or may not exist."
        )
    elif (cap := _cap_degrees(fit)) < _FLAT_CAP:
        optimum = "flat"
        notes.append(
            f"The nodes lie within {cap:.0f}° of one point, where the sphere is nearly flat: its "
            "size is poorly determined, and a finite optimum may not exist. Try the plane."
        )
    match separation(network, fit):
        case "separable":
            return "separable", [
                "No finite optimum exists: in this layout every edge is shorter than every "
                "non-edge, so the likelihood tends to 1 as the link sharpens. The layout is one of "
                "many, and the threshold and temperature are only where the search stopped.",
                *notes * (len(sizes) > 1),
            ]
        case "nearly separable":
            return "nearly separable", [
                f"Probably no finite optimum exists: to within {_NEARLY:.0%} of the threshold, "
                "every edge is shorter than every non-edge. The threshold and temperature are "
                "only where the search stopped.",
                *notes * (len(sizes) > 1),
            ]
    return optimum, notes
