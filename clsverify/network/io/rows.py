"""A table whose cells are integer codes, so that ten million rows need no Python objects."""

import dataclasses
import functools
import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..._utils.errors import InputError
from ...report.formats import format_table

BLANK = 0
"""The code of an empty cell."""

_NUMBER = r"[-+]?(?:[0-9]+(?:[.,][0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
is_number = re.compile(_NUMBER).fullmatch
_TIE_WORDS = {
    **dict.fromkeys(("false", "f", "no", "n"), 0.0),
    **dict.fromkeys(("true", "t", "yes", "y"), 1.0),
    **dict.fromkeys(("na", "nan", "n/a", "#n/a", "null", "?"), math.nan),
}
_SHOWN_ROWS, _SHOWN_COLUMNS, _SHOWN_LETTERS = 5, 12, 30


class Vocabulary:
    """The distinct cells of a table. A cell's code is its place here."""

    def __init__(self, cells: pa.Array) -> None:
        self.cells = cells

    def __len__(self) -> int:
        return len(self.cells)

    def texts(self, codes: np.ndarray) -> list[str]:
        return self.cells.take(codes).to_pylist()

    def matching(self, pattern: str) -> np.ndarray:
        """Whether each cell is, as a whole, of this form."""
        return np.asarray(pc.match_substring_regex(self.cells, f"^(?:{pattern})$"))

    @functools.cached_property
    def numeric(self) -> np.ndarray:
        """Whether each cell is a number, with a decimal point or comma."""
        return self.matching(_NUMBER)

    @functools.cached_property
    def values(self) -> np.ndarray:
        """Each cell's number; 1 or 0 for yes or no, NaN for unknown, and inf for other text."""
        words = pc.index_in(pc.ascii_lower(self.cells), pa.array(list(_TIE_WORDS)))
        values = np.array([*_TIE_WORDS.values(), math.inf])[np.asarray(words.fill_null(-1))]
        numbers = pc.replace_substring(self.cells.filter(self.numeric), ",", ".")
        values[self.numeric] = np.asarray(numbers.cast(pa.float64()))
        return values

    def among(self, *columns: np.ndarray) -> np.ndarray:
        """Whether each cell occurs in these arrays of codes. A blank never does."""
        found = np.zeros(len(self), bool)
        for codes in columns:
            found[codes] = True
        found[BLANK] = False
        return found


@dataclasses.dataclass(frozen=True)
class Rows:
    """Rows of any widths. Row k has the codes ``codes[starts[k] : starts[k] + widths[k]]``."""

    vocabulary: Vocabulary
    codes: np.ndarray
    starts: np.ndarray
    widths: np.ndarray
    lines: np.ndarray
    """Each row's line in the file."""
    comments: dict[int, str]
    """By line."""
    separator: str

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, kept: Any) -> "Rows":
        return dataclasses.replace(
            self, starts=self.starts[kept], widths=self.widths[kept], lines=self.lines[kept]
        )

    @property
    def width(self) -> int:
        return int(self.widths.max(initial=0))

    def row_codes(self, index: int) -> np.ndarray:
        return self.codes[self.starts[index] :][: self.widths[index]]

    def row(self, index: int) -> list[str]:
        return self.vocabulary.texts(self.row_codes(index))

    def column(self, index: int) -> np.ndarray:
        """The codes of one column, which are blank where a row is too short."""
        codes = self.codes.take(self.starts + index, mode="clip")
        return np.where(index < self.widths, codes, BLANK)

    def occurring(self, *columns: int) -> np.ndarray:
        """Whether each cell of the vocabulary occurs in these columns."""
        return self.vocabulary.among(*map(self.column, columns))

    def cells(self, first_column: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """The row and the code of each filled cell from this column on."""
        counts = np.maximum(self.widths - first_column, 0)
        rows = np.arange(len(self), dtype=np.int32).repeat(counts)
        offsets = self.starts + first_column - (counts.cumsum(dtype=np.int32) - counts)
        codes = self.codes[np.arange(len(rows), dtype=np.int32) + offsets[rows]]
        return rows[codes != BLANK], codes[codes != BLANK]

    def refusal(self, message: str, names: Sequence[str] | None = None) -> InputError:
        """An error that goes on to show the first rows under their columns' numbers."""
        head = self[:_SHOWN_ROWS]
        shown = {}
        for index in range(min(head.width, _SHOWN_COLUMNS)):
            cells = self.vocabulary.texts(head.column(index))
            if names:
                cells.insert(0, names[index] if index < len(names) else "")
            shown[f"[{index + 1}]"] = [cell[:_SHOWN_LETTERS] for cell in cells]
        table = format_table(pd.DataFrame(shown)).rstrip()
        more = f" of {head.width:,} columns" if head.width > _SHOWN_COLUMNS else ""
        return InputError(f"{message}. Its first rows{more}:\n{table}")


def number_nodes(vocabulary: Vocabulary, ends: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The names in an array of codes, in order of first appearance, and each code's number."""
    encoded = pa.array(ends.ravel()).dictionary_encode()
    numbers = np.asarray(encoded.indices).reshape(ends.shape)
    return vocabulary.texts(encoded.dictionary), numbers
