"""The stages of the likelihood search. Each takes the best optimum so far and returns a new one."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import special

from ...models.links import Link
from .dense_search import DenseSearch
from .metropolis import metropolis_sweep
from .objective import Variables
from .search import Optimum, Search
from .sectors import rearranged_sectors


def continuation(search: Search, start: Variables) -> Optimum:
    """Graduated non-convexity (Blake and Zisserman, 1987).

    Most local optima come from the corner that distance has at each node. With those corners
    smoothed there are few, so climb there, and follow the optimum while the smoothing shrinks.
    """
    if search.is_sparse:
        return _sparse_continuation(search, start)
    options, at, before = search.options, start, search.evaluations
    smoothing = search.coarse_smoothing
    if smoothing > search.space.link.reach:
        soft = softened(search, start, options.first_temperature)
        at = search.climb(soft, options.first_smoothing * smoothing).at
        at = at._replace(link=np.where(search.is_free, at.link, start.link))
    optimum = search.climb(at, smoothing)
    if search.evaluations - before > options.short_climb:
        optimum = relocation(search, optimum, options.relocation_rounds, smoothing)
    smoothing /= options.smoothing_ratio
    while smoothing > options.continuation_end * search.slight_smoothing:
        optimum = search.climb(optimum.at, smoothing)
        smoothing /= options.smoothing_ratio
    return search.climb(optimum.at, search.slight_smoothing)


def _sparse_continuation(search: Search, at: Variables) -> Optimum:
    """A sparse start is right in the large, so short climbs do, with relocation between them."""
    options = search.options
    evaluations = options.sparse_climb_evaluations
    for share in options.sparse_smoothings:
        smoothing = share * search.coarse_smoothing
        if smoothing > search.slight_smoothing:
            at = search.climb(at, smoothing, evaluations=evaluations).at
            if share < 1:
                at = search.relocate(at, smoothing)[0]
    return search.climb(at, search.slight_smoothing)


def unfolding(search: Search, start: Variables) -> Optimum:
    """Continuation from a hot link that expects few edges, like t-SNE's early exaggeration.

    Near percolation, and in trees, path lengths lay whole branches on top of each other. Under
    such a link they are drawn together, slip past each other, and part as it cools.
    """
    search.is_unfolding = True
    threshold_is_free, temperature_is_free = search.is_free
    # A fitted link may be best left hot. In flat space, shrinking the layout has the same effect.
    may_stay_hot = threshold_is_free and (
        temperature_is_free or search.space.manifold.curvature == 0
    )
    at = _down_the_hot_links(search, start, may_stay_hot)
    if not may_stay_hot:
        search.is_unfolding = False
        return continuation(search, at._replace(link=start.link))
    found = continuation(search, at)
    search.is_unfolding = False
    if temperature_is_free:
        return found
    points, (threshold, log_temperature) = found.at
    factor = math.exp(start.link[1] - log_temperature)
    shrunk = Variables(factor * points, np.array([factor * threshold, start.link[1]]))
    return found._replace(at=shrunk)


def _down_the_hot_links(search: Search, start: Variables, may_stop: bool) -> Variables:
    """Climb at each step of unfolding, until the model's own link or one that fits worse."""
    options, link = search.options, search.space.link
    last = Optimum(start, -np.inf, False)
    for temperature, share, smoothing in options.unfolding:
        temperature, smoothing = temperature * link.reach, smoothing * link.reach
        if temperature <= link.temperature:
            break
        threshold = _threshold_for(share, temperature, link, search.space.manifold.dim)
        at = last.at._replace(link=np.array([threshold, math.log(temperature)]))
        evaluations = options.unfolding_evaluations
        if may_stop:
            few = options.sparse_climb_evaluations
            trial = search.climb(at, smoothing, evaluations=few, hold_link=True)
            if trial.value < last.value:
                break
            at, evaluations = trial.at, evaluations - few
        last = search.climb(at, smoothing, evaluations=evaluations, hold_link=True)
    return last.at


def _threshold_for(share: float, temperature: float, link: Link, dim: int) -> float:
    """Where a logistic link of this temperature expects a ``share`` of ``link``'s edges."""
    distances = np.linspace(0, link.reach + 20 * dim * temperature, 2000)

    def edges(threshold: float, temperature: float) -> float:
        return distances ** (dim - 1) @ special.expit((threshold - distances) / (2 * temperature))

    wanted = share * edges(link.threshold, link.temperature)
    thresholds = np.linspace(-distances[-1], link.reach, 200)
    return float(np.interp(wanted, [edges(each, temperature) for each in thresholds], thresholds))


def relocation(
    search: Search, optimum: Optimum, rounds: int, smoothing: float | None = None
) -> Optimum:
    """Iterated conditional modes (Besag, 1986): move each node to its best candidate, and climb."""
    smoothing = search.slight_smoothing if smoothing is None else smoothing
    tolerance = search.options.rough_tolerance
    for _ in range(rounds):
        moved, gain = search.relocate(optimum.at, smoothing)
        if gain < tolerance:
            break
        # Nodes that move together can spoil each other's gains.
        after = search.climb(moved, smoothing)
        if after.value < optimum.value + tolerance * search.dyads.n:
            return better(optimum, after)
        optimum = after
    return optimum


