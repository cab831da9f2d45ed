"""From a YAML file and a command line to a grid; bad input is refused before any work."""

import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml

import clsverify as cv
from clsverify._utils.registry import KINDS
from clsverify.cli.catalogue import Catalogue

BLOCKS = """\
module: toy.py
replicates: 2
grid: {n: [10, 20], scale: 1}
blocks:
  main: {}
  wide: {grid: {scale: 3}, replicates: 1}
  wrong: {role: control, pin: {n: 5, replicates: 4}}
sizes:
  paper:
    grid: {n: 30, scale: [1, 2]}
    blocks: {wide: null, wrong: {pin: {n: 6}}}
"""


def cells(out):
    return cv.load_results(out).groupby(["role", "n", "scale"]).size().to_dict()


def test_blocks_sizes_and_pins(desk):
    desk.write("toy.yaml", BLOCKS)
    desk.run("out=a")
    checks = {("check", n, scale): count for n in (10, 20) for scale, count in ((1, 2), (3, 1))}
    assert cells("a") == checks | {("control", 5, 1): 4}
    desk.run("out=b", "n=7", "scale=2", "replicates=3")
    assert cells("b") == {("check", 7, 2): 3, ("control", 5, 2): 4}
    desk.run("out=c", "size=paper")
    assert cells("c") == {
        (role, n, scale): count
        for role, n, count in (("check", 30, 2), ("control", 6, 4))
        for scale in (1, 2)
    }


def test_an_experiment_can_extend_another_from_a_config_folder(desk):
    desk.write("own/experiment/base.yaml", BLOCKS)
    desk.write("own/experiment/mine.yaml", "defaults: [base, _self_]\ngrid: {n: [40]}")
    desk.run("experiment=mine", "--config-dir", "own")
    assert cells("out") == {("check", 40, 1): 2, ("check", 40, 3): 1, ("control", 5, 1): 4}
    assert "\nmine" in desk.cli("list", "--config-dir", "own").out


def test_impossible_cells_are_listed_and_skipped(desk):
    answer = desk.run("n=2,3", "centre=mean,median")
    assert "Skipped n=2 centre=median: a median needs three values" in answer.err
    assert len(desk.rows()) == 9


def test_the_recorded_command_reproduces_the_rows(desk):
    desk.run("scale=2", "seed=4", "replicates=2")
    (arguments,) = cv.open_results("out").manifest.arguments
    desk.run(*arguments, "out=again")
    desk.assert_same_rows("out", "again")


def test_a_dry_run_shows_grid_store_and_forecast_and_writes_nothing(desk):
    answer = desk.run("--dry-run", "n=10,100000000", "replicates=100")
    assert not Path("out").exists()
    assert "main (check): n=10,100000000 replicates=100" in answer.out
    assert "(6 s of computing), and 1.3 GB of memory" in answer.out
    desk.run()
    desk.calls()
    answer = desk.run("dry_run=true", "n=10,30", "replicates=5")
    assert "3 stored in out, 7 to compute" in answer.out
    assert re.search(r"check +10 +3 +2 .*\n +check +30 +0 +5 ", answer.out)
    assert not desk.calls()


def test_cfg_shows_the_resolved_grid(desk):
    shown = yaml.safe_load(desk.run("--cfg", "job", "scale=1,2").out)
    assert shown["blocks"][0]["axes"] == {"n": [10, 20], "scale": [1.0, 2.0]}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("n=1", "n must be at least 2, not 1"),
        ("n=abc", "n=abc is not valid: give a whole number"),
        ("n=10.5", "give a whole number"),
        ("n=true", "give a whole number"),
        ("n=inf", "give a whole number"),
        ("scale=nan", "give a number"),
        ("centre=mode", "give one of mean, median"),
        ("scael=2", "unknown key 'scael' (did you mean scale?): choose from n, scale"),
        ("n=10,", "cannot read"),
        ("n=10 20", "cannot read '20'"),
        ("n=range(5,2)", "n has no values"),
        ("n=range(2,9,0)", "cannot read"),
        ("n=interval(2,9)", "cannot read"),
        ("n=10 n=20", "given twice"),
        ("n=2 centre=median", "no cell of the grid is possible"),
        ("n=1000000000000", "needs about 8,000.5 GB of memory"),
        ("n=range(2,10000000000)", "too many values"),
        ("n=range(2,1000) scale=range(1,1000)", "at most 100,000 cells"),
        ("replicates=1000000000", "at most 100,000 cells and 2,000,000 replicates"),
        ("replicates=0", "from 1"),
        ("replicates=2,3", "replicates=2,3 is not valid"),
        ("seed=-1", "from 0"),
        ("workers=-1", "from 0"),
        ("workers=many", "workers=many is not valid: give a whole number"),
        ("size=huge", "choose from quick"),
        ("size=quick,paper", "one value"),
        ("launcher=pbs", "choose from joblib, local, slurm"),
        ("hydra.launcher.nothing=1", "hydra.launcher.nothing"),
        ("experiment=nothing", "choose one of"),
        ("experiment=nothing.yaml", "cannot find the file"),
        ("out=toy.py/out", "toy.py is not a folder"),
    ],
)
def test_bad_input_is_refused_in_one_line_before_any_work(desk, words, message):
    answer = desk.run(*words.split(), status=2)
    assert message in answer.err
    assert answer.err.count("\n") == 1
    assert not Path("out").exists()
    assert not desk.calls()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "must hold lines"),
        ("module: toy.py\n grid: 1", "toy.yaml, line 2"),
        ("module: toy.py\nmodule: toy.py", "duplicate key"),
        ("grid: {n: 5}", "must name the study's Python file"),
        ("module: gone.py", "cannot find the file gone.py"),
        ("module: json", "must define a dataclass named Parameters"),
        ("module: toy.py\nn: [5]", "the study's keys go under grid"),
        ("module: toy.py\ngrid: [n]", "grid must hold lines"),
        ("module: toy.py\ngrid:\n  n: 5, 6", "write a list as [5, 6]"),
        ("module: toy.py\ngrid: {n: '${nothing}'}", "nothing"),
        ("module: toy.py\nblocks: {a: {role: test}}", "choose from check, control"),
        ("module: toy.py\nblocks: {a: {n: 5}}", "may hold only role, grid, pin, replicates"),
    ],
)
def test_a_faulty_yaml_is_refused_with_its_cause(desk, text, message):
    desk.write("toy.yaml", text)
    answer = desk.run(status=2)
    assert message in answer.err
    assert answer.err.count("\n") == 1


