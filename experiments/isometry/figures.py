"""Which pairs of configurations align, and how well a fit recovers positions."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import clsverify as cv

from ..hypotheses import MANIFOLDS
from .simulation import ALIGNED

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ROUNDING = 1e-16
LINES = {
    "isometric image": ("isometry", "class_distance"),
    "isometric image, wrong mirror": ("isometry", "mirror_distance"),
    "rebuilt from probabilities": ("reconstruction", "class_distance"),
    "dilation (control)": ("dilation", "class_distance"),
    "flat torus (control)": ("torus", "class_distance"),
    "step link (control)": ("step", "class_distance"),
}


def draw_alignment(figure: "Figure", rows: pd.DataFrame) -> pd.DataFrame:
    axes = cv.panels(figure, 1, 2, aspect=0.65, sharex=True, sharey=True)[0]
    lines = [
        rows[rows["pair"] == pair].assign(line=line, place=place, distance=rows[column])
        for place, (line, (pair, column)) in enumerate(LINES.items())
        if (rows["pair"] == pair).any()
    ]
    table = pd.concat(lines)[["line", "place", "manifold", "dim", "probability_change", "distance"]]
    for manifold, part in table.groupby("manifold"):
        index = MANIFOLDS.index(manifold)
        for ax, column in zip(axes, ("probability_change", "distance"), strict=True):
            places = part["place"] + 0.2 * (index - 1)
            values = np.maximum(part[column], ROUNDING)
            ax.plot(values, places, "os^"[index], color=f"C{index}", alpha=0.7, label=manifold)
    axes[0].set(xscale="log", xlabel="largest change of an edge probability")
    axes[0].set_yticks(range(len(LINES)), list(LINES))
    axes[0].invert_yaxis()
    axes[1].set_xlabel("class distance per node")
    axes[1].axvline(ALIGNED, color="0.45", linestyle=":", label="tolerance")
    cv.legend_below(figure)
    return table.drop(columns="place")


def draw_recovery(figure: "Figure", rows: pd.DataFrame) -> pd.DataFrame:
    axes = cv.panels(figure, 1, 2)[0]
    labels = {
        "kl_gap": "divergence $D$ (nats per dyad)",
        "class_distance": "class distance per node",
    }
    tables = []
    for ax, (y, label) in zip(axes, labels.items(), strict=True):
        for manifold, series in rows.groupby("manifold"):
            index = MANIFOLDS.index(manifold)
            look: dict[str, Any] = {"color": f"C{index}", "marker": "os^"[index]}
            table = cv.plot_means(ax, series, y, label=manifold, slopes=True, **look)
            tables.append(table.assign(y=y))
        ax.set_ylabel(label)
        low, high = ax.get_ylim()
        ax.set_ylim(low * (low / high) ** 0.25, high)
        ax.legend(fontsize="small", loc="lower left")
    return pd.concat(tables)


FIGURES = [
    cv.Plot(
        "alignment",
        "Pairs of configurations, one marker per replicate; values below 1e-16 are drawn there. "
        "Equal edge probabilities (left) go with a class distance of zero (right), unless "
        "reflections are forbidden, the space is not ∞-homogeneous (the torus), or the link is "
        "not injective (the step).",
        draw_alignment,
        ("pair", "manifold", "dim", "n", "temperature"),
        where="pair != 'fit'",
    ),
    cv.Plot(
        "recovery",
        "The fit's divergence from the truth, and its class distance (3.2) per node, with 95% "
        "intervals. The paper claims only that the first vanishes, so there is no verdict on the "
        "second. In the hyperbolic plane the domain's rim grows with n, and a small error of "
        "angle there is a long way.",
        draw_recovery,
        ("n", "manifold"),
        where="pair == 'fit'",
    ),
]
