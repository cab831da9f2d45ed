"""Float64 logits of chosen pairs of points, with no n×n array."""

import numpy as np
from jax import Array
from scipy import special

from .._jax.fusion import native
from .._jax.tiles import Tile, by_rows
from ..geometry.manifold import Manifold
from .links import Link

_PROBES = 2**16


def logits_between(manifold: Manifold, link: Link, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """λ from each row of ``x`` to the same row of ``y``."""
    return by_rows(lambda a, b: _logits(manifold, link, a, b), x, y)


def logits_of_tile(manifold: Manifold, link: Link, positions: np.ndarray, tile: Tile) -> Array:
    """λ of a padded tile of dyads; to be called in `float64`."""
    return _logits(manifold, link, *tile.ends(positions))


def rough_edge_count(manifold: Manifold, link: Link, x: np.ndarray) -> float:
    """The expected number of edges, from a few random pairs: enough to tell sparse from dense."""
    rng = np.random.default_rng(0)
    first = rng.integers(len(x), size=_PROBES)
    second = (first + rng.integers(1, len(x), size=_PROBES)) % len(x)
    share = special.expit(logits_between(manifold, link, x[first], x[second])).mean()
    return float(share) * len(x) * (len(x) - 1) / 2


@native
def _logits(manifold: Manifold, link: Link, x: Array, y: Array) -> Array:
    return link.logit(manifold.distance(x, y))
