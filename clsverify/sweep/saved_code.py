"""The part of a user's files that a function may run, found by name alone.

A top-level statement counts if it binds a name that counted code mentions, as a global or as an
attribute of one, or if it may have a side effect. All the user's files share one set of names,
which can only count too much.
Comments, docstrings, annotations, error messages and the Python version play no part.
"""

import ast
import importlib.util
import symtable
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

_IGNORED_FIELDS = {"annotation", "returns", "type_comment", "ctx", "kind"}
_INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
_BY_ANY_NAME = {"globals", "eval", "exec"}
_SOURCES: dict[str, tuple[object, bytes]] = {}
"""For each module, its spec and the text that it had when first seen with that spec."""


class Statement(NamedTuple):
    """One top-level statement. An import of several names is one statement for each."""

    binds: set[str]
    always: bool
    """Whether it counts even if nothing mentions what it binds."""
    deferred: bool
    """Whether it only defines a function or class, whose code runs later."""
    variables: set[str]
    """The global names that it uses other than to take an attribute."""
    attributes: set[tuple[str, str]]
    """Each attribute that it takes, after the name that it is taken from, if any."""
    imports: list[tuple[str, str]]
    """Each name that it binds by an import, with the import path."""
    strings: set[str]
    outline: str


def reached(starts: Sequence[tuple[str, str]]) -> dict[str, list[Statement]]:
    """For each of the user's modules, the statements that these (module, name) pairs reach."""
    modules = {module for module, _ in starts}
    names = {name.partition(".")[0] for _, name in starts}
    own = {module.partition(".")[0] for module in modules}
    whole = {module for module, name in starts if name.startswith("<lambda>")}
    found: dict[str, list[Statement]] = {}
    while True:
        before = found
        found = {
            module: [s for s in statements if s.always or s.binds & names or module in whole]
            for module in {parent for module in modules for parent in _with_parents(module)}
            if (statements := _statements(module, own))
        }
        if found == before:
            return found
        for module, statements in found.items():
            variables = {name for statement in statements for name in statement.variables}
            if variables & _BY_ANY_NAME:
                whole.add(module)
            names |= variables
            for statement in statements:
                names.update(name for pair in statement.attributes for name in pair)
                for alias, path in statement.imports:
                    modules.add(path)
                    names.add(path.rpartition(".")[2])
                    if alias in variables or not alias:
                        # A module that is passed around may be used in any way.
                        whole.add(path)


def is_installed(file: str) -> bool:
    """Whether a file belongs to Python or to an installed library."""
    return file.startswith(_INSTALLED) or "site-packages" in file or "dist-packages" in file


def _with_parents(module: str) -> list[str]:
    words = module.split(".")
    return [".".join(words[:length]) for length in range(1, len(words) + 1)]


def _statements(module: str, own: set[str]) -> list[Statement]:
    top = module.partition(".")[0]
    if top in ("clsverify", "") or (top not in own and is_installed(_file(top))):
        return []
    file = _file(module)
    if not file.endswith(".py") or (top not in own and is_installed(file)):
        return []
    # An imported module runs as it was, whatever has been saved since; a reload renews its spec.
    spec = getattr(sys.modules.get(module), "__spec__", None)
    if spec is None or _SOURCES.get(module, (None,))[0] is not spec:
        _SOURCES[module] = spec, Path(file).read_bytes()
    package = module if Path(file).stem == "__init__" else module.rpartition(".")[0]
    return _parse(_SOURCES[module][1], package)


def _file(module: str) -> str:
    if module in sys.modules:
        return getattr(sys.modules[module], "__file__", None) or ""
    try:
        return getattr(importlib.util.find_spec(module), "origin", None) or ""
    except (ImportError, ValueError):
        return ""


@lru_cache(maxsize=512)
def _parse(source: bytes, package: str) -> list[Statement]:
    statements = []
    for node in ast.parse(source).body:
        match node:
            case ast.Expr(ast.Constant()) | ast.If(ast.Name("TYPE_CHECKING")):
                pass
            case ast.If(ast.Compare(ast.Name("__name__"))):
                # What a script does under its guard does not count, but what it defines there does.
                statements += [_describe(n, package)._replace(always=False) for n in node.body]
            case ast.Import(aliases):
                statements += [_describe(ast.Import([alias]), package) for alias in aliases]
            case ast.ImportFrom(module, aliases, level):
                singles = [ast.ImportFrom(module, [alias], level) for alias in aliases]
                statements += [_describe(single, package) for single in singles]
            case _:
                statements.append(_describe(node, package))
    return statements


