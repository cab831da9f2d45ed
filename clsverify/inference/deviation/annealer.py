"""Simulated annealing of a Potts model: max Σ_{p<q} W_pq · payoff[site_p, site_q].

Kirkpatrick, Gelatt and Vecchi, "Optimization by simulated annealing", Science 220 (1983).
"""

import math

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ..._jax.fusion import native
from ..._jax.tiles import padded
from .indexing import at, put, window

_OFFSETS = 1024
"""The places in the table of noise from which a sweep may read."""
_MIN_SIZE_STEP = 128
MAX_ROW_SCALE = 3.0
"""No node is hotter than this times its row's length, or it would move to no purpose."""


def padded_size(n: int) -> int:
    """The side of the matrix that holds n nodes. Each is compiled once.

    A move costs in proportion to it, so the sizes are 128 apart at first, and then four to a
    doubling.
    """
    step = max(_MIN_SIZE_STEP, 2 ** (n - 1).bit_length() // 8)
    return math.ceil(n / step) * step


class Annealer:
    """Holds the weights W of n nodes: a padded symmetric float32 matrix with a zero diagonal."""

    def __init__(self, weights: np.ndarray, n: int) -> None:
        self.weights, self.n = jax.device_put(weights), n
        squares = np.einsum("pq,pq->p", weights, weights).astype(float)
        # Temperature is in units of a row's length, among the rows that matter if many are short.
        typical = np.sqrt(squares @ squares / max(squares.sum(), np.finfo(float).tiny))
        self.scales = np.minimum(typical, MAX_ROW_SCALE * np.sqrt(squares)).astype(np.float32)

    def anneal(
        self,
        sites: np.ndarray,
        payoff: np.ndarray,
        temperatures: tuple[float, float],
        sweeps: int,
        rng: np.random.Generator,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Sweep the nodes while cooling evenly between two temperatures; order sets in at about 1.

        Returns each node's last site, and the sums of the weights between each two sites.
        """
        count, size = len(payoff), len(self.scales)
        centred = payoff - payoff.mean(axis=0) - payoff.mean(axis=1)[:, None] + payoff.mean()
        # One table of noise serves every sweep, read from a different place each time.
        noise = rng.standard_exponential((self.n + _OFFSETS) * count, np.float32)
        offsets = rng.integers(_OFFSETS * count, size=_OFFSETS)
        found, sums = _anneal(
            self.weights,
            payoff.astype(np.float32),
            padded(sites, (size,)),
            self.scales,
            np.float32(centred.std()) * np.array(temperatures, np.float32),
            np.int64(self.n),
            np.int64(sweeps),
            padded(noise, ((size + _OFFSETS) * count,)),
            offsets,
        )
        sites = np.asarray(found)[: self.n]
        return sites, np.asarray(sums)[:, : self.n] @ np.eye(count)[sites]


@native
def _anneal(
    weights: Array,
    payoff: Array,
    sites: Array,
    scales: Array,
    temperatures: Array,
    nodes: Array,
    sweeps: Array,
    noise: Array,
    offsets: Array,
) -> tuple[Array, Array]:
    """The state is each node's site, and the (sites, nodes) sums of its weights to each site."""
    count = len(payoff)
    hot, cold = temperatures

    def add(sums: Array, site: Array, row: Array) -> Array:
        return put(sums, site, at(sums, site) + row)

    def sweep(number: Array, state: tuple[Array, Array]) -> tuple[Array, Array]:
        done = (number + 1).astype(jnp.float32) / sweeps.astype(jnp.float32)
        temperature = hot + (cold - hot) * done
        offset = at(offsets, number % len(offsets))

        def choose(node: Array, sites: Array, sums: Array) -> Array:
            """Every other site gets a noisy bonus; for two sites this is Metropolis' rule."""
            here, own_sums = at(sites, node), at(sums, node, axis=1)
            bonus = temperature * at(scales, node) * window(noise, offset + node * count, count)
            fields = jnp.where(jnp.arange(count) == here, 0, bonus)
            fields += sum(own_sums[site] * payoff[site] for site in range(count))
            best, best_field = here, at(fields, here)
            for site in range(count):
                best = jnp.where(fields[site] > best_field, site, best)
                best_field = jnp.maximum(fields[site], best_field)
            return best

        def next_move(state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
            node, sites, sums = state

            def stays(visit: tuple[Array, Array]) -> Array:
                node, site = visit
                return (site == at(sites, node)) & (node < nodes - 1)

            def visit_next(visit: tuple[Array, Array]) -> tuple[Array, Array]:
                node = visit[0] + 1
                return node, choose(node, sites, sums)

            # Most visits move nothing, and are cheap in a loop that writes nothing.
            node, site = lax.while_loop(stays, visit_next, (node, choose(node, sites, sums)))
            row = at(weights, node)
            sums = add(add(sums, at(sites, node), -row), site, row)
            return node + 1, put(sites, node, site), sums

        start = (jnp.zeros_like(nodes), *state)
        _, sites, sums = lax.while_loop(lambda state: state[0] < nodes, next_move, start)
        return sites, sums

    def count_node(node: Array, sums: Array) -> Array:
        return add(sums, at(sites, node), at(weights, node))

    sums = lax.fori_loop(0, nodes, count_node, jnp.zeros((count, len(sites)), weights.dtype))
    return lax.fori_loop(0, sweeps, sweep, (sites, sums))
