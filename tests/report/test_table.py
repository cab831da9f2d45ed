"""``clsverify table``, against pandas on the stored rows."""

import csv
import io
import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import clsverify as cv
from clsverify.report.formats import estimate_text, format_table


def read(answer):
    assert answer.status == 0, answer.err
    return pd.read_csv(io.StringIO(answer.out))


def plain_rows(folder):
    return cv.load_results(folder).query("role == 'check' and label == 'plain'")


PLAIN = ("--where", "label=plain", "role=check")


def test_every_mean_has_its_standard_error_and_count(cli, stored):
    table = read(cli("table", stored, *PLAIN, "--format", "csv"))
    cells = [cell["miss"].to_numpy() for _, cell in plain_rows(stored).groupby("n")]
    assert table["n"].tolist() == [16, 64, 256]
    assert table["replicates"].tolist() == [12] * 3
    assert table["miss"].tolist() == pytest.approx([cell.mean() for cell in cells])
    assert table["miss_se"].tolist() == pytest.approx([c.std(ddof=1) / 12**0.5 for c in cells])


def test_text_is_aligned_and_constant_keys_go_to_standard_error(cli, stored):
    answer = cli("table", stored, *PLAIN)
    lines = answer.out.splitlines()
    assert lines[0].split() == ["n", "replicates", "miss"]
    assert len({len(line) for line in lines}) == 1
    assert all("±" in line for line in lines[1:])
    assert "label=plain" in answer.err


def test_raw_csv_keeps_every_digit(cli, stored):
    text = cli("table", stored, "--raw", *PLAIN, "--format", "csv").out
    lines = list(csv.DictReader(io.StringIO(text)))
    for name, kind in {"miss": float, "first": float, "replicate_seed": int}.items():
        assert [kind(line[name]) for line in lines] == plain_rows(stored)[name].tolist()


def test_columns_are_chosen(cli, stored):
    assert "miss" not in cli("table", stored, "--columns", "first").out
    assert {"miss", "first"} <= set(cli("table", stored, "--columns", "all").out.split())
    assert "miss" not in cli("table", stored, "--raw", "--columns", "first").out


def test_grouping_says_what_it_pooled_and_keeps_controls_apart(cli, stored):
    answer = cli("table", stored, "--by", "n", "--format", "csv")
    table = read(answer)
    expected = cv.load_results(stored).groupby(["role", "n"])["miss"].mean()
    assert table["miss"].tolist() == pytest.approx(expected.tolist())
    assert table["replicates"].tolist() == [24] * 3 + [12] * 3
    assert "Pooled over label" in answer.err


def test_pivot_spreads_a_key_and_keeps_errors_and_counts(cli, stored):
    options = ("--columns", "miss", "--pivot", "n", "--format", "csv")
    table = read(cli("table", stored, *PLAIN, *options)).set_index("quantity")
    cell = plain_rows(stored).query("n == 64")["miss"]
    found = table.loc[["miss", "miss_se", "replicates"], "n=64"].tolist()
    assert found == pytest.approx([cell.mean(), cell.sem(), 12])


def test_rates_stand_beside_their_predictions(cli, stored):
    table = read(cli("table", stored, "--rates", *PLAIN, "--format", "csv"))
    means = plain_rows(stored).groupby("n")["miss"].mean()
    (line,) = table.itertuples()
    assert line.slope == pytest.approx(np.polyfit(np.log(means.index), np.log(means), 1)[0])
    assert line.low < line.slope < line.high
    assert line.predicted == -0.5


def test_verdicts_keep_their_control_under_a_filter(cli, stored):
    table = read(cli("table", stored, "--verdicts", *PLAIN, "--format", "csv"))
    assert table["verdict"].tolist() == ["supported", "refuted"]


def test_failed_replicates_are_counted(cli, sweep, tmp_path):
    answer = cli("table", sweep(tmp_path, ["broken", "plain"], replicates=2), "--format", "csv")
    assert read(answer).query("label == 'broken'")["failed"].tolist() == [2] * 3
    assert "6 of 18 replicates failed" in answer.err


