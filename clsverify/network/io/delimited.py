"""Splits delimited text into `Rows`, without its comments and empty lines."""

import csv
import dataclasses
import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..._utils.errors import InputError
from .headers import named_ends
from .rows import BLANK, Rows, Vocabulary

_SEPARATORS = "\t;,|"
_CHUNK_LETTERS = 2**22
"""Text is split this much at a time, which bounds the memory of the steps in between."""
_SAMPLE_LETTERS, _SAMPLE_LINES = 2**18, 2000
"""The separator and the mark of comments are told from this much of the text."""
_NETWORKX_ATTRIBUTES = r"[\s,;]\{('.*)?\}\s*$"


def split_rows(text: str, separator: str | None = None, first_line: int = 1) -> Rows:
    """The rows of ``text``. A ``separator`` of " " stands for any run of blanks."""
    sample = text[:_SAMPLE_LETTERS].split("\n")[:_SAMPLE_LINES]
    comment = rf"^\s*({_comment_mark(sample)}|(?i:sep=.)$)"
    sample = [line for line in sample if line.strip() and not re.match(comment, line)]
    sample = [re.sub(_NETWORKX_ATTRIBUTES, "", line) for line in sample]
    # If no name holds a space, a line without a tab may be parted by spaces instead.
    lenient = separator is None and not any(re.search(r"\S \S", s) for s in sample if "\t" in s)
    separator = separator or _separator(sample)

    pieces, widths, numbers = [pa.array([""])], [], []
    comments: dict[int, str] = {}
    for chunk in _chunks(text):
        lines = pc.split_pattern(pa.array([chunk]), "\n").flatten()
        number = np.arange(first_line, first_line + len(lines), dtype=np.int32)
        first_line += len(lines)
        if "#" in chunk or "%" in chunk or "=" in chunk:
            marked = np.asarray(pc.match_substring_regex(lines, comment))
            comments.update(
                zip(number[marked].tolist(), lines.filter(marked).tolist(), strict=True)
            )
            lines, number = lines.filter(~marked), number[~marked]
        if "{" in chunk:
            lines = pc.replace_substring_regex(lines, _NETWORKX_ATTRIBUTES, "")
        if separator == " " and "#" in chunk:
            lines = pc.replace_substring_regex(lines, r'\s#\s[^"]*$', "")
        if separator == "\t" and lenient and " " in chunk:
            tabbed = pc.replace_substring_regex(pc.utf8_trim_whitespace(lines), " +", "\t")
            lines = pc.if_else(pc.match_substring(lines, "\t"), lines, tabbed)
        cells = _split(lines, separator, number, quoted='"' in chunk)
        pieces.append(pc.utf8_trim_whitespace(cells.flatten()))
        widths.append(np.asarray(cells.value_lengths()))
        numbers.append(number)
    encoded = pa.chunked_array(pieces).dictionary_encode()
    del pieces
    vocabulary = Vocabulary(encoded.chunks[-1].dictionary)
    # The blank that began the pieces has the code 0, and stays as the first of the codes.
    codes = np.concatenate([np.asarray(piece.indices) for piece in encoded.chunks])
    del encoded
    pa.default_memory_pool().release_unused()
    width = np.concatenate(widths)
    starts = width.cumsum(dtype=np.int32) - width + 1
    rows = Rows(vocabulary, codes, starts, width, np.concatenate(numbers), comments, separator)
    return _without_margins(rows)


def _chunks(text: str) -> Iterator[str]:
    """Whole lines, with no quoted cell parted."""
    start = end = quotes = 0
    while (following := text.find("\n", end + _CHUNK_LETTERS)) >= 0:
        quotes, end = quotes + text.count('"', end, following), following
        # So long a cell means that a quotation mark was only part of a name.
        if quotes % 2 == 0 or end - start > 4 * _CHUNK_LETTERS + csv.field_size_limit():
            yield text[start:end]
            start, quotes = end + 1, 0
    yield text[start:]


