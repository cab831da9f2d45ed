"""Describes, for a hash, code that has no file, as in a notebook, and the values that it uses."""

import functools
import inspect
import pickle
import sys
from collections.abc import Iterator
from types import CodeType
from typing import Any

import joblib
import numpy as np

from .saved_code import is_installed

_SCRATCH: dict[int, Any] = {}
"""Containers that were empty when first seen. They are caches or logs, and not data."""


class Description:
    """Of some objects, and all that they name, down to the definitions that lie in files."""

    def __init__(self, *objects: Any) -> None:
        self.saved: set[tuple[str, str]] = set()
        """The (module, qualified name) of each definition in a file."""
        self._seen: dict[int, Any] = {}
        self.text = repr([self._describe(each, ()) for each in objects])

    def _describe(self, value: Any, attributes: tuple[str, ...]) -> Any:
        if isinstance(value, int | float | complex | str | bytes | None):
            return value
        if id(value) in self._seen and not inspect.ismodule(value):
            return "again"
        self._seen[id(value)] = value
        if inspect.ismodule(value):
            self.saved.update((value.__name__, name) for name in attributes)
            return value.__name__
        if isinstance(value, list | dict | set) and (not value or id(value) in _SCRATCH):
            _SCRATCH[id(value)] = value
            return "scratch"
        if isinstance(value, set | frozenset):
            return sorted(repr(self._describe(item, ())) for item in value)
        if inspect.isfunction(value) and "__file__" not in value.__globals__:
            return self._function(value)
        return [self._describe(part, ()) for part in self._parts(value)]

    def _function(self, function: Any) -> Any:
        codes = list(_nested(function.__code__))
        names = tuple(name for code in codes for name in code.co_names)
        used = [function.__globals__.get(name) for name in names]
        used += [value for code in codes for value in code.co_consts if not inspect.iscode(value)]
        used += [function.__defaults__, function.__kwdefaults__, *_closed_over(function)]
        return [code.co_code for code in codes], names, [self._describe(v, names) for v in used]

    def _parts(self, value: Any) -> list[Any]:
        if isinstance(value, list | tuple):
            return list(value)
        if isinstance(value, dict):
            return [part for item in value.items() for part in item]
        if isinstance(value, functools.partial):
            return [value.func, value.args, value.keywords]
        if isinstance(value, property):
            return [value.fget]
        if inspect.ismethod(value):
            return [value.__func__, value.__self__]
        if inspect.isclass(value) and _is_unsaved(value):
            own = [part for name, part in vars(value).items() if _is_written(name)]
            return [value.__bases__, *own]
        if inspect.isfunction(value):
            # By its code, since a decorator gives its wrapper the name of what it wraps.
            self.saved.add((value.__globals__["__name__"], value.__code__.co_qualname))
            # A library's closure may hold its caches, and any other's holds its settings.
            ours = value.__globals__["__name__"].partition(".")[0] == "clsverify"
            library = ours or is_installed(value.__globals__["__file__"])
            held = [getattr(value, "__wrapped__", None)] if library else _closed_over(value)
            return [value.__qualname__, *held]
        if hasattr(value, "__wrapped__"):
            return [value.__wrapped__]
        if hasattr(value, "__qualname__"):
            module = getattr(value, "__module__", None) or ""
            self.saved.add((module, value.__qualname__))
            return [value.__qualname__, getattr(value, "_settings", None)]
        if isinstance(value, np.random.Generator | np.random.RandomState):
            # Each replicate seeds it afresh.
            return [type(value)]
        file = getattr(sys.modules.get(type(value).__module__), "__file__", None) or ""
        if hasattr(value, "__dict__") and not is_installed(file):
            return [type(value), vars(value)]
        try:
            return [joblib.hash(value)]
        except (pickle.PicklingError, TypeError, AttributeError):
            # An open file or a lock, which holds no data of its own.
            return [type(value)]


def _is_written(name: str) -> bool:
    """Whether a class has this member from its author, and not from Python or a decorator."""
    generated = name.startswith("__") or name == "_abc_impl"
    return not generated or name in ("__init__", "__post_init__", "__call__")


def _is_unsaved(kind: type) -> bool:
    module = sys.modules.get(kind.__module__)
    return getattr(module, "__spec__", None) is None and not hasattr(module, "__file__")


def _closed_over(function: Any) -> list[Any]:
    return [cell.cell_contents for cell in getattr(function, "__closure__", None) or ()]


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _nested(inner)
