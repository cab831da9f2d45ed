"""The moves of the likelihood search on one graph: ascent, and relocation of single nodes."""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ..geometry.manifold import Manifold
from ..models.space import LatentSpace
from ..models.tiles import padded
from ..precision import in_threads, native, on_cpu, thread_count
from .ascent import Ascent, advance, begin
from .dyads import Dyads
from .objective import Build, Objective, Variables

_THREADS_FROM = 1500
_ACCELERATOR_LANES = 2**17
_CANDIDATES = 256


class Peak(NamedTuple):
    at: Variables
    value: float
    converged: bool


class Search:
    def __init__(
        self,
        dyads: Dyads,
        space: LatentSpace,
        limits: np.ndarray,
        dtype: str,
        rng: np.random.Generator,
        progress: Callable[[int], None] | None = None,
    ) -> None:
        self.dyads, self.manifold, self.rng, self.progress = dyads, space.manifold, rng, progress
        self.build = Build(
            dtype, bool((limits[0] < limits[1]).any()), 0 if on_cpu() else _ACCELERATOR_LANES
        )
        self.evaluations = 0
        rows = len(self.enter(np.zeros((dyads.n, self.manifold.dim))))
        probes = rng.standard_normal((2, rows, dyads.size))
        self.objective = jax.device_put(
            Objective(space.manifold, space.link, dyads.labels, probes, limits)
        )
        self.large = dyads.n >= _THREADS_FROM and on_cpu()

    def enter(self, positions: np.ndarray) -> np.ndarray:
        return np.asarray(
            _enter(self.manifold, padded(positions, (self.dyads.size, self.manifold.dim)))
        )

    def leave(self, points: Array) -> np.ndarray:
        return np.array(_leave(self.manifold, points))[: self.dyads.n]

    def climb(self, start: Variables, blur: float, tolerance: float, budget: int) -> Peak:
        """Ascend until a few steps gain less than ``tolerance`` nats, or the budget is spent."""
        objective = self.objective._replace(blur=np.float64(blur))
        if not self.large:
            at, value, converged, spent = _climb(
                objective, start, tolerance, budget, build=self.build
            )
            self._count(int(spent))
            return Peak(at, float(value), bool(converged))
        # The same loop, driven from here so that it can use every core and be interrupted.
        state, wanted = _begin(start), True
        for _ in range(budget):
            value, gradient = self._over_strips(_value_and_gradient, objective, state.trial)
            information = (
                self._over_strips(_information, objective, state.trial)
                if wanted
                else state.information
            )
            state, wanted = _advance(objective, state, value, gradient, information, tolerance)
            self._count(1)
            if state.converged:
                break
        return Peak(state.best, float(state.value), bool(state.converged))

    def node_scores(self, at: Variables, moved: Any, blur: float) -> np.ndarray:
        self._count(1)
        objective = self.objective._replace(blur=np.float64(blur))
        return np.asarray(self._over_strips(_node_scores, objective, at, moved))[: self.dyads.n]

    def relocate(self, at: Variables, blur: float) -> tuple[Variables, np.ndarray]:
        """Send each node to the best of many candidate points, if it gains; and the gains."""
        n, points = self.dyads.n, np.array(at.points)
        count = min(_CANDIDATES, self.dyads.size)
        fresh = self.enter(self.manifold.sample(count // 4, self.rng))[:, : count // 4]
        taken = np.resize(self.rng.permutation(n), count - count // 4)
        candidates = np.hstack([fresh, points[:, taken]])
        objective = self.objective._replace(blur=np.float64(blur))
        logits, softplus = map(np.asarray, _against(objective, at, candidates, build=self.build))
        scores = self.dyads.times_edges(logits[:n]) - self.dyads.times_observed(softplus[:n])
        best = scores.argmax(axis=1)
        gains = scores[np.arange(n), best] - self.node_scores(at, at.points, blur)
        movers = np.flatnonzero(gains > 0.01)
        points[:, movers] = candidates[:, best[movers]]
        return Variables(points, at.link), gains[movers]

    def _over_strips(self, function: Callable, *arguments: Any) -> Any:
        strips = self.dyads.labels.shape[0]
        edges = np.linspace(0, strips, min(thread_count() if self.large else 1, strips) + 1).astype(
            int
        )
        parts = in_threads(
            lambda part: jax.device_get(
                function(*arguments, edges[part : part + 2], build=self.build)
            ),
            range(len(edges) - 1),
            worthwhile=self.large,
        )
        return jax.tree.map(lambda *terms: sum(terms), *parts)

    def _count(self, evaluations: int) -> None:
        self.evaluations += evaluations
        if self.progress:
            self.progress(self.evaluations)


def _whole_climb(
    objective: Objective, start: Variables, tolerance: Array, budget: Array, *, build: Build
) -> tuple[Variables, Array, Array, Array]:
    strips = jnp.array([0, len(objective.labels)])

    def step(state: Ascent) -> Ascent:
        value, gradient = objective.value_and_gradient(state.trial, strips, build)
        information = lax.cond(
            state.wants_information(),
            lambda: objective.information(state.trial, strips, build),
            lambda: state.information,
        )
        return advance(objective, state, value, gradient, information, tolerance)

    state = lax.while_loop(lambda s: ~s.converged & (s.evaluations < budget), step, begin(start))
    return state.best, state.value, state.converged, state.evaluations


def _one_step(*arguments: Any) -> tuple[Ascent, Array]:
    state = advance(*arguments)
    return state, state.wants_information()


def _logits_against(
    objective: Objective, at: Variables, candidates: Array, *, build: Build
) -> tuple[Array, Array]:
    separation, logit, link = objective.in_search_precision(at, build)
    nodes, places = (
        objective.manifold.chart().features(p).astype(build.dtype) for p in (at.points, candidates)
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


_begin = native(begin)
_advance = native(_one_step)
_climb, _against, _value_and_gradient, _information, _node_scores = (
    native(function, static=("build",))
    for function in (
        _whole_climb,
        _logits_against,
        Objective.value_and_gradient,
        Objective.information,
        Objective.node_scores,
    )
)
