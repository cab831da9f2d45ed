"""A simple graph with named nodes, and a record of how it was made simple."""

import dataclasses
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from .._utils.errors import InputError
from ..models.graphs import (
    as_matrix,
    asymmetry,
    graph_from_edges,
    has_labels,
    is_networkx,
    square_matrix,
)
from ..models.matrices import MAX_SPARSE_NODES


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Network:
    """An undirected graph with named nodes, and no loops, weights or repeated edges.

    Attributes
    ----------
    names : list of str
        The nodes, in the order of the matrices' rows.
    adjacency : scipy.sparse.csr_array
        The edges, as a symmetric boolean matrix.
    missing : scipy.sparse.csr_array or None
        The dyads that were not observed. None of them is an edge.
    dropped : tuple of str
        What the source held that the graph does not, such as ``"3 loops"``.
    notes : tuple of str
        Sentences on how the source was read.
    sides : (n,) array of bool or None
        For a two-mode network, whether each node is on the second side. Two nodes of one side
        are then no dyad, and are in neither ``adjacency`` nor ``missing``.
    """

    names: list[str]
    adjacency: sparse.csr_array
    missing: sparse.csr_array | None = None
    dropped: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    sides: np.ndarray | None = None

    @property
    def nodes(self) -> int:
        """The number of nodes."""
        return len(self.names)

    @property
    def edges(self) -> int:
        """The number of edges."""
        return self.adjacency.nnz // 2

    @property
    def dyads(self) -> int:
        """The number of observed pairs of nodes that could be edges."""
        hidden = 0 if self.missing is None else self.missing.nnz // 2
        if self.sides is None:
            return self.nodes * (self.nodes - 1) // 2 - hidden
        second = int(self.sides.sum())
        return (self.nodes - second) * second - hidden

    @property
    def degrees(self) -> np.ndarray:
        """Each node's number of edges."""
        return np.diff(self.adjacency.indptr)

    def are_dyads(self, pairs: np.ndarray) -> np.ndarray:
        """Whether each of these (m, 2) pairs of node numbers could be an edge."""
        ends = pairs if self.sides is None else self.sides[pairs]
        return ends[:, 0] != ends[:, 1]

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
            names=[self.names[index] for index in kept],
            adjacency=self.adjacency[kept][:, kept],
            missing=None if self.missing is None else self.missing[kept][:, kept],
            dropped=self.dropped,
            notes=(*self.notes, note),
            sides=None if self.sides is None else self.sides[kept],
        )

    def hiding(self, pairs: np.ndarray) -> "Network":
        """The network with these (m, 2) pairs of node numbers unobserved too."""
        mask = graph_from_edges(pairs[self.are_dyads(pairs)], self.nodes)
        if self.missing is not None:
            mask = mask + self.missing
        if not mask.nnz:
            return self
        return dataclasses.replace(self, adjacency=self.adjacency > mask, missing=mask)

    def describe(self) -> str:
        """One line: the size of the graph, and what was dropped to make it simple."""
        text = counted(self.nodes, "node")
        if self.sides is not None:
            text += f" (two-mode: {(~self.sides).sum():,} by {self.sides.sum():,})"
        text += f" and {counted(self.edges, 'edge')}"
        if self.missing is not None:
            text += f", with {counted(self.missing.nnz // 2, 'missing dyad')}"
        return f"{text}; dropped {', '.join(self.dropped)}" if self.dropped else text

    def __repr__(self) -> str:
        return f"<Network of {self.describe()}>"


