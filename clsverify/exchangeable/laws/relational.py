"""Laws with as many classes or features as the vertices need."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from ..._utils.arguments import check_positive
from .law import DenseLaw, mirror


@dataclass(frozen=True)
class InfiniteRelational(DenseLaw):
    """The infinite relational model of Kemp et al. (2006).

    Classes come from a Chinese restaurant process, and each pair of classes has a Beta(a, b) edge
    probability. The mean number of classes is Σ_{i<n} α/(α + i), α = ``concentration``.

    Parameters
    ----------
    concentration : float
        α, the weight of a new class.
    a, b : float
        The shapes of the Beta law.
    directed : bool
        Whether the two arcs of a pair are drawn separately.
    """

    concentration: float = 2.0
    a: float = 0.5
    b: float = 0.5
    directed: bool = False

    def __post_init__(self) -> None:
        for name in ("concentration", "a", "b"):
            check_positive(name, getattr(self, name))

    def vertices(self, n: int, count: int, rng: np.random.Generator) -> np.ndarray:
        classes = np.zeros((count, n), int)
        opened = np.ones(count, int)
        for vertex in range(1, n):
            # Joining a uniform earlier vertex picks a class in proportion to its size.
            seat = (rng.random(count) * (vertex + self.concentration)).astype(int)
            new = seat >= vertex
            joined = classes[np.arange(count), np.minimum(seat, vertex)]
            classes[:, vertex] = np.where(new, opened, joined)
            opened[new] += 1
        return classes

    def connect(
        self, rows: np.ndarray, columns: np.ndarray, rng: np.random.Generator, symmetric: bool
    ) -> np.ndarray:
        count = len(rows)
        matrix = rng.beta(self.a, self.b, (count, rows.max() + 1, columns.max() + 1))
        if symmetric:
            matrix = mirror(matrix)
        return matrix[np.arange(count)[:, None, None], rows[:, :, None], columns[:, None, :]]


@dataclass(frozen=True)
class LatentFeatures(DenseLaw):
    """The latent feature relational model of Miller et al. (2009): P = expit(bias + Z·W·Zᵀ).

    Z comes from an Indian buffet process, with α·H_n features on average (α = ``concentration``),
    and W has independent N(0, ``scale``²) entries. In a stack of draws Z is padded with zeros.

    Parameters
    ----------
    concentration : float
        α, the mean number of features of one vertex.
    scale : float
        The standard deviation of the entries of W.
    bias : float
        The logit of a pair with no features.
    directed : bool
        Whether the two arcs of a pair are drawn separately.
    """

    concentration: float = 2.0
    scale: float = 1.5
    bias: float = 0.0
    directed: bool = False

    def __post_init__(self) -> None:
        check_positive("concentration", self.concentration, most=1000)
        check_positive("scale", self.scale)
        check_positive("expit(bias)", expit(self.bias))

    def vertices(self, n: int, count: int, rng: np.random.Generator) -> np.ndarray:
        opened = rng.poisson(self.concentration / np.arange(1, n + 1), (count, n)).cumsum(axis=1)
        feature = np.arange(opened.max())
        features = np.zeros((count, n, len(feature)), bool)
        holders = np.zeros((count, len(feature)), int)
        for vertex in range(n):
            new = (holders == 0) & (feature < opened[:, vertex, None])
            features[:, vertex] = new | (rng.random(holders.shape) * (vertex + 1) < holders)
            holders += features[:, vertex]
        return features

    def connect(
        self, rows: np.ndarray, columns: np.ndarray, rng: np.random.Generator, symmetric: bool
    ) -> np.ndarray:
        weights = rng.normal(0, self.scale, (len(rows), rows.shape[-1], columns.shape[-1]))
        if symmetric:
            weights = mirror(weights)
        logits = self.bias + rows @ weights @ columns.mT
        # Mirrored again because rounding depends on the order of the sum.
        return expit(mirror(logits) if symmetric else logits)
