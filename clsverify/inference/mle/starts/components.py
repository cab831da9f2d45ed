"""Sizing the layouts of a graph's components, and packing them into the domain."""

import itertools

import numpy as np
from scipy import optimize, sparse, spatial
from scipy.sparse import csgraph

from ....geometry.positions import project, translated
from ....models.dyad_sampling import hazard_bound
from ....models.space import LatentSpace
from .paths import flat_layout, path_lengths

_SAMPLED_NODES = 1000
_SHAPED_FROM = 8
"""A component with fewer nodes starts as a random clump, which the first climb unfolds."""
_SMALL_PIVOTS = 10
_BATCHES, _TRIES = 8, 24


def largest_component(graph: sparse.csr_array) -> tuple[np.ndarray, sparse.csr_array]:
    """Each node's component, numbered by falling size, and the graph of the first."""
    count, labels = csgraph.connected_components(graph, connection="strong")
    labels = np.argsort(-np.bincount(labels), kind="stable").argsort()[labels]
    return labels, graph if count == 1 else graph[labels == 0][:, labels == 0]


def hop_length(
    layout: np.ndarray, mean_degree: float, space: LatentSpace, rng: np.random.Generator
) -> float:
    """The factor that gives a flat layout this expected degree. Local errors do not bias it."""
    chosen = layout[rng.permutation(len(layout))[:_SAMPLED_NODES]]
    neighbours = min(len(layout), int(8 * mean_degree) + 20)
    tree = spatial.KDTree(layout, balanced_tree=False)
    gaps = tree.query(chosen, np.arange(2, neighbours + 1))[0]
    hazard, reach = hazard_bound(space.link, 2 * space.manifold.radius), space.link.reach

    def excess(log_factor: float) -> float:
        return -np.expm1(-hazard(np.exp(log_factor) * gaps)).sum(axis=1).mean() - mean_degree

    # In a tree, whole branches fall on one point, and no factor would be large enough.
    low, high = np.log(0.2 * reach), np.log(2 * reach + 12 * space.link.temperature)
    if excess(low) * excess(high) > 0:
        return float(np.exp(high if excess(high) > 0 else low))
    return float(np.exp(optimize.brentq(excess, low, high, xtol=1e-3)))


def packed(
    graph: sparse.csr_array,
    labels: np.ndarray,
    largest: np.ndarray,
    hop: float,
    space: LatentSpace,
    rng: np.random.Generator,
) -> np.ndarray:
    """All nodes: the ``largest`` component's as given, and each other where there is most room."""
    manifold, reach = space.manifold, space.link.reach
    positions = np.zeros((len(labels), manifold.dim))
    positions[labels == 0] = project(manifold, largest)
    order, sizes = np.argsort(labels, kind="stable"), np.bincount(labels)
    ends, others = sizes.cumsum(), labels > 0
    positions[others] = rng.standard_normal(positions[others].shape) * reach / 4
    for label in np.flatnonzero(sizes[1:] >= _SHAPED_FROM) + 1:
        nodes = order[ends[label - 1] : ends[label]]
        lengths, pivots = path_lengths(graph[nodes][:, nodes], _SMALL_PIVOTS, rng)
        shape = flat_layout(lengths, pivots, manifold.dim)
        positions[nodes] = positions[nodes] / 2 + hop * (shape - shape.mean(axis=0))
    coordinates = manifold.chart().packing_coordinates
    # The components of one batch do not see each other. A few strays need no more than one.
    batches = min(_BATCHES, 1 + int(200 * others.mean()))
    cuts = np.unique(ends[ends.searchsorted(np.linspace(ends[0], ends[-1], batches + 1))])
    for start, stop in itertools.pairwise(cuts):
        nodes = order[start:stop]
        members, shapes = labels[nodes] - labels[nodes[0]], positions[nodes]
        tree = spatial.KDTree(coordinates(positions[order[:start]]), balanced_tree=False)
        least = np.full(members[-1] + 1, np.inf)
        for _ in range(_TRIES):
            turn = np.linalg.qr(rng.standard_normal((manifold.dim, manifold.dim)))[0]
            tried = translated(manifold, shapes @ turn, manifold.sample(len(least), rng)[members])
            inside = project(manifold, tried)
            gaps = tree.query(coordinates(inside), distance_upper_bound=2 * reach)[0]
            squeezed = np.linalg.norm(inside - tried, axis=1).clip(0, reach)
            crowding = np.bincount(members, np.maximum(2 * reach - gaps, 0) + squeezed)
            is_better, least = (crowding < least)[members], np.minimum(least, crowding)
            positions[nodes[is_better]] = inside[is_better]
    return positions
