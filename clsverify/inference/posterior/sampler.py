"""Draws from the posterior of positions and link, by several Markov chains."""

import dataclasses
import functools
import itertools
from collections.abc import Collection
from typing import Any

import jax
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from ..._jax.precision import float64
from ..._jax.threads import in_threads, single_blas_thread
from ..._utils.arguments import check_count
from ..._utils.errors import Impossible, InputError
from ..._utils.progress import Progress, ProgressCallback
from ...geometry.positions import as_positions
from ...models.likelihood import mean_log_likelihood
from ...models.matrices import dense, edge_weights, symmetric
from ...models.space import LatentSpace
from ..mle.estimator import fit
from . import initial
from .blocks import nested_groups
from .chain import advance
from .diagnostics import diagnose, have_mixed
from .metropolis import EDGE, NO_DYAD, NON_EDGE
from .noise import BATCH, draw_noise
from .prior import LOG_TEMPERATURE, THRESHOLD, Prior

MAX_NODES = 8192
"""An iteration visits every pair of nodes about five times."""
MIN_ITERATIONS, MAX_ITERATIONS = 100, 1_000_000
CHAINS, MAX_CHAINS = 4, 1024
KEPT_DRAWS = 250
"""The most that a chain keeps, evenly spaced."""

_WARM_UP = 0.3
"""The share of a chain that tunes its steps, and is not kept."""
_FIRST_HEAT = 2.0
"""The likelihood starts at the power 1/heat, which loosens an overfitted start and parts the
chains, and is whole from half way through the warm-up."""
_FIRST_RATE, _LAST_RATE = 0.6, 0.05


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Posterior:
    """Draws from the posterior of positions and link.

    Positions are known only up to isometry, so average their distances or `align` them first.

    Attributes
    ----------
    space : LatentSpace
        The domain, and the link from which the chains started.
    positions : (chains, draws, n, dim) array
        Normal coordinates.
    threshold, temperature : (chains, draws) arrays
        Constant unless ``free`` names them.
    loglik : (chains, draws) array
        The mean over the observed dyads.
    free : tuple of str
        The link's parameters that were sampled.
    iterations : int
        The length of each chain, with its warm-up.
    diagnostics : DataFrame
        ``quantity``, ``r_hat`` and ``ess``, for quantities that isometries leave unchanged.
    converged : bool
        Whether every R̂ is at most 1.05, and every effective sample size at least 100.
    """

    space: LatentSpace
    positions: np.ndarray
    threshold: np.ndarray
    temperature: np.ndarray
    loglik: np.ndarray
    free: tuple[str, ...]
    iterations: int

    @functools.cached_property
    def diagnostics(self) -> pd.DataFrame:
        """``quantity``, ``r_hat`` and ``ess``."""
        scalars = {"log-likelihood": self.loglik} | {key: getattr(self, key) for key in self.free}
        return diagnose(self.space.manifold, self.positions, scalars)

    @property
    def converged(self) -> bool:
        """Whether the diagnostics find no fault."""
        return have_mixed(self.diagnostics)

    def models(self, count: int) -> list[tuple[LatentSpace, np.ndarray]]:
        """Evenly spaced draws of all the chains, for `simulate` and the rest of the library.

        Parameters
        ----------
        count : int
            The most that are wanted.

        Returns
        -------
        list of (LatentSpace, (n, dim) array)
            Each draw's space, with its link, and positions.
        """
        total, found = self.loglik.size, []
        for index in np.linspace(0, total, min(count, total), endpoint=False).astype(int):
            at = np.unravel_index(index, self.loglik.shape)
            values = {key: float(getattr(self, key)[at]) for key in self.free}
            link = dataclasses.replace(self.space.link, **values)
            found.append((dataclasses.replace(self.space, link=link), self.positions[at]))
        return found

    def __repr__(self) -> str:
        chains, draws, n, _ = self.positions.shape
        return f"<Posterior of {n:,} nodes: {chains} chains of {draws} draws>"


def default_iterations(n: int) -> int:
    """Each chain's length. A small graph gets more, as they cost little and it needs them."""
    return BATCH * round(np.clip(400_000 / n, 400, 3000) / BATCH)


def check_size(n: int) -> None:
    if n > MAX_NODES:
        raise Impossible(f"the posterior is sampled for at most {MAX_NODES:,} nodes, not {n:,}")


