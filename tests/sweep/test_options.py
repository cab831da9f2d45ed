"""Formulas, time limits, warnings, added measures, Hydra's spellings and the report's reuse."""

import datetime
import math
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import clsverify as cv
from clsverify._utils.formula import parse_formula
from clsverify.cli.overrides import read_overrides


def test_a_formula_is_one_series_with_the_graphs_of_its_values(desk):
    desk.run("n=4,16,64", 'scale="sqrt(n)",2')
    rows = cv.load_results("out")
    assert set(rows["scale"]) == {2.0, "sqrt(n)"}
    series = rows[rows["scale"] == "sqrt(n)"]
    assert series["scale_at_n"].tolist() == np.repeat([2.0, 4.0, 8.0], 3).tolist()
    desk.run("n=16", "scale=4", "out=plain")
    assert desk.rows("plain")["loss"].tolist() == series.query("n == 16")["loss"].tolist()
    assert "0 to compute" in desk.run("n=4,16,64", 'scale=" sqrt( n )"').err
    assert desk.cli("table", "out", "--rates", "--format", "csv").out.count("loss") == 2
    assert desk.cli("replay", "out", "--where", "scale=sqrt(n)", "n=64").status == 0
    assert desk.cli("table", "out", "--where", "scale=2", "--raw").out.count("\n") >= 9


@pytest.mark.parametrize(
    "text",
    [
        "__import__('os').getpid()",
        "n.real",
        "m+1",
        "[n][0]",
        "n if n else 1",
        "log(n,base=2)",
        "log()",
        "9**9**9**n",
        "1/(n-10)",
        "(0-n)**0.5",
        "1e999*n",
        "n+",
        "-" * 500 + "n",
    ],
    ids=lambda text: text[:20],
)
def test_a_formula_that_is_not_finite_arithmetic_is_refused(desk, text):
    assert "scale=" in desk.run(f'scale="{text}"', status=2).err
    assert not Path("out").exists()


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(st.floats(-9, 9), st.floats(-2, 2), st.integers(2, 10**6))
def test_a_formula_has_the_usual_precedence(a, b, n):
    formula = parse_formula(f"{a} * n ^ {b} / log(n) - -2 ** 2 + max(e, pi)")
    assert formula.at(n) == pytest.approx(a * n**b / math.log(n) + 4 + math.pi, rel=1e-11)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("range(0.1,0.5,0.1)", [0.1, 0.2, 0.3, 0.4]),
        ("range(0.3,0.9,0.3)", [0.3, 0.6]),
        ("range(0.3,-0.2,-0.1)", [0.3, 0.2, 0.1, 0.0, -0.1]),
        ("sort(range(0.1,0.4,0.1),reverse=true)", [0.3, 0.2, 0.1]),
    ],
)
def test_a_range_counts_in_decimals(text, expected):
    assert read_overrides([f"t={text}"]).axes["t"] == expected


def test_numpys_steps_are_the_cells_that_were_meant(desk):
    rows = cv.run_study("toy.py", "out", replicates=1, scale=[*np.arange(0.1, 0.35, 0.1), 0.3]).rows
    assert rows["scale"].tolist() == [0.1, 0.2, 0.3]


def test_a_replicate_past_its_time_limit_fails_alone(desk, monkeypatch):
    monkeypatch.setenv("TOY", "sleep 600 at 20")
    answer = desk.run("replicates=1", "workers=2", "--timeout", "2", status=1)
    assert "1 × timed out after 2 s" in answer.err
    assert desk.rows()["status"].tolist() == ["ok", "failed"]


@pytest.mark.filterwarnings("default")
def test_warnings_are_stored_counted_and_shown(desk, monkeypatch):
    monkeypatch.setenv("TOY", "warn at 20")
    answer = desk.run()
    assert "3 of 6 replicates of toy gave warnings" in answer.err
    assert "3 × RuntimeWarning: divide by zero" in answer.err
    lines = desk.rows()["replicate_warnings"].tolist()
    assert lines == [""] * 3 + ["RuntimeWarning: divide by zero encountered in log"] * 3


