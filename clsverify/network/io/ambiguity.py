"""Signs that a table does not mean what a plain reading of it would.

Each check gives the cause and the option that settles it, or ``None`` if it finds nothing.
"""

import itertools
import re
from collections.abc import Sequence

import numpy as np

from .headers import ROW_NUMBERS, plain_name, weight_column
from .rows import Rows

ASK_LISTS = "if each row lists a node and all its neighbours, give --format adjlist"
_ASK_COLUMNS = "give the numbers of the two columns of nodes as --columns A,B"
_KEYS = ("id", "name", "node", "nodeid", "vertex", "label")
_NO_WEIGHTS = (*ROW_NUMBERS, "key", "time", "timestamp")
_MAX_COMPARED = 24
"""Only so many of the first columns are tried as columns of nodes."""


def neighbour_lists(rows: Rows, names: Sequence[str]) -> str | None:
    """A row for each node, whose further cells are mostly other rows' nodes, each once."""
    keys = rows.occurring(0)
    if keys.sum() < max(len(rows), 3) or keys[rows.column(2)].sum() < 2 or "" in names[:1]:
        return None
    owners, cells = rows.cells()
    listed = rows.vocabulary.among(rows.cells(1)[1])
    distinct = len(np.unique(owners * np.int64(len(keys)) + cells)) == len(cells)
    if distinct and 2 * (keys & listed).sum() > (keys | listed).sum():
        return f"it has one row for each node: {ASK_LISTS}; otherwise {_ASK_COLUMNS}"
    return None


def node_attributes(rows: Rows, names: Sequence[str], ends: list[int]) -> str | None:
    """A row for each node, with its name or its group."""
    keys, values = map(rows.occurring, ends)
    key, value = (plain_name(names[end]) if names else "" for end in ends)
    keyed = key in _KEYS and not value.startswith(("parent", "neighbo"))
    # A single value is more likely the hub of a star.
    apart = not (keys & values).any() and values.sum() > 1 and (names or len(rows) > 3)
    if keys.sum() == len(rows) > 2 and (keyed or apart):
        return f"it seems to list nodes and their attributes; if it lists edges, {_ASK_COLUMNS}"
    return None


def other_node_columns(rows: Rows, names: Sequence[str], ends: list[int]) -> str | None:
    """Another column that is as likely to hold nodes as the two ``ends``."""
    if rows.width == 2:
        return None
    vocabulary = rows.vocabulary
    found = [rows.occurring(column) for column in range(min(rows.width, _MAX_COMPARED))]
    worded = [not vocabulary.numeric[cells].all() for cells in found]
    if rows.separator == " " and not names and worded[0] and worded[2]:
        return f"if its names hold spaces, put them in quotation marks; otherwise {_ASK_COLUMNS}"
    # Nodes are not fractions or the rows' numbers, and names have no rival among numbers.
    fractions = vocabulary.numeric & ~vocabulary.matching(r"-?\d+(\.0)?")
    named = worded[ends[0]] and worded[ends[1]]
    others = [k for k in range(ends[1] + 1, len(found)) if worded[k] or not named]
    others = [k for k in others if found[k].sum() > 1 and not fractions[found[k]].any()]

    def shared(pair: Sequence[int]) -> int:
        return int((found[pair[0]] & found[pair[1]]).sum())

    def overlap(pair: Sequence[int]) -> float:
        return shared(pair) / max((found[pair[0]] | found[pair[1]]).sum(), 1)

    pairs = itertools.combinations([*ends, *others], 2)
    best = max(pairs, key=lambda pair: shared(pair) * overlap(pair))
    # Small weights are also the names of nodes, so a rival must be clearly better.
    clearly = shared(best) >= 5 and overlap(best) > 2 * overlap(ends) + 0.3
    if clearly or (not shared(ends) and overlap(best) > 0.15):
        ties = weight_column(names, best) or [k for k in _binary_columns(rows) if k not in best]
        return f"other columns seem to hold the nodes: if so, give {_option([*best, *ties[:1]])}"
    nodes = found[ends[0]] | found[ends[1]]
    if any(not shared(ends) or (worded[k] and nodes[found[k]].mean() > 0.5) for k in others):
        return f"more than two columns may hold nodes: {_ASK_COLUMNS}"
    return None


def zeros(rows: Rows, names: Sequence[str], ends: list[int]) -> str | None:
    """A column, under whatever name, that may say which of the listed dyads are edges."""
    n = int(rows.occurring(*ends).sum())
    every_dyad = len(rows) >= n * (n - 1) // 2
    for column in [max(ends) + 1, *(_binary_columns(rows) if every_dyad else [])]:
        name = plain_name(names[column]) if column < len(names) else None
        if column in ends or column >= rows.width or name in _NO_WEIGHTS:
            continue
        values = np.nan_to_num(rows.vocabulary.values[rows.column(column)], nan=1, posinf=1)
        # In CAIDA's AS relationships, 0 joins peers and -1 a provider to its customer.
        caida = rows.separator == "|" and np.isin(values, (0, -1)).all()
        if not caida and len(found := np.flatnonzero(values == 0)):
            cures = [f"{_option([*ends, column])} if that means no edge"]
            # Among times, ratings or signs, a zero more likely is an edge.
            likely = values.min() == 0 and (values.max() == 1 or len(found) > len(rows) / 10)
            cures.insert(1 if likely else 0, f"{_option(ends)} if every line is an edge")
            cell = f"line {rows.lines[found[0]]} has {rows.row(found[0])[column]}"
            return f"{cell} in column {column + 1}: give {', or '.join(cures)}"
    return None


def outer_row(rows: Rows, ends: list[int], row: int) -> str | None:
    """A title (``row`` 0) or a total (−1) with the width of an edge, but not its kind of names."""
    vocabulary, codes = rows.vocabulary, rows.row_codes(row)[ends]
    nodes = (rows[1:] if row == 0 else rows[:-1]).occurring(*ends)
    unlike = ~np.isin(vocabulary.numeric[codes], vocabulary.numeric[nodes])
    odd = codes[unlike & ~np.isnan(vocabulary.values[codes])]
    # Among words, one number may well be a name, if the row's other name is a known one.
    if len(rows) < 4 or not len(odd) or (vocabulary.numeric[odd[0]] and nodes[codes].any()):
        return None
    return (
        f"line {rows.lines[row]} names {vocabulary.texts(odd)[0][:80]!r}, unlike any other node: "
        f"delete it if it is a title or a total, or give {_option(ends)} if it is an edge"
    )


def commented_edge(rows: Rows) -> str | None:
    """A comment among named nodes that may be an edge of a node such as #tag."""
    last = rows.row(-1)
    for line, text in rows.comments.items():
        like_row = len(text.split()) <= len(rows.separator.join(last).split())
        tagged = re.match(r"\s*[#%][^\s#%]", text) and not last[0].isdecimal()
        if line > rows.lines[0] and like_row and tagged:
            return f"line {line} may be a comment or an edge: delete it, or quote its first name"
    return None


def _binary_columns(rows: Rows) -> list[int]:
    values = rows.vocabulary.values
    columns = range(min(rows.width, _MAX_COMPARED))
    return [k for k in columns if set(values[rows.occurring(k)][:3]) == {0, 1}]


def _option(columns: Sequence[int]) -> str:
    return f"--columns {','.join(str(column + 1) for column in columns)}"