def _split(lines: pa.Array, separator: str, numbers: np.ndarray, *, quoted: bool) -> pa.Array:
    """Each line as a list of at least one cell."""
    if separator == " ":
        lines = pc.utf8_trim_whitespace(pc.replace_substring(lines, "\t", " "))
    if quoted:
        texts = pc.utf8_rtrim(lines, " ").tolist()
        return pa.array(_split_quoted(texts, separator, numbers), pa.list_(pa.string()))
    if separator == " ":
        return pc.utf8_split_whitespace(lines)
    return pc.split_pattern(lines, separator)


def _split_quoted(lines: list[str], separator: str, numbers: np.ndarray) -> list[list[str]]:
    ended = (f"{line}\n" for line in lines)
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=True)
    rows: list[list[str]] = []
    while (start := len(rows)) < len(lines):
        try:
            row = next(reader) or [""]
        except csv.Error:
            # Databases write tab-separated text unquoted, whatever the later cells hold.
            unquoted = separator == "\t" and reader.line_num == start + 1
            row = lines[start].split("\t") if unquoted and lines[start][0] != '"' else []
        # A remark may run over several lines. A name that does has swallowed some rows.
        continued = reader.line_num - start - 1
        if not row or (continued and "\n" in "".join(row[:2])):
            raise InputError(f"line {numbers[start]} has a stray or unclosed quotation mark")
        rows.append(row)
        rows.extend([[""]] * continued)
    return rows


def _without_margins(rows: Rows) -> Rows:
    """Without the empty rows, and the empty columns on either side, that a spreadsheet adds."""
    filled = np.logical_or.reduceat(rows.codes != BLANK, rows.starts) if len(rows) else True
    if not np.all(filled):
        rows = rows[filled]
    if not len(rows) or (rows.column(0).any() and rows.column(rows.width - 1).any()):
        return rows
    places = np.flatnonzero(rows.codes)
    columns = places - rows.starts[rows.starts.searchsorted(places, "right") - 1]
    first, end = int(columns.min()), int(columns.max()) + 1
    widths = rows.widths.clip(max=end) - first
    return dataclasses.replace(rows, starts=rows.starts + first, widths=widths)


def _comment_mark(sample: list[str]) -> str:
    """# or % begins a comment; if names do too, as hashtags, then only before a space."""
    spaced = r"[#%]([\s#%]|$)"
    rows = [line for line in sample if not re.match(rf"\s*{spaced}", line)]
    return spaced if any(re.search(r"[\s,;|][#%]\w", line.lstrip()) for line in rows) else "[#%]"


def _separator(sample: list[str]) -> str:
    """The one that most lines hold; failing that, blank space."""
    bare = [re.sub(r'"[^"]*"', "q", line).strip(" ") for line in sample]
    # In "1 2<tab>0.5" and "a b 0,5" the nodes are parted by blanks, whatever else occurs.
    parted = re.compile(r"\d+ +\d+(\s|$)|([^\s,;|]+ +){2}[-+]?\d+,\d+$").match
    if 2 * sum(bool(parted(line)) for line in bare) > len(bare):
        return " "
    common = [
        separator
        for separator in _SEPARATORS
        if 2 * sum(separator in line.rstrip("\t") for line in bare) >= max(len(bare), 1)
    ]
    # A column of tags such as "a;b" must not outvote the commas of the header.
    heading = [each for each in common if any(named_ends(s.split(each)) for s in sample[:10])]
    # Nor must one inside names such as "sp|P04637", which parts them into unlike columns.
    fitting = [s for k, s in enumerate([*common, " "]) if _parts_nodes(bare, s, common[:k])]
    return [*heading, *fitting, *common, " "][0]


def _parts_nodes(sample: list[str], separator: str, inside: list[str]) -> bool:
    """Whether the separator gives two columns that share many names, which hold ``inside``."""
    rows = [line.split(separator.strip(" ") or None) for line in sample]
    if len(set(map(len, rows))) != 1 or len(rows[0]) < 2:
        return False
    first, second = ({row[column].strip() for row in rows} for column in (0, 1))
    shared = first & second
    held = all(any(mark in name for name in shared) for mark in inside)
    return held and len(shared) >= 2 and 5 * len(shared) > len(first | second)
