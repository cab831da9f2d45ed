"""Finds one stored row, and computes it again."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import pandas as pd

from .._utils.errors import InputError
from .design import Source, code_marks
from .experiment import Outcome
from .loading import kind_of
from .parameters import Schema, spell
from .results import Results
from .where import select
from .worker import compute


class Replay(NamedTuple):
    """A replicate that is ready to be computed again."""

    key: dict[str, Any]
    changed: bool
    """Whether the code differs from that which made the row."""
    compute: Callable[[], Outcome]


def choose_row(results: Results, where: Sequence[str]) -> pd.Series:
    """The one row that the conditions mean. What they leave open takes its default."""
    named = {condition.partition("=")[0] for condition in where}
    rows = select(results.rows if named & {"seed", "version"} else results.current, where)
    if rows.empty:
        raise InputError(f"{results.folder} holds no rows yet")
    manifest = results.manifest
    current = rows[rows.index.isin(results.current.index)]
    rows = current if len(current) else rows
    for key, default in {"role": "check", **manifest.defaults}.items():
        usual = rows[rows[key].isna() if default is None else rows[key] == default]
        rows = usual if len(usual) else rows
    if choices := [key for key in manifest.cell_keys if rows[key].nunique(dropna=False) > 1]:
        listed = [f"{key} ({spell(rows[key].drop_duplicates().tolist()[:12])})" for key in choices]
        raise InputError(f"several cells match: add to --where one value of {', '.join(listed)}")
    return rows.iloc[0]


def prepare_replay(results: Results, row: pd.Series) -> Replay:
    """Load the study and those of the user's parts that this row needs."""
    manifest = results.manifest
    labels = dict.fromkeys(f"{kind_of(key)}={row[key]}" for key in manifest.keys if kind_of(key))
    parts = {label: part for label, part in manifest.parts.items() if label in labels}
    study = Source(manifest.module, manifest.imports, parts).load()
    schema = Schema(study)
    stored = {name: row.get(name, default) for name, default in schema.defaults.items()}
    key = {
        name: schema.axis(name, [None if pd.isna(value) else value])[0]
        for name, value in stored.items()
    } | {"seed": int(row["seed"]), "replicate": int(row["replicate"])}
    changed = set(code_marks(study, labels).values()) != set(row["version"].split("+"))
    return Replay(key, changed, lambda: compute(study, schema, key, int(row["replicate_seed"])))
