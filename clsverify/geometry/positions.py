"""Checking a user's coordinates, and bringing them into the domain."""

import jax
import numpy as np
from jax import Array
from numpy.typing import ArrayLike

from .._jax.fusion import native, stored_jit
from .._jax.tiles import by_rows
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


def project(manifold: Manifold, positions: np.ndarray) -> np.ndarray:
    """The nearest points of the domain."""
    return by_rows(lambda x: _project(manifold, x), positions)


def distances_between(manifold: Manifold, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The distance from each row of ``x`` to the same row of ``y``."""
    return by_rows(lambda a, b: compiled_distance(manifold, a, b), x, y)


def translated(manifold: Manifold, x: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """Each point after its own translation; a plain sum if the manifold gives no translations."""
    if type(manifold).translate is Manifold.translate:
        return x + shifts
    return by_rows(lambda a, b: _translate(manifold, a, b), x, shifts)


def on_boundary(manifold: Manifold, positions: np.ndarray, share: float = 0.999) -> np.ndarray:
    """Whether each point lies beyond this share of the way from the origin to the boundary.

    Where the domain wraps round, as a sphere or a torus does, no point is near a boundary.
    """
    pushed = positions / share
    return distances_between(manifold, pushed, project(manifold, pushed)) > 1e-6 * manifold.radius


@native
def compiled_distance(manifold: Manifold, x: Array, y: Array) -> Array:
    """`Manifold.distance`, compiled once for each shape; to be called in `float64`."""
    return manifold.distance(x, y)


@stored_jit
def _project(manifold: Manifold, positions: Array) -> Array:
    return manifold.project(positions)


@stored_jit
def _translate(manifold: Manifold, x: Array, shifts: Array) -> Array:
    return jax.vmap(manifold.translate)(x, shifts)
