"""The dyad kernel: a sum over all pairs of nodes with no n×n array and no reduction in the loop.

Node i meets node i + s (mod n) for s = 1 … n/2, so each dyad is visited once, and for one s a strip
of nodes and their partners are both contiguous vectors.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.typing import DTypeLike

from ...geometry.chart import Rows

_BLOCK = 8
"""Shifts between flushes of the scalar sums to float64."""


class Terms(NamedTuple):
    """What a vector of dyads adds to each sum."""

    own: Rows = ()
    """Per-node sums at the dyads' first ends."""
    partner: Rows = ()
    """The same sums at their second ends."""
    totals: Rows = ()
    """Scalar sums."""
    tails: Rows = ()
    """Each is in [0, 1], and log1p of it is taken off the total in the same place."""


Visit = Callable[[Sequence[Array], Sequence[Array], Array], Terms]


def sum_over_dyads(
    visit: Visit, rows: Array, labels: Array, strips: Array, lanes: int
) -> tuple[Array, Array]:
    """The (k, n) per-node sums and the scalar sums of ``visit(own, partner, labels)``.

    ``rows`` holds what is known of each node, and ``strips`` the range of strips to visit.
    ``lanes`` dyads are wanted at once: 0 on a CPU, which takes one strip at a time.
    """
    count, shifts, width = labels.shape
    size, blocks = count * width, shifts // _BLOCK
    table = [jnp.concatenate([row, row]) for row in rows]
    shapes = jax.eval_shape(visit, *[[row[:width] for row in table]] * 2, labels[0, 0])

    def zeros(like: Rows, length: int, dtype: DTypeLike = rows.dtype) -> list[Array]:
        return [jnp.zeros(length, dtype) for _ in like]

    def window(vectors: Rows, start: Array) -> list[Array]:
        return [
            lax.dynamic_slice_in_dim(v, start, width, allow_negative_indices=False) for v in vectors
        ]

    def add_at(sums: Rows, terms: Rows, start: Array) -> list[Array]:
        return [
            lax.dynamic_update_slice_in_dim(whole, part, start, 0, allow_negative_indices=False)
            for whole, part in zip(sums, _add(window(sums, start), terms), strict=True)
        ]

    def add_strip(strip: Array, first: Array | int, last: Array | int, sums: tuple) -> tuple:
        start = strip * width
        own = window(table, start)

        def add_shift(shift: Array, sums: Terms) -> Terms:
            seen = lax.dynamic_slice(
                labels, (strip, shift, 0 * shift), (1, 1, width), allow_negative_indices=False
            )
            terms = visit(own, window(table, start + shift + 1), seen[0, 0])
            return Terms(
                _add(sums.own, terms.own),
                add_at(sums.partner, terms.partner, start + shift + 1),
                _add(sums.totals, terms.totals),
                # ∏(1 + tail) − 1, so that a block needs one logarithm and loses no small term.
                [a + b + a * b for a, b in zip(sums.tails, terms.tails, strict=True)],
            )

        def add_block(block: Array, sums: tuple) -> tuple:
            mine, nodes, totals = sums
            fresh = Terms(mine, nodes, zeros(shapes.totals, width), zeros(shapes.tails, width))
            done = lax.fori_loop(block * _BLOCK, (block + 1) * _BLOCK, add_shift, fresh)
            totals = _add(totals, done.totals)
            for place, tail in enumerate(done.tails):
                totals[place] -= jnp.log1p(tail)
            return done.own, done.partner, totals

        mine, nodes, totals = lax.fori_loop(
            first, last, add_block, (zeros(shapes.own, width), *sums)
        )
        return add_at(nodes, mine, start), totals

    empty = zeros(shapes.own, 2 * size), zeros(shapes.totals, width, float)
    if lanes:
        pieces = max(1, min(lanes // size, blocks))
        strip, piece = jnp.divmod(jnp.arange(count * pieces), pieces)
        first = piece * blocks // pieces
        wanted = (strips[0] <= strip) & (strip < strips[1])
        last = jnp.where(wanted, (piece + 1) * blocks // pieces, first)
        parts = jax.vmap(add_strip, (0, 0, 0, None))(strip, first, last, empty)
        nodes, totals = jax.tree.map(lambda part: part.sum(axis=0), parts)
    else:
        nodes, totals = lax.fori_loop(
            strips[0], strips[1], lambda strip, sums: add_strip(strip, 0, blocks, sums), empty
        )
    per_node = jnp.stack([row[:size] + row[size:] for row in nodes]).astype(float)
    return per_node, jnp.array([total.sum() for total in totals])


def _add(sums: Rows, terms: Rows) -> list[Array]:
    return [a + b for a, b in zip(sums, terms, strict=True)]
