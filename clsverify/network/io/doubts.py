"""Signs that an edge list does not mean what a plain reading of it would."""

import itertools
import math
import re
import unicodedata

from ..._utils.errors import InputError
from .cells import is_number, overlap, tie_value
from .headers import ROW_NUMBERS, plain_name

_ASK = "say which columns hold the nodes, as in --columns 1,2"
_KEYS = ("id", "name", "node", "nodeid", "vertex", "label")
_RELATIVES = ("parent", "neighbo")
_NO_WEIGHTS = (*ROW_NUMBERS, "key", "time", "timestamp")


def name_notes(names: list[str]) -> list[str]:
    """Names are text, but two that differ only in case, or as 7 and 7.0, may be a slip."""
    known = set(names)
    for name in names:
        if re.fullmatch(r"\d+\.0", name) and name[:-2] in known:
            raise InputError(f"it names both {name[:-2]} and {name}: spell each node one way")
    seen: dict[str, str] = {}
    keys = (unicodedata.normalize("NFKC", name).casefold().rstrip(".") for name in names)
    twins = [
        (a, b) for key, b in zip(keys, names, strict=True) if (a := seen.setdefault(key, b)) != b
    ]
    notes = [f"Names are taken as typed, so {a!r} and {b!r} are two nodes." for a, b in twins[:1]]
    blanks = list(filter(_is_blank, names))
    return notes + [
        f"{name!r} is taken as one node's name; if it means no node, delete its rows."
        for name in blanks[:1]
    ]


def _is_blank(name: str) -> bool:
    return math.isnan(tie_value(name) or 0)


def check_columns(
    table: list[list[str]], chosen: list[int], others: dict[int, list[str]], spaced: bool
) -> None:
    """Refuse a table in which another column is as likely to hold nodes as the chosen two."""
    first, second = (set(table[column]) for column in chosen[:2])
    nodes, shared = first | second, overlap(first, second)
    if all(name.count("(") > name.count(")") for name in first):
        raise InputError("its names are tuples such as (0, 1): put them in quotation marks")
    worded = not all(map(is_number, nodes))
    for index, column in others.items():
        values = set(column) - {""}
        words = worded and not all(map(is_number, values))
        if words and spaced:
            raise InputError(f"its names may hold spaces: put them in quotation marks, or {_ASK}")
        better = any(
            len(values & end) >= least and overlap(values, end) > 2 * shared + 0.3
            for end, least in ((first, 5), (second, 5 if shared else 2))
        )
        if better or (words and 2 * len(values & nodes) > len(values)):
            raise InputError(f"column {index + 1} seems to hold nodes too: {_ASK}")
    for a, b in itertools.pairwise([] if shared else others):
        left, right = ({c for c in set(others[k]) if c and tie_value(c) is None} for k in (a, b))
        if len(left & right) >= 2 and overlap(left, right) > 0.3:
            raise InputError(f"columns {a + 1} and {b + 1} seem to hold the nodes: {_ASK}")


def check_row_per_node(table: list[list[str]], chosen: list[int], names: list[str] | None) -> None:
    """Refuse a table with a row for each node: of its attributes, memberships or neighbours."""
    first, second = (table[column] for column in chosen[:2])
    if len(first) < 3:
        return
    keys, values = set(first), set(second)
    ask = f"if it is an edge list, {_ASK}"
    if keys | values <= {"0", "1"}:
        raise InputError(f"its only nodes would be 0 and 1, as in an incidence matrix; {ask}")
    if len(keys) < len(first):
        return
    # A single value is more likely the hub of a star, and different numbers a matching.
    matching = len(values) == len(keys) and all(map(is_number, keys | values))
    apart = keys.isdisjoint(values) and len(values) > 1 and (names or len(keys) > 3)
    key, value = (plain_name(names[column]) if names else "" for column in chosen[:2])
    keyed = key in _KEYS and not value.startswith(_RELATIVES)
    if keyed or first == second or (apart and not matching):
        raise InputError(f"it seems to list nodes and their attributes, one node a row; {ask}")
    listed = table[chosen[0] :]
    known = len(listed) > 2 and all(
        2 * sum(cell in keys for cell in column) > len(keys) for column in listed[1:3]
    )
    if known and all(len(set(row)) == len(row) for row in zip(*listed, strict=True)):
        raise InputError(f"each row seems to list a node and all its neighbours; {ask}")


def check_outer_rows(sources: list[str], targets: list[str], lines: list[int], first: bool) -> None:
    """Refuse a title or a total that has the width of an edge, but not its kind of names."""
    if len(lines) < 4:
        return
    for row, rest in [(0, slice(1, None))] * first + [(-1, slice(-1))]:
        ends, nodes = (sources[row], targets[row]), {*sources[rest], *targets[rest]}
        kinds = {bool(is_number(node)) for node in nodes}
        odd = [end for end in ends if bool(is_number(end)) not in kinds and not _is_blank(end)]
        # Among words, one number may well be a name, if the row's other name is a known one.
        if odd and (True in kinds or nodes.isdisjoint(ends)):
            raise InputError(
                f"line {lines[row]} names {odd[0][:80]!r}, but {'all' if True in kinds else 'no'} "
                "other nodes are numbers: delete it if it is a title, header or total, or give "
                "--columns 1,2 if every line is an edge"
            )


def check_zeros(
    chosen: list[int], others: dict[int, list[str]], names: list[str] | None, lines: list[int]
) -> None:
    """Refuse a list of dyads whose next column, under whatever name, may say which are edges."""
    index = max(chosen) + 1
    if index not in others or (names and plain_name("".join(names[index:][:1])) in _NO_WEIGHTS):
        return
    column, ends = others[index], f"{chosen[0] + 1},{chosen[1] + 1}"
    if zeros := {cell for cell in set(column) if tie_value(cell) == 0}:
        line, cell = next(each for each in zip(lines, column, strict=True) if each[1] in zeros)
        raise InputError(
            f"line {line} has {cell} in column {index + 1}: give --columns {ends},{index + 1} if "
            f"that is a weight and means no edge, or --columns {ends} if every line is an edge"
        )
