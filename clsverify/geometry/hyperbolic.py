"""The ball of radius ρ in H^d, curvature −1."""

import math

import jax.numpy as jnp
import numpy as np
from jax import Array

from .._utils.errors import Impossible
from .chart import Chart, Rows, column_dots, column_norms, squared_gap
from .manifold import (
    Manifold,
    into_ball,
    polar,
    random_directions,
    squared_norm,
    unit_rows,
    with_rank_of,
)


class Hyperbolic(Manifold):
    """Hyperbolic space of curvature −1; the domain is the ball of radius ρ.

    Parameters
    ----------
    dim : int
        The dimension d of H^d, at least 2.
    radius : float
        ρ, at most 32.

    Examples
    --------
    >>> import clsverify as cv
    >>> space = cv.LatentSpace(cv.Hyperbolic(dim=2, radius=5.0), cv.Logistic(1.0, 0.5))
    >>> round(float(cv.distances(space, [[3, 0], [0, 4]])[0, 1]), 3)
    6.31
    """

    curvature = -1
    max_radius = 32.0
    """Beyond it, float64 cannot tell apart two directions that are a unit of distance apart."""

    def log_circumference(self, distance: np.ndarray) -> np.ndarray:
        return log_sinh(distance)

    def equal_area_radius(self, length: Array) -> Array:
        return 2 * jnp.sinh(length / 2)

    def from_equal_area_radius(self, flat: Array) -> Array:
        return 2 * jnp.arcsinh(flat / 2)

    def validate(self) -> None:
        if self.dim < 2:
            raise Impossible("hyperbolic space needs dim of at least 2")
        if self.radius > self.max_radius:
            raise Impossible(f"hyperbolic space needs a radius of at most {self.max_radius:g}")

    def distance(self, x: Array, y: Array) -> Array:
        """sinh²(d/2) = sinh²((r − r')/2) + sinh r · sinh r' · |u − u'|²/4, free of cancellation."""
        (r, u), (s, v) = polar(x), polar(y)
        ratio = jnp.exp(r / 2) / jnp.exp(s / 2)
        q = ((ratio - 1 / ratio) ** 2 + jnp.sinh(r) * jnp.sinh(s) * squared_norm(u - v)) / 4
        return jnp.log1p(_growth(q))

    def project(self, x: Array) -> Array:
        return into_ball(x, self.radius)

    def sample(self, n: int, rng: np.random.Generator) -> np.ndarray:
        return sample_ball(n, self.dim, self.radius, rng)

    def kappa(self) -> float:
        """Half the mean distance between two uniform boundary points."""
        # Gauss-Legendre in log θ, where the integrand's corner at θ = exp(−ρ) is smooth.
        nodes, weights = np.polynomial.legendre.leggauss(16)
        edges = np.linspace(-self.radius - 30, math.log(math.pi), 200)
        angles = np.exp(edges[:-1, None] + np.diff(edges)[:, None] * (nodes + 1) / 2)
        mass = weights * angles * np.sin(angles) ** (self.dim - 2)
        halves = np.arcsinh(math.sinh(self.radius) * np.sin(angles / 2))
        return float(np.average(halves, weights=mass))

    def arrange(self, eigenvectors: np.ndarray, degrees: np.ndarray) -> np.ndarray:
        """Directions from the eigenvectors; radii from degrees, which fall about as exp(−r/2)."""
        lengths = self.radius - 2 * np.log((degrees + 1) / (np.quantile(degrees, 0.15) + 1))
        lengths = np.clip(lengths, 0.1 * self.radius, self.radius)
        return lengths[:, None] * unit_rows(eigenvectors[:, : self.dim])

    def translate(self, x: Array, shift: Array) -> Array:
        """A Lorentz boost of the hyperboloid."""
        (r, u), (s, axis) = polar(x), polar(with_rank_of(x, shift))
        space = jnp.sinh(r)[..., None] * u
        along = (jnp.cosh(s) - 1) * (space * axis).sum(-1) + jnp.sinh(s) * jnp.cosh(r)
        length, direction = polar(space + along[..., None] * axis)
        return jnp.arcsinh(length)[..., None] * direction

    def chart(self) -> Chart:
        return _Poincare(self)


