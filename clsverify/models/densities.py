"""Laws of the true positions. Each is a function (manifold, n, rng) -> (n, dim) points."""

import numpy as np

from .._utils.errors import InputError
from ..geometry.hyperbolic import sample_ball
from ..geometry.manifold import Manifold
from ..geometry.positions import project


def uniform(manifold: Manifold, n: int, rng: np.random.Generator) -> np.ndarray:
    """Uniform in the domain."""
    return manifold.sample(n, rng)


def gaussian(manifold: Manifold, n: int, rng: np.random.Generator) -> np.ndarray:
    """Normal in normal coordinates, root mean square radius ρ/2, conditioned on the domain."""
    return _scatter(manifold, np.zeros((n, manifold.dim)), manifold.radius / 2, rng)


def quasi_uniform(manifold: Manifold, n: int, rng: np.random.Generator) -> np.ndarray:
    """Krioukov et al.'s radial density sinh(αr)^(dim − 1) with α = 3/4, on any manifold.

    In the hyperbolic plane, degrees then follow a power law with exponent 2α + 1 = 2.5.
    """
    return project(manifold, sample_ball(n, manifold.dim, manifold.radius, rng, alpha=0.75))


def mixture(manifold: Manifold, n: int, rng: np.random.Generator) -> np.ndarray:
    """Three equally likely normal clusters of root mean square radius ρ/4, up to ρ/2 out."""
    angles = 2 * np.pi * rng.integers(3, size=n) / 3
    centres = np.zeros((n, manifold.dim))
    centres[:, :2] = np.column_stack([np.sin(angles), np.cos(angles)])[:, : manifold.dim]
    return _scatter(manifold, centres * manifold.radius / 2, manifold.radius / 4, rng)


def _scatter(
    manifold: Manifold, centres: np.ndarray, spread: float, rng: np.random.Generator
) -> np.ndarray:
    points, outside = centres.copy(), np.ones(len(centres), bool)
    for _ in range(1000):
        points[outside] = rng.normal(centres[outside], spread / np.sqrt(manifold.dim))
        outside = ~np.isclose(project(manifold, points), points, rtol=1e-12).all(axis=1)
        if not outside.any():
            return points
    raise InputError("this density has almost no mass in the manifold's domain")
