"""Draws a study's figures in the journal style, each as PDF, PNG and its data as CSV."""

import base64
import io
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib.style
import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from .._utils.errors import InputError
from .._utils.files import write_atomically
from ..study.summary import case_text, cases, failed, key_columns, varying_keys
from ..study.verdicts import matching
from .formats import format_table
from .plots import legend_below, panels, plain, plot_means
from .study import Plot
from .tables import shown_measures

JOURNAL = Path(__file__).with_name("journal.mplstyle")
WIDTHS = (2.0, 40.0)
MOST_VARIANTS = 12
"""Of one plot. A grid with more combinations of other keys is better read with ``--where``."""
MOST_DEFAULT_PLOTS = 8
NARROWEST_PANEL = 1.9
"""In inches, with lettering of the usual size."""

Draw = Callable[[Figure], pd.DataFrame | None]


class Variant(NamedTuple):
    """A plot for one combination of the keys that it does not range across."""

    stem: str
    case: str
    rows: pd.DataFrame


def check_style(style: str | Path | None, width: float | None) -> None:
    """Refuse a style file or a width that cannot be used."""
    if width is not None and not WIDTHS[0] <= width <= WIDTHS[1]:
        raise InputError(f"the width must be {WIDTHS[0]:g} to {WIDTHS[1]:g} inches, not {width:g}")
    try:
        with matplotlib.style.context(_styles(style)):
            pass
    except (OSError, UnicodeError) as error:
        raise InputError(f"cannot read {style} as a matplotlib style file") from error


def _styles(style: str | Path | None) -> list[Any]:
    # As a Path, a name is never fetched as a URL.
    return ["default", JOURNAL, *([Path(style)] if style else [])]


def draw_figure(
    draw: Draw,
    stem: Path,
    style: str | Path | None = None,
    width: float | None = None,
) -> str:
    """Write ``stem`` .pdf, .png and (if ``draw`` returns data) .csv; return the PNG as a URI."""
    files = {"png": io.BytesIO(), "pdf": io.BytesIO()}
    with matplotlib.style.context(_styles(style)):
        usual = matplotlib.rcParams["figure.figsize"][0]
        figure, table = _drawn(draw, width or usual)
        places = [ax.get_gridspec() for ax in figure.axes]
        columns = max((place.ncols for place in places if place), default=1)
        if (room := (width or usual) / min(usual, NARROWEST_PANEL * columns)) < 1:
            # Lettering of the usual size would crowd the panels out.
            matplotlib.rcParams.update(_scaled_sizes(room))
            figure, table = _drawn(draw, width or usual)
        # Laying out is half of the cost, so it is done once for both files.
        if engine := figure.get_layout_engine():
            engine.execute(figure)
        figure.set_layout_engine(None)
        figure.savefig(files["png"], format="png", pil_kwargs={"compress_level": 3})
        figure.savefig(files["pdf"], format="pdf", metadata={"CreationDate": None})
    contents = {suffix: file.getvalue() for suffix, file in files.items()}
    if table is not None:
        contents["csv"] = format_table(table, "csv").encode()
    for suffix, content in contents.items():
        write_atomically(stem.with_name(f"{stem.name}.{suffix}"), content)
    return f"data:image/png;base64,{base64.b64encode(contents['png']).decode()}"


def _drawn(draw: Draw, width: float) -> tuple[Figure, pd.DataFrame | None]:
    figure = Figure(layout="constrained")
    FigureCanvasAgg(figure)
    figure.set_size_inches(figure.get_size_inches() * width / figure.get_figwidth())
    return figure, draw(figure)


def _scaled_sizes(factor: float) -> dict[Any, float]:
    sizes = re.compile(r"(font|axes|legend|lines|[xy]tick|figure)\..*(size|width|pad)")
    # A legend's spacing is in units of its font, which is scaled already.
    names = [name for name in matplotlib.rcParams if not re.match("legend.*pad", name)]
    found = {name: matplotlib.rcParams[name] for name in names if sizes.fullmatch(name)}
    return {name: factor * value for name, value in found.items() if isinstance(value, float)}


def variants(plot: Plot, rows: pd.DataFrame) -> Iterator[Variant]:
    """The figures that a plot makes of these rows. The first has the plot's own name."""
    rows = matching(rows[~failed(rows)], plot.where)
    found = list(cases(rows, varying_keys(rows, [*plot.across, "role"])))
    found.sort(key=lambda pair: -len(pair[1]))
    name = re.sub(r"[^\w-]+", "_", plot.name)[:80]
    for index, (case, group) in enumerate(found):
        yield Variant(f"{name}-{index + 1}" if index else name, case_text(case), group)


def study_plots(study: Any, rows: pd.DataFrame) -> list[Plot]:
    """A study's figures; by default each measure against n, or the first numeric key swept."""
    if hasattr(study, "FIGURES"):
        return list(study.FIGURES)
    swept = [key for key in varying_keys(rows, ["seed"]) if rows[key].dtype.kind in "fiu"]
    if not swept:
        return []
    x = "n" if "n" in swept else swept[0]
    measures = [name for name in shown_measures(study, rows) if name != "seconds"]
    return [_default_plot(y, x, key_columns(rows)) for y in measures[:MOST_DEFAULT_PLOTS]]


def _default_plot(y: str, x: str, keys: list[str]) -> Plot:
    def draw(figure: Figure, rows: pd.DataFrame) -> pd.DataFrame:
        ax = panels(figure)[0, 0]
        log = bool((rows[x] > 0).all() and (rows[y].dropna() > 0).all())
        table = plot_means(ax, rows, y, x, log=log, slopes=log)
        ax.set_ylabel(plain(y))
        legend_below(figure, columns=2)
        return table

    return Plot(y, f"The mean of {y} against {x}, with 95% intervals.", draw, across=keys)
