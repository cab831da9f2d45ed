"""Checking a user's coordinates, and bringing them into the domain."""

import jax
import numpy as np
from jax import Array
from numpy.typing import ArrayLike

from .._jax.precision import float64
from .._jax.tiles import SIDE, padded
from .._utils.errors import InputError
from .manifold import Manifold


def as_positions(manifold: Manifold, positions: ArrayLike, n: int | None = None) -> np.ndarray:
    """Checked (n, dim) float64 coordinates."""
    x = np.asarray(positions, float)
    if x.ndim != 2 or x.shape[1] != manifold.dim or len(x) != (n or len(x)) or len(x) < 2:
        wanted = f"({n}, {manifold.dim})" if n else f"(n, {manifold.dim}) with n of at least 2"
        raise InputError(f"positions must have shape {wanted}, not {x.shape}")
    if not np.isfinite(x).all():
        raise InputError("positions hold NaN or infinite coordinates")
    return x


@float64
def project(manifold: Manifold, positions: np.ndarray) -> np.ndarray:
    blocks = [
        _project(manifold, padded(positions[start : start + SIDE], (SIDE, manifold.dim)))
        for start in range(0, len(positions), SIDE)
    ]
    return np.concatenate(blocks)[: len(positions)]


@jax.jit
def _project(manifold: Manifold, positions: Array) -> Array:
    return manifold.project(positions)
