"""The figures of the consistency study."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

import clsverify as cv

from ..deviation import annotate, plot_band, plot_line
from .checks import bracketed_series, fitted_series
from .shortfalls import gives_positions
from .simulation import DRAWN_NODES, standard_space

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

GRID = ("n", "manifold", "temperature")
GREY = "0.45"
LINE_COLORS = ("k", "C3", "C4", "C5", "tab:purple", "tab:brown", "tab:olive", "tab:red", "navy")
"""For estimators. The first three of the style's colours stand for Γ_n, its bound and d/n."""
LINE_MARKERS = "oDPX<>*h"


def _each_graph_once(rows: pd.DataFrame) -> pd.DataFrame:
    """Estimators share their graphs, so their rows repeat whatever depends on the graph alone."""
    once = rows.drop_duplicates("replicate_seed")
    return once.assign(estimator="", version="")


def _styled_lines(rows: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """Adds each line's ``label`` and ``style``, which then agree in all panels. The MLE's is 0."""
    swept = [key for key in keys if rows[key].nunique(dropna=False) > 1]
    label = pd.Series("", rows.index)
    for key in swept:
        values = rows[key].map(lambda value: value if isinstance(value, str) else f"{value:g}")
        label += (" " if key == "estimator" else f" {key}=") + values.astype(str)
    order = [rows["estimator"] != "mle", *(rows[key] for key in swept)]
    style = rows.groupby(order, dropna=False).ngroup()
    return rows.assign(label=label.str.strip().str.replace("$", r"\$"), style=style)


def _plot_lines(ax: "Axes", cell: pd.DataFrame, y: str, lone: str) -> list[pd.DataFrame]:
    """A line for each of `_styled_lines`; ``lone`` is the label if there is only one."""
    tables = []
    for style, line in cell.groupby("style"):
        table = cv.plot_means(
            ax,
            line,
            y,
            label=line["label"].iloc[0] or lone,
            log=False,
            color=LINE_COLORS[style % len(LINE_COLORS)],
            marker=LINE_MARKERS[style % len(LINE_MARKERS)],
        )
        keys = line.iloc[0].filter(["estimator", "mean_degree"]).dropna()
        tables.append(table.assign(series=y, **keys))
    return tables


def _plot_bound(ax: "Axes", rows: pd.DataFrame, factor: int, name: str) -> pd.DataFrame:
    """The paper's bound, with open markers where the trivial bound is smaller."""
    table = plot_line(ax, rows, factor * rows["gamma_bound"], name, color="C1", marker="")
    table["vacuous"] = table["mean"] >= factor * cv.mean_table(rows, "gamma_trivial")["mean"]
    for vacuous, part in table.groupby("vacuous"):
        label = f"{name} ({'vacuous' if vacuous else 'informative'})"
        face = "white" if vacuous else "C1"
        ax.plot(part["n"], part["mean"], "s", color="C1", markerfacecolor=face, label=label)
    return table


def _finish(ax: "Axes", cell: pd.DataFrame, tables: list[pd.DataFrame], y: str) -> pd.DataFrame:
    place = ax.get_subplotspec()
    assert place is not None
    ax.set(xlabel="$n$" if place.is_last_row() else "", ylabel=y if place.is_first_col() else "")
    return pd.concat(tables).assign(**cell.iloc[0][["manifold", "temperature"]])


def _share_axes(figure: "Figure", rows: pd.DataFrame) -> None:
    for ax in figure.axes:
        cv.log_axes(ax, rows["n"])
    # Room for the slopes, under the lowest line.
    for ax, (low, high) in [(ax, ax.get_ylim()) for ax in figure.axes]:
        ax.set_ylim(low * (low / high) ** 0.12, high)
    cv.legend_below(figure, columns=3)


def draw_gamma(figure: "Figure", rows: pd.DataFrame) -> pd.DataFrame:
    rows = _each_graph_once(rows)
    tables = []
    for ax, cell in cv.facets(figure, rows, "manifold", "temperature", sharex=True, sharey="row"):
        drawn = [
            plot_band(ax, cell, label=r"$\Gamma_n$, bracketed"),
            plot_line(
                ax,
                cell,
                "gamma_trivial",
                "gamma_trivial",
                color=GREY,
                ls=":",
                label="trivial bound",
            ),
            _plot_bound(ax, cell, 1, "Theorem 4"),
        ]
        if lower := cv.slope_text(cell, "gamma_lower"):
            annotate(ax, f"slopes {lower} and {cv.slope_text(cell, 'gamma_upper')}")
        tables.append(_finish(ax, cell, drawn, r"$\Gamma_n$ (nats per dyad)"))
    _share_axes(figure, rows)
    return pd.concat(tables)


def draw_kl(figure: "Figure", rows: pd.DataFrame) -> pd.DataFrame:
    rows = _styled_lines(rows, ["estimator"])
    tables = []
    for ax, cell in cv.facets(figure, rows, "manifold", "temperature", sharex=True, sharey="row"):
        graphs = _each_graph_once(cell)
        drawn = [
            *_plot_lines(ax, cell, "kl_gap", "$D$ of the fit"),
            plot_line(ax, graphs, "dim / n", "dim / n", color="C2", ls="--", label="$d/n$"),
            plot_line(ax, graphs, "kl_null", "kl_null", color=GREY, ls="-.", label="best constant"),
        ]
        if graphs["gamma_lower"].notna().any():
            ends = ("gamma_lower", "gamma_upper")
            doubled = graphs.assign(**{end: 2 * graphs[end] for end in ends})
            band = plot_band(ax, doubled, label=r"$2\Gamma_n$, bracketed")
            drawn.append(band.assign(series="2 * " + band["series"]))
            drawn.append(_plot_bound(ax, graphs, 2, "Corollary 5"))
        first = cell[cell["style"] == cell["style"].min()]
        if slope := cv.slope_text(first, "kl_gap"):
            annotate(ax, f"{first['label'].iloc[0]} slope {slope}".strip())
        tables.append(_finish(ax, cell, drawn, "$D$ (nats per dyad)"))
    _share_axes(figure, rows)
    return pd.concat(tables)


def _sparse_fits(rows: pd.DataFrame) -> pd.Series:
    sparse = rows.reindex(columns=["mean_degree"])["mean_degree"].notna()
    return sparse & (rows["role"] == "check") & (rows["estimator"] != "none")


def draw_kl_per_edge(figure: "Figure", rows: pd.DataFrame) -> pd.DataFrame:
    rows = _styled_lines(rows, ["mean_degree", "estimator"])
    tables = []
    for ax, cell in cv.facets(figure, rows, "manifold", "temperature", sharex=True, sharey="row"):
        drawn = _plot_lines(ax, cell, "kl_per_edge", "$D$ of the fit")
        for degree, graphs in _each_graph_once(cell).groupby("mean_degree"):
            wilks = graphs["dim"] / graphs.groupby("n")["mean_degree_observed"].transform("mean")
            line = plot_line(ax, graphs, wilks, "dim / k", color="C2", ls="--", label="$d/k$")
            drawn.append(line.assign(mean_degree=degree))
        tables.append(_finish(ax, cell, drawn, "$D$ (nats per edge)"))
    _share_axes(figure, rows)
    return pd.concat(tables)


def draw_gain(figure: "Figure", rows: pd.DataFrame) -> pd.DataFrame:
    rows = _styled_lines(rows, ["mean_degree", "estimator"])
    tables = []
    for ax, cell in cv.facets(figure, rows, "manifold", "temperature", sharex=True, sharey="row"):
        drawn = _plot_lines(ax, cell, "gain", "mean gain")
        ax.axhline(0, color=GREY, ls=":", label="the truth")
        if len(below := cell[cell["gain"] < 0]):
            ax.plot(below["n"], below["gain"], "x", color="C1", label="a fit below the truth")
            points = below[["n", "estimator", "mean_degree", "replicate", "gain"]]
            drawn.append(points.assign(series="below the truth"))
        cv.log_axes(ax, rows["n"], y=False)
        tables.append(_finish(ax, cell, drawn, "gain (nats a node)"))
    cv.legend_below(figure, columns=3)
    return pd.concat(tables)


def _examples(rows: pd.DataFrame) -> pd.Series:
    """For each manifold the first replicate at the largest n and the temperature nearest 0.5."""
    fitted = rows[
        (rows["role"] == "check")
        & gives_positions(rows)
        & (rows["dim"] > 1)
        & rows["manifold"].isin(["euclidean", "hyperbolic", "sphere"])
    ]
    order = fitted.assign(
        remote=np.abs(np.log(cv.evaluate(fitted, "temperature") / 0.5)), small=-fitted["n"]
    )
    order = order.sort_values(["remote", "small", "replicate"])
    first = order.drop_duplicates(["manifold", *cv.varying_keys(fitted, GRID)])
    return pd.Series(rows.index.isin(first.index), rows.index)


def draw_positions(figure: "Figure", rows: pd.DataFrame) -> pd.DataFrame:
    axes = cv.panels(figure, 2, len(rows), aspect=0.95)
    tables = []
    for column, (_, row) in zip(axes.T, rows.iterrows(), strict=True):
        space = standard_space(row.to_dict())
        truth, fitted = row["arrays"]["positions"].astype(float)
        fitted = cv.align(space, fitted, truth)
        angle = np.arctan2(truth[:, 1], truth[:, 0])
        for ax, name, points in zip(column, ("true", "fitted"), (truth, fitted), strict=True):
            # Dark edges keep the pale end of the cyclic colours visible.
            ax.scatter(*points[:, :2].T, 9, angle, cmap="twilight", edgecolors="0.2", lw=0.2)
            ax.set(aspect="equal", xlabel="$x_1$", ylabel="$x_2$")
            ax.locator_params(nbins=4)
            table = pd.DataFrame(points[:, :2], columns=["x1", "x2"]).reset_index(names="node")
            tables.append(table.assign(manifold=row["manifold"], positions=name))
        column[1].sharex(column[0])
        column[1].sharey(column[0])
        reach = 1.05 * np.abs([truth, fitted]).max()
        column[0].set(xlim=(-reach, reach), ylim=(-reach, reach))
        name = row["manifold"].title()
        column[0].set_title(f"{name}, true ($n$ = {row['n']}, $T$ = {row['temperature']:g})", y=1)
        column[1].set_title(f"fitted ($D$ = {row['kl_gap']:.2g})", y=1)
    return pd.concat(tables)


FIGURES = [
    cv.Plot(
        "gamma",
        "The uniform deviation Γ_n against n. The band runs from the mean of the witnesses to the "
        "mean of the certificates; bars are 95% intervals, and so are the ± of the two ends' "
        "slopes. Theorem 4's bound is vacuous (open squares) where it exceeds the trivial bound "
        "v_n·mean|G − P|.",
        draw_gamma,
        (*GRID, "estimator", "version"),
        where=lambda rows: bracketed_series(rows) & (rows["role"] == "check"),
    ),
    cv.Plot(
        "kl_gap",
        "The divergence D of the fitted from the true edge probabilities against n, with 95% "
        "intervals. Corollary 5 puts it below 2Γ_n, and so below twice Theorem 4's bound. Wilks' "
        "heuristic predicts d/n. The best constant edge probability shows what is gained by "
        "fitting positions at all.",
        draw_kl,
        (*GRID, "estimator", "version"),
        where=lambda rows: fitted_series(rows) & (rows["role"] == "check"),
    ),
    cv.Plot(
        "kl_per_edge",
        "Sparse models: the divergence summed over the dyads and divided by the number of edges, "
        "with 95% intervals. Per dyad it would vanish for any estimator as the graphs thin out. "
        "Wilks' heuristic predicts d/k at mean degree k.",
        draw_kl_per_edge,
        (*GRID, "mean_degree", "estimator", "version"),
        where=_sparse_fits,
    ),
    cv.Plot(
        "gain",
        "Sparse models: the log-likelihood of the fit less that of the true positions, with 95% "
        "intervals. Wilks' heuristic predicts d/2. A cross marks each fit that is less likely "
        "than the truth, and so is not the maximum.",
        draw_gain,
        (*GRID, "mean_degree", "estimator", "version"),
        where=lambda rows: _sparse_fits(rows) & gives_positions(rows),
    ),
    cv.Plot(
        "positions",
        f"True positions of up to {DRAWN_NODES} nodes in the first replicate, and fitted ones "
        "after the isometry that best aligns them, coloured by true direction. These are the "
        "first two normal coordinates: distance from the centre is geodesic distance, and the "
        "sphere's rim is one point. A hyperbolic fit can match every edge probability closely "
        "and still stretch angles.",
        draw_positions,
        GRID,
        where=_examples,
        arrays=True,
    ),
]
