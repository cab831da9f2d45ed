"""``clsverify report``, the index page and `cv.plot_rates`."""

import base64
import html
import pickle
import re
import shutil
import subprocess

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.image import imread

import clsverify as cv
from clsverify.report.build import scoreboard_text, write_index
from clsverify.report.page import environment

BROWSER = shutil.which("chromium") or shutil.which("chromium-browser")


@pytest.fixture(scope="module")
def report(stored, tmp_path_factory):
    return cv.write_report(stored, out=tmp_path_factory.mktemp("index") / "shrink")


@pytest.fixture
def study(stored):
    import shrink

    return shrink


def test_a_report_holds_its_tables_and_each_figure_in_three_forms(report):
    out = report.page.parent
    verdicts = pd.read_csv(out / "verdicts.csv")
    assert list(verdicts)[:7] == ["claim", "check", "form", "case", "role", "verdict", "evidence"]
    assert verdicts["verdict"].tolist() == ["supported", "supported", "refuted"]
    assert len(pd.read_csv(out / "rates.csv")) == 3
    assert (out / "figures/miss.pdf").read_bytes().startswith(b"%PDF")
    assert b"/Type3" not in (out / "figures/miss.pdf").read_bytes()
    drawn, summary = pd.read_csv(out / "figures/miss.csv"), pd.read_csv(out / "summary.csv")
    assert sorted(drawn["mean"]) == pytest.approx(sorted(summary["miss"]))
    assert report.problems == []
    assert pickle.loads(pickle.dumps(report)).text() == report.text()


def test_the_page_is_offline_and_in_reading_order(report, awkward):
    page = report.page.read_text()
    assert all(link.startswith(("#", "data:")) for link in re.findall('(?:src|href)="(.*?)"', page))
    assert "<script" not in page
    order = ["The error of a mean", "Rule: Supported if", "<figure", "summary.csv", "forty times"]
    order += ["The checks took 6 cells of 12 replicates", "n (16, 64, 256)", "Versions:"]
    places = [page.index(text) for text in order]
    assert places == sorted(places)
    assert awkward in html.unescape(page)
    picture = base64.b64decode(re.search('base64,(.*?)"', page)[1])
    assert picture == (report.page.parent / "figures/miss.png").read_bytes()


@pytest.mark.skipif(not BROWSER, reason="Chromium is not installed")
def test_the_page_alone_works_in_chromium(report, tmp_path):
    probe = """<script>onload = () => document.body.dataset.seen = [
        document.title,
        [...document.images].map(image => image.naturalWidth > 0),
        performance.getEntriesByType("resource").length,
        document.documentElement.scrollWidth <= innerWidth,
        [...document.querySelectorAll("nav a")].every(a => document.querySelector(a.hash)),
        document.querySelector(".verdict").innerText].join("|")</script>"""
    page = tmp_path / "alone.html"
    page.write_text(report.page.read_text() + probe)
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    flags += ["--window-size=500,900", f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom"]
    done = subprocess.run(
        [BROWSER, *flags, page.as_uri()], capture_output=True, text=True, timeout=180
    )
    assert 'data-seen="shrink · clsverify|true|0|true|true|2 supported"' in done.stdout


def test_prose_is_escaped_before_its_symbols_are_set():
    prose = environment().filters["prose"]
    assert prose("2Γ_n <b> v_n² gamma_n t_now") == (
        "2Γ<sub>n</sub> &lt;b&gt; v<sub>n</sub>² gamma_n t_now"
    )


def test_filter_style_width_and_out(cli, folder, tmp_path):
    style, out = tmp_path / "mine.mplstyle", tmp_path / "column"
    style.write_text("savefig.dpi: 100\n")
    settings = dict(matplotlib.rcParams)
    options = ["--where", "label=plain", "--style", style, "--width", 3.4, "--out", out]
    answer = cli("report", folder, *options)
    assert answer.status == 0
    assert "1 supported" in answer.out and str(out / "report.html") in answer.out
    assert imread(out / "figures/miss.png").shape[1] == 340
    assert set(pd.read_csv(out / "summary.csv")["label"]) == {"plain"}
    assert "Only rows with label=plain" in (out / "report.html").read_text()
    assert not (folder / "report.html").exists()
    assert dict(matplotlib.rcParams) == settings


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--width", "0"], "2 to 40 inches"),
        (["--width", "nan"], "2 to 40 inches"),
        (["--style", "absent.mplstyle"], "cannot read absent.mplstyle"),
        (["--where", "colour=red"], "unknown column 'colour'"),
    ],
)
def test_bad_options_write_nothing(cli, folder, words, message):
    answer = cli("report", folder, *words)
    assert answer.status == 2 and message in answer.err
    assert not (folder / "verdicts.csv").exists()


