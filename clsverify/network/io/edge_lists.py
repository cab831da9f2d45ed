"""Edge lists: SNAP's, KONECT's, and tables with or without a header."""

import dataclasses
import itertools
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._utils.errors import InputError
from ..graph import Network, check_size, counted, from_arcs
from .cells import is_number, tie_value
from .doubts import check_columns, check_outer_rows, check_row_per_node, check_zeros, name_notes
from .headers import declared_nodes, header_columns, is_header, named_ends, plain_name
from .rows import Rows

_MOST_TITLE_ROWS = 10


class EdgeTable(NamedTuple):
    sources: list[str]
    targets: list[str]
    weights: list[str]
    """Empty if no column is known to hold weights."""
    lines: list[int]
    dropped: list[str]
    declared: int | None
    """The number of nodes in a size line."""


def read_edge_list(rows: Rows, header: bool | None, columns: Sequence[str | int] | None) -> Network:
    table = edge_table(rows, header, columns)
    sources, targets, dropped, notes = table.sources, table.targets, table.dropped, []
    konect = re.match(r"%\s*(a?sym|bip)\b", rows.comments[0]) if rows.comments else None
    kind = konect[1] if konect else None
    if kind == "bip":
        sources, targets = [f"left {s}" for s in sources], [f"right {t}" for t in targets]
        notes.append("The two sides are numbered apart, so nodes are named 'left 1', 'right 1', ….")
    ends = list(itertools.chain.from_iterable(zip(sources, targets, strict=True)))
    names = list(dict.fromkeys(ends))
    if table.declared and table.declared > len(names):
        check_size(table.declared)
        first = int("0" not in names)
        everyone = [str(first + index) for index in range(table.declared)]
        names = list(dict.fromkeys(names + everyone)) if set(names) <= set(everyone) else names
    check_size(len(names))
    notes += name_notes(names)
    places = {name: place for place, name in enumerate(names)}
    arcs = np.fromiter(map(places.__getitem__, ends), np.int64, len(ends)).reshape(-1, 2)
    weights = _weights(table) if table.weights else None
    directed = {"sym": False, "bip": False, "asym": True}.get(kind or "")
    network = from_arcs(names, arcs, weights, directed=directed, dropped=dropped)
    return dataclasses.replace(network, notes=tuple(notes))


def edge_table(
    rows: Rows, header: bool | None, columns: Sequence[str | int] | None, check: bool = True
) -> EdgeTable:
    """The columns that matter; with ``check``, unless another choice of them is as likely."""
    start = _title_rows(rows)
    dropped = [f"the title on line {rows.lines[0]}"] * bool(start)
    cells, lines = rows.cells[start:], rows.lines[start:]
    declared, names = None, None
    if _has_row_numbers(cells):
        cells, header = [["", *cells[0]], *cells[1:]], True
    if len(cells[0]) < 2:
        raise InputError(f"line {lines[0]} has one name, and an edge needs two")
    if header is None and (declared := declared_nodes(cells[0], cells[1:], lines[0])):
        cells, lines = cells[1:], lines[1:]
    elif header or (header is None and _names_columns(cells, lines[0], columns)):
        names = cells[0]
        kept = [index for index, row in enumerate(cells) if row != names]
        cells, lines = [cells[index] for index in kept], [lines[index] for index in kept]
        if not cells:
            raise InputError("it holds a header and no edges")
        if all(map(is_number, names)):
            names = None
    _check_widths(cells, lines, names, rows.separator)
    chosen = _chosen(columns, names, cells) if columns else header_columns(names or ["a", "b"])
    table = [list(column) for column in itertools.zip_longest(*cells, fillvalue="")]
    table += [[""] * len(cells)] * (max(chosen) + 1 - len(table))
    for column in chosen[:2]:
        if "" in table[column]:
            line = lines[table[column].index("")]
            raise InputError(f"line {line} has no name in column {column + 1}")
    others = {i: each for i, each in enumerate(table) if i not in chosen and any(each)}
    if check and not columns:
        if not (names and named_ends(names)):
            check_columns(table, chosen, others, spaced=rows.separator == " " and not names)
            check_row_per_node(table, chosen, names)
        if len(chosen) == 2:
            check_zeros(chosen, others, names, lines)
        check_outer_rows(table[chosen[0]], table[chosen[1]], lines, first=header is not False)
    if others:
        dropped.append(counted(len(others), "other column") + " (weights or labels)" * (not names))
    weights = table[chosen[2]] if len(chosen) > 2 else []
    return EdgeTable(table[chosen[0]], table[chosen[1]], weights, lines, dropped, declared)


