"""What the cells of a table say."""

import math
import re

_NUMBER = r"[-+]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
is_number = re.compile(_NUMBER).fullmatch
_TIE_WORDS = {
    **dict.fromkeys(("false", "f", "no", "n"), 0.0),
    **dict.fromkeys(("true", "t", "yes", "y"), 1.0),
    **dict.fromkeys(("na", "nan", "n/a", "#n/a", "null", "?"), math.nan),
}


def tie_value(cell: str) -> float | None:
    """A number with a decimal point or comma, a yes or no, or NaN for unknown; else ``None``."""
    return float(cell.replace(",", ".")) if is_number(cell) else _TIE_WORDS.get(cell.lower())


def overlap(first: set[str], second: set[str]) -> float:
    """The share of two columns' values that is in both, which is high for two columns of nodes."""
    return len(first & second) / len(first | second)
