"""--precision stops where theory says it can, and its intervals keep their coverage."""

import numpy as np
import pytest
from scipy import stats

import clsverify as cv
from clsverify.sweep import precision, store


def half_width(rows):
    low, high = cv.estimate_slope(rows, "loss").interval()
    return (high - low) / 2


def test_a_slope_gets_its_precision_from_the_outer_sizes_and_resumes(desk):
    words = ("n=10,40,160", "--precision", "loss=0.1")
    assert "met by 1 of 1" in desk.run(*words).err
    rows = cv.load_results("out")
    assert half_width(rows) <= 0.1
    counts = rows.groupby("n").size()
    assert counts[40] == precision.FIRST_REPLICATES
    # A squared normal has relative variance 2, so equal costs need this many at each end.
    needed = 2 * 2 * (1.96 / 0.1 / np.log(16)) ** 2
    assert needed < counts[10] + counts[160] <= 2 * precision.MAX_REPLICATES
    desk.calls()
    desk.run(*words)
    assert not desk.calls()
    max(store.list_parts(desk.folder / "out"), key=lambda path: path.stat().st_size).unlink()
    desk.run(*words)
    for _, cell in cv.load_results("out").groupby("n"):
        assert cell["replicate"].tolist() == list(range(len(cell)))


def test_without_a_slope_each_mean_gets_it_and_controls_are_left_alone(desk):
    desk.write("toy.yaml", "module: toy.py\nblocks: {a: {}, b: {role: control, replicates: 2}}")
    desk.run("scale=1,5", "--precision=loss=0.25")
    table = cv.summarise(cv.load_results("out"), ["loss"])
    checks = table.query("role == 'check'")
    assert (1.96 * checks["loss_se"] / checks["loss"] < 0.25).tolist() == [True, True]
    assert table.query("role == 'control'")["replicates"].tolist() == [2, 2]


def test_the_cap_ends_a_goal_that_cannot_be_met(desk, monkeypatch):
    monkeypatch.setenv("TOY", "raise at 20")
    answer = desk.run("--precision=first=0.01", "--max-replicates=50", status=1)
    assert "not met for n=10" in answer.err
    assert "at the cap of 50" in answer.err
    assert desk.rows().groupby("n").size().tolist() == [50, precision.FIRST_REPLICATES]
    assert "choose from first, loss" in desk.run("--precision=los=0.1", "n=10", status=2).err


def test_replicates_go_where_they_shrink_the_interval_most_per_second():
    sample = 1 + 0.5 * stats.norm.ppf(np.linspace(0.005, 0.995, 100))
    weights, seconds = precision.slope_weights([1, 2, 4]), np.array([1.0, 1.0, 4.0])
    counts = precision.next_counts([sample] * 3, weights, seconds, 0.07, 1000)
    assert counts[1] == 100
    assert counts[0] / counts[2] == pytest.approx(2, rel=0.02)


def test_a_rare_event_that_has_not_happened_yet_does_not_pass_for_certainty():
    assert precision.next_counts([np.ones(60)], np.ones(1), np.ones(1), 0.02, 1000) > 60


def test_the_interval_covers_at_the_moment_of_stopping():
    rng, covered, runs = np.random.default_rng(0), 0, 600
    for _ in range(runs):
        values, count, last = rng.gamma(4, 1 / 4, 1000), precision.FIRST_REPLICATES, 0
        while count > last:
            last = count
            (count,) = precision.next_counts([values[:count]], np.ones(1), np.ones(1), 0.2, 1000)
        covered += stats.ttest_1samp(values[:count], 1).pvalue > 0.05
    assert stats.binomtest(covered, runs, 0.95, alternative="less").pvalue > 0.01
