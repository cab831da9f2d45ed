"""Working coordinates for the searches: a manifold may subclass `Chart` to make them faster."""

import abc
import math
from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

Rows = Sequence[Array]


class Chart(abc.ABC):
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

    def travel(self, moved: Array, intended: Array) -> Array:
        """The step that was taken, given what `confine` made of the one that was intended."""
        return moved

    def outward(self, points: Array) -> Array:
        """Unit vectors toward the boundary, or zeros if there is none."""
        return unit_columns(points)

    def features(self, points: Array) -> Array:
        """What `separation` needs of each point, computed once per node instead of per dyad."""
        return points

    @abc.abstractmethod
    def separation(self, first: Rows, second: Rows, smoothing: Array | float) -> Array:
        """Distance from features, elementwise, its corner at 0 rounded over about ``smoothing``.

        The result needs no more precision than ``smoothing`` has.
        """

    def coarsest_smoothing(self, threshold: float) -> float:
        """A smoothing that hides single nodes, but leaves close pairs well inside the threshold."""
        return threshold / 5

    def magnification(self, distance: float) -> float:
        """The most by which a relative rounding error of the features moves this distance."""
        return self.manifold.radius

    def room(self, reach: float, density: float) -> float:
        """A radius that is ample for a graph of this density, however large the domain is."""
        return self.manifold.radius

    def beside(
        self, points: np.ndarray, hosts: np.ndarray, reach: float, noise: np.ndarray
    ) -> np.ndarray:
        """Places for ``points``, to be confined, about ``reach`` times ``noise`` from ``hosts``."""
        return hosts + reach * noise

    def packing_coordinates(self, positions: np.ndarray) -> np.ndarray:
        """(n, m) points whose Euclidean distances are about the true ones, when those are short."""
        return positions

    has_boxes = False
    """Whether the next three methods are given, which lets sparse graphs take near-linear time."""

    def box_coordinates(self, positions: np.ndarray) -> np.ndarray:
        """(m, n) coordinates of (n, dim) positions, in which a k-d tree draws its boxes."""
        return positions.T

    def splitting_axes(self, widths: np.ndarray) -> np.ndarray:
        """The axis along which to halve each box, from their (m, boxes) widths."""
        return widths.argmax(axis=0)

    def box_distance(self, gaps: np.ndarray, low: np.ndarray, other_low: np.ndarray) -> np.ndarray:
        """A lower bound on the distance between two boxes, from their gaps and lower corners."""
        raise NotImplementedError


class GenericChart(Chart):
    """Assumes nothing of a manifold but its `distance` and `project`."""

    def travel(self, moved: Array, intended: Array) -> Array:
        """A point that wraps round, as on a torus, has not crossed the domain."""
        has_wrapped = column_norms(moved) > 2 * column_norms(intended)
        return jnp.where(has_wrapped[None], intended, moved)

    def separation(self, first: Rows, second: Rows, smoothing: Array | float) -> Array:
        x, y = jnp.stack(list(first), axis=-1), jnp.stack(list(second), axis=-1)
        # No gradient passes where distance is zero, or NaN, as a formula may be at the origin.
        apart = self.manifold.distance(x, y) > 0
        x, y = (jnp.where(apart[..., None], end, lax.stop_gradient(end)) for end in (x, y))
        return jnp.sqrt(jnp.where(apart, self.manifold.distance(x, y), 0) ** 2 + smoothing**2)

    def magnification(self, distance: float) -> float:
        """Textbook formulas, such as the arccos of a product, keep no digits in float32."""
        return math.inf


def squared_gap(first: Rows, second: Rows) -> Any:
    return sum((a - b) ** 2 for a, b in zip(first, second, strict=True))


def column_dots(first: Any, second: Any) -> Any:
    return sum(a * b for a, b in zip(first, second, strict=True))


def unit_columns(vectors: Array) -> Array:
    return vectors / column_norms(vectors)[None]


def column_norms(vectors: Array) -> Array:
    return jnp.sqrt(column_dots(vectors, vectors) + 1e-200)
