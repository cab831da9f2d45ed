"""Distances and logits of chosen pairs, with no n×n array."""

import numpy as np
from jax import Array

from .._jax.fusion import native
from .._jax.precision import float64
from .._jax.tiles import padded
from ..geometry.manifold import Manifold, unit_rows
from ..geometry.sphere import Sphere
from ..models.space import LatentSpace

_BLOCK = 4096


@float64
def gaps(manifold: Manifold, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The distance from each row of ``x`` to the same row of ``y``."""
    blocks = [
        _gaps(manifold, *(padded(end[at : at + _BLOCK], (_BLOCK, manifold.dim)) for end in (x, y)))
        for at in range(0, len(x), _BLOCK)
    ]
    return np.concatenate([np.empty(0), *blocks])[: len(x)]


def pair_logits(space: LatentSpace, positions: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """The logistic link's λ for (m, 2) pairs of node numbers."""
    distance = gaps(space.manifold, positions[pairs[:, 0]], positions[pairs[:, 1]])
    return (space.link.threshold - distance) / (2 * space.link.temperature)


def unit_vectors(sphere: Sphere, positions: np.ndarray) -> np.ndarray:
    """The points in R^(dim + 1), in NumPy, so that no new size is compiled."""
    angles = np.linalg.norm(positions, axis=1, keepdims=True) / sphere.scale
    return np.hstack([np.sin(angles) * unit_rows(positions), np.cos(angles)])


@native
def _gaps(manifold: Manifold, x: Array, y: Array) -> Array:
    return manifold.distance(x, y)
