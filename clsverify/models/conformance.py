"""A test of a new manifold against what the library assumes of it."""

import jax
import numpy as np

from ..errors import InputError
from ..geometry.manifold import Manifold
from ..precision import float64
from .likelihood import distances
from .links import Logistic
from .space import LatentSpace
from .tiles import project

_POINTS = 96


@float64
def check_manifold(manifold: Manifold, *, seed: int = 0) -> None:
    """Raise `InputError`, naming each promise that ``manifold`` breaks on random points.

    If it gives κ, and so claims a certificate, negative type and the size of κ are tested too.
    """
    if not isinstance(manifold, Manifold):
        raise InputError("check_manifold takes an instance of a Manifold, such as Torus(2, 3.0)")
    rng = np.random.default_rng(seed)
    inside = np.asarray(manifold.sample(_POINTS, rng), float)
    if inside.shape != (_POINTS, manifold.dim):
        raise InputError(f"sample({_POINTS}, rng) must have shape ({_POINTS}, {manifold.dim})")
    far = np.vstack([manifold.extremes(16, rng), 3 * inside[:16]])
    x = np.vstack([inside, project(manifold, far)])
    space = LatentSpace(manifold, Logistic(1.0, 1.0))
    d = np.asarray(jax.jit(manifold.distance)(x[:, None], x[None]))
    slack = 1e-6 * manifold.radius
    slopes = jax.jit(
        jax.grad(lambda y: manifold.distance(y, jax.lax.stop_gradient(y[::-1])).sum())
    )(inside)
    promises = {
        "distance is finite and not negative": np.isfinite(d).all() and d.min() >= 0,
        "a point is at distance 0 from itself": d.diagonal().max() <= slack,
        "distance is symmetric": np.abs(d - distances(space, x)).max() <= slack,
        "the triangle inequality holds": (d <= (d[:, :, None] + d).min(axis=1) + slack).all(),
        "the diameter is at most 2·radius": d.max() <= 2 * manifold.radius + slack,
        "distance has a finite gradient between distinct points": np.isfinite(slopes).all(),
        "project leaves points of the domain alone": np.allclose(project(manifold, x), x),
    }
    if (kappa := manifold.kappa()) is not None and np.isfinite(d).all():
        centred = d - d.mean(axis=0) - d.mean(axis=1)[:, None] + d.mean()
        promises["the metric is of negative type"] = np.linalg.eigvalsh(centred)[-1] <= slack
        promises["κ bounds ‖φ‖²"] = _least_kappa(d) <= kappa + slack
        if manifold.constant_norm:
            promises["‖φ‖² equals κ"] = np.linalg.eigvalsh(kappa - d / 2)[0] >= -slack
    if broken := [promise for promise, kept in promises.items() if not kept]:
        raise InputError(f"{type(manifold).__name__} fails these checks: {'; '.join(broken)}")


def _least_kappa(d: np.ndarray) -> float:
    """The smallest ball around the φ(x) has squared radius max μᵀ·d·μ/2 over distributions μ."""
    weights = np.full(len(d), 1 / len(d))
    for _ in range(500):
        weights *= d @ weights
        weights /= weights.sum()
    return float(weights @ d @ weights / 2)
