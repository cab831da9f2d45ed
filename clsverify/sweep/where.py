"""The ``--where key=a,b`` filter that the commands share."""

import contextlib
from collections.abc import Iterable

import pandas as pd

from .._utils.errors import InputError
from .._utils.formula import parse_formula
from .results import plain_numbers


def select(rows: pd.DataFrame, conditions: Iterable[str]) -> pd.DataFrame:
    """The rows that meet every ``key=a,b`` or ``key!=a,b``; an error if there are none."""
    for condition in conditions:
        name, equals, text = condition.partition("=")
        key = name.removesuffix("!").strip()
        if not equals:
            raise InputError(f"cannot read the condition {condition!r}: write key=value")
        if key not in rows:
            raise InputError(f"unknown column {key!r}: choose from {', '.join(rows.columns)}")
        met = _matches(rows[key], {text, *(word.strip() for word in text.split(","))})
        met = ~met if name.endswith("!") else met
        if not met.any():
            values = [str(value) for value in rows[key].drop_duplicates().head(13)]
            listed = ", ".join([*values[:12], "..."] if len(values) > 12 else values)
            raise InputError(f"no row has {condition}: {key} is one of {listed}")
        rows = rows[met]
    return plain_numbers(rows)


def _matches(column: pd.Series, words: set[str]) -> pd.Series:
    lowered = {word.lower() for word in words}
    wanted: list[object] = list(words)
    if pd.api.types.is_bool_dtype(column):
        wanted = [flag for flag in (True, False) if lowered & {str(flag).lower(), str(int(flag))}]
    elif pd.api.types.is_numeric_dtype(column):
        wanted = [number for word in words if (number := _number(word)) is not None]
    elif column.dtype == object:
        # Numbers and formulas in n, however they are spelled.
        for word in words:
            with contextlib.suppress(ValueError):
                wanted += [_number(word) or parse_formula(word.strip("\"'"))]
    return column.isin(wanted) | (column.isna() & bool(lowered & {"null", "none", "nan"}))


def _number(word: str) -> float | None:
    try:
        return int(word) if word.isdecimal() else float(word)
    except ValueError:
        return None
