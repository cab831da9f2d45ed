"""UCINET's DL files. Several matrices on one set of nodes give their union.

igraph's reader is not used, as it refuses the files that UCINET itself exports.
"""

import dataclasses
import re
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..._utils.errors import InputError
from ..graph import Network, check_size, from_arcs, from_incidence, from_matrix, two_mode_names
from .rows import is_number

_TOKEN = re.compile(r'"([^"\n]*)"|([^\s,]+)')
_SETTING = re.compile(
    r"\b(?P<size>n[rcm]?)[\s=,]+(?P<count>\d{1,18})\b"
    r"|\bformat[\s=,]+(?P<format>\w+)"
    r"|\bdiagonal[\s=,]+(?P<diagonal>\w+)"
    r"|\b(?:(?P<side>row|col|level|matrix)\w*\s+)?labels(?:\s+(?P<embedded>embedded):?|\s*:)"
    r'|"[^"\n]*"',
    re.IGNORECASE,
)
_ABBREVIATIONS = {
    "fm": "fullmatrix",
    "uh": "upperhalf",
    "lh": "lowerhalf",
    "el1": "edgelist1",
    "el2": "edgelist2",
    "nl1": "nodelist1",
    "nl2": "nodelist2",
}


class Side:
    """The nodes of the rows or of the columns, which the data give by number or by label."""

    def __init__(self, size: int, labels: list[str], embedded: bool) -> None:
        if labels and len(labels) != size:
            raise InputError(f"it gives {len(labels)} labels for {size} nodes")
        self.size, self.labels, self.embedded = size, labels, embedded
        # UCINET ignores the case of labels.
        self.places = {label.casefold(): place for place, label in enumerate(labels)}

    def place(self, token: str) -> int:
        if self.embedded:
            place = self.places.setdefault(token.casefold(), len(self.labels))
            if place == len(self.labels):
                self.labels.append(token)
        else:
            place = int(token) - 1 if re.fullmatch(r"[0-9]{1,18}", token) else -1
        if not 0 <= place < self.size:
            raise InputError(
                f"its data name {token[:80]!r}, which is none of its {self.size} nodes"
            )
        return place

    def names(self) -> list[str]:
        return self.labels + [str(place + 1) for place in range(len(self.labels), self.size)]


class Header(NamedTuple):
    rows: Side
    columns: Side
    """The same object as ``rows``, unless the network is two-mode."""
    layout: str
    diagonal: bool
    matrices: int


def read_dl(text: str) -> Network:
    if not (data := re.search(r"\bdata\s*:", text, re.IGNORECASE)):
        raise InputError("it is a UCINET DL file without the line DATA:")
    header, body = _header(text[: data.start()]), text[data.end() :]
    rows, columns = header.rows, header.columns
    if header.layout in ("fullmatrix", "upperhalf", "lowerhalf"):
        matrix = _matrix(header, _tokens(body))
        if rows is columns:
            network = from_matrix(matrix, rows.names())
        else:
            network = from_incidence(matrix, rows.names(), columns.names())
    elif re.fullmatch(r"(edge|node)list[12]?", header.layout):
        arcs, weights = _listed_arcs(header, body)
        names, sides = rows.names(), None
        if rows is not columns:
            names, sides = two_mode_names(names, columns.names())
            arcs[:, 1] += rows.size
        network = from_arcs(names, arcs, weights, directed=None, sides=sides)
    else:
        raise InputError(f"the DL format {header.layout} cannot be read: export it as edgelist1")
    if header.matrices > 1:
        note = f"The network is the union of the file's {header.matrices} matrices."
        network = dataclasses.replace(network, notes=(note,))
    return network


def _tokens(text: str) -> list[str]:
    return [quoted.strip() or bare for quoted, bare in _TOKEN.findall(text)]


