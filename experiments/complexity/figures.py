"""The pseudo-dimension between its two bounds, and the growth function."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import clsverify as cv

from ..deviation import plot_line
from .simulation import SEARCHED, TINY

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def draw_dimension(figure: "Figure", rows: pd.DataFrame) -> pd.DataFrame:
    tables = []
    for ax, cell in cv.facets(figure, rows, "dim", aspect=1.0, sharey=True):
        latent, saturated = (cell[cell["family"] == name] for name in ("latent", "saturated"))
        sizes = cell.drop_duplicates("n")
        drawn = [plot_line(ax, sizes, "dimension_bound", "bound", color="k", label="Theorem 8")]
        for index, (manifold, series) in enumerate(latent.groupby("manifold")):
            marker: dict[str, Any] = {"marker": "+xo"[index % 3], "ms": 6, "mfc": "none", "ls": ""}
            label = f"shattered: {manifold}"
            drawn += [
                plot_line(ax, series, "shattered", label, color=f"C{index}", label=label, **marker)
            ]
        label = "shattered: free logits (control)"
        drawn += [
            plot_line(
                ax,
                saturated.assign(manifold=""),
                "shattered",
                label,
                color="C3",
                marker="s",
                label=label,
            )
        ]
        if len(bumps := cell[(cell["family"] == "bumps") & (cell["shattered"] > 0)]):
            label = "shattered: link with bumps"
            look: dict[str, Any] = {"color": "C4", "marker": "D", "ms": 3, "label": label}
            drawn.append(plot_line(ax, bumps.assign(manifold=""), "shattered", label, **look))
        cv.log_axes(ax, (latent if len(latent) else cell)["n"])
        ax.set_xlabel("$n$")
        tables.append(pd.concat(drawn).assign(dim=cell["dim"].iloc[0]))
    figure.axes[0].set_ylabel("graphs")
    cv.legend_below(figure, 3)
    return pd.concat(tables)


def draw_growth(figure: "Figure", rows: pd.DataFrame) -> pd.DataFrame:
    tables = []
    for ax, cell in cv.facets(figure, rows, "dim", aspect=1.0, sharey=True):
        count = int(cell["parameters"].iloc[0])
        found = {
            manifold: np.max([arrays["dichotomies"] for arrays in series["arrays"]], axis=0)
            for manifold, series in cell.groupby("manifold")
        }
        table = pd.DataFrame(found).rename(lambda index: index + 1).reset_index(names="graphs")
        graphs = table["graphs"]
        table["bound"] = np.where(graphs >= count, 2 ** cv.log2_growth_bound(graphs, count), np.nan)
        ax.plot(graphs, 2.0**graphs, ":", color="0.45", label="all $2^m$")
        ax.plot(graphs, table["bound"], "k", label="Proposition 7")
        for manifold in found:
            color = f"C{sorted(rows['manifold'].unique()).index(manifold)}"
            ax.plot(graphs, table[manifold], "--", color=color, label=f"found: {manifold}")
        cv.log_y(ax)
        ax.set(xlabel="graphs $m$", ylim=(1, 1e14))
        tables.append(table.assign(dim=cell["dim"].iloc[0]))
    figure.axes[0].set_ylabel("dichotomies")
    cv.legend_below(figure, 5)
    return pd.concat(tables)


FIGURES = [
    cv.Plot(
        "pseudo_dimension",
        "The graphs shattered (markers) bound the pseudo-dimension from below, against Theorem 8's "
        "bound (line). Under the logistic link they grow in proportion to n. A regular link with "
        "tiny bumps shatters (n − 1)(n − 2)/2 graphs and crosses the line, as does the control, "
        "with a free logit for every dyad.",
        draw_dimension,
        ("n", "dim", "manifold", "family"),
        where="reading == 'fraction'",
    ),
    cv.Plot(
        "growth",
        f"Dichotomies of m random graphs on a few nodes, found among {SEARCHED:,} random "
        "configurations, against the bound (4.4). This is an illustration with no verdict: a "
        "search bounds the count from below, and cannot find more than it tries.",
        draw_growth,
        ("dim", "manifold"),
        where=f"n <= {TINY} and family == 'latent' and role == 'check'",
        arrays=True,
    ),
]
