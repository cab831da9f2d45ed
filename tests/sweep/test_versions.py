"""Rows of other code, settings or seeds are kept, and never pooled."""

import importlib
import sys
import types

import pytest

import clsverify as cv

FITTING = """\
import dataclasses
import clsverify as cv

@dataclasses.dataclass(frozen=True)
class Parameters:
    n: int = 1
    estimator: str = cv.method("mine:first")

def replicate(parameters, seed):
    return {"value": cv.resolve("estimator", parameters.estimator)(seed % 100)}
"""
ESTIMATORS = """\
import helper

def first(x, steps=1):
    return helper.move(x) * steps

def second(x):
    return -x
"""


@pytest.fixture
def fitting(desk):
    desk.write("fitting.py", FITTING)
    desk.write("toy.yaml", "module: fitting.py\nreplicates: 2")
    desk.write("mine.py", ESTIMATORS)
    desk.write("helper.py", "def move(x):\n    return x + 1\n")
    return desk


def test_another_seed_is_set_aside_and_the_report_says_so(desk):
    desk.run()
    answer = desk.run("seed=1", "report=true")
    results = cv.open_results("out")
    assert len(results.rows) == 12
    assert results.rows["first"].nunique() == 12
    assert set(results.current["seed"]) == {1}
    assert "6 rows with seed=0" in answer.out


def test_an_edit_of_the_study_sets_rows_aside_and_undoing_it_brings_them_back(desk):
    desk.run()
    desk.edit("toy.py", "SHIFT = 0.0", "SHIFT = 50.0")
    assert "changed since the last run" in desk.run().err
    results = cv.open_results("out")
    assert len(results.rows) == 12
    assert (results.current["first"] > 40).tolist() == [True] * 6
    desk.edit("toy.py", "SHIFT = 50.0", "SHIFT = 0.0")
    desk.calls()
    desk.run()
    assert not desk.calls()
    assert (cv.open_results("out").current["first"] < 10).tolist() == [True] * 6


def test_edits_that_cannot_change_a_row_cost_nothing(desk):
    desk.run()
    desk.calls()
    desk.edit("toy.py", "seed):\n", 'seed: int):\n    """New words."""\n    # A remark.\n')
    desk.edit("toy.py", "must be at least", "is to be at least")
    desk.edit("toy.py", "seconds=0.01", "seconds=0.5")
    desk.edit("toy.py", "SHIFT = 0.0", 'SHIFT = (0.0)\nCLAIMS = {"shrinks": "It shrinks."}')
    desk.run()
    assert not desk.calls()


def test_with_reuse_a_new_key_changes_nothing_at_its_default(desk):
    desk.run()
    old = desk.rows()
    desk.edit("toy.py", "    n: int = 10\n", "    n: int = 10\n    extra: int = 0\n")
    desk.calls()
    desk.run("extra=0,1", "reuse=true")
    assert len(desk.calls()) == 6
    desk.run("out=fresh")
    assert desk.rows("fresh")["first"].tolist() == old["first"].tolist()
    assert desk.rows().query("extra == 0")["first"].tolist() == old["first"].tolist()


def test_a_declared_version_stands_for_the_studys_file(desk):
    desk.edit("toy.py", "SHIFT = 0.0", "SHIFT = 0.0\nVERSION = 1")
    desk.run()
    desk.edit("toy.py", "SHIFT = 0.0", "SHIFT = 0")
    desk.run()
    assert len(desk.rows()) == 6
    desk.edit("toy.py", "VERSION = 1", "VERSION = 2")
    desk.run()
    assert len(desk.rows()) == 12


def test_a_changed_helper_of_one_estimator_recomputes_that_estimator_alone(fitting):
    fitting.run("estimator=mine:first,mine:second")
    fitting.edit("helper.py", "x + 1", "x + 1000")
    assert "2 stored" in fitting.run("estimator=mine:first,mine:second").err
    results = cv.open_results("out")
    assert len(results.rows) == 6
    values = results.current.pivot(index="replicate", columns="estimator", values="value")
    assert values.sum(axis=1).tolist() == [1000, 1000]


@pytest.mark.parametrize(
    "text",
    [
        "third = lambda x: x + 1",
        "def add(f):\n    return functools.wraps(f)(lambda x: f(x) + 1)\nthird = add(second)",
        "def make(k):\n    return lambda x: x + k\nthird = make(0 + 1)",
    ],
)
def test_an_estimator_that_is_no_plain_function_is_followed_too(fitting, text):
    fitting.write("mine.py", f"import functools\n{ESTIMATORS}{text}\n")
    fitting.run("estimator=mine:third")
    fitting.edit("mine.py", "+ 1", "+ 2")
    assert "2 to compute" in fitting.run("estimator=mine:third").err


def test_other_solver_settings_are_other_rows(fitting):
    fitting.write("conf/estimator/tuned.yaml", "_target_: mine.first\nsteps: 1")
    fitting.run("estimator=tuned")
    old = fitting.rows()["value"]
    fitting.edit("conf/estimator/tuned.yaml", "steps: 1", "steps: 7")
    fitting.run("estimator=tuned", "workers=1")
    assert cv.open_results("out").current["value"].tolist() == (7 * old).tolist()
    assert len(fitting.rows()) == 4
    fitting.edit("conf/estimator/tuned.yaml", "steps", "stepz")
    assert "'stepz'" in fitting.run("estimator=tuned", status=2).err


def test_code_edited_after_planning_is_not_stored_under_the_old_version(desk):
    desk.run("n=10")
    study = importlib.import_module("toy")
    desk.edit("toy.py", "SHIFT = 0.0", "SHIFT = 50.0")
    # This process still runs the old code, and a new worker would run the new.
    assert (cv.run_study(study, "out", n=20).rows["first"] < 10).all()
    rows = cv.run_study(study, "out", n=30, replicates=1, workers=1).rows
    assert "edited after this run began" in rows.query("n == 30")["error"].item()


def test_from_python_too_a_changed_estimator_is_recomputed(fitting):
    old = cv.run_study("fitting.py", "out", replicates=2).current["value"]
    fitting.edit("helper.py", "x + 1", "x + 1000")
    fitting.forget()
    new = cv.run_study("fitting.py", "out", replicates=2).current["value"]
    assert new.tolist() == (old + 999).tolist()


NOTEBOOK = """\
STEP = 1
class Mover:
    def move(self, x):
        return sum(2 for _ in range(x))
def helper(x, *, times=3):
    return times * Mover().move(x) + STEP
def estimate(x):
    return helper(x)
"""


@pytest.mark.parametrize("edit", [("STEP = 1", "STEP = 5"), ("(2 for", "(7 for"), ("=3", "=4")])
def test_in_a_notebook_a_changed_helper_or_constant_is_recomputed(fitting, monkeypatch, edit):
    notebook = types.ModuleType("notebook")
    monkeypatch.setitem(sys.modules, "notebook", notebook)
    counts = []
    for cell in (NOTEBOOK, NOTEBOOK, NOTEBOOK.replace(*edit)):
        exec(cell, vars(notebook))
        cv.register("estimator", "typed", notebook.estimate)
        counts.append(len(cv.run_study("fitting.py", "out", replicates=1, estimator="typed").rows))
    assert counts == [1, 1, 2]


def test_a_part_that_workers_cannot_see_is_named(fitting):
    cv.register("estimator", "typed", abs)
    rows = cv.run_study("fitting.py", "out", replicates=1, estimator="typed", workers=1).rows
    assert "estimator=typed is not registered in the workers" in rows["error"].item()
