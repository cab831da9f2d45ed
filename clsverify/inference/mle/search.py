"""The moves of the likelihood search on one graph: ascent, shaking, hops and moves of one node."""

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
from .gibbs import heat_bath
from .langevin import Langevin, Schedule
from .lbfgs import Ascent
from .objective import Build, Objective, Variables

_ACCELERATOR_LANES = 2**17
_CANDIDATES = 192


class Peak(NamedTuple):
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
    ) -> None:
        self.dyads, self.space, self.limits = dyads, space, limits
        self.rng, self.progress, self.evaluations = rng, progress, 0
        free_link = bool((limits[0] < limits[1]).any())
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

    def climb(self, start: Variables, smoothing: float, tolerance: float, budget: int) -> Peak:
        """Ascend until a few steps gain less than ``tolerance`` nats a node, or for ``budget``."""
        nats = tolerance * self.dyads.n
        return Peak(
            *drive(
                Ascent,
                self._objective(start, smoothing),
                start,
                nats,
                budget,
                self.build,
                self._count,
            )
        )

    def shake(
        self, start: Variables, heat: float, blurs: tuple[float, float], steps: int
    ) -> Variables:
        """Run Langevin dynamics, cooling from ``heat`` and passing from one smoothing to the other."""
        noise = self.rng.standard_normal(start.points.size + 4096)
        # NumPy's floats and Python's would each be compiled for.
        sharpening = float(blurs[1] / blurs[0]) ** (1 / steps)
        schedule = Schedule(steps, float(heat), sharpening, noise)
        objective = self._objective(start, blurs[0])
        return drive(Langevin, objective, start, schedule, steps, self.build, self._count)[0]

    def relocate(self, at: Variables, smoothing: float) -> tuple[Variables, float]:
        """Offer each node the best of many candidate points."""
        candidates, scores = self._candidates(at, smoothing)
        best = scores.argmax(axis=1)
        return self._take(at, candidates[:, best], scores[np.arange(len(best)), best], smoothing)

    def hop(self, at: Variables, smoothing: float, heats: np.ndarray) -> Variables:
        """Anneal the nodes over the candidate points, with one sweep at each of ``heats``."""
        sites, scores = self._candidates(at, smoothing)
        among = at._replace(points=padded(sites, at.points.shape))
        logits, softplus = (
            table[: sites.shape[1]] for table in self._logits(among, sites, smoothing)
        )
        places = heat_bath(self.dyads, logits, softplus, scores.argmax(axis=1), heats, self.rng)
        self._count(len(heats))
        # No gradient would part the nodes that share a site.
        points = sites[:, np.resize(places, self.dyads.size)]
        points += 0.01 * min(smoothing, 1) * self.rng.standard_normal(points.shape)
        return at._replace(points=self.enter(self.leave(points)))

    def cross(self, at: Variables, other: Variables, smoothing: float) -> tuple[Variables, float]:
        """Offer each node its place in another layout."""
        return self._take(
            at, other.points, self._node_scores(at, other.points, smoothing), smoothing
        )

    def _candidates(self, at: Variables, smoothing: float) -> tuple[np.ndarray, np.ndarray]:
        """Points, mostly of other nodes, and every node's score at each, which is one product."""
        n, count = self.dyads.n, min(_CANDIDATES, self.dyads.size)
        unvisited = self._anywhere[:, self.rng.permutation(self.dyads.size)[: count // 4]]
        occupied = at.points[:, self.rng.permutation(max(n, count))[: count - count // 4] % n]
        points = np.hstack([unvisited, occupied])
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
        movers, points = np.flatnonzero(gains > 0.01), np.array(at.points)
        points[:, movers] = offers[:, movers]
        return at._replace(points=points), float(gains[movers].sum()) / self.dyads.n

    def _node_scores(self, at: Variables, moved: Any, smoothing: float) -> np.ndarray:
        self._count(1)
        scores = over_strips(
            _node_scores, self._objective(at, smoothing), at, moved, build=self.build
        )
        return scores[: self.dyads.n]

    def _objective(self, at: Variables, smoothing: float) -> Objective:
        limits = np.where(self.limits[0] < self.limits[1], self.limits, at.link)
        if smoothing > 1:
            # Smoothing crowds the distances together. A link that grew steep enough to tell them apart
            # would ruin the layout at the next smoothing.
            limits[0, 1] = max(limits[0, 1], min(at.link[1], np.log(0.5)))
        parts: Any = self.dyads.labels, self._probes, limits, np.float64(smoothing)
        return Objective(self.space.manifold, self.space.link, *parts)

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
