"""The lower end of Γ_n: a search for positions with a large Σ_{p<q} W_pq · λ(x_p, x_q).

Optima gather the nodes at a few far-apart sites, so the search anneals the assignment of nodes to
sites, moves the sites by projected gradient ascent, and repeats. Where distance is a mean of cuts
and the link is affine, two opposite sites are exactly optimal, and the problem is a maximum cut.
"""

import functools
import math

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from scipy import sparse

from ..._jax.fusion import native
from ...geometry.chart import column_norms
from ...geometry.manifold import Manifold
from ...geometry.positions import project
from ...models.links import Link
from ...models.space import LatentSpace
from . import sparse_cut
from .annealer import Annealer

_SITES = 8
"""A visit costs the square of this number, and a few sites already spread over a boundary."""
_HOT, _WARM, _COLD = 0.85, 0.6, 0.15
"""Annealing temperatures. Order sets in at about 1, and little moves below the last."""
_SWEEPS_PER_NODE, _MAX_SWEEPS = 3, 700
_FIRST_STAGE_SHARE = 8
"""The stage that only places the sites gets one sweep in this many."""
_QUENCH_SWEEPS = 20
_MIN_NODES = 64
"""Smaller problems cost next to nothing, and get the search of this size."""
_ONE_RUN_CUT_NODES, _ONE_RUN_NODES, _MAX_RUNS = 640, 200, 32
"""Smaller problems are best solved by many short runs: as many as cost one run of these sizes."""
_SPARSE_DEGREE, _SPARSE_DENSITY = 3, 0.1
"""Between these a matrix is frustrated and sparse, so that annealing freezes defects in."""
_SPARSE_SWEEP_FACTOR, _SPARSE_RUNS, _SPARSE_RUNS_UP_TO = 8, 4, 2048
_SITE_STEPS, _FIRST_STEP, _STEP_DECAY = 40, 0.2, 0.88
"""The sites' steps start at this share of the radius, and end below a thousandth of it."""
_PROBE, _SMOOTHING, _STILL = 1e-4, 1e-6, 1e-7
"""Shares of the radius: a trial step, the rounding of distance at 0, and a step that is none."""


class WitnessSearch:
    """Holds the weights of n nodes, in the form that suits their space and their sparsity."""

    def __init__(self, weights: np.ndarray, n: int, space: LatentSpace, effort: float) -> None:
        """``weights`` is a float32 matrix, padded for the `Annealer`."""
        self.n, self.space, self.effort = n, space, effort
        self.is_cut = space.manifold.average_of_cuts and space.link.is_affine
        degree = np.count_nonzero(weights[:n]) / n
        self.is_sparse = _SPARSE_DEGREE <= degree < _SPARSE_DENSITY * n
        self.solver: sparse.csr_array | Annealer
        if self.is_cut and degree < min(sparse_cut.MAX_MEAN_DEGREE, sparse_cut.MAX_DENSITY * n):
            self.solver = sparse.csr_array(weights[:n, :n])
        else:
            self.solver = Annealer(weights, n)

    @functools.cached_property
    def _poles(self) -> np.ndarray:
        """The two opposite sites of a cut."""
        manifold = self.space.manifold
        return project(manifold, manifold.extremes(2, np.random.default_rng(0)))

    def find(self, sign: int, rng: np.random.Generator) -> np.ndarray:
        """(n, dim) positions for the weights times ``sign``."""
        solver = self.solver
        if not isinstance(solver, Annealer):
            signs = sparse_cut.find_signs(sign * solver, self.effort, rng)
            return self._poles[np.where(signs > 0, 0, 1)]
        size = max(self.n, _MIN_NODES)
        sweeps = math.ceil(self.effort * min(_MAX_SWEEPS, _SWEEPS_PER_NODE * size))
        one_run = _ONE_RUN_CUT_NODES if self.is_cut else _ONE_RUN_NODES
        runs = int(np.clip(round((one_run / size) ** 2), 1, _MAX_RUNS))
        if self.is_sparse and self.is_cut:
            sweeps *= _SPARSE_SWEEP_FACTOR
        if self.is_sparse and size <= _SPARSE_RUNS_UP_TO:
            runs = max(runs, _SPARSE_RUNS)
        run = self._anneal_cut if self.is_cut else self._anneal_sites
        found = [run(solver, sign, sweeps, rng) for _ in range(runs)]
        return max(found, key=lambda value_and_positions: value_and_positions[0])[1]

    def _anneal_cut(
        self, annealer: Annealer, sign: int, sweeps: int, rng: np.random.Generator
    ) -> tuple[float, np.ndarray]:
        payoff = sign * np.array([[1.0, -1.0], [-1.0, 1.0]])
        sites, _ = annealer.anneal(rng.integers(2, size=self.n), payoff, (_HOT, _COLD), sweeps, rng)
        sites, between = annealer.anneal(sites, payoff, (_COLD, 0.0), _QUENCH_SWEEPS, rng)
        return (between * payoff).sum(), self._poles[sites]

    def _anneal_sites(
        self, annealer: Annealer, sign: int, sweeps: int, rng: np.random.Generator
    ) -> tuple[float, np.ndarray]:
        space = self.space

        def move(places: np.ndarray, between: np.ndarray, steps: int) -> tuple[np.ndarray, ...]:
            logits, moved = _move_sites(space.manifold, space.link, places, sign * between, steps)
            return sign * np.asarray(logits) / space.logit_bound, np.asarray(moved)

        sites = rng.integers(_SITES, size=self.n)
        payoff, places = move(space.manifold.extremes(_SITES, rng), np.zeros((_SITES, _SITES)), 0)
        for temperatures, length in (
            ((_HOT, _COLD), sweeps // _FIRST_STAGE_SHARE + 1),
            ((_WARM, _COLD), sweeps),
            ((_COLD, 0.0), _QUENCH_SWEEPS),
        ):
            sites, between = annealer.anneal(sites, payoff, temperatures, length, rng)
            payoff, places = move(places, between, _SITE_STEPS)
        return (between * payoff).sum(), places[sites]


@native
def _move_sites(
    manifold: Manifold, link: Link, places: Array, between: Array, steps: Array
) -> tuple[Array, Array]:
    """Ascend Σ between·λ with ever shorter steps; gives the sites' logits and positions."""
    chart, radius = manifold.chart(), manifold.radius

    def total(points: Array) -> Array:
        features = chart.features(points)
        first, second = jnp.broadcast_arrays(features[:, :, None], features[:, None, :])
        distance = chart.separation(list(first), list(second), _SMOOTHING * radius)
        return (between * link.logit(distance)).sum()

    def step(number: Array, state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        points, best, best_value = state
        value, gradient = jax.value_and_grad(total)(points)
        # A short trial step finds the direction that the boundary allows.
        trial = points + _PROBE * radius * gradient / column_norms(gradient)[None]
        allowed = chart.confine(trial) - points
        direction = allowed / (column_norms(allowed)[None] + _STILL * radius)
        length = _FIRST_STEP * radius * _STEP_DECAY ** number.astype(float)
        best = jnp.where(value > best_value, points, best)
        return chart.confine(points + length * direction), best, jnp.maximum(value, best_value)

    start = chart.enter(places)
    found = chart.leave(lax.fori_loop(0, steps, step, (start, start, -jnp.inf))[1])
    return link.logit(manifold.distance(found[:, None], found[None])), found
