"""The whole sphere S^d, scaled so that antipodes are 2ρ apart."""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from .chart import Chart, Rows, column_dots, squared_gap, unit_columns
from .manifold import Manifold, polar, random_directions, squared_norm, unit_rows, with_rank_of


class Sphere(Manifold):
    """The round sphere. Normal coordinates fill the ball of radius 2ρ about the pole.

    Parameters
    ----------
    dim : int
        The dimension d of S^d.
    radius : float
        ρ: antipodes are 2ρ apart, and the equator is ρ from the pole.

    Examples
    --------
    >>> import clsverify as cv
    >>> space = cv.LatentSpace(cv.Sphere(dim=2, radius=5.0), cv.Logistic(1.0, 0.5))
    >>> round(float(cv.distances(space, [[5, 0], [0, 5]])[0, 1]), 3)
    5.0
    """

    curvature = 1
    scale_free = True
    constant_norm = True
    average_of_cuts = True

    @property
    def scale(self) -> float:
        """Distance per radian."""
        return 2 * self.radius / math.pi

    @property
    def extent(self) -> float:
        return 2 * self.radius

    def log_circumference(self, distance: np.ndarray) -> np.ndarray:
        return np.log(self.scale * np.sin(distance / self.scale))

    def equal_area_radius(self, length: Array) -> Array:
        return 2 * self.scale * jnp.sin(length / (2 * self.scale))

    def from_equal_area_radius(self, flat: Array) -> Array:
        return 2 * self.scale * jnp.arcsin(jnp.minimum(1, flat / (2 * self.scale)))

    def unit_vectors(self, positions: np.ndarray) -> np.ndarray:
        """`to_ambient` in NumPy, so that no new size is compiled."""
        angles = np.sqrt(squared_norm(positions))[:, None] / self.scale
        return np.hstack([np.sin(angles) * unit_rows(positions), np.cos(angles)])

    def distance(self, x: Array, y: Array) -> Array:
        u, v = self.to_ambient(x), self.to_ambient(y)
        return self.scale * _angle(squared_norm(u - v), squared_norm(u + v))

    def project(self, x: Array) -> Array:
        inside = polar(x)[0] <= 2 * self.radius
        return jnp.where(inside[..., None], x, self.from_ambient(self.to_ambient(x)))

    def sample(self, n: int, rng: np.random.Generator) -> np.ndarray:
        return self.from_ambient(random_directions(n, self.dim + 1, rng), np)

    def kappa(self) -> float:
        return self.radius / 2

    def extremes(self, count: int, rng: np.random.Generator) -> np.ndarray:
        half = random_directions(-(-count // 2), self.dim + 1, rng)
        half[0] = np.eye(self.dim + 1)[0]
        return self.from_ambient(np.stack([half, -half], 1).reshape(-1, self.dim + 1)[:count], np)

    def arrange(self, eigenvectors: np.ndarray, degrees: np.ndarray) -> np.ndarray:
        return self.from_ambient(unit_rows(eigenvectors), np)

    def translate(self, x: Array, shift: Array) -> Array:
        """The rotation in the plane of the pole and ``shift``."""
        u, (length, axis) = self.to_ambient(x), polar(with_rank_of(x, shift))
        angle = length[..., None] / self.scale
        cos, sin = jnp.cos(angle), jnp.sin(angle)
        along, height = (u[..., :-1] * axis).sum(-1, keepdims=True), u[..., -1:]
        around = u[..., :-1] + ((cos - 1) * along + sin * height) * axis
        return self.from_ambient(jnp.concatenate([around, cos * height - sin * along], axis=-1))

    def to_ambient(self, x: Array) -> Array:
        """Unit vectors in R^(dim + 1), with the pole on the last axis."""
        length, direction = polar(x)
        angle = length[..., None] / self.scale
        return jnp.concatenate([jnp.sin(angle) * direction, jnp.cos(angle)], axis=-1)

    def from_ambient(self, unit: Any, xp: Any = jnp) -> Any:
        # The nudge gives the pole's antipode a direction.
        around = unit[..., :-1] + with_rank_of(unit, 1e-100 * np.eye(self.dim)[0])
        sine = xp.sqrt(squared_norm(around))
        return around * (self.scale * xp.arctan2(sine, unit[..., -1]) / sine)[..., None]

    def chart(self) -> Chart:
        return _Ambient(self)


class _Ambient(Chart):
    """Points of R^(dim + 1), where the antipode is no singularity."""

    def packing_coordinates(self, positions: np.ndarray) -> np.ndarray:
        return self.manifold.scale * self.manifold.unit_vectors(positions)

    has_boxes = True

    def box_coordinates(self, positions: np.ndarray) -> np.ndarray:
        return self.manifold.unit_vectors(positions).T

    def box_distance(self, gaps: np.ndarray, low: np.ndarray, other_low: np.ndarray) -> np.ndarray:
        """A chord is shorter than its arc."""
        return self.manifold.scale * np.sqrt(column_dots(gaps, gaps))

    def enter(self, positions: Array) -> Array:
        return self.manifold.scale * self.manifold.to_ambient(positions).T

    def leave(self, points: Array) -> Array:
        return self.manifold.from_ambient(self.features(points).T)

    def confine(self, points: Array) -> Array:
        return self.manifold.scale * self.features(points)

    def outward(self, points: Array) -> Array:
        return jnp.zeros_like(points)

    def features(self, points: Array) -> Array:
        return unit_columns(points)

    def separation(self, first: Rows, second: Rows, smoothing: Array | float) -> Array:
        rounding = (smoothing / self.manifold.scale) ** 2
        near, far = squared_gap(first, second), squared_gap(first, [-row for row in second])
        # Both corners are rounded, and the two squares still add up to 4.
        shrink = 2 / (2 + rounding)
        return self.manifold.scale * _angle((near + rounding) * shrink, (far + rounding) * shrink)


def _series(degree: int) -> np.ndarray:
    """The polynomial in c² that gives a chord c's angle, 2·asin(c/2), over c, for c² up to 2."""
    fitted = np.polynomial.Chebyshev.interpolate(
        lambda square: 2 * np.arcsin(np.sqrt(square) / 2) / np.sqrt(square), degree, domain=[0, 2]
    )
    return np.polynomial.chebyshev.cheb2poly(fitted.coef)[::-1]


_SERIES = {"float32": _series(7), "float64": _series(17)}


@jax.custom_jvp
def _angle(near: Array, far: Array) -> Array:
    """The angle between unit vectors, from |u − v|² and |u + v|².

    Unlike arccos it keeps its digits at both ends, and a polynomial vectorises as arcsin does not.
    """
    square = jnp.minimum(near, far)
    ratio = jnp.zeros_like(square)
    for coefficient in _SERIES[square.dtype.name].tolist():
        ratio = ratio * (square - 1) + coefficient
    acute = ratio * jnp.sqrt(square)
    return jnp.where(near < far, acute, math.pi - acute)


@_angle.defjvp
def _angle_slope(at: tuple[Array, Array], change: tuple[Array, Array]) -> tuple[Array, Array]:
    near, far = at
    return _angle(near, far), (far * change[0] - near * change[1]) / (4 * jnp.sqrt(near * far))
