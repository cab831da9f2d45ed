"""Simulated annealing of nodes among a few sites: max Σ_{p<q} W_pq · payoff[site_p, site_q]."""

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ..precision import native

_SPARE_NOISE = 4096


def anneal(
    weights: Array, payoff: np.ndarray, sites: np.ndarray, heats: np.ndarray, sweeps: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Sweep the nodes while cooling evenly between two ``heats``, from the assignment ``sites``.

    Returns the last assignment, and the (sites, nodes) sums of each node's weights to each site.
    """
    size, count = len(sites), len(payoff)
    # One table of noise serves every sweep, read from a different place each time.
    noise = rng.standard_exponential((size + _SPARE_NOISE) * count, np.float32)
    offsets = rng.integers(_SPARE_NOISE * count, size=_SPARE_NOISE)
    arguments = payoff.astype(np.float32), sites, heats.astype(np.float32), sweeps
    found, sums = _anneal(weights, *arguments, noise, offsets)
    return np.array(found), np.asarray(sums)


@native
def _anneal(
    weights: Array, payoff: Array, sites: Array, heats: Array, sweeps: Array, noise: Array, offsets: Array
) -> tuple[Array, Array]:
    size, count = len(sites), len(payoff)

    def at(array: Array, index: Array, axis: int = 0) -> Array:
        return lax.dynamic_index_in_dim(array, index, axis, False, allow_negative_indices=False)

    def put(array: Array, value: Array, index: Array) -> Array:
        return lax.dynamic_update_index_in_dim(array, value, index, 0, allow_negative_indices=False)

    def add(sums: Array, site: Array, row: Array) -> Array:
        return put(sums, at(sums, site) + row, site)

    def sweep(number: Array, state: tuple[Array, Array]) -> tuple[Array, Array]:
        heat = (heats[0] + (heats[1] - heats[0]) * (number + 1) / sweeps).astype(heats.dtype)
        offset = at(offsets, number % len(offsets))

        def choose(node: Array, sites: Array, sums: Array) -> Array:
            """Every other site gets a noisy bonus; for two sites this is Metropolis' rule."""
            here, pulls = at(sites, node), at(sums, node, 1)
            bonus = lax.dynamic_slice_in_dim(noise, offset + node * count, count, allow_negative_indices=False)
            fields = sum(pulls[k] * payoff[k] for k in range(count))
            fields += jnp.where(jnp.arange(count) == here, 0, heat * bonus)
            best, top = here, at(fields, here)
            for site in range(count):
                best, top = jnp.where(fields[site] > top, site, best), jnp.maximum(fields[site], top)
            return best

        def next_move(state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
            node, sites, sums = state
            # Most visits move nothing, and are cheap in a loop that writes nothing.
            node, site = lax.while_loop(
                lambda scan: (scan[1] == at(sites, scan[0])) & (scan[0] < size - 1),
                lambda scan: (scan[0] + 1, choose(scan[0] + 1, sites, sums)),
                (node, choose(node, sites, sums)),
            )
            row = at(weights, node)
            return node + 1, put(sites, site, node), add(add(sums, at(sites, node), -row), site, row)

        return lax.while_loop(lambda s: s[0] < size, next_move, (0 * number, *state))[1:]

    sums = lax.fori_loop(
        0, size, lambda node, sums: add(sums, at(sites, node), at(weights, node)), jnp.zeros((count, size), weights.dtype)
    )
    return lax.fori_loop(0, sweeps, sweep, (sites, sums))
