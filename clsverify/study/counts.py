"""Counts stored per batch of draws, and exact binomial intervals for them."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from .._utils.errors import InputError
from .summary import Measure, evaluate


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


def binomial_interval(count: Any, trials: Any, outside: float = 0.05) -> tuple[Any, Any]:
    """Clopper and Pearson's interval; each end errs with probability at most ``outside`` / 2."""
    from scipy.special import betaincinv  # A plain table need not wait for SciPy.

    low = betaincinv(np.maximum(count, 1), trials - count + 1, outside / 2)
    high = betaincinv(count + 1, np.maximum(trials - count, 1), 1 - outside / 2)
    return np.where(count > 0, low, 0.0), np.where(count < trials, high, 1.0)


def tail_table(rows: pd.DataFrame, count: str, trials: Measure, *columns: str) -> pd.DataFrame:
    """One line per threshold: the pooled frequency, its exact 95% interval, and other columns."""
    hits, total = gather(rows, count).sum(axis=0), evaluate(rows, trials).sum()
    low, high = binomial_interval(hits, total)
    table = {"count": hits, "trials": total, "frequency": hits / total, "low": low, "high": high}
    means = {name: np.broadcast_to(gather(rows, name).mean(axis=0), len(hits)) for name in columns}
    return pd.DataFrame(table | means)
