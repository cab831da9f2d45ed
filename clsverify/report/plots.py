"""Helpers that draw on given axes and return the data they drew."""

import math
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
    check_one_cell,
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
"""Okabe and Ito's colours, which stay distinct under colour blindness."""
MARKERS = "os^Dv<>PX"
_MAX_TICKS = 5
_LEGEND_LETTERS = 54
"""The width of a figure, in font sizes, that has room for as many legend columns as were asked."""


def plain(text: str) -> str:
    """Text that matplotlib will not read as mathematics."""
    return text.replace("$", r"\$")


def _font_size() -> float:
    from matplotlib import rcParams  # A table never needs matplotlib.

    return rcParams["font.size"]


def panels(
    figure: "Figure", rows: int = 1, columns: int = 1, aspect: float = 0.8, **options: Any
) -> np.ndarray:
    """Divide a figure into a grid of axes. The figure keeps its width, and its height is set.

    Parameters
    ----------
    figure : matplotlib.figure.Figure
        An empty figure.
    rows, columns : int
        The shape of the grid.
    aspect : float
        Each panel's height over its width.
    **options
        Passed to ``Figure.subplots``, such as ``sharey=True``.

    Returns
    -------
    numpy.ndarray
        The (rows, columns) axes.
    """
    width = figure.get_figwidth()
    # In a journal's single column, a lone panel takes the whole width.
    span = min(width / columns, max(width / 1.6, 3.2))
    figure.set_figheight(rows * aspect * span + _font_size() / 16)
    return figure.subplots(rows, columns, squeeze=False, **options)


def facets(
    figure: "Figure", rows: pd.DataFrame, column: str, row: str | None = None, **options: Any
) -> Iterator[tuple["Axes", pd.DataFrame]]:
    """A titled panel for each value of one key, or each pair of values of two.

    Parameters
    ----------
    figure : matplotlib.figure.Figure
        An empty figure.
    rows : DataFrame
        One line per replicate.
    column, row : str
        The keys that run across and down the figure.
    **options
        Passed to `panels`.

    Yields
    ------
    ax : matplotlib.axes.Axes
        A panel.
    rows : DataFrame
        The rows that belong in it.
    """
    keys = [column, row] if row else [column]
    across = rows.groupby(column, dropna=False).ngroup()
    down = rows.groupby(row, dropna=False).ngroup() if row else pd.Series(0, rows.index)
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
    # A formula in n is a subclass of str, and is titled like the number that it stands for.
    if type(value) is str:
        return plain(value[:1].upper() + value[1:])
    return f"{'$T$' if key == 'temperature' else plain(key)} = {plain(value_text(value))}"


def slope_text(rows: pd.DataFrame, y: Measure, x: str = "n", across: Sequence[str] = ()) -> str:
    """The log-log slope of y's mean, as text for a figure.

    Parameters
    ----------
    rows : DataFrame
        One line per replicate.
    y : str or callable
        A column, an expression in the columns, or a function of the rows.
    x : str
        The key on the horizontal axis.
    across : sequence of str
        Keys whose values may be pooled. Rows that differ in any other key but x are refused.

    Returns
    -------
    str
        The slope ± half its 95% interval; empty where there is none.
    """
    slope = estimate_slope(rows, y, x, across)
    margin = slope.interval()[1] - slope.value
    digits = 3 if margin < 0.005 else 2
    text = f"{slope.value:z.{digits}f} ± {max(margin, 0.001):.{digits}f}"
    return text.replace("-", "−") if np.isfinite(margin) else ""


def legend_below(figure: "Figure", columns: int = 4) -> None:
    """Put one legend under all the panels, with each label once.

    Parameters
    ----------
    figure : matplotlib.figure.Figure
        A figure with a constrained layout.
    columns : int
        The legend's columns; a narrow figure gets fewer.
    """
    entries: dict[str, Any] = {}
    for ax in figure.axes:
        handles, labels = ax.get_legend_handles_labels()
        for label, handle in zip(labels, handles, strict=True):
            entries.setdefault(label, handle)
    if entries:
        # A narrow figure has room for fewer columns.
        letters = 72 * figure.get_figwidth() / _font_size()
        columns = max(1, min(columns, round(columns * letters / _LEGEND_LETTERS)))
        figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=columns)


def log_axes(ax: "Axes", sizes: Any, y: bool = True) -> None:
    """Make the axes logarithmic, with ticks at the sizes that were run.

    Parameters
    ----------
    ax : matplotlib.axes.Axes
        The panel.
    sizes : array_like
        The values on the horizontal axis, of which at most five are labelled.
    y : bool
        Whether the vertical axis is logarithmic too.
    """
    ticks = np.unique(sizes)
    ticks = ticks[:: math.ceil(len(ticks) / _MAX_TICKS)]
    ax.set_xscale("log")
    ax.set_xticks(ticks, [f"{tick:.0f}" if 1e5 < tick < 1e9 else f"{tick:g}" for tick in ticks])
    ax.set_xticks([], minor=True)
    if y:
        log_y(ax)


