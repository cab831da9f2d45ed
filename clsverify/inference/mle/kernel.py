"""What the dense and the sparse kernel share: each sums a function of two nodes over dyads."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from jax import Array, lax

from ...geometry.chart import Rows

_SMALL_SIZES = (128, 256, 512, 1536, 4096, 8192, 16_384)
"""Compiling a size takes seconds, and padding costs only work per node, so there are few."""


class Terms(NamedTuple):
    """What a vector of dyads adds to each sum."""

    own: Rows = ()
    """Per-node sums at the dyads' first ends."""
    partner: Rows = ()
    """The same sums at their second ends."""
    totals: Rows = ()
    """Scalar sums."""
    tails: Rows = ()
    """Each is in [0, 1]; the dyad's weight times its log1p is taken off the matching total."""


Visit = Callable[[Rows, Rows, Array, Array], Terms]
"""``visit(own, partner, edge, weight)``, for dyads that add edge·λ − weight·softplus(λ)."""


class Kernel(Protocol):
    """Some of a graph's dyads, as a pytree of arrays."""

    def sum(self, visit: Visit, rows: Array, lanes: int) -> tuple[Array, Array]:
        """The (k, size) per-node sums and the scalar sums, from (m, size) values of the nodes.

        ``lanes`` dyads are wanted at once: 0 on a CPU, which takes one short vector at a time.
        """


def padded_size(n: int) -> int:
    """The length of the arrays that hold n nodes. Each length is compiled once."""
    step = 2 ** (n.bit_length() - 2) if n > _SMALL_SIZES[-1] else 1
    return next((size for size in _SMALL_SIZES if n <= size), -(-n // step) * step)


def window(array: Array, start: Array | int, length: int, axis: int = 0) -> Array:
    return lax.dynamic_slice_in_dim(array, start, length, axis, allow_negative_indices=False)


def add_at(array: Array, start: Array | int, term: Array) -> Array:
    """``array`` with ``term`` added from ``start`` on, along the first axis."""
    total = window(array, start, len(term)) + term
    return lax.dynamic_update_slice_in_dim(array, total, start, 0, allow_negative_indices=False)


def add(sums: Rows, terms: Rows) -> list[Array]:
    return [a + b for a, b in zip(sums, terms, strict=True)]


def compound(products: Rows, tails: Rows) -> list[Array]:
    """∏(1 + tail) − 1, so that many dyads need one logarithm and lose no small term."""
    return [a + b + a * b for a, b in zip(products, tails, strict=True)]
