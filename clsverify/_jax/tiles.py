"""Float64 quantities of all dyads, in tiles of one shape, so one compilation serves every n."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .precision import float64
from .threads import in_threads

SIDE = 128
_FEW_ROWS, _MANY_ROWS = 512, 8192
_TILES_IN_TASK = 16
"""Enough work to pay for handing it to a thread."""
_ABOVE_DIAGONAL = np.triu(np.ones((SIDE, SIDE), bool), 1)


class Tile(NamedTuple):
    """A block of the upper triangle, or one astride the diagonal."""

    rows: slice
    columns: slice

    def ends(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The two sets of points, padded, and shaped to broadcast against each other."""
        shape = (SIDE, positions.shape[1])
        rows, columns = (padded(positions[span], shape) for span in self)
        return rows[:, None], columns[None]

    def crop(self, values: ArrayLike) -> np.ndarray:
        """A padded tile without its padding."""
        height, width = (part.stop - part.start for part in self)
        return np.asarray(values)[:height, :width]

    def dyads(self) -> np.ndarray:
        """Which entries of a padded tile are dyads p < q."""
        inside = _ABOVE_DIAGONAL if self.rows == self.columns else np.ones((SIDE, SIDE), bool)
        return padded(self.crop(inside), (SIDE, SIDE))


def tiles(n: int) -> Iterator[Tile]:
    spans = [slice(start, min(start + SIDE, n)) for start in range(0, n, SIDE)]
    return (Tile(rows, columns) for index, rows in enumerate(spans) for columns in spans[index:])


def padded(array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """``array`` extended with zeros."""
    if array.shape == shape:
        return array
    whole = np.zeros(shape, array.dtype)
    whole[tuple(map(slice, array.shape))] = array
    return whole


@float64
def symmetric_matrix(
    n: int, values: Callable[[Tile], ArrayLike], dtype: type = float
) -> np.ndarray:
    """The symmetric matrix with a zero diagonal and these padded tiles above it."""
    matrix: np.ndarray = np.empty((n, n), dtype)
    for tile in tiles(n):
        block = tile.crop(values(tile))
        if tile.rows == tile.columns:
            block = np.triu(block, 1)
            block = block + block.T
        matrix[tile.rows, tile.columns] = block
        matrix[tile.columns, tile.rows] = block.T
    return matrix


@float64
def dyad_mean(n: int, total: Callable[[Tile], Any]) -> Any:
    """The mean over dyads, from each tile's sum."""
    every = list(tiles(n))
    starts = range(0, len(every), _TILES_IN_TASK)

    def sum_of_task(start: int) -> Any:
        task = every[start : start + _TILES_IN_TASK]
        return np.sum([np.asarray(total(tile)) for tile in task], axis=0)

    sums = in_threads(sum_of_task, starts, worthwhile=len(starts) > 1)
    return np.sum(sums, axis=0) / (n * (n - 1) / 2)


@float64
def by_rows(function: Callable[..., ArrayLike], *arrays: np.ndarray) -> np.ndarray:
    """A compiled function of matching rows, applied in batches of only two shapes."""
    count = len(arrays[0])
    size = _FEW_ROWS if count <= 8 * _FEW_ROWS else _MANY_ROWS

    def batch(array: np.ndarray, start: int) -> np.ndarray:
        return padded(array[start : start + size], (size, *array.shape[1:]))

    batches = [
        np.asarray(function(*(batch(each, start) for each in arrays)))
        for start in range(0, max(count, 1), size)
    ]
    return np.concatenate(batches)[:count]
