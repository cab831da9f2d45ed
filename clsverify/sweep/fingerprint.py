"""A hash of the code that computes a row, so that rows of different code are never pooled.

It covers the top-level definitions that can be reached by name from a starting point, through the
user's files and this library. Comments, docstrings, annotations, error messages and whatever is
not reached, such as a study's figures, do not count. Nor do the Python version and file paths.
"""

import ast
import hashlib
import importlib.util
import re
import sys
import sysconfig
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TypeGuard

Dotted = tuple[str, ...]

_ALWAYS = ""
"""Stands for the top-level statements that define no name, and so may affect any."""
_IGNORED = {"annotation", "returns", "type_comment", "ctx", "kind"}
_INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
_BOOKKEEPING = ("clsverify.sweep", "clsverify._utils.errors")
_READ: dict[str, tuple[object, bytes]] = {}


class _Module(NamedTuple):
    definitions: dict[str, list[ast.stmt]]
    imports: dict[str, list[Dotted]]
    package: bool


def fingerprint(starts: Iterable[tuple[str, str]], extra: str = "", without: str = "") -> str:
    """The hash of what each (module, name) reaches, but for the module ``without``."""
    pending: list[tuple[str, Dotted]] = [(module, (name,)) for module, name in starts]
    followed = {"clsverify", *(module.partition(".")[0] for module, _ in pending)}
    find = cache(lambda name: _find(name, followed))
    seen: set[tuple[str, Dotted]] = set()
    reached: dict[ast.stmt, str] = {}
    while pending:
        name, path = entry = pending.pop()
        if entry in seen or not (module := find(name)):
            continue
        seen.add(entry)
        if not path:
            # A module that is passed around whole may be used in any way.
            pending += [(name, (defined,)) for defined in module.definitions]
            continue
        targets = [(*target, *path[1:]) for target in module.imports.get(path[0], [])]
        targets += [(*target, *path) for target in module.imports.get("*", [])]
        for statement in module.definitions.get(path[0], []) + module.definitions.get(_ALWAYS, []):
            if statement not in reached:
                reached[statement] = name
                pending += _mentions(statement, name)
        # The length stops a package that imports a function under its own module's name.
        pending += [(target[0], target[1:]) for target in targets if len(target) < 12]
        if module.package and path[0]:
            pending.append((f"{name}.{path[0]}", path[1:]))
    outlines = sorted(repr(_outline(node)) for node, name in reached.items() if name != without)
    return hashlib.sha256(repr([extra, outlines]).encode()).hexdigest()[:8]


def _find(name: str, followed: set[str]) -> _Module | None:
    top = name.partition(".")[0]
    if name.startswith(_BOOKKEEPING) or not (file := _file(top)):
        return None
    if top not in followed and (file.startswith(_INSTALLED) or "site-packages" in file):
        return None
    if not (file := _file(name)):
        return None
    # The package's public names are imported lazily, as its stub lists them.
    path = Path(file + "i" if name == "clsverify" else file)
    # An imported module runs as it was, whatever has been saved since; a reload renews its spec.
    spec = getattr(sys.modules.get(name), "__spec__", None)
    if spec is None or _READ.get(name, (None,))[0] is not spec:
        _READ[name] = spec, path.read_bytes()
    return _parse(name, _READ[name][1], path.stem == "__init__")


def _file(name: str) -> str | None:
    if name in sys.modules:
        file = getattr(sys.modules[name], "__file__", None)
    else:
        try:
            file = getattr(importlib.util.find_spec(name), "origin", None)
        except ImportError:
            return None
    return file if file and file.endswith(".py") else None


@lru_cache(maxsize=512)
def _parse(name: str, source: bytes, package: bool) -> _Module:
    tree = ast.parse(source)
    imports: dict[str, list[Dotted]] = defaultdict(list)
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                path = tuple(alias.name.split("."))
                imports[alias.asname or path[0]].append(path if alias.asname else path[:1])
        elif isinstance(node, ast.ImportFrom):
            above = name.split(".")[: name.count(".") + 1 + package - node.level]
            path = (*above * bool(node.level), *filter(None, (node.module or "").split(".")))
            for alias in node.names:
                imports[alias.asname or alias.name].append(
                    path + (alias.name,) * (alias.name != "*")
                )
    definitions = defaultdict(list)
    for statement in tree.body:
        counted = [statement]
        if _is_main_guard(statement):
            # What a script does under its guard does not count, but what it defines there does.
            counted = [inner for inner in statement.body if _ALWAYS not in _defined(inner)]
        for each in counted:
            for defined in _defined(each):
                definitions[defined].append(each)
    return _Module(dict(definitions), dict(imports), package)


def _is_main_guard(statement: ast.stmt) -> TypeGuard[ast.If]:
    return isinstance(statement, ast.If) and ast.unparse(statement.test).startswith("__name__ ")


def _defined(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return [name]
        case ast.Import() | ast.ImportFrom() | ast.Expr(ast.Constant()):
            return []
        case ast.If(ast.Name("TYPE_CHECKING")):
            return []
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            return [name]
        case ast.AugAssign(ast.Name(name)):
            return [name]
    return [_ALWAYS]


def _children(node: ast.AST) -> Iterator[tuple[str, Any]]:
    if isinstance(node, ast.Raise):
        return
    for field, value in ast.iter_fields(node):
        for child in value if isinstance(value, list) else [value]:
            prose = isinstance(child, ast.Expr) and isinstance(child.value, ast.Constant)
            if field not in _IGNORED and child is not None and not prose:
                yield field, child


def _outline(node: Any) -> Any:
    if not isinstance(node, ast.AST):
        return node
    return type(node).__name__, [(field, _outline(child)) for field, child in _children(node)]


def _mentions(node: Any, module: str) -> Iterator[tuple[str, Dotted]]:
    path: Dotted = ()
    while isinstance(node, ast.Attribute):
        node, path = node.value, (node.attr, *path)
    if isinstance(node, ast.Name):
        yield module, (node.id, *path)
    elif isinstance(node, str) and (named := re.fullmatch(r"(clsverify[\w.]+):(\w+)", node)):
        # The registry holds the bundled parts by their import paths.
        yield named[1], (named[2],)
    elif isinstance(node, ast.AST):
        for _, child in _children(node):
            yield from _mentions(child, module)
