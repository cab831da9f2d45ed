"""Adjacency and incidence matrices in tables, with labels on both sides, one or neither."""

import numpy as np

from ..graph import Network, from_incidence, from_matrix, numbered
from .headers import named_ends, plain_name, title_rows
from .rows import BLANK, Rows


def read_matrix(rows: Rows, two_mode: bool | None, *, certain: bool) -> Network | None:
    """The network; or, unless the rows are ``certain`` to be a matrix, perhaps ``None``."""
    rows = rows if _is_triangle(rows) else rows[title_rows(rows) :]
    # As an entry, a blank or a dash is 0. Text that is no entry means infinity.
    meanings = np.where(rows.vocabulary.matching("-?"), 0, rows.vocabulary.values)
    filled = len(rows) > 1 and 3 * int(rows.widths.sum()) >= len(rows) * rows.width
    if certain and not filled:
        raise rows.refusal("its rows are too uneven for a matrix")
    resembles = filled and (certain or _resembles_matrix(rows, meanings))
    if not resembles and not (filled and rows.width >= 3 and abs(len(rows) - rows.width) <= 1):
        return None
    body, down, across = _labels(rows, meanings)
    values = _entries(body, meanings, 1 if down else 0)
    height, width = values.shape
    square = height == width >= (2 if certain else 3)
    matched = square and sorted(down) == sorted(across) and len(set(down)) == height
    plain = square and not (down and across) and (certain or _is_graph(values))
    if not (matched or plain or resembles):
        return None
    if len(faults := np.argwhere(np.isinf(values))):
        row, column = faults[0]
        cell = "".join(body.row(row)[column + (1 if down else 0) :][:1])[:80]
        raise rows.refusal(f"line {body.lines[row]} has {cell!r} where the matrix needs a number")
    if "" in down + across or (across and len(across) != width):
        raise rows.refusal("the matrix needs one label for each row and each column")
    if square and not two_mode and (matched or plain or two_mode is False):
        order = np.argsort(across)[np.argsort(down).argsort()] if matched else slice(None)
        return from_matrix(values[:, order], down or across or numbered(height))
    if any(plain_name(name) in ("total", "sum") for name in down[-1:] + across[-1:]):
        raise rows.refusal("it looks like a matrix with totals: delete them")
    apart = down and across and set(down).isdisjoint(across) and not square
    if two_mode or (apart and np.isin(values, (0, 1)).mean() > 0.5):
        return from_incidence(values, down or numbered(height), across or numbered(width))
    odd = sorted(set(down) ^ set(across)) if down and across else []
    raise rows.refusal(
        f"it looks like a {height} by {width} matrix"
        + (f", but {odd[0]!r} labels only a row or only a column" if odd else "")
        + ": give --two-mode yes if rows and columns are two kinds of node, "
        + ("--two-mode no if they are the same nodes in the same order, " if square else "")
        + "or --format edgelist if it lists edges"
    )


def _is_triangle(rows: Rows) -> bool:
    return len(rows) > 2 and bool((np.diff(rows.widths) == 1).all())


def _resembles_matrix(rows: Rows, meanings: np.ndarray) -> bool:
    """Whether the second and third columns are more likely entries than nodes and weights."""
    if rows.width < 3 or len(rows) < 3 or named_ends(rows.row(0)):
        return False
    binary, body = np.isin(meanings, (0, 1)) | np.isnan(meanings), rows[1:]
    share = min(binary[body.column(column)].mean() for column in (1, 2))
    if rows.width == 3:
        return share == 1 and len(body) > 2
    cornered = rows.width > 5 and rows.row_codes(0)[0] == BLANK
    return share > 0.5 or (cornered and not np.isinf(meanings[body.cells(1)[1]]).any())


def _labels(rows: Rows, meanings: np.ndarray) -> tuple[Rows, list[str], list[str]]:
    """The rows of entries, and the labels on their left and above them, which may be none."""
    top, left, texts = rows.row_codes(0), rows[1:].column(0), rows.vocabulary.texts
    if len(top) == rows.width - 1 == rows.widths[1] - 1:
        return rows[1:], texts(left), texts(top)

    def are_labels(codes: np.ndarray, spare: int) -> bool:
        """Words; or different numbers, for which the corner or a ``spare`` line leaves room."""
        room = top[0] == BLANK or spare == 1 or (np.isinf(meanings[top[0]]) and spare != -1)
        distinct = BLANK not in codes and len(np.unique(codes)) == len(codes)
        return 2 * np.isinf(meanings[codes]).sum() > len(codes) or (room and distinct)

    has_top = are_labels(top[1:], len(rows) - rows.width)
    has_left = are_labels(left, rows.width - len(rows))
    body = rows[1:] if has_top else rows
    across = texts(top[1:] if has_left else top) if has_top else []
    return body, texts(body.column(0)) if has_left else [], across


def _entries(body: Rows, meanings: np.ndarray, first_column: int) -> np.ndarray:
    """Rows may stop short only as those of a lower triangle do."""
    width = max(body.width - first_column, len(body) if _is_triangle(body) else 0)
    values = np.full((len(body), width), 0.0 if _is_triangle(body) else np.inf)
    for index in range(len(body)):
        entries = meanings[body.row_codes(index)[first_column:]]
        values[index, : len(entries)] = entries
    return values


def _is_graph(values: np.ndarray) -> bool:
    """With few labels, only the pattern tells a matrix from a short edge list."""
    known = np.nan_to_num(values)
    binary, symmetric = np.isin(known, (0, 1)).all(), (known == known.T).all()
    loopless = len(values) > 3 and not known.diagonal().any()
    return not np.isinf(values).any() and bool(binary or symmetric or loopless)
