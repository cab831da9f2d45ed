"""Graphons that are fixed: any function, and the block model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..._utils.errors import InputError
from .law import DenseLaw, UniformLatents

Kernel = Callable[[np.ndarray, np.ndarray], Any]


@dataclass(frozen=True)
class Graphon(UniformLatents):
    """X_ij ~ Bernoulli(w(U_i, U_j)), with independent uniform U_i.

    Parameters
    ----------
    w : callable
        A function into [0, 1] that broadcasts over NumPy arrays; symmetric unless ``directed``.
    directed : bool
        Whether the two arcs of a pair are drawn separately.

    Examples
    --------
    >>> import clsverify as cv
    >>> cv.Graphon(lambda u, v: u * v).sample(50, seed=0).adjacency.shape
    (50, 50)
    """

    w: Kernel
    directed: bool = False

    def connect(
        self, rows: np.ndarray, columns: np.ndarray, rng: np.random.Generator, symmetric: bool
    ) -> np.ndarray:
        return evaluate_kernel(self.w, rows, columns, symmetric)


class BlockModel(DenseLaw):
    """The stochastic block model: vertices fall in blocks independently.

    Parameters
    ----------
    matrix : array_like
        The probability of an edge between each two blocks; symmetric unless ``directed``.
    weights : array_like, optional
        In proportion to the probability of each block. By default all are equal.
    directed : bool
        Whether the two arcs of a pair are drawn separately.
    """

    def __init__(
        self, matrix: ArrayLike, weights: ArrayLike | None = None, directed: bool = False
    ) -> None:
        self.matrix = np.array(matrix, float)
        self.directed = directed
        if self.matrix.ndim != 2 or not 0 < len(self.matrix) == self.matrix.shape[1]:
            raise InputError(f"the block matrix must be square, not of shape {self.matrix.shape}")
        _check_probabilities("the block matrix", self.matrix, not directed)
        shares = np.ones(len(self.matrix)) if weights is None else np.asarray(weights, float)
        if shares.shape != (len(self.matrix),) or shares.min() < 0 or not 0 < shares.sum() < np.inf:
            raise InputError("weights must be one non-negative number per block, not all zero")
        self.weights = shares / shares.sum()

    @classmethod
    def balanced(cls, within: float, between: float, blocks: int = 2) -> "BlockModel":
        """Equally likely blocks, with one probability within a block and one between two."""
        return cls(np.where(np.eye(blocks, dtype=bool), within, between))

    def vertices(self, n: int, count: int, rng: np.random.Generator) -> np.ndarray:
        return rng.choice(len(self.weights), (count, n), p=self.weights)

    def connect(
        self, rows: np.ndarray, columns: np.ndarray, rng: np.random.Generator, symmetric: bool
    ) -> np.ndarray:
        return self.matrix[rows[:, :, None], columns[:, None, :]]

    def __repr__(self) -> str:
        return f"BlockModel({self.matrix.tolist()}, {self.weights.tolist()}, {self.directed})"


def evaluate_kernel(
    w: Kernel, rows: np.ndarray, columns: np.ndarray, symmetric: bool
) -> np.ndarray:
    """A user's function at all pairs of latent values, checked to give probabilities."""
    values = np.empty((*rows.shape, columns.shape[-1]))
    try:
        values[...] = w(rows[..., :, None], columns[..., None, :])
    except (TypeError, ValueError) as error:
        raise InputError(
            f"w(u, v) must broadcast over NumPy arrays (use np.where, not `if`): {error}"
        ) from error
    _check_probabilities("w", values, symmetric)
    return values


def _check_probabilities(name: str, values: np.ndarray, symmetric: bool) -> None:
    low, high = values.min(initial=1), values.max(initial=0)
    if not (low >= 0 and high <= 1):
        raise InputError(f"{name} must lie in [0, 1], but reaches {high if low >= 0 else low:g}")
    # The tolerance admits a function computed in float32.
    if symmetric and (values - values.mT).max(initial=0) > 1e-6:
        raise InputError(f"{name} must be symmetric for an undirected graph")
