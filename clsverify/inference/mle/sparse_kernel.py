"""The sparse kernel: a sum over the edges, the close dyads and a weighted sample of the far ones.

Like a neighbour list in molecular dynamics, it holds near the layout for which it was drawn, and
its cost grows with the edges. Its mean is the dense kernel's sum, except that a far edge or a far
missing dyad also counts as a non-edge, which costs at most 1/oversampling nats each.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ...geometry.cells import CellTree
from ...models.dyad_sampling import Blocks
from .dyads import Dyads
from .kernel import Terms, Visit, add, add_at, compound, window

_WIDTH = 256
"""Blocks in one vector, whose values then stay in the first-level cache."""
_BLOCKS_PER_NODE = 4
"""The room in one part: about half of what a graph of mean degree 10 needs."""
_SHARED_FROM = 4000
"""Nodes. With more, the number of parts is even, for two cores to share."""


class BlockList(NamedTuple):
    """Blocks of dyads, each between a few nodes and a few others; a single dyad is a block too."""

    ends: Any
    """(vectors, 2·side, width) nodes: a block's first ends, then its second; −1 is none."""
    values: Any
    """(vectors, 2, width): each block's ``edge`` and ``weight``, as `Visit` takes them."""
    used: Any
    """The number of vectors that hold blocks."""

    def add_to(self, sums: tuple, visit: Visit, rows: Array, groups: Array, lanes: int) -> tuple:
        """Add to the (size, k) per-node sums and the scalar sums."""
        side = self.ends.shape[1] // 2

        def sum_vector(ends: Array, values: Array) -> tuple[Array, list[Array]]:
            nodes = jnp.maximum(ends, 0)
            known = [row.at[nodes].get(mode="promise_in_bounds") for row in (groups, *rows)]
            known[0] = jnp.where(ends < 0, -1, known[0])

            def add_dyad(number: Array | int, sums: Terms) -> Terms:
                first, second = number // side, side + number % side
                own, partner = ([window(k, end, 1)[0] for k in known] for end in (first, second))
                is_dyad = (own[0] != partner[0]) & (jnp.minimum(own[0], partner[0]) >= 0)
                edge, weight = (jnp.where(is_dyad, value, 0) for value in values)
                terms = visit(own[1:], partner[1:], edge, weight)
                terms = jax.tree.map(lambda term: term.astype(rows.dtype), terms)
                nodes = [
                    add_at(s, first, t[None]) for s, t in zip(sums.own, terms.own, strict=True)
                ]
                for place, term in enumerate(terms.partner):
                    nodes[place] = add_at(nodes[place], second, term[None])
                totals = add(sums.totals, terms.totals)
                return Terms(nodes, (), totals, compound(sums.tails, terms.tails))

            done = lax.fori_loop(0, side**2, add_dyad, empty)
            totals = [total.astype(float) for total in done.totals]
            for place, tail in enumerate(done.tails):
                totals[place] -= (values[1].astype(tail.dtype) * jnp.log1p(tail)).astype(float)
            return jnp.stack([each.ravel() for each in done.own], axis=1), totals

        def add_vector(vector: Array, sums: tuple) -> tuple:
            nodes, totals = sums
            ends = window(self.ends, vector, 1)[0]
            terms, more = sum_vector(ends, window(self.values, vector, 1)[0])
            targets = jnp.maximum(ends, 0).ravel()

            # A loop of single additions, since a scatter cannot be part of one compiled function.
            def add_term(place: Array, nodes: Array) -> Array:
                return add_at(nodes, window(targets, place, 1)[0], window(terms, place, 1))

            return lax.fori_loop(0, len(targets), add_term, nodes), add(totals, more)

        shapes, zero = _shapes(visit, rows), jnp.zeros(_WIDTH, rows.dtype)
        per_end = jnp.zeros((2 * side, _WIDTH), rows.dtype)
        empty = Terms(
            [per_end] * len(shapes.own), (), [zero] * len(shapes.totals), [zero] * len(shapes.tails)
        )
        if not lanes:
            return lax.fori_loop(0, self.used, add_vector, sums)
        terms, more = jax.vmap(sum_vector)(self.ends, self.values)
        nodes = sums[0].at[self.ends.ravel()].add(terms.reshape(-1, terms.shape[-1]))
        return nodes, add(sums[1], [total.sum(axis=0) for total in more])