def test_a_measure_is_added_to_a_study_without_copying_it(desk):
    desk.run("out=plain")
    desk.write("extra.py", "def top(p, outcome):\n    return outcome.replay_arrays['x'][0] + p.n\n")
    desk.write("conf/experiment/base.yaml", Path("toy.yaml").read_text())
    desk.write("toy.yaml", "defaults: [base, _self_]\nmeasures: {top: extra.py:top}")
    desk.run("workers=1")
    plain = desk.rows("plain")
    assert cv.load_results("out")["top"].tolist() == (plain["first"] + plain["n"]).tolist()
    assert desk.cli("replay", "out").status == 0
    desk.edit("extra.py", "+ p.n", "")
    desk.run()
    assert cv.load_results("out")["top"].tolist() == plain["first"].tolist()


def test_interpolations_globs_and_the_short_cfg_work(desk, monkeypatch):
    monkeypatch.setenv("SIZES", "5,7")
    desk.run("out=runs-${now:%Y}", "n=${oc.env:SIZES}", "centre=glob(*)", "replicates=1")
    results = cv.open_results(f"runs-{datetime.date.today().year}")
    assert results.rows[["n", "centre"]].drop_duplicates().shape == (4, 2)
    assert "n=5,7" in results.manifest.arguments[0]
    desk.write("toy.yaml", "module: toy.py\ndescription: ${now:%Y}\ngrid:\n  n: ${oc.env:N,6}")
    shown = yaml.safe_load(desk.run("-c", "job", "centre=glob(*,exclude=mean)").out)
    assert shown["blocks"][0]["axes"] == {"n": [6], "centre": ["median"]}


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("+hydra.sweeper.params.n=5", "give each axis as key=a,b"),
        ("hydra.run.dir=there", "out=DIR"),
        ("hydra.sweep.dir=there", "out=DIR"),
        ("+hydra.job.env_set.A=1", "export the variable"),
        ("+extra.key=1", "no effect"),
        ("out=${oc.env:NOT_SET_ANYWHERE}", "NOT_SET_ANYWHERE"),
        ("experiment=glob(*)", "clsverify reproduce"),
        ("n=glob(*)", "write n=a,b"),
        ("--timeout=1", "cannot go with workers=0"),
        ("--timeout=0 workers=1", "must be positive"),
        ("--precision=loss", "as in --precision kl_gap=0.02"),
        ("--max-replicates=9", "caps --precision"),
    ],
)
def test_what_cannot_work_is_refused_with_the_equivalent(desk, words, advice):
    assert advice in desk.run(*words.split(), status=2).err
    assert not Path("out").exists()


def test_a_launcher_file_is_checked_too_and_wins_over_a_bundled_one(desk):
    desk.write("conf/launcher/local.yaml", "# @package _global_\nhydra: {sweep: {dir: there}}")
    assert "out=DIR" in desk.run(status=2).err


def test_redirected_output_survives_a_narrow_encoding(desk):
    desk.write("conf/experiment/greek.yaml", "module: toy.py\n")
    Path("conf/experiment/greek.yaml").write_bytes("module: toy.py\ndescription: Γ_n".encode())
    command = [sys.executable, "-m", "clsverify", "list"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert "Γ_n" in subprocess.check_output(command, env=environment).decode()


def test_the_report_is_written_again_only_if_something_behind_it_changed(desk):
    desk.edit("toy.py", "SHIFT = 0.0", "SHIFT = 0.0\nFIGURES = []\nMETHODS = 'First words.'")
    page = Path("out/report.html")
    first = desk.run("report=true").out
    written = page.stat().st_mtime_ns
    assert desk.run("report=true").out == first
    assert page.stat().st_mtime_ns == written
    desk.edit("toy.py", "First words", "Other words")
    assert "0 to compute" in desk.run("report=true").err
    assert "Other words" in page.read_text()
    desk.cli("report", "out", "--where", "n=10")
    desk.run("report=true")
    assert "Only rows with" not in page.read_text()
    assert "8 replicates" in desk.run("report=true", "replicates=4").out
