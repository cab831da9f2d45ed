"""A test of a new manifold against what the library assumes of it."""

import functools

import jax
import numpy as np

from .._jax.fusion import stored_jit
from .._jax.precision import float64
from .._utils.arguments import generator
from .._utils.errors import InputError
from .euclidean import Euclidean
from .hyperbolic import Hyperbolic
from .manifold import Manifold
from .positions import project
from .sphere import Sphere

_POINTS = 96
_SLACK = 1e-6
"""For rounding, as a share of the radius."""
_KAPPA_STEPS = 500
"""Of replicator dynamics. Too few could only miss a fault, never report a false one."""


@float64
def check_manifold(manifold: Manifold, *, seed: int = 0) -> None:
    """Raise `InputError`, naming each requirement that ``manifold`` breaks on random points.

    If it gives κ, and so claims a certificate, negative type and the size of κ are tested too.

    Parameters
    ----------
    manifold : Manifold
        An instance, with the dimension and radius to test.
    seed : int

    Examples
    --------
    >>> import clsverify as cv
    >>> cv.check_manifold(cv.Sphere(dim=2, radius=3.0))
    """
    if not isinstance(manifold, Manifold):
        raise InputError("check_manifold takes an instance of a Manifold, such as Torus(2, 3.0)")
    x, d = _probe(manifold, seed)
    manifold.validate()
    slack = _SLACK * manifold.radius
    slopes = jax.jit(
        jax.grad(lambda y: manifold.distance(y, jax.lax.stop_gradient(y[::-1])).sum())
    )(x[:_POINTS])
    properties = {
        "a point is at distance 0 from itself": d.diagonal().max() <= slack,
        "distance is symmetric": np.abs(d - d.T).max() <= slack,
        "the triangle inequality holds": (d <= (d[:, :, None] + d).min(axis=1) + slack).all(),
        "distance has a finite gradient between distinct points": np.isfinite(slopes).all(),
        "project leaves points of the domain alone": np.allclose(project(manifold, x), x),
    }
    _require(manifold, _bound_properties(manifold, d) | properties)


@functools.lru_cache(maxsize=256)
@float64
def check_bounds(manifold: Manifold) -> None:
    """The part of `check_manifold` without which a bound on Γ_n would be false."""
    manifold.validate()
    if type(manifold) not in (Euclidean, Hyperbolic, Sphere):
        _require(manifold, _bound_properties(manifold, _probe(manifold, 0)[1]))


def _probe(manifold: Manifold, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Points inside the domain, then some at its edge; and their distances."""
    rng = generator(seed)
    inside = np.asarray(manifold.sample(_POINTS, rng), float)
    if inside.shape != (_POINTS, manifold.dim):
        raise InputError(f"sample({_POINTS}, rng) must have shape ({_POINTS}, {manifold.dim})")
    far = np.vstack([manifold.extremes(16, rng), 3 * inside[:16]])
    x = np.vstack([inside, project(manifold, far)])
    return x, np.asarray(_all_distances(manifold, x))


@stored_jit
def _all_distances(manifold: Manifold, x: jax.Array) -> jax.Array:
    return manifold.distance(x[:, None], x[None])


def _bound_properties(manifold: Manifold, d: np.ndarray) -> dict[str, bool]:
    if not (np.isfinite(d).all() and d.min() >= 0):
        return {"distance is finite and not negative, from a point to itself too": False}
    slack = _SLACK * manifold.radius
    properties = {"the diameter is at most 2·radius": d.max() <= 2 * manifold.radius + slack}
    if (kappa := manifold.kappa()) is not None:
        centred = d - d.mean(axis=0) - d.mean(axis=1)[:, None] + d.mean()
        properties["the metric is of negative type"] = np.linalg.eigvalsh(centred)[-1] <= slack
        properties["κ bounds ‖φ‖²"] = _least_kappa(d) <= kappa + slack
        if manifold.constant_norm:
            properties["‖φ‖² equals κ"] = np.linalg.eigvalsh(kappa - d / 2)[0] >= -slack
    return properties


def _require(manifold: Manifold, properties: dict[str, bool]) -> None:
    if broken := [name for name, holds in properties.items() if not holds]:
        raise InputError(f"{type(manifold).__name__} fails these checks: {'; '.join(broken)}")


def _least_kappa(d: np.ndarray) -> float:
    """The smallest ball around the φ(x) has squared radius max μᵀ·d·μ/2 over distributions μ."""
    weights = np.full(len(d), 1 / len(d))
    for _ in range(_KAPPA_STEPS):
        weights *= d @ weights
        weights /= weights.sum()
    return float(weights @ d @ weights / 2)
