"""Counts stored per batch of draws, and exact binomial intervals for them."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._utils.errors import InputError
from .intervals import binomial_interval
from .summary import Measure, check_one_cell, evaluate


def spread(**vectors: Iterable[Any]) -> dict[str, Any]:
    """Store vectors among a row's values, one column for each entry.

    Parameters
    ----------
    **vectors : iterable

    Returns
    -------
    dict

    Examples
    --------
    >>> import clsverify as cv
    >>> cv.spread(count=[5, 2])
    {'count_0': 5, 'count_1': 2}
    """
    return {
        f"{name}_{index}": value
        for name, vector in vectors.items()
        for index, value in enumerate(np.asarray(vector).tolist())
    }


def gather(rows: pd.DataFrame, name: str) -> np.ndarray:
    """Undo `spread`.

    Parameters
    ----------
    rows : DataFrame
    name : str
        The vector. A plain column counts as a vector of one entry.

    Returns
    -------
    array
        One line per row, and one column per entry.
    """
    if name in rows:
        return rows[[name]].to_numpy(float)
    entries = rows.filter(regex=rf"^{re.escape(name)}_\d+$").dropna(axis=1, how="all")
    if entries.empty:
        raise InputError(f"these rows have no values of {name!r}")
    return entries[[f"{name}_{index}" for index in range(entries.shape[1])]].to_numpy(float)


def tail_table(
    rows: pd.DataFrame, count: str, trials: Measure, *columns: str, across: Sequence[str] = ()
) -> pd.DataFrame:
    """One cell's tail frequencies, pooled over its batches.

    Parameters
    ----------
    rows : DataFrame
        The finished batches. Cells that differ in a key are refused.
    count : str
        The vector, stored with `spread`, of draws beyond each threshold.
    trials : measure
        The draws in a batch.
    *columns : str
        Other vectors to average, such as the thresholds and bounds.
    across : sequence of str
        Keys to pool over.

    Returns
    -------
    DataFrame
        One line per threshold, with ``frequency`` and its exact 95% interval, ``low`` to ``high``.
    """
    check_one_cell(rows, across)
    hits, total = gather(rows, count).sum(axis=0), evaluate(rows, trials).sum()
    low, high = binomial_interval(hits, total)
    table = {"count": hits, "trials": total, "frequency": hits / total, "low": low, "high": high}
    means = {name: np.broadcast_to(gather(rows, name).mean(axis=0), len(hits)) for name in columns}
    return pd.DataFrame(table | means)
