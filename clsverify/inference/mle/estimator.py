"""The maximum-likelihood embedding (3.5), found from the graph and the space alone."""

import dataclasses
import math
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..._jax.precision import float64
from ..._jax.threads import single_blas_thread
from ..._utils.arguments import check_count, check_positive, generator
from ..._utils.errors import InputError
from ...geometry.positions import as_positions, project
from ...models.likelihood import mean_log_likelihood
from ...models.matrices import MAX_NODES
from ...models.space import LatentSpace
from .dense_kernel import ONE_PART_UP_TO
from .dense_search import DenseSearch
from .dyads import Dyads
from .objective import Variables
from .options import SearchOptions
from .sparse_search import SparseSearch
from .starts.choice import blind_starts
from .starts.spectral import spectral_layouts
from .strategy import Stage, Strategy

_LINK_RANGES = {"threshold": (-1e6, 1e6), "temperature": (math.log(1e-3), math.log(1e3))}


class Fit(NamedTuple):
    """An embedding, and how the search found it.

    Attributes
    ----------
    positions : ndarray
        (n, dim) normal coordinates, inside the domain.
    loglik : float
        ℓ(x̂) as `log_likelihood` gives it: the mean over the observed dyads.
    converged : bool
        Whether the last climb met its tolerance, and not its limit on evaluations. It does not say
        that the optimum is global.
    evaluations : int
        Passes over the dyads.
    space : LatentSpace
        The space, with the fitted values of any free link parameters.
    stages : tuple of Stage
        The ``name``, ``gain`` in nats a node and ``evaluations`` of each stage that ran.
    start_gaps : tuple of float
        For each independent start, how many nats a node it ended below the best of them.
    """

    positions: np.ndarray
    loglik: float
    converged: bool
    evaluations: int
    space: LatentSpace
    stages: tuple[Stage, ...] = ()
    start_gaps: tuple[float, ...] = ()


@float64
@single_blas_thread
def fit(
    adjacency: Any,
    space: LatentSpace,
    *,
    seed: int = 0,
    start: ArrayLike | None = None,
    missing: Any = None,
    sides: ArrayLike | None = None,
    free: Collection[str] = (),
    effort: float = 1.0,
    progress: Callable[[int], None] | None = None,
    options: SearchOptions | None = None,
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
    dyads = Dyads(adjacency, missing, sides)
    link = np.array([space.link.threshold, math.log(space.link.temperature)])
    limits = np.transpose(
        [
            _LINK_RANGES[key] if key in free else (x, x)
            for key, x in zip(_LINK_RANGES, link, strict=True)
        ]
    )
    options = options or SearchOptions()
    kind = SparseSearch if _suits_sparse_kernel(dyads, space, options) else DenseSearch
    search = kind(dyads, space, limits, rng, progress, options)
    link = np.clip(link, *limits)
    if start is None:
        starts = blind_starts(search, link)
    else:
        x = as_positions(space.manifold, start, dyads.n)
        starts = iter([Variables(search.enter_apart(x), link)])
    strategy = Strategy(search, effort)
    peak = strategy.maximise(starts)
    if free:
        threshold, log_temperature = np.asarray(peak.at.link).tolist()
        values = {"threshold": threshold, "temperature": math.exp(log_temperature)}
        fitted = dataclasses.replace(space.link, **{key: values[key] for key in free})
        space = dataclasses.replace(space, link=fitted)
    x = search.leave(peak.at.points)
    loglik = mean_log_likelihood(space, dyads.weights, x, dyads.missing, dyads.sides)
    gaps = tuple((max(search.start_values) - value) / dyads.n for value in search.start_values)
    return Fit(x, loglik, peak.converged, search.evaluations, space, tuple(strategy.stages), gaps)


@float64
@single_blas_thread
def spectral_fit(adjacency: Any, space: LatentSpace, *, seed: int = 0) -> Fit:
    """The spectral layout from which `fit` starts, with no likelihood search."""
    space.check_fittable()
    dyads = Dyads(adjacency)
    layout = next(spectral_layouts(dyads, space.manifold, generator(seed)))
    x = project(space.manifold, layout)
    return Fit(x, mean_log_likelihood(space, dyads.weights, x), True, 0, space)


def _suits_sparse_kernel(dyads: Dyads, space: LatentSpace, options: SearchOptions) -> bool:
    if space.manifold.chart().has_boxes and options.is_sparse(dyads.n, dyads.density):
        return dyads.n > ONE_PART_UP_TO
    check_count("unless the graph is sparse and the manifold bundled, n", dyads.n, 2, MAX_NODES)
    return False
