"""The version of a row, so that rows of different code are never pooled.

The library and the bundled studies state their versions. Only a user's own code is hashed.
"""

import hashlib
import inspect
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from .._utils import registry
from .loading import is_bundled, is_import_path
from .saved_code import Statement, is_installed, reached
from .unsaved_code import Description

LIBRARY_VERSION = 1
"""Raise this with any change to the library's results; tests/numerics fails until then."""

_BOOKKEEPING = {
    "Cost",
    "Impossible",
    "InputError",
    "Outcome",
    "check_count",
    "check_positive",
    "method",
    "run_study",
    "write_report",
}
"""The public names that compute no value. A study that uses no others outlives the version."""


class Code(NamedTuple):
    """What a study or a plug-in runs."""

    version: str
    named_at_import: list[Path]
    """Paths that its top-level statements spell out. Those that exist may be its data."""
    named_in_functions: list[Path]


def describe_code(study: Any, labels: Iterable[str]) -> dict[str, Code]:
    """The code of a study, and of the user's plug-ins among these ``kind=name`` labels."""
    found = {"study": _study_code(study)}
    for label in sorted(labels):
        kind, _, name = label.partition("=")
        if kind in registry.KINDS and (registry.is_registered(kind, name) or is_import_path(name)):
            found[label] = _hashed([label, registry.resolve(kind, name)])
    return found


def code_versions(study: Any, labels: Iterable[str]) -> dict[str, str]:
    """The versions alone, as a manifest holds them."""
    return {label: code.version for label, code in describe_code(study, labels).items()}


def _study_code(study: Any) -> Code:
    if measures := getattr(study, "added_measures", None):
        plain = _study_code(study.original)
        added = _hashed([plain.version, measures])
        return Code(
            added.version,
            plain.named_at_import + added.named_at_import,
            plain.named_in_functions + added.named_in_functions,
        )
    declared = getattr(study, "VERSION", None)
    if is_bundled(getattr(study, "__name__", "")):
        return Code(f"v{LIBRARY_VERSION}-{declared}", [], [])
    objects = [declared, study.replicate, study.Parameters]
    saved = inspect.ismodule(study) and hasattr(study, "__file__")
    starts = [(study.__name__, name) for name in ("replicate", "Parameters") if saved]
    # A number that was imported from a bundled study says nothing of the user's own file.
    own = reached([(study.__name__, "VERSION")]).get(study.__name__, []) if saved else []
    stated = any("VERSION" in statement.binds and not statement.imports for statement in own)
    return _hashed(objects, starts, without=study.__name__ if stated else "")


def _hashed(objects: list[Any], starts: Iterable[tuple[str, str]] = (), without: str = "") -> Code:
    description = Description(*objects)
    starts = [*starts, *(pair for pair in description.saved if _may_be_own(pair[0], objects))]
    modules = reached(starts)
    outlines = sorted(
        [statement.outline for statement in statements]
        for module, statements in modules.items()
        if module != without and statements
    )
    paths = {f"{module}.{name}" for module, name in description.saved}
    paths.update(path for statements in modules.values() for path in _used_paths(statements))
    text = repr([description.text, outlines, _stated_versions(paths)])
    version = hashlib.sha256(text.encode()).hexdigest()[:8]
    return Code(version, _named(modules, deferred=False), _named(modules, deferred=True))


def _may_be_own(module: str, objects: list[Any]) -> bool:
    """An installed package is followed only if the study or the plug-in itself lies in it."""
    packages = {str(getattr(getattr(o, "func", o), "__module__", "")) for o in objects}
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    return module in packages or not is_installed(file)


def _used_paths(statements: list[Statement]) -> Iterator[str]:
    """The import paths of what one module's statements use, as ``clsverify.fit`` for ``cv.fit``."""
    variables = {name for statement in statements for name in statement.variables}
    attributes = {pair for statement in statements for pair in statement.attributes}
    for alias, path in (pair for statement in statements for pair in statement.imports):
        taken = [f"{path}.{name}" for owner, name in attributes if owner == alias]
        yield from taken if taken and alias not in variables else [path]


def _stated_versions(paths: set[str]) -> list[Any]:
    """Of the library and the bundled studies, as far as these import paths lead into them."""
    ours = [path for path in paths if path.partition(".")[0] == "clsverify"]
    if all(path.rpartition(".")[2] in _BOOKKEEPING for path in ours):
        return []
    studies = {
        name: vars(module)["VERSION"]
        for name, module in list(sys.modules.items())
        if is_bundled(name) and "VERSION" in vars(module)
        if any(f"{path}.".startswith(f"{name}.") for path in ours)
    }
    return [LIBRARY_VERSION, sorted(studies.items())]


def _named(modules: dict[str, list[Statement]], deferred: bool) -> list[Path]:
    paths = []
    for module, statements in modules.items():
        file = getattr(sys.modules.get(module), "__file__", None)
        for statement in statements:
            if statement.binds and statement.deferred == deferred:
                paths += [Path(text) for text in statement.strings]
                paths += [Path(file).parent / text for text in statement.strings if file]
    return paths
