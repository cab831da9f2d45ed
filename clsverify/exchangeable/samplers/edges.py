"""Subsamplers that choose edges: independently, or along a random walk."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import sparse

from ..._utils.arguments import check_count, check_positive, generator
from ..._utils.errors import InputError
from ...models.graphs import multigraph
from .sampler import Draw, Subsampler, Subsamples, check_drawn, from_visits

_MAX_BIAS = 1000


@dataclass(frozen=True)
class UniformEdges(Subsampler):
    """``k`` independent uniform edges of a graph or multigraph, each in a random direction.

    Parameters
    ----------
    k : int
        The number of edges, drawn with replacement.
    """

    k: int

    def __post_init__(self) -> None:
        check_count("k", self.k)

    def validate(self, graph: Any) -> sparse.csr_array:
        return multigraph(graph)

    def prepare(self, graph: sparse.csr_array) -> Draw:
        _check_has_edges(graph)
        ends, totals = np.column_stack(graph.tocoo().coords).astype(int), graph.data.cumsum()
        k = int(self.k)

        def draw(count: int, rng: np.random.Generator) -> Subsamples:
            check_drawn(2 * count * k)
            chosen = rng.integers(totals[-1], size=count * k)
            if totals[-1] > len(totals):
                chosen = np.searchsorted(totals, chosen, side="right")
            visits = ends.take(chosen, axis=0).reshape(count, 2 * k)
            return from_visits(visits, np.arange(2 * k).reshape(k, 2))

        return draw


@dataclass(frozen=True)
class RandomWalk(Subsampler):
    """A random walk, joining every two visits that are at most ``window`` steps apart.

    Parameters
    ----------
    steps : int
        The length of the walk.
    window : int
        With 1 the subsample holds the edges walked; a wider one gives the skip-gram pairs of
        DeepWalk and node2vec.
    p, q : float
        Make it node2vec's second-order walk (Grover and Leskovec, 2016): a step back has weight
        1/p, a step to a neighbour of the previous vertex 1, and any other 1/q.
    start : {"uniform", "degree"}
        Uniform among the vertices with an edge, or in proportion to degree.
    """

    steps: int
    window: int = 1
    p: float = 1.0
    q: float = 1.0
    start: Literal["uniform", "degree"] = "uniform"

    def __post_init__(self) -> None:
        check_count("steps", self.steps)
        check_count("window", self.window)
        for name in ("p", "q"):
            check_positive(name, getattr(self, name), most=_MAX_BIAS)
            check_positive(f"1/{name}", 1 / getattr(self, name), most=_MAX_BIAS)
        if self.start not in ("uniform", "degree"):
            raise InputError(f"start must be 'uniform' or 'degree', not {self.start!r}")

    def walks(self, graph: Any, *, count: int, seed: int) -> np.ndarray:
        """The (count, steps + 1) vertices that `sample_many` visits with this seed, in order."""
        check_count("count", count)
        graph = self.validate(graph)
        return self._walk(graph, self._starts(graph), count, generator(seed))

    def prepare(self, graph: sparse.csr_array) -> Draw:
        starts, lags = self._starts(graph), range(1, min(self.window, self.steps) + 1)
        check_drawn(self.steps * len(lags))
        places = np.arange(self.steps + 1)
        pairs = np.concatenate([np.column_stack([places[:-lag], places[lag:]]) for lag in lags])

        def draw(count: int, rng: np.random.Generator) -> Subsamples:
            check_drawn(count * len(pairs))
            return from_visits(self._walk(graph, starts, count, rng), pairs)

        return draw

    def _starts(self, graph: sparse.csr_array) -> np.ndarray:
        _check_has_edges(graph)
        return graph.indices if self.start == "degree" else np.flatnonzero(np.diff(graph.indptr))

    def _walk(
        self, graph: sparse.csr_array, starts: np.ndarray, count: int, rng: np.random.Generator
    ) -> np.ndarray:
        check_drawn(int(count) * (self.steps + 1))
        visits = np.empty((self.steps + 1, count), int)
        visits[0] = rng.choice(starts, count)
        for step in range(self.steps):
            here = visits[step]
            if step == 0 or self.p == self.q == 1:
                first = graph.indptr[here]
                offsets = rng.random(count) * (graph.indptr[here + 1] - first)
                visits[step + 1] = graph.indices[first + offsets.astype(int)]
            else:
                visits[step + 1] = self._biased_step(graph, visits[step - 1], here, rng)
        return np.ascontiguousarray(visits.T)

    def _biased_step(
        self, graph: sparse.csr_array, back: np.ndarray, here: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """By rejection, so that no table of second-order transitions is built."""
        ceiling = max(1, 1 / self.q)
        result, waiting = np.empty_like(here), np.arange(len(here))
        while len(waiting):
            previous, first = back[waiting], graph.indptr[here[waiting]]
            others = graph.indptr[here[waiting] + 1] - first - 1
            turn, pick, accept = rng.random((3, len(waiting)))
            proposed = graph.indices[first + (pick * others).astype(int)]
            proposed = np.where(proposed == previous, graph.indices[first + others], proposed)
            # The step back is proposed at its exact weight, so p never causes a rejection.
            returns = turn * (1 + self.p * ceiling * others) < 1
            weight = np.where(graph[previous, proposed], 1, 1 / self.q)
            result[waiting] = np.where(returns, previous, proposed)
            waiting = waiting[~returns & (accept * ceiling >= weight)]
        return result


def _check_has_edges(graph: sparse.csr_array) -> None:
    if not graph.nnz:
        raise InputError("the graph has no edges to sample")
