"""Sums over all dyads of a sparse model, from a sample that favours the likely ones.

Close dyads are all taken. A far one is taken with a probability in proportion to a bound on its
edge probability, and weighted by the inverse: Horvitz and Thompson's unbiased estimator.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import jax
import numpy as np

from .._jax.fusion import stored_jit
from .._jax.precision import float64
from ..geometry.cells import CellTree
from .links import Link

BLOCK = 4
"""Dyads are drawn in blocks of 4 × 4 nodes, which costs far less than drawing them one by one."""

_TABLE_SIZE = 4096
_BLOCKS_PER_CELL_PAIR = 4.0
"""Fewer would give tighter bounds, but a longer walk over the tree."""


class Blocks(NamedTuple):
    """A sample of blocks of dyads. Nodes are numbered by their place in the tree's order."""

    first: np.ndarray
    """(BLOCK, count). A number of n or more is no node."""
    second: np.ndarray
    weight: np.ndarray
    """1/2 for a leaf with itself, as that block holds each of its dyads twice."""
    certain: np.ndarray
    """Whether every sample holds the block."""


@float64
def hazard_bound(link: Link, diameter: float) -> Callable[[np.ndarray], np.ndarray]:
    """A table that bounds −ln(1 − P) = softplus(λ) from above, at a given distance and beyond."""
    step = math.log1p(diameter) / (_TABLE_SIZE - 1)
    # A hair short of each step, so that rounding in a distance cannot break the bound.
    distances = np.expm1(step * (1 - 1e-9) * np.arange(_TABLE_SIZE))
    hazards = np.logaddexp(0, np.asarray(_logit(link, distances)))
    table = np.maximum.accumulate(hazards[::-1])[::-1]
    return lambda distance: table.take((np.log1p(distance) / step).astype(int), mode="clip")


@stored_jit
def _logit(link: Link, distance: jax.Array) -> jax.Array:
    return link.logit(distance)


def sample_blocks(
    tree: CellTree,
    bound: Callable[[np.ndarray], np.ndarray],
    oversampling: float,
    rng: np.random.Generator,
    other: CellTree | None = None,
) -> Iterator[Blocks]:
    """Blocks drawn independently, each dyad about min(1, oversampling · bound) times.

    Their second ends are points of the ``other`` tree, if there is one.
    """
    lanes = np.arange(BLOCK)[:, None]
    limit = _BLOCKS_PER_CELL_PAIR / oversampling
    for size, first, second, bounds in tree.pairs(bound, limit, other):
        doubled = (first == second) & (other is None)
        stride, rates = size // BLOCK, oversampling * bounds
        if stride == 1:
            rates = np.where(doubled, 1, np.minimum(rates, 1))
            drawn = np.flatnonzero(rng.random(len(rates)) < rates)
            certain = rates[drawn] == 1
        else:
            drawn = np.repeat(np.arange(len(rates)), rng.poisson(rates * stride**2))
            certain = np.zeros(len(drawn), bool)
        first, second = first[drawn], second[drawn]
        # A block takes evenly spaced nodes of each cell, so that it represents the whole pair.
        offsets = rng.integers(stride, size=(2, len(drawn)))
        yield Blocks(
            size * first + offsets[0] + stride * lanes,
            size * second + offsets[1] + stride * lanes,
            np.where(doubled[drawn], 0.5, 1 / rates[drawn]),
            certain,
        )
