"""A real key's value as a formula in n. It is parsed as arithmetic, and never run as code."""

import ast
import functools
import math
import operator
from collections.abc import Callable
from typing import Any

MAX_LENGTH = 200
DIGITS = 12
"""A value seeds its replicates, so it is rounded to digits on which all machines agree."""

_CONSTANTS = {"pi": math.pi, "e": math.e}
_OPERATORS: dict[type, Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_FUNCTIONS: dict[str, Callable[..., float]] = {
    "log": math.log,
    "log2": math.log2,
    "log10": math.log10,
    "sqrt": math.sqrt,
    "exp": math.exp,
    "min": min,
    "max": max,
}
GRAMMAR = f"n, numbers, pi, e, + - * / ** and the functions {', '.join(_FUNCTIONS)}"


class Formula(str):
    """The canonical text of a formula. It may share a column with numbers, and sorts after them."""

    __slots__ = ()

    def at(self, n: float) -> float:
        """The value at ``n``; `ValueError` if that is not a finite real number."""
        return _value(str(self), n)

    def __lt__(self, other: Any) -> bool:
        return isinstance(other, str) and str(self) < str(other)

    def __gt__(self, other: Any) -> bool:
        return not isinstance(other, str) or str(self) > str(other)

    def __format__(self, spec: str) -> str:
        """A label written for numbers, as in ``f"T = {value:g}"``, shows the formula."""
        return str(self)


def parse_formula(text: str) -> Formula | float:
    """The formula in ``text``, or its value if it does not depend on n; else `ValueError`."""
    if len(text) > MAX_LENGTH:
        raise ValueError(f"a formula has at most {MAX_LENGTH} characters")
    try:
        tree = ast.parse(text.strip().replace("^", "**"), mode="eval").body
    except SyntaxError:
        raise ValueError(f"a formula may hold {GRAMMAR}") from None
    _compile(tree)
    depends = False
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id == "n":
            depends = True
        if isinstance(node, ast.Constant) and isinstance(node.value, float):
            # 4.0*n and 4*n are one series.
            node.value = int(node.value) if node.value.is_integer() else node.value
    formula = Formula(ast.unparse(tree).replace(" ", ""))
    return formula if depends else formula.at(1)


@functools.lru_cache(maxsize=4096)
def _value(text: str, n: float) -> float:
    try:
        value = _compile(ast.parse(text, mode="eval").body)(float(n))
    except (ArithmeticError, TypeError) as error:
        raise ValueError(str(error)) from None
    if not math.isfinite(value):
        raise ValueError("it is not finite")
    return float(f"{value:.{DIGITS}g}") + 0.0


def _compile(node: ast.expr) -> Callable[[float], float]:
    """The function of n that a syntax tree describes, if the tree is only arithmetic."""
    match node:
        case ast.Name("n"):
            return lambda n: n
        case ast.Name(name) if name in _CONSTANTS:
            return lambda n: _CONSTANTS[name]
        case ast.Constant(int() | float() as number) if not isinstance(number, bool):
            return lambda n: float(number)
        case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
            function, operands = _OPERATORS[type(sign)], [operand]
        case ast.BinOp(left, symbol, right) if type(symbol) in _OPERATORS:
            function, operands = _OPERATORS[type(symbol)], [left, right]
        case ast.Call(ast.Name(name), operands, []) if name in _FUNCTIONS:
            function = _FUNCTIONS[name]
        case _:
            raise ValueError(f"a formula may hold {GRAMMAR}, but not {ast.unparse(node)}")
    arguments = [_compile(operand) for operand in operands]
    return lambda n: function(*(argument(n) for argument in arguments))
