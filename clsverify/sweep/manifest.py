"""What a results folder says about itself: one immutable record per run, under ``runs/``."""

import dataclasses
import datetime
import json
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .._utils.errors import InputError

FORMAT = 1


@dataclasses.dataclass(frozen=True)
class Manifest:
    """The record of one run or, from `combine`, of all the runs in a folder."""

    experiment: str
    module: str
    """The study's import path, or the absolute path of a user's file."""
    description: str = ""
    claims: list[str] = dataclasses.field(default_factory=list)
    imports: list[str] = dataclasses.field(default_factory=list)
    """Modules or files that register a user's parts."""
    parts: dict[str, dict[str, Any]] = dataclasses.field(default_factory=dict)
    """The user's parts that a YAML file or an import path names; see `loading.Parts`."""
    data_keys: list[str] = dataclasses.field(default_factory=list)
    method_keys: list[str] = dataclasses.field(default_factory=list)
    defaults: dict[str, Any] = dataclasses.field(default_factory=dict)
    seeds: list[int] = dataclasses.field(default_factory=lambda: [0])
    code: dict[str, str] = dataclasses.field(default_factory=dict)
    """Fingerprints of the study and of each named part; a row's version joins them with "+"."""
    config: dict[str, Any] = dataclasses.field(default_factory=dict)
    """The resolved config, with the blocks of the grid after overrides."""
    versions: dict[str, str] = dataclasses.field(default_factory=dict)
    """Of Python and the libraries."""
    arguments: list[list[str]] = dataclasses.field(default_factory=list)
    """What followed ``clsverify run`` and shaped the grid, for each run."""
    skipped: list[str] = dataclasses.field(default_factory=list)
    """Impossible cells, each with its reason."""
    started: str = ""
    format: int = FORMAT

    @property
    def keys(self) -> list[str]:
        """The data parameters, then the method parameters."""
        return [*self.data_keys, *self.method_keys]

    @property
    def cell_keys(self) -> list[str]:
        """Rows are replicates of one cell, and may be averaged, only if they agree in these."""
        return ["role", *self.keys, "seed", "version"]

    @property
    def commands(self) -> list[str]:
        """The shell commands that compute the folder's current rows."""
        return [shlex.join(["clsverify", "run", *arguments]) for arguments in self.arguments]


def read_manifests(folder: Path) -> tuple[list[Manifest], list[Path]]:
    """The records of a folder, oldest first, and the files among them that are damaged."""
    records, damaged = [], []
    for path in sorted(folder.glob("runs/[!.]*.json")):
        try:
            fields = json.loads(path.read_bytes())
            record = Manifest(**fields) if fields["format"] <= FORMAT else None
        except (ValueError, TypeError, KeyError):
            damaged.append(path)
            continue
        if record is None:
            raise InputError(
                f"{path} has format {fields['format']}, and this clsverify reads up to "
                f"{FORMAT}: upgrade it"
            )
        records.append(record)
    names = sorted({record.experiment for record in records})
    if len(names) > 1:
        raise InputError(f"{folder} mixes the experiments {' and '.join(names)}: keep them apart")
    return sorted(records, key=lambda record: record.started), damaged


def time_after(history: list[Manifest]) -> str:
    """The time now; this run must sort last even if another machine's clock ran ahead."""
    times = [datetime.datetime.fromisoformat(record.started) for record in history[-1:]]
    later = [time + datetime.timedelta(microseconds=1) for time in times]
    return max([datetime.datetime.now(datetime.UTC), *later]).isoformat(timespec="microseconds")


def combine(records: Sequence[Manifest]) -> Manifest:
    """The newest record, with the keys, fingerprints and commands that the others add."""
    newest = records[-1]
    code = {name: mark for record in records for name, mark in record.code.items()}
    # A key that a row lacks was added after it, and had its first default then.
    defaults = {key: value for record in records[::-1] for key, value in record.defaults.items()}
    method_keys = dict.fromkeys(key for record in records[::-1] for key in record.method_keys)
    current = [
        record
        for record in records
        if set(record.seeds) & set(newest.seeds) and record.code.get("study") == code.get("study")
    ]
    # A repeated command keeps its last place, so that the last command sets the current seeds.
    commands = [tuple(arguments) for record in current for arguments in record.arguments]
    return dataclasses.replace(
        newest,
        data_keys=[key for key in defaults if key not in method_keys],
        method_keys=list(method_keys),
        defaults=defaults,
        code=code,
        imports=list(dict.fromkeys(name for record in current for name in record.imports)),
        parts={label: part for record in records for label, part in record.parts.items()},
        arguments=[list(arguments) for arguments in dict.fromkeys(commands[::-1])][::-1],
    )