def _describe(statement: ast.stmt, package: str) -> Statement:
    nodes = list(_walk(statement))
    outer = set(_outer_names(symtable.symtable(ast.unparse(statement), "statement", "exec")))
    taken = [node for node in nodes if isinstance(node, ast.Attribute) and _root(node) in outer]
    owners = {id(node.value) for node in taken}
    names = [node for node in nodes if isinstance(node, ast.Name) and node.id in outer]
    imports = [pair for node in nodes for pair in _imports(node, package)]
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        binds = {statement.name}
    else:
        binds = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        binds |= {alias for alias, _ in imports}
    augmented = {id(node.target) for node in nodes if isinstance(node, ast.AugAssign)}
    used = [name for name in names if not isinstance(name.ctx, ast.Store) or id(name) in augmented]
    constants = [node.value for node in nodes if isinstance(node, ast.Constant)]
    return Statement(
        binds=binds,
        always=_has_side_effect(statement),
        deferred=isinstance(statement, ast.FunctionDef | ast.ClassDef),
        variables={name.id for name in used if id(name) not in owners},
        attributes={(getattr(node.value, "id", ""), node.attr) for node in taken},
        imports=imports,
        strings={value for value in constants if isinstance(value, str)},
        outline=repr(_outline(statement)),
    )


def _outer_names(scope: symtable.SymbolTable) -> Iterator[str]:
    """All the names but a function's own variables."""
    for symbol in scope.get_symbols():
        if not isinstance(scope, symtable.Function) or symbol.is_global() or symbol.is_imported():
            yield symbol.get_name()
    for inner in scope.get_children():
        yield from _outer_names(inner)


def _root(node: ast.expr) -> str:
    while isinstance(node, ast.Attribute):
        node = node.value
    return getattr(node, "id", "")


def _has_side_effect(statement: ast.stmt) -> bool:
    match statement:
        case ast.FunctionDef(decorator_list=decorators) | ast.ClassDef(decorator_list=decorators):
            # A decorator may enter its function in a table that other code reads.
            plain = ("dataclass", "jit", "cache", "partial")
            return any(not any(word in ast.unparse(d) for word in plain) for d in decorators)
        case ast.Assign([ast.Name()]) | ast.AnnAssign(ast.Name()) | ast.Import():
            return False
        case ast.ImportFrom(names=[alias]):
            return alias.name == "*"
    return True


def _imports(node: ast.AST, package: str) -> Iterator[tuple[str, str]]:
    match node:
        case ast.Import(aliases):
            for alias in aliases:
                yield alias.asname or alias.name.partition(".")[0], alias.name
        case ast.ImportFrom(module, aliases, level):
            above = package.rsplit(".", level - 1)[0] if level else ""
            for alias in aliases:
                yield (
                    alias.asname or alias.name,
                    ".".join(filter(None, [above, module, alias.name])),
                )
        case ast.Call(
            ast.Name("import_module") | ast.Attribute(attr="import_module"),
            [ast.Constant(str() as path)],
        ):
            yield "", path
        case ast.Call(ast.Attribute(attr="resolve"), [_, ast.Constant(str() as path)]):
            yield "", path.replace(":", ".")


def _children(node: ast.AST) -> Iterator[tuple[str, Any]]:
    if isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call):
        yield "exc", node.exc.func
        return
    for field, value in ast.iter_fields(node):
        for child in value if isinstance(value, list) else [value]:
            prose = isinstance(child, ast.Expr) and isinstance(child.value, ast.Constant)
            if field not in _IGNORED_FIELDS and child is not None and not prose:
                yield field, child


def _walk(node: Any) -> Iterator[ast.AST]:
    if isinstance(node, ast.AST):
        yield node
        for _, child in _children(node):
            yield from _walk(child)


def _outline(node: Any) -> Any:
    if not isinstance(node, ast.AST):
        return node
    return type(node).__name__, [(field, _outline(child)) for field, child in _children(node)]
