"""Simulated tails against the printed and the corrected bounds."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

import pandas as pd

import clsverify as cv

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CELL = ("source", "at", "temperature", "n", "centring", "manifold", "draws")
SOURCES = {
    "fair": "Edge probability 1/2",
    "fixed": "Fixed positions",
    "random": "Random positions",
    "coin": "A shared coin",
}


def _draw(bounds: Mapping[str, str]) -> Callable[["Figure", pd.DataFrame], pd.DataFrame]:
    def draw(figure: "Figure", rows: pd.DataFrame) -> pd.DataFrame:
        cells = list(rows.groupby(["role", *CELL]))
        columns = min(3, len(cells))
        axes = cv.panels(figure, -(-len(cells) // columns), columns, aspect=1.0, sharey=True)
        tables = []
        for ax, (values, cell) in zip(axes.flat, cells, strict=False):
            case = dict(zip(["role", *CELL], values, strict=True))
            tables.append(cv.plot_tail(ax, cell, "count", "trials", "multiple", bounds))
            tables[-1] = tables[-1].assign(**case)
            detail = f"$n$ = {case['n']}, $T$ = {case['temperature']:g}"
            if case["source"] in ("random", "coin"):
                detail = f"{case['centring']} centre, {detail}"
            role = " (control)" if case["role"] == "control" else ""
            ax.set_title(f"{SOURCES[case['source']]}{role}\n{detail}", y=1, fontsize="medium")
            ax.set_xlabel(r"$\epsilon/\tau$")
        for ax in axes.flat[len(cells) :]:
            ax.set_axis_off()
        for ax in axes[:, 0]:
            ax.set_ylabel(r"probability of a deviation $> \epsilon$")
        axes[0, 0].set_ylim(0.3 / max(table["trials"].max() for table in tables), 2)
        cv.legend_below(figure)
        return pd.concat(tables)

    return draw


_READING = (
    "Points are frequencies with exact 95% intervals; a point above a line contradicts that bound. "
    "τ = √(Σλ²)/(2N)."
)
FIGURES = [
    cv.Plot(
        "lemma9",
        f"The tail of the log-likelihood at one configuration, against Lemma 9. {_READING}",
        _draw(
            {
                "lemma9": "corrected",
                "printed_4_10": "printed (4.10)",
                "printed_4_13": "printed (4.13)",
            }
        ),
        CELL,
    ),
    cv.Plot(
        "lemma10",
        f"The same tails against Lemma 10, which puts v_n for every logit. {_READING}",
        _draw({"lemma10": "corrected", "printed_4_14": "printed (4.14)"}),
        CELL,
    ),
]
