"""The order of a sparse graph's nodes round the hyperbolic disc, by a multilevel method.

In the hyperbolic plane an edge between nodes of degrees k and k′ is likely up to an angle in
proportion to k·k′, and its log-probability falls with the logarithm of any more. Finding the angles
is thus a minimum logarithmic arrangement, and the method is that of Safro and Temkin (2011):
contract the graph level by level, order the coarsest one, and refine the order on the way back.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from ....models.graphs import orient_by_degree
from ..options import RingOptions
from .arcs import Edges, centres, rearranged, wrapped


class _Level(NamedTuple):
    widths: np.ndarray
    """The number of nodes in each cluster."""
    edges: Edges
    parents: np.ndarray
    """Each cluster's cluster on the next level, or −1 if it has no edges left."""


def ring_order(
    graph: sparse.csr_array, options: RingOptions, rng: np.random.Generator
) -> np.ndarray:
    """Each node's angle. The angles are evenly spaced."""
    n, degrees = graph.shape[0], np.diff(graph.indptr) + 0.5
    first, second, shared = edges_with_triangles(graph)
    scale = options.scale * degrees[first] * degrees[second] / (2 * degrees.mean())
    edges, widths = Edges(first, second, scale, np.ones(len(first))), np.ones(n)
    # An edge in no triangle may be a long one, so it says less about who belongs together.
    affinities = edges._replace(multiplicity=(shared + options.lone_edge) / degrees[first])
    levels = []
    while len(widths) > 3 and len(edges.first):
        parents = _contracted(affinities, widths, options, rng)
        levels.append(_Level(widths, edges, parents))
        widths = np.bincount(parents[parents >= 0], widths[parents >= 0])
        edges, affinities = (_merged(each, parents, widths) for each in (edges, affinities))
    places = centres(np.arange(len(widths)), widths)
    for level in reversed(levels):
        places = _refined(_expanded(places, widths, level, rng), level, options, rng)
        widths = level.widths
    return 2 * np.pi * places / n


