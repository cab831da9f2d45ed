"""From a file to a `Network`."""

import dataclasses
import os
import re
from collections.abc import Callable, Sequence
from typing import Any

from ..._utils.errors import InputError
from ..graph import Network, as_network
from . import ambiguity, headers
from .delimited import split_rows
from .edge_lists import check_widths, read_edge_list
from .gml import read_gml
from .konect import konect_header
from .matrices import read_matrix
from .matrix_market import read_matrix_market
from .neighbour_lists import read_adjacency_list, read_sif
from .node_link import read_node_link
from .pajek import read_pajek
from .rows import Rows, is_number
from .source import Source, read_source
from .ucinet import read_dl
from .xml_graphs import read_xml_graph

TABLE_FORMATS = ("edgelist", "adjlist", "matrix", "sif")

_OPENING_LETTERS = 2**16
"""A format's signature is looked for in this much of the text."""
_PAIR_STEMS = ("node", "vertex", "v", "id", "name", "person", "actor", "user", "gene", "protein")
"""A file of pairs may be headed by one of these twice, as in node1,node2."""
_MATRIX_MARKET = r"\A\s*%+\s*MatrixMarket"
_SIGNATURES: dict[str, Callable[[str], Network]] = {
    r"\A\s*<(\?xml|!doctype|!--|html|(\w+:)?(graphml|gexf|graph)\b)": read_xml_graph,
    r"\A\s*(\{\s*\"|\[\s*[\[{])": read_node_link,
    r"\A\s*dl\b[\s,:]*(n[rcm]?[\s=,]+\d|format\b|(\w+ )?labels\b)": read_dl,
    r"^[ \t]*\*[ \t]*vertices\b": read_pajek,
    r"(^|\")[ \t]*graph\s*\[": read_gml,
}
_UNREAD_FORMATS = {
    r"^[ \t]*(strict )?(di)?graph\b[^\n,;\t]*\{": "a Graphviz file",
    r"\A\s*nodedef>": "a GDF file",
    r"\A\s*\*(node|tie) data": "a NetDraw VNA file",
}


def read_network(
    path: str | os.PathLike,
    *,
    header: bool | None = None,
    columns: Sequence[str | int] | None = None,
    format: str | None = None,
    two_mode: bool | None = None,
    sheet: str | None = None,
) -> Network:
    """Read a network from a file, whose format is told from its content.

    It may be an edge list, an adjacency list or a matrix (as text or an Excel workbook), SIF, GML,
    GraphML, GEXF, node-link JSON, Pajek, UCINET DL or Matrix Market, and may be compressed. A file
    that could be read in two ways raises `InputError`, which says what argument settles it.

    Parameters
    ----------
    path : str or path
        The file.
    header : bool, optional
        Whether a table's first row is no edge.
    columns : sequence of str or int, optional
        The names or numbers (from 1) of an edge list's two columns of nodes and, optionally, of a
        weight that is 0 for no edge.
    format : {"edgelist", "adjlist", "matrix", "sif"}, optional
        What a table holds. A file name that ends in ``.adjlist`` or ``.sif`` says it too.
    two_mode : bool, optional
        Whether edges join two kinds of node, so that two nodes of one kind are no dyad.
    sheet : str, optional
        The name of a workbook's sheet.

    Returns
    -------
    Network
        Names stay text. Directions, weights, loops and repeats are listed in its ``dropped``.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "friends.csv")
    ...     _ = path.write_text("source,target\\nann,bob\\nbob,cy\\ncy,cy\\n")
    ...     read_network(path)
    <Network of 3 nodes and 2 edges; dropped 1 loop>
    """
    try:
        if format not in (None, *TABLE_FORMATS):
            raise InputError(f"--format is one of {', '.join(TABLE_FORMATS)}, not {format!r}")
        if columns and format not in (None, "edgelist"):
            raise InputError("--columns is for edge lists only")
        source = read_source(path, sheet)
        network = None if format else _read_by_signature(source.text, two_mode)
        if network is None:
            network = _read_table(source, format, header, columns, two_mode)
        elif header is not None or columns:
            raise InputError("--header and --columns are for tables only")
        if two_mode and network.sides is None:
            raise InputError("it does not say which side each node is on: give an edge list")
    except InputError as error:
        raise InputError(f"cannot read {path}: {error}") from None
    sides = None if two_mode is False else network.sides
    return dataclasses.replace(network, sides=sides, notes=(*source.notes, *network.notes))


