"""The dense kernel: a sum over all pairs of nodes with no n×n floats and no reduction in the loop.

Node i meets node i + s (mod n) for s = 1 … n/2, so each dyad is visited once, and for one s a strip
of nodes and their partners are both contiguous vectors.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import DTypeLike
from numpy.lib.stride_tricks import as_strided

from ..._jax.fusion import on_cpu
from ..._jax.threads import in_threads
from ...geometry.chart import Rows
from ...models.matrices import dense
from .dyads import Dyads
from .kernel import Terms, Visit, add, add_at, compound, window

MISSING = -1
ONE_PART_UP_TO = 1536
"""Nodes. Beyond it the strips are split into parts, for the cores to share."""

_BLOCK = 8
"""Shifts between flushes of the scalar sums to float64."""
_COPIED_BYTES = 2**16
"""Labels up to this size are copied at every call, in less time than `device_put` takes once."""
_STRIPS_IN_PART = 16
_WIDTH_IN_ONE_PART, _WIDTH = 128, 256
"""Nodes in a strip. Wider ones leave the first-level cache, and pad a small graph more."""


class Strips(NamedTuple):
    """The dyads whose first ends lie in some consecutive strips of nodes."""

    labels: Any
    """[strip, s, i] is the dyad of the strip's node i and the node s + 1 places after it."""
    layout: Any
    """The number of nodes, the first of these strips, and how many of them are in use."""

    def sum(self, visit: Visit, rows: Array, lanes: int) -> tuple[Array, Array]:
        count, _, width = self.labels.shape
        n, first_strip, used = self.layout
        size, blocks = rows.shape[1], (n // 2 + _BLOCK - 1) // _BLOCK
        table = [lax.dynamic_update_slice_in_dim(_twice(row), row, n, 0) for row in rows]

        def visit_labels(own: Rows, partner: Rows, label: Array) -> Terms:
            return visit(own, partner, jnp.maximum(label, 0), label >= 0)

        sample = [row[:width] for row in table]
        shapes = jax.eval_shape(visit_labels, sample, sample, self.labels[0, 0])

        def zeros(like: Rows, length: int, dtype: DTypeLike = rows.dtype) -> list[Array]:
            return [jnp.zeros(length, dtype) for _ in like]

        def windows(vectors: Rows, start: Array) -> list[Array]:
            return [window(vector, start, width) for vector in vectors]

        def add_windows(sums: Rows, start: Array, terms: Rows) -> list[Array]:
            return [add_at(whole, start, term) for whole, term in zip(sums, terms, strict=True)]

        def add_strip(strip: Array, first: Array | int, last: Array, sums: tuple) -> tuple:
            start = (first_strip + strip) * width
            own = windows(table, start)

            def add_shift(shift: Array, sums: Terms) -> Terms:
                corner = strip, shift, jnp.zeros_like(shift)
                label = lax.dynamic_slice(
                    self.labels, corner, (1, 1, width), allow_negative_indices=False
                )
                terms = visit_labels(own, windows(table, start + shift + 1), label[0, 0])
                terms = jax.tree.map(lambda term: term.astype(rows.dtype), terms)
                return Terms(
                    add(sums.own, terms.own),
                    add_windows(sums.partner, start + shift + 1, terms.partner),
                    add(sums.totals, terms.totals),
                    compound(sums.tails, terms.tails),
                )

            def add_block(block: Array, sums: tuple) -> tuple:
                mine, nodes, totals = sums
                fresh = Terms(mine, nodes, zeros(shapes.totals, width), zeros(shapes.tails, width))
                done = lax.fori_loop(block * _BLOCK, (block + 1) * _BLOCK, add_shift, fresh)
                totals = add(totals, [total.astype(float) for total in done.totals])
                for place, tail in enumerate(done.tails):
                    totals[place] -= jnp.log1p(tail).astype(float)
                return done.own, done.partner, totals

            nodes, totals = sums
            mine, nodes, totals = lax.fori_loop(
                first, last, add_block, (zeros(shapes.own, width), nodes, totals)
            )
            return add_windows(nodes, start, mine), totals

        empty = zeros(shapes.own, 2 * size), zeros(shapes.totals, width, float)
        if lanes:
            pieces = max(1, min(lanes // size, size // 2 // _BLOCK))
            strip, piece = jnp.divmod(jnp.arange(count * pieces), pieces)
            first = piece * blocks // pieces
            last = jnp.where(strip < used, (piece + 1) * blocks // pieces, first)
            parts = jax.vmap(add_strip, (0, 0, 0, None))(strip, first, last, empty)
            nodes, totals = jax.tree.map(lambda part: part.sum(axis=0), parts)
        else:
            nodes, totals = lax.fori_loop(
                0, used, lambda strip, sums: add_strip(strip, 0, blocks, sums), empty
            )
        per_node = jnp.stack([row[:size] + window(row, n, size) for row in nodes])
        per_node = jnp.where(jnp.arange(size)[None] < n, per_node, 0).astype(float)
        return per_node, jnp.array([total.sum() for total in totals])


def _twice(row: Array) -> Array:
    return jnp.broadcast_to(row, (2, len(row))).ravel()


def dense_parts(dyads: Dyads) -> list[Strips]:
    """All the dyads of a graph. The parts do not depend on the cores, so neither do their sums."""
    width = _WIDTH_IN_ONE_PART if dyads.size <= ONE_PART_UP_TO else _WIDTH
    strips, capacity, parts = -(-dyads.n // width), dyads.size // width, 1
    if dyads.size > ONE_PART_UP_TO and on_cpu():
        capacity = min(capacity // 2, _STRIPS_IN_PART)
        parts = 2 * -(-strips // (2 * capacity))
    dtype = np.int8 if dyads.weights.dtype == bool else np.float32

    def part(number: int) -> Strips:
        first, last = number * strips // parts, (number + 1) * strips // parts
        labels = np.zeros((capacity, dyads.size // 2, width), dtype)
        for strip in range(first, last):
            skewed = _skewed(dyads, strip * width, width, dtype)
            labels[strip - first, : len(skewed)] = skewed
        placed = labels if labels.nbytes <= _COPIED_BYTES else jax.device_put(labels)
        return Strips(placed, np.array([dyads.n, first, last - first]))

    return in_threads(part, range(parts), worthwhile=parts > 1)


def _skewed(dyads: Dyads, start: int, width: int, dtype: type) -> np.ndarray:
    n, nodes = dyads.n, slice(start, start + width)
    shifts = -(-(n // 2) // _BLOCK) * _BLOCK
    rows: np.ndarray = np.full((width, 2 * n + width + _BLOCK), MISSING, dtype)
    block = dense(dyads.weights[nodes])
    known = rows[: len(block), :n]
    known[:] = block
    if dyads.missing is not None:
        known[dense(dyads.missing[nodes])] = MISSING
    if dyads.sides is not None:
        known[dyads.sides[nodes, None] == dyads.sides] = MISSING
    rows[:, n : 2 * n] = rows[:, :n]
    down, across = rows.strides
    skewed = as_strided(rows[:, start + 1 :], (shifts, width), (across, down + across)).copy()
    skewed[n // 2 :] = MISSING
    if n % 2 == 0:
        # Half way round, each dyad is met from both of its ends.
        skewed[n // 2 - 1, max(0, n // 2 - start) :] = MISSING
    return skewed
