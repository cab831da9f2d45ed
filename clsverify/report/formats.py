"""Tables as aligned text, CSV, Markdown or booktabs LaTeX. A user's text stays text in each."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ..study.summary import key_columns, value_text

FORMATS = ("text", "csv", "markdown", "latex")

_NUMBER = r"-?(?:\d+(?:\.\d+)?(?:e[-+]\d+)?|inf)"
_ESTIMATE = re.compile(rf"{_NUMBER}(?: ± (?:{_NUMBER}|\?))?")
_LATEX = {char: f"\\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": "$<$",
    ">": "$>$",
    "|": "$|$",
    "≤": r"$\le$",
    "≥": r"$\ge$",
    "−": "$-$",
    # At the start of a line these would be read as arguments of the \\ before them.
    "[": "{[}",
    "*": "{*}",
}
_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"


def estimate_text(value: float, error: float) -> str:
    """A mean with its standard error, both rounded to the error's second digit."""
    if math.isnan(value):
        return ""
    if math.isnan(error):
        return f"{value:.4g} ± ?"
    # A constant column's standard error is zero but for rounding.
    if not 1e-12 * abs(value) < error < math.inf:
        return f"{value:.5g} ± 0"
    place = math.floor(math.log10(float(f"{error:.1e}"))) - 1
    if -7 <= place <= 4:
        digits = max(0, -place)
        return f"{round(value, -place) + 0.0:.{digits}f} ± {round(error, -place):.{digits}f}"
    digits = max(0, math.floor(math.log10(abs(value) or error)) - place)
    return f"{value:.{digits}e} ± {error:.1e}"


def with_errors(table: pd.DataFrame) -> pd.DataFrame:
    """Each pair of columns ``x`` and ``x_se`` as one column of text, for people to read."""
    paired = [name for name in table if f"{name}_se" in table]
    joined = {name: list(map(estimate_text, table[name], table[f"{name}_se"])) for name in paired}
    return table.assign(**joined).drop(columns=[f"{name}_se" for name in paired])


def cell_texts(
    table: pd.DataFrame, escape: Callable[[str], str] = str, keys: Any = ()
) -> list[np.ndarray]:
    """Each column as text. Measured numbers keep six digits, and ``keys`` all of theirs."""
    keys = {*keys, *key_columns(table)}
    columns = []
    for name, column in table.items():
        # Most columns repeat a few values, so each is written once.
        codes, values = pd.factorize(column)
        if column.dtype.kind == "f" and name not in keys:
            texts = [f"{value:.6g}" for value in values.tolist()]
        else:
            texts = [_one_line(value_text(value)) for value in values.tolist()]
        if column.dtype.kind not in "fiu":
            texts = list(map(escape, texts))
        elif escape is _latex:
            texts = [_latex(text) if "e" in text or "f" in text else f"${text}$" for text in texts]
        columns.append(np.array([*texts, ""], dtype=object)[codes])
    return columns


def is_numeric(column: pd.Series) -> bool:
    """Whether a column holds numbers or estimates, which are set flush right."""
    texts = (str(value) for value in column.dropna().head(20))
    return column.dtype.kind in "fiu" or all(_ESTIMATE.fullmatch(text) for text in texts if text)


def format_table(table: pd.DataFrame, form: str = "text", keys: Any = ()) -> str:
    """A table in one of `FORMATS`. CSV keeps every digit."""
    if form == "csv":
        return _csv(table)
    escapes: dict[str, Callable[[str], str]] = {"text": str, "markdown": _markdown, "latex": _latex}
    escape = escapes[form]
    right = [is_numeric(column) for _, column in table.items()]
    columns, widths = [], []
    for name, texts, flush in zip(table, cell_texts(table, escape, keys), right, strict=True):
        cells = [escape(_one_line(str(name))), *texts]
        widths.append(width := max(2, *map(len, cells)))
        pad = str.rjust if flush else str.ljust
        columns.append([pad(cell, width) for cell in cells])
    lines = zip(*columns, strict=True)
    if form == "text":
        return "".join(f"{'  '.join(line).rstrip()}\n" for line in lines)
    if form == "markdown":
        header, *body = (f"| {' | '.join(line)} |\n" for line in lines)
        ends = [":" if flush else "-" for flush in right]
        dashes = (end.rjust(width, "-") for end, width in zip(ends, widths, strict=True))
        return "".join([header, f"| {' | '.join(dashes)} |\n", *body])
    header, *body = (f"{' & '.join(line)} \\\\\n" for line in lines)
    alignment = "".join("r" if flush else "l" for flush in right)
    opening = f"\\begin{{tabular}}{{{alignment}}}\n\\toprule\n"
    return "".join([opening, header, "\\midrule\n", *body, "\\bottomrule\n\\end{tabular}\n"])


def _csv(table: pd.DataFrame) -> str:
    columns: list[Any] = []
    for _, column in table.items():
        if column.dtype.kind == "f":
            # Arrow writes the shortest exact digits several times faster than Python does.
            texts = pa.array(column, from_pandas=True).cast(pa.string())
            columns.append(texts.to_numpy(zero_copy_only=False))
        else:
            codes, values = pd.factorize(column)
            columns.append(np.array([*map(_inert, values.tolist()), ""], dtype=object)[codes])
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow(map(_inert, table))
    writer.writerows(zip(*columns, strict=True))
    return buffer.getvalue()


def _inert(value: Any) -> str:
    """Text that a spreadsheet will not run as a formula."""
    text = str(value).replace("\r", "\n")
    formula = text.lstrip().startswith(("=", "+", "-", "@")) and not re.fullmatch(_NUMBER, text)
    return f"'{text}" if formula else text


def _one_line(text: str) -> str:
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def _markdown(text: str) -> str:
    # An underscore inside a word starts no emphasis.
    return re.sub(r"[\\|`*\[\]<>&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)


def _latex(text: str) -> str:
    if _ESTIMATE.fullmatch(text):
        text = re.sub(r"e\+?(-?)0*(\d+)", r"\\times10^{\1\2}", text)
        return f"${text}$".replace("±", r"\pm").replace("inf", r"\infty")
    return "".join(map(_latex_character, text))


def _latex_character(char: str) -> str:
    if char in _GREEK:
        letter = unicodedata.name(char).split()[-1].lower().replace("lamda", "lambda")
        return f"$\\{letter.title() if char.isupper() else letter}$"
    return _LATEX.get(char, char)
