"""Writes the report of a results folder, and the index page of several."""

import contextlib
import dataclasses
import functools
import json
import os
import traceback
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import pandas as pd

from .._utils.files import write_atomically
from ..study.summary import case_text, failed, key_columns, summarise, unconverged, warned
from ..study.verdicts import judge
from ..sweep.results import Results, open_study
from . import figures, tables
from .formats import format_table, with_errors
from .methods import methods_text
from .page import render
from .scoreboard import APART, MEANINGS, controls_text, scoreboard, scores, wrapped

MAX_FAILURES_SHOWN = 10


class Picture(NamedTuple):
    """A figure that was drawn."""

    stem: str
    caption: str
    uri: str


@dataclasses.dataclass
class Report:
    """What `write_report` wrote."""

    name: str
    description: str
    page: Path
    claims: dict[str, str]
    replicates: int
    failed: int
    unconverged: int
    warned: int
    notes: list[str]
    """What the report leaves out."""
    problems: list[str] = dataclasses.field(default_factory=list)
    """Checks, tables and figures of the study that raised an error."""
    verdicts: pd.DataFrame = dataclasses.field(default_factory=pd.DataFrame)
    pictures: list[Picture] = dataclasses.field(default_factory=list)

    def text(self) -> str:
        """The verdicts, the counts and the page's path, for the terminal."""
        counts = f"{self.replicates:,} replicates, {self.failed:,} failed"
        if self.unconverged:
            counts += f", {self.unconverged:,} unconverged"
        if self.warned:
            counts += f", {self.warned:,} warned"
        remarks = wrapped([f"{counts}.", *self.notes, *self.problems])
        return f"{scoreboard(scores(self.verdicts))}\n{remarks}Report: {self.page}".lstrip()

    @contextlib.contextmanager
    def attempting(self, part: str) -> Iterator[None]:
        """A fault in one part of a study is listed, and the rest of its report is written."""
        try:
            yield
        except OSError:
            raise
        except Exception as error:
            self.problems.append(f"{part} failed: {traceback.format_exception_only(error)[-1]}")


def write_report(
    folder: str | Path,
    where: Sequence[str] = (),
    style: str | Path | None = None,
    width: float | None = None,
    out: str | Path | None = None,
) -> Report:
    """Write summary.csv, rates.csv, verdicts.csv, figures/ and report.html from stored rows.

    Parameters
    ----------
    folder : path
        A results folder.
    where : sequence of str
        Conditions on the rows, such as ``"manifold=sphere"``.
    style : path, optional
        A matplotlib style file.
    width : float, optional
        Of the figures, in inches.
    out : path, optional
        Where to write, if not beside the rows.

    Returns
    -------
    Report
        With the ``verdicts``, the ``page``, and the ``problems`` that a study's code raised.
    """
    figures.check_style(style, width)
    results, study = open_study(folder)
    manifest, rows = results.manifest, tables.chosen_rows(results, where)
    out = Path(out or folder)
    report = Report(
        manifest.experiment,
        manifest.description,
        out / "report.html",
        dict(getattr(study, "CLAIMS", {})),
        len(rows),
        int(failed(rows).sum()),
        int(unconverged(rows).sum()),
        int(warned(rows).sum()),
        list(results.notes),
    )
    if where:
        report.notes.insert(0, f"Only rows with {' '.join(where)} are shown.")
    if hasattr(study, "notes") and not failed(rows).all():
        with report.attempting("The study's notes"):
            report.notes += study.notes(rows[~failed(rows)])
    report.verdicts = _verdicts(report, study, tables.with_controls(rows, results))
    _write_csv(out / "verdicts.csv", report.verdicts)
    shown = _write_tables(report, study, rows)
    _write_figures(report, study, rows, results, style=style, width=width)
    failures = rows[failed(rows)].head(MAX_FAILURES_SHOWN)
    page = render(
        "report.html.jinja",
        report=report,
        manifest=manifest,
        meanings=MEANINGS,
        apart=APART,
        scores=scores(report.verdicts),
        tables=shown,
        keys=key_columns(rows),
        failures=[(row["error"], results.replay_command(row)) for _, row in failures.iterrows()],
        warnings=_commonest_warnings(rows, results),
        methods=[getattr(study, "METHODS", ""), methods_text(rows, manifest)],
    )
    write_atomically(report.page, page.encode())
    return report


def _commonest_warnings(rows: pd.DataFrame, results: Results) -> list[tuple[str, int, str]]:
    """Each warning, with the replicates that gave it and the command that replays the first."""
    if not warned(rows).any():
        return []
    texts = rows.loc[warned(rows), "replicate_warnings"].str.split("\n").explode()
    return [
        (text, count, results.replay_command(rows.loc[texts.index[texts == text][0]]))
        for text, count in texts.value_counts().head(MAX_FAILURES_SHOWN).items()
    ]


