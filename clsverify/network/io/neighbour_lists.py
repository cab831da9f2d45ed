"""Adjacency lists and Cytoscape's SIF: each row is a node, and then any number of neighbours."""

import re

import numpy as np

from ..graph import Network, from_arcs
from .delimited import split_rows
from .headers import ASK_HEADER
from .rows import BLANK, Rows, number_nodes


def read_adjacency_list(text: str, separator: str | None, header: bool | None) -> Network:
    # The node may be followed by a colon.
    rows = split_rows(re.sub(r"(?m)^([^:\n]+):(?=\s|$)", r"\1 ", text), separator)
    return _network(_without_header(rows, header, 1), 1, [])


def read_sif(text: str, separator: str | None, header: bool | None) -> Network:
    """The second cell is the kind of tie. If the file has a tab, only tabs part its cells."""
    rows = _without_header(split_rows(text, "\t" if "\t" in text else separator), header, 2)
    if (lacking := (rows.column(1) != BLANK) & (rows.column(2) == BLANK)).any():
        raise rows.refusal(f"line {rows.lines[lacking.argmax()]} has a kind of tie, but no target")
    return _network(rows, 2, ["kinds of tie"])


def _without_header(rows: Rows, header: bool | None, first_neighbour: int) -> Rows:
    """A first row of words, none of which occurs again, is a header if the rest are numbers."""
    if header is None and len(rows) > 1:
        vocabulary, first = rows.vocabulary, rows.row_codes(0)
        below = vocabulary.among(rows[1:].cells()[1])
        prose = len(" ".join(rows.row(0)).split()) > 1
        if prose and not below[first].any() and not vocabulary.numeric[first[0]]:
            header = not np.isinf(vocabulary.values[rows[1:].cells(first_neighbour)[1]]).any()
            if not header:
                raise rows.refusal(f"line {rows.lines[0]} may be a header: {ASK_HEADER}")
    return rows[1:] if header else rows


def _network(rows: Rows, first_neighbour: int, dropped: list[str]) -> Network:
    nodes = rows.column(0)
    if (nodes == BLANK).any():
        raise rows.refusal(f"line {rows.lines[nodes.argmin()]} has no name in column 1")
    owners, neighbours = rows.cells(first_neighbour)
    # A survey pads its short rows with NA, which is a name only if it has a row of its own.
    padding = np.isnan(rows.vocabulary.values) & ~rows.vocabulary.among(nodes)
    owners, neighbours = owners[~padding[neighbours]], neighbours[~padding[neighbours]]
    names, numbers = number_nodes(rows.vocabulary, np.concatenate([nodes, neighbours]))
    arcs = np.column_stack([numbers[owners], numbers[len(rows) :]])
    return from_arcs(names, arcs, directed=None, dropped=dropped)
