"""What a results folder says about itself: one immutable record per run, under ``runs/``."""

import dataclasses
import datetime
import functools
import json
import shlex
import typing
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .._utils.errors import InputError
from .._utils.files import patiently
from .._utils.registry import KINDS
from .loading import MEASURE, kind_of, plugin_labels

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
    """Modules or files that register a user's plug-ins."""
    parts: dict[str, dict[str, Any]] = dataclasses.field(default_factory=dict)
    """The plug-ins and measures that a YAML file or an import path names: `loading.Plugins`."""
    data_keys: list[str] = dataclasses.field(default_factory=list)
    method_keys: list[str] = dataclasses.field(default_factory=list)
    defaults: dict[str, Any] = dataclasses.field(default_factory=dict)
    seeds: list[int] = dataclasses.field(default_factory=lambda: [0])
    code: dict[str, str] = dataclasses.field(default_factory=dict)
    """The versions of the study and of the user's plug-ins; a row's joins them with "+"."""
    config: dict[str, Any] = dataclasses.field(default_factory=dict)
    """The size, the ``blocks`` of the grid after overrides, and the digests of known ``inputs``."""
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
    def labels(self) -> set[str]:
        """The ``kind=name`` of each plug-in in the grid, bundled or not."""
        return grid_labels(self.defaults, [block["axes"] for block in self.config["blocks"]])

    @property
    def commands(self) -> list[str]:
        """The shell commands that compute the folder's current rows."""
        return [shlex.join(["clsverify", "run", *arguments]) for arguments in self.arguments]


def grid_labels(defaults: Mapping[str, Any], blocks: Sequence[Mapping[str, Any]]) -> set[str]:
    """The ``kind=name`` of each plug-in that these blocks of axes use."""
    return {
        label
        for key, default in defaults.items()
        for axes in blocks
        if kind_of(key)
        for value in axes.get(key, [default])
        for label in plugin_labels({key: value})
    }


def row_version(code: Mapping[str, str], values: Mapping[str, Any]) -> str:
    """The version of the rows that this code makes for a cell with these values."""
    labels = dict.fromkeys(["study", *plugin_labels(values)])
    return "+".join(code[label] for label in labels if label in code)


def read_manifests(folder: Path) -> tuple[list[Manifest], list[Path]]:
    """The records of a folder, oldest first, and the files among them that are damaged."""
    records, damaged = [], []
    for path in sorted(folder.glob("runs/[!.]*.json")):
        try:
            fields = json.loads(patiently(path.read_bytes))
            record = _checked(Manifest(**fields)) if fields["format"] <= FORMAT else None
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


def _checked(record: Manifest) -> Manifest:
    """The record, or an error if any value is not of the form that a run writes."""
    for name, kind in _field_types().items():
        _check_type(getattr(record, name), kind)
    scalar = int | float | str | None
    _check_type(record.defaults, dict[str, scalar])
    _check_type([block["axes"] for block in record.config["blocks"]], list[dict[str, list]])
    _check_type(record.config.get("inputs", {}), dict[str, str])
    for label, plugin in record.parts.items():
        _check_type(plugin["target"], str)
        _check_type(plugin["settings"], dict)
        if label.partition("=")[0] not in (*KINDS, MEASURE):
            raise ValueError(label)
    dated = datetime.datetime.fromisoformat(record.started).tzinfo is not None
    complete = record.experiment and record.module and record.seeds and record.code["study"]
    if not (dated and complete and set(record.keys) == set(record.defaults)):
        raise ValueError(record.started)
    return record


@functools.cache
def _field_types() -> dict[str, Any]:
    return typing.get_type_hints(Manifest)


def _check_type(value: Any, kind: Any) -> None:
    container = typing.get_origin(kind)
    if container in (list, dict):
        _check_type(value, container)
        for item in value.values() if container is dict else value:
            _check_type(item, typing.get_args(kind)[-1])
    elif kind is not Any and not isinstance(value, kind):
        raise TypeError(value)


def time_after(history: list[Manifest]) -> str:
    """The time now; this run must sort last even if another machine's clock ran ahead."""
    times = [datetime.datetime.fromisoformat(record.started) for record in history[-1:]]
    later = [time + datetime.timedelta(microseconds=1) for time in times]
    return max([datetime.datetime.now(datetime.UTC), *later]).isoformat(timespec="microseconds")


def combine(records: Sequence[Manifest]) -> Manifest:
    """The newest record, with the keys, plug-ins and commands that the others add."""
    newest = records[-1]
    code: dict[str, str] = {}
    plugins: dict[str, dict[str, Any]] = {}
    for record in records:
        # A name that a run used without listing it meant the bundled plug-in by then.
        used, kinds = record.labels, {kind_of(key) for key in record.keys}
        kept = {name for name in (*code, *plugins) if name.partition("=")[0] in kinds} - used
        code = {name: value for name, value in code.items() if name in kept} | record.code
        plugins = {name: value for name, value in plugins.items() if name in kept} | record.parts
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
        parts=plugins,
        arguments=[list(arguments) for arguments in dict.fromkeys(commands[::-1])][::-1],
    )
