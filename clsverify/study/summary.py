"""Means with their Monte Carlo error, and log-log slopes, cell by cell.

The keys of a table of rows are its columns before ``replicate``. Everything here groups by all of
them unless told otherwise, so rows made with other settings are never pooled.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._utils.errors import InputError

Measure = str | float | Callable[[pd.DataFrame], Any]
"""A column's name, an expression in columns (``"n * kl_gap"``), a number, or a function of rows."""

NO_SUCH_COLUMN = (InputError, KeyError, AttributeError)
"""What a measure raises, as an expression or as a function, on rows that lack its columns."""
BOOKKEEPING = ("replicate", "status", "error", "replicate_seed", "replicate_warnings", "finished")


def evaluate(rows: pd.DataFrame, measure: Measure) -> pd.Series:
    """The value of a measure in each row.

    Parameters
    ----------
    rows : DataFrame
    measure : str, float or callable
        A column's name, an expression in the columns, a number, or a function of the rows. In a
        name or an expression, a key that was given as a formula in n stands for its value.

    Returns
    -------
    Series of float
    """
    if callable(measure):
        values = measure(rows)
    elif isinstance(measure, str):
        rows = with_values(rows)
        try:
            values = rows[measure] if measure in rows else rows.eval(measure, engine="python")
        except pd.errors.UndefinedVariableError as error:
            raise InputError(f"{error}: the columns are {', '.join(rows)}") from error
    else:
        values = measure
    return pd.Series(values, index=rows.index).astype(float)


def with_values(rows: pd.DataFrame) -> pd.DataFrame:
    """The same rows, with numbers in place of the formulas in their keys."""
    formulas = [name for name in rows if f"{name}_at_n" in rows]
    return rows.assign(**{name: rows[f"{name}_at_n"] for name in formulas}) if formulas else rows


def measure_name(measure: Measure) -> str:
    """A measure in words."""
    if callable(measure):
        return getattr(measure, "__name__", "measure").strip("_<>").replace("_", " ")
    return f"{measure:g}" if isinstance(measure, float) else str(measure)


def key_columns(rows: pd.DataFrame) -> list[str]:
    """The columns that identify a cell: those before ``replicate``."""
    names = list(rows)
    return names[: names.index("replicate")] if "replicate" in names else []


def varying_keys(rows: pd.DataFrame, across: Sequence[str] = ()) -> list[str]:
    """The keys that tell these rows' cells apart.

    Parameters
    ----------
    rows : DataFrame
    across : sequence of str
        Keys to leave out.

    Returns
    -------
    list of str
    """
    keys = [key for key in key_columns(rows) if key not in across]
    keys = [key for key in keys if rows[key].nunique(dropna=False) > 1]
    # These two often follow from the others, and then add nothing to a label.
    for implied in ("version", "role"):
        rest = [key for key in keys if key != implied]
        if implied in keys and rest and rows.duplicated(keys).sum() == rows.duplicated(rest).sum():
            keys = rest
    return keys


