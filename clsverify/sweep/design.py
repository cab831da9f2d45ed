"""What a run is asked for: a study, and the blocks of its grid."""

import dataclasses
import functools
import inspect
import json
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from .._utils import registry
from .._utils.errors import InputError
from .fingerprint import fingerprint
from .loading import import_study, is_import_path, load_parts
from .parameters import at_least
from .unsaved import unsaved_code

ROLES = ("check", "control")


@dataclasses.dataclass(frozen=True)
class Block:
    """A Cartesian product of axes. Keys that it leaves out keep their defaults."""

    name: str
    role: str
    axes: dict[str, list[Any]]
    replicates: int


def make_block(
    name: str, text: Mapping[str, Any], shared: Mapping[str, Any], overrides: Mapping[str, Any]
) -> Block:
    """A block from its ``text`` in a config. Each of these replaces the axes before it: the
    ``shared`` ones, the block's ``grid``, the command line's ``overrides``, the block's ``pin``.
    """
    fields = ("role", "grid", "pin", "replicates")
    if not isinstance(text, Mapping) or not set(text) <= set(fields):
        raise InputError(f"the block {name} may hold only {', '.join(fields)}, but it is {text}")
    role, grid, pin = text.get("role", "check"), text.get("grid") or {}, text.get("pin") or {}
    if role not in ROLES:
        raise InputError(f"the block {name} has role {role!r}: choose from {', '.join(ROLES)}")
    if not (isinstance(grid, Mapping) and isinstance(pin, Mapping)):
        raise InputError(f"in the block {name}, grid and pin must map keys to values")
    own = {"replicates": text["replicates"]} if "replicates" in text else {}
    axes = {**shared, **own, **grid, **overrides, **pin}
    replicates = at_least("replicates", axes.pop("replicates"), 1)
    return Block(name, role, {key: listed(values) for key, values in axes.items()}, replicates)


def listed(values: Any) -> list[Any]:
    """An axis as a list: one value is an axis too."""
    several = isinstance(values, Iterable) and not isinstance(values, str | Mapping)
    return list(values) if several else [values]


@dataclasses.dataclass(frozen=True)
class Source:
    """Where a study's code is, in a form that any process can load."""

    module: str
    imports: list[str] = dataclasses.field(default_factory=list)
    parts: dict[str, dict[str, Any]] = dataclasses.field(default_factory=dict)
    loaded: Any = None
    """A study that exists only in this process, such as one defined in a notebook."""
    marks: dict[str, str] = dataclasses.field(default_factory=dict)
    """The fingerprints that the code had when the run was planned."""

    def load(self) -> Any:
        """The study, with the user's parts registered."""
        if self.loaded is None:
            return import_study(self.module, self.imports, self.parts)
        load_parts(self.imports, self.parts)
        return self.loaded


@dataclasses.dataclass(frozen=True)
class Design:
    """A study and its grid."""

    name: str
    source: Source
    blocks: list[Block]
    seeds: list[int]
    description: str = ""
    claims: list[str] = dataclasses.field(default_factory=list)
    arguments: list[str] = dataclasses.field(default_factory=list)
    """What to give ``clsverify run`` for this grid."""
    config: dict[str, Any] = dataclasses.field(default_factory=dict)


def code_marks(study: Any, labels: Iterable[str]) -> dict[str, str]:
    """The fingerprints of a study, and of the user's parts among these ``kind=name`` labels."""
    parts = {label: _part_mark(*label.split("=", 1)) for label in sorted(labels) if "=" in label}
    return {"study": _study_mark(study)} | {label: mark for label, mark in parts.items() if mark}


def _study_mark(study: Any) -> str:
    """It covers the library code that the study uses, and so the bundled parts."""
    version = getattr(study, "VERSION", None)
    starts = [_start(study.replicate), _start(study.Parameters)]
    if inspect.ismodule(study):
        starts += [(study.__name__, "replicate"), (study.__name__, "Parameters")]
    if version is None:
        return fingerprint(starts, unsaved_code(study.replicate))
    return fingerprint(starts, str(version), without=starts[0][0])


def _part_mark(kind: str, name: str) -> str | None:
    if not (registry.is_registered(kind, name) or is_import_path(name)):
        return None
    part = registry.resolve(kind, name)
    settings = [getattr(part, "_settings", None)]
    while isinstance(part, functools.partial):
        settings.append([part.args, part.keywords])
        part = part.func
    part = inspect.unwrap(part)
    # A function that another function made differs from its siblings by what it closed over.
    settings += [cell.cell_contents for cell in getattr(part, "__closure__", None) or ()]
    text = json.dumps(settings, sort_keys=True, default=_plain)
    return fingerprint([_start(part)], f"{kind}={name} {text} {unsaved_code(part)}")


def _start(code: Any) -> tuple[str, str]:
    named = code if hasattr(code, "__qualname__") else type(code)
    return named.__module__, named.__qualname__.partition(".")[0]


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else type(value).__name__
