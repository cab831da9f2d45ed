"""The moves of the likelihood search on one graph, from which its stages are built."""

import abc
import dataclasses
import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from jax import Array

from ..._jax.fusion import native, on_cpu
from ..._jax.tiles import by_rows, padded
from ...geometry.manifold import Manifold
from ...models.space import LatentSpace
from ..rounding import working_dtypes
from .driver import Method, sum_of_parts
from .dyads import Dyads
from .kernel import Kernel
from .langevin import Langevin, Schedule
from .lbfgs import LBFGS
from .objective import Build, Objective, Variables
from .options import SearchOptions

_ACCELERATOR_LANES = 2**17
"""Dyads at once, on a GPU."""
_FLOAT32_ROUNDING = 6e-8
_UNITS_IN_REACH = 5.0
"""The search's unit of length is this fraction of the link's reach, and at most 1."""
_COINCIDENT = 1e-3
"""Nodes closer than this share of a nudge count as one point."""
_NOISE_OFFSETS = 4096
"""Langevin dynamics read one table of noise, from any of so many places."""


class Optimum(NamedTuple):
    """A local optimum."""

    at: Variables
    value: float
    """The total log-likelihood, with the smoothing at which it was climbed."""
    converged: bool


class Search(abc.ABC):
    """Holds one fit's graph and random numbers, and counts its passes over the dyads."""

    def __init__(
        self,
        dyads: Dyads,
        space: LatentSpace,
        limits: np.ndarray,
        rng: np.random.Generator,
        progress: Callable[[int], None] | None,
        options: SearchOptions,
    ) -> None:
        self.dyads, self.space, self.limits = dyads, space, limits
        self.rng, self.progress, self.evaluations = rng, progress, 0
        self.options, self.is_free = options, limits[0] < limits[1]
        manifold, reach = space.manifold, space.link.reach
        self.unit = min(reach, manifold.radius, _UNITS_IN_REACH) / _UNITS_IN_REACH
        self.slight_smoothing = options.slight_smoothing * self.unit
        self.last_smoothing = options.last_smoothing * self.unit
        self.coarse_smoothing = manifold.chart().coarsest_smoothing(min(reach, 2 * manifold.radius))
        self.is_unfolding = False
        """Whether the link is hotter than the model's, so that a noisy objective does no harm."""
        self.relocation_gain = 0.0
        """What single nodes have gained by relocation, per node: a sign of a rugged landscape."""
        self.start_values: list[float] = []
        """The optimum that each independent start reached."""
        self.is_sparse = dyads.n > options.sparse_nodes and options.is_sparse(
            dyads.n, dyads.density
        )
        """Whether the graph has too few edges for the spectral start and for shared candidates."""
        free_link = bool(self.is_free.any())
        feature_dtype, dtype = working_dtypes(space, _FLOAT32_ROUNDING)
        self.build = Build(dtype, free_link, 0 if on_cpu() else _ACCELERATOR_LANES, feature_dtype)
        # Two random directions at each node, along which its information is measured.
        coordinates = _chart_dimension(manifold)
        self._probes = np.zeros((2, coordinates, dyads.size)) + np.eye(coordinates, 1)
        self._probes[..., : dyads.n] = rng.standard_normal((2, coordinates, dyads.n))

    @abc.abstractmethod
    def run(
        self,
        method: Method,
        objective: Objective,
        start: Variables,
        settings: Any,
        evaluations: int,
    ) -> Optimum:
        """Run L-BFGS or Langevin dynamics for at most so many evaluations."""

    @abc.abstractmethod
    def scoring_parts(self, at: Variables, offers: np.ndarray | None) -> Sequence[Kernel]:
        """The dyads on which to score the nodes, where they are or at the offered points."""

    def best_offers(self, at: Variables, smoothing: float) -> tuple[np.ndarray, np.ndarray]:
        """A promising point for each node, and its log-likelihood if it alone moved there.

        It is the best of a few points beside the node's neighbours.
        """
        n, manifold = self.dyads.n, self.space.manifold
        points = at.points[:, :n]
        reach = self.space_at(at).link.reach
        best, best_scores = np.array(at.points), np.full(n, -np.inf)
        for _ in range(self.options.offers):
            hosts = self.dyads.random_neighbours(self.rng)
            noise = self.options.offer_spread * self.rng.standard_normal(points.shape)
            noise *= np.sqrt(2 / manifold.dim)
            offers = manifold.chart().beside(points, points[:, hosts], reach, noise)
            offers = self.enter(self.leave(offers))
            # Its gain must clear the noise of a sampled score.
            scores = self.node_scores(at, offers, smoothing) - self.options.least_offer_gain
            is_better = np.flatnonzero(scores > best_scores)
            best[:, is_better], best_scores[is_better] = offers[:, is_better], scores[is_better]
        return best, best_scores

    def space_at(self, at: Variables) -> LatentSpace:
        """The space with the link's values at this point of the search."""
        threshold, log_temperature = np.asarray(at.link).tolist()
        link = dataclasses.replace(
            self.space.link, threshold=threshold, temperature=math.exp(log_temperature)
        )
        return dataclasses.replace(self.space, link=link)

    def value(self, at: Variables, smoothing: float) -> float:
        """The total log-likelihood."""
        return float(self.node_scores(at, None, smoothing).sum() / 2)

    def enter(self, positions: np.ndarray) -> np.ndarray:
        """(n, dim) normal coordinates as padded points of the chart."""
        manifold = self.space.manifold
        whole = padded(positions, (self.dyads.size, manifold.dim))
        return np.ascontiguousarray(by_rows(lambda x: _enter(manifold, x), whole).T)

    def enter_apart(self, positions: np.ndarray) -> np.ndarray:
        """`enter`, with coincident nodes nudged apart, since no gradient would part them."""
        length = self.options.nudge * self.unit
        # Rounded, since nodes with the same neighbours differ by an eigensolver's rounding errors.
        rounded = np.rint(positions / (_COINCIDENT * length))
        key = rounded @ self.rng.standard_normal(positions.shape[1])
        if len(set(key.tolist())) == len(key):
            return self.enter(positions)
        nudges = length * self.rng.standard_normal(positions.shape)
        nudges[np.unique(key, return_index=True)[1]] = 0
        return self.enter(positions + nudges)

    def leave(self, points: Array | np.ndarray) -> np.ndarray:
        manifold = self.space.manifold
        return by_rows(lambda x: _leave(manifold, x), np.asarray(points).T[: self.dyads.n])

    def climb(
        self,
        start: Variables,
        smoothing: float,
        tolerance: float | None = None,
        evaluations: int | None = None,
        hold_link: bool = False,
    ) -> Optimum:
        """L-BFGS, until a few steps gain less than ``tolerance`` nats a node."""
        nats = (tolerance or self.options.rough_tolerance) * self.dyads.n
        budget = evaluations or self.options.climb_evaluations
        return self.run(LBFGS, self.objective(start, smoothing, hold_link), start, nats, budget)

    def anneal(
        self, start: Variables, temperature: float, smoothings: tuple[float, float], steps: int
    ) -> Variables:
        """Langevin dynamics that cool from ``temperature``, from one smoothing to the other."""
        noise = self.rng.standard_normal(start.points.size + _NOISE_OFFSETS)
        # NumPy's floats and Python's would each be compiled for.
        smoothing_decay = float(smoothings[1] / smoothings[0]) ** (1 / steps)
        schedule = Schedule(steps, float(temperature), smoothing_decay, noise)
        return self.run(Langevin, self.objective(start, smoothings[0]), start, schedule, steps).at

    def relocate(self, at: Variables, smoothing: float) -> tuple[Variables, float]:
        """Offer each node the best of many candidate points."""
        offers, scores = self.best_offers(at, smoothing)
        moved, gain = self._take(at, offers, scores, smoothing)
        self.relocation_gain += gain
        return moved, gain

    def crossover(
        self, at: Variables, other: Variables, smoothing: float
    ) -> tuple[Variables, float]:
        """Offer each node its place in another layout."""
        scores = self.node_scores(at, other.points, smoothing)
        return self._take(at, other.points, scores, smoothing)

    def _take(
        self, at: Variables, offers: Any, scores: np.ndarray, smoothing: float
    ) -> tuple[Variables, float]:
        """The layout with every offer taken that gains by itself, and the gain per node."""
        gains = scores - self.node_scores(at, None, smoothing)
        movers, points = np.flatnonzero(gains > self.options.least_move_gain), np.array(at.points)
        points[:, movers] = offers[:, movers]
        return at._replace(points=points), float(gains[movers].sum()) / self.dyads.n

    def node_scores(self, at: Variables, offers: Any, smoothing: float) -> np.ndarray:
        """Each node's log-likelihood, where it is or if it alone moved to its offered point."""
        self.count(1)
        objective, parts = self.objective(at, smoothing), self.scoring_parts(at, offers)
        scores = sum_of_parts(_node_scores, objective, parts, at, offers, build=self.build)
        return scores[: self.dyads.n]

    def objective(self, at: Variables, smoothing: float, hold_link: bool = False) -> Objective:
        limits = np.where(self.is_free & (not hold_link), self.limits, at.link)
        if smoothing > 1:
            floor = min(at.link[1], np.log(self.options.smoothed_temperature))
            limits[0, 1] = max(limits[0, 1], floor)
        manifold, link = self.space.manifold, self.space.link
        damping = self.options.edge_damping if self.is_sparse else 0.0
        return Objective(manifold, link, self._probes, limits, np.float64(smoothing), damping)

    def count(self, evaluations: int) -> None:
        self.evaluations += evaluations
        if self.progress:
            self.progress(self.evaluations)


@functools.lru_cache(maxsize=64)
def _chart_dimension(manifold: Manifold) -> int:
    return by_rows(lambda x: _enter(manifold, x), np.zeros((1, manifold.dim))).shape[1]


@native
def _enter(manifold: Manifold, positions: Array) -> Array:
    return manifold.chart().enter(positions).T


@native
def _leave(manifold: Manifold, points: Array) -> Array:
    return manifold.chart().leave(points.T)


_node_scores = native(Objective.node_scores, static=("build",))
