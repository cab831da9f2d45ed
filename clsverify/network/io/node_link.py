"""Node-link JSON, as networkx, D3, Cytoscape and Sigma write it."""

import json
from typing import Any

from ..._utils.errors import InputError
from ..graph import Network, numbered
from .records import LABELS, SIDES, WEIGHTS, from_records

_EXPECTED = 'an object with a list "nodes", and a list "links" or "edges" of sources and targets'


def read_node_link(text: str) -> Network:
    try:
        # Numbers stay text, so that a name keeps every digit.
        graph = json.loads(text, parse_int=str, parse_float=str)
    except (ValueError, RecursionError) as error:
        raise InputError(f"its JSON has a fault: {error}") from None
    try:
        if "nodes" not in graph:
            graph = graph["elements"] if "elements" in graph else graph["graph"]
        nodes = [_fields(node) for node in graph["nodes"]]
        links = [_fields(link) for link in graph["links" if "links" in graph else "edges"]]
        keys = ("from", "to") if links and "from" in links[0] else ("source", "target")
        ends = [_text(link[key]) for link in links for key in keys]
    except (KeyError, TypeError):
        raise InputError(f"it is JSON, but not {_EXPECTED}") from None
    key = next((key for key in ("id", "key", "name") if all(key in node for node in nodes)), None)
    positions = numbered(len(nodes), first=0)
    ids = [_text(node[key]) for node in nodes] if key else positions
    if len(set(ids)) < len(ids) and key != "name":
        raise InputError(f"two nodes have the same {key}")
    # D3 may refer to a node by its position in the list.
    by_position = set(ids).isdisjoint(ends) or (key == "name" and not set(ids).issuperset(ends))
    if by_position and set(positions).issuperset(ends):
        references = positions
        ids = positions if key == "name" else ids
    else:
        references = ids
    places = {reference: place for place, reference in enumerate(references)}
    if unknown := [end for end in ends if end not in places]:
        raise InputError(f"a link names {unknown[0][:80]!r}, which is not among the nodes")
    attributes = {key: [_text(node.get(key)) for node in nodes] for key in (*LABELS, *SIDES)}
    weighted = any(link.get(key, "1") not in ("1", "1.0") for link in links for key in WEIGHTS)
    return from_records(
        ids,
        attributes,
        [places[end] for end in ends],
        directed=graph.get("directed") is True or None,
        dropped=["weights"] if weighted else [],
    )


def _fields(record: Any) -> dict[str, Any]:
    """A record's fields, with those that Cytoscape and Sigma nest. A bare value is an id."""
    if isinstance(record, list) and len(record) >= 2:
        return {"id": record, "source": record[0], "target": record[1]}
    if not isinstance(record, dict):
        return {"id": record}
    nested = record.get("data", record.get("attributes"))
    return nested | record if isinstance(nested, dict) else record


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return _text(value.get("id", value.get("name")))
    if isinstance(value, list):
        return f"({', '.join(map(_text, value))})"
    return "" if value is None else str(value)
