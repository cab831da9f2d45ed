"""A random graphon that is constant on the cells of a Mondrian process."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..._utils.arguments import check_count, check_positive, generator
from .law import UniformLatents


class _Generation(NamedTuple):
    """The boxes at one depth, of all draws. The j-th box that is cut has children 2j and 2j + 1."""

    draw: np.ndarray
    is_cut: np.ndarray
    axis: np.ndarray
    position: np.ndarray


@dataclass(frozen=True)
class Mondrian(UniformLatents):
    """The Mondrian process of Roy and Teh (2008) on the unit square, Beta(a, b) in each cell.

    A box is cut, uniformly along its half-perimeter, at that rate, until ``budget`` is spent;
    this leaves (1 + budget)² cells on average. An undirected graph reads w at (min, max).

    Parameters
    ----------
    budget : float
        The time for which boxes are cut.
    a, b : float
        The shapes of the Beta law of each cell's edge probability.
    directed : bool
        Whether the two arcs of a pair are drawn separately.
    """

    budget: float = 3.0
    a: float = 0.5
    b: float = 0.5
    directed: bool = False

    def __post_init__(self) -> None:
        check_positive("budget", self.budget, most=1000)
        check_positive("a", self.a)
        check_positive("b", self.b)

    def count_cells(self, *, count: int, seed: int) -> np.ndarray:
        """The number of cells in each of ``count`` independent partitions."""
        check_count("count", count)
        generations = self._grow(count, generator(seed))
        return np.bincount(np.concatenate([boxes.draw[~boxes.is_cut] for boxes in generations]))

    def connect(
        self, rows: np.ndarray, columns: np.ndarray, rng: np.random.Generator, symmetric: bool
    ) -> np.ndarray:
        u, v = np.broadcast_arrays(rows[:, :, None], columns[:, None, :])
        points = np.stack([np.minimum(u, v), np.maximum(u, v)] if symmetric else [u, v])
        points = points.reshape(2, -1)
        probabilities = np.empty(u.size)
        unplaced = np.arange(u.size)
        box = unplaced // u[0].size
        for boxes in self._grow(len(rows), rng):
            deeper = boxes.is_cut[box]
            values = rng.beta(self.a, self.b, len(boxes.draw))
            probabilities[unplaced[~deeper]] = values[box[~deeper]]
            unplaced, box = unplaced[deeper], box[deeper]
            beyond = points[boxes.axis[box], unplaced] > boxes.position[box]
            first_child = 2 * (boxes.is_cut.cumsum() - 1)[box]
            box = np.where(beyond, first_child + 1, first_child)
        return probabilities.reshape(u.shape)

    def _grow(self, count: int, rng: np.random.Generator) -> Iterator[_Generation]:
        draw, spent = np.arange(count), np.zeros(count)
        low, high = np.zeros((count, 2)), np.ones((count, 2))
        while len(draw):
            sides = high - low
            spent = spent + rng.exponential(1 / sides.sum(axis=1))
            along = rng.random(len(draw)) * sides.sum(axis=1)
            axis = (along > sides[:, 0]).astype(int)
            position = np.where(axis, low[:, 1] + along - sides[:, 0], low[:, 0] + along)
            is_cut = spent < self.budget
            yield _Generation(draw, is_cut, axis, position)
            draw, spent, low, high = (x[is_cut].repeat(2, axis=0) for x in (draw, spent, low, high))
            first = np.arange(0, len(draw), 2)
            high[first, axis[is_cut]] = low[first + 1, axis[is_cut]] = position[is_cut]
