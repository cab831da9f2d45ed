"""The moves of the likelihood search on one graph, from which its stages are built."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from ..._jax.fusion import native, on_cpu
from ..._jax.tiles import padded
from ...geometry.manifold import Manifold
from ...models.space import LatentSpace
from .driver import drive, over_strips
from .dyads import Dyads
from .gibbs import gibbs_sweeps
from .langevin import Langevin, Schedule
from .lbfgs import LBFGS
from .options import SearchOptions
from .objective import Build, Objective, Variables

_ACCELERATOR_LANES = 2**17
_NOISE_OFFSETS = 4096
"""Langevin dynamics read one table of noise, from any of so many places."""


class Optimum(NamedTuple):
    """A local optimum."""

    at: Variables
    value: float
    """The total log-likelihood, with the smoothing at which it was climbed."""
    converged: bool


class Search:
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
        self.unit = min(reach, manifold.radius, 5.0) / 5
        self.slight_smoothing = options.slight_smoothing * self.unit
        self.last_smoothing = options.last_smoothing * self.unit
        self.coarse_smoothing = manifold.chart().coarsest_smoothing(min(reach, 2 * manifold.radius))
        self.relocation_gain = 0.0
        """What single nodes have gained by relocation, per node: a sign of a rugged landscape."""
        self.start_values: list[float] = []
        """The optimum that each independent start reached."""
        free_link = bool(self.is_free.any())
        dtype, feature_dtype = _precisions(space)
        self.build = Build(dtype, free_link, 0 if on_cpu() else _ACCELERATOR_LANES, feature_dtype)
        # Candidates for relocation, which also show how many coordinates the chart has.
        self._anywhere = self.enter(space.manifold.sample(dyads.size, rng))
        self._probes = rng.standard_normal((2, *self._anywhere.shape))

    def enter(self, positions: np.ndarray) -> np.ndarray:
        manifold = self.space.manifold
        return np.asarray(_enter(manifold, padded(positions, (self.dyads.size, manifold.dim))))

    def leave(self, points: Array | np.ndarray) -> np.ndarray:
        return np.array(_leave(self.space.manifold, points))[: self.dyads.n]

    def climb(
        self,
        start: Variables,
        smoothing: float,
        tolerance: float | None = None,
        evaluations: int | None = None,
    ) -> Optimum:
        """L-BFGS, until a few steps gain less than ``tolerance`` nats a node."""
        nats = (tolerance or self.options.rough_tolerance) * self.dyads.n
        budget = evaluations or self.options.climb_evaluations
        objective = self._objective(start, smoothing)
        at, value, converged = drive(LBFGS, objective, start, nats, budget, self.build, self._count)
        return Optimum(at, value, converged)

    def anneal(
        self, start: Variables, temperature: float, smoothings: tuple[float, float], steps: int
    ) -> Variables:
        """Langevin dynamics that cool from ``temperature``, from one smoothing to the other."""
        noise = self.rng.standard_normal(start.points.size + _NOISE_OFFSETS)
        # NumPy's floats and Python's would each be compiled for.
        smoothing_decay = float(smoothings[1] / smoothings[0]) ** (1 / steps)
        schedule = Schedule(steps, float(temperature), smoothing_decay, noise)
        objective = self._objective(start, smoothings[0])
        return drive(Langevin, objective, start, schedule, steps, self.build, self._count)[0]

    def relocate(self, at: Variables, smoothing: float) -> tuple[Variables, float]:
        """Offer each node the best of many candidate points."""
        candidates, scores = self._candidates(at, smoothing)
        best = scores.argmax(axis=1)
        best_scores = scores[np.arange(len(best)), best]
        moved, gain = self._take(at, candidates[:, best], best_scores, smoothing)
        self.relocation_gain += gain
        return moved, gain

    def gibbs_sweeps(self, at: Variables, smoothing: float, temperatures: np.ndarray) -> Variables:
        """Redraw each node's place among the candidate points, once at each temperature."""
        sites, scores = self._candidates(at, smoothing)
        among = at._replace(points=padded(sites, at.points.shape))
        logits, softplus = (
            each[: sites.shape[1]] for each in self._logits(among, sites, smoothing)
        )
        places = scores.argmax(axis=1)
        places = gibbs_sweeps(self.dyads, logits, softplus, places, temperatures, self.rng)
        self._count(len(temperatures))
        points = sites[:, np.resize(places, self.dyads.size)]
        points += 0.01 * min(smoothing, 1) * self.rng.standard_normal(points.shape)
        return at._replace(points=self.enter(self.leave(points)))

    def crossover(
        self, at: Variables, other: Variables, smoothing: float
    ) -> tuple[Variables, float]:
        """Offer each node its place in another layout."""
        scores = self._node_scores(at, other.points, smoothing)
        return self._take(at, other.points, scores, smoothing)

    def _candidates(self, at: Variables, smoothing: float) -> tuple[np.ndarray, np.ndarray]:
        """Points, mostly of other nodes, and every node's score at each, which is one product."""
        n, count = self.dyads.n, min(self.options.candidates, self.dyads.size)
        random = int(count * self.options.unoccupied_share)
        unoccupied = self._anywhere[:, self.rng.permutation(self.dyads.size)[:random]]
        occupied = at.points[:, self.rng.permutation(max(n, count))[: count - random] % n]
        points = np.hstack([unoccupied, occupied])
        logits, softplus = (table[:n] for table in self._logits(at, points, smoothing))
        return points, self.dyads.times_edges(logits) - self.dyads.times_observed(softplus)

    def _logits(self, at: Variables, points: np.ndarray, smoothing: float) -> Iterator[np.ndarray]:
        """The logits of the nodes against ``points``, and their softplus."""
        return map(
            np.asarray, _against(self._objective(at, smoothing), at, points, build=self.build)
        )

    def _take(
        self, at: Variables, offers: Any, scores: np.ndarray, smoothing: float
    ) -> tuple[Variables, float]:
        """The layout with every offer taken that gains by itself, and the gain per node."""
        gains = scores - self._node_scores(at, None, smoothing)
        movers, points = np.flatnonzero(gains > self.options.least_move_gain), np.array(at.points)
        points[:, movers] = offers[:, movers]
        return at._replace(points=points), float(gains[movers].sum()) / self.dyads.n

    def _node_scores(self, at: Variables, moved: Any, smoothing: float) -> np.ndarray:
        self._count(1)
        scores = over_strips(
            _node_scores, self._objective(at, smoothing), at, moved, build=self.build
        )
        return scores[: self.dyads.n]

    def _objective(self, at: Variables, smoothing: float) -> Objective:
        limits = np.where(self.is_free, self.limits, at.link)
        if smoothing > 1:
            floor = min(at.link[1], np.log(self.options.smoothed_temperature))
            limits[0, 1] = max(limits[0, 1], floor)
        manifold, link = self.space.manifold, self.space.link
        labels: Any = self.dyads.labels
        return Objective(manifold, link, labels, self._probes, limits, np.float64(smoothing))

    def _count(self, evaluations: int) -> None:
        self.evaluations += evaluations
        if self.progress:
            self.progress(self.evaluations)


