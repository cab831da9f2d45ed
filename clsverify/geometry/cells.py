"""A k-d tree of points, and a walk over pairs of its cells that meets every dyad once.

Far-apart cells are met high in the tree, so the walk is near-linear in the number of points. It is
the cell method of Bringmann, Keusch and Lengler (2019), on cells that adapt to the points.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from .manifold import Manifold

_BATCH = 2**15
"""Pairs of cells handled at once; their arrays then stay in the processor's cache."""


class CellPairs(NamedTuple):
    """Pairs of cells of one size. Cell c holds the points ``order[c·size : (c + 1)·size]``."""

    size: int
    first: np.ndarray
    second: np.ndarray
    rate: np.ndarray
    """The value of the walk's ``rate`` at the least distance that two of their points can have."""


class CellTree:
    """Halves the points until a cell holds ``leaf`` of them. The last cell may be short."""

    def __init__(self, manifold: Manifold, positions: np.ndarray, leaf: int) -> None:
        self.chart, self.leaf, self.n = manifold.chart(), leaf, len(positions)
        self.order = np.arange(self.n)
        self.boxes: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        """For each size of cell, the least and the greatest coordinates in each cell."""
        coordinates = np.ascontiguousarray(self.chart.box_coordinates(positions))
        self.root = leaf
        while self.root < self.n:
            self.root *= 2
        size = self.root
        while size >= leaf:
            starts = np.arange(0, self.n, size)
            self.boxes[size] = (
                np.minimum.reduceat(coordinates, starts, axis=1),
                np.maximum.reduceat(coordinates, starts, axis=1),
            )
            if size > leaf:
                halved = self._halved(coordinates, size)
                self.order, coordinates = self.order[halved], coordinates.take(halved, axis=1)
            size //= 2

    def _halved(self, coordinates: np.ndarray, size: int) -> np.ndarray:
        """The order that puts each cell's lower half, along its splitting axis, first."""
        low, high = self.boxes[size]
        axes = self.chart.splitting_axes(high - low)
        keys = np.full(len(axes) * size, np.inf)
        keys[: self.n] = coordinates[axes.repeat(size)[: self.n], np.arange(self.n)]
        within = keys.reshape(-1, size).argpartition(size // 2, axis=1)
        order = (within + size * np.arange(len(axes))[:, None]).ravel()
        return order[order < self.n]

    def leaf_distance(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The bound on distance that `pairs` has for the leaves that hold these points."""
        leaves = np.empty(self.n, np.int32)
        leaves[self.order] = np.arange(self.n) // self.leaf
        batches = [slice(start, start + _BATCH) for start in range(0, len(first) or 1, _BATCH)]
        return np.concatenate(
            [self._distance(self, self.leaf, leaves[first[b]], leaves[second[b]]) for b in batches]
        )

    def _distance(
        self, other: "CellTree", size: int, first: np.ndarray, second: np.ndarray
    ) -> np.ndarray:
        low, high = (corner.take(first, axis=1) for corner in self.boxes[size])
        other_low, other_high = (corner.take(second, axis=1) for corner in other.boxes[size])
        gaps = np.maximum(np.maximum(low - other_high, other_low - high), 0)
        return self.chart.box_distance(gaps, low, other_low)

    def pairs(
        self,
        rate: Callable[[np.ndarray], np.ndarray],
        limit: float,
        other: "CellTree | None" = None,
    ) -> Iterator[CellPairs]:
        """Pairs of cells, with first ≤ second, that together cover each dyad once.

        ``rate`` falls with distance. A pair is split until ``rate`` times its number of pairs of
        leaves is at most ``limit``, or until it is a pair of leaves. Given an ``other`` tree of as
        many points, they cover every pair of a point of this tree and a point of that one.
        """
        pending = [(self.root, np.zeros(1, int), np.zeros(1, int))]
        while pending:
            size, first, second = pending.pop()
            rates = rate(self._distance(other or self, size, first, second))
            if size == self.leaf:
                yield CellPairs(size, first, second, rates)
                continue
            done = rates * (size // self.leaf) ** 2 <= limit
            if other is None:
                done &= first != second
            yield CellPairs(size, first[done], second[done], rates[done])
            first = (2 * first[~done, None] + [0, 0, 1, 1]).ravel()
            second = (2 * second[~done, None] + [0, 1, 0, 1]).ravel()
            exists = np.maximum(first, second) * (size // 2) < self.n
            if other is None:
                exists &= first <= second
            first, second = first[exists], second[exists]
            for start in range(0, len(first), _BATCH):
                batch = slice(start, start + _BATCH)
                pending.append((size // 2, first[batch], second[batch]))


def close_pairs(manifold: Manifold, positions: np.ndarray, within: float) -> Iterator[np.ndarray]:
    """Batches of (2, count) pairs of points, among which is every pair ``within`` this distance."""
    n = len(positions)
    if not manifold.chart().has_boxes:
        for node in range(1, n):
            yield np.array([np.full(node, node), np.arange(node)])
        return
    tree = CellTree(manifold, positions, leaf=1)
    for _, first, second, close in tree.pairs(lambda bound: bound <= within * (1 + 1e-9), 0):
        wanted = close & (first != second)
        if wanted.any():
            yield tree.order[np.array([first[wanted], second[wanted]])]