@float64
@single_blas_thread
def sample_posterior(
    adjacency: Any,
    space: LatentSpace,
    *,
    seed: int = 0,
    start: ArrayLike | None = None,
    missing: Any = None,
    sides: ArrayLike | None = None,
    free: Collection[str] = (),
    iterations: int | None = None,
    chains: int = CHAINS,
    progress: ProgressCallback | None = None,
) -> Posterior:
    """Sample the posterior of the positions, and of any free parameters of the link.

    The prior is weak and hierarchical: it learns how far from the origin the nodes lie, and
    whether they cluster. It does not use ``space.density``. Each chain leaves the start by its own
    tempered path, and then runs Metropolis-within-Gibbs on single nodes, groups and the whole.

    Parameters
    ----------
    adjacency : matrix or networkx graph
        A simple graph of at most 8,192 nodes.
    space : LatentSpace
        The domain and the link.
    seed : int
        The draws depend on nothing else, such as the number of cores.
    start : (n, dim) array, optional
        By default the maximum-likelihood positions.
    missing : (n, n) matrix, optional
        A symmetric mask of dyads that were not observed.
    sides : (n,) booleans, optional
        The two modes of a two-mode network. Only pairs across them are dyads.
    free : collection of str
        ``"threshold"``, ``"temperature"`` or both, to sample them too.
    iterations : int, optional
        The length of each chain, of which the first 30% is warm-up. By default 3,000 up to 133
        nodes, falling to 400 from 1,000 nodes. Each costs time in proportion to n².
    chains : int
        At least 2.
    progress : callable, optional
        Called now and then with a `Progress`.

    Returns
    -------
    Posterior

    Examples
    --------
    >>> import clsverify as cv
    >>> space = cv.LatentSpace.standard("euclidean", n=40)
    >>> graph = cv.simulate(space, n=40).adjacency
    >>> posterior = cv.sample_posterior(graph, space, free=["threshold"], iterations=500)
    >>> posterior.positions.shape
    (4, 250, 40, 2)
    """
    space.check_fittable()
    free = (free,) if isinstance(free, str) else tuple(dict.fromkeys(free))
    if unknown := set(free) - {"threshold", "temperature"}:
        raise InputError(f"free may hold 'threshold' and 'temperature', not {sorted(unknown)}")
    check_count("seed", seed, 0)
    check_count("chains", chains, 2, MAX_CHAINS)
    labels = dyad_labels(adjacency, missing, sides)
    iterations = default_iterations(len(labels)) if iterations is None else iterations
    check_count("iterations", iterations, MIN_ITERATIONS, MAX_ITERATIONS)
    if start is None:
        found = fit(labels == EDGE, space, seed=seed, missing=missing, sides=sides, free=free)
        start, space = found.positions, found.space
    return run_chains(
        labels,
        space,
        as_positions(space.manifold, start, len(labels)),
        np.random.default_rng([seed, 4]).spawn(chains),
        free=free,
        iterations=iterations,
        progress=progress,
    )


def dyad_labels(adjacency: Any, missing: Any = None, sides: ArrayLike | None = None) -> np.ndarray:
    """The (n, n) labels of a simple graph."""
    edges = edge_weights(adjacency)
    n = edges.shape[0]
    if edges.dtype != bool:
        raise InputError("the posterior needs a graph: its adjacency matrix must hold 0 and 1")
    check_size(n)
    labels = np.where(dense(edges), np.int8(EDGE), np.int8(NON_EDGE))
    np.fill_diagonal(labels, NO_DYAD)
    if missing is not None:
        mask = symmetric(missing, "missing")
        if mask.shape != labels.shape:
            raise InputError("missing must have the adjacency matrix's shape")
        labels[dense(mask).astype(bool)] = NO_DYAD
    if sides is not None:
        second = np.asarray(sides)
        if second.shape != (n,) or second.dtype != bool:
            raise InputError(f"sides must be {n} booleans, one for each node")
        labels[second[:, None] == second] = NO_DYAD
    if not labels.any():
        raise InputError("every dyad is missing")
    return labels


@float64
def run_chains(
    labels: np.ndarray,
    space: LatentSpace,
    start: np.ndarray,
    generators: list[np.random.Generator],
    *,
    free: tuple[str, ...],
    iterations: int,
    prior: Prior | None = None,
    progress: ProgressCallback | None = None,
) -> Posterior:
    """`sample_posterior` of checked input, with one chain for each generator."""
    n, batches = len(labels), -(-iterations // BATCH)
    layout = initial.inner_layout(space, start)
    target = initial.make_target(
        space, labels, nested_groups(space, layout), prior or Prior(), free
    )
    first = initial.first_state(target, layout, free)
    edges, precision = sparse.csr_array(labels == EDGE), initial.precision_for(space)
    on_device, size = jax.device_put(target), len(target.model.labels)
    warm_up, iterations = round(_WARM_UP * batches) * BATCH, batches * BATCH
    kept = np.linspace(warm_up, iterations - 1, KEPT_DRAWS).astype(int)
    finished = itertools.count(BATCH, BATCH)

    def run(rng: np.random.Generator) -> list[np.ndarray]:
        state, pieces = first, []
        for steps in np.arange(iterations).reshape(batches, BATCH):
            noise = draw_noise(space.manifold, edges, size, *_schedule(steps / warm_up), rng)
            state, (at, gain) = advance(on_device, state, noise, precision=precision)
            keep = np.isin(steps, kept)
            pieces.append([np.asarray(each)[keep] for each in (at.points, at.parameters, gain)])
            if progress:
                total = len(generators) * iterations
                progress(Progress("sampling", next(finished), total, "iterations"))
        return [np.concatenate(each) for each in zip(*pieces, strict=True)]

    found = in_threads(run, generators, worthwhile=True)
    points, parameters, gain = (np.stack(each) for each in zip(*found, strict=True))
    hidden = (labels == NO_DYAD) & ~np.eye(n, dtype=bool)
    at_start = mean_log_likelihood(space, edges, layout, hidden)
    return Posterior(
        space=space,
        positions=points[..., :n].mT,
        threshold=parameters[..., THRESHOLD],
        temperature=np.exp(parameters[..., LOG_TEMPERATURE]),
        loglik=at_start + gain / (np.count_nonzero(labels) / 2),
        free=free,
        iterations=iterations,
    )


def _schedule(elapsed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The heat and the rate of adaptation, at these shares of the warm-up."""
    heats = _FIRST_HEAT ** np.maximum(1 - 2 * elapsed, 0)
    return heats, np.where(elapsed < 1, np.interp(elapsed, [0.5, 1], [_FIRST_RATE, _LAST_RATE]), 0)
