"""Importing a study, and the files in which a user registers parts."""

import functools
import importlib
import sys
import sysconfig
import traceback
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from .._utils import registry
from .._utils.errors import InputError

_STANDARD = sysconfig.get_path("stdlib")

Parts = Mapping[str, Mapping[str, Any]]
"""For each ``"kind=name"``, its ``target`` (``module:attribute``) and keyword ``settings``."""


def import_study(
    module: str, imports: Iterable[str] = (), parts: Parts | None = None
) -> ModuleType:
    """Import ``imports``, register ``parts``, and import the study.

    Modules are given by their import path, or by the path of a .py file.
    """
    load_parts(imports, parts or {})
    return import_module(module)


def load_parts(imports: Iterable[str], parts: Parts) -> None:
    """Make a user's manifolds, links, densities and estimators known by their names."""
    # As under `python -m`, `estimator=mine:fit` finds mine.py in the working directory.
    _search(Path.cwd())
    for name in imports:
        import_module(name)
    for label, part in parts.items():
        kind, _, name = label.partition("=")
        module, _, attribute = part["target"].rpartition(":")
        try:
            found = functools.reduce(getattr, attribute.split("."), import_module(module))
        except AttributeError:
            raise InputError(f"{label}: {module} has nothing named {attribute!r}") from None
        if not callable(found):
            raise InputError(f"{label}: {attribute} in {module} must be a function or a class")
        registry.register(kind, name, registry.with_settings(label, found, part["settings"]))


def kind_of(key: str) -> str | None:
    """The kind of part that a key names: ``manifold`` for ``manifold`` and ``true_manifold``."""
    kind = key.rpartition("_")[2]
    return kind if kind in registry.KINDS else None


def is_import_path(name: str) -> bool:
    """Whether a part's name is ``module:attribute`` or ``module.attribute``, and not a number."""
    return ":" in name or "." in name.lstrip("-0123456789.")


def locate(module: str, folders: Iterable[Path]) -> str:
    """A user's module as the absolute path of its file, which then works from any folder."""
    name = module if module.endswith(".py") else f"{module}.py"
    files = (folder / name for folder in folders)
    return next((str(file.resolve()) for file in files if file.is_file()), module)


def explain(error: BaseException) -> str:
    """An exception in one line, with the innermost place in code that is not a library's."""
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if "site-packages" not in frame.filename
        and not frame.filename.startswith(("<", str(Path(__file__).parent), _STANDARD))
    ]
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {' '.join(str(error).split())[:500]}{place}"


def _search(folder: Path) -> None:
    # Last, so that a user's file never shadows a library.
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def import_module(name: str) -> ModuleType:
    """The module with this import path, or in this .py file."""
    path = Path(name).resolve() if name.endswith(".py") else None
    if path:
        # Results that were made on another machine name the file where it lay there.
        path = path if path.is_file() else Path(path.name).resolve()
        if not path.is_file():
            raise InputError(f"cannot find the file {name}, nor {path.name} in this folder")
        _search(path.parent)
    try:
        module = importlib.import_module(path.stem if path else name)
    except Exception as error:
        raise InputError(f"cannot import {name}: {explain(error)}") from error
    if path and Path(module.__file__ or "").resolve() != path:
        raise InputError(f"{name} has the name of another module, {path.stem}: rename the file")
    return module
