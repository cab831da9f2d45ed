"""Isometries of a latent space: drawing one, and finding the one that best matches two layouts."""

from typing import Protocol

import jax
import numpy as np
from jax import Array
from numpy.typing import ArrayLike
from scipy import linalg, optimize

from .._jax.precision import float64
from .._jax.threads import single_blas_thread
from .._jax.tiles import padded
from .._utils.arguments import generator
from .manifold import Manifold
from .positions import as_positions

_ANCHORS = 8


class Space(Protocol):
    """What alignment needs of a `LatentSpace`."""

    @property
    def manifold(self) -> Manifold: ...


@float64
def random_isometry(
    space: Space, positions: ArrayLike, *, seed: int = 0, mirror: bool = False
) -> np.ndarray:
    """The positions after a random rotation and translation, which may leave the domain.

    With ``mirror`` the isometry is from the other component of the group: it reverses orientation.
    """
    manifold, rng = space.manifold, generator(seed)
    x = as_positions(manifold, positions)
    turn = _nearest_orthogonal(rng.standard_normal((manifold.dim,) * 2), -1 if mirror else 1)
    return np.array(_translate(manifold, _pad(x @ turn), manifold.sample(1, rng)[0]))[: len(x)]


def align(
    space: Space, positions: ArrayLike, target: ArrayLike, *, reflections: bool = True
) -> np.ndarray:
    """The image of ``positions`` under the isometry with the least total distance to ``target``."""
    return _best_match(space.manifold, positions, target, reflections)[1]


def class_distance(
    space: Space, positions: ArrayLike, other: ArrayLike, *, reflections: bool = True
) -> float:
    """(3.2): the least sum over nodes of dist(x_i, φ(y_i)) among isometries φ.

    It is found by local search from several starts, so can only err upward.
    """
    return _best_match(space.manifold, positions, other, reflections)[0]


@float64
@single_blas_thread
def _best_match(
    manifold: Manifold, positions: ArrayLike, target: ArrayLike, reflections: bool
) -> tuple[float, np.ndarray]:
    x = as_positions(manifold, positions)
    n, dim = x.shape
    x, y = _pad(x), _pad(as_positions(manifold, target, n))
    # An isometry that matches one node is a rotation about it, which Procrustes' method finds.
    central = np.argsort((x[:n] ** 2 + y[:n] ** 2).sum(axis=1))[:_ANCHORS]
    anchors = [(np.zeros(dim), np.zeros(dim)), *zip(x[central], y[central], strict=True)]
    views = [
        (np.asarray(_translate(manifold, x, -a)), np.asarray(_translate(manifold, y, -b)), b)
        for a, b in anchors
    ]
    upper = np.triu_indices(dim, 1)

    def moved(change: np.ndarray, source: np.ndarray) -> Array:
        skew = np.zeros((dim, dim))
        skew[upper] = change[dim:]
        return _translate(manifold, source @ linalg.expm(skew - skew.T), change[:dim])

    def cost(change: np.ndarray, source: np.ndarray, goal: np.ndarray) -> float:
        return np.asarray(_gaps(manifold, moved(change, source), goal))[:n].sum()

    still = np.zeros(dim + len(upper[0]))
    reach = [(-manifold.radius, manifold.radius)] * dim + [(-np.pi, np.pi)] * len(upper[0])
    matches = []
    for sign in (1, -1) if reflections else (1,):
        starts = [(a @ _nearest_orthogonal(a[:n].T @ b[:n], sign), b, at) for a, b, at in views]
        for source, goal, at in sorted(starts, key=lambda start: cost(still, *start[:2]))[:2]:
            found = optimize.minimize(cost, still, (source, goal), method="L-BFGS-B", bounds=reach)
            matches.append((float(found.fun), _translate(manifold, moved(found.x, source), at)))
    total, aligned = min(matches, key=lambda match: match[0])
    return total, np.array(aligned)[:n]


def _nearest_orthogonal(matrix: np.ndarray, determinant: int) -> np.ndarray:
    left, _, right = np.linalg.svd(matrix)
    left[:, -1] *= determinant * np.sign(np.linalg.det(left @ right))
    return left @ right


def _pad(x: np.ndarray) -> np.ndarray:
    """To one of few sizes, as each is compiled."""
    size = 512
    while size < len(x):
        size *= 4
    return padded(x, (size, x.shape[1]))


@jax.jit
def _translate(manifold: Manifold, x: Array, shift: Array) -> Array:
    return manifold.translate(x, shift)


@jax.jit
def _gaps(manifold: Manifold, x: Array, y: Array) -> Array:
    return manifold.distance(x, y)
