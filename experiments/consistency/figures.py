"""The figures of the consistency study."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

import clsverify as cv

from ..deviation import annotate, plot_band, plot_line
from .checks import bracketed_series, fitted_series
from .simulation import DRAWN_NODES, standard_space

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

GRID = ("n", "manifold", "temperature")
GREY = "0.45"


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
    tables = []
    for ax, cell in cv.facets(figure, rows, "manifold", "temperature", sharex=True, sharey="row"):
        fit = cv.plot_means(ax, cell, "kl_gap", label="$D$ of the fit", log=False, color="k")
        drawn = [
            fit.assign(series="kl_gap"),
            plot_line(ax, cell, "dim / n", "dim / n", color="C2", ls="--", label="$d/n$"),
            plot_line(ax, cell, "kl_null", "kl_null", color=GREY, ls="-.", label="best constant"),
        ]
        if cell["gamma_lower"].notna().any():
            doubled = cell.assign(**{e: 2 * cell[e] for e in ("gamma_lower", "gamma_upper")})
            band = plot_band(ax, doubled, label=r"$2\Gamma_n$, bracketed")
            drawn += [band.assign(series="2 * " + band["series"])]
            drawn += [_plot_bound(ax, cell, 2, "Corollary 5")]
        if slope := cv.slope_text(cell, "kl_gap"):
            annotate(ax, f"slope {slope}")
        tables.append(_finish(ax, cell, drawn, "$D$ (nats per dyad)"))
    _share_axes(figure, rows)
    return pd.concat(tables)


def _examples(rows: pd.DataFrame) -> pd.Series:
    """For each manifold the first replicate at the largest n and the temperature nearest 0.5."""
    fitted = rows[
        (rows["role"] == "check")
        & (rows["estimator"] != "none")
        & (rows["dim"] > 1)
        & rows["manifold"].isin(["euclidean", "hyperbolic", "sphere"])
    ]
    order = fitted.assign(remote=np.abs(np.log(fitted["temperature"] / 0.5)), small=-fitted["n"])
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
        GRID,
        where=lambda rows: bracketed_series(rows) & (rows["role"] == "check"),
    ),
    cv.Plot(
        "kl_gap",
        "The divergence D of the fitted from the true edge probabilities against n, with 95% "
        "intervals. Corollary 5 puts it below 2Γ_n, and so below twice Theorem 4's bound. Wilks' "
        "heuristic predicts d/n. The best constant edge probability shows what is gained by "
        "fitting positions at all.",
        draw_kl,
        GRID,
        where=lambda rows: fitted_series(rows) & (rows["role"] == "check"),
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
