"""Partitions of the nodes into blocks that move together.

A tight group hardly moves one node at a time. Loops stand in here for indexing by arrays, which
`native` cannot compile into its caller.
"""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from ...models.likelihood import distances
from ...models.space import LatentSpace
from .prior import is_ball

LEVELS = 5
"""Fixed partitions, from single nodes to two large groups."""
END = -1


class Blocks(NamedTuple):
    """A partition, as linked lists."""

    order: Array
    """The blocks take their turns as their leaders come in this order; padding comes last."""
    leaders: Array
    """(size,): the first node of each node's block."""
    following: Array
    """(size,): the next node of each node's block, or `END`."""


def nested_groups(space: LatentSpace, positions: np.ndarray) -> np.ndarray:
    """(LEVELS, n) numbers of ever fewer groups of near nodes, by average linkage."""
    n = len(positions)
    apart = distances(space, positions)
    if is_ball(space.manifold):
        # Whole hyperbolic distances would group the nodes by degree, and not by direction.
        lengths = np.linalg.norm(positions, axis=1)
        apart -= np.abs(lengths[:, None] - lengths) / 2
    tree = hierarchy.linkage(squareform(apart, checks=False).clip(0), "average")
    counts = np.geomspace(n, 2, LEVELS)[1:]
    groups = [hierarchy.fcluster(tree, count, "maxclust") - 1 for count in counts]
    return np.array([np.arange(n), *groups])


def link_blocks(groups: Array, order: Array, nodes: Array) -> Blocks:
    """The blocks of equal ``groups``, which are numbers below their length."""

    def prepend(done: Array, state: tuple[Array, Array]) -> tuple[Array, Array]:
        heads, following = state
        node = entry(order, nodes - 1 - done)
        group = entry(groups, node)
        return with_entry(heads, node, group), with_entry(following, entry(heads, group), node)

    empty = jnp.full(len(groups), END, groups.dtype)
    heads, following = lax.fori_loop(0, nodes, prepend, (empty, empty))
    return Blocks(order, gather(heads, groups), following)


def gather(array: Array, indices: Array) -> Array:
    """``array[..., indices]``."""

    def copy(place: Array, found: Array) -> Array:
        return with_entry(found, entry(array, entry(indices, place), -1), place, -1)

    empty = jnp.zeros((*array.shape[:-1], len(indices)), array.dtype)
    return lax.fori_loop(0, len(indices), copy, empty)


def entry(array: Array, index: Array, axis: int = 0) -> Array:
    axis %= array.ndim
    return lax.dynamic_index_in_dim(array, index, axis, False, allow_negative_indices=False)


def with_entry(array: Array, value: Array, index: Array, axis: int = 0) -> Array:
    axis %= array.ndim
    return lax.dynamic_update_index_in_dim(array, value, index, axis, allow_negative_indices=False)