def test_rows_of_another_seed_are_set_aside_until_asked_for(cli, sweep, folder):
    sweep(folder, seed=1, replicates=2)
    answer = cli("table", folder, "--format", "csv")
    assert set(read(answer)["seed"]) == {1}
    assert "set aside" in answer.err
    assert set(read(cli("table", folder, "--where", "seed=0", "--format", "csv"))["seed"]) == {0}


def test_a_users_text_stays_text(cli, stored, awkward):
    assert f"'{awkward}" in set(read(cli("table", stored, "--format", "csv"))["label"])
    markdown = cli("table", stored, "--format", "markdown").out.splitlines()
    assert len({len(re.findall(r"(?<!\\)\|", line)) for line in markdown}) == 1
    assert not re.search(r"(?<!\\)<script", "".join(markdown))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles(cli, stored, tmp_path):
    kinds = [(), ("--rates",), ("--pivot", "n"), ("--verdicts", "--columns", "all")]
    tables = [cli("table", stored, *kind, "--format", "latex").out for kind in kinds]
    tables += [format_table(pd.DataFrame({"a": ["[x]", "*y"], "b": [1e-9, np.inf]}), "latex")]
    assert all(r"\toprule" in table for table in tables)
    opening = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "t.tex").write_text("\n\n".join([opening, *tables, r"\end{document}"]))
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "t.tex"], cwd=tmp_path, capture_output=True, timeout=120
    )
    assert done.returncode == 0, done.stdout[-800:]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--columns", "mis"], "choose from miss"),
        (["--pivot", "size"], "unknown key 'size'"),
        (["--by", "miss"], "unknown key 'miss'"),
        (["--where", "n=3"], "n is one of"),
        (["--raw", "--rates"], "choose one of"),
        (["--raw", "--pivot", "n"], "leave it out"),
        (["--rates", "--by", "n"], "leave it out"),
    ],
)
def test_bad_input_is_refused_in_one_line(cli, stored, words, message):
    answer = cli("table", stored, *words)
    assert (answer.status, answer.out, answer.err.count("\n")) == (2, "", 1)
    assert message in answer.err


def test_tables_of_every_bundled_study_load_neither_jax_nor_matplotlib(stored):
    studies = "consistency, regularity, tails, isometry, complexity, likelihood, misspecification"
    program = (
        f"import sys; from clsverify.cli import main; main(['table', {str(stored)!r}]); "
        f"from clsverify.experiments import {studies}; "
        "assert not {'jax', 'matplotlib', 'hydra', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (0.123456, 0.00123, "0.1235 ± 0.0012"),
        (0.5, 0.0999, "0.50 ± 0.10"),
        (12345.6, 234, "12350 ± 230"),
        (-0.00001, 0.1, "0.00 ± 0.10"),
        (1.234e-10, 5.6e-12, "1.234e-10 ± 5.6e-12"),
        (6.0341, 1e-17, "6.0341 ± 0"),
        (2.0, np.nan, "2 ± ?"),
    ],
)
def test_estimates_are_rounded_to_their_error(value, error, text):
    assert estimate_text(value, error) == text


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.floats(-1e15, 1e15), st.floats(1e-12, 1e6))
def test_rounding_loses_little_beside_the_error(value, ratio):
    error = ratio * max(abs(value), 1e-9) * 2
    shown, shown_error = map(float, estimate_text(value, error).split(" ± "))
    assert abs(shown - value) <= 0.06 * error
    assert shown_error == pytest.approx(error, rel=0.06)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\r\0"), min_size=1))
def test_any_text_survives_csv_and_stays_on_its_line(text):
    table = pd.DataFrame({"label": [text], "y": [1.5]})
    (_, (cell, number)) = csv.reader(io.StringIO(format_table(table, "csv")))
    assert cell in (text, f"'{text}") and number == "1.5"
    assert len(format_table(table, "text").splitlines()) == 2
