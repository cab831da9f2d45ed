"""How the moves of the search are combined to reach the best local optimum.

Local optima come mostly from the corner that distance has at each node. So the search first rounds
those corners over a long smoothing, where there are few optima, and follows its peak as the smoothing
shrinks. Only if the landscape shows itself rugged does it go on to other starts, hops and shaking.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy import special

from .objective import Variables
from .search import Peak, Search

_ROUGH, _FINE = 1e-3, 1e-4
"""Tolerances, in nats per node."""
_SHORT_CLIMB, _STAGE_BUDGET, _LAST_BUDGET = 16, 60, 1000
_RUGGED = 0.012
_WEAK_SIGNAL = 7.0
"""Nats per node over a constant probability, below which unlike layouts fit about equally."""
_NOISY, _SWEEPS = 0.2, 32
"""If a fit explains less than this share of the graph's entropy, nodes hop for so many sweeps."""
_LEAST_EFFORT = 0.05
_SAME, _ENOUGH_REPEATS = 2e-3, 4
"""Exploring stops once this many more starts have ended this close to the best, per node."""


class Strategy:
    def __init__(self, search: Search, effort: float) -> None:
        self.search, self.effort = search, effort
        self.rounds = math.ceil(12 * min(effort, 1))
        """The most rounds of relocation in a row."""
        self.jumps = 0.0
        """What single nodes have gained by jumping, per node: a sign of a rugged landscape."""
        manifold, reach = search.space.manifold, search.space.link.reach
        self.unit = min(reach, manifold.radius, 5.0) / 5
        self.slight = 0.1 * self.unit
        self.coarse = manifold.chart().coarsest_smoothing(min(reach, 2 * manifold.radius))
        dyads = search.dyads
        density = dyads.degrees.sum() / (2 * dyads.observed)
        self.null = -dyads.observed * (special.entr(density) + special.entr(1 - density))
        """The log-likelihood of a constant probability."""

    def maximise(self, starts: Iterator[Variables]) -> Peak:
        start = next(starts)
        if self.effort < _LEAST_EFFORT:
            return self._finish(start)
        # A steep link has almost no gradient, so the search runs on a softer one and then cools.
        soft = self._softened(start, 0.08)
        best = self._relocate(self._sharpen(soft), self.slight, self.rounds)
        ruggedness = (
            1.0 if self.effort > 1 or self._is_weak(best) else min(1.0, self.jumps / _RUGGED)
        )
        if ruggedness > 0.1:
            others = (other._replace(link=soft.link) for other in starts)
            best = self._explore(best, others, self.effort * ruggedness)
        at = best.at
        while min(at.link[1], soft.link[1]) > start.link[1]:
            cooler = np.array([at.link[0], max(at.link[1] - 1, start.link[1])])
            at = self._climb(at._replace(link=cooler), 1e-3 * self.unit, 200).at
        return self._finish(at)

    def _sharpen(self, start: Variables) -> Peak:
        at, before = start, self.search.evaluations
        if self.coarse > self.search.space.link.reach:
            # In a space that spreads this fast, a longer smoothing is better still; but it pushes close
            # pairs past the threshold, which only a soft link forgives.
            at = self._climb(self._softened(start, 0.5), 2 * self.coarse).at
            at = at._replace(link=np.where(np.less(*self.search.limits), at.link, start.link))
        peak = self._climb(at, self.coarse)
        # A short climb means that the start was near a good peak already.
        if self.search.evaluations - before > _SHORT_CLIMB:
            peak = self._relocate(peak, self.coarse, self.rounds)
        smoothing = self.coarse
        while (smoothing := smoothing / 2.2) > 7 * self.slight:
            peak = self._climb(peak.at, smoothing)
        return self._climb(peak.at, self.slight)

    def _softened(self, at: Variables, temperature: float) -> Variables:
        """With at least this temperature, in the search's unit of length, unless it is fitted."""
        if self.search.limits[0, 1] < self.search.limits[1, 1]:
            return at
        return at._replace(link=np.maximum(at.link, [-np.inf, math.log(temperature * self.unit)]))

    def _explore(self, best: Peak, starts: Iterator[Variables], effort: float) -> Peak:
        """Spend a budget that shrinks with n: on other starts, then on ever gentler shaking."""
        search = self.search
        budget = effort * 2600 * (128 / max(search.dyads.n, 128)) ** 0.55
        if budget < _STAGE_BUDGET:
            # So short a shake could not cool, and would only spoil the layout.
            return best
        repeats = 0
        # The larger the graph, the surer its first start.
        share = 0.5 if search.dyads.n <= 300 or effort > 1 else 0.2
        # Noise calls for hops instead; but with a free link, a poor start looks like noise too.
        if self._is_noisy(best) and not search.build.free_link:
            share = 0.1
        while search.evaluations < share * budget and (start := next(starts, None)):
            peak = self._relocate(self._sharpen(start), self.slight, 2)
            gain = (peak.value - best.value) / search.dyads.n
            repeats = 0 if gain > _SAME else repeats + (gain > -_SAME)
            best = _better(best, peak)
            if repeats == _ENOUGH_REPEATS:
                return best
        if self._is_noisy(best):
            for number in range(int(budget // 500)):
                heats = np.linspace(0.7 * 0.9 ** (number % 5), 0.2, _SWEEPS)
                best = self._improve(best, search.hop(best.at, 0.2 * self.coarse, heats), 0.25, 50)
            return self._improve(best, best.at, 0.5, math.ceil(0.3 * budget))
        rounds = min(6, math.ceil(budget / 650))
        steps = math.ceil((0.9 - share) * budget / rounds)
        for gentleness in 0.8 ** np.arange(rounds):
            best = self._improve(best, best.at, gentleness, steps)
        return best

    def _improve(self, best: Peak, start: Variables, gentleness: float, steps: int) -> Peak:
        """Shake ``start``, climb, and keep what is better than ``best``, node by node."""
        blurs = 0.4 * gentleness * self.coarse, max(0.08 * self.coarse, self.slight)
        shaken = self.search.shake(start, 0.8 * gentleness, blurs, steps)
        peak = self._climb(self._climb(shaken, blurs[1] / 2.5).at, self.slight)
        peak = self._relocate(peak, self.slight, 3)
        worse, best = sorted((best, peak), key=lambda each: each.value)
        crossed, gain = self.search.cross(best.at, worse.at, self.slight)
        return _better(best, self._climb(crossed, self.slight)) if gain else best

    def _relocate(self, peak: Peak, smoothing: float, rounds: int) -> Peak:
        for _ in range(rounds):
            moved, gain = self.search.relocate(peak.at, smoothing)
            self.jumps += gain
            if gain < _ROUGH:
                break
            # Nodes that move together can spoil each other's gains.
            after = self._climb(moved, smoothing)
            if after.value < peak.value + _ROUGH * self.search.dyads.n:
                return _better(peak, after)
            peak = after
        return peak

    def _is_weak(self, peak: Peak) -> bool:
        return self.null < 0 and peak.value - self.null < _WEAK_SIGNAL * self.search.dyads.n

    def _is_noisy(self, peak: Peak) -> bool:
        return peak.value < (1 - _NOISY) * self.null

    def _climb(self, start: Variables, smoothing: float, budget: int = _STAGE_BUDGET) -> Peak:
        return self.search.climb(start, smoothing, _ROUGH, budget)

    def _finish(self, start: Variables) -> Peak:
        return self.search.climb(start, 1e-3 * self.unit, _FINE, _LAST_BUDGET)


def _better(first: Peak, second: Peak) -> Peak:
    return second if second.value > first.value else first
