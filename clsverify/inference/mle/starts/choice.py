"""Which starts a graph gets, judged from the graph alone."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from ..objective import Variables
from ..search import Search
from .paths import layout_among_sites
from .sparse_layouts import sparse_layouts
from .spectral import spectral_layouts


def blind_starts(search: Search, link: np.ndarray) -> Iterator[Variables]:
    """Independent starts without end, the most promising kind first."""
    dyads, space, options, rng = search.dyads, search.space, search.options, search.rng

    def entered(layout: np.ndarray) -> Variables:
        return Variables(search.enter_apart(layout), link)

    def sparse_start() -> Variables:
        rivals = [entered(layout) for layout in sparse_layouts(dyads.skeleton, space, options, rng)]
        if len(rivals) == 1:
            return rivals[0]
        return max(rivals, key=lambda at: search.value(at, search.coarse_smoothing))

    # A layout that filled a domain far larger than the graph needs would have no edge in reach.
    reach = space.link.reach + 2 * space.link.temperature
    room = space.manifold.chart().room(reach, max(dyads.density, 1 / dyads.n))
    spectral = spectral_layouts(dyads, dataclasses.replace(space.manifold, radius=room), rng)
    while True:
        if not search.is_sparse:
            yield entered(next(spectral))
            if space.manifold.curvature is None:
                yield entered(_from_neighbourhoods(search))
        # A small graph gets both kinds in turn only if it is very sparse: these cost far more.
        is_very_sparse = options.is_sparse(dyads.n, options.small_sparse_factor * dyads.density)
        if search.is_sparse or is_very_sparse:
            yield sparse_start()


def _from_neighbourhoods(search: Search) -> np.ndarray:
    """A layout in which nodes are the further apart, the more their neighbours differ.

    Eigenvectors say nothing of how a layout should wind round a manifold such as a torus.
    """
    dyads = search.dyads
    pivots = search.rng.permutation(dyads.n)[: search.options.pivots]
    shared = dyads.times_edges(dyads.graph[pivots].toarray().T).T
    differences = dyads.degrees[pivots, None] + dyads.degrees - 2 * shared + 1e-6
    # Two searches are enough here, since a dense graph gets many starts.
    return layout_among_sites(differences, pivots, search.space.manifold, 2, search.rng)