def log_y(ax: "Axes") -> None:
    """Make the vertical axis logarithmic, with a handful of labelled ticks.

    Parameters
    ----------
    ax : matplotlib.axes.Axes
        The panel.
    """
    from .ticks import label_log_axis

    ax.set_yscale("log")
    label_log_axis(ax.yaxis)


def mean_table(
    rows: pd.DataFrame, y: Measure, x: str = "n", across: Sequence[str] = ()
) -> pd.DataFrame:
    """The mean of y at each x, with its Monte Carlo error.

    Parameters
    ----------
    rows : DataFrame
        One line per replicate.
    y : str or callable
        A column, an expression in the columns, or a function of the rows.
    x : str
        The key on the horizontal axis.
    across : sequence of str
        Keys whose values may be pooled. Rows at one x that differ in any other key are refused.

    Returns
    -------
    DataFrame
        The columns x, ``mean``, ``se``, ``low`` and ``high`` (Student's 95% interval) and
        ``replicates``.

    Examples
    --------
    >>> import pandas as pd
    >>> import clsverify as cv
    >>> rows = pd.DataFrame({"n": [8, 8, 16, 16], "error": [1.0, 3.0, 0.5, 1.5]})
    >>> cv.mean_table(rows, "error")["mean"].tolist()
    [2.0, 1.0]
    """
    lines = []
    for at, cell in rows.groupby(x):
        check_one_cell(cell, across)
        values = evaluate(cell, y).dropna()
        if values.empty:
            continue
        with np.errstate(invalid="ignore"):  # An infinite mean has no standard error.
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
    """Draw means of y against x with 95% intervals: a line for each combination of the other keys.

    Parameters
    ----------
    ax : matplotlib.axes.Axes
        The panel.
    rows : DataFrame
        One line per replicate. Failed ones are left out.
    y : str or callable
        A column, an expression in the columns, or a function of the rows.
    x : str
        The key on the horizontal axis.
    label : str
        Begins each line's label, which goes on with the keys that set the line apart.
    log : bool
        Whether both axes are logarithmic.
    slopes : bool
        Whether each label gives the line's log-log slope.
    across : sequence of str
        Keys whose values may be pooled.
    **style
        Passed to ``Axes.errorbar``.

    Returns
    -------
    DataFrame
        The lines of `mean_table` that were drawn, with their keys.
    """
    rows = rows[~failed(rows)]
    tables = []
    for case, group in cases(rows, varying_keys(rows, [x, *across])):
        table = mean_table(group, y, x, across)
        if table.empty:
            continue
        name = " ".join(filter(None, [label, plain(case_text(case))]))
        if slopes and (slope := slope_text(group, y, x, across)):
            name += f"{': ' if name else ''}slope {slope}"
        finite = table[np.isfinite(table["mean"])]
        if len(finite) < len(table):
            name += " (infinite means not drawn)"
        marker = MARKERS[len(ax.containers) % len(MARKERS)]
        options: dict[str, Any] = {"marker": marker, "elinewidth": 0.7, **style}
        margins = (finite["high"] - finite["mean"]).fillna(0)
        ax.errorbar(finite[x], finite["mean"], margins, label=name, **options)
        tables.append(table.assign(**case, series=label or (y if isinstance(y, str) else "")))
    if log and tables:
        log_axes(ax, rows[x])
    ax.set_xlabel(f"${x}$" if len(x) == 1 else plain(x))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def plot_rates(rows: pd.DataFrame, y: str, ax: "Axes | None" = None, x: str = "n") -> "Axes":
    """Draw a column's mean against n on log-log axes, with 95% intervals and fitted slopes.

    Parameters
    ----------
    rows : DataFrame
        One line per replicate. Each combination of the keys other than x gets a line.
    y : str
        The column.
    ax : matplotlib.axes.Axes, optional
        By default the axes of a new pyplot figure.
    x : str
        The key on the horizontal axis.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.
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
    across: Sequence[str] = (),
) -> pd.DataFrame:
    """Draw one cell's tail frequencies, with exact 95% intervals, against bounds on them.

    Parameters
    ----------
    ax : matplotlib.axes.Axes
        The panel.
    rows : DataFrame
        One line per batch of draws.
    count, threshold : str
        The names under which the exceedances and their thresholds were `spread`.
    trials : str or float
        The number of draws in a batch, or its column.
    bounds : mapping
        The name under which each bound was `spread`, with its label.
    across : sequence of str
        Keys whose values may be pooled.

    Returns
    -------
    DataFrame
        The `tail_table` that was drawn.
    """
    table = tail_table(rows, count, trials, threshold, *bounds, across=across)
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
