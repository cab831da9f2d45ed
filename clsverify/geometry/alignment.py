"""Isometries of a latent space: drawing one, and finding the one that best matches two layouts."""

from typing import NamedTuple, Protocol

import jax
import numpy as np
from jax import Array
from numpy.typing import ArrayLike
from scipy import optimize

from .._jax.fusion import native
from .._jax.precision import float64
from .._jax.threads import single_blas_thread
from .._jax.tiles import SIDE, padded
from .._utils.arguments import generator
from .manifold import Manifold
from .positions import as_positions

_ANCHORS = 7
"""Central nodes, each of which gives a start. With the origin they fill two batches."""
_BATCH = 4
"""Isometries applied in one call: a point and its three finite differences in two dimensions."""
_SEARCHED_NODES = 4096
"""A larger layout is aligned by a sample, which fixes the few parameters of an isometry."""
_STARTS = 2
"""Refined for each orientation. With one, some hyperbolic fits ended 1.5% too high."""
_RIVAL_START = 1.5
"""A start is refined only if its cost is within this factor of the best start's."""
_DIFFERENCE_STEP = 1e-8
_TOLERANCE = 1e-5
"""The relative fall in cost at which a refinement stops."""


class Space(Protocol):
    """What alignment needs of a `LatentSpace`."""

    @property
    def manifold(self) -> Manifold: ...


@float64
def random_isometry(
    space: Space, positions: ArrayLike, *, seed: int = 0, mirror: bool = False
) -> np.ndarray:
    """The positions after a random rotation and translation, which may leave the domain.

    Parameters
    ----------
    space : LatentSpace
        Gives the manifold.
    positions : array_like
        (n, dim) normal coordinates.
    seed : int
        Chooses the isometry.
    mirror : bool
        Draw from the other component of the group, which reverses orientation.

    Returns
    -------
    numpy.ndarray
        (n, dim) normal coordinates, with the same distances between them.
    """
    manifold, rng = space.manifold, generator(seed)
    x = as_positions(manifold, positions)
    turn = _nearest_orthogonal(rng.standard_normal((manifold.dim,) * 2), -1 if mirror else 1)
    return _translated(manifold, x @ turn, manifold.sample(1, rng)[0])


def align(
    space: Space, positions: ArrayLike, target: ArrayLike, *, reflections: bool = True
) -> np.ndarray:
    """The image of ``positions`` under the isometry with the least total distance to ``target``.

    Parameters
    ----------
    space : LatentSpace
        Gives the manifold, which must have a ``translate`` method.
    positions, target : array_like
        (n, dim) normal coordinates of the same nodes.
    reflections : bool
        Whether the isometry may reverse orientation.

    Returns
    -------
    numpy.ndarray
        (n, dim) normal coordinates, which may lie outside the domain.
    """
    return _best_match(space.manifold, positions, target, reflections)[1]


def class_distance(
    space: Space, positions: ArrayLike, other: ArrayLike, *, reflections: bool = True
) -> float:
    """(3.2): the least sum over nodes of dist(x_i, φ(y_i)) among isometries φ.

    The isometry is found by local search from several starts, on at most 4096 nodes. The sum is
    over all the nodes, so it can only err upward.

    Parameters
    ----------
    space : LatentSpace
        Gives the manifold, which must have a ``translate`` method.
    positions, other : array_like
        (n, dim) normal coordinates of the same nodes.
    reflections : bool
        Whether the isometry may reverse orientation.

    Returns
    -------
    float
        The sum of the n distances.

    Examples
    --------
    >>> import clsverify as cv
    >>> space = cv.LatentSpace.standard("euclidean", n=64)
    >>> x = cv.sample_positions(space, n=64)
    >>> cv.class_distance(space, cv.random_isometry(space, x), x) < 1e-6
    True
    """
    return _best_match(space.manifold, positions, other, reflections)[0]


class _Start(NamedTuple):
    """An isometry that matches one anchor and turns about it; and its sum of distances."""

    cost: float
    anchor: int
    turn: np.ndarray


