"""The search's moves on the sparse kernel, whose sample of dyads must follow the layout."""

import dataclasses
import math
from typing import Any

import numpy as np

from ...geometry.cells import CellTree
from ...models.dyad_sampling import BLOCK, hazard_bound
from .driver import Method, Run
from .objective import Variables
from .search import Optimum, Search
from .sparse_kernel import DyadSample, sparse_parts


class SparseSearch(Search):
    def run(
        self, method: Method, start: Variables, smoothing: float, settings: Any, evaluations: int
    ) -> Optimum:
        """Runs of a few steps, each on a fresh sample, until one converges near its start."""
        options = self.options
        run = Run(method, self.objective(start, smoothing), start, settings, self.build)
        while run.state.evaluations < evaluations:
            run.state = run.state.resumed()
            parts = self._sample(run.state.trial, options.oversampling)
            steps = min(options.steps_per_sample, evaluations - int(run.state.evaluations))
            values = []
            while len(values) < steps and not run.state.converged:
                values.append(run.step(parts))
                self.count(1)
            if run.state.converged and max(values) - values[0] < options.stale_gain * self.dyads.n:
                break
        return Optimum(*run.outcome())

    def scoring_parts(self, at: Variables, offers: np.ndarray | None) -> list[DyadSample]:
        return self._sample(at, self.options.scoring_oversampling, offers)

    def best_offers(self, at: Variables, smoothing: float) -> tuple[np.ndarray, np.ndarray]:
        graph, n = self.dyads.graph, self.dyads.n
        counts = np.diff(graph.indptr)
        picks = graph.indptr[:-1] + (self.rng.random(n) * counts).astype(int)
        hosts = np.where(counts > 0, graph.indices.take(picks, mode="clip"), np.arange(n))
        x = self.leave(at.points)
        offers = self.enter(
            self.space.manifold.beside(x, x[hosts], self.space.link.reach, self.rng)
        )
        return offers, self.node_scores(at, offers, smoothing)

    def _sample(
        self, at: Variables, oversampling: float, offers: np.ndarray | None = None
    ) -> list[DyadSample]:
        manifold = self.space.manifold
        threshold, log_temperature = np.asarray(at.link).tolist()
        link = dataclasses.replace(
            self.space.link, threshold=threshold, temperature=math.exp(log_temperature)
        )
        tree = CellTree(manifold, self.leave(at.points), BLOCK)
        offered = None if offers is None else CellTree(manifold, self.leave(offers), BLOCK)
        bound = hazard_bound(link, 2 * manifold.radius)
        return sparse_parts(self.dyads, tree, bound, oversampling, self.rng, offered)
