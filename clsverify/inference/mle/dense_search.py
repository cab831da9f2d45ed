"""The search's moves on the dense kernel, where one matrix product scores every candidate point."""

from functools import cached_property
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from ..._jax.fusion import native
from ..._jax.tiles import padded
from .dense_kernel import Strips, dense_parts
from .driver import Method, Run, run_compiled
from .gibbs import gibbs_sweeps
from .objective import Build, Objective, Variables
from .search import Optimum, Search

_NODES_AT_ONCE = 256
"""Scored against the candidates in one call; every larger padded size is a multiple of it."""


class DenseSearch(Search):
    @cached_property
    def _parts(self) -> list[Strips]:
        return dense_parts(self.dyads)

    @cached_property
    def _anywhere(self) -> np.ndarray:
        """Random points of the domain."""
        count = min(self.dyads.size, max(self.dyads.n, self.options.candidates))
        return self.enter(self.space.manifold.sample(count, self.rng))[:, :count]

    def run(
        self,
        method: Method,
        objective: Objective,
        start: Variables,
        settings: Any,
        evaluations: int,
    ) -> Optimum:
        if len(self._parts) == 1:
            at, value, converged, spent = run_compiled(
                method, objective, self._parts[0], start, settings, evaluations, self.build
            )
            self.count(spent)
            return Optimum(at, value, converged)
        run = Run(method, objective, start, settings, self.build)
        while run.state.evaluations < evaluations and not run.state.converged:
            run.step(self._parts)
            self.count(1)
        return Optimum(*run.outcome())

    def scoring_parts(self, at: Variables, offers: np.ndarray | None) -> list[Strips]:
        return self._parts

    def best_offers(self, at: Variables, smoothing: float) -> tuple[np.ndarray, np.ndarray]:
        candidates, scores = self._candidates(at, smoothing)
        best = scores.argmax(axis=1)
        offers, scores = candidates[:, best], scores[np.arange(len(best)), best]
        if not self.is_sparse:
            return offers, scores
        # In a sparse graph, few of the shared candidates are near any of a node's neighbours.
        own, own_scores = super().best_offers(at, smoothing)
        offers = np.where(own_scores > scores, own[:, : len(best)], offers)
        return offers, np.maximum(own_scores, scores)

    def gibbs_sweeps(self, at: Variables, smoothing: float, temperatures: np.ndarray) -> Variables:
        """Redraw each node's place among the candidate points, once at each temperature."""
        sites, scores = self._candidates(at, smoothing)
        among, count = at._replace(points=padded(sites, at.points.shape)), sites.shape[1]
        logits, softplus = self._logits(among, sites, smoothing, count)
        places = scores.argmax(axis=1)
        places = gibbs_sweeps(self.dyads, logits, softplus, places, temperatures, self.rng)
        self.count(len(temperatures))
        return at._replace(points=self.enter_apart(self.leave(sites[:, places])))

    def _candidates(self, at: Variables, smoothing: float) -> tuple[np.ndarray, np.ndarray]:
        """Points, mostly of other nodes, and every node's score at each, which is one product."""
        n, count = self.dyads.n, min(self.options.candidates, self.dyads.size)
        random = int(count * self.options.unoccupied_share)
        unoccupied = self._anywhere[:, self.rng.permutation(self._anywhere.shape[1])[:random]]
        occupied = at.points[:, self.rng.permutation(max(n, count))[: count - random] % n]
        points = np.hstack([unoccupied, occupied])
        logits, softplus = self._logits(at, points, smoothing, n)
        return points, self.dyads.times_edges(logits) - self.dyads.times_observed(softplus)

    def _logits(
        self, at: Variables, points: np.ndarray, smoothing: float, n: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The logits of the first ``n`` nodes against ``points``, and their softplus."""
        objective = self.objective(at, smoothing)._replace(probes=None)
        starts = range(0, n, _NODES_AT_ONCE)
        batches = [at._replace(points=at.points[:, i : i + _NODES_AT_ONCE]) for i in starts]
        tables = [_against(objective, batch, points, build=self.build) for batch in batches]
        logits, softplus = (_stacked(table) for table in zip(*tables, strict=True))
        return logits[:n], softplus[:n]


def _stacked(blocks: tuple[Array, ...]) -> np.ndarray:
    arrays = [np.asarray(block) for block in blocks]
    return np.concatenate(arrays) if len(arrays) > 1 else arrays[0]


def _logits_against(
    objective: Objective, at: Variables, candidates: Array, *, build: Build
) -> tuple[Array, Array]:
    separation, logit, link = objective.in_search_precision(at, build)
    features = objective.manifold.chart().features
    nodes, places = (
        features(points).astype(build.feature_dtype) for points in (at.points, candidates)
    )
    ends = jnp.broadcast_arrays(nodes[:, :, None], places[:, None, :])
    logits = logit(link, separation(list(ends[0]), list(ends[1])))
    return logits, jnp.maximum(logits, 0) + jnp.log(1 + jnp.exp(-jnp.abs(logits)))


_against = native(_logits_against, static=("build",))
