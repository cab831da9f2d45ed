"""The starts of a sparse graph, whose small eigenvalues are too crowded for the spectral layout."""

import numpy as np
from scipy import sparse
from scipy.sparse import linalg

from ....geometry.manifold import random_directions, unit_rows
from ....models.space import LatentSpace
from ..options import SearchOptions
from .components import hop_length, largest_component, packed
from .paths import flat_layout, layout_among_sites, path_lengths, round_layout
from .ring import edges_with_triangles, ring_order

_NEARLY_FLAT = 2.0
"""With a shorter reach, a hyperbolic graph may have no hubs to shorten its paths."""


def sparse_layouts(
    graph: sparse.csr_array, space: LatentSpace, options: SearchOptions, rng: np.random.Generator
) -> list[np.ndarray]:
    """A few rival layouts, of which the likelihood is to choose one. Each call gives new ones."""
    if not graph.nnz:
        return [space.manifold.sample(graph.shape[0], rng)]
    if space.manifold.curvature != -1:
        return _from_path_lengths(graph, space, options, rng)
    radii = _hyperbolic_radii(np.diff(graph.indptr), space)
    layouts = [radii[:, None] * each for each in _directions(graph, space, options, rng)]
    if space.link.reach < _NEARLY_FLAT:
        layouts += _from_path_lengths(graph, space, options, rng)
    return layouts


def _from_path_lengths(
    graph: sparse.csr_array, space: LatentSpace, options: SearchOptions, rng: np.random.Generator
) -> list[np.ndarray]:
    manifold, (labels, largest) = space.manifold, largest_component(graph)
    lengths, pivots = path_lengths(largest, options.pivots, rng)
    flat = flat_layout(lengths, pivots, manifold.dim)
    # Nodes with the same path lengths would otherwise coincide.
    flat += options.hop_jitter * rng.standard_normal(flat.shape)
    hop = hop_length(flat, largest.nnz / len(flat), space, rng)
    flat -= np.quantile(flat, [0.01, 0.99], axis=0).mean(axis=0)
    room = manifold.extent / np.quantile(np.linalg.norm(flat, axis=1), options.share_inside)
    layouts = [min(hop, room) * flat]
    if manifold.curvature == 1:
        unit = round_layout(lengths, pivots, manifold.dim)
        layouts.append(manifold.arrange(unit, np.diff(largest.indptr)))
    elif manifold.curvature is None:
        layouts[0] += manifold.sample(len(flat), rng).mean(axis=0)
        layouts.append(layout_among_sites(lengths, pivots, manifold, options.site_restarts, rng))
    return [packed(graph, labels, layout, hop, space, rng) for layout in layouts]


def _hyperbolic_radii(degrees: np.ndarray, space: LatentSpace) -> np.ndarray:
    """Degrees fall exponentially with the radius, and nodes within half the threshold all meet."""
    manifold, link, degrees = space.manifold, space.link, degrees + 0.5
    rate = min(manifold.dim - 1, 1 / link.temperature) / 2
    hub = np.sqrt(2 * degrees.sum() / (np.pi * np.sinc(min(link.temperature, 0.9))))
    radii = link.threshold / 2 + np.log(hub / degrees) / rate
    return radii.clip(0.05 * manifold.radius, manifold.radius)


def _directions(
    graph: sparse.csr_array, space: LatentSpace, options: SearchOptions, rng: np.random.Generator
) -> list[np.ndarray]:
    dim = space.manifold.dim
    if dim == 2:
        angles = ring_order(graph, options.ring, rng)
        return [np.column_stack([np.cos(angles), np.sin(angles)])]
    labels, largest = largest_component(graph)
    degrees = np.diff(largest.indptr)
    first, second, triangles = edges_with_triangles(largest)
    # The angle that an edge spans grows with its ends' degrees, and is larger in no triangle.
    spans = (degrees[first] * degrees[second].astype(float)) ** (1 / (dim - 1))
    spans /= np.sqrt((triangles + options.ring.lone_edge) / degrees[first])

    half = sparse.csr_array((spans, (first, second)), largest.shape)
    lengths, pivots = path_lengths(half + half.T, options.pivots, rng, weighted=True)
    rivals = [round_layout(lengths, pivots, dim - 1)]
    if len(degrees) > 10 * dim:
        # Under a hot link, long edges make path lengths useless, but widen the spectral gap.
        rivals.append(_eigenmap(largest.astype(float), dim, rng))
    strays = random_directions(labels.max() + 1, dim, rng)[labels]
    layouts = [strays.copy() for _ in rivals]
    for layout, rival in zip(layouts, rivals, strict=True):
        layout[labels == 0] = rival
    return layouts


def _eigenmap(weights: sparse.csr_array, dim: int, rng: np.random.Generator) -> np.ndarray:
    """Directions from Belkin and Niyogi's Laplacian eigenmap."""
    totals = weights.sum(axis=1)
    # Without it, the leading eigenvectors would each pick out one loosely attached clump.
    root = sparse.diags_array((totals + 0.1 * totals.mean()) ** -0.5)
    walk, start = root @ weights @ root, rng.standard_normal(len(totals))
    vectors = linalg.eigsh(walk, dim + 1, which="LA", v0=start, tol=1e-3)[1]
    return unit_rows(vectors[:, :dim])
