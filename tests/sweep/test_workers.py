"""The same rows from every launcher; failures are recorded and retried."""

import os
import shlex
import threading
import types
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import clsverify as cv
from clsverify.sweep.design import Source
from clsverify.sweep.schedule import Schedule, share_out
from clsverify.sweep.worker import Task


def test_rows_are_the_same_alone_in_a_pool_and_under_joblib(desk, monkeypatch):
    monkeypatch.setenv("TOY", "print")
    grid = ("n=10,20,30", "centre=mean,median", "replicates=4")
    desk.run(*grid, "out=serial")
    assert set(desk.calls()) == {os.getpid()}
    answer = desk.run(*grid, "workers=2", "out=pool")
    assert len(set(desk.calls()) - {os.getpid()}) == 2
    assert (answer.out, answer.err.count("chatter")) == ("", 48)
    assert desk.start(*grid, "launcher=joblib", "hydra.launcher.n_jobs=2", "out=joblib").wait() == 0
    desk.assert_same_rows("serial", "pool")
    desk.assert_same_rows("serial", "joblib")
    assert sorted(path.name for path in Path("joblib").iterdir()) == ["rows", "runs"]

    rows = desk.rows("serial")
    # Methods are compared on the same data, and no two other replicates share any.
    assert set(rows.groupby(["n", "replicate"])["first"].nunique()) == {1}
    assert rows["first"].nunique() == 12
    where = ["n=20", "centre=median", "replicate=3"]
    assert desk.cli("replay", "pool", "--where", *where, "--save", "one.npz").status == 0
    row = rows.query("n == 20 and centre == 'median' and replicate == 3").iloc[0]
    with np.load("one.npz") as saved:
        assert np.median(saved["x"]) ** 2 == row["loss"]
        expected = np.random.default_rng(row["replicate_seed"]).normal(size=20)
        np.testing.assert_array_equal(saved["x"], expected)


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        ("raise", "ArithmeticError: unlucky (toy.py, line"),
        ("exit", "SystemExit: 3"),
        ("die", "the worker died of signal 9"),
    ],
)
def test_a_failure_is_recorded_with_its_cause_and_retried(desk, monkeypatch, action, cause):
    monkeypatch.setenv("TOY", f"{action} at 20")
    answer = desk.run("n=10,20,30", "replicates=2", "workers=2", status=1)
    assert "2 of 6 replicates of toy failed" in answer.err
    assert cause in answer.err
    rows = desk.rows()
    assert rows["status"].tolist() == ["ok", "ok", "failed", "failed", "ok", "ok"]
    assert rows.query("n == 20")["error"].str.startswith(cause).all()
    monkeypatch.delenv("TOY")
    desk.calls()
    desk.run("n=10,20,30", "replicates=2")
    assert len(desk.calls()) == 2
    assert desk.rows()["status"].tolist() == ["ok"] * 6


def test_the_report_counts_failures_and_the_printed_command_replays_one(desk, monkeypatch):
    monkeypatch.setenv("TOY", "raise at 20")
    answer = desk.run("out=my results", "report=true", status=1)
    assert "6 replicates, 3 failed" in answer.out
    assert answer.out.endswith("Report: my results/report.html\n")
    replayed = desk.cli(*shlex.split(answer.err.splitlines()[-1])[1:])
    assert replayed.status == 1
    assert replayed.out.startswith("n=20 ")
    assert "in misbehave" in replayed.err


def test_a_killed_joblib_process_does_not_stop_the_sweep(desk, monkeypatch):
    monkeypatch.setenv("TOY", "kill the job at 20")
    run = desk.start("hydra/launcher=joblib", "jobs=2")
    assert "local workers finish its jobs" in run.communicate()[1]
    assert run.returncode == 0
    assert desk.rows()["status"].tolist() == ["ok"] * 6


@pytest.mark.parametrize(
    ("outcome", "cause"),
    [
        (None, "must return an Outcome"),
        ({"n": 1}, "'n', which cannot name a measure"),
        ({"x": np.ones(2)}, "put arrays in `arrays`"),
        (cv.Outcome({}, {"x": [None]}), "not Python objects"),
    ],
)
def test_an_outcome_that_cannot_be_stored_is_a_failure(desk, outcome, cause):
    desk.run("dry_run=true")
    import toy

    study = types.SimpleNamespace(Parameters=toy.Parameters, replicate=lambda p, seed: outcome)
    assert cause in cv.run_study(study, "out", replicates=1).rows["error"].item()


def task(shape, count, seconds=1.0, size=0.0):
    cost = cv.Cost(seconds, size, shape)
    return Task(Path(), Source(""), {"shape": shape}, list(range(count)), cost, {})


def test_workers_keep_to_their_shapes_until_only_shared_work_is_left():
    schedule = Schedule([task("a", 4, 3.0), task("b", 4, 2.0), task("c", 2, 1.0)], memory=1)
    last, taken = {0: None, 1: None}, {0: "", 1: ""}
    for worker in [0, 1] * 5:
        last[worker] = schedule.take(worker, last[worker])
        taken[worker] += last[worker].cost.shape
    assert taken == {0: "aaaac", 1: "bbbbc"}
    assert schedule.take(0, last[0]) is None


def test_a_worker_keeps_to_shapes_that_begin_like_those_it_has_compiled():
    tasks = [task((name, n), 1, n + ord(name) / 1000) for name in "ab" for n in (1, 2, 3)]
    schedule, taken = Schedule(tasks, memory=1), {0: "", 1: ""}
    for worker in (0, 1, 1, 0, 1, 0):
        taken[worker] += schedule.take(worker).cost.shape[0]
    assert taken == {0: "bbb", 1: "aaa"}


def test_large_replicates_wait_for_memory_while_small_ones_go_ahead():
    schedule = Schedule([task("large", 2, 9.0, size=6), task("small", 1, size=3)], memory=10)
    assert schedule.take(0).cost.shape == "large"
    assert schedule.take(1).cost.shape == "small"
    waiting = threading.Thread(target=schedule.take, args=(1,))
    waiting.start()
    waiting.join(0.1)
    assert waiting.is_alive()
    assert schedule.take(0).cost.shape == "large"
    waiting.join()


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(
    st.lists(st.tuples(st.integers(1, 30), st.floats(0, 100)), min_size=1, max_size=8),
    st.integers(1, 12),
)
def test_shares_hold_each_replicate_once_and_are_balanced(cells, count):
    tasks = [task(shape, replicates, seconds) for shape, (replicates, seconds) in enumerate(cells)]
    shares = share_out(tasks, count)
    shared = [(t.cost.shape, number) for share in shares for t in share for number in t.replicates]
    assert sorted(shared) == [(t.cost.shape, number) for t in tasks for number in t.replicates]
    assert len(shares) <= count
    loads = [sum(t.cost.seconds * len(t.replicates) for t in share) for share in shares]
    assert max(loads) <= 1.501 * sum(loads) / count + max(seconds for _, seconds in cells)
