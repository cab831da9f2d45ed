"""The picture of a fit (plane, Poincaré disc or globe), and the bootstrap's figures."""

import functools
import warnings
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.patches import Circle
from scipy import sparse

from ..geometry.hyperbolic import Hyperbolic
from ..geometry.manifold import unit_rows
from ..geometry.planar import to_poincare_disc
from ..geometry.sphere import Sphere
from ..report.plots import legend_below, panels, plain
from .bootstrap import Bootstrap
from .model import NetworkFit
from .pairs import unit_vectors

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_EDGES = 6000
_NAMED_UP_TO, _HUBS_NAMED = 70, 20
_STEPS = np.linspace(0, 1, 25)[:, None]
_HALF_GLOBE = np.array([1.05, 0])


def plot_network(
    fit: NetworkFit, ax: "Axes | None" = None, *, values: np.ndarray | None = None
) -> "Axes":
    """Draw the embedding on ``ax``, with nodes sized by degree and coloured by ``values``.

    Hyperbolic space is drawn as the Poincaré disc, and the sphere as its two hemispheres. Above
    two dimensions, the picture is the projection on the two principal axes.
    """
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(layout="constrained").add_subplot()
    points, lines = _layout(fit)
    _draw(ax, fit, points, lines, values)
    return ax


def draw_embedding(figure: "Figure", fit: NetworkFit, boot: Bootstrap | None) -> pd.DataFrame:
    labels = {
        "angle": "median angle from the aligned refits (degrees)",
        "median": "median distance from the aligned refits",
    }
    shade = next((key for key in labels if boot and key in boot.uncertainty), "")
    values = boot.uncertainty[shade].to_numpy() if boot and shade else None
    points, lines = _layout(fit)
    if isinstance(fit.space.manifold, Hyperbolic):
        # The disc crowds almost every node against its rim, so true radii are shown beside it.
        disc, native = panels(figure, 1, 2, aspect=1)[0]
        _draw(disc, fit, points, lines, values, named=0)
        flat = _principal(fit.positions)
        _draw(native, fit, flat, flat[_shown_edges(fit)], values, rim=False)
        disc.set_title("Poincaré disc")
        native.set_title("normal coordinates")
    else:
        globe = isinstance(fit.space.manifold, Sphere) and fit.space.manifold.dim > 1
        _draw(panels(figure, aspect=0.75 if globe else 1.2)[0, 0], fit, points, lines, values)
    if values is not None:
        dots = figure.axes[0].collections[-1]
        figure.colorbar(
            dots, ax=figure.axes, label=labels[shade], location="bottom", shrink=0.5, aspect=35
        )
    return pd.DataFrame({"node": fit.network.names, "x": points[:, 0], "y": points[:, 1]})


def draw_goodness(figure: "Figure", boot: Bootstrap) -> pd.DataFrame:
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
            ax.set(yscale="log", ylim=(0.5 / len(boot.uncertainty), 1.2))
    legend_below(figure, columns=3)
    return boot.envelopes


def _shown_edges(fit: NetworkFit) -> np.ndarray:
    edges = np.column_stack(sparse.triu(fit.network.adjacency, format="coo").coords)
    return np.random.default_rng(0).permutation(edges)[:MOST_EDGES]


def _principal(x: np.ndarray) -> np.ndarray:
    """Two coordinates. The axes pass through the origin, so that a ball stays a disc."""
    if x.shape[1] <= 2:
        return np.pad(x, ((0, 0), (0, 2 - x.shape[1])))
    return x @ np.linalg.eigh(x.T @ x)[1][:, :-3:-1]


