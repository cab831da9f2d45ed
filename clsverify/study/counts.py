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
    """Vectors as a row's values: ``spread(count=[5, 2])`` is ``{"count_0": 5, "count_1": 2}``."""
    return {
        f"{name}_{index}": value
        for name, vector in vectors.items()
        for index, value in enumerate(np.asarray(vector).tolist())
    }


def gather(rows: pd.DataFrame, name: str) -> np.ndarray:
    """Undo `spread`: one line per row, one column per entry. A plain column has one entry."""
    if name in rows:
        return rows[[name]].to_numpy(float)
    entries = rows.filter(regex=rf"^{re.escape(name)}_\d+$").dropna(axis=1, how="all")
    if entries.empty:
        raise InputError(f"these rows have no values of {name!r}")
    return entries[[f"{name}_{index}" for index in range(entries.shape[1])]].to_numpy(float)


def tail_table(
    rows: pd.DataFrame, count: str, trials: Measure, *columns: str, across: Sequence[str] = ()
) -> pd.DataFrame:
    """One line per threshold: the pooled frequency, its exact 95% interval, and other columns."""
    check_one_cell(rows, across)
    hits, total = gather(rows, count).sum(axis=0), evaluate(rows, trials).sum()
    low, high = binomial_interval(hits, total)
    table = {"count": hits, "trials": total, "frequency": hits / total, "low": low, "high": high}
    means = {name: np.broadcast_to(gather(rows, name).mean(axis=0), len(hits)) for name in columns}
    return pd.DataFrame(table | means)