@float64
@single_blas_thread
def _best_match(
    manifold: Manifold, positions: ArrayLike, target: ArrayLike, reflections: bool
) -> tuple[float, np.ndarray]:
    """The least sum of distances that was found, and the aligned positions."""
    x = as_positions(manifold, positions)
    n, dim = x.shape
    y = as_positions(manifold, target, n)
    searched = np.arange(n)
    if n > _SEARCHED_NODES:
        searched = generator(0).choice(n, _SEARCHED_NODES, replace=False)
    # An isometry that matches one node is a rotation about it, which Procrustes' method finds.
    central = np.argsort((x**2 + y**2).sum(axis=1))[:_ANCHORS]
    x_anchors, y_anchors = (np.vstack([np.zeros(dim), each[central]]) for each in (x, y))
    sources = _move(manifold, x[searched], -x_anchors)[0]
    goals = _move(manifold, y[searched], -y_anchors)[0]

    starts = []
    for sign in (1, -1) if reflections else (1,):
        turns = _nearest_orthogonal(sources.mT @ goals, sign)
        costs = _move(manifold, sources @ turns, np.zeros_like(x_anchors), goals)[1].sum(axis=1)
        starts += [_Start(costs[i], i, turns[i]) for i in np.argsort(costs)[:_STARTS]]
    least = min(start.cost for start in starts)
    refined = [
        (*_refine(manifold, sources[start.anchor] @ start.turn, goals[start.anchor]), start)
        for start in starts
        if start.cost <= _RIVAL_START * least
    ]
    _, turn, shift, start = min(refined, key=lambda found: found[0])

    centred = _translated(manifold, x, -x_anchors[start.anchor])
    moved = _translated(manifold, centred @ start.turn @ turn, shift)
    aligned, gaps = _move(manifold, moved, y_anchors[[start.anchor]], y)
    return float(gaps.sum()), aligned[0]


def _refine(
    manifold: Manifold, source: np.ndarray, goal: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """The mean distance after the rotation and then the shift that L-BFGS finds; and those two."""
    dim = manifold.dim
    rows, columns = np.triu_indices(dim, 1)
    count = dim + len(rows)
    probes = _DIFFERENCE_STEP * np.vstack([np.zeros(count), np.eye(count)])

    def rotations(changes: np.ndarray) -> np.ndarray:
        """Cayley's transform of each change's angles."""
        skew = np.zeros((len(changes), dim, dim))
        skew[:, rows, columns] = changes[:, dim:] / 2
        skew = skew - skew.mT
        return np.linalg.solve(np.eye(dim) - skew, np.eye(dim) + skew)

    def gaps_and_slopes(change: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        changes = change + probes
        gaps = _move(manifold, source @ rotations(changes), changes[:, :dim], goal)[1]
        return gaps[0], (gaps[1:] - gaps[0]) / _DIFFERENCE_STEP

    gaps, slopes = gaps_and_slopes(np.zeros(count))
    first = gaps.mean()
    if first == 0:
        return 0.0, np.eye(dim), np.zeros(dim)
    # A unit of each parameter moves the nodes about as far as they are from their goals.
    limits = np.r_[np.full(dim, manifold.radius), np.full(len(rows), np.pi)]
    units = first / np.maximum(np.abs(slopes).mean(axis=1), first / limits)

    def cost(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        gaps, slopes = gaps_and_slopes(scaled * units)
        return gaps.mean() / first, slopes.mean(axis=1) * units / first

    found = optimize.minimize(
        cost,
        np.zeros(count),
        jac=True,
        method="L-BFGS-B",
        bounds=optimize.Bounds(-limits / units, limits / units),
        options={"ftol": _TOLERANCE},
    )
    change = found.x * units
    return found.fun * first, rotations(change[None])[0], change[:dim]


def _nearest_orthogonal(matrices: np.ndarray, determinant: int) -> np.ndarray:
    left, _, right = np.linalg.svd(matrices)
    left[..., -1] *= determinant * np.sign(np.linalg.det(left @ right))[..., None]
    return left @ right


def _translated(manifold: Manifold, x: np.ndarray, shift: np.ndarray) -> np.ndarray:
    return _move(manifold, x, shift[None])[0][0]


def _move(
    manifold: Manifold, x: np.ndarray, shifts: np.ndarray, goals: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The points after each of k translations, (k, n, dim); and their distances to ``goals``.

    ``x`` and ``goals`` are (n, dim) or (k, n, dim). The work is done in blocks of one shape, so
    one compilation serves every n.
    """
    n, dim = x.shape[-2:]
    shape = (len(shifts), n, dim)
    per_shift = -(-n // SIDE)
    count = -(-len(shifts) * per_shift // _BATCH) * _BATCH

    def blocks(points: np.ndarray) -> np.ndarray:
        whole = padded(np.broadcast_to(points, shape), (len(shifts), per_shift * SIDE, dim))
        return padded(whole.reshape(-1, SIDE, dim), (count, SIDE, dim))

    points, ends = blocks(x), blocks(x if goals is None else goals)
    repeated = padded(shifts.repeat(per_shift, axis=0), (count, dim))
    moved, gaps = np.empty_like(points), np.empty((count, SIDE))
    for first in range(0, count, _BATCH):
        part = slice(first, first + _BATCH)
        moved[part], gaps[part] = _move_blocks(manifold, points[part], repeated[part], ends[part])
    used = len(shifts) * per_shift
    moved = moved[:used].reshape(len(shifts), -1, dim)
    return moved[:, :n], gaps[:used].reshape(len(shifts), -1)[:, :n]


@native
def _move_blocks(manifold: Manifold, x: Array, shifts: Array, goals: Array) -> tuple[Array, Array]:
    moved = jax.vmap(manifold.translate)(x, shifts)
    return moved, manifold.distance(moved, goals)
