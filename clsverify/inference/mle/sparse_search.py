"""The search's moves on the sparse kernel, whose sample of dyads must follow the layout."""

from typing import Any

import numpy as np

from ...geometry.cells import CellTree
from ...models.dyad_sampling import BLOCK, hazard_bound, sample_blocks
from .driver import Method, Run
from .lbfgs import LBFGS
from .objective import Objective, Variables
from .search import Optimum, Search
from .sparse_kernel import DyadSample, sparse_parts


class SparseSearch(Search):
    _thinning = 1.0
    """The share of the wanted oversampling that the last sample could afford."""

    def run(
        self,
        method: Method,
        objective: Objective,
        start: Variables,
        settings: Any,
        evaluations: int,
    ) -> Optimum:
        """The sample is redrawn every few steps while the layout is still changing."""
        options, n = self.options, self.dyads.n
        run = Run(method, objective, start, settings, self.build)
        is_last = objective.smoothing < self.slight_smoothing
        oversampling = options.last_oversampling if is_last else options.oversampling
        record, gain, stalls = Optimum(start, -np.inf, True), 0.0, 0
        while run.state.evaluations < evaluations:
            run.state = run.state.resumed()
            parts = self._sample(run.state.trial, oversampling)
            # Only this first value is unbiased: the steps then fit the sample's noise too.
            fresh = run.step(parts)
            self.count(1)
            wanted = max(options.rough_tolerance * n, options.lasting_share * gain)
            stalls = stalls + 1 if fresh < record.value + wanted else 0
            if fresh > record.value:
                record = Optimum(run.outcome()[0], fresh, True)
            if method is LBFGS and stalls == options.stalled_samples:
                return record
            gain, steps = 0.0, 1
            while not run.state.converged and run.state.evaluations < evaluations:
                is_stale = method is not LBFGS or gain > options.stale_gain * n
                if is_stale and steps >= options.steps_per_sample:
                    break
                gain, steps = max(gain, run.step(parts) - fresh), steps + 1
                self.count(1)
            if run.state.converged and gain < options.stale_gain * n:
                break
        return Optimum(*run.outcome())

    def scoring_parts(self, at: Variables, offers: np.ndarray | None) -> list[DyadSample]:
        return self._sample(at, self.options.scoring_oversampling, offers)

    def _sample(
        self, at: Variables, oversampling: float, offers: np.ndarray | None = None
    ) -> list[DyadSample]:
        manifold, link = self.space.manifold, self.space_at(at).link
        tree = CellTree(manifold, self.leave(at.points), BLOCK)
        offered = None if offers is None else CellTree(manifold, self.leave(offers), BLOCK)
        bound = hazard_bound(link, 2 * manifold.radius)
        # A crowded layout or a hot link would otherwise make the sample as large as all dyads.
        limit = self.options.sampled_dyads * (self.dyads.graph.nnz / 2 + self.dyads.n) / BLOCK**2
        limit *= 2 if offers is not None else 1
        self._thinning = min(1.0, 1.2 * self._thinning)
        while True:
            rate = oversampling * self._thinning
            drawn, count = [], 0
            for blocks in sample_blocks(offered or tree, bound, rate, self.rng, offered and tree):
                drawn.append(blocks)
                if (count := count + len(blocks.weight)) > limit:
                    break
            else:
                return sparse_parts(
                    self.dyads, drawn, tree, lambda d, c=rate: c * bound(d), offered
                )
            self._thinning /= 2