def _layout(fit: NetworkFit) -> tuple[np.ndarray, np.ndarray]:
    """Where nodes are drawn, and points along each edge's geodesic."""
    manifold, edges = fit.space.manifold, _shown_edges(fit)
    if isinstance(manifold, Hyperbolic):
        points = to_poincare_disc(_principal(fit.positions))
        # Geodesics are straight in Klein's disc; these steps space them evenly in Poincaré's.
        klein = 2 * points / (1 + (points**2).sum(axis=1, keepdims=True))
        chords = _between(klein, edges, (1 - np.cos(np.pi * _STEPS)) / 2)
        depths = np.sqrt(np.maximum(0, 1 - (chords**2).sum(axis=-1, keepdims=True)))
        return points, chords / (1 + depths)
    if isinstance(manifold, Sphere):
        unit = unit_vectors(manifold, fit.positions)
        if manifold.dim == 1:
            return unit, unit[edges]
        # The near side faces the nodes' mean.
        pole = np.linalg.svd(unit.mean(axis=0)[None])[2]
        height = unit @ pole[0] * np.copysign(1, unit.mean(axis=0) @ pole[0])
        unit = unit_rows(np.column_stack([_principal(unit @ pole[1:].T), height]))
        arcs = unit_rows(_between(unit, edges, _STEPS))
        lines = _hemispheres(arcs)
        lines[:, 1:][np.diff(arcs[..., 2] < 0, axis=1)] = np.nan
        return _hemispheres(unit), lines
    points = _principal(fit.positions)
    return points, points[edges]


def _between(points: np.ndarray, edges: np.ndarray, steps: np.ndarray) -> np.ndarray:
    return points[edges[:, :1]] * (1 - steps) + points[edges[:, 1:]] * steps


def _hemispheres(unit: np.ndarray) -> np.ndarray:
    """Lambert's equal-area projection of the near side, and beside it the far side's."""
    side = np.where(unit[..., 2:] < 0, -1, 1)
    flat = unit[..., :2] / np.sqrt(1 + np.abs(unit[..., 2:]))
    flat[..., :1] *= side
    return flat - side * _HALF_GLOBE


def _draw(
    ax: "Axes",
    fit: NetworkFit,
    points: np.ndarray,
    lines: np.ndarray,
    values: np.ndarray | None,
    rim: bool = True,
    named: int | None = None,
) -> None:
    manifold, n, degrees = fit.space.manifold, fit.network.nodes, fit.network.degrees
    ax.set_aspect("equal")
    outline = functools.partial(Circle, fill=False, color="0.5", lw=0.6)
    if isinstance(manifold, Sphere) and manifold.dim > 1:
        for side, title in ((-1, "near side"), (1, "far side")):
            ax.add_patch(outline((side * _HALF_GLOBE[0], 0), 1))
            ax.text(side * _HALF_GLOBE[0], 1.03, title, ha="center", va="bottom")
        ax.set_axis_off()
    elif rim and isinstance(manifold, Hyperbolic | Sphere):
        ax.add_patch(outline((0, 0), 1))
        ax.set_axis_off()
    else:
        ax.set(xlabel="$x_1$", ylabel="$x_2$")
    alpha = float(np.clip(8 / np.sqrt(len(lines) + 1), 0.08, 0.5))
    ax.add_collection(LineCollection(list(lines), colors="0.35", lw=0.4, alpha=alpha, zorder=1))
    sizes = np.clip(1200 / n, 0.6, 16) * (0.4 + np.sqrt(degrees / degrees.mean()))
    shades = {"color": "C0"} if values is None else {"c": values, "cmap": "viridis"}
    ax.scatter(points[:, 0], points[:, 1], sizes, lw=0, zorder=2, rasterized=n > 2000, **shades)
    count = (n if n <= _NAMED_UP_TO else _HUBS_NAMED) if named is None else named
    _name_nodes(ax, fit, points, np.argsort(-degrees, kind="stable")[:count])


def _name_nodes(ax: "Axes", fit: NetworkFit, points: np.ndarray, order: np.ndarray) -> None:
    """Names the nodes in order, but for those whose names would overlap an earlier one."""
    ax.autoscale_view()
    ax.apply_aspect()
    taken: list = []
    for node in order:
        name = " ".join(fit.network.names[node].split())
        text = ax.annotate(
            plain(name if len(name) <= 24 else f"{name[:23]}…"),
            points[node],
            (0, 2.5),
            textcoords="offset points",
            ha="center",
            fontsize=5.5,
            in_layout=False,
        )
        # A name in a script that the font lacks is left out, rather than drawn as boxes.
        with warnings.catch_warnings(record=True, action="always") as lacking:
            box = text.get_window_extent()
        if lacking or box.count_overlaps(taken):
            text.remove()
        else:
            taken.append(box)
