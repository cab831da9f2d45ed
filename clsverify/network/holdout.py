"""Dyads that are hidden from a fit, to judge and calibrate its predictions."""

import math
from typing import NamedTuple

import numpy as np

from ..models.matrices import dyad_count
from .graph import Network

PARTS = 10
"""A fold hides one part in so many. With five, a sparse network's folds predict so much worse
than the whole that calibrating on them makes it underconfident."""
MIN_EDGES = 10
"""A network with fewer edges, or fewer non-edges, cannot spare any."""

_ENOUGH_EDGES = 1500
"""So many held-out edges give a calibration slope to within about 0.02."""
_NON_EDGES, _NON_EDGES_PER_EDGE = 500_000, 5
"""A fold takes no more non-edges than the first, or the second for each of the network's edges."""


class Fold(NamedTuple):
    pairs: np.ndarray
    """(m, 2) node numbers."""
    present: np.ndarray
    weights: np.ndarray
    """How many dyads each pair stands for: 1, but for the sampled non-edges of a large network."""


def can_hold_out(network: Network) -> bool:
    return min(network.edges, network.dyads - network.edges) >= MIN_EDGES


def deal_folds(network: Network, rng: np.random.Generator) -> list[Fold]:
    """Disjoint random folds, each of a tenth of the edges and of the non-edges.

    There are only as many as give enough edges, and their cost is in proportion to the edges.
    """
    count = min(PARTS, math.ceil(_ENOUGH_EDGES * PARTS / network.edges))
    first, second = network.adjacency.nonzero()
    edges = rng.permutation(np.column_stack([first, second])[first < second])
    absent = network.dyads - network.edges
    most = max(_NON_EDGES, _NON_EDGES_PER_EDGE * network.edges)
    thinned = most * PARTS < absent
    others = _non_edges(network, count * most / absent if thinned else count / PARTS, rng)
    folds = []
    for index in range(count):
        hidden, controls = edges[index::PARTS], others[index::count]
        # Each class is weighted to its odds in what is left, on which the fit is made.
        weight = (absent / len(controls) - 1) / (network.edges / len(hidden) - 1)
        present = np.arange(len(hidden) + len(controls)) < len(hidden)
        weights = np.where(present, 1.0, weight if thinned else 1.0)
        folds.append(Fold(np.vstack([hidden, controls]), present, weights))
    return folds


def _non_edges(network: Network, share: float, rng: np.random.Generator) -> np.ndarray:
    """About this share of the observed non-edges, in random order."""
    n, sides = network.nodes, network.sides
    total = dyad_count(n, sides=sides)
    drawn = rng.choice(total, math.ceil(total * share), replace=False)
    if sides is None:
        second = ((1 + np.sqrt(1 + 8 * drawn)) // 2).astype(np.int64)
        first = drawn - second * (second - 1) // 2
    else:
        left, right = np.flatnonzero(~sides), np.flatnonzero(sides)
        first, second = left[drawn // len(right)], right[drawn % len(right)]
    taken = network.adjacency[first, second]
    if network.missing is not None:
        taken |= network.missing[first, second]
    return np.column_stack([first, second])[~taken]
