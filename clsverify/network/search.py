"""The search for a network's best fit: independent starts, a widening domain, and annealing."""

import dataclasses
import functools
import math

import numpy as np

from .._utils.arguments import check_count
from .._utils.progress import Progress, ProgressCallback
from ..geometry.manifold import unit_rows
from ..geometry.positions import on_boundary
from ..inference.mle.estimator import Fit, fit
from ..inference.mle.options import SearchOptions
from ..inference.mle.starts.components import largest_component
from ..inference.mle.starts.paths import hop_counts
from ..models.links import Link, Logistic
from ..models.space import LatentSpace
from .domain import (
    first_space,
    fitted_parameters,
    free_parameters,
    in_units,
    scaled_link,
    trimmed,
    wider_radius,
    with_radius,
)
from .existence import separation
from .graph import Network

_SMALL, _MEDIUM, _LARGE = 256, 1536, 10_000
"""Nodes. Small and medium networks use the dense kernel; a large one gets a single start."""
_SMALL_STARTS, _MEDIUM_STARTS = 8, 4
"""Enough for the best of them to vary little with the seed, on the networks of the benchmark."""
_FIRST_SWEEPS, _SWEEPS, _FEWEST_SWEEPS = 80, 400, 20
"""Of Metropolis annealing: for each start, for the best start, and the fewest that can cool."""
_SWEPT_NODES = 800_000
"""Nodes times sweeps, which bounds the cost of annealing a large network."""
_HOT = 4.0
"""The best start is annealed from this temperature, at which whole clusters can still move."""
_HOPS, _HOPS_UP_TO = 1200, 100
"""Trials of basin hopping. Beyond so many nodes each costs more and gains less, so they dwindle."""
_LONG_PATHS = 2.0
"""Times log₂ n. A tree of branching 2 has about this diameter."""
_NEARLY_FLAT = 0.5
"""A radius within which hyperbolic distances are Euclidean to about 4%."""
_NEGLIGIBLE = 0.01
"""Nats a node. A separable layout is widened until its log-likelihood is this near 0."""
_MOST_WIDENINGS = 8
_ONLY_CLIMB, _FEW_JUMPS = 0.0, 0.1


def fit_geometry(
    network: Network,
    manifold: str,
    dim: int,
    *,
    link: str | type[Link] = "logistic",
    radius: float | None = None,
    seed: int = 0,
    effort: float = 1.0,
    progress: ProgressCallback | None = None,
) -> Fit:
    """The fit of positions, threshold and temperature; in a chosen domain, unless given one."""
    check_count("seed", seed, 0)
    space = first_space(network, manifold, dim, link)
    if network.nodes > _MEDIUM and space.manifold.curvature in (-1, 0):
        # A sparse start takes only the room that it needs, and widening would cost as much again.
        space = with_radius(space, wider_radius(space.manifold))
    if radius is not None:
        with_radius(space, radius).manifold.validate()
        # The search starts tight all the same: it loses its way in a wide domain.
        grows = space.manifold.curvature in (-1, 0) and radius > space.manifold.radius
        space = space if grows else with_radius(space, radius)
    fitter = _Fitter(network, space, radius, progress)
    n = network.nodes
    seeds = np.random.SeedSequence(seed).generate_state(_start_count(n, space, effort)).tolist()
    finds = [fitter.from_scratch(each, number, effort) for number, each in enumerate(seeds)]
    if (
        space.manifold.curvature == -1
        and link in ("logistic", Logistic)
        and _has_long_paths(network)
    ):
        flat = fit_geometry(network, "euclidean", dim, seed=seed, effort=effort, progress=progress)
        finds.append(fitter.from_flat(flat, seed))
    best = max(finds, key=lambda found: found.loglik)
    gaps = tuple((best.loglik - found.loglik) * network.dyads / n for found in finds)
    if space.manifold.curvature == -1:
        best = fitter.annealed_at_length(best, seeds, effort)
    best = best._replace(evaluations=fitter.evaluations, start_gaps=gaps)
    if radius is not None:
        return best._replace(space=with_radius(best.space, radius))
    if fitter.free != free_parameters(space):
        return in_units(best)
    return trimmed(best) if space.manifold.curvature in (-1, 0) else best