def _header(text: str) -> Header:
    sizes: dict[str, int] = {}
    labels: dict[str, list[str]] = {}
    embedded: set[str] = set()
    layout, diagonal = "fullmatrix", True
    # Quoted labels are matched only so that no setting is found inside one.
    settings = [found for found in _SETTING.finditer(text) if not found[0].startswith('"')]
    # A label N may be followed by a number, but sizes come before any label.
    first_label = next((s.start() for s in settings if s[0].endswith(":")), len(text))
    settings = [s for s in settings if not s["size"] or s.start() < first_label or "=" in s[0]]
    ends = [found.start() for found in settings[1:]] + [len(text)]
    for found, end in zip(settings, ends, strict=False):
        side = (found["side"] or "").lower()
        if found["size"]:
            sizes[found["size"].lower()] = int(found["count"])
        elif found["format"]:
            layout = _ABBREVIATIONS.get(found["format"].lower(), found["format"].lower())
        elif found["diagonal"]:
            diagonal = not found["diagonal"].lower().startswith(("a", "n"))
        elif found["embedded"]:
            embedded.update([side] if side else ["row", "col"])
        else:
            labels[side] = _tokens(text[found.end() : end])
    height, width = (sizes.get(key, sizes.get("n", 0)) for key in ("nr", "nc"))
    if not height or not width:
        raise InputError("it is a UCINET DL file that gives neither N, nor NR and NC")
    check_size(max(height, width))
    down, across = (labels.get(side, labels.get("", [])) for side in ("row", "col"))
    rows = Side(height, list(down), "row" in embedded)
    same = height == width and (not down or not across or down == across)
    if same and not layout.endswith("2"):
        columns = rows = Side(height, down or across, bool(embedded))
    else:
        columns = Side(width, list(across), "col" in embedded)
    return Header(rows, columns, layout, diagonal, sizes.get("nm", 1))


def _matrix(header: Header, tokens: list[str]) -> sparse.csr_array:
    rows, columns = header.rows, header.columns
    stream, shape = iter(tokens), (rows.size, columns.size)
    if rows.size * (columns.size - 1) * header.matrices > 2 * len(tokens):
        raise InputError("its data end before its matrices are full")
    union = np.zeros(shape, np.float32)
    try:
        for _ in range(header.matrices):
            order = np.arange(columns.size)
            if columns.embedded:
                order = np.array([columns.place(next(stream)) for _ in order])
            for row in range(rows.size):
                place = rows.place(next(stream)) if rows.embedded else row
                first = row if header.layout == "upperhalf" else 0
                last = row + 1 if header.layout == "lowerhalf" else columns.size
                given = order[[k for k in range(first, last) if header.diagonal or k != row]]
                values = np.array([_value(next(stream)) for _ in given])
                # An edge in any matrix stays one, and a 0 changes nothing.
                changed = (values != 0) & ~(np.abs(union[place, given]) > 0)
                union[place, given[changed]] = values[changed]
    except StopIteration:
        raise InputError("its data end before its matrices are full") from None
    if next(stream, None) is not None:
        raise InputError("it has more data than its matrices hold")
    return sparse.csr_array(union)


def _listed_arcs(header: Header, body: str) -> tuple[np.ndarray, np.ndarray]:
    arcs, weights = [], []
    for line in body.split("\n"):
        # A line of ! or | begins the next matrix.
        if not (tokens := _tokens(line)) or tokens[0] in ("!", "|"):
            continue
        source, targets, weight = header.rows.place(tokens[0]), tokens[1:], 1.0
        if header.layout.startswith("edge") and len(tokens) > 2:
            targets, weight = tokens[1:2], _value(tokens[2])
        arcs += [(source, header.columns.place(target)) for target in targets]
        weights += [weight] * len(targets)
    return np.array(arcs, np.int32).reshape(-1, 2), np.array(weights)


def _value(token: str) -> float:
    """UCINET takes any entry that is no number as missing, and writes one as 1E38."""
    value = float(token) if is_number(token) else np.nan
    return value if abs(value) < 1e37 else np.nan