def _precisions(space: LatentSpace) -> tuple[str, str]:
    """Of distances and of features: float32, unless its rounding would move a logit by 0.001."""
    radius, far = space.manifold.radius, space.manifold.chart().magnification(space.link.reach)
    per_length = 6e-8 * max(space.logit_bound / radius, 1)
    if per_length * far < 1e-3:
        return "float32", "float32"
    return "float32" if per_length * radius < 1e-3 and np.isfinite(far) else "float64", "float64"


def _logits_against(
    objective: Objective, at: Variables, candidates: Array, *, build: Build
) -> tuple[Array, Array]:
    separation, logit, link = objective.in_search_precision(at, build)
    features = objective.manifold.chart().features
    nodes, places = (
        features(points).astype(build.feature_dtype) for points in (at.points, candidates)
    )
    ends = jnp.broadcast_arrays(nodes[:, :, None], places[:, None, :])
    logits = logit(link, separation(*map(list, ends)))
    return logits, jnp.maximum(logits, 0) + jnp.log(1 + jnp.exp(-jnp.abs(logits)))


@native
def _enter(manifold: Manifold, positions: Array) -> Array:
    return manifold.chart().enter(positions)


@native
def _leave(manifold: Manifold, points: Array) -> Array:
    return manifold.chart().leave(points)


_against = native(_logits_against, static=("build",))
_node_scores = native(Objective.node_scores, static=("build",))
