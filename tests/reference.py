"""Plain float64 NumPy versions of the model's quantities, written apart from the library's."""

import numpy as np
from scipy.special import expit

import clsverify as cv

MANIFOLDS = ["euclidean", "hyperbolic", "sphere"]


def distances(space, x):
    """By the textbook formulas, in extended precision so that they keep enough digits."""
    x = np.asarray(x, np.longdouble)
    r = np.sqrt((x**2).sum(axis=1))[:, None]
    u = x / np.where(r > 0, r, 1)
    if isinstance(space.manifold, cv.Euclidean):
        d = np.sqrt(((x[:, None] - x) ** 2).sum(axis=2))
    elif isinstance(space.manifold, cv.Hyperbolic):
        gap = ((u[:, None] - u) ** 2).sum(axis=2)
        d = np.arccosh(np.cosh(r - r.T) + np.sinh(r) * np.sinh(r.T) * gap / 2)
    else:
        scale = 2 * space.manifold.radius / np.pi
        unit = np.hstack([np.sin(r / scale) * u, np.cos(r / scale)])
        d = scale * np.arccos(np.clip(unit @ unit.T, -1, 1))
    return d.astype(float)


def dyads(matrix):
    return np.asarray(matrix, float)[np.triu_indices(len(matrix), 1)]


def logits(space, x):
    """One per dyad."""
    d, link = dyads(distances(space, x)), space.link
    if isinstance(link, cv.Bounded):
        return link.bound * (2 * 0.5 ** (d / link.threshold) - 1)
    return (link.threshold - d) / (2 * link.temperature)


def loglik(space, adjacency, x, counted=None):
    odds, edges = logits(space, x), dyads(adjacency)
    terms = -edges * np.logaddexp(0, -odds) - (1 - edges) * np.logaddexp(0, odds)
    return np.average(terms, weights=None if counted is None else dyads(counted))


def kl(true_logits, fitted_logits):
    def log_chances(odds):
        return -np.logaddexp(0, -odds), -np.logaddexp(0, odds)

    pairs = zip(log_chances(true_logits), log_chances(fitted_logits), strict=True)
    return sum(np.exp(true) * (true - fitted) for true, fitted in pairs).mean()


def kl_null(true_logits):
    mean = expit(true_logits).mean()
    return kl(true_logits, np.log(mean / (1 - mean)))


def deviation(space, residual, x):
    return (dyads(residual) * logits(space, x)).mean()


def in_domain(space, x):
    reach = space.manifold.radius * (2 if isinstance(space.manifold, cv.Sphere) else 1)
    return np.linalg.norm(x, axis=1).max() <= reach * (1 + 1e-12)


def draw(manifold, n=64, seed=0, **settings):
    space = cv.LatentSpace.standard(manifold, n=n, **settings)
    return space, cv.simulate(space, n=n, seed=seed)
