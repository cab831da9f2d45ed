"""Every truth on every manifold, and the two centrings."""

from typing import TYPE_CHECKING, Any

import pandas as pd

import clsverify as cv

from ..deviation import plot_band
from .checks import COINED

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def draw_truths(figure: "Figure", rows: pd.DataFrame) -> pd.DataFrame:
    labels = {
        "gamma_upper": r"$\Gamma_n$, upper end",
        "excess_kl": r"$D(\hat x) - \inf D$",
        "kl_pseudo": r"$\inf D$",
    }
    truths = sorted(rows["truth"].unique())
    fitted = list(rows.groupby("manifold"))
    axes = cv.panels(figure, len(labels), len(fitted), sharex=True, sharey="row")
    tables = []
    for column, (manifold, cell) in zip(axes.T, fitted, strict=True):
        for ax, (y, label) in zip(column, labels.items(), strict=True):
            for truth, series in cell.groupby("truth"):
                index = truths.index(truth)
                look: dict[str, Any] = {
                    "color": f"C{index}",
                    "marker": "os^Dv"[index % 5],
                    "label": truth,
                }
                table = cv.plot_means(ax, series, y, log=False, **look)
                tables.append(table.assign(y=y, manifold=manifold))
            # The infimum is zero where the model is right.
            cv.log_axes(ax, rows["n"], y=y != "kl_pseudo")
            ax.set_ylabel(label)
            ax.label_outer()
        column[0].set_title(f"Fitted: {manifold}", y=1)
    cv.legend_below(figure, 5)
    return pd.concat(tables)


def draw_centring(figure: "Figure", rows: pd.DataFrame) -> pd.DataFrame:
    ax = cv.panels(figure, aspect=0.65)[0, 0]
    looks = {
        "conditional": ("C0", r"$\overline{\ell}$ given the coin (corrected)"),
        "unconditional": ("C1", r"$\overline{\ell}$ over the coin too (printed)"),
    }
    tables = [
        plot_band(ax, series, "n", *looks[centring]).assign(centring=centring)
        for centring, series in rows.groupby("centring")
    ]
    cv.log_axes(ax, rows["n"])
    ax.set_ylabel(r"$\Gamma_n$ (nats per dyad)")
    ax.legend(loc="lower left")
    return pd.concat(tables)


FIGURES = [
    cv.Plot(
        "misspecification",
        "Each truth (colours) fitted on each manifold (columns), in nats per dyad with 95% "
        "intervals. The uniform deviation and the fit's excess divergence fall, while the least "
        "divergence that the model can reach does not, unless the model is right.",
        draw_truths,
        ("n", "truth", "manifold"),
        where=f"role == 'check' and not ({COINED})",
    ),
    cv.Plot(
        "centring",
        "The bracket of Γ_n on the same graphs, whose edges are independent given one shared coin, "
        "under two readings of the expected log-likelihood.",
        draw_centring,
        ("n", "centring"),
        where=f"role == 'check' and {COINED}",
    ),
]
