"""Searches that failed: a maximum of the likelihood cannot be less likely than the truth."""

import pandas as pd

import clsverify as cv

GAIN = "(loglik_fit - loglik_true) * (n - 1) / 2"
"""The column ``gain``, from columns that every results folder has."""


def _searches(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows of estimators that return positions, with their gains. Controls are no searches."""
    searched = (rows["role"] == "check") & ~rows["estimator"].isin(["none", "random"])
    rows = rows[searched & gives_positions(rows)]
    return rows.assign(gain=cv.evaluate(rows, GAIN) if len(rows) else 0.0)


def gives_positions(rows: pd.DataFrame) -> pd.Series:
    """Rows without the column ``estimate`` come from estimators of positions."""
    kinds = rows.reindex(columns=["estimate"])["estimate"]
    return (rows["estimator"] != "none") & ~kinds.isin(["probabilities"])


def notes(rows: pd.DataFrame) -> list[str]:
    """For each estimator, how many of its fits are less likely than the truth."""
    lines = []
    for estimator, gains in _searches(rows).groupby("estimator")["gain"]:
        count = (gains < 0).sum()
        line = (
            f"Fits less likely than the truth: {count} of {len(gains)} with estimator={estimator}"
        )
        if count:
            line += f", by up to {-gains.min():.3g} nats a node. Those are not maxima"
        lines.append(f"{line}.")
    return lines


def _table(rows: pd.DataFrame) -> pd.DataFrame:
    rows = _searches(rows)
    keys = list(dict.fromkeys([*cv.varying_keys(rows), "n", "estimator"]))
    cells = rows.assign(below=rows["gain"] < 0).groupby(keys, dropna=False)
    table = cells.agg(
        replicates=("gain", "size"), below_truth=("below", "sum"), min_gain=("gain", "min")
    )
    return table[table["below_truth"] > 0].reset_index()


SHORTFALLS = cv.Table(
    "shortfalls",
    "Cells with fits that are less likely than the truth, and their least gain in nats a node",
    _table,
)