def counted(count: int, noun: str) -> str:
    """As in "1 edge" and "2,000 edges"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def check_size(nodes: int) -> None:
    if nodes > MAX_SPARSE_NODES:
        raise InputError(f"the network has {nodes:,} nodes, and the limit is {MAX_SPARSE_NODES:,}")


def node_numbers(names: Sequence[str], pairs: Any) -> np.ndarray:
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


def numbered(count: int, first: int = 1) -> list[str]:
    """Names for nodes that have none."""
    check_size(count)
    return [str(number) for number in range(first, first + count)]


def two_mode_names(first: Sequence[str], second: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """The names and sides of a two-mode network. Sides that share a name get prefixes."""
    sides = np.arange(len(first) + len(second)) >= len(first)
    if set(first).isdisjoint(second):
        return [*first, *second], sides
    return [f"left {name}" for name in first] + [f"right {name}" for name in second], sides


def from_arcs(
    names: Sequence[str],
    arcs: Any,
    weights: np.ndarray | None = None,
    *,
    directed: bool | None,
    sides: np.ndarray | None = None,
    dropped: Iterable[str] = (),
) -> Network:
    """The network with these (m, 2) arcs. ``directed`` is ``None`` if the source does not say.

    A weight of 0 is no edge, and NaN a missing dyad unless another arc makes it an edge.
    """
    n = len(names)
    check_size(n)
    if not n:
        raise InputError("it holds no nodes")
    if len(set(names)) < n:
        raise InputError(f"two nodes are both named {Counter(names).most_common(1)[0][0]!r}")
    arcs = np.asarray(arcs, np.int32).reshape(-1, 2)
    unknown, dropped = arcs[:0], list(dropped)
    if weights is not None:
        unknown, present = arcs[np.isnan(weights)], np.abs(weights) > 0
        if zeros := int((weights == 0).sum()):
            dropped.append(f"{counted(zeros, 'row')} of weight 0")
        arcs = arcs[present]
        if negative := np.count_nonzero(weights < 0):
            dropped.append(f"weights (the {negative:,} negative ones are edges too)")
        elif (weights[present] != 1).any():
            dropped.append("weights")
    adjacency = graph_from_edges(arcs, n)
    losses = _arc_losses(arcs, adjacency, directed)
    network = Network(list(names), adjacency, dropped=(*losses, *dropped), sides=sides)
    if sides is not None and not (crossing := network.are_dyads(arcs)).all():
        first, second = (names[end] for end in arcs[crossing.argmin()])
        raise InputError(f"it is two-mode, but joins {first!r} and {second!r} of one side")
    if len(unknown):
        network = network.hiding(unknown[~adjacency[unknown[:, 0], unknown[:, 1]]])
    return network


def _arc_losses(arcs: np.ndarray, adjacency: sparse.csr_array, directed: bool | None) -> list[str]:
    """What the arcs hold that their simple graph does not."""
    proper = arcs[:, 0] != arcs[:, 1]
    edges = distinct = adjacency.nnz // 2
    if directed is not False and proper.sum() > edges:
        distinct = sparse.csr_array((proper, tuple(arcs.T)), adjacency.shape).count_nonzero()
    counts = {
        "loop": len(arcs) - proper.sum(),
        "repeated edge": proper.sum() - distinct,
        "reverse edge": distinct - edges,
    }
    losses = [counted(count, noun) for noun, count in counts.items() if count]
    return ["directions", *losses] if directed else losses


def from_matrix(matrix: Any, names: Sequence[str]) -> Network:
    """The network in which every nonzero entry is an edge, and every NaN a missing dyad."""
    entries = sparse.coo_array(as_matrix(matrix))
    if np.isinf(entries.data).any():
        raise InputError("the adjacency matrix holds infinite entries")
    n, (rows, columns) = entries.shape[0], entries.coords
    weights = entries.data.astype(np.float32) if entries.dtype == bool else entries.data
    known = ~np.isnan(weights)
    triangular = (rows <= columns)[known].all() or (rows >= columns)[known].all()
    pattern = sparse.csr_array((known[known], (rows[known], columns[known])), (n, n))
    directed = not triangular and asymmetry(pattern) > 0
    kept = np.ones(len(known), bool) if directed or triangular else (rows <= columns) | ~known
    # A triangle that is wholly NaN is only a way to write a symmetric matrix.
    for triangle in (rows < columns, rows > columns):
        if np.count_nonzero(triangle & ~known) == n * (n - 1) // 2:
            kept &= ~triangle
            break
    arcs = np.column_stack([rows[kept], columns[kept]])
    return from_arcs(names, arcs, weights[kept], directed=directed)


def from_incidence(matrix: Any, rows: Sequence[str], columns: Sequence[str]) -> Network:
    """The two-mode network that joins rows to columns, with entries as in `from_matrix`."""
    entries = sparse.coo_array(matrix)
    entries.eliminate_zeros()
    names, sides = two_mode_names(rows, columns)
    arcs = np.column_stack([entries.row, entries.col + len(rows)])
    return from_arcs(names, arcs, entries.data, directed=False, sides=sides)


def declared_sides(values: Iterable[Any], arcs: np.ndarray) -> np.ndarray | None:
    """The sides, if every node's value is 0 or 1 (or false or true) and every arc joins the two."""
    meanings = {"0": False, "0.0": False, "false": False, "1": True, "1.0": True, "true": True}
    found = [meanings.get(str(value).lower()) for value in values]
    if None in found or not len(arcs):
        return None
    sides = np.array(found, bool)
    return sides if (sides[arcs[:, 0]] != sides[arcs[:, 1]]).all() else None


def as_network(graph: Any) -> Network:
    """A `Network`, or anything that `as_matrix` takes, with its nodes' names."""
    if isinstance(graph, Network):
        return graph
    if is_networkx(graph):
        counts = square_matrix(graph)
        entries = counts.tocoo() if graph.is_directed() else sparse.triu(counts, format="coo")
        arcs = np.column_stack(entries.coords).repeat(entries.data.astype(int), axis=0)
        weighted = any(weight != 1 for _, _, weight in graph.edges(data="weight", default=1))
        return from_arcs(
            [str(node) for node in graph],
            arcs,
            directed=graph.is_directed(),
            sides=declared_sides((side for _, side in graph.nodes(data="bipartite")), arcs),
            dropped=["weights"] if weighted else [],
        )
    if has_labels(graph):
        return from_matrix(graph, [str(name) for name in graph.index])
    if hasattr(graph, "columns"):
        raise InputError(
            "a DataFrame must be an adjacency matrix, with the same labels on its rows and "
            "columns; give an edge list as networkx.from_pandas_edgelist(frame)"
        )
    matrix = as_matrix(graph)
    return from_matrix(matrix, numbered(matrix.shape[0], first=0))
