"""Tells the rows that head a table (titles, column names, a size line) from its edges."""

import re
from collections.abc import Sequence

import numpy as np

from .rows import BLANK, Rows, is_number

_ENDS = {
    "source": ("target", "destination"),
    "from": ("to",),
    "src": ("dst", "dest", "trg"),
    "origin": ("destination",),
    "sender": ("receiver", "recipient"),
    "ego": ("alter",),
    "tail": ("head",),
    "who": ("whom",),
}
_WEIGHTS = ("weight", "value", "count", "tie", "edge", "link", "connected", "w")
_PERSON = r"(user|customer|author|actor|person|member)(id)?"
_THING = r"(item|movie|film|product|paper|book|artist|group|club|event)(id)?"
ROW_NUMBERS = ("", "id", "index", "row", "edge", "edgeid", "unnamed0")
MAX_COLUMNS = 1000
"""Of a table of edges. A wider one is a matrix, or has many edges on a line."""
_MAX_TITLE_ROWS = 10
ASK_HEADER = "give --header yes if it is no edge, or --header no if it is one"


def plain_name(cell: str) -> str:
    return re.sub(r"[\W_]+", "", cell.lower())


def named_ends(row: Sequence[str]) -> list[int] | None:
    """The two columns of nodes, if the row gives them their usual names."""
    plain = [plain_name(cell) for cell in row[:MAX_COLUMNS]]
    for names in (plain, [re.sub(r"(node)?(id|name)?$", "", name, count=1) for name in plain]):
        for first, seconds in _ENDS.items():
            if first in names and (found := [name for name in seconds if name in names]):
                return [names.index(first), names.index(found[0])]
    return None


def node_columns(names: Sequence[str]) -> list[int]:
    """Those with the usual names, else the first two after any column of row numbers."""
    numbered = len(names) > 2 and plain_name(names[0]) in ROW_NUMBERS
    return named_ends(names) or ([1, 2] if numbered else [0, 1])


def names_two_kinds(names: Sequence[str]) -> bool:
    """Whether two columns are named as people and as things, as userId and movieId are."""
    pair = " ".join(map(plain_name, names))
    return bool(re.fullmatch(f"{_PERSON} {_THING}|{_THING} {_PERSON}", pair))


def weight_column(names: Sequence[str], ends: Sequence[int]) -> list[int]:
    """The first other column that is named as a weight, if there is one."""
    plain = [(k, plain_name(name)) for k, name in enumerate(names) if k not in ends]
    return [k for k, name in plain if name in _WEIGHTS and (k or name not in ROW_NUMBERS)][:1]


def title_rows(rows: Rows) -> int:
    """How many rows stand above a header, or cannot be edges."""
    last, count = rows.vocabulary.numeric[rows.row_codes(-1)], 0
    # Between blanks, a title is told from names with spaces only above numbers or a matrix.
    plain = rows.separator.isspace() and (last[:2].all() or last[1:].sum() > 2)
    for index in range(min(_MAX_TITLE_ROWS + 1, len(rows) - 1)):
        row = rows.vocabulary.texts(rows.row_codes(index)[:MAX_COLUMNS])
        # A title such as "Flights from Oslo to Rome" has the usual names, but too many words.
        if max(named_ends(row) or [len(last)]) < len(last) or has_row_numbers(rows[index:]):
            above = rows[count:index].occurring(0)
            return count if index > count and above[rows[index:].cells()[1]].any() else index
        fitting = rows.widths[index] == len(last) or rows.widths[index] == len(last) - 1 > 2
        prose = plain and not fitting and not any(map(is_number, row[:2]))
        if index == count and (prose or not any(row[1:]) or not any(row[:2])):
            count += 1
    return count


def has_row_numbers(rows: Rows) -> bool:
    """R numbers the rows of a table, and gives that column no name."""
    if len(rows) < 3 or rows.widths[0] < 2 or (rows.widths[1:] != rows.widths[0] + 1).any():
        return False
    counts = (rows.vocabulary.values[rows[1:].column(0)] == np.arange(1, len(rows))).all()
    return counts and not rows.vocabulary.numeric[rows.row_codes(0)].any()


def commented_names(rows: Rows) -> list[str]:
    """The cells of the last comment above the rows, if it has one for each column."""
    above = [text for line, text in rows.comments.items() if line < rows.lines[0]]
    cells = "".join(above[-1:]).strip().lstrip("#% ").split(rows.separator.strip(" ") or None)
    return [cell.strip() for cell in cells] if len(cells) == rows.width else []


def is_header(rows: Rows) -> bool:
    """Whether the first row names the columns; `InputError` if that cannot be told."""
    row, codes, numeric = rows.row(0), rows.row_codes(0), rows.vocabulary.numeric
    ends = node_columns(row)
    body = without_header(rows, ends)
    nodes, stem = body.occurring(*ends), stem_of_twins(*(row[end] for end in ends))
    usual = named_ends(row) or (len(row) > 2 and not row[0])
    if not usual and (nodes[codes[ends]].any() or numeric[codes[ends]].any() or not len(body)):
        return False
    words = np.flatnonzero(np.isinf(rows.vocabulary.values[codes]) & (codes != BLANK)).tolist()
    above_numbers = len(row) == body.width and any(numeric[body.column(k)].all() for k in words)
    twins = stem and not (nodes & rows.vocabulary.matching(rf"(?i:\W*{stem}).*")).any()
    if (usual or above_numbers or twins or numeric[nodes].all()) and not nodes[codes[ends]].any():
        return True
    if numeric[codes].any():
        return False
    raise rows.refusal(f"line {rows.lines[0]} may be a header: {ASK_HEADER}")


def without_header(rows: Rows, ends: Sequence[int]) -> Rows:
    """Without the first row, and the repeats of it that joining files leaves."""
    first, second = map(rows.column, ends)
    repeats = (first == first[0]) & (second == second[0])
    return rows[~repeats] if repeats[1:].any() else rows[1:]


def stem_of_twins(first: str, second: str) -> str:
    """What two names like gene1 and gene2 share; nothing for any other two."""
    first, second = plain_name(first), plain_name(second)
    if first[:-1] == second[:-1] and first[-1:] + second[-1:] in ("12", "ab", "xy", "ij"):
        return first[:-1]
    return ""


def declared_nodes(rows: Rows) -> int | None:
    """n, if the first row is a size line ``n m`` or ``n n m``."""
    row, body = [cell for cell in rows.row(0) if cell], rows[1:]
    if not len(body) or not re.fullmatch(r"(\d{1,18} )\1?\d{1,18}", " ".join(row)):
        return None
    n, m = int(row[0]), int(row[-1])
    numbers = rows.vocabulary.values[body.occurring(0, 1)]
    top = numbers.max(initial=0)
    exact = n in (len(numbers), top, top + 1)
    fits = len(body) in (m, 2 * m) and (exact or n >= top)
    outsider = m > n and m not in numbers
    if fits and (len(row) != body.widths[0] or len(row) == 3 or outsider) and (exact or m > 10):
        return n
    if len(body) > 3 and (fits or (exact and outsider and m > n + 1)):
        raise rows.refusal(
            f"line {rows.lines[0]} may be an edge, or give {n} nodes and {m} edges for the "
            f"{len(body)} lines that follow: {ASK_HEADER}"
        )
    return None