def pooled_over(rows: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """The same rows, in which these keys no longer tell cells apart."""
    moved = [key for key in key_columns(rows) if key in keys]
    return rows[[*(name for name in rows if name not in moved), *moved]]


def check_one_cell(rows: pd.DataFrame, across: Sequence[str] = ()) -> None:
    """Refuse to pool cells that differ in a key other than those named."""
    if unlike := varying_keys(rows, across):
        raise InputError(
            f"these rows mix cells that differ in {', '.join(unlike)}: select one value of each, "
            f"as in rows.groupby({unlike!r}, dropna=False), or name the keys to pool in across"
        )


def measured_columns(rows: pd.DataFrame) -> list[str]:
    """The columns that hold measured numbers."""
    measured = rows.drop(columns=[*key_columns(rows), *BOOKKEEPING], errors="ignore")
    numeric = {"floating", "integer", "mixed-integer-float", "boolean"}
    return [name for name in measured if pd.api.types.infer_dtype(measured[name]) in numeric]


def cases(rows: pd.DataFrame, by: Sequence[str]) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    """Each combination of values of the columns ``by``, with its rows."""
    if by:
        for values, group in rows.groupby(list(by), dropna=False):
            yield dict(zip(by, values, strict=True)), group
    elif len(rows):
        yield {}, rows


def value_text(value: Any) -> str:
    """A key's value as it would be typed on the command line."""
    if pd.isna(value):
        return "null"
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def case_text(case: Mapping[str, Any]) -> str:
    return " ".join(f"{key}={value_text(value)}" for key, value in case.items())


def failed(rows: pd.DataFrame) -> pd.Series:
    return rows["status"] != "ok" if "status" in rows else pd.Series(False, index=rows.index)


def warned(rows: pd.DataFrame) -> pd.Series:
    if "replicate_warnings" not in rows:
        return pd.Series(False, index=rows.index)
    return rows["replicate_warnings"].fillna("") != ""


def unconverged(rows: pd.DataFrame) -> pd.Series:
    flags = evaluate(rows, "converged" if "converged" in rows else 1.0)
    return flags == 0


def summarise(
    rows: pd.DataFrame, columns: Sequence[str] | None = None, by: Sequence[str] | None = None
) -> pd.DataFrame:
    """One line per cell: its counts, and each column's mean with its standard error.

    Parameters
    ----------
    rows : DataFrame
        One line per replicate, as `load_results` gives them.
    columns : sequence of str, optional
        The measures; by default every measured column.
    by : sequence of str, optional
        The keys to keep apart, pooling over the rest; by default all of them.

    Returns
    -------
    DataFrame
        ``replicates`` counts the rows that finished, ``unconverged`` among them; ``failed`` counts
        the rest. A column that some finished rows lack also gets its own ``_count``.
    """
    columns = measured_columns(rows) if columns is None else columns
    by = key_columns(rows) if by is None else by
    lost = failed(rows)
    groups = [rows[key] for key in by] or np.zeros(len(rows))
    counts = pd.DataFrame({"replicates": ~lost, "failed": lost, "unconverged": unconverged(rows)})
    parts = dict(counts.groupby(groups, dropna=False).sum().items())
    values = pd.DataFrame({name: evaluate(rows, name) for name in columns}, index=rows.index)
    grouped = values.mask(lost, axis=0).groupby(groups, dropna=False)
    mean, error, count = grouped.mean(), grouped.sem(), grouped.count()
    for name in columns:
        label = f"{name}_mean" if name in (*by, *counts) else name
        parts |= {label: mean[name], f"{label}_se": error[name]}
        if ((count[name] > 0) & (count[name] != parts["replicates"])).any():
            parts[f"{label}_count"] = count[name]
    return pd.DataFrame(parts).reset_index(drop=not by)


class Estimate(NamedTuple):
    """A number with its standard error, and that error's degrees of freedom."""

    value: float
    error: float
    freedom: float

    def interval(self, outside: float = 0.05) -> tuple[float, float]:
        """Student's two-sided interval, which misses with probability ``outside``."""
        from scipy.special import stdtrit  # A plain table need not wait for SciPy.

        margin = -stdtrit(self.freedom, outside / 2) * self.error
        return self.value - margin, self.value + margin


UNKNOWN = Estimate(np.nan, np.nan, np.nan)


def estimate_mean(values: pd.Series) -> Estimate:
    return Estimate(values.mean(), values.sem(), values.count() - 1)


def estimate_slope(
    rows: pd.DataFrame, y: Measure, x: str = "n", across: Sequence[str] = ()
) -> Estimate:
    """The least-squares slope of ln(mean of y) on ln x, over one series of cells.

    Its error is Monte Carlo error alone, by the delta method with Welch's degrees of freedom; it
    does not ask that the points lie on a line. Sizes with one replicate are left out.

    Parameters
    ----------
    rows : DataFrame
        One line per replicate. Cells that differ in a key other than x are refused.
    y : measure
        A column, an expression in the columns, or a function of the rows.
    x : str
        The size.
    across : sequence of str
        Keys that may differ too, such as one that changes along with x.

    Returns
    -------
    Estimate
        With ``value``, ``error`` and ``interval()``. It is NaN for fewer than three sizes, or a
        mean that is not positive.

    Examples
    --------
    >>> import clsverify as cv, pandas as pd
    >>> rows = pd.DataFrame({"n": [4, 4, 16, 16, 64, 64]})
    >>> round(float(cv.estimate_slope(rows, "n ** -0.5").value), 6)
    -0.5
    """
    values, sizes = evaluate(rows, y), evaluate(rows, x)
    # A measured x, such as v_n, follows the one key that is swept.
    follows_one_key = (
        x not in key_columns(rows)
        and len(varying_keys(rows, across)) == 1
        and not any(varying_keys(cell, across) for _, cell in rows.groupby(sizes))
    )
    if not follows_one_key:
        check_one_cell(rows, [x, *across])
    cells = {size: cell.dropna().to_numpy()[None] for size, cell in values.groupby(sizes)}
    cells = {size: cell for size, cell in cells.items() if cell.size > 1}
    usable = [size > 0 and np.isfinite(c).all() and c.mean() > 0 for size, c in cells.items()]
    if len(cells) < 3 or not all(usable):
        return UNKNOWN
    return Estimate(*(part[0] for part in fit_slopes(list(cells), list(cells.values()))))


def fit_slopes(
    sizes: Sequence[float], cells: Sequence[np.ndarray]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The fields of `estimate_slope` for many series: each cell is a (series, replicates) array."""
    counts = np.array([cell.shape[1] for cell in cells])[:, None]
    means = np.array([cell.mean(axis=1) for cell in cells])
    relative = [cell / mean[:, None] for cell, mean in zip(cells, means, strict=True)]
    spreads = np.array([cell.var(axis=1, ddof=1) for cell in relative])
    # Whole numbers can all agree by chance, so each cell allows for one draw that is off by one.
    whole = np.all([(cell % 1 == 0).all(axis=1) for cell in cells], axis=0)
    spreads[:, whole] += 1 / (counts * means[:, whole] ** 2)
    centred = np.log(sizes) - np.log(sizes).mean()
    weights = centred / (centred @ centred)
    variances = weights[:, None] ** 2 * spreads / counts
    total = variances.sum(axis=0)
    with np.errstate(divide="ignore"):
        shares = variances / np.where(total > 0, total, 1)
        freedom = 1 / (shares**2 / (counts - 1)).sum(axis=0)
    return weights @ np.log(means), np.sqrt(total), freedom
