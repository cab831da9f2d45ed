"""Sizing a space for a given expected mean degree."""

import dataclasses
import functools
import math
from collections.abc import Callable

import jax
import numpy as np
from jax import Array
from scipy import special

from .._jax.tiles import dyad_mean
from .._utils.errors import Impossible
from ..geometry.manifold import Manifold
from . import densities
from .links import Link
from .matrices import dyad_count
from .pairs import logits_between, logits_of_tile, rough_edge_count
from .sparse_sums import sampled_sums

FLAT_THRESHOLD = 3.0
"""The threshold of a sparse model in a space that is not hyperbolic."""

_SMALLEST_RADIUS = 1e-3
_QUADRATURE_POINTS = 2**17
_SMALLEST_ANGLE = 1e-9
_RADIAL_STEPS = 4096
_RELATIVE_ERROR = 0.004
"""The standard error of a mean degree that is found by sampling."""
_FIRST_SAMPLE = 5e5
"""Edges, in the sample that then grows until it has that error."""
_HUB_SAMPLE = 2**21
"""Points drawn in hyperbolic space, where a few central ones hold most of the edges."""


@functools.lru_cache(maxsize=256)
def sized(
    manifold: Manifold,
    link: Link,
    density: densities.Density,
    n: int,
    mean_degree: float,
    given: str | None,
) -> tuple[Manifold, Link]:
    """The domain and link with this mean degree. ``given`` names the one size that stays fixed.

    If none does, hyperbolic space has radius = threshold, as in Krioukov et al. (2010), and other
    spaces have the threshold `FLAT_THRESHOLD`.
    """

    def resized(radius: float, threshold: float) -> tuple[Manifold, Link]:
        return (
            dataclasses.replace(manifold, radius=radius),
            dataclasses.replace(link, threshold=threshold),
        )

    def excess(radius: float, threshold: float, law: densities.Density = density) -> float:
        """The logarithm of the expected degree over the wanted one."""
        share = edge_share(*resized(radius, threshold), law, mean_degree / (n - 1))
        error = math.log(max(share * (n - 1), 1e-300) / mean_degree)
        # An exact zero ends the search, which would otherwise go on to chase a sample's noise.
        is_sampled = densities.radial_log_density(law, manifold, np.ones(1)) is None
        return 0.0 if is_sampled and abs(error) < _RELATIVE_ERROR else error

    def solve(function: Callable[[float], float], start: float, limit: float) -> float:
        if (root := _falling_root(function, start, limit)) is None:
            raise Impossible(
                f"no size of this space gives {n} nodes a mean degree of {mean_degree:g}: change "
                "mean_degree, the temperature, the link or the density"
            )
        return root

    radius, threshold, limit = manifold.radius, link.threshold, manifold.max_radius
    if given is None and manifold.curvature == -1:
        start = min(2 * math.log(2 * n / mean_degree) / (manifold.dim - 1), limit)
        if densities.scales_with_domain(density):
            # Its degree hardly changes while the radius and the threshold grow together.
            radius = solve(lambda size: excess(size, size, densities.uniform), start, limit)
            given = "radius"
        else:
            radius = solve(lambda size: excess(size, size), start, limit)
            return resized(radius, radius)
    if given == "radius":
        # The degree falls as the threshold falls from the diameter; it may end below zero.
        reach = 2 * radius + 40 * link.temperature
        drop = solve(lambda drop: excess(radius, reach - drop), reach, 2 * reach)
        return resized(radius, reach - drop)
    threshold = FLAT_THRESHOLD if given is None else threshold
    start = min(abs(threshold) * (n / mean_degree) ** (1 / manifold.dim) + 1, limit)
    return resized(solve(lambda size: excess(size, threshold), start, limit), threshold)


def _falling_root(function: Callable[[float], float], start: float, limit: float) -> float | None:
    """The positive root, up to ``limit``, of a falling function; None if it has none."""
    from scipy import optimize  # Slow to import, and most spaces have no mean degree.

    function = functools.cache(function)
    low = high = start
    while function(high) > 0:
        if high >= limit:
            return None
        low, high = high, min(1.5 * high, limit)
    while function(low) < 0:
        if low < _SMALLEST_RADIUS:
            return None
        low, high = low / 1.5, low
    if function(low) == 0:
        return low
    return float(optimize.brentq(function, low, high, rtol=1e-5))


def edge_share(manifold: Manifold, link: Link, density: densities.Density, guess: float) -> float:
    """The probability of an edge between two random nodes; ``guess`` sizes the sample."""
    radii = np.linspace(0, manifold.extent, _RADIAL_STEPS + 1)
    log_density = densities.radial_log_density(density, manifold, (radii[1:] + radii[:-1]) / 2)
    if log_density is None:
        return _by_sampling(manifold, link, density, guess)
    return _by_quadrature(manifold, link, radii, special.softmax(log_density))


