"""Whether the likelihood of a network has a maximum, in words."""

import math
from typing import Any, Literal

import numpy as np
from scipy import sparse

from ..geometry.cells import close_pairs
from ..geometry.manifold import unit_rows
from ..geometry.positions import distances_between, on_boundary
from ..inference.mle.estimator import Fit
from .graph import Network, counted

Optimum = Literal["finite", "separable", "nearly separable", "disconnected", "boundary", "flat"]

_FLAT_CAP = 45
_NEARLY = 0.02
"""Edges and non-edges whose lengths overlap by less than this share of the threshold."""


def separation(network: Network, fit: Fit) -> Optimum | None:
    """Whether every edge of the layout is shorter than every non-edge, or nearly so."""
    manifold, x = fit.space.manifold, fit.positions
    first, second = sparse.triu(network.adjacency).nonzero()
    longest = distances_between(manifold, x[first], x[second]).max()
    slack = _NEARLY * max(0, fit.space.link.threshold)
    shortest = math.inf
    for pairs in close_pairs(manifold, x, longest):
        first, second = pairs
        absent = network.are_dyads(pairs.T) & ~network.adjacency[first, second]
        if network.missing is not None:
            absent &= ~network.missing[first, second]
        lengths = distances_between(manifold, x[first[absent]], x[second[absent]])
        shortest = lengths.min(initial=shortest)
        if shortest < longest - slack:
            return None
    return "separable" if shortest > longest else "nearly separable"


def _cap_degrees(fit: Fit) -> float:
    """The widest angle between a node and the nodes' mean, on a sphere."""
    sphere: Any = fit.space.manifold
    if sphere.curvature != 1:
        return math.inf
    unit = sphere.unit_vectors(fit.positions)
    return math.degrees(np.arccos(np.clip(unit @ unit_rows(unit.mean(axis=0)), -1, 1)).max())


def diagnose(network: Network, fit: Fit) -> tuple[Optimum, list[str]]:
    """The kind of optimum, and what a user must know of it."""
    sizes = np.bincount(network.components())
    isolated, compact = int((sizes == 1).sum()), fit.space.manifold.curvature == 1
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
    elif pressed := int(on_boundary(fit.space.manifold, fit.positions).sum()):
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
    apart = notes if len(sizes) > 1 else []
    match separation(network, fit):
        case "separable":
            return "separable", [
                "No finite optimum exists: in this layout every edge is shorter than every "
                "non-edge, so the likelihood tends to 1 as the link sharpens. The layout is one of "
                "many, and the threshold and temperature are only where the search stopped.",
                *apart,
            ]
        case "nearly separable":
            return "nearly separable", [
                f"Probably no finite optimum exists: to within {_NEARLY:.0%} of the threshold, "
                "every edge is shorter than every non-edge. The threshold and temperature are "
                "only where the search stopped.",
                *apart,
            ]
    return optimum, notes
