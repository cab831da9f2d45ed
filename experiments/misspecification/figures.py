"""Every truth on every manifold, and the two centrings."""

from typing import TYPE_CHECKING, Any

import pandas as pd

import clsverify as cv

from ..deviation import plot_band, plot_line

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CENTRING_PANELS = ("truth", "radius", "threshold", "temperature")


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


def _both_centrings(rows: pd.DataFrame) -> pd.Series:
    series = [rows[key] for key in cv.varying_keys(rows, ["n", "centring"])]
    centrings = rows["centring"].groupby([rows["role"], *series], dropna=False)
    plain = centrings.transform(lambda values: (values == "unconditional").any()).astype(bool)
    return plain & (rows["role"] == "check")


def _size_text(value: Any) -> str:
    return r"$\ln n$" if pd.isna(value) else f"{value:g}"


def draw_centring(figure: "Figure", rows: pd.DataFrame) -> pd.DataFrame:
    looks = {
        "conditional": ("C0", r"$\overline{\ell}$ given the latent variables (corrected)"),
        "unconditional": ("C1", r"$\overline{\ell}$ over them too (printed)"),
    }
    cells = list(rows.groupby(list(CENTRING_PANELS), dropna=False))
    columns = min(len(cells), 2)
    axes = cv.panels(figure, -(-len(cells) // columns), columns, sharey=True)
    tables = []
    for ax, (values, cell) in zip(axes.flat, cells, strict=False):
        case = dict(zip(CENTRING_PANELS, values, strict=True))
        for centring, series in cell.groupby("centring"):
            band = plot_band(ax, series, "n", *looks[centring])
            tables.append(band.assign(centring=centring, **case))
            if centring == "unconditional" and "plateau" in series:
                style = {"color": "k", "ls": ":", "label": "predicted lower bound"}
                tables.append(plot_line(ax, series, "plateau", "plateau", **style).assign(**case))
        source = "Random positions" if case["truth"] == "sphere" else "A shared coin"
        sizes = f"radius {_size_text(case['radius'])}, threshold {_size_text(case['threshold'])}"
        ax.set_title(f"{source}, $T$ = {case['temperature']:g}\n{sizes}", y=1)
        cv.log_axes(ax, rows["n"])
        ax.set_xlabel("$n$")
    for ax in axes.flat[len(cells) :]:
        ax.set_axis_off()
    for ax in axes[:, 0]:
        ax.set_ylabel(r"$\Gamma_n$ (nats per dyad)")
    cv.legend_below(figure, 3)
    return pd.concat(tables)


FIGURES = [
    cv.Plot(
        "misspecification",
        "Each truth (colours) fitted on each manifold (columns), in nats per dyad with 95% "
        "intervals. The uniform deviation and the fit's excess divergence fall, while the least "
        "divergence that the model can reach does not, unless the model is right.",
        draw_truths,
        ("n", "truth", "manifold"),
        where="role == 'check' and estimator != 'none' and centring == 'conditional'",
    ),
    cv.Plot(
        "centring",
        "The bracket of Γ_n on the same graphs under two readings of the expected log-likelihood. "
        "Edges are independent given the positions, or given one shared coin. With a fixed radius "
        "and a threshold of ln n the graph fills up, and the plateau ends beyond these sizes.",
        draw_centring,
        ("n", "centring", *CENTRING_PANELS),
        where=_both_centrings,
    ),
]
