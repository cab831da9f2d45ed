"""A simple graph with named nodes, and a record of how it was made simple."""

import dataclasses
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from .._utils.errors import InputError
from ..models.graphs import graph_from_edges, square_matrix
from ..models.space import MAX_NODES


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Network:
    """An undirected graph with no loops, weights or repeated edges."""

    names: list[str]
    adjacency: sparse.csr_array
    missing: sparse.csr_array | None = None
    """The dyads that were not observed. None of them is an edge of ``adjacency``."""
    dropped: tuple[str, ...] = ()
    """What the source held that the graph does not, such as ``"3 loops"``."""
    notes: tuple[str, ...] = ()

    @property
    def nodes(self) -> int:
        return len(self.names)

    @property
    def edges(self) -> int:
        return self.adjacency.nnz // 2

    @property
    def dyads(self) -> int:
        """The number of observed pairs of nodes."""
        hidden = 0 if self.missing is None else self.missing.nnz // 2
        return self.nodes * (self.nodes - 1) // 2 - hidden

    @property
    def degrees(self) -> np.ndarray:
        return np.diff(self.adjacency.indptr)

    def components(self) -> np.ndarray:
        """Each node's connected component, numbered from 0 by falling size."""
        labels = csgraph.connected_components(self.adjacency, directed=False)[1]
        return np.argsort(-np.bincount(labels), kind="stable").argsort()[labels]

    def largest_component(self) -> "Network":
        """The largest connected component; of equals, the one whose node comes first."""
        components = self.components()
        kept = np.flatnonzero(components == 0)
        if len(kept) == self.nodes:
            return self
        note = (
            f"Kept the largest component, leaving out {counted(self.nodes - len(kept), 'node')} "
            f"in {counted(components.max(), 'other component')}."
        )
        return Network(
            [self.names[index] for index in kept],
            self.adjacency[kept][:, kept],
            None if self.missing is None else self.missing[kept][:, kept],
            self.dropped,
            (*self.notes, note),
        )

    def hiding(self, pairs: np.ndarray) -> "Network":
        """The network with these (m, 2) pairs of node numbers unobserved too."""
        mask = graph_from_edges(pairs, self.nodes)
        mask = mask if self.missing is None else mask + self.missing
        return dataclasses.replace(self, adjacency=self.adjacency > mask, missing=mask)

    def describe(self) -> str:
        """One line: the size of the graph, and what was dropped to make it simple."""
        text = f"{counted(self.nodes, 'node')} and {counted(self.edges, 'edge')}"
        if self.missing is not None:
            text += f", with {counted(self.missing.nnz // 2, 'missing dyad')}"
        return f"{text}; dropped {', '.join(self.dropped)}" if self.dropped else text

    def __repr__(self) -> str:
        return f"<Network of {self.describe()}>"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * int(count != 1)}"


def check_size(nodes: int) -> None:
    if nodes > MAX_NODES:
        raise InputError(f"the network has {nodes:,} nodes, and the limit is {MAX_NODES:,}")


def node_numbers(names: Sequence[str], pairs: Iterable[Iterable[Any]]) -> np.ndarray:
    """Pairs of names, as (m, 2) positions in ``names``."""
    places = {name: place for place, name in enumerate(names)}
    numbers = []
    for pair in pairs.to_numpy() if hasattr(pairs, "to_numpy") else pairs:
        ends = [str(end) for end in pair] if np.iterable(pair) and not isinstance(pair, str) else []
        if len(ends) != 2:
            raise InputError(f"pairs must each hold two nodes, as in [('a', 'b')], not {pair!r}")
        if unknown := [end for end in ends if end not in places]:
            raise InputError(f"the network has no node named {unknown[0]!r}")
        numbers.append([places[end] for end in ends])
    return np.array(numbers, int).reshape(-1, 2)


