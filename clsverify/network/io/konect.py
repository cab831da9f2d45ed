"""KONECT's edge lists, whose first two comments say what they hold."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from .rows import Rows


class Konect(NamedTuple):
    kind: str
    """``sym``, ``asym`` (directed) or ``bip`` (two-mode)."""
    dynamic: bool
    """Whether a third column of +1 or −1 adds or removes each edge, at the time in the fourth."""
    sizes: tuple[int, int]
    """The numbers of nodes that the two columns range over; 0 if they are not given."""


def konect_header(rows: Rows) -> Konect | None:
    first, second, *_ = [*rows.comments.values(), "", ""]
    if not (kind := re.match(r"\s*%\s*(a?sym|bip)\b\W*(\w*)", first)):
        return None
    counts = re.match(r"\s*%\s*\d+\s+(\d{1,18})\s+(\d{1,18})\b", second)
    sizes = (int(counts[1]), int(counts[2])) if counts else (0, 0)
    if kind[1] != "bip" and sizes[0] != sizes[1]:
        sizes = (0, 0)
    return Konect(kind[1], kind[2] == "dynamic", sizes)


def final_edges(rows: Rows, konect: Konect) -> np.ndarray:
    """For each row of a dynamic network, whether it adds an edge that no later row changes."""
    ends, values = np.column_stack([rows.column(0), rows.column(1)]), rows.vocabulary.values
    if konect.kind == "sym":
        ends.sort(axis=1)
    order = values[rows.column(3)].argsort(kind="stable")
    last = np.empty(len(rows), bool)
    last[order] = ~pd.DataFrame(ends[order]).duplicated(keep="last")
    return last & (values[rows.column(2)] > 0)
