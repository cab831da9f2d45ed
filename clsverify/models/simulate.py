"""Drawing positions and graphs from a latent space."""

from typing import NamedTuple

import jax
import numpy as np
from jax import Array
from numpy.typing import ArrayLike

from .._jax.fusion import native
from .._jax.tiles import SIDE, Tile, symmetric_matrix
from .._utils.arguments import check_count
from ..geometry.manifold import Manifold
from ..geometry.positions import as_positions
from .links import Link
from .space import MAX_NODES, LatentSpace


class Sample(NamedTuple):
    """A graph with its true positions."""

    positions: np.ndarray
    """(n, dim) normal coordinates."""
    adjacency: np.ndarray
    """(n, n) booleans."""


def sample_positions(space: LatentSpace, *, n: int, seed: int = 0) -> np.ndarray:
    """The positions that `simulate` draws with this seed."""
    check_count("n", n, least=2, most=MAX_NODES)
    check_count("seed", seed, least=0)
    drawn = space.density(space.manifold, n, np.random.default_rng([seed, 0]))
    return as_positions(space.manifold, drawn, n)


def simulate(
    space: LatentSpace, *, n: int, seed: int = 0, positions: ArrayLike | None = None
) -> Sample:
    """A graph with independent edges given its positions, which are drawn unless given."""
    check_count("n", n, least=2, most=MAX_NODES)
    check_count("seed", seed, least=0)
    if positions is None:
        positions = sample_positions(space, n=n, seed=seed)
    x = as_positions(space.manifold, positions, n)
    # NumPy's generator, since its numbers do not depend on the device or on JAX's version.
    rng = np.random.default_rng([seed, 1])

    def edges(tile: Tile) -> Array:
        return _edges(space.manifold, space.link, *tile.ends(x), rng.random((SIDE, SIDE)))

    return Sample(x, symmetric_matrix(n, edges, bool))


@native
def _edges(manifold: Manifold, link: Link, x: Array, y: Array, uniforms: Array) -> Array:
    return uniforms < jax.nn.sigmoid(link.logit(manifold.distance(x, y)))