def simplified(
    names: Sequence[str], arcs: np.ndarray, *, directed: bool | None, dropped: Iterable[str] = ()
) -> Network:
    """The network with these (m, 2) arcs. ``directed`` is ``None`` if the source does not say."""
    n = len(names)
    check_size(n)
    if len(set(names)) < n:
        raise InputError(f"two nodes are both named {Counter(names).most_common(1)[0][0]!r}")
    arcs = np.asarray(arcs, np.int64).reshape(-1, 2)
    adjacency = graph_from_edges(arcs, n)
    proper = arcs[arcs[:, 0] != arcs[:, 1]]
    edges = adjacency.nnz // 2
    distinct = edges
    if directed is not False:
        # Sorting is far quicker than the hashing that `np.unique` does.
        distinct = int(np.count_nonzero(np.diff(np.sort(proper @ [n, 1]), prepend=-1)))
    losses = [
        counted(count, noun)
        for count, noun in (
            (len(arcs) - len(proper), "loop"),
            (len(proper) - distinct, "repeated edge"),
            (distinct - edges, "reverse edge"),
        )
        if count
    ]
    return Network(
        list(names), adjacency, None, (*["directions"] * bool(directed), *losses, *dropped)
    )


def weight_losses(weights: np.ndarray) -> list[str]:
    """What is lost when each of these weights becomes a plain edge."""
    if negative := np.count_nonzero(weights < 0):
        return [f"weights (the {negative:,} negative ones are edges too)"]
    return ["weights"] * bool((weights != 1).any())


def from_matrix(matrix: Any, names: Sequence[str] | None = None) -> Network:
    """Every nonzero entry is an edge, and every NaN of a dense matrix a missing dyad."""
    unknown = np.empty((0, 2), int)
    real = not sparse.issparse(matrix) and (matrix := np.asarray(matrix)).dtype.kind == "f"
    if real and (holes := np.isnan(matrix)).any():
        unknown, matrix = np.argwhere(holes), np.where(holes, 0, matrix)
    entries = square_matrix(matrix).tocoo()
    n, (first, second) = entries.shape[0], entries.coords
    triangular = (first <= second).all() or (first >= second).all()
    directed = not triangular and (entries.astype(bool) != entries.T.astype(bool)).nnz > 0
    once = slice(None) if directed or triangular else first <= second
    network = simplified(
        names or [str(index) for index in range(n)],
        np.column_stack([first, second])[once],
        directed=directed,
        dropped=weight_losses(entries.data),
    )
    if not len(unknown):
        return network
    # A dyad is missing if neither of its cells is known, or one is not and the other says no
    # edge. But a wholly blank triangle is only a way to write a symmetric matrix.
    half = n * (n - 1) // 2
    for side in (unknown[:, 0] < unknown[:, 1], unknown[:, 0] > unknown[:, 1]):
        if side.sum() == half:
            unknown = unknown[~side]
            break
    hidden = graph_from_edges(unknown, n) > network.adjacency
    return dataclasses.replace(network, missing=hidden if hidden.nnz else None)


def as_network(graph: Any) -> Network:
    """A `Network`, a networkx graph, a labelled DataFrame or any square matrix as a `Network`."""
    if isinstance(graph, Network):
        return graph
    if hasattr(graph, "is_multigraph"):
        places = {node: place for place, node in enumerate(graph)}
        edges = list(graph.edges(data="weight", default=1))
        return simplified(
            [str(node) for node in graph],
            np.array([(places[a], places[b]) for a, b, _ in edges]),
            directed=graph.is_directed(),
            dropped=["weights"] * any(weight != 1 for *_, weight in edges),
        )
    if hasattr(graph, "columns"):
        if len(graph.index) != len(graph.columns) or set(graph.index) != set(graph.columns):
            raise InputError(
                "a DataFrame must be an adjacency matrix, with the same labels on its rows and "
                "columns; give an edge list as networkx.from_pandas_edgelist(frame)"
            )
        return from_matrix(graph[graph.index].to_numpy(), [str(name) for name in graph.index])
    return from_matrix(graph)
