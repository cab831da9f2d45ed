"""Importing a study, and the files that hold a user's plug-ins and measures."""

import contextlib
import functools
import importlib
import sys
import sysconfig
import traceback
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from .._utils import registry
from .._utils.errors import InputError
from .experiment import Outcome, as_outcome
from .inputs import InputLog, digest

MEASURE = "measure"
"""The kind in the label of a measure that a user adds to a study."""

Plugins = Mapping[str, Mapping[str, Any]]
"""For each ``"kind=name"``, its ``target`` (``module:attribute``) and keyword ``settings``."""

_STANDARD = sysconfig.get_path("stdlib")
_READ_AT_IMPORT: dict[str, tuple[Any, dict[str, str]]] = {}
"""For each module, its spec when it was seen to be imported, and the files that it read."""


def import_study(module: str, imports: Iterable[str] = (), plugins: Plugins | None = None) -> Any:
    """Import ``imports``, register ``plugins``, and import the study.

    Modules are given by their import path, or by the path of a .py file.
    """
    measures = load_plugins(imports, plugins or {})
    study = import_module(module)
    return _WithMeasures(study, measures) if measures else study


def load_plugins(imports: Iterable[str], plugins: Plugins) -> dict[str, Any]:
    """Register a user's manifolds, links, densities and estimators, and return the measures."""
    search_working_directory()
    for name in imports:
        import_module(name)
    measures = {}
    for label, plugin in plugins.items():
        kind, _, name = label.partition("=")
        module, _, attribute = plugin["target"].rpartition(":")
        try:
            found: Any = functools.reduce(getattr, attribute.split("."), import_module(module))
        except AttributeError:
            raise InputError(f"{label}: {module} has nothing named {attribute!r}") from None
        if not callable(found):
            raise InputError(f"{label}: {attribute} in {module} must be a function or a class")
        if kind == MEASURE:
            measures[name] = found
        else:
            registry.register(kind, name, registry.with_settings(label, found, plugin["settings"]))
    return measures


def search_working_directory() -> None:
    """As under ``python -m``, ``estimator=mine:fit`` finds mine.py in the working directory."""
    _search(Path.cwd())


class _WithMeasures:
    """A study with further columns, each a function of the parameters and the study's outcome."""

    def __init__(self, study: Any, measures: Mapping[str, Callable[[Any, Outcome], Any]]) -> None:
        self.original, self.added_measures = study, dict(measures)
        if hasattr(study, "MEASURES"):
            self.MEASURES = [*study.MEASURES, *measures]

    def __getattr__(self, name: str) -> Any:
        return getattr(self.original, name)

    def replicate(self, parameters: Any, seed: int) -> Outcome:
        outcome = as_outcome(self.original.replicate(parameters, seed))
        values = dict(outcome.values)
        for name, measure in self.added_measures.items():
            if name in values:
                raise ValueError(f"the study measures {name} already: give yours another name")
            values[name] = measure(parameters, outcome)
        return outcome._replace(values=values)


def is_bundled(module: str) -> bool:
    """Whether this import path leads into the bundled studies."""
    return module.startswith("clsverify.experiments.")


def read_at_import(name: str) -> tuple[Any, dict[str, str]]:
    """A module's spec, which a reload renews, and the digests of the files that it read then."""
    name = Path(name).stem if name.endswith(".py") else name
    spec = getattr(sys.modules.get(name), "__spec__", None)
    seen, files = _READ_AT_IMPORT.get(name, (spec, {}))
    if seen is not spec:
        _READ_AT_IMPORT[name] = spec, {path: digest(path) for path in files}
    return _READ_AT_IMPORT.get(name, (spec, {}))


def plugin_labels(values: Mapping[str, Any]) -> list[str]:
    """The ``kind=name`` of each plug-in that a cell's values name."""
    return [f"{kind}={value}" for key, value in values.items() if (kind := kind_of(key))]


def kind_of(key: str) -> str | None:
    """The kind of plug-in that a key names: ``manifold`` for ``manifold`` and ``true_manifold``."""
    kind = key.rpartition("_")[2]
    return kind if kind in registry.KINDS else None


def is_import_path(name: str) -> bool:
    """Whether a plug-in's name is ``module:attribute`` or ``module.attribute``, not a number."""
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
    log, fresh = InputLog(), (path.stem if path else name) not in sys.modules
    try:
        with contextlib.nullcontext() if is_bundled(name) else log.watching():
            module = importlib.import_module(path.stem if path else name)
    except Exception as error:
        raise InputError(f"cannot import {name}: {explain(error)}") from error
    if path and Path(module.__file__ or "").resolve() != path:
        raise InputError(f"{name} has the name of another module, {path.stem}: rename the file")
    if fresh:
        _READ_AT_IMPORT[module.__name__] = module.__spec__, log.files
    return module
