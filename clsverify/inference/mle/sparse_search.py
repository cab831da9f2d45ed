"""The search's moves on the sparse kernel, whose sample of dyads must follow the layout."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...geometry.cells import CellTree
from ...models.dyad_sampling import BLOCK, Blocks, hazard_bound, sample_blocks
from ...models.matrices import MAX_NODES
from .dense_kernel import dense_parts
from .driver import Method, Run
from .kernel import Kernel
from .lbfgs import LBFGS
from .objective import Objective, Variables
from .search import Optimum, Search
from .sparse_kernel import sparse_parts

_RECOVERY = 1.2
"""A thinned sample may grow by this factor each time, as the layout spreads out."""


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
        oversampling = options.unfolding_oversampling if self.is_unfolding else options.oversampling
        if objective.smoothing < self.slight_smoothing:
            oversampling = options.last_oversampling
        record, gain, stalls = Optimum(start, -np.inf, True), 0.0, 0
        while run.state.evaluations < evaluations:
            run.state = run.state.resumed()
            parts = self._sample(run.state.trial, oversampling)
            # Only this first value is unbiased: the steps then fit the sample's noise too.
            fresh = run.step(parts)
            self.count(1)
            wanted = max(options.lasting_gain * n, options.lasting_share * gain)
            stalls = stalls + 1 if fresh < record.value + wanted else 0
            if fresh > record.value:
                record = Optimum(run.outcome()[0], fresh, True)
            # Unfolding goes on slowly, under more noise than would let its progress show.
            if method is LBFGS and not self.is_unfolding and stalls == options.stalled_samples:
                return record
            gain, steps = 0.0, 1
            while not run.state.converged and run.state.evaluations < evaluations:
                is_stale = method is not LBFGS or gain > options.stale_gain * n
                if is_stale and steps >= options.steps_per_sample:
                    break
                gain, steps = max(gain, run.step(parts) - fresh), steps + 1
                self.count(1)
                if method is LBFGS:
                    # A finer tolerance would be met only by fitting this sample's noise.
                    run.settings = max(settings, options.noise_tolerance * gain)
            if run.state.converged and gain < options.stale_gain * n:
                break
        return Optimum(*run.outcome())

    def scoring_parts(self, at: Variables, offers: np.ndarray | None) -> Sequence[Kernel]:
        return self._sample(at, self.options.scoring_oversampling, offers)

    def _sample(
        self, at: Variables, oversampling: float, offers: np.ndarray | None = None
    ) -> Sequence[Kernel]:
        manifold, link = self.space.manifold, self.space_at(at).link
        tree = CellTree(manifold, self.leave(at.points), BLOCK)
        offered = None if offers is None else CellTree(manifold, self.leave(offers), BLOCK)
        bound = hazard_bound(link, 2 * manifold.radius)
        # A crowded layout or a hot link would otherwise make the sample as large as all dyads.
        affordable = self.options.sampled_dyads * (self.dyads.graph.nnz / 2 + self.dyads.n)
        limit = affordable / BLOCK**2
        if offered is not None:
            limit *= 2  # Each dyad is met from both of its ends.
        self._thinning = min(1.0, _RECOVERY * self._thinning)
        while (drawn := self._draw(tree, offered, bound, oversampling, limit)) is None:
            is_affordable = self.dyads.observed <= self.options.dense_instead * affordable
            if is_affordable and self.dyads.n <= MAX_NODES and not self.is_unfolding:
                return self._all_dyads
            self._thinning /= 2
        rate = oversampling * self._thinning
        return sparse_parts(self.dyads, drawn, tree, lambda gap: rate * bound(gap), offered)

    @functools.cached_property
    def _all_dyads(self) -> Sequence[Kernel]:
        return dense_parts(self.dyads)

    def _draw(
        self,
        tree: CellTree,
        offered: CellTree | None,
        bound: Callable[[np.ndarray], np.ndarray],
        oversampling: float,
        limit: float,
    ) -> list[Blocks] | None:
        """The blocks of one sample, or None as soon as they exceed the ``limit``."""
        first, second = (tree, None) if offered is None else (offered, tree)
        drawn, count = [], 0
        for blocks in sample_blocks(first, bound, oversampling * self._thinning, self.rng, second):
            drawn.append(blocks)
            count += len(blocks.weight)
            if count > limit:
                return None
        return drawn
