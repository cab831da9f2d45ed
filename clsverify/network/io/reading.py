"""From a file to a `Network`. The format is told by the content, never by the file's name."""

import contextlib
import gc
import gzip
import os
import re
import unicodedata
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ..._utils.errors import InputError
from ..graph import Network, as_network
from .cells import is_number
from .edge_lists import edge_table, read_edge_list
from .formats import read_gml, read_graphml, read_matrix_market, read_pajek
from .matrices import read_matrix
from .rows import split_rows

MAX_BYTES = 2**27
"""Of text, once unpacked: some ten million edges."""

_SIGNATURES = {
    r"\A\s*%+\s*MatrixMarket": read_matrix_market,
    r"<(\w+:)?graphml\b": read_graphml,
    r"^\s*\*vertices\b": read_pajek,
    r"(^|\")\s*graph\s*\[": read_gml,
}
_OTHER_FORMATS = {
    r"\A\s*<(\?xml|!doctype|html|gexf)": "XML or HTML, but not GraphML",
    r"\A\s*(\{\s*\"|\[\s*[\[{])": "JSON",
    r"\A\s*(strict\s+)?(di)?graph\b[^\n,;\t]*\{": "a Graphviz file",
    r"\A\s*dl\s+n\s*=": "a UCINET DL file",
    r"\A\s*nodedef>": "a GDF file",
}
_FORMATS = "an edge list, an adjacency matrix, GML, GraphML, Pajek or Matrix Market"


def read_network(
    path: str | os.PathLike,
    *,
    header: bool | None = None,
    columns: Sequence[str | int] | None = None,
) -> Network:
    """Read an edge list, an adjacency matrix, GML, GraphML, Pajek or Matrix Market, or its gzip.

    Names stay text. Directions, weights, loops and repeats are dropped and listed in ``dropped``.
    Where an edge list is ambiguous, `InputError` says which argument settles it: ``header``,
    whether the first row is no edge; or ``columns``, the names or numbers (from 1) of the two
    columns of nodes and, optionally, of a weight that is 0 for no edge.
    """
    try:
        text = _read_text(path)
        for signature, reader in _SIGNATURES.items():
            if _opens_with(signature, text):
                if header is not None or columns:
                    raise InputError("--header and --columns are for edge lists only")
                return reader(text)
        for signature, kind in _OTHER_FORMATS.items():
            if _opens_with(signature, text):
                raise InputError(f"it is {kind}; save it as {_FORMATS}")
        with _no_collection():
            rows = split_rows(text)
            matrix = None if columns else read_matrix(rows)
            return matrix or read_edge_list(rows, header, columns)
    except InputError as error:
        raise InputError(f"cannot read {path}: {error}") from None


def given_network(graph: Any) -> Network:
    """The network in a file, or in anything that `as_network` takes."""
    return read_network(graph) if isinstance(graph, str | os.PathLike) else as_network(graph)


def read_pairs(path: str | os.PathLike, names: Sequence[str]) -> list[tuple[str, str]]:
    """The pairs in the first two columns of a file; a first row of unknown words is a header."""
    try:
        rows = split_rows(_read_text(path))
        known = set(names)
        header = known.isdisjoint(rows.cells[0]) and not any(map(is_number, rows.cells[0]))
        table = edge_table(rows, header, None, check=False)
    except InputError as error:
        raise InputError(f"cannot read {path}: {error}") from None
    pairs = list(zip(table.sources, table.targets, strict=True))
    for line, pair in zip(table.lines, pairs, strict=True):
        if unknown := [name for name in pair if name not in known]:
            raise InputError(f"{path}, line {line}: the network has no node named {unknown[0]!r}")
    return pairs


@contextlib.contextmanager
def _no_collection() -> Iterator[None]:
    """Rows hold no cycles, and searching millions of them for some doubles the time to read."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _opens_with(signature: str, text: str) -> bool:
    return bool(re.search(signature, text[:8192], re.IGNORECASE | re.MULTILINE))


def _read_text(path: str | os.PathLike) -> str:
    try:
        with Path(path).open("rb") as file:
            packed = file.peek(2)[:2] == b"\x1f\x8b"
            content = (gzip.GzipFile(fileobj=file) if packed else file).read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(getattr(error, "strerror", None) or str(error)) from None
    if len(content) > MAX_BYTES:
        raise InputError(f"it holds more than the limit of {MAX_BYTES >> 20} MiB")
    if b"\0" in content:
        raise InputError(f"it is not UTF-8 text; unpack it, or save it in UTF-8 as {_FORMATS}")
    try:
        text = content.decode("utf-8")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is not UTF-8 text; save the file as UTF-8") from None
    # Names that look the same are the same, however their accents and spaces were typed.
    # Files that were joined end to end keep their byte order marks.
    text = text.replace("\xa0", " ").replace("\ufeff", "")
    return re.sub(r"\r\n?", "\n", unicodedata.normalize("NFC", text))