def test_failures_are_shown_with_their_cause_and_replay_command(sweep, tmp_path):
    report = cv.write_report(sweep(tmp_path, ["broken"], replicates=2))
    page = report.page.read_text()
    assert "12 replicates, 6 failed" in report.text()
    assert "&lt;b&gt;no&lt;/b&gt; data" in page and "clsverify replay" in page
    assert report.verdicts["verdict"][0] == "inconclusive"


def test_a_faulty_figure_or_check_is_named_and_the_rest_is_written(cli, folder, study, monkeypatch):
    faulty = cv.Check("root_n", "typo", "", cv.identity_rule("mis"))
    monkeypatch.setattr(study, "CHECKS", [faulty, *study.CHECKS])
    monkeypatch.setattr(study, "FIGURES", [cv.Plot("bad", "", lambda *_: 1 / 0)], raising=False)
    answer = cli("report", folder)
    assert answer.status == 1
    assert "The figure bad failed: ZeroDivisionError" in answer.out
    assert "The check typo of root_n failed" in (folder / "report.html").read_text()
    assert len(pd.read_csv(folder / "verdicts.csv")) == 3


def test_stale_figures_go_and_a_users_files_stay(folder, study, monkeypatch):
    def blank(figure, rows):
        figure.subplots()
        return rows[["n"]]

    monkeypatch.setattr(study, "FIGURES", [cv.Plot("../each", "", blank)], raising=False)
    cv.write_report(folder)
    assert len(list(folder.glob("figures/*.png"))) == 3
    (folder / "figures/mine.png").write_bytes(b"")
    cv.write_report(folder, where=["label=plain", "role=check"])
    assert {path.name for path in folder.glob("figures/*.png")} == {"_each.png", "mine.png"}


def test_the_index_joins_the_verdicts_and_links_the_reports(report):
    index = write_index(report.page.parents[1], [report])
    joint = pd.read_csv(index.with_name("verdicts.csv"))
    assert joint["verdict"].tolist() == report.verdicts["verdict"].tolist()
    assert set(joint["experiment"]) == {"shrink"}
    links = re.findall('<a href="([^"#]+)', index.read_text())
    assert "shrink/report.html" in links and all((index.parent / link).exists() for link in links)
    assert re.search(
        "root_n +rate +printed +2 supported +1 of 1 refuted", scoreboard_text([report])
    )


def test_plot_rates_draws_each_series_on_the_callers_axes(stored):
    rows = cv.load_results(stored).query("label == 'plain'")
    ax = Figure().subplots()
    assert cv.plot_rates(rows, "miss", ax=ax) is ax
    assert (ax.get_xscale(), ax.get_yscale(), len(ax.containers)) == ("log", "log", 2)
    means = rows.query("not shared").groupby("n")["miss"].mean()
    assert np.asarray(ax.containers[0][0].get_ydata(), float) == pytest.approx(means.to_numpy())
    assert re.match("shared=False: slope −0.[45]", ax.get_legend().get_texts()[0].get_text())
    with pytest.raises(cv.InputError, match="no column 'mis'"):
        cv.plot_rates(rows, "mis", ax=ax)
