"""Names for the plug-ins: manifolds, links, node densities and estimators.

The bundled ones are the YAML files in conf/KIND/, which are their only list.
"""

import dataclasses
import functools
import importlib.resources
import inspect
import pkgutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from .errors import InputError

KINDS = ("manifold", "link", "density", "estimator")
BUNDLED = Path(str(importlib.resources.files("clsverify.conf"))).resolve()
"""The folder of the bundled config groups."""

_FIELDS_FROM_KEYS = ("dim", "radius", "threshold", "temperature", "bound")
"""The fields that every manifold or link has, which take their values from a study's keys."""
_PARTS: dict[str, dict[str, Any]] = {kind: {} for kind in KINDS}
"""What `register` was given."""


def register(kind: str, name: str, part: Any) -> None:
    """Give a name to a plug-in, in this process. It replaces a bundled one of that name.

    Parameters
    ----------
    kind : {"manifold", "link", "density", "estimator"}
        The kind of plug-in.
    name : str
        The value by which a study's key chooses it.
    part : class, function or str
        The plug-in, or its import path ``module:attribute``.

    Returns
    -------
    None
    """
    _check_kind(kind)
    _PARTS[kind][name] = part


def resolve(kind: str, name: str) -> Any:
    """The plug-in with this name.

    Parameters
    ----------
    kind : {"manifold", "link", "density", "estimator"}
        The kind of plug-in.
    name : str
        A bundled or registered name, or an import path ``module:attribute``.

    Returns
    -------
    class or function
        The plug-in, with the settings of its YAML file applied.

    Examples
    --------
    >>> import clsverify as cv
    >>> cv.resolve("manifold", "sphere") is cv.Sphere
    True
    """
    _check_kind(kind)
    if name in _PARTS[kind]:
        part = _PARTS[kind][name]
        return _imported(kind, part) if isinstance(part, str) else part
    if name in _bundled(kind):
        return _load_bundled(kind, name)
    if "." not in name and ":" not in name:
        raise InputError(
            f"unknown {kind} {name!r}: choose from {', '.join(names(kind))}, "
            "or give module:attribute"
        )
    return _imported(kind, name)


def names(kind: str) -> list[str]:
    """The bundled and the registered names of one kind."""
    return list(dict.fromkeys([*_bundled(kind), *_PARTS[kind]]))


def is_registered(kind: str, name: str) -> bool:
    """Whether `register` was given this name."""
    return name in _PARTS[kind]


def with_settings(label: str, part: Any, settings: Mapping[str, Any]) -> Any:
    """Apply a function's keyword arguments, or a class's own fields and class attributes."""
    if not settings:
        return part
    if not isinstance(part, type):
        try:
            inspect.signature(part).bind_partial(**settings)
        except TypeError as error:
            raise InputError(f"{label}: its function {error}") from None
        return functools.partial(part, **settings)
    declared = dataclasses.fields(part) if dataclasses.is_dataclass(part) else ()
    fields = {field.name: settings[field.name] for field in declared if field.name in settings}
    attributes = {name: value for name, value in settings.items() if name not in fields}
    for name in settings:
        if name in _FIELDS_FROM_KEYS:
            raise InputError(f"{label}: {name} comes from the study's keys, so set it in the grid")
        if name in attributes and not hasattr(part, name):
            raise InputError(f"{label}: {part.__name__} has no field or class attribute {name}")
    if attributes:
        origin = {"__module__": part.__module__, "__qualname__": part.__qualname__}
        part = type(part.__name__, (part,), {**attributes, **origin, "_settings": attributes})
    return functools.partial(part, **fields) if fields else part


def _check_kind(kind: str) -> None:
    if kind not in KINDS:
        raise InputError(f"unknown kind of plug-in {kind!r}: choose from {', '.join(KINDS)}")


@functools.cache
def _bundled(kind: str) -> dict[str, Path]:
    return {path.stem: path for path in sorted((BUNDLED / kind).glob("*.yaml"))}


@functools.cache
def _load_bundled(kind: str, name: str) -> Any:
    settings = yaml.safe_load(_bundled(kind)[name].read_bytes())
    settings.pop("description", None)
    part = _imported(kind, settings.pop("_target_"))
    return with_settings(f"{kind}={name}", part, settings)


def _imported(kind: str, path: str) -> Any:
    try:
        return pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"cannot import the {kind} {path!r}: {error}") from error
