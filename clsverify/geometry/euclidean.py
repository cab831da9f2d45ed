"""The ball of radius ρ in R^d."""

import math

import jax.numpy as jnp
import numpy as np
from jax import Array

from .chart import Chart, Rows, squared_gap
from .manifold import Manifold, into_ball, random_directions, squared_norm


class Euclidean(Manifold):
    """Flat space; the domain is the ball of radius ρ."""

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
        return x + shift

    def chart(self) -> Chart:
        return _Flat(self)


class _Flat(Chart):
    def separation(self, first: Rows, second: Rows, blur: Array | float) -> Array:
        return jnp.sqrt(squared_gap(first, second) + blur**2)