def test_a_yaml_saved_on_windows_gives_the_same_rows(desk):
    desk.run("out=clean")
    text = Path("toy.yaml").read_text()
    Path("toy.yaml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    desk.run()
    desk.assert_same_rows("clean", "out")


def test_a_study_that_does_not_import_is_named_with_its_line(desk):
    desk.write("toy.py", "x = 1\ny = x / 0\n")
    assert "ZeroDivisionError: division by zero (toy.py, line 2)" in desk.run(status=2).err


def test_other_peoples_files_and_other_experiments_are_not_overwritten(desk):
    desk.write("notes/summary.csv", "mine")
    assert "would replace its summary.csv" in desk.run("out=notes", status=2).err
    desk.run()
    desk.write("other.yaml", "module: toy.py")
    assert "holds results of toy" in desk.run("experiment=other.yaml", status=2).err


def test_replay_asks_for_what_is_ambiguous_and_works_from_another_folder(desk, monkeypatch):
    desk.run("n=20,30")
    monkeypatch.chdir("out")
    assert "one value of n (20,30)" in desk.cli("replay", ".").err
    assert "n is one of 20, 30" in desk.cli("replay", ".", "--where", "n=4").err
    answer = desk.cli("replay", ".", "--where", "n=30")
    assert re.search(r"^loss +(\S+) +\1$", answer.out, re.MULTILINE)
    assert not answer.err
    desk.edit("toy.py", "SHIFT = 0.0", "SHIFT = 1.0")
    answer = desk.cli("replay", ".", "--where", "n=30")
    assert answer.status == 1
    assert "have changed" in answer.err
    assert "differs from the stored row in first, loss" in answer.err


def test_reproduce_runs_several_studies_in_one_pool_and_resumes(desk):
    check = 'cv.Check("shrinks", "small", "The loss is small.", cv.at_most_rule("loss", 99))'
    desk.edit("toy.py", "SHIFT = 0.0", f"SHIFT = 0.0\nCHECKS = [{check}]\nFIGURES = []")
    for name in ("one", "two"):
        desk.write(f"conf/experiment/{name}.yaml", "module: toy.py\nreplicates: 2")
    answer = desk.cli("reproduce", "--only", "one,two", "--out", "all", "workers=1")
    assert answer.status == 0
    assert answer.out.endswith("Index: all/index.html\n")
    calls = desk.calls()
    assert (len(calls), len(set(calls))) == (4, 1)
    assert desk.cli("reproduce", "--only", "two", "--out", "all", "workers=0").status == 0
    assert not desk.calls()
    verdicts = pd.read_csv("all/verdicts.csv")
    assert verdicts["experiment"].tolist() == ["one", "two"]
    assert verdicts["verdict"].tolist() == ["supported"] * 2
    assert desk.cli("merge", "all", "--out", "copy", "--no-report").status == 0
    desk.assert_same_rows("all/two", "copy/two")


def test_list_shows_experiments_and_keys(desk):
    assert "claims: theorem4, corollary5" in desk.cli("list").out
    shown = desk.cli("list", "toy.yaml").out
    assert re.search(r"centre=mean +one of mean, median", shown)
    assert "main (check): n=10,20 replicates=3" in shown


def test_list_and_help_import_nothing_heavy():
    script = (
        "import contextlib, sys\nfrom clsverify.cli import main\n"
        "for words in 'list', 'run -h', 'reproduce -h', 'replay -h', 'merge -h':\n"
        "    with contextlib.suppress(SystemExit): main(words.split())\n"
        "assert not {'jax', 'pandas', 'matplotlib', 'hydra'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, stdout=subprocess.DEVNULL)


@pytest.mark.parametrize("kind", KINDS)
def test_each_bundled_yaml_names_a_plugin(desk, kind):
    assert all(callable(cv.resolve(kind, name)) for name in Catalogue(None).files(kind))
