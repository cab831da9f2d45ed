"""The tables of a results folder: which rows count, the summary, and the fitted slopes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._utils.errors import InputError
from ..study.summary import (
    cases,
    estimate_slope,
    evaluate,
    failed,
    key_columns,
    measured_columns,
    unconverged,
    value_text,
    varying_keys,
)
from ..study.verdicts import matching
from ..sweep.results import Results
from ..sweep.where import select
from .study import Rate

SLOPE_COLUMNS = ["y", "x", "slope", "slope_se", "low", "high", "predicted", "x_min", "x_max"]
COUNTS = ["replicates", "failed", "unconverged"]


def chosen_rows(results: Results, where: Sequence[str] = ()) -> pd.DataFrame:
    """The rows that meet the conditions. Naming a seed or version reaches rows set aside."""
    named = {condition.partition("=")[0].strip("! ") for condition in where}
    rows = results.rows if named & {"seed", "version"} else results.current
    if rows.empty:
        raise InputError(f"{results.folder} holds no rows yet: repeat the run to compute them")
    return select(rows, where)


def with_controls(rows: pd.DataFrame, results: Results) -> pd.DataFrame:
    """A filter chooses among the checks; each still answers to its control."""
    current = results.current
    controls = current[(current["role"] == "control") & current["seed"].isin(rows["seed"])]
    return results.rows.loc[rows.index.union(controls.index)]


def shown_measures(study: Any, rows: pd.DataFrame) -> list[str]:
    """The columns that a study's tables show by default."""
    measured = measured_columns(rows)
    wanted = [name for name in getattr(study, "MEASURES", []) if name in measured]
    return [name for name in wanted or measured if rows[name].notna().any()]


def study_rates(study: Any, rows: pd.DataFrame) -> list[Rate]:
    """The slopes that a study asks for; by default each measure's, in n."""
    if hasattr(study, "RATES"):
        return list(study.RATES)
    return [Rate(name) for name in shown_measures(study, rows) if "n" in key_columns(rows)]


def rates_table(rows: pd.DataFrame, rates: Sequence[Rate]) -> pd.DataFrame:
    """One line per series with three or more sizes: its log-log slope and 95% interval."""
    keys = key_columns(rows)
    lines = []
    for rate in rates:
        # A folder of an earlier release may lack a column, and so does one whose rows all failed.
        if failed(rows).all() or (rate.y.isidentifier() and rate.y not in rows):
            continue
        chosen = matching(rows, rate.where)
        for _, series in cases(chosen, varying_keys(chosen, [rate.x, *rate.across])):
            lost = failed(series)
            done = series[~lost]
            slope = estimate_slope(done, rate.y, rate.x, rate.across)
            if np.isnan(slope.value):
                continue
            case = done.iloc[0][keys].drop([rate.x, *rate.across], errors="ignore").to_dict()
            sizes = evaluate(done, rate.x)
            low, high = slope.interval()
            found = {
                "y": rate.name or rate.y,
                "x": rate.x,
                "slope": slope.value,
                "slope_se": slope.error,
                "low": low,
                "high": high,
                "predicted": evaluate(done, rate.predicted).mean(),
                "x_min": sizes.min(),
                "x_max": sizes.max(),
                "replicates": len(done),
                "failed": lost.sum(),
                "unconverged": unconverged(done).sum(),
            }
            lines.append(case | found)
    named = [key for key in keys if any(key in line for line in lines)]
    return pd.DataFrame(lines, columns=[*named, *SLOPE_COLUMNS, *COUNTS])


def tidy(table: pd.DataFrame, keys: Sequence[str]) -> tuple[pd.DataFrame, dict[str, Any]]:
    """A table without the keys that never change or counts that are all zero; and those keys."""
    keys = [key for key in keys if key in table]
    fixed = [key for key in keys if table[key].nunique(dropna=False) == 1]
    rest = [key for key in keys if key not in (*fixed, "version")]
    implied = rest and "version" in keys and not table.duplicated(rest).any()
    empty = [name for name in COUNTS[1:] if name in table and not table[name].any()]
    dropped = [*fixed, *empty, *(["version"] if implied else [])]
    brief = table.drop(columns=dropped)
    if "slope_se" in brief:
        brief = brief.round({"low": 3, "high": 3, "predicted": 3})
    return brief, {key: table[key].iloc[0] for key in fixed}


def pivot(table: pd.DataFrame, keys: Sequence[str], key: str) -> pd.DataFrame:
    """The values of one key across the page, and the table's quantities down it."""
    others = [name for name in keys if name != key and name in table]
    quantities = [name for name in table if name not in (*others, key)]
    labels = {value: f"{key}={value_text(value)}" for value in table[key].sort_values().unique()}
    lines = []
    for case, group in cases(table, others):
        across = [f"{key}={value_text(value)}" for value in group[key]]
        for quantity in quantities:
            values = group[quantity].tolist()
            lines.append(case | {"quantity": quantity} | dict(zip(across, values, strict=True)))
    return pd.DataFrame(lines, columns=[*others, "quantity", *labels.values()], dtype=object)
