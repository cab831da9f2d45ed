"""The keys of a study: their types, their canonical values, and the seed that they give."""

import contextlib
import dataclasses
import difflib
import hashlib
import json
import math
import numbers
import types
import typing
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from .._utils.errors import InputError
from .._utils.formula import Formula, parse_formula

WARNINGS = "replicate_warnings"
ROW_COLUMNS = (
    "role",
    "seed",
    "version",
    "replicate",
    "status",
    "error",
    "seconds",
    "replicate_seed",
    WARNINGS,
    "finished",
    "arrays",
)
"""What the runner itself puts in a row."""
SETTINGS = (
    "experiment",
    "size",
    "replicates",
    "seed",
    "out",
    "workers",
    "launcher",
    "jobs",
    "dry_run",
    "report",
    "reuse",
)
"""What the command line takes besides a study's keys."""
FORMULA_PREFIX = "formula:"
"""Begins the stored column with a key's formulas; the key's own column holds their values."""

_SHORT_DIGITS = 8
_ROUNDING_ERROR = 4e-15
"""A float this near to a short decimal, relatively, is a sum of steps that aimed at it."""
_WORDS = {int: "a whole number", float: "a number", bool: "true or false", str: "a name"}


class Schema:
    """What a study's ``Parameters`` class declares."""

    def __init__(self, study: Any) -> None:
        name = getattr(study, "__name__", "the study")
        if not dataclasses.is_dataclass(getattr(study, "Parameters", None)):
            raise InputError(f"{name} must define a dataclass named Parameters")
        if not callable(getattr(study, "replicate", None)):
            raise InputError(f"{name} must define a function replicate(parameters, seed)")
        fields = [field for field in dataclasses.fields(study.Parameters) if field.init]
        for field in fields:
            if field.name in ROW_COLUMNS + SETTINGS:
                raise InputError(f"{name}: the key {field.name!r} is reserved; rename it")
            if field.default is dataclasses.MISSING:
                raise InputError(f"{name}: the key {field.name!r} needs a default value")
        self._types = typing.get_type_hints(study.Parameters)
        self.defaults = {
            field.name: coerce(field.name, field.default, self._types[field.name])
            for field in fields
        }
        self.method_keys = [field.name for field in fields if field.metadata.get("method")]
        self.data_keys = [key for key in self.defaults if key not in self.method_keys]

    def axis(self, key: str, values: Iterable[Any]) -> list[Any]:
        """The distinct canonical values of one key, in the order given."""
        if key not in self.defaults:
            close = difflib.get_close_matches(str(key).lower(), [*self.defaults, *SETTINGS], n=1)
            raise InputError(
                f"unknown key {key!r}{f' (did you mean {close[0]}?)' if close else ''}: choose "
                f"from {', '.join(self.defaults)}, or the settings {', '.join(SETTINGS)}"
            )
        axis = list(dict.fromkeys(self._value(key, value) for value in values))
        if not axis:
            raise InputError(f"{key} has no values: give at least one")
        return axis

    def _value(self, key: str, value: Any) -> Any:
        try:
            return coerce(key, value, self._types[key])
        except InputError:
            real = float in _kinds(self._types[key]) and key != "n"
            listing = isinstance(value, str) and "," in value and "(" not in value
            if not (real and isinstance(value, str)) or listing:
                raise
        try:
            formula = parse_formula(value)
        except ValueError as error:
            raise InputError(
                f"{key}={value} is not valid: give {self.takes(key)}; {error}"
            ) from None
        if isinstance(formula, Formula) and "n" not in self.defaults:
            raise InputError(f"{key}={value} is a formula in n, but the study has no key n")
        return formula

    def choices(self, key: str) -> list[Any]:
        """The values of a key that has only a few; otherwise none."""
        kinds = _kinds(self._types.get(key))
        literals = [choice for kind in kinds for choice in typing.get_args(kind)]
        return [*literals, False, True] if bool in kinds else literals

    def takes(self, key: str) -> str:
        """The values of a key, in words."""
        return " or ".join(map(_describe, _kinds(self._types[key])))


