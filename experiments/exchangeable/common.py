"""A rule, a distance and some figure parts that several of these studies use."""

import itertools
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import clsverify as cv

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CONTROL: dict[str, Any] = {"color": "0.45", "linestyle": "--", "markerfacecolor": "white"}
TARGET: dict[str, Any] = {"color": "k", "linestyle": ":", "linewidth": 0.8}


def zeros_rule(name: str, tolerance: float) -> "cv.Rule":
    """Every entry of the `spread` vector ``name`` has mean zero."""

    def decide(rows: pd.DataFrame) -> cv.Finding:
        from scipy.special import stdtrit  # A plain table need not wait for SciPy.

        values = cv.gather(rows, name)
        count, entries = values.shape
        if count < 3 or not np.isfinite(values).all():
            return cv.Finding("inconclusive", "a mean needs three replicates, all finite")
        size, error = np.abs(values.mean(axis=0)), values.std(axis=0, ddof=1) / count**0.5
        least = size + stdtrit(count - 1, 1e-5 / (2 * entries)) * error
        most = size + stdtrit(count - 1, 0.975) * error
        evidence = (
            f"largest |mean| {size.max():.3g} (standard error {error[size.argmax()]:.2g}), all "
            f"95% intervals within ±{most.max():.3g}; {entries} entries, {count} replicates"
        )
        # An entry that counts a rare event may never vary, and then has no test.
        if (least > np.where(error > 1e-12, tolerance / 100, tolerance)).any():
            return cv.Finding("refuted", evidence)
        return cv.Finding("supported" if most.max() <= tolerance else "inconclusive", evidence)

    text = (
        f"Refuted if Student's test rejects, at p < 1e-5 after Bonferroni's correction, that each "
        f"entry of {name} has mean within ±{tolerance / 100:g} (±{tolerance:g} if it never "
        f"varies); otherwise supported if every entry's 95% interval lies within ±{tolerance:g}."
    )
    return cv.Rule(text, decide)


def normal_distance(values: np.ndarray) -> float:
    """The Wasserstein distance from a sample to N(0, 1), by the midpoint rule in quantiles."""
    from scipy.special import ndtri

    quantiles = ndtri((np.arange(len(values)) + 0.5) / len(values))
    return float(np.abs(np.sort(values) - quantiles).mean())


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
        style: dict[str, Any] = {"color": f"C{place}", "marker": "os^Dv<>PX"[place % 9]}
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


def show_matrix(ax: "Axes", matrix: np.ndarray, title: str, most: float = 1.0) -> pd.DataFrame:
    """A matrix in shades of grey, from white for 0 to black for ``most``."""
    ax.imshow(matrix, cmap="Greys", vmin=0, vmax=most, interpolation="none")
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
