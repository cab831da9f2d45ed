"""GML, GraphML and Pajek through igraph, and Matrix Market through SciPy."""

import html
import io
import re
import tempfile
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io

from ..._utils.errors import InputError
from ..graph import Network, check_size, from_arcs, from_matrix


def read_gml(text: str) -> Network:
    _check_one_graph(len(re.findall(r"^\s*graph\s*\[", text, re.MULTILINE)))
    # Unquoted, the label 007 would be read as the number 7. Strings are matched to pass them by.
    text = re.sub(
        r'"[^"]*"|\b(label|name)\s+([-+.\d][^\s\]]*)',
        lambda found: f'{found[1]} "{found[2]}"' if found[1] else found[0],
        text,
    )
    # igraph resolves only XML's five entities; a resolved ampersand must not be resolved twice.
    text = re.sub(r"&#?\w+;", lambda found: html.escape(html.unescape(found[0])), text)
    graph = _parse("Read_GML", text.replace("&#x27;", "'"))
    return _network(graph, _attribute(graph, "id"), ("label", "name"))


def read_graphml(text: str) -> Network:
    _check_one_graph(len(re.findall(r"<(?:\w+:)?graph[\s>]", text)))
    if re.search(r"<(\w+:)?hyperedge\b", text):
        raise InputError("it has hyperedges; give a graph whose edges join two nodes")
    # The text is already decoded, so its declaration of an encoding no longer holds.
    graph = _parse("Read_GraphML", re.sub(r"\A\s*<\?xml[^>]*>", "", text))
    return _network(graph, _attribute(graph, "id"), ("label", "Label", "name"))


def read_pajek(text: str) -> Network:
    sizes = re.findall(r"^\s*\*vertices\s+(\d{1,18})", text, re.IGNORECASE | re.MULTILINE)
    check_size(int(sizes[0]) if sizes else 0)
    _check_one_graph(len(re.findall(r"^\s*\*network\b", text, re.IGNORECASE | re.MULTILINE)))
    return _network(_parse("Read_Pajek", text + "\n"), [], ("name",))


def read_matrix_market(text: str) -> Network:
    # Network Repository's files begin with one % for the standard's two.
    text = re.sub(r"\A\s*%+\s*MatrixMarket", "%%MatrixMarket", text, flags=re.IGNORECASE)
    try:
        rows, columns, entries, *_ = scipy.io.mminfo(io.StringIO(text))
        check_size(max(rows, columns))
        if rows != columns:
            raise InputError(f"an adjacency matrix is square, and this is {rows} by {columns}")
        if entries > len(text):
            raise InputError(f"it is too short for the {entries:,} entries that it declares")
        matrix = scipy.io.mmread(io.StringIO(text), spmatrix=False)
    except (ValueError, OverflowError) as error:
        raise InputError(str(error)) from None
    return from_matrix(matrix, [str(index + 1) for index in range(rows)])


def _check_one_graph(count: int) -> None:
    if count > 1:
        raise InputError(f"it holds {count} graphs; save the one to be fitted in a file of its own")


def _parse(reader: str, text: str) -> Any:
    import igraph  # It imports matplotlib, which other formats need not wait for.

    # igraph reads only from a real file, and warns of attributes that are not used here.
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        path = Path(folder, "graph")
        path.write_bytes(text.encode())
        try:
            return getattr(igraph.Graph, reader)(str(path))
        except igraph.InternalError as error:
            cause = re.sub(r"^Error at \S+: | -- [^-]*$", "", str(error))
            raise InputError(" ".join(cause.split())) from None


def _attribute(graph: Any, name: str) -> list[str]:
    """Each node's value as text, empty where it has none; no list if no node has one."""
    values = graph.vs[name] if name in graph.vs.attributes() else []
    return [
        (f"{value:.17g}" if value == value else "") if isinstance(value, float) else str(value)
        for value in values
    ]


def _network(graph: Any, ids: list[str], keys: tuple[str, ...]) -> Network:
    """Nodes are named by their labels, with their ids where labels are absent or shared."""
    ids = ids or [str(index + 1) for index in range(graph.vcount())]
    labels = next(filter(any, (_attribute(graph, key) for key in keys)), ids)
    labels = [label or own for label, own in zip(labels, ids, strict=True)]
    uses = Counter(labels)
    names = [
        label if uses[label] == 1 else f"{label} ({own})"
        for label, own in zip(labels, ids, strict=True)
    ]
    weighted = {"weight", "value"} & {key.lower() for key in graph.es.attributes()}
    return from_arcs(
        names,
        np.array(graph.get_edgelist()),
        directed=graph.is_directed(),
        dropped=["weights"] * bool(weighted),
    )
