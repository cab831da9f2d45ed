"""The random numbers of a chain. They are NumPy's, which depend on neither the device nor JAX."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ...geometry.manifold import Manifold
from .blocks import LEVELS
from .hierarchy import HierarchyNoise
from .prior import PARAMETERS, has_clusters

SLIDE, TURN, FLIP, JUMP, RESCALE = range(5)
CLUSTER_LEVEL = LEVELS
BATCH = 25
"""Iterations in one compiled call."""
_RIDGE_SHARE = 0.3
"""Of the rescalings, where the likelihood has a ridge."""
_LENGTH_SPREAD = 0.6
"""Of the logarithm of a step's length, since no one length suits all of a node's places."""


class SweepNoise(NamedTuple):
    kind: Any
    level: Any
    """Of the partition: 0 for single nodes, and `CLUSTER_LEVEL` for the prior's clusters."""
    lengths: Any
    exponentials: Any
    """(size,), or −inf to pass a node over. A block uses its leader's length and exponential."""
    plane: Any


class Noise(NamedTuple):
    """The random numbers and the settings of one iteration."""

    sweeps: SweepNoise
    hierarchy: HierarchyNoise
    order: Any
    """In which the nodes take their turns."""
    anchors: Any
    """(2, size) neighbours, for the jumps."""
    direction: Any
    """(PARAMETERS,) standard normals for the rescaling."""
    along_ridge: Any
    """How far to rescale along the ridge instead, or 0."""
    heat: Any
    rate: Any
    """How quickly the steps adapt; 0 after the warm-up."""


def draw_noise(
    manifold: Manifold,
    edges: sparse.csr_array,
    size: int,
    heats: np.ndarray,
    rates: np.ndarray,
    rng: np.random.Generator,
) -> Noise:
    """The noise of `BATCH` iterations, for nodes that are padded to ``size``."""
    n, dim = edges.shape[0], manifold.dim
    # The sweeps that need the clusters' members come first, as moving single nodes outdates them.
    plan: list[tuple[Any, Any]] = [(RESCALE, 0)]
    if has_clusters(manifold):
        plan.append((rng.choice([SLIDE, TURN], BATCH), CLUSTER_LEVEL))
    plan.append((rng.choice([SLIDE, TURN, FLIP], BATCH), rng.integers(1, LEVELS, BATCH)))
    plan += [(SLIDE, 0), (TURN, 0), (JUMP, 0)]
    shape = (BATCH, len(plan))
    kind, level = np.empty((2, *shape), int)
    for place, planned in enumerate(plan):
        kind[:, place], level[:, place] = planned

    order = np.tile(np.arange(size), (BATCH, 1))
    order[:, :n] = rng.permuted(order[:, :n], axis=1)
    lengths = np.exp(_LENGTH_SPREAD * rng.standard_normal((*shape, size)))
    lengths = np.where(rng.random(lengths.shape) < 0.5, lengths, -lengths)
    exponentials = rng.standard_exponential(lengths.shape)
    anchors = np.zeros((BATCH, 2, size), int)
    anchors[..., :n], usable = _anchors(edges, order[:, :n], rng)
    exponentials[:, -1, :n][~usable] = -np.inf
    plane = np.zeros((*shape, 2, dim, 1))
    plane[:, :, :dim, :, 0] = np.linalg.qr(rng.standard_normal((*shape, dim, 2))).Q.mT
    return Noise(
        sweeps=SweepNoise(kind, level, lengths, exponentials, plane),
        hierarchy=HierarchyNoise.draw(BATCH, size, dim, rng),
        order=order,
        anchors=anchors,
        direction=rng.standard_normal((BATCH, PARAMETERS)),
        along_ridge=np.where(rng.random(BATCH) < _RIDGE_SHARE, rng.standard_cauchy(BATCH), 0),
        heat=heats,
        rate=rates,
    )


def _anchors(
    edges: sparse.csr_array, order: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Two random neighbours of each node for each iteration, and whether it can jump by them."""
    picks = rng.random((BATCH, 2, edges.shape[0])) * np.diff(edges.indptr)
    neighbours = np.pad(edges.indices, (0, 1))[edges.indptr[:-1] + picks.astype(int)]
    # Proposals are made before the sweep, so a node's anchors must come after it in the sweep.
    turns = order.argsort(axis=1)[:, None]
    later = (np.take_along_axis(turns, neighbours, axis=2) > turns).all(axis=1)
    return neighbours, later & (neighbours[:, 0] != neighbours[:, 1])
