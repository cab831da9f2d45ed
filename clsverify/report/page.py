"""Offline HTML pages from Jinja templates. Every value is escaped."""

import functools
import re
from collections.abc import Sequence
from typing import Any

import jinja2
import pandas as pd
from markupsafe import Markup, escape

from .formats import cell_texts, is_numeric

MOST_LINES = 400
"""Of a table on a page; its CSV file has them all."""


def render(template: str, **values: Any) -> str:
    """Fill a template of ``clsverify/report/templates``."""
    return environment().get_template(template).render(**values)


@functools.cache
def environment() -> jinja2.Environment:
    """The templates, with the filters ``table`` for a DataFrame and ``prose`` for sentences."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"table": _table, "prose": _prose}
    return templates


def _prose(text: str) -> Markup:
    """Escaped text with Γ_n's subscript, and ℓ̄'s bar, which fonts draw too faintly to see."""
    marked = re.sub(r"(?<!\w)(\d*[^\W\d_])_n(?![a-z_])", r"\1<sub>n</sub>", str(escape(text)))
    return Markup(marked.replace("ℓ̄", '<span style="text-decoration: overline">ℓ</span>'))


def _table(table: pd.DataFrame, keys: Sequence[str] = ()) -> Markup:
    shown = table.head(MOST_LINES)
    return Markup(
        render(
            "table.html.jinja",
            names=list(shown),
            numeric=[is_numeric(column) for _, column in shown.items()],
            lines=zip(*cell_texts(shown, keys=keys), strict=True),
            hidden=len(table) - len(shown),
        )
    )
