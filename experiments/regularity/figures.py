"""The temperature study, and Γ_n against the domain and along single paths."""

import itertools
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import clsverify as cv

from ..deviation import plot_band
from ..hypotheses import gamma_slope
from .checks import BOUNDED, DOMAIN, SCHEDULE, SERIES

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

GREY = "0.45"
SCHEDULE_KEYS = ("n", "temperature", "temperature_exponent", "anchor", "estimator", "role")
SLOPES: dict[str, dict[str, Any]] = {
    "gamma_lower": {"label": r"$\Gamma_n$, lower end", "color": "C0", "marker": "^"},
    "gamma_upper": {"label": r"$\Gamma_n$, upper end", "color": "C5", "marker": "v"},
    "gamma_trivial": {"label": "trivial bound", "color": GREY, "ls": ":"},
    "kl_gap": {"label": "$D$ of the fit", "color": "k", "marker": "o"},
}


def _slopes(rows: pd.DataFrame, exponent: str) -> pd.DataFrame:
    lines = []
    for y, (value, series) in itertools.product(SLOPES, list(rows.groupby(exponent))):
        slope = cv.estimate_slope(series, y)
        lines.append((y, value, slope.value, slope.error, *slope.interval()))
    return pd.DataFrame(lines, columns=["y", exponent, "slope", "se", "low", "high"]).dropna()


def _plot_slopes(ax: "Axes", rows: pd.DataFrame, exponent: str, regular: str) -> pd.DataFrame:
    table = _slopes(rows, exponent)
    for y, part in table.groupby("y", sort=False):
        margins = part["high"] - part["slope"]
        ax.errorbar(part[exponent], part["slope"], margins, elinewidth=0.7, **SLOPES[y])
    # The prediction has a corner at 1, which the grid may miss.
    values = np.union1d(rows[exponent], np.clip(1, rows[exponent].min(), rows[exponent].max()))
    models = pd.DataFrame([rows.iloc[0]] * len(values), index=values).assign(**{exponent: values})
    predicted = gamma_slope(models).dropna()
    if len(predicted):
        ax.plot(predicted, color="C1", ls="--", label=r"$\Gamma_n$ as $n \to \infty$, predicted")
    ax.axhline(0, color="k", linewidth=0.5)
    left = min(rows[exponent].min(), 0) - 0.08
    ax.axvspan(left, 0.5, color="C2", alpha=0.13, linewidth=0, label=regular)
    ax.set_xlim(left=left)
    return table.assign(manifold=rows["manifold"].iloc[0], predicted=table[exponent].map(predicted))


def draw_temperature(figure: "Figure", rows: pd.DataFrame) -> pd.DataFrame:
    tables = []
    regular = r"regular: $v_n = o(\sqrt{n})$"
    for ax, cell in cv.facets(figure, rows, "manifold", aspect=1.3, sharey=True):
        tables.append(_plot_slopes(ax, cell, "temperature_exponent", regular))
        ax.set_xlabel(r"$\alpha$ in $T_n \propto n^{-\alpha}$")
        right = max(cell["temperature_exponent"].max(), 1) + 0.08
        ax.set_xlim(right=right)
        arrow = {"arrowstyle": "<-", "color": GREY, "linewidth": 0.7, "shrinkA": 0, "shrinkB": 0}
        frame = ax.get_xaxis_transform()
        ax.annotate("", (0.5, 0.92), (right, 0.92), frame, frame, arrow)
        ax.text(0.54, 0.94, "printed condition", transform=frame, color=GREY, fontsize="small")
    figure.axes[0].set_ylabel("log-log slope in $n$")
    low, high = figure.axes[0].get_ylim()
    figure.axes[0].set_ylim(low, high + 0.12 * (high - low))
    cv.legend_below(figure, 3)
    return pd.concat(tables)


def draw_bounded(figure: "Figure", rows: pd.DataFrame) -> pd.DataFrame:
    tables = []
    for ax, cell in cv.facets(figure, rows, "manifold", aspect=0.65, sharey=True):
        tables.append(_plot_slopes(ax, cell, "logit_exponent", r"regular: $v_n = o(\sqrt{n})$"))
        ax.set_xlabel(r"$\beta$ in $v_n \propto n^{\beta}$")
    figure.axes[0].set_ylabel("log-log slope in $n$")
    cv.legend_below(figure, 5)
    return pd.concat(tables)


