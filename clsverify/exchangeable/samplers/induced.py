"""Subsamplers that choose vertices and keep every edge among them."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..._utils.arguments import check_count, check_positive
from ...models.graphs import orient_by_degree
from .sampler import Draw, Subsampler, Subsamples, check_drawn

_TABLE_ENTRIES = 2**19
"""Keeps the table of chosen vertices in the cache."""
_DENSE_LOOKUP = 32
"""With an edge in one pair of so many, a dense copy takes a few times the graph's memory."""
_MAX_FLOYD = 32
"""Floyd's algorithm takes k² comparisons; beyond this, one call for each tuple is faster."""


@dataclass(frozen=True)
class UniformVertices(Subsampler):
    """``k`` vertices without replacement, in random order, and the graph that they induce.

    Parameters
    ----------
    k : int
        The number of vertices.

    Examples
    --------
    >>> import clsverify as cv
    >>> complete = cv.BlockModel([[1]]).sample(10, seed=0).adjacency
    >>> len(cv.UniformVertices(4).sample(complete, seed=0).edges)
    6
    """

    k: int
    induced = True

    def __post_init__(self) -> None:
        check_count("k", self.k)

    def prepare(self, graph: sparse.csr_array) -> Draw:
        n, k = graph.shape[0], int(self.k)
        check_count("k, which cannot exceed the number of vertices,", k, most=n)
        # Among few vertices of high degree, asking about each pair beats reading neighbours.
        by_pairs = 1 < k < graph.nnz / n
        source = graph if by_pairs else orient_by_degree(graph)
        if by_pairs and n**2 < _DENSE_LOOKUP * graph.nnz:
            # SciPy looks for an entry along its whole row.
            source = graph.toarray()

        def draw(count: int, rng: np.random.Generator) -> Subsamples:
            check_drawn(count * max(k, k**2 / 2 if by_pairs else graph.nnz / 2 * (k / n) ** 2))
            vertices, sizes = distinct_tuples(n, k, count, rng).ravel(), np.full(count, k)
            if not by_pairs:
                return _induce(source, vertices, sizes)
            first, second = (
                (k * np.arange(count)[:, None] + end).ravel() for end in np.triu_indices(k, 1)
            )
            linked = source[vertices[first], vertices[second]]
            return Subsamples(vertices, sizes, np.column_stack([first[linked], second[linked]]))

        return draw


@dataclass(frozen=True)
class PSampling(Subsampler):
    """Each vertex with probability ``p``; then those left isolated are deleted.

    Parameters
    ----------
    p : float
        The probability that a vertex is kept.
    """

    p: float
    induced = True

    def __post_init__(self) -> None:
        check_positive("p", self.p, most=1)

    def prepare(self, graph: sparse.csr_array) -> Draw:
        n, oriented = graph.shape[0], orient_by_degree(graph)

        def draw(count: int, rng: np.random.Generator) -> Subsamples:
            check_drawn(count * max(n * self.p, oriented.nnz * self.p**2))
            owners, vertices = np.divmod(_successes(count * n, self.p, rng), n)
            edges = _induce(oriented, vertices, np.bincount(owners, minlength=count)).edges
            kept = np.zeros(len(vertices), bool)
            kept[edges] = True
            sizes = np.bincount(owners[kept], minlength=count)
            return Subsamples(vertices[kept], sizes, (kept.cumsum() - 1)[edges])

        return draw


@dataclass(frozen=True)
class Neighbourhood(Subsampler):
    """The graph induced within ``radius`` steps of a uniform root, nearest vertices first.

    Parameters
    ----------
    radius : int
        The greatest distance from the root.
    """

    radius: int = 1
    induced = True

    def __post_init__(self) -> None:
        check_count("radius", self.radius)

    def prepare(self, graph: sparse.csr_array) -> Draw:
        n, oriented, degrees = graph.shape[0], orient_by_degree(graph), np.diff(graph.indptr)

        def draw(count: int, rng: np.random.Generator) -> Subsamples:
            roots = (np.ones(count, bool), rng.integers(n, size=count), np.arange(count + 1))
            reached = shell = sparse.csr_array(roots, shape=(count, n))
            shells = [shell]
            while len(shells) <= self.radius and shell.nnz:
                check_drawn(min(reached.nnz + degrees[shell.indices].sum(), count * n))
                shell = (shell @ graph) > reached
                reached = reached + shell
                shells.append(shell)
            in_order = sparse.hstack(shells, format="csr")
            return _induce(oriented, in_order.indices % n, np.diff(in_order.indptr))

        return draw


def distinct_tuples(n: int, k: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """``count`` uniform ordered choices of ``k`` different numbers below ``n``."""
    if k > _MAX_FLOYD:
        return np.array([rng.choice(n, k, replace=False) for _ in range(count)])
    # Floyd's algorithm gives a uniform set in k draws, however near k is to n.
    chosen = np.empty((k, count), int)
    for place, top in enumerate(range(n - k, n)):
        drawn = rng.integers(top + 1, size=count)
        chosen[place] = np.where((chosen[:place] == drawn).any(axis=0), top, drawn)
    return rng.permuted(chosen.T, axis=1)


def _successes(trials: int, p: float, rng: np.random.Generator) -> np.ndarray:
    """Which of so many Bernoulli trials succeed, in time proportional to the successes."""
    runs = [np.array([-1])]
    while runs[-1][-1] < trials:
        gaps = rng.geometric(p, int(1.02 * trials * p) + 16).clip(max=trials + 1)
        runs.append(runs[-1][-1] + gaps.cumsum())
    places = np.concatenate(runs[1:])
    return places[: np.searchsorted(places, trials)]


def _induce(oriented: sparse.csr_array, vertices: np.ndarray, sizes: np.ndarray) -> Subsamples:
    """Each neighbour of a chosen vertex is looked up in a table that a few subsamples share."""
    n = oriented.shape[0]
    at_once = min(len(sizes), max(1, _TABLE_ENTRIES // n))
    table = np.full(at_once * n, -1, np.int32)
    starts = np.r_[0, sizes.cumsum()]
    edges, found = [], 0
    for first in range(0, len(sizes), at_once):
        own_sizes = sizes[first : first + at_once]
        places = np.arange(starts[first], starts[first + len(own_sizes)])
        chosen, offsets = vertices[places], (n * np.arange(len(own_sizes))).repeat(own_sizes)
        table[offsets + chosen] = places
        rows = oriented[chosen]
        ends = table[offsets.repeat(np.diff(rows.indptr)) + rows.indices]
        hits = np.flatnonzero(ends >= 0)
        edges.append(np.column_stack([places.repeat(np.diff(rows.indptr))[hits], ends[hits]]))
        table[offsets + chosen] = -1
        check_drawn(found := found + len(hits))
    return Subsamples(vertices.astype(int), sizes.astype(int), np.concatenate(edges))