class _Fitter:
    """Runs the searches of one network, and counts their passes over its dyads."""

    def __init__(
        self,
        network: Network,
        space: LatentSpace,
        radius: float | None,
        progress: ProgressCallback | None,
    ) -> None:
        self.network, self.space, self.radius, self.progress = network, space, radius, progress
        self.free = fitted_parameters(space, radius)
        self.evaluations = 0

    def from_scratch(self, seed: int, number: int, effort: float) -> Fit:
        """One independent start: a blind search in the tight domain, which is then widened."""
        n, is_hyperbolic = self.network.nodes, self.space.manifold.curvature == -1
        # Real networks are seldom spread evenly, as the sparse starts take them to be.
        spectral_up_to = _MEDIUM if number % 2 else SearchOptions.sparse_nodes
        options = SearchOptions(always_global=True, sparse_nodes=spectral_up_to)
        share = min(1, _SMALL / n)
        if is_hyperbolic and n > _SMALL:
            options, share = dataclasses.replace(options, always_global=False), 0
        effort_now = max(effort * share, options.least_effort)
        best = self._widened(self.search(self.space, None, seed, effort_now, options))
        if is_hyperbolic and n <= _MEDIUM:
            return self.annealed(best, seed, SearchOptions(sweeps=int(effort * _FIRST_SWEEPS)))
        # With more room, single nodes may gain by jumping; but the search can also lose its way.
        has_grown = best.space.manifold != self.space.manifold
        if n <= _SMALL and has_grown and not separation(self.network, best):
            again = self.search(best.space, best.positions, seed, _FEW_JUMPS, options)
            if again.loglik > best.loglik:
                return self._widened(again)
        return best

    def from_flat(self, flat: Fit, seed: int) -> Fit:
        """A Euclidean fit, shrunk to where hyperbolic space is nearly flat, and climbed."""
        factor = min(_NEARLY_FLAT, self.space.manifold.radius) / flat.space.manifold.radius
        space = dataclasses.replace(self.space, link=scaled_link(flat.space.link, factor))
        return self.search(space, factor * flat.positions, seed, _ONLY_CLIMB)

    def annealed_at_length(self, best: Fit, seeds: list[int], effort: float) -> Fit:
        """The best hyperbolic start after Metropolis annealing and basin hopping."""
        n = self.network.nodes
        sweeps = int(effort * min(_SWEEPS, _SWEPT_NODES / n))
        options = SearchOptions(sweeps=sweeps, metropolis_temperature=_HOT)
        # Twice if there were several starts, since the link is held while the nodes are annealed.
        for seed in seeds[:2]:
            best = self.annealed(best, seed, options)
        hops = int(effort * _HOPS * min(1, (_HOPS_UP_TO / n) ** 3))
        return self.annealed(best, seeds[0], SearchOptions(hops=hops))

    def annealed(self, best: Fit, seed: int, options: SearchOptions) -> Fit:
        """The better of ``best`` and its annealing, with these options, in the widest domain."""
        if not (options.sweeps >= _FEWEST_SWEEPS or options.hops) or separation(self.network, best):
            return best
        wide = with_radius(best.space, self.radius or best.space.manifold.max_radius)
        found = self.search(wide, best.positions, seed, _ONLY_CLIMB, options)
        return max(best, found, key=lambda each: each.loglik)

    def search(
        self,
        space: LatentSpace,
        start: np.ndarray | None,
        seed: int,
        effort: float,
        options: SearchOptions | None = None,
    ) -> Fit:
        network, stage = self.network, "searching" if start is None else "refining"

        def report(count: int) -> None:
            if self.progress:
                self.progress(Progress(stage, self.evaluations + count, unit="passes"))

        found = fit(
            network.adjacency,
            space,
            seed=seed,
            start=start,
            missing=network.missing,
            sides=network.sides,
            free=self.free,
            effort=effort,
            progress=report,
            options=options,
        )
        self.evaluations += found.evaluations
        return found

    def _widened(self, best: Fit) -> Fit:
        network, manifold = self.network, best.space.manifold
        if manifold.curvature not in (-1, 0) or (network.nodes > _LARGE and not self.radius):
            return best
        for _ in range(_MOST_WIDENINGS):
            manifold = best.space.manifold
            wider = min(wider_radius(manifold), self.radius or math.inf)
            if wider == manifold.radius or not on_boundary(manifold, best.positions, 0.95).any():
                break
            before = best.loglik
            best = self.search(with_radius(best.space, wider), best.positions, 0, _ONLY_CLIMB)
            slight = (best.loglik - before) * network.dyads < max(0.05, 1e-3 * network.nodes)
            is_perfect = -best.loglik * network.dyads < _NEGLIGIBLE * network.nodes
            if slight or is_perfect:
                break
        return best


def _has_long_paths(network: Network) -> bool:
    """Whether it is no small world, as a lattice or a road map is not."""
    largest = largest_component(network.adjacency)[1]
    return bool(hop_counts(largest, 0).max() > _LONG_PATHS * math.log2(largest.shape[0]))


def _start_count(n: int, space: LatentSpace, effort: float) -> int:
    """Independent starts matter most, and cost least, on a small network."""
    if n <= _SMALL:
        return math.ceil(effort * _SMALL_STARTS)
    if n <= _MEDIUM and space.manifold.curvature == -1:
        return math.ceil(effort * _MEDIUM_STARTS)
    return math.ceil(effort * (2 if n <= _LARGE else 1))


def refit(
    network: Network, space: LatentSpace, *, free: tuple[str, ...], seed: int, effort: float
) -> Fit:
    """The blind fit of positions and link, in a domain that was fitted before."""
    effort = max(effort * min(1, _SMALL / network.nodes), SearchOptions.least_effort)
    search = functools.partial(
        fit,
        network.adjacency,
        seed=seed,
        missing=network.missing,
        sides=network.sides,
        free=free,
    )
    if space.manifold.curvature != -1 or not network.edges:
        return search(space, effort=effort)
    # A search that starts in a wide hyperbolic domain gets stuck, so it starts as the first did.
    tight = first_space(network, "hyperbolic", space.manifold.dim, type(space.link))
    rough = search(tight, effort=effort)
    # Moving every node outward by δ adds about 2δ to every distance.
    outward = (space.link.threshold - rough.space.link.threshold) / 2
    lengths = np.linalg.norm(rough.positions, axis=1, keepdims=True) + outward
    start = lengths.clip(0.1, space.manifold.radius) * unit_rows(rough.positions)
    return search(space, start=start, effort=min(effort, _FEW_JUMPS))
