"""Finds one stored row, and computes it again."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from .._utils.errors import InputError
from . import inputs, watch
from .design import Source
from .experiment import Outcome
from .loading import MEASURE, is_bundled, plugin_labels
from .parameters import Schema, spell
from .results import Results
from .versions import code_versions
from .where import select
from .worker import compute

TOLERANCE = 1e-6
"""Relative. Another processor, or another number of threads, may round differently."""
NEGLIGIBLE = 1e-12
"""A difference this small is rounding error around zero."""


class Replay(NamedTuple):
    """A replicate that is ready to be computed again."""

    key: dict[str, Any]
    changed: bool
    """Whether the code or the data differ from those that made the row."""
    upgraded: bool
    """Whether the row is a bundled study's from another release, whose results were others."""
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
    """Load the study and those of the user's plug-ins that this row needs."""
    manifest = results.manifest
    labels = plugin_labels(row[manifest.keys].to_dict())
    plugins = {
        label: plugin
        for label, plugin in manifest.parts.items()
        if label in labels or label.startswith(f"{MEASURE}=")
    }
    study = Source(manifest.module, manifest.imports, plugins).load()
    schema = Schema(study)
    stored = {name: row.get(name, default) for name, default in schema.defaults.items()}
    key = {
        name: schema.axis(name, [None if pd.isna(value) else value])[0]
        for name, value in stored.items()
    } | {"seed": int(row["seed"]), "replicate": int(row["replicate"])}
    code, versions = code_versions(study, labels), row["version"].split("+")
    edited = any(inputs.digest(path) not in seen for path, seen in results.inputs.items())
    unmodified = is_bundled(manifest.module) and not hasattr(study, "added_measures")
    seed, generators = int(row["replicate_seed"]), watch.shared_generators(study)
    return Replay(
        key,
        changed=edited or set(code.values()) != set(versions),
        upgraded=unmodified and code["study"] != versions[0],
        compute=lambda: compute(study, schema, key, seed, generators),
    )


def differences(values: Mapping[str, Any], row: pd.Series) -> list[str]:
    """The measures of a successful row that a replay has not reproduced."""
    stored = row.reindex(list(values)) if row["status"] == "ok" else {}
    return [name for name, value in stored.items() if not _same(values[name], value)]


def _same(new: Any, old: Any) -> bool:
    if pd.isna(new) or pd.isna(old):
        return bool(pd.isna(new) and pd.isna(old))
    if isinstance(new, str) or isinstance(old, str):
        return str(new) == str(old)
    return math.isclose(new, old, rel_tol=TOLERANCE, abs_tol=NEGLIGIBLE)
