"""The ball of radius ρ in R^d."""

import math

import jax.numpy as jnp
import numpy as np
from jax import Array

from .chart import Chart, Rows, column_dots, squared_gap
from .manifold import Manifold, into_ball, random_directions, squared_norm, with_rank_of


class Euclidean(Manifold):
    """Flat space; the domain is the ball of radius ρ.

    Parameters
    ----------
    dim : int
        The dimension d of R^d.
    radius : float
        ρ.

    Examples
    --------
    >>> import clsverify as cv
    >>> space = cv.LatentSpace(cv.Euclidean(dim=2, radius=5.0), cv.Logistic(1.0, 0.5))
    >>> round(float(cv.distances(space, [[3, 0], [0, 4]])[0, 1]), 3)
    5.0
    """

    curvature = 0
    scale_free = True

    def log_circumference(self, distance: np.ndarray) -> np.ndarray:
        return np.log(distance)

    @property
    def average_of_cuts(self) -> bool:  # type: ignore[override]
        return self.dim == 1

    def distance(self, x: Array, y: Array) -> Array:
        return jnp.sqrt(squared_norm(x - y))

    def project(self, x: Array) -> Array:
        return into_ball(x, self.radius)

    def sample(self, n: int, rng: np.random.Generator) -> np.ndarray:
        lengths = self.radius * rng.random(n) ** (1 / self.dim)
        return lengths[:, None] * random_directions(n, self.dim, rng)

    def kappa(self) -> float:
        """Half the mean chord of the boundary sphere."""
        d = self.dim
        ratio = math.gamma(d / 2) ** 2 / math.gamma(d - 0.5)
        return self.radius * 2 ** (d - 2) * ratio / math.sqrt(math.pi)

    def translate(self, x: Array, shift: Array) -> Array:
        return x + with_rank_of(x, shift)

    def chart(self) -> Chart:
        return _Flat(self)


class _Flat(Chart):
    def room(self, reach: float, density: float) -> float:
        return min(self.manifold.radius, 2 * reach / density ** (1 / self.manifold.dim))

    has_boxes = True

    def box_distance(self, gaps: np.ndarray, low: np.ndarray, other_low: np.ndarray) -> np.ndarray:
        return np.sqrt(column_dots(gaps, gaps))

    def separation(self, first: Rows, second: Rows, smoothing: Array | float) -> Array:
        return jnp.sqrt(squared_gap(first, second) + smoothing**2)
