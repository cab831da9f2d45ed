"""Tells the rows that head an edge list (titles, column names, a size line) from its edges."""

import re
from collections.abc import Sequence

from ..._utils.errors import InputError
from .cells import is_number

_ENDS = [
    ("source", "target"),
    ("from", "to"),
    ("src", "dst"),
    ("src", "dest"),
    ("src", "trg"),
    ("source", "destination"),
    ("origin", "destination"),
    ("sender", "receiver"),
    ("sender", "recipient"),
    ("ego", "alter"),
    ("tail", "head"),
]
_WEIGHTS = ("weight", "value", "count", "tie", "edge", "link", "connected", "w")
ROW_NUMBERS = ("", "id", "index", "row", "edge", "edgeid", "unnamed0")
_ASK = "say whether it is no edge, with --header yes or --header no"


def plain_name(cell: str) -> str:
    return re.sub(r"[\W_]+", "", cell.lower())


def named_ends(row: Sequence[str]) -> list[int] | None:
    """The two columns of nodes, if the row gives them their usual names."""
    for names in (
        [plain_name(cell) for cell in row],
        [re.sub(r"(node)?(id|name)?$", "", plain_name(cell), count=1) for cell in row],
    ):
        for ends in _ENDS:
            if set(ends) <= set(names):
                return [names.index(end) for end in ends]
    return None


def header_columns(row: Sequence[str]) -> list[int]:
    """The columns of the two nodes, and of the weight if there is one."""
    names = [plain_name(cell) for cell in row]
    first = int(len(row) > 2 and names[0] in ROW_NUMBERS)
    ends = named_ends(row) or [first, first + 1]
    weights = [i for i, name in enumerate(names) if name in _WEIGHTS and i not in [*ends, 0]]
    return ends + weights[:1]


def is_header(row: list[str], body: list[list[str]], line: int) -> bool:
    """Whether the first row names the columns; `InputError` if that cannot be told."""
    body = [each for each in body if each != row]
    ends = header_columns(row)[:2]
    nodes = {each[end] for each in body for end in ends if end < len(each)}
    recurs = any(row[end] in nodes for end in ends)
    if named_ends(row) or (len(row) > 2 and not row[0]):
        if not recurs:
            return True
    elif recurs or not body or any(is_number(row[end]) for end in ends):
        return False
    elif _heads_numbers(row, body):
        return True
    elif stem := _stem_of_twins(row[ends[0]], row[ends[1]]):
        if not any(plain_name(node).startswith(stem) for node in nodes):
            return True
    elif any(map(is_number, row)) or _shape(row[0]) in map(_shape, filter(_has_digit, nodes)):
        return False
    raise InputError(f"line {line}, {' '.join(row)[:80]!r}, may be a header or an edge: {_ASK}")


def declared_nodes(row: list[str], body: list[list[str]], line: int) -> int | None:
    """n, if the first row is a size line ``n m`` or ``n n m``."""
    row = [cell for cell in row if cell]
    if not body or not all(cell.isdecimal() and len(cell) < 19 for cell in row):
        return None
    if not (len(row) == 2 or (len(row) == 3 and row[0] == row[1])):
        return None
    n, m = int(row[0]), int(row[-1])
    nodes = {cell for each in body for cell in each[:2]}
    top = (
        max(map(int, nodes)) if all(node.isdecimal() and len(node) < 19 for node in nodes) else None
    )
    exact = n == len(nodes) or (top is not None and n - top in (0, 1))
    roomy = exact or (top is not None and n >= top)
    counts_edges = len(body) in (m, 2 * m)
    unlike_edge = len(row) != len(body[0]) or len(row) == 3 or (m > n and row[-1] not in nodes)
    if counts_edges and roomy and unlike_edge and (exact or len(body) > 10):
        return n
    if len(body) > 3 and (
        (counts_edges and roomy) or (exact and m > n + 1 and row[-1] not in nodes)
    ):
        raise InputError(
            f"line {line} may be an edge, or give {n} nodes and {m} edges for the {len(body)} "
            f"lines that follow: {_ASK}"
        )
    return None


def _heads_numbers(row: list[str], body: list[list[str]]) -> bool:
    """Whether a word stands above a column of numbers."""
    return any(
        plain_name(cell) not in ("", "na", "nan")
        and not is_number(cell)
        and all(is_number(each[column]) for each in body if column < len(each))
        and column < len(body[0])
        for column, cell in enumerate(row)
    )


def _stem_of_twins(first: str, second: str) -> str:
    """What two names like gene1 and gene2 share; nothing for any other two."""
    first, second = plain_name(first), plain_name(second)
    stem = first[:-1]
    twins = stem == second[:-1] and first[-1:] + second[-1:] in ("12", "ab", "xy", "ij")
    return stem * twins


def _has_digit(name: str) -> bool:
    return any(map(str.isdigit, name))


def _shape(name: str) -> str:
    return re.sub(r"\d+", "0", name)
