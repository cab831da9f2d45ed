"""A distance and some figure parts that several of these studies use."""

import functools
import itertools
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import clsverify as cv

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CONTROL: dict[str, Any] = {"color": "0.45", "linestyle": "--", "markerfacecolor": "white"}
MARKERS = "os^Dv<>PX"
TARGET: dict[str, Any] = {"color": "k", "linestyle": ":", "linewidth": 0.8}


def normal_distance(values: np.ndarray) -> float:
    """The Wasserstein distance from a sample to N(0, 1), by the midpoint rule in quantiles."""
    return float(np.abs(np.sort(values) - _normal_quantiles(len(values))).mean())


@functools.lru_cache(maxsize=1)
def _normal_quantiles(count: int) -> np.ndarray:
    from scipy.special import ndtri  # A plain table need not wait for SciPy.

    return ndtri((np.arange(count) + 0.5) / count)


def lines(
    ax: "Axes",
    rows: pd.DataFrame,
    y: str,
    key: str,
    names: Mapping[str, str],
    x: str = "n",
    log: bool = True,
    **options: Any,
) -> pd.DataFrame:
    """A line for each value of ``key``, the same in every panel; controls are grey and broken.

    The horizontal axis is logarithmic; ``log`` says whether the vertical one is too.
    """
    tables, dashes = [pd.DataFrame()], itertools.cycle(["--", ":"])
    places = rows[key].map(list(names).index)
    for (role, place), group in rows.groupby([rows["role"], places]):
        style: dict[str, Any] = {"color": f"C{place}", "marker": MARKERS[place % len(MARKERS)]}
        label = list(names.values())[place]
        if role == "control":
            style, label = style | CONTROL | {"linestyle": next(dashes)}, f"{label} (control)"
        table = cv.plot_means(
            ax, group, y, x, label=label, across=["draws"], log=False, **style | options
        )
        tables.append(table.assign(quantity=y))
    if len(rows):
        checked = rows.loc[rows["role"] == "check", x]
        cv.log_axes(ax, checked if len(checked) else rows[x], y=log)
    return pd.concat(tables, ignore_index=True)


def show_matrix(ax: "Axes", matrix: np.ndarray, title: str, black: float = 1.0) -> pd.DataFrame:
    """A matrix in shades of grey, from white for 0 to black for the value ``black``."""
    ax.imshow(matrix, cmap="Greys", vmin=0, vmax=black, interpolation="none")
    ax.set(xticks=[], yticks=[])
    ax.set_title(title, y=1)
    ax.spines[:].set_visible(True)
    row, column = np.nonzero(matrix)
    value = matrix[row, column].astype(float).round(4)
    return pd.DataFrame({"panel": title, "row": row, "column": column, "value": value})


def frequencies(ax: "Axes", rows: pd.DataFrame, **style: Any) -> pd.DataFrame:
    """The frequency of each pattern as drawn, against its frequency after a random relabelling."""
    drawn, shuffled = (cv.gather(rows, name).sum(axis=0) for name in ("drawn", "shuffled"))
    table = pd.DataFrame({"shuffled": shuffled / shuffled.sum(), "drawn": drawn / drawn.sum()})
    table = table[(drawn > 0) & (shuffled > 0)]
    style |= {"linestyle": "", "markersize": 3}
    ax.plot(table["shuffled"], table["drawn"], **style)
    ax.set(xscale="log", yscale="log", xlabel="Frequency, shuffled", ylabel="Frequency, as drawn")
    ax.minorticks_off()
    return table.rename_axis("pattern").reset_index()


def diagonal(ax: "Axes") -> None:
    """The line y = x, on axes that are both linear or both logarithmic."""
    low, high = ax.get_xlim()
    ax.plot([low, high], [low, high], scalex=False, scaley=False, **TARGET)
