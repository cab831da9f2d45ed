"""What ``clsverify table`` prints. Imports neither JAX nor matplotlib."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from .._utils.errors import InputError
from ..study.summary import (
    case_text,
    failed,
    key_columns,
    measured_columns,
    summarise,
    varying_keys,
)
from ..study.verdicts import COLUMNS, judge
from ..sweep.results import open_results, open_study
from . import tables
from .formats import format_table, with_errors
from .paired import paired_differences
from .study import Rate

BRIEF_VERDICTS = ["claim", "check", "form", "kind", "case", "role", "verdict", "evidence"]


def table_text(
    folder: Path,
    kind: str = "summary",
    *,
    where: Sequence[str] = (),
    columns: Sequence[str] = (),
    by: Sequence[str] = (),
    pivot: str | None = None,
    paired: str | None = None,
    form: str = "text",
) -> tuple[str, list[str]]:
    """A folder's ``summary``, ``raw`` rows, ``rates`` or ``verdicts``; and notes for its reader."""
    if by and kind != "summary":
        raise InputError(f"--by groups the summary: leave it out with --{kind}")
    if pivot and kind not in ("summary", "rates"):
        raise InputError(f"--pivot spreads the summary or the rates: leave it out with --{kind}")
    if paired and kind not in ("summary", "raw"):
        raise InputError(f"--paired subtracts rows: leave it out with --{kind}")
    study: Any = None
    study_notes = []
    try:
        results, study = open_study(folder)
    except InputError as error:
        # The rows can be read without their study. A fault of the folder itself is raised again.
        results = open_results(folder)
        if kind == "verdicts":
            raise
        study_notes.append(f"The study's own choice of columns is not used: {error}")
    rows, notes = tables.chosen_rows(results, where), [*results.notes, *study_notes]
    keys = key_columns(rows)
    if lost := failed(rows).sum():
        notes.append(f"{lost} of {len(rows)} replicates failed.")
    if hasattr(study, "notes") and lost < len(rows):
        notes += study.notes(rows[~failed(rows)])
    everything = list(columns) == ["all"] or (form == "csv" and not columns)
    columns = [] if everything else columns

    if paired:
        rows, pairing = paired_differences(results, where, paired)
        notes += pairing
        by = [*by, paired.partition("=")[0].strip()] if by else by
    if kind == "raw":
        _require("column", columns, rows)
        chosen = [*keys, "replicate", *columns, "status"]
        hidden = [] if everything else ["replicate_seed", "finished"]
        table = rows[list(dict.fromkeys(chosen))] if columns else rows.drop(columns=hidden)
    elif kind == "verdicts":
        _require("column", columns, COLUMNS)
        table = judge(tables.with_controls(rows, results), getattr(study, "CHECKS", []))
        table = table[list(columns) or (COLUMNS if everything else BRIEF_VERDICTS)]
        keys = []
    elif kind == "rates":
        table = tables.rates_table(rows, _rates(study, rows, columns))
        keys = [*keys, "y", "x"]
        if table.empty:
            notes.append("A slope needs three sizes, each with two replicates and a positive mean.")
    else:
        _require("measured column", columns, measured_columns(rows))
        _require("key", by, keys)
        if by:
            keys = _grouping(rows, [*by, *([pivot] if pivot in keys else [])], notes)
        shown = columns or tables.shown_measures(None if everything else study, rows)
        if paired and not columns and not everything:
            # What depends on the graph alone differs by exactly zero.
            shown = [name for name in shown if rows[name].abs().max() > 0] or shown
        table = summarise(rows, shown, keys)
    _require("key", [pivot] if pivot else [], [key for key in keys if key in table])
    if form != "csv":
        table, fixed = tables.tidy(table, [key for key in keys if key not in (pivot, "y")])
        table = table if kind == "raw" else with_errors(table)
        if fixed:
            notes.append(f"In every line: {case_text(fixed)}")
    if pivot:
        table = tables.pivot(table, keys, pivot)
    return format_table(table, form, keys), notes


def _require(what: str, names: Iterable[str], known: Any) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"unknown {what} {name!r}: choose from {', '.join(known)}")


def _rates(study: Any, rows: pd.DataFrame, columns: Sequence[str]) -> list[Rate]:
    """The study's slopes, or those of the columns named, with any prediction that it has."""
    rates = tables.study_rates(study, rows)
    named = [rate.name or rate.y for rate in rates]
    others = measured_columns(rows) if "n" in rows else []
    _require("measured column", columns, dict.fromkeys([*named, *others]))
    chosen = [rate for rate in rates if not columns or (rate.name or rate.y) in columns]
    return chosen + [Rate(name) for name in columns if name not in named]


def _grouping(rows: pd.DataFrame, by: list[str], notes: list[str]) -> list[str]:
    """The keys asked for. Controls, and rows of other code, are never pooled with the rest."""
    by = list(dict.fromkeys(["role", *by, "version"]))
    if pooled := varying_keys(rows, by):
        notes.append(
            f"Pooled over {', '.join(pooled)}: standard errors treat the pooled rows as one "
            "independent sample."
        )
    return by
