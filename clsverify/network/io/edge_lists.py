"""Tables with one edge a row, with or without a header."""

import dataclasses
import re
import unicodedata
from collections.abc import Iterator, Sequence

import numpy as np

from ..._utils.errors import InputError
from ..graph import Network, check_size, counted, from_arcs, numbered
from . import ambiguity, headers
from .konect import final_edges, konect_header
from .rows import BLANK, Rows, Vocabulary, is_number, number_nodes

MIN_TWO_MODE_ROWS = 6
"""In a shorter list, two columns often share no node by chance."""


def read_edge_list(
    rows: Rows, header: bool | None, columns: Sequence[str | int] | None, two_mode: bool | None
) -> Network:
    konect, dropped, notes = konect_header(rows), [], []
    if skipped := headers.title_rows(rows):
        dropped.append(f"the title on line {rows.lines[0]}")
        rows = rows[skipped:]
    _check_shape(rows, columns)
    declared = headers.declared_nodes(rows) if header is None and not konect else None
    rows, names = (rows[1:], []) if declared else _split_header(rows, header, columns)
    ends = headers.node_columns(names)
    chosen = _chosen(columns, names, rows) if columns else ends + headers.weight_column(names, ends)
    check_widths(rows, names)
    causes = _ambiguities(rows, names, chosen, header, settled=bool(columns or konect))
    if cause := next(filter(None, causes), None):
        raise rows.refusal(cause, names or headers.commented_names(rows))
    if others := [k for k in range(rows.width) if k not in chosen and rows.column(k).any()]:
        kind = "" if names else " (weights or labels)"
        dropped.append(counted(len(others), "other column") + kind)

    weights = _weights(rows, chosen[2]) if len(chosen) > 2 else None
    if konect and konect.dynamic and not columns:
        weights = final_edges(rows, konect)
        notes.append("Edges are added and removed over time: this is the network at the end.")
    first, second = rows.occurring(chosen[0]), rows.occurring(chosen[1])
    check_size(int((first | second).sum()))
    notes += _spelling_notes(rows.vocabulary, first | second)
    disjoint = not (first & second).any()
    if two_mode is None and not konect:
        repeating = all(1 < column.sum() < len(rows) for column in (first, second))
        titles = [names[end] for end in chosen[:2] if end < len(names)]
        apart = disjoint and repeating and len(rows) >= MIN_TWO_MODE_ROWS
        if two_mode := apart or headers.names_two_kinds(titles):
            notes.append(
                "The two columns seem to hold two kinds of node, so two nodes of one column are "
                "taken as no dyad. If they could be joined, give --two-mode no."
            )
    sizes = konect.sizes if konect else (declared or 0, 0)
    codes, sides = np.column_stack([rows.column(end) for end in chosen[:2]]), None
    if (konect and konect.kind == "bip") or (two_mode and not disjoint):
        nodes, arcs, sides = _numbered_apart(rows.vocabulary, codes, sizes)
        notes.append("The two sides are numbered apart, so nodes are named 'left 1', 'right 1', ….")
    else:
        nodes, arcs = number_nodes(rows.vocabulary, codes)
        if two_mode:
            sides = np.isin(np.arange(len(nodes)), arcs[:, 1])
        else:
            nodes += _unlisted(nodes, sizes[0])
    del codes
    directed = konect.kind == "asym" if konect else None
    network = from_arcs(nodes, arcs, weights, directed=directed, sides=sides, dropped=dropped)
    return dataclasses.replace(network, notes=tuple(notes))


def _split_header(
    rows: Rows, header: bool | None, columns: Sequence[str | int] | None
) -> tuple[Rows, list[str]]:
    """The rows of edges, and the columns' names if a first row or a comment gives them."""
    first, commented = rows.row(0), headers.commented_names(rows)
    if headers.has_row_numbers(rows):
        return rows[1:], ["", *first]
    wanted = {headers.plain_name(str(name)) for name in columns or [] if not str(name).isdecimal()}
    if not header and not headers.named_ends(first):
        known = wanted and wanted <= set(map(headers.plain_name, commented))
        if known or headers.named_ends(commented):
            return rows, commented
    if header is None:
        header = bool(wanted) or headers.is_header(rows)
    if not header:
        return rows, []
    body = headers.without_header(rows, headers.node_columns(first))
    if not len(body):
        raise InputError("it holds a header and no edges")
    return body, [] if all(map(is_number, first)) else first


def _check_shape(rows: Rows, columns: Sequence[str | int] | None) -> None:
    """Refuse many edges on one line. A weight and a time, or a header, may widen a short table."""
    numeric = not columns and rows.vocabulary.numeric[rows.row_codes(0)].any()
    limit = min(max(4, len(rows)), headers.MAX_COLUMNS) if numeric else headers.MAX_COLUMNS
    if rows.width > (3 if len(rows) == 1 and not columns else limit):
        cure = f"; or, {ambiguity.ASK_LISTS}" if len(rows) > 2 else ""
        line = rows.lines[rows.widths.argmax()]
        raise rows.refusal(f"line {line} has {rows.width:,} cells: give one edge a line{cure}")
    if rows.widths[0] < 2:
        raise rows.refusal(f"line {rows.lines[0]} has one name, and an edge needs two")


