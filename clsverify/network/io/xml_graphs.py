"""GraphML, GEXF and XGMML, which all list ``node`` and ``edge`` elements.

They are streamed through the standard library's XML parser. The readers of igraph and networkx
convert every attribute, so that they round long names and fail on attributes that are not needed.
"""

from xml.etree import ElementTree

from ..._utils.errors import InputError
from ..graph import Network, check_size
from .records import LABELS, SIDES, WEIGHTS, check_one_graph, from_records

_ROOTS = ("graphml", "gexf", "graph")


def read_xml_graph(text: str) -> Network:
    graph = _Collector()
    try:
        # Text that is already decoded is parsed as such, whatever encoding it declares.
        parser = ElementTree.XMLParser(target=graph)
        parser.feed(text.lstrip())
        parser.close()
    except ElementTree.ParseError as error:
        raise InputError(f"its XML has a fault: {error}") from None
    check_one_graph(graph.graphs)
    count = len(graph.places)
    attributes = {
        key: [values.get(place, "") for place in range(count)]
        for key, values in graph.attributes.items()
    }
    dropped = ["weights"] if graph.weighted else []
    return from_records(
        list(graph.places), attributes, graph.ends, directed=graph.directed, dropped=dropped
    )


class _Collector:
    """The parser's target, which keeps only the nodes, their labels and sides, and the edges."""

    def __init__(self) -> None:
        self.places: dict[str, int] = {}
        self.declared: set[int] = set()
        self.ends: list[int] = []
        self.attributes: dict[str, dict[int, str]] = {}
        self.titles: dict[str, str] = {}
        """The name of each declared attribute, by its id."""
        self.graphs, self.directed, self.weighted = 0, False, False
        self.root: str | None = None
        self.node: int | None = None
        """The node whose element is open."""
        self.key: str | None = None
        """The attribute whose text is being read."""

    def start(self, tag: str, fields: dict[str, str]) -> None:
        tag = tag.rpartition("}")[2]
        self.root = self.root or tag
        if self.root not in _ROOTS:
            raise InputError(f"it is XML or HTML (<{tag}>), but not GraphML, GEXF or XGMML")
        if tag == "edge":
            self.ends += [self._place(tag, fields, "source"), self._place(tag, fields, "target")]
            self.weighted |= fields.get("weight", "1") not in ("1", "1.0")
        elif tag == "node":
            self.node = self._place(tag, fields, "id")
            if self.node in self.declared:
                raise InputError(f"two nodes have the id {fields['id']!r}")
            self.declared.add(self.node)
            self._store("label", fields.get("label", ""))
        elif tag == "data":
            self.key = self.titles.get(fields.get("key", ""))
            self.weighted |= self.node is None and (self.key or "").lower() in WEIGHTS
        elif tag == "attvalue":
            self._store(self.titles.get(fields.get("for", "")), fields.get("value", ""))
        elif tag in ("key", "attribute"):
            title = fields.get("attr.name", fields.get("title", ""))
            self.titles.setdefault(fields.get("id", ""), title)
        elif tag == "graph":
            self.graphs += 1
            default = fields.get("edgedefault", fields.get("defaultedgetype"))
            self.directed = default == "directed" or fields.get("directed") == "1"
        elif tag == "hyperedge":
            raise InputError("it has hyperedges; give a graph whose edges join two nodes")

    def data(self, text: str) -> None:
        if self.key:
            self._store(self.key, text)

    def end(self, tag: str) -> None:
        self.key = None
        if tag.rpartition("}")[2] == "node":
            self.node = None

    def _place(self, tag: str, fields: dict[str, str], key: str) -> int:
        if key not in fields:
            raise InputError(f"one <{tag}> has no {key}")
        check_size(len(self.places))
        return self.places.setdefault(fields[key], len(self.places))

    def _store(self, key: str | None, text: str) -> None:
        # GEXF's own label comes first, and the parser may give one text in several pieces.
        if self.node is not None and text and (key in LABELS or key in SIDES):
            values = self.attributes.setdefault(str(key), {})
            if self.key or self.node not in values:
                values[self.node] = values.get(self.node, "") + text
