"""Working coordinates for the searches: a manifold may subclass `Chart` to make them faster."""

from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
from jax import Array

Rows = Sequence[Array]


class Chart:
    """Points as columns of an (m, n) array, so that every operation runs along the n nodes."""

    def __init__(self, manifold: Any) -> None:
        self.manifold = manifold

    def enter(self, positions: Array) -> Array:
        """(n, dim) normal coordinates as (m, n) points of the domain."""
        return self.confine(positions.T)

    def leave(self, points: Array) -> Array:
        return points.T

    def confine(self, points: Array) -> Array:
        """The nearest points of the domain."""
        return self.manifold.project(points.T).T

    def outward(self, points: Array) -> Array:
        """Unit vectors toward the boundary, or zeros if there is none."""
        return points / column_norms(points)

    def features(self, points: Array) -> Array:
        """What `separation` needs of each point, computed once per node instead of per dyad."""
        return points

    def separation(self, first: Rows, second: Rows, blur: Array | float) -> Array:
        """Distance from features, elementwise, with its corner at 0 rounded over about ``blur``."""
        x, y = jnp.stack(list(first), axis=-1), jnp.stack(list(second), axis=-1)
        # Distance has no gradient at coincident points.
        apart = squared_gap(first, second) > 0
        distance = self.manifold.distance(x, jnp.where(apart[..., None], y, x + 1e-3))
        return jnp.sqrt(jnp.where(apart, distance, 0) ** 2 + blur**2)

    def coarsest_blur(self, threshold: float) -> float:
        """A blur that hides single nodes, but leaves close pairs well inside the threshold."""
        return threshold / 5

    def magnification(self, distance: float) -> float:
        """The most by which a relative rounding error of the features moves this distance."""
        return self.manifold.radius


def squared_gap(first: Rows, second: Rows) -> Any:
    return sum((a - b) ** 2 for a, b in zip(first, second, strict=True))


def column_dots(first: Any, second: Any) -> Any:
    return sum(a * b for a, b in zip(first, second, strict=True))


def column_norms(vectors: Array) -> Array:
    return jnp.sqrt(column_dots(vectors, vectors) + 1e-200)
