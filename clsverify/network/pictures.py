"""The picture of a fit (plane, Poincaré disc or globe), and the figure of goodness of fit."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.colors import Normalize
from matplotlib.patches import Circle

from .._utils.errors import InputError
from ..report.plots import legend_below, panels
from .bootstrap import Bootstrap
from .graph import Network
from .labels import Labels
from .model import NetworkFit
from .projections import View, coordinates, usual_view

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_EDGES = 6000
MAX_NODES = 100_000
"""More edges or nodes than these only fill the picture with ink, so a sample is drawn."""
COLOURS = "viridis_r"
"""Dark is the most."""
_MAX_NAMED, _HUBS_NAMED = 120, 25
"""Every node of a small network is named, and those of the highest degrees in a larger one."""
_MAX_VECTOR_NODES = 2000


def plot_network(
    fit: NetworkFit, ax: "Axes | None" = None, *, values: np.ndarray | None = None
) -> "Axes":
    """Draw the embedding, with nodes sized by degree.

    Hyperbolic space is drawn as the Poincaré disc, the sphere as its two hemispheres, and a
    manifold of unknown curvature by its first two coordinates. Above two dimensions, the picture
    is the projection on the two principal axes. A two-mode network's second side has squares.

    Parameters
    ----------
    fit : NetworkFit
        The fit.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default, in a new figure.
    values : (n,) array, optional
        A number for each node, by which it is coloured. The largest is the darkest.

    Returns
    -------
    matplotlib.axes.Axes
        Its last collection holds the nodes, and can be given to ``colorbar``.
    """
    network = fit.network
    if values is not None and (values := np.asarray(values, float)).shape != (network.nodes,):
        raise InputError(f"values must hold one number for each of the {network.nodes} nodes")
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(layout="constrained").add_subplot()
    _draw(ax, network, usual_view(fit.space.manifold, fit.positions, shown_edges(network)), values)
    return ax


class EmbeddingFigure:
    """Draws the report's picture, and remembers where on it each node fell."""

    def __init__(self, fit: NetworkFit, radii: np.ndarray | None) -> None:
        self.fit, self.radii = fit, radii
        self.panels: list[tuple[Axes, np.ndarray]] = []

    def __call__(self, figure: "Figure") -> pd.DataFrame:
        network, manifold = self.fit.network, self.fit.space.manifold
        edges = shown_edges(network)
        views = [usual_view(manifold, self.fit.positions, edges)]
        if manifold.curvature == -1:
            # The disc crowds almost every node against its rim, so true radii are shown beside it.
            views.append(coordinates(manifold, self.fit.positions, edges))
        aspect = 1.1 if len(views) > 1 else 0.85 if len(views[0].circles) > 1 else 1.35
        axes = panels(figure, 1, len(views), aspect=aspect)[0]
        for ax, view in zip(axes, views, strict=True):
            dots = _draw(ax, network, view, self.radii, named=view is views[-1])
        if len(views) > 1:
            axes[1].set_xlabel(f"{axes[1].get_xlabel()} (normal coordinates)")
        if self.radii is not None:
            label = "90% radius of the node's position (q90)"
            figure.colorbar(dots, ax=axes, label=label, location="bottom", shrink=0.5, aspect=35)
        self.panels = [(ax, view.points) for ax, view in zip(axes, views, strict=True)]
        x, y = views[0].points.T
        return pd.DataFrame({"node": network.names, "x": x, "y": y})

    def places(self) -> np.ndarray:
        """(panels, n, 2): fractions of the drawn figure's width and height, from its lower left."""
        return np.stack(
            [(ax.transData - ax.figure.transFigure).transform(points) for ax, points in self.panels]
        )


def draw_goodness(figure: "Figure", boot: Bootstrap, nodes: int) -> pd.DataFrame:
    labels = {
        "degree": "share with this degree or more",
        "clustering": "share of nodes",
        "path length": "share of pairs",
    }
    for ax, (feature, label) in zip(panels(figure, 1, 3, 0.95)[0], labels.items(), strict=True):
        table = boot.envelopes[boot.envelopes["feature"] == feature]
        x = table["value"]
        ax.fill_between(x, table["low"], table["high"], alpha=0.3, lw=0, label="simulated, 95%")
        ax.plot(x, table["median"], label="simulated, median")
        ax.plot(x, table["observed"], "k.-" if len(x) < 30 else "k-", label="the network")
        ax.set(xlabel=feature, ylabel=label)
        ax.locator_params("x", integer=feature != "clustering", nbins=5)
        if feature == "degree":
            ax.set(yscale="log", ylim=(0.5 / nodes, 1.2))
    legend_below(figure, columns=3)
    return boot.envelopes


def shown_edges(network: Network) -> np.ndarray:
    """(m, 2): all the edges, or a random `MAX_EDGES` of them."""
    adjacency = network.adjacency
    rows = np.arange(network.nodes, dtype=np.int32).repeat(network.degrees)
    upper = np.flatnonzero(rows < adjacency.indices)
    if len(upper) > MAX_EDGES:
        upper = np.random.default_rng(0).choice(upper, MAX_EDGES, replace=False)
    return np.column_stack([rows[upper], adjacency.indices[upper]])


def _draw(
    ax: "Axes", network: Network, view: View, values: np.ndarray | None, *, named: bool = True
) -> PathCollection:
    n, degrees = network.nodes, network.degrees
    ax.set_aspect("equal", adjustable="datalim")
    for centre, title in view.circles.items():
        ax.add_patch(Circle((centre, 0), 1, fill=False, color="0.5", lw=0.6))
        ax.text(centre, -1.08, title, ha="center", va="top", fontsize="large")
        ax.update_datalim([(centre, -1.15)])
    if view.axis_names:
        ax.set(xlabel=view.axis_names[0], ylabel=view.axis_names[1])
    else:
        ax.set_axis_off()
    alpha = float(np.clip(8 / np.sqrt(len(view.lines) + 1), 0.08, 0.5))
    ax.add_collection(
        LineCollection(list(view.lines), colors="0.35", lw=0.4, alpha=alpha, zorder=1)
    )

    hubs = np.argsort(-degrees, kind="stable")[: n if n <= _MAX_NAMED else _HUBS_NAMED]
    shown = np.arange(n)
    if n > MAX_NODES:
        shown = np.union1d(hubs, np.random.default_rng(0).choice(n, MAX_NODES, replace=False))
    sizes = np.clip(1600 / n, 0.6, 20) * (0.4 + np.sqrt(degrees / degrees.mean()))
    style: dict[str, Any] = {"lw": 0, "zorder": 2, "rasterized": True}
    if n <= _MAX_VECTOR_NODES:
        style = {"lw": 0.25, "edgecolors": "0.25", "zorder": 2}
    sides = np.zeros(n, bool) if network.sides is None else network.sides
    for side, marker, colour in ((True, "s", "C1"), (False, "o", "C0")):
        if len(nodes := shown[sides[shown] == side]):
            colours: dict[str, Any] = {"c": colour}
            if values is not None:
                scale = Normalize(np.nanmin(values), np.nanmax(values))
                colours = {"c": values[nodes], "cmap": COLOURS, "norm": scale}
            x, y = view.points[nodes].T
            dots = ax.scatter(x, y, sizes[nodes], marker=marker, **style, **colours)
    ax.update_datalim([view.points.min(axis=0), view.points.max(axis=0)])
    ax.autoscale_view()
    if named:
        names = [network.names[node] for node in hubs]
        Labels(ax, names, view.points[hubs], sizes[hubs], crowded=n > _MAX_NAMED)
    return dots
