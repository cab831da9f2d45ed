"""The maximum-likelihood embedding (3.5), found from the graph and the space alone."""

import dataclasses
import math
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..._jax.precision import float64
from ..._jax.threads import single_blas_thread
from ..._utils.arguments import check_positive, generator
from ..._utils.errors import InputError
from ...geometry.positions import as_positions, project
from ...models.likelihood import mean_log_likelihood
from ...models.space import LatentSpace
from .dyads import Dyads
from .objective import Variables
from .options import SearchOptions
from .search import Search
from .spectral import spectral_layouts
from .strategy import Strategy

_LINK_RANGES = {"threshold": (-1e6, 1e6), "temperature": (math.log(1e-3), math.log(1e3))}


class Fit(NamedTuple):
    """An embedding: ``positions``, ``loglik``, ``converged``, ``evaluations`` and ``space``."""

    positions: np.ndarray
    """(n, dim) normal coordinates, inside the domain."""
    loglik: float
    """ℓ(x̂) in float64: the mean over the observed dyads."""
    converged: bool
    """Whether the last ascent met its tolerance, and not its limit on evaluations."""
    evaluations: int
    """Passes over all the dyads."""
    space: LatentSpace
    """The space, with the fitted values of any free link parameters."""


@float64
@single_blas_thread
def fit(
    adjacency: Any,
    space: LatentSpace,
    *,
    seed: int = 0,
    start: ArrayLike | None = None,
    missing: Any = None,
    free: Collection[str] = (),
    effort: float = 1.0,
    progress: Callable[[int], None] | None = None,
) -> Fit:
    """Maximise the likelihood over positions in the domain.

    ``adjacency`` is a simple graph, or a matrix of edge probabilities, which gives the
    pseudo-coordinates that maximise ℓ̄. ``start`` replaces the spectral start. ``missing`` is a
    symmetric mask of dyads to leave out. ``free`` names link parameters to fit as well:
    ``"threshold"``, ``"temperature"`` (kept from 0.001 to 1000) or both. ``effort`` scales the
    search for the best local optimum: below 0.05 the fit only climbs from its start, and above 1
    it tries other starts even where it sees no sign of other optima. ``progress`` is called
    with the evaluations so far.
    """
    space.check_fittable()
    rng, free = generator(seed), [free] if isinstance(free, str) else free
    if effort != 0:
        check_positive("effort", effort, most=1000)
    if unknown := set(free) - set(_LINK_RANGES):
        raise InputError(f"free may hold 'threshold' and 'temperature', not {sorted(unknown)}")
    dyads = Dyads(adjacency, missing)
    link = np.array([space.link.threshold, math.log(space.link.temperature)])
    limits = np.transpose(
        [
            _LINK_RANGES[key] if key in free else (x, x)
            for key, x in zip(_LINK_RANGES, link, strict=True)
        ]
    )
    search = Search(dyads, space, limits, rng, progress, SearchOptions())
    given = [] if start is None else [_parted(space, start, dyads.n, rng)]
    layouts = given or spectral_layouts(dyads, space.manifold, rng)
    starts = (Variables(search.enter(layout), np.clip(link, *limits)) for layout in layouts)
    peak = Strategy(search, effort).maximise(starts)
    if free:
        threshold, log_temperature = np.asarray(peak.at.link).tolist()
        values = {"threshold": threshold, "temperature": math.exp(log_temperature)}
        fitted = dataclasses.replace(space.link, **{key: values[key] for key in free})
        space = dataclasses.replace(space, link=fitted)
    return _scored(dyads, space, search.leave(peak.at.points), peak.converged, search.evaluations)


@float64
@single_blas_thread
def spectral_fit(adjacency: Any, space: LatentSpace, *, seed: int = 0) -> Fit:
    """The spectral layout from which `fit` starts, with no likelihood search."""
    space.check_fittable()
    dyads = Dyads(adjacency)
    layout = next(spectral_layouts(dyads, space.manifold, generator(seed)))
    return _scored(dyads, space, project(space.manifold, layout), True, 0)


def _parted(space: LatentSpace, start: ArrayLike, n: int, rng: np.random.Generator) -> np.ndarray:
    """A start with its coincident points nudged apart, since no gradient would part them."""
    x = as_positions(space.manifold, start, n)
    nudges = 0.03 * space.manifold.radius * rng.standard_normal(x.shape)
    nudges[np.unique(x, axis=0, return_index=True)[1]] = 0
    return x + nudges


def _scored(dyads: Dyads, space: LatentSpace, x: np.ndarray, converged: bool, spent: int) -> Fit:
    loglik = mean_log_likelihood(space, dyads.weights, x, dyads.missing)
    return Fit(x, float(loglik), converged, spent, space)
