"""A counterexample to Theorem 8: one smooth link under which (n − 1)(n − 2)/2 graphs shatter.

docs/claims.md derives it.
"""

import dataclasses

import numpy as np

import clsverify as cv

SPAN = 0.8
"""The length of the row of points, as a share of the threshold."""
JITTER = 0.2
"""How unevenly the points are spaced. It only has to make all the distances differ."""
SEPARATION = 3e-8
"""The least gap between two distances, over the span. It keeps the bumps well above rounding."""
HEIGHT = 0.1
"""Of a bump, over the logit's fall across its half-width. Below 0.46 the link stays monotone."""
ROUNDING = 1e-13
"""A log-likelihood counts as off its threshold only by more than this share of its size."""


@dataclasses.dataclass(frozen=True)
class BumpedLink:
    """A linear logit, plus smooth bumps whose supports do not overlap."""

    intercept: float
    slope: float
    centres: np.ndarray
    """In increasing order."""
    widths: np.ndarray
    heights: np.ndarray

    def logit(self, distance: np.ndarray) -> np.ndarray:
        nearest = np.searchsorted((self.centres[1:] + self.centres[:-1]) / 2, distance)
        squares = np.minimum(((distance - self.centres[nearest]) / self.widths[nearest]) ** 2, 1)
        with np.errstate(divide="ignore"):
            bump = np.exp(1 - 1 / (1 - squares))
        return self.intercept - self.slope * distance + self.heights[nearest] * bump


@dataclasses.dataclass(frozen=True)
class Construction:
    """Graphs, a threshold for each, a link, and a configuration for each pattern of signs."""

    graphs: np.ndarray
    """(m, N) edges, over the dyads p < q."""
    thresholds: np.ndarray
    """For N·ℓ."""
    link: BumpedLink
    positions: np.ndarray
    distances: np.ndarray
    """(patterns, N)."""
    signs: np.ndarray
    """(patterns, m)."""

    def realised(self, link: BumpedLink) -> int:
        """The configurations that put every graph on the side of its threshold that was asked."""
        logits = link.logit(self.distances)
        totals = logits @ self.graphs.T - np.logaddexp(0, logits).sum(axis=1, keepdims=True)
        clear = ROUNDING * np.abs(self.thresholds)
        return int((self.signs * (totals - self.thresholds) > clear).all(axis=1).sum())


def construct(
    space: "cv.LatentSpace", n: int, patterns: int, rng: np.random.Generator
) -> Construction:
    """The construction for random patterns, from a space with the logistic link."""
    from scipy.optimize import brentq  # Slow to import, and tables never need it.

    slope = 1 / (2 * space.link.temperature)
    intercept = slope * space.link.threshold
    first, second = np.triu_indices(n, 1)
    steps = second == first + 1
    # Graph (p, q) is the path with its stretch from p to q replaced by one edge.
    inside = (first >= first[~steps, None]) & (second <= second[~steps, None])
    graphs = (steps & ~inside) | np.eye(len(first), dtype=bool)[~steps]

    def shared_part(length: float, shape: np.ndarray) -> float:
        """N·ℓ less intercept·edges, which is the same for all these graphs."""
        logits = intercept - slope * length * (shape[second] - shape[first])
        return -slope * length - np.logaddexp(0, logits).sum()

    span = SPAN * space.link.threshold
    level = shared_part(span, np.linspace(0, 1, n))
    rows: list[np.ndarray] = []
    taken = np.empty(0)
    while len(rows) < patterns:
        shape = np.r_[0, np.cumsum(rng.uniform(1 - JITTER, 1 + JITTER, n - 1))]
        shape /= shape[-1]
        row = (shape - 0.5) * brentq(
            lambda length, shape: shared_part(length, shape) - level,
            span / 2,
            span * 1.25,
            (shape,),
            xtol=1e-15,
        )
        merged = np.sort(np.r_[taken, row[second] - row[first]], kind="stable")
        if np.diff(merged).min() > SEPARATION * span:
            rows.append(row)
            taken = merged
    # In normal coordinates a line through the origin is a geodesic.
    positions = np.zeros((patterns, n, space.manifold.dim))
    positions[:, :, 0] = rows
    distances = np.array([cv.distances(space, points)[first, second] for points in positions])

    order = np.argsort(distances, axis=None)
    centres = distances.ravel()[order]
    gaps = np.diff(np.r_[0, centres, np.inf])
    widths = np.empty_like(distances)
    widths.flat[order] = np.minimum(gaps[:-1], gaps[1:]) / 2
    signs = rng.choice([-1, 1], (patterns, len(graphs)))
    heights = np.zeros_like(distances)
    for pattern, sign in enumerate(signs):
        chances = (1 + np.tanh((intercept - slope * distances[pattern, ~steps]) / 2)) / 2
        # A bump h moves its own graph by h, and every graph by −w·h, which a shift undoes.
        shifted = sign + chances @ sign / (1 - chances.sum())
        largest = HEIGHT * slope * widths[pattern, ~steps].min()
        heights[pattern, ~steps] = shifted * largest / np.abs(shifted).max()
    link = BumpedLink(intercept, slope, centres, widths.ravel()[order], heights.ravel()[order])
    thresholds = intercept * graphs.sum(axis=1) + level
    return Construction(graphs, thresholds, link, positions, distances, signs)
