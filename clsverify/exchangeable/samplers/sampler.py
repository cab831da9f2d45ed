"""What a subsampler is, and the flat arrays that hold many subsamples at once."""

import abc
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ..._utils.arguments import check_count, generator
from ..._utils.errors import InputError
from ...models.graphs import graph_from_edges, simple_graph

MAX_DRAWN = 2**28
"""The most vertices, or edges, that one call may return."""


class Subsample(NamedTuple):
    """One small graph.

    Attributes
    ----------
    vertices : numpy.ndarray
        Its distinct vertices, by their numbers in the input graph, in the order drawn.
    edges : numpy.ndarray
        (m, 2) positions in ``vertices``. An edge that was drawn twice is listed twice.
    """

    vertices: np.ndarray
    edges: np.ndarray

    @property
    def adjacency(self) -> sparse.csr_array:
        """The number of times that each pair was drawn."""
        return graph_from_edges(self.edges, len(self.vertices), counts=True)


@dataclass(frozen=True)
class Subsamples:
    """Independent subsamples, laid end to end. Indexing or iterating gives each `Subsample`.

    Attributes
    ----------
    vertices : numpy.ndarray
        The vertices of the first subsample, then those of the second, and so on.
    vertex_counts : numpy.ndarray
        How many of those each subsample has.
    edges : numpy.ndarray
        (m, 2) positions in ``vertices``, likewise in order of subsample.
    """

    vertices: np.ndarray
    vertex_counts: np.ndarray
    edges: np.ndarray

    @property
    def owners(self) -> np.ndarray:
        """The subsample to which each entry of ``vertices`` belongs."""
        return np.arange(len(self)).repeat(self.vertex_counts)

    @property
    def edge_counts(self) -> np.ndarray:
        return np.bincount(self.owners[self.edges[:, 0]], minlength=len(self))

    def adjacencies(self, size: int | None = None) -> np.ndarray:
        """Edge counts as one (count, size, size) array, padded with isolated vertices."""
        size = int(self.vertex_counts.max()) if size is None else size
        check_count("size", size, least=int(self.vertex_counts.max()))
        check_drawn(len(self) * size**2)
        local = positions_within(self.vertex_counts)
        first, second = self.edges.T
        cells = (self.owners[first] * size + local[first]) * size + local[second]
        counts = np.bincount(cells, minlength=len(self) * size**2).reshape(len(self), size, size)
        return counts + counts.mT

    def __len__(self) -> int:
        return len(self.vertex_counts)

    def __getitem__(self, index: int) -> Subsample:
        start = self.vertex_counts[: range(len(self))[index]].sum()
        stop = start + self.vertex_counts[index]
        own = (start <= self.edges[:, 0]) & (self.edges[:, 0] < stop)
        return Subsample(self.vertices[start:stop], self.edges[own] - start)

    def __iter__(self) -> Iterator[Subsample]:
        stops = self.vertex_counts.cumsum()
        edges = np.split(self.edges, self.edge_counts.cumsum()[:-1])
        for start, stop, own in zip(stops - self.vertex_counts, stops, edges, strict=True):
            yield Subsample(self.vertices[start:stop], own - start)


Draw = Callable[[int, np.random.Generator], Subsamples]
"""Draws so many independent subsamples from one graph."""


class Subsampler(abc.ABC):
    """A randomised algorithm that draws a small graph from a large one. A subclass gives `prepare`.

    Attributes
    ----------
    induced : bool
        Whether a subsample holds every edge among its vertices, so that the other pairs are known
        to be non-edges.
    """

    induced = False

    @abc.abstractmethod
    def prepare(self, graph: sparse.csr_array) -> Draw:
        """Do once whatever all draws from this validated graph share."""

    def validate(self, graph: Any) -> sparse.csr_array:
        """The input as the matrix that `prepare` takes."""
        return simple_graph(graph)

    def sample(self, graph: Any, *, seed: int) -> Subsample:
        """One subsample.

        Parameters
        ----------
        graph : array_like, sparse matrix or networkx graph
            The graph to draw from.
        seed : int
            Seeds every random draw.

        Returns
        -------
        Subsample
        """
        return self.sample_many(graph, count=1, seed=seed)[0]

    def sample_many(self, graph: Any, *, count: int, seed: int) -> Subsamples:
        """``count`` independent subsamples; far faster than as many calls of `sample`."""
        check_count("count", count, most=MAX_DRAWN)
        return self.prepare(self.validate(graph))(int(count), generator(seed))


def check_drawn(entries: float) -> None:
    if entries > MAX_DRAWN:
        raise InputError(
            f"these subsamples would hold about {entries:,.0f} entries, and the limit is "
            f"{MAX_DRAWN:,}: draw fewer at a time, or smaller ones"
        )


def positions_within(counts: np.ndarray) -> np.ndarray:
    """0, 1, … within each of the runs that have these lengths."""
    return np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)


def from_visits(visits: np.ndarray, pairs: np.ndarray) -> Subsamples:
    """Subsamples from (count, length) vertices with repeats, joined at these ``pairs`` of places.

    Vertices are listed in order of first visit, and a pair that joins one to itself is dropped.
    """
    count, length = visits.shape
    order = visits.argsort(axis=1, kind="stable") + length * np.arange(count)[:, None]
    ordered = visits.ravel()[order]
    is_new = np.ones(visits.shape, bool)
    is_new[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    first_visit = np.empty(visits.size, int)
    first_visit[order.ravel()] = order[is_new][is_new.cumsum() - 1]
    is_first = first_visit == np.arange(visits.size)
    places = (is_first.cumsum() - 1)[first_visit].reshape(count, length)
    edges = places.take(pairs.ravel(), axis=1).reshape(-1, 2)
    edges = edges.compress(edges[:, 0] != edges[:, 1], axis=0)
    return Subsamples(visits.ravel()[is_first], is_new.sum(axis=1), edges)
