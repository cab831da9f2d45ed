"""The usual pictures of hyperbolic space, to and from normal coordinates."""

import numpy as np
from numpy.typing import ArrayLike

from .._utils.errors import InputError
from .manifold import unit_rows


def to_poincare_disc(positions: ArrayLike) -> np.ndarray:
    """Points tanh(r/2)·u of the unit disc (or ball) from (n, dim) normal coordinates r·u.

    Parameters
    ----------
    positions : (n, dim) array
        Normal coordinates in hyperbolic space.

    Returns
    -------
    ndarray
        (n, dim) points of length below 1.
    """
    x = np.asarray(positions, float)
    return np.tanh(np.linalg.norm(x, axis=-1, keepdims=True) / 2) * unit_rows(x)


def from_poincare_disc(points: ArrayLike) -> np.ndarray:
    """The inverse of `to_poincare_disc`.

    Parameters
    ----------
    points : (n, dim) array
        Each of length below 1.

    Returns
    -------
    ndarray
        (n, dim) normal coordinates.
    """
    z = np.asarray(points, float)
    length = np.linalg.norm(z, axis=-1, keepdims=True)
    if not (length < 1).all():
        raise InputError("points of the Poincaré disc must have length below 1")
    return 2 * np.arctanh(length) * unit_rows(z)


def to_half_plane(positions: ArrayLike) -> np.ndarray:
    """Points (x, y) with metric (dx² + dy²)/y²; the origin goes to (0, 1).

    Parameters
    ----------
    positions : (n, dim) array
        Normal coordinates in hyperbolic space.

    Returns
    -------
    ndarray
        (n, dim) points, whose last coordinate is the height y.
    """
    x = np.asarray(positions, float)
    r, u = np.linalg.norm(x, axis=-1, keepdims=True), unit_rows(x)
    up = np.eye(x.shape[-1])[-1]
    # cosh r − u·up sinh r, as a sum of positive terms.
    height = 1 / (np.exp(-r) + np.sinh(r) * ((u - up) ** 2).sum(axis=-1, keepdims=True) / 2)
    return np.concatenate([np.sinh(r) * u[..., :-1] * height, height], axis=-1)


def from_half_plane(points: ArrayLike) -> np.ndarray:
    """The inverse of `to_half_plane`.

    Parameters
    ----------
    points : (n, dim) array
        Each with a positive last coordinate.

    Returns
    -------
    ndarray
        (n, dim) normal coordinates.
    """
    z = np.asarray(points, float)
    if not (z[..., -1] > 0).all():
        raise InputError("points of the half-plane must have a positive last coordinate")
    last = ((z**2).sum(axis=-1, keepdims=True) - 1) / 2
    space = np.concatenate([z[..., :-1], last], axis=-1) / z[..., -1:]
    return np.arcsinh(np.linalg.norm(space, axis=-1, keepdims=True)) * unit_rows(space)