def given_network(graph: Any) -> Network:
    """The network in a file, or in anything that `as_network` takes."""
    return read_network(graph) if isinstance(graph, str | os.PathLike) else as_network(graph)


def _read_by_signature(text: str, two_mode: bool | None) -> Network | None:
    def opens_with(signature: str) -> bool:
        return bool(re.search(signature, text[:_OPENING_LETTERS], re.IGNORECASE | re.MULTILINE))

    for signature, kind in _UNREAD_FORMATS.items():
        if opens_with(signature):
            raise InputError(f"it is {kind}; save it as an edge list or as GraphML")
    if opens_with(_MATRIX_MARKET):
        return read_matrix_market(text, two_mode)
    for signature, reader in _SIGNATURES.items():
        if opens_with(signature):
            return reader(text)
    return None


def _read_table(
    source: Source,
    format: str | None,
    header: bool | None,
    columns: Sequence[str | int] | None,
    two_mode: bool | None,
) -> Network:
    # Nothing in the content tells these two formats from an edge list with further columns.
    named = None if columns else source.name.lower().rpartition(".")[2]
    if (format or named) == "adjlist":
        return read_adjacency_list(source.text, source.separator, header)
    if (format or named) == "sif":
        return read_sif(source.text, source.separator, header)
    rows = _table(source)
    if format == "matrix" or not (format or columns or konect_header(rows)):
        matrix = read_matrix(rows, two_mode, certain=format == "matrix")
        if matrix is not None:
            return matrix
    return read_edge_list(rows, header, columns, two_mode)


def _table(source: Source) -> Rows:
    rows = split_rows(source.text, source.separator)
    if not len(rows):
        raise InputError("it holds no edges")
    return rows


def read_pairs(path: str | os.PathLike, names: Sequence[str]) -> list[tuple[str, str]]:
    """The pairs in a table. Only a row that names its columns in a usual way is a header."""
    known = set(names)
    try:
        rows = _table(read_source(path))
        # Without a header below it, a seeming title may be a mistyped pair.
        titled = rows[headers.title_rows(rows) :]
        header = titled.row(0) if _heads_pairs(titled.row(0), known) else []
        if header and headers.has_row_numbers(titled):
            header = ["", *header]
        ends = headers.node_columns(header)
        rows = titled[1:] if header else rows
        if len(rows):
            check_widths(rows, header)
            if cause := ambiguity.commented_edge(rows):
                raise InputError(cause)
    except InputError as error:
        raise InputError(f"cannot read {path}: {error}") from None
    first, second = (rows.vocabulary.texts(rows.column(end)) for end in ends)
    pairs = list(zip(first, second, strict=True))
    for index, pair in enumerate(pairs):
        if unknown := [name for name in pair if name not in known]:
            advice = "; a header should be source,target" if index == 0 and not header else ""
            raise InputError(
                f"{path}, line {rows.lines[index]}: the network has no node named "
                f"{unknown[0]!r}{advice}"
            )
    return pairs


def _heads_pairs(row: list[str], known: set[str]) -> bool:
    ends = headers.node_columns(row)
    if len(row) < 2 or not known.isdisjoint(row[end] for end in ends):
        return False
    if headers.named_ends(row):
        return True
    if stem := headers.stem_of_twins(row[ends[0]], row[ends[1]]):
        return stem in _PAIR_STEMS and not any(
            headers.plain_name(n).startswith(stem) for n in known
        )
    # Words without a digit cannot be mistyped numbers.
    return not re.search(r"\d", "".join(row)) and all(map(is_number, known))