class DyadSample(NamedTuple):
    """One part of a sample of a graph's dyads."""

    blocks: BlockList
    """Every dyad in these counts as a non-edge."""
    corrections: BlockList
    """The edges and the missing dyads, one by one."""
    groups: Any
    """Two nodes form a dyad if their groups differ and neither is negative."""

    def sum(self, visit: Visit, rows: Array, lanes: int) -> tuple[Array, Array]:
        return self._sum(visit, visit, rows, lanes)

    def _sum(self, visit: Visit, visit_blocks: Visit, rows: Array, lanes: int) -> tuple:
        shapes = _shapes(visit, rows)
        nodes = jnp.zeros((rows.shape[1], len(shapes.own)), rows.dtype)
        sums = nodes, [jnp.zeros(_WIDTH, float) for _ in shapes.totals]
        sums = self.blocks.add_to(sums, visit_blocks, rows, self.groups, lanes)
        nodes, totals = self.corrections.add_to(sums, visit, rows, self.groups, lanes)
        return nodes.T.astype(float), jnp.array([total.sum() for total in totals])


class OfferSample(DyadSample):
    """The same for scoring offered places: a block's first ends are offers, its second nodes."""

    def sum(self, visit: Visit, rows: Array, lanes: int) -> tuple[Array, Array]:
        def first_ends_only(*dyads: Any) -> Terms:
            return visit(*dyads)._replace(partner=())

        return self._sum(visit, first_ends_only, rows, lanes)


def sparse_parts(
    dyads: Dyads,
    drawn: list[Blocks],
    tree: CellTree,
    rate: Callable[[np.ndarray], np.ndarray],
    offers: CellTree | None = None,
) -> list[DyadSample]:
    """The blocks ``drawn`` at this ``rate`` in ``tree``, or between ``offers`` and ``tree``."""
    first_tree = offers or tree
    orders = [np.concatenate([each.order, [-1]]).astype(np.int32) for each in (first_tree, tree)]
    first = orders[0].take(np.hstack([blocks.first for blocks in drawn]), mode="clip")
    second = orders[1].take(np.hstack([blocks.second for blocks in drawn]), mode="clip")
    weight = np.concatenate([blocks.weight for blocks in drawn])
    blocks = np.vstack([first, second]), np.stack([np.zeros_like(weight), weight])

    pairs, edge = dyads.corrections
    is_edge = edge > 0
    if offers is None:
        # A far dyad is seldom among the blocks. If it were corrected as though it were, the search
        # could gain without limit by bringing its ends together.
        listed = rate(tree.leaf_distance(pairs[0], pairs[1])) >= 1
        weight = is_edge.astype(np.float32) - listed
        if not is_edge.all():
            pairs, edge, weight = (each[..., is_edge | listed] for each in (pairs, edge, weight))
    else:
        weight = is_edge.astype(np.float32) - 1
    corrections = pairs, np.stack([edge, weight])

    groups = np.full(dyads.size, -1, np.int32)
    groups[: dyads.n] = np.arange(dyads.n) if dyads.sides is None else dyads.sides
    groups, capacity = jax.device_put(groups), _BLOCKS_PER_NODE * dyads.size
    parts = max(-(-blocks[1].shape[1] // capacity), -(-len(edge) // capacity))
    if dyads.n > _SHARED_FROM:
        parts += parts % 2
    kind = DyadSample if offers is None else OfferSample
    return [
        kind(
            _part(*blocks, part, parts, capacity),
            _part(*corrections, part, parts, capacity),
            groups,
        )
        for part in range(parts)
    ]


def _part(ends: np.ndarray, values: np.ndarray, part: int, parts: int, capacity: int) -> BlockList:
    count = ends.shape[1]
    span = slice(part * count // parts, (part + 1) * count // parts)
    whole, rest = divmod(span.stop - span.start, _WIDTH)

    def vectors(array: np.ndarray, dtype: type) -> Array:
        array = array[:, span]
        laid_out: np.ndarray = np.zeros((capacity // _WIDTH + 1, len(array), _WIDTH), dtype)
        laid_out[:whole] = (
            array[:, : whole * _WIDTH].reshape(len(array), whole, _WIDTH).swapaxes(0, 1)
        )
        laid_out[whole, :, :rest] = array[:, whole * _WIDTH :]
        return jax.device_put(laid_out)

    return BlockList(vectors(ends, np.int32), vectors(values, np.float32), np.int64(whole + 1))


def _shapes(visit: Visit, rows: Array) -> Terms:
    sample, value = list(jnp.zeros((len(rows), _WIDTH), rows.dtype)), jnp.zeros(_WIDTH, "float32")
    return jax.eval_shape(visit, sample, sample, value, value)