def edges_with_triangles(graph: sparse.csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each edge's end of lower degree, its other end, and the triangles that hold it."""
    upward = orient_by_degree(graph.astype(bool))
    first, second = upward.nonzero()
    numbers = sparse.csr_array(
        (np.arange(1, len(first) + 1), upward.indices, upward.indptr), graph.shape
    )
    triangles = np.zeros(len(first))
    onward = np.diff(upward.indptr)[second]
    for batch in np.array_split(np.arange(len(first)), onward.sum() // 2**20 + 1):
        # Every path of two upward edges, and the edge that closes it, if any.
        lower = np.repeat(batch, onward[batch])
        upper = np.arange(len(lower)) + np.repeat(
            upward.indptr[second[batch] + 1] - onward[batch].cumsum(), onward[batch]
        )
        if len(lower):
            closing = numbers[first[lower], second[upper]] - 1
            np.add.at(triangles, np.stack([lower, upper, closing])[:, closing >= 0].ravel(), 1.0)
    return first.astype(int), second.astype(int), triangles


def _contracted(
    affinities: Edges, widths: np.ndarray, options: RingOptions, rng: np.random.Generator
) -> np.ndarray:
    """Join the clusters with the strongest ties to their closest neighbours, as Borůvka would."""
    first, second, scale, count = affinities
    size = len(widths)
    ties = (
        count / (scale + widths[first] + widths[second]) / np.sqrt(widths[first] * widths[second])
    )
    ties = sparse.csr_array((ties * rng.uniform(0.9, 1, len(ties)), (first, second)), (size, size))
    ties = (ties + ties.T).tocoo()
    strongest = np.zeros(size)
    np.maximum.at(strongest, ties.row, ties.data)
    linked = strongest > 0
    chosen = ties.data >= np.maximum(
        strongest[ties.row], np.quantile(strongest[linked], options.unjoined_share)
    )
    joins = sparse.csr_array((ties.data[chosen], (ties.row[chosen], ties.col[chosen])), ties.shape)
    labels = csgraph.connected_components(joins, directed=False)[1]
    parents = np.full(size, -1)
    parents[linked] = np.unique(labels[linked], return_inverse=True)[1]
    return parents


def _merged(edges: Edges, parents: np.ndarray, widths: np.ndarray) -> Edges:
    """The edges between clusters. Parallel ones are merged if their scales are within twofold."""
    first, second = parents[edges.first], parents[edges.second]
    between = first != second
    first, second = np.minimum(first, second)[between], np.maximum(first, second)[between]
    scale = np.maximum(edges.scale[between], (widths[first] + widths[second]) / 4)
    octave, octaves = np.rint(np.log2(scale)).astype(int).clip(0), 64
    merged = sparse.csr_array(
        (edges.multiplicity[between], (first, second * octaves + octave)),
        (len(widths), len(widths) * octaves),
    ).tocoo()
    second, octave = np.divmod(merged.col.astype(int), octaves)
    return Edges(merged.row.astype(int), second, 2.0**octave, merged.data)


def _expanded(
    places: np.ndarray, widths: np.ndarray, level: _Level, rng: np.random.Generator
) -> np.ndarray:
    """Children in their parent's place, each on the side of its neighbours; strays anywhere."""
    circumference, (first, second, scale, count) = widths.sum(), level.edges
    size, parents = len(level.widths), level.parents
    places = np.where(parents >= 0, places[parents], circumference * rng.random(size))
    scale = np.hypot(scale, (widths[parents[first]] + widths[parents[second]]) / 2)
    drift = _drift(places, Edges(first, second, scale, count), circumference)
    return centres(np.lexsort([rng.random(size), drift, places]), level.widths)


def _drift(places: np.ndarray, edges: Edges, circumference: float) -> np.ndarray:
    """The step to the weighted mean of the neighbours: iteratively reweighted least squares."""
    first, second, scale, count = edges
    gaps, size = wrapped(places[second] - places[first], circumference), len(places)
    weights = count / (scale**2 + gaps**2)
    pull = np.bincount(first, weights * gaps, size) - np.bincount(second, weights * gaps, size)
    return pull / (np.bincount(first, weights, size) + np.bincount(second, weights, size) + 1e-300)


def _refined(
    places: np.ndarray, level: _Level, options: RingOptions, rng: np.random.Generator
) -> np.ndarray:
    widths, size = level.widths, len(level.widths)
    first, second, scale, count = level.edges
    circumference = widths.sum()
    # A node may lie anywhere in its cluster.
    scale = np.hypot(scale, options.cluster_spread * (widths[first] + widths[second]))
    edges = Edges(first, second, scale, count)

    def evenly(places: np.ndarray) -> np.ndarray:
        return centres(np.argsort(places % circumference), widths)

    is_uncontracted = size == circumference
    for _ in range(options.last_rounds if is_uncontracted else options.rounds):
        for _ in range(options.jumps):
            places = evenly(_jumped(places, edges, circumference, options, rng))
        for _ in range(options.drifts if size > options.drifting_from else 0):
            places = evenly(places + options.drift_step * _drift(places, edges, circumference))
        segments = size
        while segments >= 4:
            trials = min(options.trials, 4 * segments)
            places = rearranged(
                places,
                widths,
                edges,
                segments,
                trials,
                options.longest_arc,
                options.temperature,
                rng,
            )
            segments = int(segments / options.segment_ratio)
    return places


def _jumped(
    places: np.ndarray,
    edges: Edges,
    circumference: float,
    options: RingOptions,
    rng: np.random.Generator,
) -> np.ndarray:
    """Offer each cluster a place beside one of its neighbours, favouring those of short edges."""
    first, second, scale, count = edges
    size, offers = len(places), places.copy()
    priority, best = count / scale / rng.exponential(size=len(count)), np.zeros(size)
    for own in (first, second):
        np.maximum.at(best, own, priority)
    for own, other in ((first, second), (second, first)):
        chosen = priority == best[own]
        side = rng.choice([-0.5, 0.5], int(chosen.sum()))
        offers[own[chosen]] = places[other[chosen]] + side * scale[chosen]
    before = scale**2 + wrapped(places[first] - places[second], circumference) ** 2
    change = np.zeros(size)
    for own, other in ((first, second), (second, first)):
        after = scale**2 + wrapped(offers[own] - places[other], circumference) ** 2
        change += np.bincount(own, count * np.log(after / before), size)
    is_taken = (change < -options.least_jump_gain) & (rng.random(size) < options.jumping_share)
    return np.where(is_taken, offers, places)