def _verdicts(report: Report, study: Any, rows: pd.DataFrame) -> pd.DataFrame:
    found = []
    for check in getattr(study, "CHECKS", []):
        with report.attempting(f"The check {check.name} of {check.claim}"):
            found.append(judge(rows, [check]))
    found = [verdicts for verdicts in found if len(verdicts)]
    return pd.concat(found, ignore_index=True) if found else judge(rows, [])


def _write_csv(path: Path, table: pd.DataFrame) -> None:
    write_atomically(path, format_table(table, "csv").encode())


def _write_tables(report: Report, study: Any, rows: pd.DataFrame) -> list[dict[str, Any]]:
    shown = []

    def add(name: str, caption: str, table: pd.DataFrame, brief: pd.DataFrame | None) -> None:
        _write_csv(report.page.with_name(f"{name}.csv"), table)
        if len(table):
            brief, fixed = tables.tidy(table if brief is None else brief, key_columns(rows))
            shown.append(
                {"name": name, "caption": caption, "table": with_errors(brief)}
                | {"fixed": case_text(fixed)}
            )

    with report.attempting("The table of slopes"):
        caption = "Log-log slopes, with their 95% intervals, beside the slopes predicted"
        add("rates", caption, tables.rates_table(rows, tables.study_rates(study, rows)), None)
    brief = summarise(rows, tables.shown_measures(study, rows))
    add("summary", "Means in each cell, ± their standard errors", summarise(rows), brief)
    for table in getattr(study, "TABLES", []) if not failed(rows).all() else []:
        with report.attempting(f"The table {table.name}"):
            add(table.name, table.caption, table.make(rows[~failed(rows)]), None)
    return shown


def _write_figures(
    report: Report, study: Any, rows: pd.DataFrame, results: Results, **look: Any
) -> None:
    folder = report.page.with_name("figures")
    for plot in figures.study_plots(study, rows):
        with report.attempting(f"The figure {plot.name}"):
            variants = list(figures.variants(plot, rows))
            if len(variants) > figures.MOST_VARIANTS:
                report.notes.append(
                    f"The figure {plot.name} is drawn for {figures.MOST_VARIANTS} of "
                    f"{len(variants)} settings: choose others with `clsverify report --where`."
                )
            for stem, case, group in variants[: figures.MOST_VARIANTS]:
                if plot.arrays:
                    group = group.assign(arrays=[results.arrays(r) for _, r in group.iterrows()])
                draw = functools.partial(_draw, plot, group)
                uri = figures.draw_figure(draw, folder / stem, **look)
                caption = f"{plot.caption} Here {case}." if case else plot.caption
                report.pictures.append(Picture(stem, caption, uri))
    _remove_stale(folder, [picture.stem for picture in report.pictures])


def _draw(plot: Any, rows: pd.DataFrame, figure: Any) -> pd.DataFrame:
    return plot.draw(figure, rows)


def _remove_stale(folder: Path, stems: list[str]) -> None:
    """Figures of an earlier report would pass for current ones. A user's own files stay."""
    record = folder / ".drawn.json"
    with contextlib.suppress(FileNotFoundError, ValueError):
        stale = set(json.loads(record.read_bytes())) - set(stems)
        for path in folder.iterdir():
            if path.stem in stale and path.suffix in (".pdf", ".png", ".csv"):
                path.unlink(missing_ok=True)
    write_atomically(record, json.dumps(stems).encode())


def write_index(folder: str | Path, reports: Sequence[Report]) -> Path:
    """Write index.html, a scoreboard of the claims, and one verdicts.csv for all the reports."""
    folder = Path(folder)
    joint = [report.verdicts.assign(experiment=report.name) for report in reports]
    judged = [verdicts for verdicts in joint if len(verdicts)] or joint
    _write_csv(folder / "verdicts.csv", pd.concat(judged) if judged else pd.DataFrame())
    entries = [
        (report, quote(Path(os.path.relpath(report.page, folder)).as_posix()), scores(verdicts))
        for report, verdicts in zip(reports, joint, strict=True)
    ]
    page = render(
        "index.html.jinja",
        entries=entries,
        meanings=MEANINGS,
        apart=APART,
        controls=controls_text(joint),
    )
    write_atomically(folder / "index.html", page.encode())
    return folder / "index.html"


def scoreboard_text(reports: Sequence[Report]) -> str:
    """The verdicts of all the reports, for the terminal."""
    table = scoreboard(score for report in reports for score in scores(report.verdicts))
    return f"{table}\n{controls_text(report.verdicts for report in reports)}".rstrip()
