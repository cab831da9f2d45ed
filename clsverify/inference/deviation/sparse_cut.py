"""Maximum cut of a sparse matrix: max Σ_{p<q} W_pq · s_p · s_q over signs s.

Annealing freezes defects into a sparse problem, in different places in each run. So many replicas
are annealed at once, one in each lane of the processor's vectors, and partition crossover then
takes each region from the replica that is best there (Tinós, Whitley and Chicano, "Partition
crossover for pseudo-Boolean optimization", FOGA 2015). In each generation of this memetic search,
every replica is crossed with a reheated and cooled copy of a random one.
"""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from scipy import sparse
from scipy.sparse import csgraph

from ..._jax.fusion import native
from ..._jax.tiles import padded
from .annealer import MAX_ROW_SCALE
from .indexing import at, put, window

MAX_MEAN_DEGREE, MAX_DENSITY = 48, 0.25
"""A sweep costs in proportion to the entries; beyond these the dense annealer is cheaper."""
_CAPACITIES = (1024, 16_384)
"""The padded numbers of nodes. Each is compiled once, and padding costs only memory."""
_REPLICAS = 32
"""Two of the widest vectors, so that reading a neighbour's place is shared by many."""
_SWEEPS_PER_NODE, _MAX_SWEEPS = 2, 1100
"""Of the first annealing. The schedule was chosen on planar ±1 pilot graphs."""
_FULL_SEARCH_DEGREE = 12
"""A denser matrix gets fewer sweeps, so that its search takes no longer."""
_NODES_PER_GENERATION, _MAX_GENERATIONS = 64, 8
"""A small problem is solved by the first annealing, and crossover would be most of its cost."""
_REHEAT_SHARE = 2
"""Each reheating takes one sweep for so many of the first annealing."""
_HOT, _WARM, _COLD = 0.7, 0.55, 0.12
"""Annealing temperatures, in units of a typical row's length."""
_QUENCH_SHARE = 4
"""Cooling on to zero, in which small weights order, takes one sweep for so many before."""
_STRONG_SHARES = (0.1, 0.01, 0.001, 0.0)
_NOISE_ROWS = 1024
"""Nodes this far apart share their noise, which keeps its table in the cache."""