def _names_columns(cells: list[list[str]], line: int, columns: Sequence[str | int] | None) -> bool:
    by_name = any(not str(column).isdecimal() for column in columns or [])
    return by_name or is_header(cells[0], cells[1:], line)


def _has_row_numbers(cells: list[list[str]]) -> bool:
    """R numbers the rows of a table, and gives that column no name."""
    width, worded = len(cells[0]) + 1, not any(map(is_number, cells[0]))
    numbered = (len(row) == width and row[0] == str(k) for k, row in enumerate(cells[1:], 1))
    return worded and width > 2 and len(cells) > 2 and all(numbered)


def _title_rows(rows: Rows) -> int:
    """How many rows stand above a header, or cannot be edges."""
    head = rows.cells[: _MOST_TITLE_ROWS + 1]
    numeric = all(map(is_number, rows.cells[-1][:2]))
    start = 0
    for index, row in enumerate(head[:-1]):
        if named_ends(row) or _has_row_numbers(rows.cells[index:]):
            return index
        prose = numeric and not any(map(is_number, row[:2])) and len(row) != len(rows.cells[-1])
        if index == start and (not any(row[1:]) or (prose and rows.separator.isspace())):
            start += 1
        elif numeric and any(map(is_number, row[:2])):
            break
    return start


def _check_widths(
    cells: list[list[str]], lines: list[int], names: list[str] | None, separator: str
) -> None:
    """Rows may leave off empty cells under a header; any other difference is a fault."""
    widths = Counter(map(len, cells))
    usual = widths.most_common(1)[0][0]
    if names:
        usual = min(usual, len(names)) if separator == " " else len(names)
    if set(widths) == {usual}:
        return
    for line, row in zip(lines, cells, strict=True):
        if any(row[usual:]) or (len(row) < usual and not names) or len(row) < 2:
            parted = {" ": "spaces", "\t": "tabs"}.get(separator, repr(separator))
            raise InputError(
                f"line {line} has {counted(len(row), 'cell')} where others have {usual}: give "
                f"one edge a line, and put names that hold {parted} in quotation marks"
            )


def _chosen(
    columns: Sequence[str | int], names: list[str] | None, cells: list[list[str]]
) -> list[int]:
    width, known = max(map(len, cells)), [plain_name(name) for name in names or []]
    found = []
    for column in map(str, columns):
        if column.isdecimal() and 1 <= int(column) <= width:
            found.append(int(column) - 1)
        elif plain_name(column) in known:
            found.append(known.index(plain_name(column)))
        else:
            choices = ", ".join([*filter(None, names or []), f"1 to {width}"])
            raise InputError(f"it has no column {column!r}: choose from {choices}")
    if len(found) not in (2, 3) or len(set(found)) < len(found):
        raise InputError("--columns takes two different columns of nodes, then at most a weight's")
    return found


def _weights(table: EdgeTable) -> np.ndarray:
    """A blank weight is an edge, and NA a dyad that was not observed."""
    meanings = {cell: tie_value(cell) for cell in set(table.weights)}
    values = {cell: 1.0 if value is None else value for cell, value in meanings.items()}
    return np.array([values[cell] for cell in table.weights])
