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
from . import store
from .manifest import Manifest, combine, read_manifests


@dataclasses.dataclass(frozen=True)
class Results:
    """What a folder holds."""

    folder: Path
    manifest: Manifest
    rows: pd.DataFrame
    """One row per replicate, failed ones included, of every seed and version."""
    damaged: list[Path]
    """Files that could not be read; the next run recomputes their rows."""
    origins: pd.DataFrame
    """For each label of ``rows.index``, the ``part`` that holds the row and its ``position``."""

    @functools.cached_property
    def current(self) -> pd.DataFrame:
        """The rows with the newest run's seeds and code, whichever run computed them."""
        marks = set(self.manifest.code.values())
        versions = [v for v in self.rows["version"].unique() if set(v.split("+")) <= marks]
        return self.rows[
            self.rows["version"].isin(versions) & self.rows["seed"].isin(self.manifest.seeds)
        ]

    @property
    def notes(self) -> list[str]:
        """Sentences on what `current` leaves out."""
        notes = [f"{path} is damaged; the next run recomputes its rows." for path in self.damaged]
        aside = self.rows.drop(self.current.index).groupby(["seed", "version"]).size()
        return notes + [
            f"{count} rows with seed={seed} version={version} are kept but set aside: "
            "the newest run has another seed or other code."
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


def read_record(folder: Path) -> tuple[Manifest, list[Path]]:
    """What the runs of a results folder say together, and the records that are damaged."""
    records, damaged = read_manifests(folder)
    if damaged and not records:
        raise InputError(f"{damaged[0]} is damaged: repeat the run, which keeps the stored rows")
    if not records:
        raise InputError(f"{folder} holds no results: give the folder that a run wrote (its out=)")
    return combine(records), damaged


def open_results(folder: str | Path) -> Results:
    """The rows and manifest of a results folder."""
    manifest, damaged = read_record(Path(folder))
    results = read_results(Path(folder), manifest)
    return dataclasses.replace(results, damaged=damaged + results.damaged)


def load_results(folder: str | Path) -> pd.DataFrame:
    """Every stored row of a results folder, one per replicate.

    Failed replicates are included (``status``), as are all values of ``seed`` and ``version``.
    """
    results = open_results(folder)
    for path in results.damaged:
        warnings.warn(f"{path} is damaged; the next run recomputes its rows", stacklevel=2)
    return results.rows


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
    last = ["status", "error", "seconds", "replicate_seed", "finished", "_part", "_position"]
    measured = [name for schema in by_schema for name in schema.names if name not in last]
    rows = pd.concat(frames or [pd.DataFrame()], ignore_index=True)
    rows = rows.reindex(columns=list(dict.fromkeys([*key, *measured, *last])))
    # Statuses sort as "failed" < "ok".
    rows = rows.sort_values(["status", "finished"]).drop_duplicates(key, keep="last")
    rows = rows.sort_values(key, ignore_index=True)
    rows["error"] = rows["error"].fillna("") if rows["error"].notna().any() else ""
    for name in rows.columns[rows.dtypes == "object"]:
        if pd.api.types.infer_dtype(rows[name]) == "boolean":
            rows[name] = rows[name].astype("boolean")
    origins = pd.DataFrame({"part": rows.pop("_part"), "position": rows.pop("_position")})
    return Results(folder, manifest, rows, damaged, origins)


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