def find_signs(weights: sparse.csr_array, effort: float, rng: np.random.Generator) -> np.ndarray:
    """(n,) signs with a large Σ W·s·s, for a symmetric float32 matrix with a zero diagonal."""
    signs = np.ones(weights.shape[0])
    linked = np.flatnonzero(np.diff(weights.indptr))
    if not len(linked):
        return signs
    weights, n = weights[linked][:, linked], len(linked)
    edges = sparse.triu(weights, format="coo").astype(float)
    share = min(1, _FULL_SEARCH_DEGREE * n / weights.nnz)
    sweeps = math.ceil(effort * share * min(_MAX_SWEEPS, _SWEEPS_PER_NODE * n))
    start = rng.choice([-1.0, 1.0], (_REPLICAS, n))
    levels = list(_strong_edges(edges))

    def value(signs: np.ndarray) -> float:
        return signs @ (edges @ signs)

    def crossed(strong: sparse.coo_array, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return max(first, partition_crossover(strong, first, second), key=value)

    population = _annealed(weights, start, _HOT, sweeps, rng)
    for generation in range(min(_MAX_GENERATIONS, n // _NODES_PER_GENERATION)):
        reheated = _annealed(weights, population, _WARM, math.ceil(sweeps / _REHEAT_SHARE), rng)
        strong = levels[generation % len(levels)]
        pairs = zip(population, rng.permutation(reheated), strict=True)
        population = np.array([crossed(strong, parent, mate) for parent, mate in pairs])
    best, *others = sorted(population, key=value, reverse=True)
    for strong, other in itertools.product(levels, others):
        best = crossed(strong, best, other)
    signs[linked] = best
    return signs


def _strong_edges(edges: sparse.coo_array) -> Iterator[sparse.coo_array]:
    """Ever larger sets of the strongest edges, then all. Weak ones would join all the regions."""
    first, second = edges.coords
    sizes, count = np.abs(edges.data), 0
    for share in _STRONG_SHARES:
        kept = sizes >= share * sizes.max()
        if kept.sum() > count:
            count = kept.sum()
            yield sparse.coo_array((edges.data[kept], (first[kept], second[kept])), edges.shape)


def partition_crossover(
    edges: sparse.coo_array, signs: np.ndarray, other: np.ndarray
) -> np.ndarray:
    """The best mixture of two sets of signs, or of the first and minus the second.

    The nodes where they differ fall into connected regions, which no edge joins. So each region
    can take either parent's signs, whatever the others take.
    """
    first, second = edges.coords
    differs = signs != other
    inside = differs[first] == differs[second]
    regions = sparse.coo_array((edges.data[inside], (first[inside], second[inside])), edges.shape)
    count, region = csgraph.connected_components(regions, directed=False)
    first, second = first[~inside], second[~inside]
    change = -2 * edges.data[~inside] * signs[first] * signs[second]
    gains = np.bincount(region[first], change, count) + np.bincount(region[second], change, count)
    # Minus the second parent differs from the first on the other nodes, and is as good a parent.
    choices = [(gains[region] > 0) & side for side in (differs, ~differs)]
    flipped = max(choices, key=lambda nodes: gains[np.unique(region[nodes])].sum())
    return np.where(flipped, -signs, signs)


def _annealed(
    weights: sparse.csr_array, start: np.ndarray, hot: float, sweeps: int, rng: np.random.Generator
) -> np.ndarray:
    """(replicas, n) signs, cooled from ``start`` at the temperature ``hot`` to zero."""
    n = weights.shape[0]
    capacity = next(size for size in _CAPACITIES if n <= size)
    entries = (MAX_MEAN_DEGREE * capacity,)
    lengths = np.sqrt(weights.power(2).sum(axis=1, dtype=float))
    typical = lengths @ lengths / lengths.sum()
    # A hub is hotter than the rest, or it would freeze before they have ordered.
    scales = np.clip(typical, lengths, MAX_ROW_SCALE * lengths).astype(np.float32)
    matrix = (
        padded(weights.indptr.astype(np.int32), (capacity + 1,)),
        padded(weights.indices.astype(np.int32), entries),
        padded(weights.data, entries),
    )
    spins: Any = padded(start.T.astype(np.float32), (capacity, _REPLICAS))
    noise = rng.standard_exponential(2 * _NOISE_ROWS * _REPLICAS, np.float32)
    offsets = rng.integers(_NOISE_ROWS * _REPLICAS, size=_MAX_SWEEPS, dtype=np.int32)
    for temperatures, length in (
        ((hot, _COLD), sweeps),
        ((_COLD, 0.0), sweeps // _QUENCH_SHARE + 1),
    ):
        spins = _anneal(
            matrix,
            spins,
            padded(scales, (capacity,)),
            np.array(temperatures, np.float32),
            np.int32(n),
            np.int32(length),
            noise,
            offsets,
        )
    return np.asarray(spins, float)[:n].T


@native
def _anneal(
    matrix: tuple[Array, Array, Array],
    spins: Array,
    scales: Array,
    temperatures: Array,
    nodes: Array,
    sweeps: Array,
    noise: Array,
    offsets: Array,
) -> Array:
    """Metropolis sweeps of every replica, cooling evenly. ``matrix`` is in CSR form."""
    starts, neighbours, weights = matrix
    hot, cold = temperatures

    def sweep(number: Array, spins: Array) -> Array:
        done = (number + 1).astype(jnp.float32) / sweeps.astype(jnp.float32)
        temperature = hot + (cold - hot) * done
        # One table of noise serves every sweep, read from a different place each time.
        offset = at(offsets, number % len(offsets))

        def visit(node: Array, spins: Array) -> Array:
            field = lax.fori_loop(
                at(starts, node),
                at(starts, node + 1),
                lambda entry, sums: sums + at(weights, entry) * at(spins, at(neighbours, entry)),
                jnp.zeros(_REPLICAS, jnp.float32),
            )
            own = at(spins, node)
            slack = window(noise, offset + (node % _NOISE_ROWS) * _REPLICAS, _REPLICAS)
            flips = 2 * own * field < temperature * at(scales, node) * slack
            return put(spins, node, jnp.where(flips, -own, own))

        return lax.fori_loop(jnp.int32(0), nodes, visit, spins)

    return lax.fori_loop(jnp.int32(0), sweeps, sweep, spins)
