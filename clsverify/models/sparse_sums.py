"""Float64 sums over all dyads of a large sparse model, to a given standard error."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from .._jax.fusion import stored_jit
from .._jax.precision import float64
from .._jax.threads import in_threads
from .._jax.tiles import padded
from ..geometry.cells import CellTree
from ..geometry.manifold import Manifold
from .dyad_sampling import BLOCK, Blocks, hazard_bound, sample_blocks
from .links import Link

Term = Callable[..., tuple[Array, ...]]
"""From each layout's logits of some dyads, and any constants, what those dyads add to each sum."""

_CHUNK = 2048


@float64
def sampled_sums(
    manifold: Manifold,
    links: list[Link],
    layouts: list[np.ndarray],
    term: Term,
    *,
    standard_error: float,
    oversampling: float,
    sides: np.ndarray | None = None,
    masses: np.ndarray | None = None,
    constants: tuple[np.ndarray, ...] = (),
) -> np.ndarray:
    """The sums of ``term`` over all dyads, which must be small where the first layout's P is.

    Each layout has its own link. The sample starts at ``oversampling`` times the expected edges,
    and grows until each sum has at most this ``standard_error``. With ``sides``, only pairs across
    them are dyads. With ``masses``, a dyad counts as the product of its nodes' masses.
    """
    tree = CellTree(manifold, layouts[0], BLOCK)
    n, bound = tree.n, hazard_bound(links[0], 2 * manifold.radius)
    groups = np.arange(n) if sides is None else sides.astype(int)
    # One more node, of no mass, stands for the empty places of the last cell.
    nodes = [np.ones(n) if masses is None else masses, groups, *layouts]
    nodes = [padded(each[tree.order], (n + 1, *each.shape[1:])) for each in nodes]
    # A fixed seed makes the sum a function of its arguments.
    rng = np.random.default_rng(0)

    def totals(blocks: Blocks) -> np.ndarray:
        """The sums, and unbiased estimates of their variances."""
        found: Any = 0.0
        for start in range(0, len(blocks.weight), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            ends = [
                [each[np.minimum(padded(end[:, chunk], (BLOCK, _CHUNK)), n)] for each in nodes]
                for end in (blocks.first, blocks.second)
            ]
            weight = blocks.weight[chunk]
            padded_sums = _block_sums(manifold, links, ends[0], ends[1], constants, term=term)
            sums = np.asarray(padded_sums)[:, : len(weight)] * weight
            found = found + np.array([sums.sum(axis=1), sums**2 @ ~blocks.certain[chunk]])
        return found

    while True:
        sample = sample_blocks(tree, bound, oversampling, rng)
        sums, variances = np.sum(in_threads(totals, _joined(sample), worthwhile=True), axis=0)
        excess = math.sqrt(variances.max()) / standard_error
        if not excess > 1:
            return sums
        # The variance falls a little faster than the sample grows.
        oversampling *= min(1.3 * excess**1.4, 30)


def _joined(sample: Iterator[Blocks]) -> Iterator[Blocks]:
    """The same blocks in batches of several chunks, so that few chunks are mostly padding."""
    batch: list[Blocks] = []
    for blocks in sample:
        if len(blocks.weight):
            batch.append(blocks)
        if sum(len(each.weight) for each in batch) >= 16 * _CHUNK:
            yield Blocks(*(np.concatenate(field, axis=-1) for field in zip(*batch, strict=True)))
            batch = []
    if batch:
        yield Blocks(*(np.concatenate(field, axis=-1) for field in zip(*batch, strict=True)))


def _sums_of_blocks(
    manifold: Manifold,
    links: list[Link],
    first: list[Array],
    second: list[Array],
    constants: tuple[Array, ...],
    *,
    term: Term,
) -> Array:
    first = [jnp.broadcast_to(each[:, None], (BLOCK, *each.shape)) for each in first]
    second = [jnp.broadcast_to(each[None], (BLOCK, *each.shape)) for each in second]
    mass = jnp.where(first[1] != second[1], first[0] * second[0], 0)
    logits = [
        link.logit(manifold.distance(x, y))
        for link, x, y in zip(links, first[2:], second[2:], strict=True)
    ]
    return jnp.stack(
        [jnp.where(mass > 0, mass * each, 0).sum(axis=(0, 1)) for each in term(*logits, *constants)]
    )


_block_sums = stored_jit(_sums_of_blocks, static=("term",))
