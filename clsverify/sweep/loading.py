"""Importing a study, and the files in which a user registers parts."""

import importlib
import sys
import traceback
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType

from ..errors import InputError


def import_study(module: str, imports: Iterable[str] = ()) -> ModuleType:
    """Import ``imports`` and then the study. Each is an import path or the path of a .py file."""
    # As under `python -m`, `estimator=mine:fit` finds mine.py in the working directory.
    _search(Path.cwd())
    for name in imports:
        _import(name)
    return _import(module)


def _search(folder: Path) -> None:
    # Last, so that a user's file never shadows a library.
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def _import(name: str) -> ModuleType:
    path = Path(name).resolve() if name.endswith(".py") else None
    if path:
        if not path.is_file():
            raise InputError(f"cannot find the file {name}")
        _search(path.parent)
    try:
        module = importlib.import_module(path.stem if path else name)
    except Exception as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.name == "<module>"]
        place = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
        raise InputError(f"cannot import {name}: {type(error).__name__}: {error}{place}") from error
    if path and Path(module.__file__ or "").resolve() != path:
        raise InputError(f"{name} has the name of another module, {path.stem}: rename the file")
    return module
