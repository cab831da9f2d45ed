"""Drawing positions and graphs from a latent space."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array
from numpy.typing import ArrayLike
from scipy import special

from .._jax.fusion import native
from .._jax.precision import float64
from .._jax.tiles import SIDE, Tile, symmetric_matrix, tiles
from .._utils.arguments import check_count
from .._utils.errors import InputError
from ..geometry.cells import CellTree
from ..geometry.manifold import Manifold
from ..geometry.positions import as_positions
from .dyad_sampling import hazard_bound
from .graphs import graph_from_edges
from .links import Link
from .matrices import MAX_NODES, MAX_SPARSE_NODES, dyad_count
from .pairs import logits_between, rough_edge_count
from .space import LatentSpace

MAX_EDGES = 200_000_000
"""Of a sparse simulation, which needs about 40 bytes for each."""
_MARKS_PER_CELL_PAIR = 3.0
"""Fewer would waste fewer candidate edges, but lengthen the walk over the tree."""


class Sample(NamedTuple):
    """A graph with its true positions.

    Attributes
    ----------
    positions : ndarray
        (n, dim) normal coordinates.
    adjacency : ndarray or scipy.sparse.csr_array
        (n, n) booleans.
    """

    positions: np.ndarray
    adjacency: Any


def sample_positions(space: LatentSpace, *, n: int, seed: int = 0) -> np.ndarray:
    """The positions that `simulate` draws with this seed.

    Parameters
    ----------
    space : LatentSpace
    n : int
        The number of nodes.
    seed : int

    Returns
    -------
    ndarray
        (n, dim) normal coordinates, drawn from ``space.density``.
    """
    check_count("n", n, 2, MAX_SPARSE_NODES)
    check_count("seed", seed, 0)
    drawn = space.density(space.manifold, n, np.random.default_rng([seed, 0]))
    return as_positions(space.manifold, drawn, n)


def simulate(
    space: LatentSpace,
    *,
    n: int,
    seed: int = 0,
    positions: ArrayLike | None = None,
    sparse: bool = False,
) -> Sample:
    """Draw a graph whose edges are independent given its positions.

    Parameters
    ----------
    space : LatentSpace
    n : int
        The number of nodes: at most 65,536, or 2 million if ``sparse``.
    seed : int
    positions : (n, dim) array, optional
        The true positions. By default they are drawn from ``space.density``.
    sparse : bool
        Return a CSR adjacency matrix, with no n×n array on the way. On the bundled manifolds this
        takes time in proportion to the edges. The law and the positions are the same, but a seed
        gives other edges.

    Returns
    -------
    Sample

    Examples
    --------
    >>> import clsverify as cv
    >>> space = cv.LatentSpace.standard("sphere", n=2000, mean_degree=10)
    >>> round(cv.simulate(space, n=2000, sparse=True).adjacency.nnz / 2000)
    10
    """
    by_cells = sparse and space.manifold.chart().has_boxes
    name = "n" if by_cells else "unless sparse=True on a bundled manifold, n"
    check_count(name, n, 2, MAX_SPARSE_NODES if by_cells else MAX_NODES)
    check_count("seed", seed, 0)
    if positions is None:
        positions = sample_positions(space, n=n, seed=seed)
    x = as_positions(space.manifold, positions, n)
    # NumPy's generator, since its numbers do not depend on the device or on JAX's version.
    rng = np.random.default_rng([seed, 1])

    def edges(tile: Tile) -> Array:
        return _edges(space.manifold, space.link, *tile.ends(x), rng.random((SIDE, SIDE)))

    if not sparse:
        return Sample(x, symmetric_matrix(n, edges, bool))
    _check_edge_count(space, x)
    found = _edges_by_cells(space, x, rng) if by_cells else _edges_by_tiles(n, edges)
    return Sample(x, graph_from_edges(found, n))


def _check_edge_count(space: LatentSpace, x: np.ndarray) -> None:
    if dyad_count(len(x)) <= MAX_EDGES:
        return
    if (expected := rough_edge_count(space.manifold, space.link, x)) > MAX_EDGES:
        raise InputError(
            f"this graph would have about {expected:.2g} edges, and the limit is {MAX_EDGES:,}: "
            "give the space a mean_degree"
        )


@float64
def _edges_by_tiles(n: int, edges: Callable[[Tile], Array]) -> np.ndarray:
    return np.vstack(
        [
            np.argwhere(tile.dyads() & np.asarray(edges(tile)))
            + np.array([tile.rows.start, tile.columns.start])
            for tile in tiles(n)
        ]
    )


def _edges_by_cells(space: LatentSpace, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Exact, by thinning: a dyad is an edge if it gets a mark, at the Poisson rate −ln(1 − P).

    Two far cells get marks at a bound on that rate, and each mark is kept with the ratio of the
    rate to its bound. Close nodes are met one pair at a time, and drawn directly.
    """
    tree = CellTree(space.manifold, x, leaf=1)
    bound, x = hazard_bound(space.link, 2 * space.manifold.radius), x[tree.order]
    found = []
    for size, first, second, rates in tree.pairs(bound, _MARKS_PER_CELL_PAIR):
        if size > 1:
            marks = np.repeat(np.arange(len(rates)), rng.poisson(rates * size**2))
            first = size * first[marks] + rng.integers(size, size=len(marks))
            second = size * second[marks] + rng.integers(size, size=len(marks))
            rates = rates[marks]
        dyads = (first < second) & (second < tree.n)
        first, second, rates = first[dyads], second[dyads], rates[dyads]
        logits = logits_between(space.manifold, space.link, x[first], x[second])
        chances = np.logaddexp(0, logits) / rates if size > 1 else special.expit(logits)
        kept = rng.random(len(chances)) < chances
        found.append(tree.order[np.column_stack([first[kept], second[kept]])].astype(np.int32))
    return np.vstack(found)


@native
def _edges(manifold: Manifold, link: Link, x: Array, y: Array, uniforms: Array) -> Array:
    return uniforms < jax.nn.sigmoid(link.logit(manifold.distance(x, y)))
