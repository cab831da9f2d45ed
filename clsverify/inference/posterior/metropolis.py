"""One Metropolis sweep: blocks of nodes accept or refuse their proposals in turn."""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from ...geometry.chart import Rows
from ...geometry.manifold import Manifold
from ...models.links import Link
from .blocks import END, Blocks, entry, with_entry
from .prior import LOG_TEMPERATURE, THRESHOLD, Configuration

EDGE, NON_EDGE, NO_DYAD = 1, -1, 0
"""The labels of pairs. A missing dyad, a node with itself and the padding are no dyads."""


class Precision(NamedTuple):
    """The types of the dyads' arithmetic; the chain's state is always float64."""

    features: str
    distances: str


class Model(NamedTuple):
    """The likelihood of one graph."""

    manifold: Manifold
    link: Link
    labels: Any
    """(size, size), of which the first ``nodes`` rows and columns are not padding."""
    nodes: Any


def sweep(
    model: Model,
    current: Configuration,
    proposed: Configuration,
    blocks: Blocks,
    margins: Array,
    heat: Array,
    precision: Precision,
) -> tuple[Array, Array]:
    """Which nodes moved, and what the log-likelihood gained.

    A block moves if its gain over ``heat``, plus the sum of its nodes' ``margins``, is positive.
    So the margins hold the log-ratios of prior and proposal, less the logarithm of a uniform
    number. The link may change only if one block holds every node.
    """
    chart = model.manifold.chart()
    old, new = (
        chart.features(chart.enter(each.points.T)).astype(precision.features)
        for each in (current, proposed)
    )
    old_link, new_link = (_link_at(model.link, each, precision) for each in (current, proposed))
    lowered = _lowered(model.manifold, precision.features).chart()
    no_smoothing = jnp.zeros((), precision.distances)

    def terms(own: Array, others: Rows, link: Link, labels: Array) -> tuple[Array, Array]:
        """ln P(label) = linear − ln(growth)."""
        repeated = list(jnp.broadcast_to(own[:, None], old.shape))
        distance = lowered.separation(repeated, others, no_smoothing)
        logits = link.logit(distance.astype(precision.distances)).astype(precision.distances)
        return jnp.minimum(labels * logits, 0), 1 + jnp.exp(-jnp.abs(logits))

    def visit(turn: Array, state: tuple) -> tuple:
        features, moved, total = state
        leader = entry(blocks.order, turn)
        inside = blocks.leaders == leader

        def add_gain(node: Array, gain: Array) -> Array:
            labels = entry(model.labels, node).astype(precision.distances)
            trial = [jnp.where(inside, a, b) for a, b in zip(new, features, strict=True)]
            before = terms(entry(old, node, -1), features, old_link, labels)
            after = terms(entry(new, node, -1), trial, new_link, labels)
            change = after[0] - before[0] - jnp.log(after[1] / before[1])
            # A dyad inside the block is met from both of its ends.
            change = jnp.where(labels == NO_DYAD, 0, jnp.where(inside, change / 2, change))
            return gain + change.sum().astype(float)

        def move(node: Array, state: tuple) -> tuple:
            pairs = zip(state[0], new, strict=True)
            rows = [with_entry(row, entry(source, node), node) for row, source in pairs]
            return rows, with_entry(state[1], jnp.array(True), node)

        def over_block(wanted: Array, update: Callable, start: Any) -> Any:
            return lax.while_loop(
                lambda carry: carry[0] != END,
                lambda carry: (entry(blocks.following, carry[0]), update(*carry)),
                (jnp.where(wanted, leader, END), start),
            )[1]

        leads = entry(blocks.leaders, leader) == leader
        margin = over_block(
            leads, lambda node, margin: margin + entry(margins, node), jnp.zeros(())
        )
        # A proposal that is already ruled out, by −inf or NaN, costs nothing.
        possible = leads & (margin > -jnp.inf)
        gain = over_block(possible, add_gain, jnp.zeros(()))
        accepted = possible & (gain / heat + margin > 0)
        features, moved = over_block(accepted, move, (features, moved))
        return features, moved, total + jnp.where(accepted, gain, 0)

    start = list(old), jnp.zeros(len(margins), bool), jnp.zeros(())
    return lax.fori_loop(0, model.nodes, visit, start)[1:]


def _link_at(link: Link, at: Configuration, precision: Precision) -> Link:
    values: Any = at.parameters[THRESHOLD], jnp.exp(at.parameters[LOG_TEMPERATURE])
    link = dataclasses.replace(link, threshold=values[0], temperature=values[1])
    return _lowered(link, precision.distances)


def _lowered(tree: Any, dtype: str) -> Any:
    return jax.tree.map(lambda leaf: jnp.asarray(leaf, dtype), tree)
