"""Splits delimited text into rows of cells, without its comments and empty lines."""

import csv
import re
from typing import NamedTuple

from ..._utils.errors import InputError
from .cells import overlap
from .headers import named_ends

_SEPARATORS = "\t;,|"
_SAMPLE = 2000


class Rows(NamedTuple):
    cells: list[list[str]]
    lines: list[int]
    """Each row's line in the file."""
    comments: list[str]
    separator: str


def split_rows(text: str) -> Rows:
    lines = [line if line.strip() else "" for line in text.split("\n")]
    # Excel's hint of the separator, and the attributes that networkx writes after an edge.
    lines[0] = re.sub(r"(?i)^sep=.\s*$", "", lines[0])
    if "{" in text:
        lines = [re.sub(r"[\s,;]\{('.*)?\}\s*$", "", line) for line in lines]
    comments = []
    for index in _comment_lines(lines):
        comments.append(lines[index].strip())
        lines[index] = ""
    separator = _separator([line for line in lines if line][:_SAMPLE])
    if separator == " ":
        inline = "#" in text
        lines = [" ".join((re.sub(r"\s#\s.*", "", s) if inline else s).split()) for s in lines]
    elif separator == "\t" and not any(re.search(r"\S \S", s) for s in lines if "\t" in s):
        # No name holds a space, so a line without a tab is parted by blanks.
        lines = [line if "\t" in line else "\t".join(line.split()) for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    cells, numbers, line = [], [], 0
    try:
        for line, row in enumerate(reader, 1):
            if reader.line_num > line:
                raise InputError(f"line {line} opens a quotation mark that it does not close")
            if any(row := [cell.strip() for cell in row]):
                cells.append(row)
                numbers.append(line)
    except csv.Error as error:
        raise InputError(
            f"line {line + 1} has a stray quotation mark or a fault: {error}"
        ) from None
    if not cells:
        raise InputError("it holds no edges")
    # A table that was typed one column in from the sheet's edge.
    while not any(row[0] for row in cells):
        cells = [row[1:] for row in cells]
    return Rows(cells, numbers, comments, separator)


def _comment_lines(lines: list[str]) -> list[int]:
    """Lines that begin with # or %, unless the names of nodes do, as hashtags."""
    marked = [i for i, line in enumerate(lines) if line.lstrip()[:1] in ("#", "%")]
    tight = [i for i in marked if re.match(r"\s*[#%][^\s#%]", lines[i])]
    if not tight:
        return marked
    spaced = set(marked) - set(tight)
    if any(re.search(r"\S[\s,;|]+[#%]\w", s) for i, s in enumerate(lines) if i not in spaced):
        return sorted(spaced)
    skipped = set(marked)
    plain = [i for i, line in enumerate(lines) if line and i not in skipped]
    if plain and not re.match(r"\s*\d+[\s,;|]", lines[plain[-1]]):
        for index in tight:
            if index > plain[0] and len(lines[index].split()) <= len(lines[plain[-1]].split()):
                raise InputError(
                    f"line {index + 1} may be a comment or an edge: put a space after its "
                    f"{lines[index].strip()[0]}, or quotation marks round the name"
                )
    return marked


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
    held = all(any(mark in name for name in first & second) for mark in inside)
    return held and len(first & second) >= 2 and overlap(first, second) > 0.2
