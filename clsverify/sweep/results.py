"""Reading a results folder. Imports neither JAX, Hydra nor matplotlib."""

import contextlib
import dataclasses
import functools
import shlex
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from .._utils.errors import InputError
from .._utils.formula import Formula
from . import screening, store, watch
from .loading import import_study, kind_of
from .manifest import Manifest, combine, read_manifests, row_version
from .parameters import FORMULA_PREFIX, WARNINGS, Schema

_LAST_COLUMNS = ("status", "error", WARNINGS, "seconds", "replicate_seed", "finished")


@dataclasses.dataclass(frozen=True)
class Results:
    """What a results folder holds.

    Attributes
    ----------
    folder : Path
        The folder.
    manifest : Manifest
        Its experiment, keys, defaults, seeds, commands and library versions.
    rows : DataFrame
        One row per replicate, failed ones included, of every seed and version. Most uses want
        `current`. The columns before ``replicate`` identify a cell.
    damaged : list of Path
        Files that could not be read; the next run recomputes their rows.
    origins : DataFrame
        For each label of ``rows.index``, the ``part`` that holds the row and its ``position``.
    inputs : dict
        The data files that the study has read, each with the digest that current rows saw.
    unfinished : bool
        Whether the newest run has stored no row, so that an earlier one decides what is current.
    """

    folder: Path
    manifest: Manifest
    rows: pd.DataFrame
    damaged: list[Path]
    origins: pd.DataFrame
    inputs: dict[str, str]
    unfinished: bool = False

    @functools.cached_property
    def current(self) -> pd.DataFrame:
        """The rows with the newest run's seeds, code and data, whichever run computed them."""
        keys = [key for key in self.manifest.keys if kind_of(key)]
        kept = np.zeros(len(self.rows), bool)
        for positions in self.rows.groupby(["version", *keys], dropna=False).indices.values():
            row = self.rows.iloc[positions[0]]
            expected = row_version(self.manifest.code, row[keys].to_dict())
            kept[positions] = set(row["version"].split("+")) == set(expected.split("+"))
        return plain_numbers(self.rows[kept & self.rows["seed"].isin(self.manifest.seeds)])

    @property
    def notes(self) -> list[str]:
        """Sentences on what `current` leaves out."""
        notes = [f"{path} is damaged; the next run recomputes its rows." for path in self.damaged]
        if self.unfinished:
            notes.append("The newest run has stored no rows, so these are an earlier run's.")
        aside = self.rows.drop(self.current.index).groupby(["seed", "version"]).size()
        return notes + [
            f"{count} rows with seed={seed} version={version} are kept but set aside: "
            "the newest run has another seed, other code or other data."
            for (seed, version), count in aside.items()
        ]

    def arrays(self, row: pd.Series) -> dict[str, np.ndarray]:
        """The arrays stored with a row of `rows`, which is known by its index label."""
        part, position = self.origins.loc[row.name]
        try:
            return store.unpack_arrays(_array_column(Path(part))[position])
        except FileNotFoundError:
            # Another run has joined its parts since this folder was read.
            key = [*self.manifest.cell_keys, "replicate"]
            moved = read_results(self.folder, self.manifest)
            same = moved.rows[key].reset_index().merge(self.rows.loc[[row.name], key])
            if same.empty:
                raise
            return moved.arrays(moved.rows.loc[same["index"].iloc[0]])

    def replay_command(self, row: Mapping[str, Any]) -> str:
        """The shell command that computes this row again."""
        keys = [key for key in self._varying if key != "replicate"] + ["replicate"]
        where = [f"{key}={'null' if pd.isna(row[key]) else row[key]}" for key in keys]
        return shlex.join(["clsverify", "replay", str(self.folder), "--where", *where])

    @functools.cached_property
    def _varying(self) -> list[str]:
        return [key for key in self.manifest.cell_keys if self.rows[key].nunique(dropna=False) > 1]


def read_records(folder: Path) -> tuple[list[Manifest], list[Path]]:
    """The records of a results folder, of which there is at least one, and the damaged ones."""
    records, damaged = read_manifests(folder)
    if damaged and not records:
        raise InputError(f"{damaged[0]} is damaged: repeat the run, which keeps the stored rows")
    if not records:
        raise InputError(f"{folder} holds no results: give the folder that a run wrote (its out=)")
    return records, damaged


def open_results(folder: str | Path) -> Results:
    """The rows of a results folder, with its manifest and the rows' arrays.

    Parameters
    ----------
    folder : str or Path
        The ``out`` of a run.

    Returns
    -------
    Results
        Its ``current`` rows are those that tables and the report use.
    """
    records, damaged = read_records(Path(folder))
    results = newest = read_results(Path(folder), combine(records))
    # A run that was stopped before its first row must not hide the rows before it.
    while results.current.empty and len(newest.rows) and len(records) > 1:
        records = records[:-1]
        results = dataclasses.replace(read_results(Path(folder), combine(records)), unfinished=True)
    results = newest if results.current.empty else results
    return dataclasses.replace(results, damaged=damaged + results.damaged)


def open_study(folder: str | Path) -> tuple[Results, Any]:
    """The results and their study. Keys that the study has gained since have their defaults."""
    results = open_results(folder)
    manifest = results.manifest
    study = import_study(manifest.module, manifest.imports, manifest.parts)
    schema = Schema(study)
    gained = [key for key in schema.defaults if key not in results.rows]
    if not gained:
        return results, study
    manifest = dataclasses.replace(
        manifest,
        data_keys=[*manifest.data_keys, *(key for key in gained if key in schema.data_keys)],
        method_keys=[*manifest.method_keys, *(key for key in gained if key in schema.method_keys)],
        defaults=manifest.defaults | {key: schema.defaults[key] for key in gained},
    )
    wider = read_results(results.folder, manifest)
    return dataclasses.replace(wider, damaged=results.damaged, unfinished=results.unfinished), study


