"""Simulated annealing of nodes among a few sites: max Σ_{p<q} W_pq · payoff[site_p, site_q]."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ..._jax.fusion import native

_OFFSETS = 1024


class Annealer:
    """Holds the weights W: a symmetric float32 matrix with a zero diagonal."""

    def __init__(self, weights: np.ndarray) -> None:
        self.weights = jax.device_put(weights)
        self.size = len(weights)
        # With fewer than three weights in a row there is little frustration.
        self.sparse = 3 <= np.count_nonzero(weights) / self.size < 0.1 * self.size
        squares = np.einsum("pq,pq->p", weights, weights).astype(float)
        # Heat is in units of a row's length, among the rows that matter if many are nearly empty;
        # those are kept cooler, or they would spend the time moving to no purpose.
        typical = np.sqrt((squares**2).sum() / (squares.sum() + 1e-300))
        self.warmth = np.minimum(typical, 3 * np.sqrt(squares)).astype(np.float32)

    def cool(
        self,
        sites: np.ndarray,
        payoff: np.ndarray,
        heats: tuple[float, float],
        sweeps: int,
        rng: np.random.Generator,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Sweep the nodes while cooling evenly between two heats; order sets in at about 1.

        Returns each node's last site, and the sums of the weights between each two sites.
        """
        count = len(payoff)
        contrast = (
            payoff - payoff.mean(axis=0) - payoff.mean(axis=1)[:, None] + payoff.mean()
        ).std()
        # One table of noise serves every sweep, read from a different place each time.
        noise = rng.standard_exponential((self.size + _OFFSETS) * count, np.float32)
        offsets = rng.integers(_OFFSETS * count, size=_OFFSETS)
        schedule = self.warmth, contrast * np.array(heats), sweeps, noise, offsets
        found, sums = map(
            np.asarray, _anneal(self.weights, payoff.astype(np.float32), sites, *schedule)
        )
        return found, sums @ np.eye(count)[found]


@native
def _anneal(
    weights: Array,
    payoff: Array,
    sites: Array,
    warmth: Array,
    heats: Array,
    sweeps: Array,
    noise: Array,
    offsets: Array,
) -> tuple[Array, Array]:
    """The state is each node's site, and the (sites, nodes) sums of its weights to each site."""
    size, count = len(sites), len(payoff)

    def add(sums: Array, site: Array, row: Array) -> Array:
        return _put(sums, site, _at(sums, site) + row)

    def sweep(number: Array, state: tuple[Array, Array]) -> tuple[Array, Array]:
        heat = (heats[0] + (heats[1] - heats[0]) * (number + 1) / sweeps).astype(noise.dtype)
        offset = _at(offsets, number % len(offsets))

        def choose(node: Array, sites: Array, sums: Array) -> Array:
            """Every other site gets a noisy bonus; for two sites this is Metropolis' rule."""
            here, pulls = _at(sites, node), _at(sums, node, axis=1)
            bonus = lax.dynamic_slice_in_dim(
                noise, offset + node * count, count, allow_negative_indices=False
            )
            fields = jnp.where(jnp.arange(count) == here, 0, heat * _at(warmth, node) * bonus)
            fields += sum(pulls[site] * payoff[site] for site in range(count))
            best, top = here, _at(fields, here)
            for site in range(count):
                best, top = (
                    jnp.where(fields[site] > top, site, best),
                    jnp.maximum(fields[site], top),
                )
            return best

        def next_move(state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
            node, sites, sums = state
            # Most visits move nothing, and are cheap in a loop that writes nothing.
            node, site = lax.while_loop(
                lambda scan: (scan[1] == _at(sites, scan[0])) & (scan[0] < size - 1),
                lambda scan: (scan[0] + 1, choose(scan[0] + 1, sites, sums)),
                (node, choose(node, sites, sums)),
            )
            row = _at(weights, node)
            return (
                node + 1,
                _put(sites, node, site),
                add(add(sums, _at(sites, node), -row), site, row),
            )

        return lax.while_loop(lambda state: state[0] < size, next_move, (0 * number, *state))[1:]

    def enrol(node: Array, sums: Array) -> Array:
        return add(sums, _at(sites, node), _at(weights, node))

    sums = lax.fori_loop(0, size, enrol, jnp.zeros((count, size), weights.dtype))
    return lax.fori_loop(0, sweeps, sweep, (sites, sums))


def _at(array: Array, index: Array, axis: int = 0) -> Array:
    return lax.dynamic_index_in_dim(array, index, axis, False, allow_negative_indices=False)


def _put(array: Array, index: Array, value: Array) -> Array:
    return lax.dynamic_update_index_in_dim(array, value, index, 0, allow_negative_indices=False)
