"""The text that stands in a fingerprint for code that has no file, as in a notebook."""

import inspect
import sys
from collections.abc import Iterator
from types import CodeType
from typing import Any


def unsaved_code(part: Any) -> str:
    """A function or class, with the helpers and constants that it names; empty if it has a file."""
    pieces = list(_pieces(part, set()))
    return repr(pieces) if pieces else ""


def _pieces(part: Any, seen: set[int]) -> Iterator[Any]:
    part = part.fget if isinstance(part, property) else inspect.unwrap(part)
    if id(part) in seen:
        return
    if inspect.isfunction(part) and "__file__" not in part.__globals__:
        codes = list(_nested(part.__code__))
        yield [(code.co_code, code.co_names) for code in codes]
        named = [part.__globals__.get(name) for code in codes for name in code.co_names]
        named += [value for code in codes for value in code.co_consts]
        named += [*(part.__defaults__ or ()), *(part.__kwdefaults__ or {}).values()]
    elif inspect.isclass(part) and not hasattr(sys.modules.get(part.__module__), "__file__"):
        own = [value for name, value in vars(part).items() if not name.startswith("__")]
        named = [] if part.__module__ == "builtins" else [*part.__bases__, *own]
    else:
        return
    seen.add(id(part))
    for value in named:
        yield from [value] if _is_constant(value) else _pieces(value, seen)


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _nested(inner)


def _is_constant(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_constant, value))
    return isinstance(value, int | float | str | None)
