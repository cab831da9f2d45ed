"""A latent space with independent positions, as an exchangeable law."""

from dataclasses import dataclass

import jax
import numpy as np
from jax import Array

from ..._jax.precision import float64
from ...geometry.manifold import Manifold
from ...models.links import Link
from ...models.space import LatentSpace
from .law import DenseLaw, mirror


@dataclass(frozen=True)
class LatentPositions(DenseLaw):
    """Positions drawn independently from one ``space``, which stays the same at every size.

    Parameters
    ----------
    space : LatentSpace
        Its density gives the positions, and its link the edge probabilities.
    directed : bool
        Whether the two arcs of a pair are drawn separately.
    """

    space: LatentSpace
    directed: bool = False

    def vertices(self, n: int, count: int, rng: np.random.Generator) -> np.ndarray:
        return self.space.density(self.space.manifold, count * n, rng).reshape(count, n, -1)

    @float64
    def connect(
        self, rows: np.ndarray, columns: np.ndarray, rng: np.random.Generator, symmetric: bool
    ) -> np.ndarray:
        matrix = np.array(_probabilities(self.space.manifold, self.space.link, rows, columns))
        return mirror(matrix) if symmetric else matrix


@jax.jit
def _probabilities(manifold: Manifold, link: Link, rows: Array, columns: Array) -> Array:
    return jax.nn.sigmoid(link.logit(manifold.distance(rows[:, :, None], columns[:, None])))