class _Poincare(Chart):
    """Features are the point z of the Poincaré ball and 1/(1 − |z|²), kept apart for its digits."""

    def room(self, reach: float, density: float) -> float:
        return min(self.manifold.radius, max(reach, reach / 2 + 2 * math.log(2 / density)))

    def beside(
        self, points: np.ndarray, hosts: np.ndarray, reach: float, noise: np.ndarray
    ) -> np.ndarray:
        """Only the direction changes, since the radius stands for the node's degree."""
        own, host = (np.sqrt(column_dots(each, each)) + 1e-100 for each in (points, hosts))
        angle = 2 * np.exp(np.minimum(reach - own - host, 0) / 2)
        return own * unit_rows((hosts / host + angle * noise).T).T

    has_boxes = True

    def box_coordinates(self, positions: np.ndarray) -> np.ndarray:
        """The direction, and then sinh r."""
        return np.vstack([unit_rows(positions).T, np.sinh(np.sqrt(squared_norm(positions)))])

    def splitting_axes(self, widths: np.ndarray) -> np.ndarray:
        """The central box sheds its outer half as a band, and bands are cut into sectors."""
        axes = widths[:-1].argmax(axis=0)
        axes[0] = len(widths) - 1
        return axes

    def box_distance(self, gaps: np.ndarray, low: np.ndarray, other_low: np.ndarray) -> np.ndarray:
        """From `Hyperbolic.distance`'s formula, with each of its two terms at its least."""
        outer = np.maximum(low[-1], other_low[-1])
        radial = np.arcsinh(outer) - np.arcsinh(outer - gaps[-1])
        sideways = low[-1] * other_low[-1] * column_dots(gaps[:-1], gaps[:-1])
        return 2 * np.arcsinh(np.sqrt(radial**2 + sideways) / 2)

    def features(self, points: Array) -> Array:
        r = jnp.sqrt(column_norms(points) ** 2 + 1e-12)
        return jnp.vstack([points * (jnp.tanh(r / 2) / r)[None], (jnp.cosh(r) + 1) / 2])

    def separation(self, first: Rows, second: Rows, smoothing: Array | float) -> Array:
        q = squared_gap(first[:-1], second[:-1]) * first[-1] * second[-1]
        narrowed = q.astype(jnp.result_type(smoothing))
        return jnp.log(1 + _growth(narrowed + smoothing**2 / 4, huge=narrowed.dtype != q.dtype))

    def coarsest_smoothing(self, threshold: float) -> float:
        """Smoothing is added to 2·sinh(d/2), so coincident points seem about R − 0.7 apart."""
        return 1.4 * math.sinh(threshold / 2) * math.tanh(threshold / 3)

    def magnification(self, distance: float) -> float:
        radius = self.manifold.radius
        # Past radius 20 float32 features would also overflow in `_growth`, so nothing is taken off.
        return math.sinh(radius) / math.cosh(min(distance / 2, radius) if radius < 20 else 0)


def _growth(q: Array, *, huge: bool = False) -> Array:
    """exp(d) − 1 from q = sinh²(d/2); with a second root if q is too ``huge`` to square."""
    return 2 * (q + (jnp.sqrt(q) * jnp.sqrt(1 + q) if huge else jnp.sqrt(q * (1 + q))))


def log_sinh(x: np.ndarray) -> np.ndarray:
    """ln sinh x for x > 0, without overflow."""
    return x + np.log(-np.expm1(-2 * x) / 2)


def sample_ball(
    n: int, dim: int, radius: float, rng: np.random.Generator, alpha: float = 1.0
) -> np.ndarray:
    """Uniform directions, and radii with density ∝ sinh(αr)^(dim − 1) on [0, radius]."""
    grid = np.linspace(0, radius, 4097)
    middles = alpha * (grid[1:] + grid[:-1]) / 2
    log_density = (dim - 1) * log_sinh(middles)
    mass = np.r_[0, np.cumsum(np.exp(log_density - log_density.max()))]
    return np.interp(rng.random(n) * mass[-1], mass, grid)[:, None] * random_directions(n, dim, rng)