def evaluated(values: Mapping[str, Any]) -> dict[str, Any]:
    """A cell's values, with each formula replaced by its value at the cell's n."""
    found = dict(values)
    for key, value in values.items():
        if isinstance(value, Formula):
            try:
                found[key] = value.at(values["n"])
            except (TypeError, ValueError) as error:
                raise InputError(
                    f"{key}={value} has no value at n={values['n']}: {error}"
                ) from None
    return found


def stored_form(values: Mapping[str, Any]) -> dict[str, Any]:
    """A cell's columns in a stored row, where each column has one type."""
    formulas = {FORMULA_PREFIX + k: str(v) for k, v in values.items() if isinstance(v, Formula)}
    return evaluated(values) | formulas if formulas else dict(values)


def replicate_seed(data: Mapping[str, Any], seed: int, replicate: int) -> int:
    """A hash, so that neither job order nor method can change a graph.

    ``data`` holds the data parameters that differ from their defaults, so a key that is added
    later changes no seed.
    """
    text = json.dumps([seed, replicate, data], sort_keys=True)
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], "big") >> 1


def coerce(key: str, value: Any, annotation: Any) -> Any:
    """The one spelling of a value that keys and seeds use: 1 and 1.00 are the float 1.0."""
    kinds = _kinds(annotation)
    value = value.item() if getattr(value, "ndim", None) == 0 else value
    if type(None) in kinds and str(value).lower() in ("none", "null"):
        return None
    if isinstance(value, str) and str not in kinds:
        # A number or a truth value in quotes.
        with contextlib.suppress(ValueError):
            choices = [choice for kind in kinds for choice in typing.get_args(kind)]
            value = value if value in choices else json.loads(value.lower())
    number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if isinstance(value, float) and math.isnan(value):
        number = False
    if number and isinstance(value, int) and abs(value) >= 2**63:
        raise InputError(f"{key}={value} is too large: whole numbers must be below 2**63")
    for kind in kinds:
        if typing.get_origin(kind) is Literal and value in typing.get_args(kind):
            return next(choice for choice in typing.get_args(kind) if choice == value)
        if kind is int and number and abs(value) < 2**63 and value == int(value):
            return int(value)
        if kind is float and number:
            return _without_rounding_error(float(value))
        if kind in (bool, str) and isinstance(value, kind):
            return value
    if isinstance(value, str) and "," in value:
        raise InputError(f"{key}: {value} is one piece of text: write a list as [{value}]")
    raise InputError(
        f"{key}={spell(value)} is not valid: give {' or '.join(map(_describe, kinds))}"
    )


def _without_rounding_error(value: float) -> float:
    """0.1 + 0.2 is the cell 0.3, and -0.0 is the cell 0.0."""
    short = float(f"{value:.{_SHORT_DIGITS}g}")
    return short + 0.0 if math.isclose(short, value, rel_tol=_ROUNDING_ERROR) else value


def at_least(key: str, value: Any, lowest: int) -> int:
    """A whole number with a lower limit."""
    number = coerce(key, value, int)
    if number < lowest:
        raise InputError(f"{key}={value} is not valid: give a whole number from {lowest}")
    return number


def describe(values: Mapping[str, Any]) -> str:
    """Values as they are typed on the command line."""
    return " ".join(f"{key}={spell(value)}" for key, value in values.items())


def spell(value: Any) -> str:
    """One value, or a list of them, as it is typed on the command line."""
    if isinstance(value, list):
        return ",".join(map(spell, value))
    return json.dumps(value) if value is None or isinstance(value, bool) else str(value)


def _kinds(annotation: Any) -> tuple[Any, ...]:
    union = typing.get_origin(annotation) in (typing.Union, types.UnionType)
    return typing.get_args(annotation) if union else (annotation,)


def _describe(kind: Any) -> str:
    if typing.get_origin(kind) is Literal:
        return "one of " + ", ".join(map(str, typing.get_args(kind)))
    if kind is type(None):
        return "null"
    return _WORDS.get(kind, f"the key a type of int, float, str, bool or Literal, not {kind}")
