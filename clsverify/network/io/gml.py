"""GML, through igraph."""

import dataclasses
import html
import math
import re
import tempfile
import warnings
from pathlib import Path
from typing import Any

from ..._utils.errors import InputError
from ..graph import Network, numbered
from .records import LABELS, SIDES, WEIGHTS, check_one_graph, from_records

_FIRST_STAND_IN = 10**15
"""igraph holds ids as floats. An id of more digits, or of text, is given to it as one from here."""
_FIELDS = re.compile(
    r'"[^"]*"|\b(?P<key>label|name|id|source|target)\s+(?P<value>"[^"]*"|[-+.\d][^\s\]]*)'
)


def read_gml(text: str) -> Network:
    import igraph  # It imports matplotlib, which other formats need not wait for.

    check_one_graph(len(re.findall(r"^[ \t]*graph\s*\[", text, re.MULTILINE)))
    stand_ins: dict[str, int] = {}

    def exact(field: re.Match) -> str:
        """The field in a form that igraph will not round: the label 007 is not the number 7."""
        if not field["key"]:
            return field[0]
        value = field["value"].strip('"')
        if field["key"] in LABELS:
            return f'{field["key"]} "{value}"'
        if not re.fullmatch(r"[-+]?\d{1,15}(\.0*)?", value):
            value = str(stand_ins.setdefault(value, _FIRST_STAND_IN + len(stand_ins)))
        return f"{field['key']} {value}"

    # igraph resolves few entities, so it is given every ampersand escaped, and resolves only that.
    text = _FIELDS.sub(exact, text).replace("&", "&amp;")
    # igraph reads only from a real file.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "graph")
        path.write_bytes(text.encode())
        try:
            with warnings.catch_warnings(record=True, action="always") as caught:
                graph = igraph.Graph.Read_GML(str(path))
        except igraph.InternalError as error:
            raise InputError(_cause(error)) from None
    originals = {str(number): value for value, number in stand_ins.items()}
    ids = [originals.get(own, own) for own in _attribute(graph, "id")]
    weighted = any(key.lower() in WEIGHTS for key in graph.es.attributes())
    network = from_records(
        ids or numbered(graph.vcount()),
        {key: _attribute(graph, key) for key in (*LABELS, *SIDES) if key in graph.vs.attributes()},
        graph.get_edgelist(),
        directed=graph.is_directed(),
        dropped=["weights"] if weighted else [],
    )
    notes = dict.fromkeys(f"igraph warned: {_cause(each.message)}" for each in caught or [])
    return dataclasses.replace(network, notes=tuple(notes))


def _cause(message: Any) -> str:
    """igraph's message, without the place in its source."""
    cause = re.sub(r"^Error at \S+: | -- [^-]*$| (at|Location:) src/\S+$", "", str(message))
    return " ".join(cause.split())


def _attribute(graph: Any, name: str) -> list[str]:
    """Each node's value as text, empty where it has none; no list if no node has one."""
    return [_text(value) for value in graph.vs[name]] if name in graph.vs.attributes() else []


def _text(value: Any) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.17g}"
    # Only with its semicolon: html.unescape alone would also change "R&reg".
    return re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), str(value))