def load_results(folder: str | Path, *, set_aside: bool = False) -> pd.DataFrame:
    """The current rows of a results folder, one per replicate, failed ones included.

    Parameters
    ----------
    folder : str or Path
        The ``out`` of a run.
    set_aside : bool
        Whether to include the rows of earlier seeds, code or data. The columns ``seed`` and
        ``version`` tell them apart, and they must not be averaged with the others.

    Returns
    -------
    DataFrame
        The keys of the cell, ``replicate``, the measured columns, and ``status``, ``error``,
        ``replicate_warnings`` and ``seconds``.
    """
    results = open_results(folder)
    for path in results.damaged:
        warnings.warn(f"{path} is damaged; the next run recomputes its rows", stacklevel=2)
    return results.rows if set_aside else results.current.reset_index(drop=True)


def read_results(folder: Path, manifest: Manifest) -> Results:
    """The rows of a folder without duplicates: a success beats a failure, else the newest wins."""
    key = [*manifest.cell_keys, "replicate"]
    tables, damaged = _read_parts(folder, {"role", "seed", "version", "replicate", "status"})
    by_schema: dict[pa.Schema, list[Path]] = {}
    for path, table in tables.items():
        by_schema.setdefault(table.schema, []).append(path)
    frames = [
        _frame({path: tables[path] for path in paths}, manifest) for paths in by_schema.values()
    ]
    stored = dict.fromkeys(name for schema in by_schema for name in schema.names)
    others = [name for name in stored if name not in (*key, *_LAST_COLUMNS)]
    hidden = {watch.INPUTS, *watch.DRAWS, *(FORMULA_PREFIX + name for name in manifest.keys)}
    measures = [name for name in others if name not in hidden]
    rows = pd.concat(frames or [pd.DataFrame()], ignore_index=True)
    rows = rows.reindex(columns=[*key, *others, *_LAST_COLUMNS, "_part", "_position"])
    values = _restore_formulas(rows, manifest.keys)
    inputs = screening.label_old_inputs(rows, manifest.config.get("inputs", {}))
    # Statuses sort as "failed" < "ok".
    rows = rows.sort_values(["status", "finished"]).drop_duplicates(key, keep="last")
    rows = rows.sort_values(key, ignore_index=True)
    for name in ("error", WARNINGS):
        rows[name] = rows[name].fillna("") if rows[name].notna().any() else ""
    screening.fail_repeats(rows, manifest.cell_keys, measures)
    for name in rows.columns[rows.dtypes == "object"]:
        if pd.api.types.infer_dtype(rows[name]) == "boolean":
            rows[name] = rows[name].astype("boolean")
    origins = pd.DataFrame({"part": rows["_part"], "position": rows["_position"]})
    rows = rows[[*key, *values, *measures, *_LAST_COLUMNS]]
    return Results(folder, manifest, rows, damaged, origins, inputs)


def _restore_formulas(rows: pd.DataFrame, keys: list[str]) -> list[str]:
    """Put each formula in its key's column, so that it is one series, and its values in another."""
    added = []
    for key in keys:
        if FORMULA_PREFIX + key in rows:
            pairs = zip(rows[FORMULA_PREFIX + key], rows[key], strict=True)
            mixed = [Formula(text) if isinstance(text, str) else value for text, value in pairs]
            added.append(f"{key}_at_n")
            rows[added[-1]] = rows[key]
            rows[key] = pd.Series(mixed, index=rows.index, dtype=object)
    return added


def plain_numbers(rows: pd.DataFrame) -> pd.DataFrame:
    """After a selection, make a column of numbers of each key that has no formula left."""
    for key in [key for key in rows if f"{key}_at_n" in rows and rows[key].dtype == object]:
        if not any(isinstance(value, str) for value in rows[key].unique()):
            rows = rows.astype({key: float}).drop(columns=f"{key}_at_n")
    return rows


def _read_parts(folder: Path, required: set[str]) -> tuple[dict[Path, pa.Table], list[Path]]:
    tables: dict[Path, pa.Table] = {}
    damaged: list[Path] = []
    # Another run may join its parts meanwhile, so look again until nothing has gone missing.
    vanished = True
    while vanished:
        vanished = False
        for path in store.list_parts(folder):
            if path in tables or path in damaged:
                continue
            try:
                table = store.read_part(path)
                if not required <= set(table.column_names):
                    raise store.Damaged(path)
                tables[path] = table
            except store.Damaged:
                damaged.append(path)
            except FileNotFoundError:
                vanished = vanished or not path.is_symlink()
    return tables, damaged


def _frame(tables: Mapping[Path, pa.Table], manifest: Manifest) -> pd.DataFrame:
    table = pa.concat_tables(tables.values())
    added = {
        key: default
        for key, default in manifest.defaults.items()
        if key not in table.column_names and default is not None
    }
    # A column of nulls has no type, and would turn the same column of other parts into objects.
    frame = table.select([f.name for f in table.schema if f.type != pa.null()]).to_pandas()
    lengths = [len(part) for part in tables.values()]
    return frame.assign(
        **added,
        _part=np.repeat(np.array([str(path) for path in tables], dtype=object), lengths),
        _position=np.concatenate([np.arange(length) for length in lengths]),
    )


@functools.lru_cache(maxsize=64)
def _array_column(part: Path) -> list[bytes | None]:
    table = store.read_part(part, arrays=True)
    with contextlib.suppress(KeyError):
        return table[store.ARRAYS].to_pylist()
    return [None] * len(table)