def multistart(
    search: Search, best: Optimum, starts: Iterator[Variables], until: float
) -> tuple[Optimum, bool]:
    """Continuation from other starts, ``until`` so many evaluations have been spent in all.

    Also returns whether enough of them found the same optimum for the search to end.
    """
    options, repeats = search.options, 0
    while search.evaluations < until and repeats < options.enough_repeats:
        start = next(starts, None)
        if start is None:
            break
        found = relocation(search, continuation(search, start), options.restart_relocation_rounds)
        search.start_values.append(found.value)
        gain = (found.value - best.value) / search.dyads.n
        if gain > options.same_optimum:
            repeats = 0
        elif gain > -options.same_optimum:
            repeats += 1
        best = better(best, found)
    return best, repeats >= options.enough_repeats


def langevin_annealing(search: Search, best: Optimum, evaluations: float, runs: int) -> Optimum:
    """Simulated annealing by Langevin dynamics (Geman and Hwang, 1986), in ever weaker runs."""
    for strength in search.options.annealing_decay ** np.arange(runs):
        best = anneal_and_cross(search, best, best.at, strength, math.ceil(evaluations / runs))
    return best


def gibbs_annealing(search: DenseSearch, best: Optimum, budget: float) -> Optimum:
    """Simulated annealing by Gibbs sweeps (Geman and Geman, 1984) over the candidate points."""
    options = search.options
    hottest, coldest = options.gibbs_temperatures
    for run in range(int(budget // options.gibbs_run)):
        first = hottest * options.gibbs_decay ** (run % options.gibbs_cycle)
        temperatures = np.linspace(first, coldest, options.gibbs_sweeps)
        smoothing = options.gibbs_smoothing * search.coarse_smoothing
        swept = search.gibbs_sweeps(best.at, smoothing, temperatures)
        best = anneal_and_cross(search, best, swept, options.gibbs_strength, options.gibbs_steps)
    steps = math.ceil(options.noisy_annealing_share * budget)
    return anneal_and_cross(search, best, best.at, options.noisy_strength, steps)


def anneal_and_cross(
    search: Search, best: Optimum, start: Variables, strength: float, steps: int
) -> Optimum:
    """One Langevin annealing of ``start``, a climb, and crossover of the result with ``best``."""
    options, slight = search.options, search.slight_smoothing
    first_share, last_share = options.annealing_smoothing
    first = first_share * strength * search.coarse_smoothing
    last = max(last_share * search.coarse_smoothing, slight)
    annealed = search.anneal(start, options.annealing_temperature * strength, (first, last), steps)
    quenched = search.climb(annealed, last / options.quench_ratio)
    found = search.climb(quenched.at, slight)
    found = relocation(search, found, options.annealed_relocation_rounds)
    worse, best = sorted((best, found), key=lambda optimum: optimum.value)
    crossed, gain = search.crossover(best.at, worse.at, slight)
    return better(best, search.climb(crossed, slight)) if gain else best


def metropolis_annealing(search: Search, best: Optimum, sweeps: int) -> Optimum:
    """Simulated annealing (Kirkpatrick, Gelatt and Vecchi, 1983) by single nodes' steps and jumps.

    Far out in hyperbolic space it succeeds where Langevin dynamics only scatter the nodes.
    """
    options, at = search.options, best.at
    for temperature in np.linspace(options.metropolis_temperature, 0, sweeps):
        at = metropolis_sweep(search, at, temperature)
    found = search.climb(at, search.slight_smoothing)
    return better(best, relocation(search, found, options.restart_relocation_rounds))


def basin_hopping(search: Search, best: Optimum, trials: int) -> Optimum:
    """Rearrange sectors of the disc, climb, and accept or go back (Wales and Doye, 1997)."""
    options, rng, slight = search.options, search.rng, search.slight_smoothing
    current, short = best, options.hopping_evaluations
    for trial in range(trials):
        link = current.at.link
        at = Variables(search.enter(rearranged_sectors(search.leave(current.at.points), rng)), link)
        if rng.random() < options.softened_hops:
            reach = search.space_at(at).link.reach
            coarse = search.space.manifold.chart().coarsest_smoothing(reach)
            warming, share = rng.uniform((0, options.hopping_smoothing), options.hopping_softness)
            soft = at._replace(link=link + np.array([0, warming]))
            at = search.climb(soft, share * coarse, evaluations=short, hold_link=True).at
            at, smoothing = at._replace(link=link), options.hopping_smoothing * coarse
            at = search.climb(at, smoothing, evaluations=short, hold_link=True).at
        found = search.climb(at, slight, evaluations=short)
        if found.value > current.value - options.hopeless_loss:
            found = search.climb(found.at, slight)
            found = relocation(search, found, options.restart_relocation_rounds)
        temperature = options.hopping_temperature * (1 - trial / trials)
        if found.value > current.value - temperature * rng.exponential():
            current = found
        best = better(best, current)
    return best


def cooling(search: Search, best: Optimum, log_temperature: float) -> Optimum:
    """Continuation in the link's temperature, from a softened link down to the true one."""
    while best.at.link[1] > log_temperature:
        link = np.array([best.at.link[0], max(best.at.link[1] - 1, log_temperature)])
        best = search.climb(
            best.at._replace(link=link),
            search.last_smoothing,
            evaluations=search.options.cooling_evaluations,
        )
    return best


def last_climb(search: Search, start: Variables) -> Optimum:
    """L-BFGS on the exact likelihood, to the fine tolerance."""
    options = search.options
    return search.climb(
        start, search.last_smoothing, options.fine_tolerance, options.last_evaluations
    )


def softened(search: Search, at: Variables, temperature: float) -> Variables:
    """With at least this temperature, in the search's unit of length, unless it is fitted."""
    if search.is_free[1]:
        return at
    return at._replace(link=np.maximum(at.link, [-np.inf, math.log(temperature * search.unit)]))


def better(first: Optimum, second: Optimum) -> Optimum:
    return second if second.value > first.value else first
