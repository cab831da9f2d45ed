"""Helpers that draw on given axes and return the data they drew."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .._utils.errors import InputError
from ..study.counts import tail_table
from ..study.summary import (
    Measure,
    case_text,
    cases,
    estimate_mean,
    estimate_slope,
    evaluate,
    failed,
    value_text,
    varying_keys,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "os^Dv<>PX"


def plain(text: str) -> str:
    """Text that matplotlib will not read as mathematics."""
    return text.replace("$", r"\$")


def _font_size() -> float:
    from matplotlib import rcParams  # A table never needs matplotlib.

    return rcParams["font.size"]


def panels(
    figure: "Figure", rows: int = 1, columns: int = 1, aspect: float = 0.8, **options: Any
) -> np.ndarray:
    """A 2-d array of axes, each ``aspect`` times as high as wide; the figure keeps its width."""
    width = figure.get_figwidth()
    # In a journal's single column, a lone panel takes the whole width.
    span = min(width / columns, max(width / 1.6, 3.2))
    figure.set_figheight(rows * aspect * span + _font_size() / 16)
    return figure.subplots(rows, columns, squeeze=False, **options)


def facets(
    figure: "Figure", rows: pd.DataFrame, column: str, row: str | None = None, **options: Any
) -> Iterator[tuple["Axes", pd.DataFrame]]:
    """A titled panel for each value of the key ``column`` (and ``row``), with its rows."""
    keys = [column, row] if row else [column]
    places = [rows.groupby(key, dropna=False).ngroup() for key in keys]
    across, down = places if row else (places[0], 0 * places[0])
    axes = panels(figure, down.max() + 1, across.max() + 1, **options)
    for (i, j), ax in np.ndenumerate(axes):
        group = rows[(down == i) & (across == j)]
        if group.empty:
            ax.set_axis_off()
            continue
        # A fixed height spares matplotlib a search for it at every drawing.
        ax.set_title(", ".join(_title(key, group[key].iloc[0]) for key in keys), y=1)
        yield ax, group


def _title(key: str, value: Any) -> str:
    if isinstance(value, str):
        return plain(value[:1].upper() + value[1:])
    return f"{'$T$' if key == 'temperature' else plain(key)} = {value_text(value)}"


def slope_text(rows: pd.DataFrame, y: Measure, x: str = "n") -> str:
    """The log-log slope ± half its 95% interval; empty where there is none."""
    slope = estimate_slope(rows, y, x)
    margin = slope.interval()[1] - slope.value
    digits = 3 if margin < 0.005 else 2
    text = f"{slope.value:z.{digits}f} ± {max(margin, 0.001):.{digits}f}"
    return text.replace("-", "−") if np.isfinite(margin) else ""


def legend_below(figure: "Figure", columns: int = 4) -> None:
    """One legend for all panels, with each label once."""
    entries: dict[str, Any] = {}
    for ax in figure.axes:
        handles, labels = ax.get_legend_handles_labels()
        entries = entries | dict(zip(labels, handles, strict=True)) | entries
    if entries:
        # A narrow figure has room for fewer columns.
        letters = 72 * figure.get_figwidth() / _font_size()
        columns = max(1, min(columns, round(columns * letters / 54)))
        figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=columns)


def log_axes(ax: "Axes", sizes: Any, y: bool = True) -> None:
    """Logarithmic axes, with ticks at the sizes that were run."""
    ticks = np.unique(sizes)
    ticks = ticks[:: -(-len(ticks) // 5)]
    ax.set_xscale("log")
    ax.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    ax.set_xticks([], minor=True)
    if y:
        log_y(ax)


def log_y(ax: "Axes") -> None:
    """A logarithmic vertical axis with a handful of labelled ticks."""
    from .ticks import label_log_axis

    ax.set_yscale("log")
    label_log_axis(ax.yaxis)


def mean_table(rows: pd.DataFrame, y: Measure, x: str = "n") -> pd.DataFrame:
    """The mean of y at each x, with its standard error and Student's 95% interval."""
    lines = []
    for at, values in evaluate(rows, y).dropna().groupby(rows[x]):
        estimate = estimate_mean(values)
        lines.append((at, estimate.value, estimate.error, *estimate.interval(), len(values)))
    return pd.DataFrame(lines, columns=[x, "mean", "se", "low", "high", "replicates"])


def plot_means(
    ax: "Axes",
    rows: pd.DataFrame,
    y: Measure,
    x: str = "n",
    *,
    label: str = "",
    log: bool = True,
    slopes: bool = False,
    across: Sequence[str] = (),
    **style: Any,
) -> pd.DataFrame:
    """Means of y against x with 95% intervals, one line for each combination of the other keys.

    ``slopes`` adds each line's log-log slope to its label; ``style`` goes to ``errorbar``.
    """
    rows = rows[~failed(rows)]
    tables = []
    for case, group in cases(rows, varying_keys(rows, [x, *across])):
        table = mean_table(group, y, x)
        if table.empty:
            continue
        name = " ".join(filter(None, [label, plain(case_text(case))]))
        if slopes and (slope := slope_text(group, y, x)):
            name += f"{': ' if name else ''}slope {slope}"
        marker = MARKERS[len(ax.containers) % len(MARKERS)]
        options: dict[str, Any] = {"marker": marker, "elinewidth": 0.7, **style}
        margins = (table["high"] - table["mean"]).fillna(0)
        ax.errorbar(table[x], table["mean"], margins, label=name, **options)
        tables.append(table.assign(**case, series=label or (y if isinstance(y, str) else "")))
    if log and tables:
        log_axes(ax, rows[x])
    ax.set_xlabel(f"${x}$" if len(x) == 1 else plain(x))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def plot_rates(rows: pd.DataFrame, y: str, ax: "Axes | None" = None, x: str = "n") -> "Axes":
    """A column's mean against n on log-log axes, with 95% intervals and fitted slopes.

    There is one line for each combination of the other keys, so filter ``rows`` to get fewer.
    """
    for name in (x, y):
        if name not in rows:
            raise InputError(f"no column {name!r}: choose from {', '.join(rows)}")
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="constrained")[1]
    plot_means(ax, rows, y, x, slopes=True)
    ax.set_ylabel(plain(y))
    if any(ax.get_legend_handles_labels()[1]):
        ax.legend(fontsize="x-small")
    return ax


def plot_tail(
    ax: "Axes",
    rows: pd.DataFrame,
    count: str,
    trials: Measure,
    threshold: str,
    bounds: Mapping[str, str],
) -> pd.DataFrame:
    """One cell's tail frequencies with exact 95% intervals, against ``bounds`` (column: label)."""
    table = tail_table(rows, count, trials, threshold, *bounds)
    seen = table[table["count"] > 0]
    margins = [seen["frequency"] - seen["low"], seen["high"] - seen["frequency"]]
    ax.errorbar(
        seen[threshold], seen["frequency"], margins, fmt="ko", elinewidth=0.7, label="simulated"
    )
    for index, (name, label) in enumerate(bounds.items()):
        dashes = ("-", "--", "-.", ":")[index % 4]
        ax.plot(table[threshold], table[name].clip(upper=1), dashes, color=f"C{index}", label=label)
    log_y(ax)
    ax.set_ylim(0.2 / table["trials"].iloc[0], 2)
    return table
