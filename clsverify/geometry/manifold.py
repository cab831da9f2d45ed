"""What a manifold must give, and what it may add."""

import abc
import dataclasses
from typing import Any, ClassVar

import jax.numpy as jnp
import numpy as np
from jax import Array

from .._jax.traced import register_traced
from .._utils.capabilities import forget_inherited
from .._utils.errors import InputError
from .chart import Chart, GenericChart


@dataclasses.dataclass(frozen=True)
class Manifold(abc.ABC):
    """A metric space with a bounded domain, in normal coordinates about an origin.

    A subclass gives `distance` and `project`, written with ``jax.numpy``, and `sample`. The rest
    has defaults. ``radius`` is traced in compiled code, so one compilation serves every size.

    A subclass that changes its parent's `distance` or `project` goes back to those defaults for
    all that the parent derived from them, such as `kappa`, unless it gives its own.

    Parameters
    ----------
    dim : int
        The number of coordinates of a point.
    radius : float
        ρ: the domain's diameter is at most 2ρ.

    Examples
    --------
    >>> import clsverify as cv
    >>> import jax.numpy as jnp
    >>> class CityBlock(cv.Manifold):
    ...     def distance(self, x, y):
    ...         return jnp.abs(x - y).mean(axis=-1)
    ...     def project(self, x):
    ...         return jnp.clip(x, -self.radius, self.radius)
    ...     def sample(self, n, rng):
    ...         return rng.uniform(-self.radius, self.radius, (n, self.dim))
    >>> cv.check_manifold(CityBlock(dim=2, radius=3.0))
    """

    dim: int
    radius: float

    def __init_subclass__(cls) -> None:
        register_traced(cls, "radius")
        derived = "kappa", "constant_norm", "average_of_cuts", "chart", "curvature", "scale_free"
        forget_inherited(cls, Manifold, "distance", *derived, "translate")
        forget_inherited(cls, Manifold, "project", *derived)

    @abc.abstractmethod
    def distance(self, x: Array, y: Array) -> Array:
        """Geodesic distance between (..., dim) points, broadcast over the leading axes."""

    @abc.abstractmethod
    def project(self, x: Array) -> Array:
        """(..., dim) points brought into the domain; those inside it are unchanged."""

    @abc.abstractmethod
    def sample(self, n: int, rng: np.random.Generator) -> np.ndarray:
        """(n, dim) independent points, uniform in the domain."""

    curvature: ClassVar[int | None] = None
    """−1, 0 or +1 for a ball of hyperbolic or Euclidean space, or a whole sphere; else ``None``."""

    scale_free: ClassVar[bool] = False
    """Whether multiplying the radius and all coordinates by a factor does the same to distances."""

    max_radius: ClassVar[float] = 1e6
    """The largest radius that can be used."""

    @property
    def extent(self) -> float:
        """The greatest distance from the origin; needed only with a `curvature`."""
        return self.radius

    def log_circumference(self, distance: np.ndarray) -> np.ndarray:
        """ln(c/2π), for the circumference c of a circle; needed only with a `curvature`."""
        raise NotImplementedError

    def equal_area_radius(self, length: Array) -> Array:
        """The radius of the flat disc with the area of a disc of this radius (Lambert's map)."""
        return length

    def from_equal_area_radius(self, flat: Array) -> Array:
        """The inverse of `equal_area_radius`. Both are meaningful only with a `curvature`."""
        return flat

    def validate(self) -> None:  # noqa: B027
        """Raise `Impossible` if this dimension or radius cannot be used."""

    def kappa(self) -> float | None:
        """κ, if distance(x, y) = ‖φ(x) − φ(y)‖² with ‖φ‖² ≤ κ on the domain; else ``None``.

        Giving it claims that the metric is of negative type, and turns on the Γ_n certificate.
        """
        return None

    constant_norm = False
    """Whether ‖φ‖² = κ everywhere, which tightens the certificate."""

    average_of_cuts = False
    """Whether distance is a mean of cut metrics, each attained by `extremes`' first two points."""

    def extremes(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """(count, dim) far-apart points, to be projected, where the witness search begins."""
        return self.radius * spread_directions(count, self.dim, rng)

    def arrange(self, eigenvectors: np.ndarray, degrees: np.ndarray) -> np.ndarray:
        """A first layout, to be projected, from a graph's dim + 1 leading eigenvectors."""
        points = eigenvectors[:, : self.dim]
        typical = np.sqrt((points**2).sum(axis=1).mean()) + 1e-300
        return points * (self.radius * np.sqrt(self.dim / (self.dim + 2)) / typical)

    def translate(self, x: Array, shift: Array) -> Array:
        """The isometry that slides the origin to ``shift`` along their geodesic; for alignment."""
        raise InputError(f"{type(self).__name__} has no translate method, so cannot be aligned")

    def chart(self) -> Chart:
        """The coordinates in which the searches run."""
        return GenericChart(self)


def squared_norm(x: Any) -> Any:
    """Summed by hand, since XLA does not vectorise a reduction over a short last axis."""
    return sum(x[..., axis] ** 2 for axis in range(x.shape[-1]))


def with_rank_of(x: Any, vector: Any) -> Any:
    """``vector`` with leading axes of length 1, for callers who forbid JAX to add them."""
    return vector.reshape((1,) * (x.ndim - vector.ndim) + vector.shape)


def polar(x: Array) -> tuple[Array, Array]:
    """Length and unit direction, with finite gradients; the origin's direction is zero."""
    length = jnp.sqrt(squared_norm(x) + 1e-300)
    return length, x / length[..., None]


def into_ball(x: Array, radius: float) -> Array:
    length, _ = polar(x)
    return x * jnp.minimum(1, radius / length)[..., None]


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.sqrt(squared_norm(vectors))[..., None] + 1e-300)


def random_directions(n: int, dim: int, rng: np.random.Generator) -> np.ndarray:
    return unit_rows(rng.standard_normal((n, dim)))


def spread_directions(count: int, dim: int, rng: np.random.Generator) -> np.ndarray:
    """Evenly spaced on a line's two ends or a circle; in more dimensions, random opposite pairs."""
    if dim == 2:
        angles = 2 * np.pi * np.arange(count) / count
        return np.column_stack([np.cos(angles), np.sin(angles)])
    half = random_directions(-(-count // 2), dim, rng)
    return np.stack([half, -half], axis=1).reshape(-1, dim)[:count]