def draw_collapse(figure: "Figure", rows: pd.DataFrame) -> pd.DataFrame:
    ax = cv.panels(figure, aspect=0.65)[0, 0]
    rows = rows.assign(coldness=np.log(rows["n"]) / (rows["n"] * rows["t_n"]))
    table = cv.mean_table(rows, "gamma_lower", "coldness", across=SCHEDULE_KEYS)
    margins = (table["high"] - table["mean"]).fillna(0)
    ax.errorbar(
        table["coldness"], table["mean"], margins, fmt="o", elinewidth=0.7, label="simulated"
    )
    reach = np.geomspace(table["coldness"].min() / 1.5, 4, 2)
    ax.plot(reach, 0.956 * np.sqrt(reach), "k--", label=r"$0.96\sqrt{\ln n/(nT_n)}$")
    ax.axhline(np.pi / 2, color=GREY, linestyle=":", label=r"trivial bound, $\pi/2$")
    ax.set(xscale="log", xlabel=r"$\ln n/(nT_n)$", ylabel=r"$\Gamma_n$, lower end")
    cv.log_y(ax)
    ax.legend(loc="lower right")
    return table


def draw_domain(figure: "Figure", rows: pd.DataFrame) -> pd.DataFrame:
    tables = []
    for ax, cell in cv.facets(figure, rows, "manifold", sharey=True):
        for link, series in cell.groupby("link"):
            color = "C1" if link == "logistic" else "C0"
            band = plot_band(ax, series, "search_radius", color, f"{link} link")
            tables.append(band.assign(link=link, manifold=cell["manifold"].iloc[0]))
        cv.log_axes(ax, cell["search_radius"])
        ax.set_xlabel("radius of the domain")
    figure.axes[0].set_ylabel(r"$\Gamma_n$ (nats per dyad)")
    cv.legend_below(figure)
    return pd.concat(tables)


def draw_paths(figure: "Figure", rows: pd.DataFrame) -> pd.DataFrame:
    ax = cv.panels(figure, aspect=0.65)[0, 0]
    tables = []
    for number, arrays in zip(rows["replicate"], rows["arrays"], strict=True):
        path = pd.DataFrame(arrays["path"], columns=["n", "gamma_lower", "gamma_upper"])
        for end in ("gamma_lower", "gamma_upper"):
            ax.plot(path["n"], path[end], linewidth=0.6, alpha=0.8, **SLOPES[end])
        tables.append(path.assign(replicate=number))
    cv.log_axes(ax, tables[0]["n"])
    ax.set(xlabel="nodes so far", ylabel=r"$\Gamma_n$ (nats per dyad)")
    cv.legend_below(figure)
    return pd.concat(tables)


_CHECKED = "role == 'check' and"
FIGURES = [
    cv.Plot(
        "temperature",
        "How fast Γ_n and the fit's divergence D fall, against how fast the temperature does. "
        "Slopes have 95% intervals. Definition 1(4) holds in the shaded region; the paper prints "
        "the condition for the other side of it. The dashed line is the heuristic limit of Γ_n's "
        "slope, which reaches zero at α = 1. At these sizes a factor √ln n adds about 0.1, and "
        "the steepest schedules are still rising to their plateau, so where the points cross zero "
        "marks no transition. In the hyperbolic plane the trivial bound falls at every α.",
        draw_temperature,
        ("n", "manifold", "temperature_exponent"),
        where=f"{_CHECKED} {SCHEDULE}",
    ),
    cv.Plot(
        "collapse",
        "On the sphere, every size and schedule with T_n ≤ 0.25 falls on one curve in "
        "ln n/(nT_n): the Sherrington–Kirkpatrick ground state while many edges are uncertain, "
        "then the trivial bound. "
        "So Γ_n vanishes when nT_n/ln n grows. Bars are 95% intervals.",
        draw_collapse,
        SCHEDULE_KEYS,
        where=f"{SERIES} and link == 'logistic' and manifold == 'sphere' and t_n <= 0.25",
    ),
    cv.Plot(
        "bounded_link",
        "The slopes under the bounded link, whose logit lies in [−v_n, v_n] on the whole space. "
        "The dashed line is the heuristic limit.",
        draw_bounded,
        ("n", "manifold", "logit_exponent"),
        where=f"{_CHECKED} {BOUNDED}",
    ),
    cv.Plot(
        "domain",
        "Γ_n of the same graphs as the domain of the supremum grows. Under the logistic link it "
        "grows in proportion, so over the whole space it is infinite.",
        draw_domain,
        ("search_radius", "manifold", "link"),
        where=f"{_CHECKED} {DOMAIN}",
    ),
    cv.Plot(
        "paths",
        "Remark 2: single growing graphs under one bounded link, with no averaging. Each pair of "
        "lines brackets Γ_n along one path. Almost-sure convergence is beyond any finite "
        "simulation, so there is no verdict.",
        draw_paths,
        (),
        where="nested",
        arrays=True,
    ),
]