def _by_quadrature(manifold: Manifold, link: Link, radii: np.ndarray, masses: np.ndarray) -> float:
    """Quasi-Monte Carlo over two radii and the angle between them, for a law with no direction.

    Each is drawn half from its own law and half from one that favours hubs or close pairs.
    """
    points, step = _sobol_points(), radii[1]
    proposal = (masses + 1 / len(masses)) / 2

    def at(table: np.ndarray, radius: np.ndarray) -> np.ndarray:
        inside = (radius >= 0) & (radius < radii[-1])
        return np.where(inside, table[np.where(inside, radius / step, 0).astype(int)] / step, 0)

    def drawn(uniforms: np.ndarray) -> np.ndarray:
        return np.interp(uniforms, np.r_[0, proposal.cumsum()], radii)

    first = drawn(points[0])
    width = 2 * (link.reach + 2 * link.temperature)
    second = np.where(points[1] < 0.5, drawn(2 * points[1]), first + width * (4 * points[1] - 3))
    near = (np.abs(second - first) <= width) / (2 * width)
    weights = at(masses, first) / (at(proposal, first) + 1e-300)
    weights *= 2 * at(masses, second) / (at(proposal, second) + near + 1e-300)
    angles, angle_weights = _angles(manifold.dim)
    plane = dataclasses.replace(manifold, dim=2)
    x = np.column_stack([first, np.zeros_like(first)])
    y = second[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    return float(
        np.mean(weights * angle_weights * special.expit(logits_between(plane, link, x, y)))
    )


@functools.cache
def _sobol_points() -> np.ndarray:
    from scipy.stats import qmc  # Slow to import, as above.

    return qmc.Sobol(3, seed=0).random(_QUADRATURE_POINTS).T.copy()


@functools.cache
def _angles(dim: int) -> tuple[np.ndarray, np.ndarray]:
    """Angles between two random directions, half of them log-uniform, and their weights."""
    uniforms = _sobol_points()[2]
    if dim == 1:
        return np.pi * (uniforms < 0.5), np.ones_like(uniforms)
    span, shape = math.log(math.pi / _SMALLEST_ANGLE), (dim - 1) / 2
    angles = np.pi * np.exp(span * (2 * uniforms - 2))
    own = uniforms < 0.5
    angles[own] = 2 * np.arcsin(np.sqrt(special.betaincinv(shape, shape, 2 * uniforms[own])))
    density = np.sin(angles) ** (dim - 2) / special.beta(shape, 0.5)
    return angles, 2 * density / (density + (angles > _SMALLEST_ANGLE) / (span * angles))


def _by_sampling(manifold: Manifold, link: Link, density: densities.Density, guess: float) -> float:
    """The mean of P over the dyads of one large sample of positions."""
    count, rng = int(500 / math.sqrt(guess)), np.random.default_rng(0)
    if not manifold.chart().has_boxes:
        x = density(manifold, min(max(count // 2, 4096), 32768), rng)
        return dyad_mean(
            len(x),
            lambda tile: special.expit(logits_of_tile(manifold, link, x, tile))[tile.dyads()].sum(),
        )
    x, masses, dyads = _weighted_sample(manifold, density, max(count, 2**15))
    # A space that is far too dense, as one met on the way to the root may be, needs few points.
    few = x[rng.choice(len(x), 2**14, p=masses / masses.sum())]
    rough = rough_edge_count(manifold, link, few) / dyad_count(len(few))
    if rough > max(10 * guess, 1e-3):
        return rough
    # The kept points may be far closer together than those that they stand for.
    edges = max(rough_edge_count(manifold, link, x), guess * dyad_count(len(x)))
    total = sampled_sums(
        manifold,
        [link],
        [x],
        _probability,
        standard_error=_RELATIVE_ERROR * max(guess, rough) * dyads,
        oversampling=_FIRST_SAMPLE / edges,
        masses=masses,
    )
    return float(total[0] / dyads)


@functools.lru_cache(maxsize=1)
def _weighted_sample(
    manifold: Manifold, density: densities.Density, count: int
) -> tuple[np.ndarray, np.ndarray, int]:
    """Points, how many of the drawn ones each stands for, and the number of pairs drawn."""
    rng = np.random.default_rng(0)
    x = density(manifold, max(count, _HUB_SAMPLE) if manifold.curvature == -1 else count, rng)
    if len(x) == count:
        return x, np.ones(count), dyad_count(count)
    # Keep the central points, and an ever smaller share of those further out.
    x = x[np.argsort((x**2).sum(axis=1))]
    masses = np.maximum(np.arange(len(x)) / (count / 2), 1)
    kept = rng.random(len(x)) * masses < 1
    return x[kept], masses[kept], dyad_count(len(x))


def _probability(logit: Array) -> tuple[Array]:
    return (jax.nn.sigmoid(logit),)