def check_widths(rows: Rows, names: Sequence[str]) -> None:
    """Rows may leave off empty cells under a header; any other difference is a fault."""
    usual = max(int(np.bincount(rows.widths).argmax()), 2)
    if names:
        usual = min(usual, len(names)) if rows.separator == " " else len(names)
    odd, long = rows.widths < (2 if names else usual), np.flatnonzero(rows.widths > usual)
    odd[long[rows[long].cells(usual)[0]]] = True
    if odd.any():
        parted = {" ": "spaces", "\t": "tabs"}.get(rows.separator, repr(rows.separator))
        cure = f"give one edge a line, and put names that hold {parted} in quotation marks"
        if rows.occurring(0).sum() == len(rows) > 2:
            cure = f"{ambiguity.ASK_LISTS}; otherwise {cure}"
        elif usual > 2 and not (rows.occurring(1) & rows.occurring(0, 2)).any():
            cure = f"if the second cell is the kind of tie, give --format sif; otherwise {cure}"
        line, width = rows.lines[odd.argmax()], rows.widths[odd.argmax()]
        raise rows.refusal(f"line {line} has {counted(width, 'cell')}, not {usual}: {cure}", names)


def _ambiguities(
    rows: Rows, names: list[str], chosen: list[int], header: bool | None, *, settled: bool
) -> Iterator[str | None]:
    """The reasons why the rows may not be edges between the ``chosen`` columns."""
    ends = chosen[:2]
    if not settled and not headers.named_ends(names):
        if re.fullmatch(r"\([^)]*", rows.row(0)[0]):
            yield "its names are tuples such as (0, 1): put them in quotation marks"
        yield ambiguity.neighbour_lists(rows, names)
        yield ambiguity.other_node_columns(rows, names, ends)
        yield ambiguity.node_attributes(rows, names, ends)
        if any(headers.plain_name(name) == "weight" for name in names[ends[0] : ends[1] + 1]):
            yield "a weight is no node: give the two columns of nodes as --columns A,B"
    for end in ends:
        if (blank := rows.column(end) == BLANK).any():
            yield f"line {rows.lines[blank.argmax()]} has no name in column {end + 1}"
    if not settled:
        if chosen == ends:
            yield ambiguity.zeros(rows, names, ends)
        if header is not False:
            yield ambiguity.outer_row(rows, ends, 0)
        yield ambiguity.outer_row(rows, ends, -1)
    yield ambiguity.commented_edge(rows)


def _chosen(columns: Sequence[str | int], names: list[str], rows: Rows) -> list[int]:
    """The columns, given by name or by number from 1, as numbers from 0."""
    known, found = [headers.plain_name(name) for name in names], []
    for column in map(str, columns):
        if column.isdecimal() and 1 <= int(column) <= max(rows.width, len(names)):
            found.append(int(column) - 1)
        elif headers.plain_name(column) in known:
            found.append(known.index(headers.plain_name(column)))
        else:
            raise rows.refusal(f"it has no column {column!r}", names)
    if len(found) not in (2, 3) or len(set(found)) < len(found):
        raise InputError("--columns takes two different columns of nodes, then at most a weight's")
    return found


def _weights(rows: Rows, column: int) -> np.ndarray:
    """A blank or a word is an edge, and NA a dyad that was not observed."""
    values = rows.vocabulary.values
    return np.where(np.isinf(values), 1, values)[rows.column(column)]


def _numbered_apart(
    vocabulary: Vocabulary, codes: np.ndarray, sizes: tuple[int, int]
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """Names, arcs and sides, where one number may stand for a node of each side."""
    left, sources = number_nodes(vocabulary, codes[:, 0])
    right, targets = number_nodes(vocabulary, codes[:, 1])
    left += _unlisted(left, sizes[0])
    right += _unlisted(right, sizes[1])
    names = [f"left {name}" for name in left] + [f"right {name}" for name in right]
    sides = np.arange(len(names)) >= len(left)
    return names, np.column_stack([sources, targets + len(left)]), sides


def _unlisted(names: list[str], declared: int) -> list[str]:
    """The isolated nodes, if the others are numbered from 0 or 1 within the declared size."""
    if declared <= len(names):
        return []
    known = set(names)
    absent = [name for name in numbered(declared, 0 if "0" in known else 1) if name not in known]
    return absent if len(absent) + len(names) == declared else []


def _spelling_notes(vocabulary: Vocabulary, nodes: np.ndarray) -> list[str]:
    """Names are text, but two that differ only in case, or as 7 and 7.0, may be a slip."""
    seen: dict[str, str] = {}
    notes = []
    if (floats := nodes & vocabulary.matching(r"\d+\.0+|\d(\.\d+)?[eE]\+\d+")).any():
        whole = vocabulary.values[nodes & vocabulary.matching(r"\d+")]
        twice = np.flatnonzero(floats & np.isin(vocabulary.values, whole))
        for name in vocabulary.texts(twice[:1]):
            raise InputError(f"it names both {float(name):.0f} and {name}: spell each node one way")
    for name in vocabulary.texts(np.flatnonzero(nodes & ~vocabulary.numeric)):
        key = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        if (twin := seen.setdefault(key, name)) != name:
            notes.append(f"Names are taken as typed, so {twin!r} and {name!r} are two nodes.")
            break
    blanks = nodes & (np.isnan(vocabulary.values) | vocabulary.matching("-"))
    for name in vocabulary.texts(np.flatnonzero(blanks)[:1]):
        notes.append(f"{name!r} is taken as one node's name; if it means no node, delete its rows.")
    return notes
