"""The presenting half of a study. Every name is optional.

A study's module may define

- ``CLAIMS``: a dict from each claim's name to its statement in plain words;
- ``CHECKS``: a list of `Check`; by default there are no verdicts;
- ``FIGURES``: a list of `Plot`; by default each measured column against n, or the first swept key;
- ``RATES``: a list of `Rate`; by default each measured column's slope in n;
- ``TABLES``: a list of `Table`, beyond the summary and the slopes;
- ``MEASURES``: the columns that tables show unless asked for others; by default all;
- ``notes(rows)``: a list of sentences about the finished rows that every reader must see;
- ``METHODS``: what one replicate does, in a paragraph; the report adds the grid and the versions.

Checks, plots and rates are made once for each combination of the keys that they do not range
``across``, so a key that a user adds to the sweep is never averaged away.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from ..study.summary import Measure

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Plot(NamedTuple):
    """One figure of a study's report.

    Attributes
    ----------
    name, caption : str
    draw : callable
        ``draw(figure, rows)`` fills an empty figure, and returns the data that it drew.
    across : sequence of str
        The keys that ``draw`` tells apart. Each combination of the others gets its own figure.
    where : condition
        Which of the finished rows are drawn, of either role.
    arrays : bool
        Whether rows get a column ``arrays``, each a dict of the replicate's stored arrays.
    """

    name: str
    caption: str
    draw: Callable[["Figure", pd.DataFrame], pd.DataFrame]
    across: Sequence[str] = ("n",)
    where: Measure = True
    arrays: bool = False


class Rate(NamedTuple):
    """A log-log slope for ``rates.csv``.

    Attributes
    ----------
    y : str
        A column, or an expression in the columns.
    predicted : measure
        The slope that theory predicts; NaN for the series where it predicts none.
    x : str
        The size.
    where : condition
        Which rows have this slope.
    across : sequence of str
        Keys that change along with ``x``.
    name : str
        What the table calls ``y``, if that is an expression.
    """

    y: str
    predicted: Measure = float("nan")
    x: str = "n"
    where: Measure = True
    across: Sequence[str] = ()
    name: str = ""


class Table(NamedTuple):
    """One more table of a study's report.

    Attributes
    ----------
    name, caption : str
        It is written as NAME.csv.
    make : callable
        Takes the finished rows, and returns a DataFrame.
    """

    name: str
    caption: str
    make: Callable[[pd.DataFrame], pd.DataFrame]
