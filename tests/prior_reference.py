"""Draws from the posterior sampler's prior in plain NumPy, written apart from the library's."""

import numpy as np

import clsverify as cv

CLUSTERS, LEAST_SPREAD = 24, 0.1


def draw_prior(space, prior, free, n, count, rng):
    """Up to ``count`` layouts (count, n, dim), with their thresholds and temperatures."""
    manifold, dim = space.manifold, space.manifold.dim
    log_shape, depth, clustering, log_spread, log_odds, log_temperature = (
        rng.normal(mean, deviation, (count, 1)) for mean, deviation in prior
    )
    temperature = np.exp(log_temperature)
    if "temperature" not in free:
        temperature = np.full((count, 1), space.link.temperature)
    threshold = 2 * temperature * log_odds
    if manifold.curvature is None:
        x = manifold.sample(count * n, rng).reshape(count, n, dim)
        return x, threshold[:, 0], temperature[:, 0]
    a = np.exp(log_shape)
    b = 0.5 + np.exp(a * depth)

    def radial(size):
        shares = (1 - rng.random((count, size)) ** (1 / b)) ** (1 / a)
        directions = rng.standard_normal((count, size, dim))
        directions /= np.linalg.norm(directions, axis=-1, keepdims=True)
        return _lengths(manifold, shares ** (1 / dim))[..., None] * directions

    x = radial(n)
    if not isinstance(manifold, cv.Hyperbolic):
        members = rng.integers(CLUSTERS, size=(count, n, 1))
        spread = 2 * temperature * np.exp(log_spread)
        near = rng.normal(np.take_along_axis(radial(CLUSTERS), members, axis=1), spread[..., None])
        clustered = rng.logistic(size=(count, n)) < clustering
        x = np.where(clustered[..., None], near, x)
    extent = manifold.radius * (2 if isinstance(manifold, cv.Sphere) else 1)
    kept = (np.linalg.norm(x, axis=-1) < extent).all(axis=1)
    kept &= log_spread[:, 0] > np.log(LEAST_SPREAD)
    return x[kept], threshold[kept, 0], temperature[kept, 0]


def _lengths(manifold, fraction):
    """The radius of the disc that has ``fraction``² of the domain's area."""
    if isinstance(manifold, cv.Hyperbolic):
        return np.arccosh(1 + fraction**2 * (np.cosh(manifold.radius) - 1))
    if isinstance(manifold, cv.Sphere):
        return 2 * manifold.radius / np.pi * np.arccos(1 - 2 * fraction**2)
    return manifold.radius * fraction
