"""What a graph law is, and the sampling that all dense laws share."""

import abc
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy import sparse

from ..._utils.arguments import check_count, generator

MAX_ENTRIES = 2**30
"""The most entries one call may return: a dense graph on 32,768 vertices."""


class GraphSample(Protocol):
    @property
    def adjacency(self) -> Any:
        """A NumPy array from a dense law, a SciPy sparse array from any other."""

    @property
    def latents(self) -> np.ndarray:
        """Each vertex's latent value: a uniform number, a block, features, a position."""


class GraphLaw(Protocol):
    """A law of random graphs of every size.

    Methods
    -------
    sample(size, *, seed)
        One graph, with its ``adjacency`` and its vertices' ``latents``.
    """

    def sample(self, size: Any, /, *, seed: int) -> GraphSample:
        """One graph, whose size counts vertices, edges or (for a graphex) time, as the law says."""


class DenseSample(NamedTuple):
    """A graph from a `DenseLaw`; from ``sample_many``, each field has a first axis of graphs.

    Attributes
    ----------
    adjacency : numpy.ndarray
        (n, n) booleans.
    latents : numpy.ndarray
        Each vertex's latent value: a uniform number, a block, features or a position.
    probabilities : numpy.ndarray
        The edge probabilities given everything latent; the diagonal of a graph's is zero.
    """

    adjacency: np.ndarray
    latents: np.ndarray
    probabilities: np.ndarray


class SparseSample(NamedTuple):
    """A graph from a sparse law, without its isolated vertices.

    Attributes
    ----------
    adjacency : scipy.sparse.csr_array
        Booleans, or for a multigraph the numbers of edges.
    latents : numpy.ndarray
        Each vertex's latent value.
    """

    adjacency: sparse.csr_array
    latents: np.ndarray


class DenseLaw(abc.ABC):
    """A vertex-exchangeable law: latent values, then independent edges given those.

    A subclass gives `vertices` and `connect`. Both make ``count`` independent draws at once, along
    the first axis, so that a million small graphs cost no more than one large one.

    Attributes
    ----------
    directed : bool
        Whether the two arcs of a pair are drawn separately.
    """

    directed: bool = False

    @abc.abstractmethod
    def vertices(self, n: int, count: int, rng: np.random.Generator) -> np.ndarray:
        """Exchangeable latent values, of shape (count, n, ...)."""

    @abc.abstractmethod
    def connect(
        self, rows: np.ndarray, columns: np.ndarray, rng: np.random.Generator, symmetric: bool
    ) -> np.ndarray:
        """A new (count, rows, columns) array of probabilities; a random graphon is drawn here.

        ``symmetric`` asks for an undirected graph, and then ``rows`` is ``columns``.
        """

    def sample(self, n: int, *, seed: int) -> DenseSample:
        """One graph on ``n`` vertices, without loops.

        Parameters
        ----------
        n : int
            The number of vertices.
        seed : int
            Seeds every random draw.

        Returns
        -------
        DenseSample
        """
        adjacency, latents, probabilities = self.sample_many(n, count=1, seed=seed)
        return DenseSample(adjacency[0], latents[0], probabilities[0])

    def sample_many(self, n: int, *, count: int, seed: int) -> DenseSample:
        """``count`` independent graphs, stacked along a first axis."""
        check_count("n", n)
        check_count("count", count)
        check_count("the number of entries, count·n²,", int(count) * int(n) ** 2, most=MAX_ENTRIES)
        rng = generator(seed)
        latents = self.vertices(n, count, rng)
        probabilities = self.connect(latents, latents, rng, not self.directed)
        probabilities[:, np.arange(n), np.arange(n)] = 0
        adjacency = rng.random(probabilities.shape) < probabilities
        if not self.directed:
            adjacency &= np.tri(n, dtype=bool)
            adjacency = adjacency | adjacency.mT
        return DenseSample(adjacency, latents, probabilities)

    def sample_matrix(self, rows: int, columns: int, *, seed: int) -> DenseSample:
        """A binary matrix whose rows and columns permute separately; ``latents`` are the rows'."""
        check_count("rows", rows)
        check_count("columns", columns)
        check_count("the number of entries", int(rows) * int(columns), most=MAX_ENTRIES)
        rng = generator(seed)
        latents = self.vertices(rows, 1, rng)
        probabilities = self.connect(latents, self.vertices(columns, 1, rng), rng, False)[0]
        adjacency = rng.random(probabilities.shape) < probabilities
        return DenseSample(adjacency, latents[0], probabilities)


class UniformLatents(DenseLaw):
    """A dense law whose latent values are U_i ~ Uniform[0, 1]."""

    def vertices(self, n: int, count: int, rng: np.random.Generator) -> np.ndarray:
        return rng.random((count, n))


def mirror(matrices: np.ndarray) -> np.ndarray:
    """Square matrices made symmetric by copying the lower triangle, so entries keep their law."""
    return np.where(np.tri(matrices.shape[-1], dtype=bool), matrices, matrices.mT)
