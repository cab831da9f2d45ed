"""Which stages a fit runs, in what order and with what budget.

It always runs continuation and relocation. Only if the landscape then shows itself rugged does it
go on: to other starts and annealing for a dense graph, and to unfolding and other starts for a
sparse one. docs/architecture.md has a diagram.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple, cast

import numpy as np
from scipy import special

from . import stages
from .dense_kernel import ONE_PART_UP_TO
from .dense_search import DenseSearch
from .objective import Variables
from .search import Optimum, Search


class Stage(NamedTuple):
    """One stage of a fit.

    Attributes
    ----------
    name : str
        The function of ``clsverify.inference.mle.stages`` that ran.
    gain : float
        In nats a node, over the stage before, or for the first over a constant probability. It is
        of the likelihood that the search saw, which until ``cooling`` may have a softened link.
    evaluations : int
        The passes over the dyads that it took.
    """

    name: str
    gain: float
    evaluations: int


class Strategy:
    def __init__(self, search: Search, effort: float) -> None:
        self.search, self.options, self.effort = search, search.options, effort
        dyads, density = search.dyads, search.dyads.density
        self.null = -dyads.observed * (special.entr(density) + special.entr(1 - density))
        """The log-likelihood of a constant probability."""
        self.stages: list[Stage] = []
        self._value, self._evaluations = self.null, 0

    def maximise(self, starts: Iterator[Variables]) -> Optimum:
        search, options, start = self.search, self.options, next(starts)
        if self.effort < options.least_effort:
            return self._last_stages(start)
        soft = stages.softened(search, start, options.soft_temperature)
        others = (other._replace(link=soft.link) for other in starts)
        if search.is_sparse:
            best = self._sparse_search(soft, others)
        else:
            best = self._record("continuation", stages.continuation(search, soft))
            best = stages.relocation(search, best, options.relocation_rounds)
            search.start_values.append(self._record("relocation", best).value)
        if not search.is_sparse or (options.always_global and search.dyads.n <= ONE_PART_UP_TO):
            best = self._global_search(best, others)
        if soft.link[1] > start.link[1]:
            best = self._record("cooling", stages.cooling(search, best, start.link[1]))
        return self._last_stages(best.at)

    def _last_stages(self, at: Variables) -> Optimum:
        search, options, manifold = self.search, self.options, self.search.space.manifold
        if options.sweeps:
            best = search.climb(at, search.slight_smoothing)
            best = stages.metropolis_annealing(search, best, options.sweeps)
            at = self._record("metropolis_annealing", best).at
        is_disc = manifold.curvature == -1 and manifold.dim == 2
        if options.hops and is_disc and search.dyads.n > 3:
            best = search.climb(at, search.slight_smoothing)
            at = self._record("basin_hopping", stages.basin_hopping(search, best, options.hops)).at
        return self._record("last_climb", stages.last_climb(search, at))

    def _sparse_search(self, start: Variables, starts: Iterator[Variables]) -> Optimum:
        """Langevin dynamics would lose a sparse graph's order, so only other routes are tried."""
        search, options, n = self.search, self.options, self.search.dyads.n
        can_unfold = search.space.manifold.curvature != -1 and search.space.link.is_affine
        routes = [stages.continuation, stages.unfolding] if can_unfold else [stages.continuation]
        # A start that is less likely than a constant probability is tangled.
        if can_unfold and search.value(start, search.coarse_smoothing) < self.null:
            routes.reverse()
        route = routes[0]
        best = self._record(route.__name__, route(search, start))
        is_rugged = search.relocation_gain > options.rugged_gain
        if is_rugged and len(routes) > 1 and n <= options.two_routes_nodes:
            found = routes[1](search, start)
            route = routes[1] if found.value > best.value else route
            best = self._record(routes[1].__name__, stages.better(best, found))
        search.start_values.append(best.value)
        planned = int(self.effort * options.sparse_start_nodes / n) if is_rugged else 1
        if_strained = (
            int(self.effort * options.strained_starts) if n <= options.two_routes_nodes else 1
        )
        while len(search.start_values) < planned or (
            len(search.start_values) < if_strained and self._is_strained(best)
        ):
            if (other := next(starts, None)) is None:
                break
            found = route(search, other)
            search.start_values.append(found.value)
            best = stages.better(best, found)
        self._record("multistart", best)
        if n > options.two_routes_nodes:
            return best
        rounds = options.annealed_relocation_rounds if n <= ONE_PART_UP_TO else 1
        return self._record("relocation", stages.relocation(search, best, rounds))

    def _global_search(self, best: Optimum, starts: Iterator[Variables]) -> Optimum:
        search, options, budget = self.search, self.options, self._budget(best)
        is_short = budget < options.climb_evaluations
        share = 0 if is_short else self._restart_share(best)
        best, settled = stages.multistart(search, best, starts, share * budget)
        settled = settled and not options.always_global
        if search.space.manifold.curvature is None:
            best = self._until_confirmed(best, starts)
        self._record("multistart", best)
        # Too few steps to anneal: keep the current optimum.
        if settled or is_short:
            return best
        if self._is_noisy(best):
            found = stages.gibbs_annealing(cast("DenseSearch", search), best, budget)
            return self._record("gibbs_annealing", found)
        runs = min(options.annealing_runs, math.ceil(budget / options.annealing_run))
        evaluations = (options.annealing_share - share) * budget
        return self._record(
            "langevin_annealing", stages.langevin_annealing(search, best, evaluations, runs)
        )

    def _until_confirmed(self, best: Optimum, starts: Iterator[Variables]) -> Optimum:
        """Other starts, until two agree on the best. Nothing else shows a wrong winding."""
        search, options = self.search, self.options
        for _ in range(len(search.start_values), int(self.effort * options.winding_starts)):
            floor = best.value - options.same_winding * search.dyads.n
            if sum(value > floor for value in search.start_values) > 1:
                break
            best = stages.multistart(search, best, starts, search.evaluations + 1)[0]
        return best

    def _budget(self, best: Optimum) -> float:
        """The evaluations for the global search: more where the landscape is rugged."""
        options, n = self.options, self.search.dyads.n
        ruggedness = min(1.0, self.search.relocation_gain / options.rugged_gain)
        is_weak = self.null < 0 and best.value - self.null < options.weak_signal * n
        if options.always_global or is_weak or self._is_strained(best):
            ruggedness = 1.0
        if ruggedness <= options.least_ruggedness:
            return 0.0
        shrinkage = (options.budget_nodes / max(n, options.budget_nodes)) ** options.budget_exponent
        return self.effort * ruggedness * options.budget * shrinkage

    def _is_strained(self, best: Optimum) -> bool:
        """Whether a hotter link would fit better, as it does a folded or wrongly wound layout."""
        # A fitted link adapts to the strain instead.
        if self.search.is_free.any():
            return False
        hotter = best.at._replace(link=best.at.link + np.array([0, self.options.misfit_warming]))
        gain = self.search.value(hotter, self.search.slight_smoothing) - best.value
        return gain > 0

    def _restart_share(self, best: Optimum) -> float:
        # With a free link, a poor start looks like noise too.
        if self._is_noisy(best) and not self.search.is_free.any():
            return self.options.noisy_restart_share
        if self.search.dyads.n > self.options.large_graph:
            return self.options.large_restart_share
        return self.options.restart_share

    def _is_noisy(self, optimum: Optimum) -> bool:
        return optimum.value < (1 - self.options.noisy_share) * self.null

    def _record(self, name: str, optimum: Optimum) -> Optimum:
        search = self.search
        if search.evaluations > self._evaluations:
            gain = float(optimum.value - self._value) / search.dyads.n
            self.stages.append(Stage(name, gain, search.evaluations - self._evaluations))
        self._value, self._evaluations = optimum.value, search.evaluations
        return optimum
