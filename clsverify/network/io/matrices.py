"""Adjacency matrices in delimited text, with labels on both sides, one or neither."""

from typing import NoReturn

import numpy as np

from ..._utils.errors import InputError
from ..graph import Network, from_matrix
from .cells import is_number, tie_value
from .headers import named_ends
from .rows import Rows

_MOST_TITLE_ROWS = 5
_SAMPLE = 200


def read_matrix(rows: Rows) -> Network | None:
    """The network, or ``None`` if the rows are no matrix."""
    width = max(map(len, rows.cells))
    while width and not any(row[width - 1 : width] not in ([], [""]) for row in rows.cells):
        width -= 1
    if width >= 3 and len(rows.cells) <= width + 1 + _MOST_TITLE_ROWS:
        for start in range(min(_MOST_TITLE_ROWS + 1, len(rows.cells) - 2)):
            if network := _matrix([row[:width] for row in rows.cells[start:]], rows.lines[start:]):
                return network
            if not _is_title(rows.cells[start], rows.separator):
                break
    if _resembles_matrix(rows.cells, width):
        raise InputError(
            f"it looks like an adjacency matrix, but its {len(rows.cells)} rows and {width} "
            "columns are no square of numbers with labels above and on the left; if it is an edge "
            "list, say which columns hold the nodes, as in --columns 1,2"
        )
    return None


def _resembles_matrix(cells: list[list[str]], width: int) -> bool:
    """Whether the first two columns are more likely entries than nodes."""
    if width < 4 or len(cells) < 3 or named_ends(cells[0]):
        return False
    body = [row for row in cells[1:_SAMPLE] if len(row) > 1]
    entries = [cell for row in body for cell in row[1:width]]
    cornered = not cells[0][0] and width > 5 and all(_value(cell) is not None for cell in entries)
    second = [row[1] for row in body]
    return cornered or all(
        2 * sum(cell in ("0", "1", "0.0", "1.0", "") for cell in part) > len(part)
        for part in (second, entries)
    )


def _is_title(row: list[str], separator: str) -> bool:
    return not any(row[1:]) or (separator == " " and not is_number(row[0]))


def _matrix(cells: list[list[str]], lines: list[int]) -> Network | None:
    top, body = cells[0], cells[1:]
    n, width = len(body), max(map(len, cells))
    down = [row[0] for row in body]
    across = top[-n:] if len(top) in (n, n + 1) else []
    matched = set(across) == set(down) and len(set(down)) == n > 2
    if width == n + 1 and across and (not top[0] or matched):
        if len(set(across)) < n:
            return None if n < 4 else _refuse_labels(across, down)
        values = _values([row[1:] for row in body], n)
        if sorted(across) != sorted(down):
            return None if values is None or n < 4 else _refuse_labels(across, down)
        if values is None:
            _refuse_cells([row[1:] for row in body], lines[1:], n)
        place = {name: index for index, name in enumerate(across)}
        return from_matrix(np.asarray(values)[:, [place[name] for name in down]], down)
    # With fewer labels, only the pattern tells a matrix from a short edge list.
    numbered = [str(index + 1) for index in range(n + 1)]
    layouts = (
        (top, body),
        ([row[0] for row in cells], [row[1:] for row in cells]),
        (numbered, cells),
    )
    for names, block in layouts:
        size = len(block)
        if size == len(names) == len(set(names)) == max(map(len, block)) >= 3:
            values = _values(block, size)
            if values is not None and _looks_like_graph(values):
                return from_matrix(values, names)
    if width == n + 1 >= 6 and across and _values([row[1:] for row in body], n) is not None:
        _refuse_labels(across, down)
    return None


def _looks_like_graph(values: np.ndarray) -> bool:
    known = np.nan_to_num(values)
    binary, symmetric = np.isin(known, (0, 1)).all(), (known == known.T).all()
    return bool(binary or symmetric or (len(values) > 3 and not known.diagonal().any()))


def _value(cell: str) -> float | None:
    return 0.0 if cell in ("", "-") else tie_value(cell)


def _values(block: list[list[str]], n: int) -> np.ndarray | None:
    """Rows may stop short only as those of a lower triangle do."""
    meanings = {cell: _value(cell) for cell in set().union(*block)}
    if None in meanings.values() or _short_row(block, n) is not None:
        return None
    values = np.zeros((n, n))
    for index, row in enumerate(block):
        values[index, : len(row)] = [meanings[cell] for cell in row]
    return values


def _short_row(block: list[list[str]], n: int) -> int | None:
    if all(len(row) - index in (0, 1) for index, row in enumerate(block)):
        return None
    return next((index for index, row in enumerate(block) if len(row) != n), None)


def _refuse_cells(block: list[list[str]], lines: list[int], n: int) -> None:
    if (short := _short_row(block, n)) is not None:
        raise InputError(f"line {lines[short]} has {len(block[short])} entries, and not {n}")
    for line, row in zip(lines, block, strict=True):
        if odd := [cell for cell in row if _value(cell) is None]:
            raise InputError(f"line {line}: the matrix entry {odd[0]!r} is not a number or NA")


def _refuse_labels(across: list[str], down: list[str]) -> NoReturn:
    odd = sorted(set(across) ^ set(down))
    cause = f"{odd[0]!r} labels only a row or only a column" if odd else "a label is repeated"
    raise InputError(f"an adjacency matrix has one row and one column for each node, but {cause}")
