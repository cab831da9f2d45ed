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
from ...models.links import needs_positive_threshold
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

_MAX_THRESHOLD = 1e6
_TEMPERATURE_RANGE = (1e-3, 1e3)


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
    """Find the positions in the domain that maximise the likelihood of a graph.

    The search sees the graph and the space, and nothing else. A sparse graph on a bundled manifold
    takes time in proportion to its edges. docs/methods.md describes the stages.

    Parameters
    ----------
    adjacency : matrix or networkx graph
        A simple graph. A matrix of edge probabilities gives the pseudo-coordinates that maximise ℓ̄.
    space : LatentSpace
    seed : int
    start : (n, dim) array, optional
        Replaces the starts that are made from the graph.
    missing : matrix, optional
        A symmetric mask of dyads to leave out.
    sides : (n,) booleans, optional
        The two modes of a two-mode network. Only pairs across them are dyads.
    free : collection of str
        Link parameters to fit too: ``"threshold"``, ``"temperature"`` (kept from 0.001 to 1000) or
        both.
    effort : float
        Multiplies the budget of the search for the best local optimum. Below 0.05 it pays only for
        one climb from the start.
    progress : callable, optional
        Called with the number of evaluations so far.
    options : SearchOptions, optional
        Every tuned setting; see ``help(clsverify.inference.mle.options)``. No graph needs them.

    Returns
    -------
    Fit

    Examples
    --------
    >>> import clsverify as cv
    >>> space = cv.LatentSpace.standard("euclidean", n=64)
    >>> truth, graph = cv.simulate(space, n=64)
    >>> found = cv.fit(graph, space)
    >>> found.loglik > cv.log_likelihood(space, graph, truth)
    True
    >>> found.stages[0].name
    'continuation'
    """
    _check_space(space)
    rng, free = generator(seed), [free] if isinstance(free, str) else free
    if effort != 0:
        check_positive("effort", effort, most=1000)
    if unknown := set(free) - {"threshold", "temperature"}:
        raise InputError(f"free may hold 'threshold' and 'temperature', not {sorted(unknown)}")
    dyads = Dyads(adjacency, missing, sides)
    link = np.array([space.link.threshold, math.log(space.link.temperature)])
    limits = np.array([link, link])
    if "threshold" in free:
        least = 1 / _MAX_THRESHOLD if needs_positive_threshold(space.link) else -_MAX_THRESHOLD
        limits[:, 0] = least, _MAX_THRESHOLD
    if "temperature" in free:
        limits[:, 1] = np.log(_TEMPERATURE_RANGE)
    options = options or SearchOptions()
    kind = SparseSearch if _suits_sparse_kernel(dyads, space, options) else DenseSearch
    search = kind(dyads, space, limits, rng, progress, options)
    link = np.clip(link, limits[0], limits[1])
    if start is None:
        starts = blind_starts(search, link)
    else:
        x = as_positions(space.manifold, start, dyads.n)
        starts = iter([Variables(search.enter_apart(x), link)])
    strategy = Strategy(search, effort)
    best = strategy.maximise(starts)
    reached = search.space_at(best.at).link
    fitted = dataclasses.replace(space.link, **{name: getattr(reached, name) for name in free})
    space, x = dataclasses.replace(space, link=fitted), search.leave(best.at.points)
    loglik = mean_log_likelihood(space, dyads.weights, x, dyads.missing, dyads.sides)
    gaps = tuple((max(search.start_values) - value) / dyads.n for value in search.start_values)
    return Fit(x, loglik, best.converged, search.evaluations, space, tuple(strategy.stages), gaps)


@float64
@single_blas_thread
def spectral_fit(adjacency: Any, space: LatentSpace, *, seed: int = 0) -> Fit:
    """The spectral layout from which `fit` starts a dense graph, with no likelihood search.

    Parameters
    ----------
    adjacency : matrix or networkx graph
    space : LatentSpace
    seed : int

    Returns
    -------
    Fit
    """
    _check_space(space)
    dyads = Dyads(adjacency)
    layout = next(spectral_layouts(dyads, space.manifold, generator(seed)))
    x = project(space.manifold, layout)
    return Fit(x, mean_log_likelihood(space, dyads.weights, x), True, 0, space)


def _check_space(space: LatentSpace) -> None:
    if not isinstance(space, LatentSpace):
        raise InputError(
            f"the graph comes first and its LatentSpace second, but the second argument is a "
            f"{type(space).__name__}"
        )
    space.check_fittable()


def _suits_sparse_kernel(dyads: Dyads, space: LatentSpace, options: SearchOptions) -> bool:
    # Edge probabilities may be small on average and yet nowhere zero.
    is_sparse = options.is_sparse(dyads.n, dyads.density) and options.is_sparse(
        dyads.n, dyads.graph.nnz / (2 * dyads.observed)
    )
    if is_sparse and space.manifold.chart().has_boxes:
        return dyads.n > ONE_PART_UP_TO
    check_count("unless the graph is sparse and the manifold bundled, n", dyads.n, 2, MAX_NODES)
    return False
