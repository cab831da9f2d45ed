"""Laws of the true positions. Each is a function (manifold, n, rng) -> (n, dim) points."""

import functools
from collections.abc import Callable

import numpy as np

from .._utils.errors import Impossible, InputError
from ..geometry.hyperbolic import log_sinh, sample_ball
from ..geometry.manifold import Manifold
from ..geometry.positions import distances_between, project

Density = Callable[[Manifold, int, np.random.Generator], np.ndarray]

DEGREE_EXPONENT = 2.5


def uniform(manifold: Manifold, n: int, rng: np.random.Generator) -> np.ndarray:
    """Uniform in the domain."""
    return manifold.sample(n, rng)


def gaussian(manifold: Manifold, n: int, rng: np.random.Generator) -> np.ndarray:
    """Normal in normal coordinates, root mean square radius ρ/2, conditioned on the domain."""
    return _scatter(manifold, np.zeros((n, manifold.dim)), manifold.radius / 2, rng)


def quasi_uniform(
    manifold: Manifold, n: int, rng: np.random.Generator, degree_exponent: float = DEGREE_EXPONENT
) -> np.ndarray:
    """Krioukov et al.'s radial density sinh(αr)^(dim − 1) up to ρ, on any manifold.

    In hyperbolic space, degrees then follow a power law with ``degree_exponent`` = 2α + 1.
    """
    alpha = (degree_exponent - 1) / 2
    return project(manifold, sample_ball(n, manifold.dim, manifold.radius, rng, alpha))


def two_clusters(
    manifold: Manifold, n: int, rng: np.random.Generator, threshold: float
) -> np.ndarray:
    """Two points one ``threshold`` apart, with half of the nodes at each."""
    sites = np.zeros((2, manifold.dim))
    sites[:, 0] = -threshold / 2, threshold / 2
    sites = project(manifold, sites)
    if not np.isclose(distances_between(manifold, sites[:1], sites[1:])[0], threshold):
        raise Impossible(f"two clusters {threshold:g} apart do not fit in this domain")
    return sites[rng.permutation(n) % 2]


def mixture(manifold: Manifold, n: int, rng: np.random.Generator) -> np.ndarray:
    """Three equally likely normal clusters of root mean square radius ρ/4, up to ρ/2 out."""
    angles = 2 * np.pi * rng.integers(3, size=n) / 3
    centres = np.zeros((n, manifold.dim))
    centres[:, :2] = np.column_stack([np.sin(angles), np.cos(angles)])[:, : manifold.dim]
    return _scatter(manifold, centres * manifold.radius / 2, manifold.radius / 4, rng)


def with_settings(density: Density, *, degree_exponent: float, threshold: float) -> Density:
    """A bundled density with the values that it takes from its space; any other as it is."""
    if density is two_clusters:
        return functools.partial(two_clusters, threshold=threshold)
    if density is quasi_uniform and degree_exponent != DEGREE_EXPONENT:
        return functools.partial(quasi_uniform, degree_exponent=degree_exponent)
    return density


def scales_with_domain(density: Density) -> bool:
    """Whether the law's spread is a fixed share of the domain's radius."""
    return density in (gaussian, mixture)


def radial_log_density(
    density: Density, manifold: Manifold, radii: np.ndarray
) -> np.ndarray | None:
    """The law of the distance from the origin, up to a constant, if directions are uniform."""
    power = manifold.dim - 1
    if manifold.curvature is None:
        return None
    if density is uniform:
        return power * manifold.log_circumference(radii)
    if density is gaussian:
        return power * np.log(radii) - 2 * manifold.dim * (radii / manifold.radius) ** 2
    if getattr(density, "func", density) is quasi_uniform:
        exponent = getattr(density, "keywords", {}).get("degree_exponent", DEGREE_EXPONENT)
        log_density = power * log_sinh((exponent - 1) / 2 * radii)
        return np.where(radii < manifold.radius, log_density, -np.inf)
    return None


def _scatter(
    manifold: Manifold, centres: np.ndarray, spread: float, rng: np.random.Generator
) -> np.ndarray:
    points, outside = centres.copy(), np.ones(len(centres), bool)
    for _ in range(1000):
        points[outside] = rng.normal(centres[outside], spread / np.sqrt(manifold.dim))
        drawn = points[outside]
        outside[outside] = ~np.isclose(project(manifold, drawn), drawn, rtol=1e-12).all(axis=1)
        if not outside.any():
            return points
    raise InputError("this density has almost no mass in the manifold's domain")
