"""Subsamples recast as weighted pairs of vertices, in a few fixed shapes that JAX compiles once."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._utils.errors import InputError
from .samplers.sampler import Subsampler, Subsamples, check_drawn, positions_within

_BLOCK_SPEEDUP = 40
"""About how many pairs inside a matrix product cost as much as one pair on its own."""
_GROUP = 8
"""The vertices that serve as one another's noise."""
_NOISE_EXPONENT = 0.75
"""As in word2vec."""


class Pairs(NamedTuple):
    """All pairs within each row of ``vertices`` (b, k), weighted as edges and as non-edges.

    The weights are (b, k, k) or None; in a plain list of pairs, where k = 2, they are (b,).
    """

    vertices: Any
    linked: Any
    unlinked: Any

    def is_list(self) -> bool:
        return self.linked is not None and self.linked.ndim == 1


class Minibatch(NamedTuple):
    pairs: tuple[Pairs, ...]
    visits: Any
    """For each vertex of the graph, the share of the subsamples that hold it."""


class Minibatches:
    """Draws minibatches from one graph. Every weight is a mean over the subsamples."""

    def __init__(self, graph: sparse.csr_array, sampler: Subsampler, negatives: float) -> None:
        if not graph.nnz:
            raise InputError("the graph has no edges to learn from")
        self.n, self.draw_subsamples = graph.shape[0], sampler.prepare(graph)
        self.negatives, self.with_non_edges = negatives, sampler.induced and not negatives
        noise = graph.sum(axis=1) ** _NOISE_EXPONENT
        self.noise = _pad(noise / noise.sum(), math.ceil(self.n / _GROUP) * _GROUP, np.float32)
        self._lengths: dict[str, set[int]] = {}
        self._in_blocks = True
        self.edges_seen = 0

    def draw(self, count: int, rng: np.random.Generator) -> Minibatch:
        drawn = self.draw_subsamples(count, rng)
        sizes = drawn.vertex_counts
        self.edges_seen += len(drawn.edges)
        wanted = sizes @ (sizes - 1) // 2 if self.with_non_edges else len(drawn.edges)
        # Once given up, blocks stay so: going back and forth would compile both forms.
        if wanted and count * sizes.max() ** 2 > _BLOCK_SPEEDUP * wanted:
            self._in_blocks = False
        pairs = [self._blocks(drawn) if self._in_blocks else self._listed(drawn)]
        if self.negatives:
            pairs.append(self._noise_pairs(drawn, rng))
        visits = np.bincount(drawn.vertices, minlength=self.n) / count
        return Minibatch(tuple(pairs), visits.astype(np.float32))

    def _padded(self, name: str, needed: int, spare: float = 0.0) -> int:
        """A length already compiled, unless all are too short or four times too long."""
        needed, known = max(int(needed), 1), self._lengths.setdefault(name, set())
        if not any(needed <= length < 4 * needed + 16 for length in known):
            unit = 1 << max(needed.bit_length() - 3, 0)
            known.add(math.ceil(needed * (1 + spare) / unit) * unit)
        return min(length for length in known if length >= needed)

    def _blocks(self, drawn: Subsamples) -> Pairs:
        count, sizes = len(drawn), drawn.vertex_counts
        size = self._padded("block", sizes.max())
        present = np.arange(size) < sizes[:, None]
        rows = np.zeros((count, size), np.int32)
        rows[present] = drawn.vertices
        # A block holds each pair twice.
        linked, weight = drawn.adjacencies(size).astype(np.float32), np.float32(0.5 / count)
        if not self.with_non_edges:
            return Pairs(rows, linked * weight, None)
        dyads = present[:, :, None] & present[:, None, :] & ~np.eye(size, dtype=bool)
        return Pairs(rows, linked * weight, (dyads - linked) * weight)

    def _listed(self, drawn: Subsamples) -> Pairs:
        ends, linked = drawn.edges, np.ones(len(drawn.edges))
        if self.with_non_edges:
            earlier = positions_within(drawn.vertex_counts)
            check_drawn(earlier.sum())
            first = np.arange(len(earlier)).repeat(earlier)
            ends = np.column_stack([first, first - 1 - positions_within(earlier)])
            high, low = drawn.edges.max(axis=1), drawn.edges.min(axis=1)
            linked = np.zeros(len(ends))
            linked[(earlier.cumsum() - earlier)[high] + high - 1 - low] = 1
        room = self._padded("list", len(ends), spare=0.1)
        vertices = _pad(drawn.vertices[ends], room, np.int32)
        weights = _pad(np.column_stack([linked, 1 - linked]) / len(drawn), room, np.float32)
        return Pairs(vertices, linked=weights[:, 0], unlinked=weights[:, 1])

    def _noise_pairs(self, drawn: Subsamples, rng: np.random.Generator) -> Pairs:
        """Each end of an edge meets negatives/2 noise vertices, in expectation.

        The vertices are dealt into small random groups, and all pairs within a group are weighted
        to keep that mean. This makes a matrix product, and every vertex serves as noise each time.
        """
        room = len(self.noise)
        ends = np.bincount(drawn.vertices[drawn.edges.ravel()], minlength=room)
        groups = rng.permutation(room).astype(np.int32).reshape(-1, _GROUP)
        together = (_GROUP - 1) / (room - 1)
        own = (ends[groups] * (self.negatives / (2 * together * len(drawn)))).astype(np.float32)
        weights = own[:, :, None] * self.noise[groups][:, None, :]
        weights[:, np.arange(_GROUP), np.arange(_GROUP)] = 0
        return Pairs(groups.clip(max=self.n - 1), None, weights)


def _pad(values: np.ndarray, length: int, dtype: type) -> np.ndarray:
    padded: np.ndarray = np.zeros((length, *values.shape[1:]), dtype)
    padded[: len(values)] = values
    return padded
