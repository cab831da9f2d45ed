"""Pajek networks and projects. Several relations on one set of vertices give their union.

igraph's reader is not used, as it ends the graph at the first section that it does not know.
"""

import html
import re
from collections.abc import Iterator

import numpy as np

from ..._utils.errors import InputError
from ..graph import Network, numbered
from .delimited import split_rows
from .records import check_one_graph, from_records
from .rows import Rows

_HEADING = re.compile(r"^[ \t]*\*[ \t]*(\w+)(.*)", re.MULTILINE)
_VERTEX = re.compile(r'\s*(\d{1,18})(?:\s+(?:"((?:\\"|[^"])*)"|(\S+))|\s*$)')
_OTHER_OBJECTS = ("partition", "vector", "permutation", "cluster", "hierarchy")
_EDGE_SECTIONS = ("arcs", "edges", "arcslist", "edgeslist", "matrix")


def read_pajek(text: str) -> Network:
    labels: list[str] = []
    sections = list(_network_sections(text))
    graphs = [kind for kind, *_ in sections].count("vertices")
    check_one_graph(graphs)
    if not graphs:
        raise InputError("it is a Pajek file without a network")
    first_side, directed, weighted = 0, False, False
    arcs, relations = [np.empty((0, 2), np.int32)], set()
    for kind, heading, body, line in sections:
        if kind == "vertices":
            if not (sizes := re.match(r"\s*(\d{1,18})(?:\s+(\d{1,18}))?", heading)):
                raise InputError(f"line {line} does not give the number of vertices")
            labels, first_side = _labels(body, int(sizes[1]), line), int(sizes[2] or 0)
            continue
        if kind not in _EDGE_SECTIONS:
            raise InputError(f"line {line} begins a section *{kind}, which cannot be read")
        relations.add(heading.strip())
        directed |= kind.startswith("arcs") and bool(body.strip())
        # An edge may have its relation's number before it, and a label or its times after it.
        if ":" in body or '"' in body or "[" in body:
            body = re.sub(r'(?m)^[ \t]*\d+[ \t]*:|"[^\n]*|\[[^\n]*', "", body)
        rows = split_rows(body, " ", first_line=line)
        if kind == "matrix":
            arcs.append(_matrix_arcs(rows, len(labels), first_side, line))
        else:
            arcs.append(_listed_arcs(rows, len(labels), lists=kind.endswith("list")))
        if kind in ("arcs", "edges"):
            weights = rows.vocabulary.values[rows.column(2)]
            weighted |= bool((np.isfinite(weights) & (weights != 1)).any())
    attributes: dict = {"label": labels}
    if first_side:
        attributes["bipartite"] = np.arange(len(labels)) >= first_side
    dropped = ["weights"] if weighted else []
    if len(relations - {""}) > 1:
        dropped.append("kinds of tie")
    ids = numbered(len(labels))
    return from_records(
        ids, attributes, np.vstack(arcs), directed=directed or None, dropped=dropped
    )


def _network_sections(text: str) -> Iterator[tuple[str, str, str, int]]:
    """The kind, the rest of the heading, the body and the line of each section of a network."""
    headings, line, start, previous = list(_HEADING.finditer(text)), 1, 0, ""
    ends = [heading.start() for heading in headings[1:]] + [len(text)]
    for heading, end in zip(headings, ends, strict=True):
        line += text.count("\n", start, heading.start())
        kind, start = heading[1].lower(), heading.start()
        # A partition or a vector has a list of vertices too.
        skipped = kind == "vertices" and previous in _OTHER_OBJECTS
        if not skipped and kind not in (*_OTHER_OBJECTS, "network", "description"):
            yield kind, heading[2], text[heading.end() : end], line
        previous = kind


def _labels(body: str, n: int, first_line: int) -> list[str]:
    labels = numbered(n)
    for line, text in enumerate(body.split("\n"), first_line):
        if text.strip()[:1] in ("", "%", "#"):
            continue
        vertex = _VERTEX.match(text)
        if not vertex or not 1 <= int(vertex[1]) <= n:
            raise InputError(f"line {line} should begin with a vertex's number, from 1 to {n}")
        label = (vertex[2] or vertex[3] or "").replace('\\"', '"')
        labels[int(vertex[1]) - 1] = re.sub(r"&#\d+;", lambda code: html.unescape(code[0]), label)
    return labels


def _listed_arcs(rows: Rows, n: int, *, lists: bool) -> np.ndarray:
    owners, targets = rows.cells(1) if lists else (np.arange(len(rows)), rows.column(1))
    numbers = rows.vocabulary.values
    valid = (
        rows.vocabulary.numeric & (numbers >= 1) & (numbers <= n) & (np.floor(numbers) == numbers)
    )
    codes = np.column_stack([rows.column(0)[owners], targets])
    if (faults := ~valid[codes].all(axis=1)).any():
        line = rows.lines[owners[faults.argmax()]]
        raise InputError(f"line {line} should join vertices that are numbered from 1 to {n}")
    return np.where(valid, numbers - 1, 0).astype(np.int32)[codes]


def _matrix_arcs(rows: Rows, n: int, first_side: int, line: int) -> np.ndarray:
    """A two-mode network's matrix has the first side on its rows, and the second on its columns."""
    values = rows.vocabulary.values[rows.cells()[1]]
    if len(values) == n * n:
        first_side = 0
    shape = (first_side or n, n - first_side)
    if len(values) != shape[0] * shape[1] or not np.isfinite(values).all():
        raise InputError(f"the matrix on line {line} should have {shape[0]} by {shape[1]} numbers")
    return np.argwhere(values.reshape(shape)) + np.array([0, first_side])
