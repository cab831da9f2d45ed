"""`clsverify falsify` on a user's study, whose counterexamples are known."""

import shlex

import pandas as pd
import pytest

import clsverify as cv

STUDY = """
import dataclasses
import math
from typing import Literal

import numpy as np

import clsverify as cv


@dataclasses.dataclass(frozen=True)
class Parameters:
    x: float = 1.0
    n: int = 4
    shape: Literal["flat", "peaked", "broken", "two words"] = "flat"
    shift: float = 0.0

    def __post_init__(self):
        if self.n > 900:
            raise cv.InputError("n is too large")


def replicate(p, seed):
    if p.shape == "broken":
        raise ValueError("no data")
    noise = np.random.default_rng(seed).normal(0, 0.01)
    # It exceeds 1 only for x from 23 to 40, a twenty-fifth of the range on a log scale.
    peak = 1.1 / (1 + math.log(p.x / 30) ** 2) if p.shape == "peaked" else 0.5
    return {"height": peak + noise + p.shift, "noise": noise}


def cost(p):
    return cv.Cost(1e-4 if p.n < 500 else 1e4)


def by_hand(rows):
    return cv.Finding("refuted" if (rows["x"] > 100).all() else "supported", "by hand")


BELOW = cv.at_most_rule("height", 1)
CHECKS = [
    cv.Check("hill", "low", "It stays below 1.", BELOW, control=True),
    cv.Check("hill", "low", "For x < 9.", BELOW, form="corrected", hypotheses={"x < 9": "x < 9"}),
    cv.Check("hill", "edge", "No drift.", cv.mean_rule("noise", (-math.inf, 0))),
    cv.Check("hill", "rate", "It falls.", cv.slope_rule("n ** -0.5", (-0.6, -0.4))),
    cv.Check("hill", "own", "x is small.", cv.Rule("By hand.", by_hand)),
]
"""
CONFIG = """\
module: hill.py
replicates: 4
blocks:
  main: {pin: {shape: flat}}
  raised: {role: control, pin: {shift: 2.0, shape: flat, replicates: 2}}
"""
WIDE = "x=interval(0.001,1000)"


@pytest.fixture
def falsify(desk):
    (desk.folder / "hill.py").write_text(STUDY)
    (desk.folder / "hill.yaml").write_text(CONFIG)

    def falsify(check, *words, trials=16):
        usual = ["experiment=hill.yaml", "out=out", "workers=0", "report=false", "replicates=8"]
        return desk.cli("falsify", "--check", check, "--trials", trials, *usual, *words)

    return falsify


def test_a_narrow_counterexample_is_found_confirmed_and_repeated(falsify, desk):
    answer = falsify("hill/low", WIDE, "shape=flat,peaked", trials=64)
    assert answer.status == 0 and "that case is refuted" in answer.out
    rows, searched = cv.load_results("out"), cv.load_results("out/search")
    assert 23 < rows["x"].iloc[0] < 40 and rows["role"].value_counts().tolist() == [8, 2]
    assert set(rows["replicate_seed"]).isdisjoint(searched["replicate_seed"])
    (command,) = (line for line in answer.out.splitlines() if "clsverify run" in line)
    desk.cli(*shlex.split(command)[1:], "out=again", "workers=0", "report=false")
    columns = ["role", "x", "shape", "replicate_seed", "height"]
    assert cv.load_results("again")[columns].equals(rows[columns])


def test_the_search_keeps_to_the_hypotheses(falsify):
    answer = falsify("hill/low/corrected", WIDE, "shape=peaked")
    assert "that case is supported" in answer.out and "outside the hypotheses" in answer.out
    assert cv.load_results("out/search")["x"].max() < 9


def test_the_unluckiest_case_of_a_true_statement_is_not_refuted(falsify):
    answer = falsify("hill/edge", WIDE, trials=32)
    assert pd.read_csv("out/search.csv")["margin"].min() < 0
    assert "No counterexample was confirmed" in answer.out


def test_cases_that_cannot_be_judged_are_counted(falsify):
    words = ["n=4,600,1000", "shape=broken,'two words'"]
    answer = falsify("hill/edge", *words)
    assert answer.status == 0 and "Judged 1 of the 6 cases" in answer.out
    outcomes = pd.read_csv("out/search.csv")["outcome"].value_counts().to_dict()
    assert outcomes == {"refused by the study": 2, "too costly": 2, "failed": 1, "judged": 1}
    assert set(cv.load_results("out")["shape"]) == {"two words"}


def test_a_search_that_judges_nothing_fails(falsify):
    answer = falsify("hill/edge", "shape=broken")
    assert answer.status == 1 and "no data" in answer.out and "nothing was tested" in answer.err


def test_a_slope_spans_its_interval_of_sizes(falsify):
    assert "that case is supported" in falsify("hill/rate", "n=interval(4,256)").out
    assert sorted(set(cv.load_results("out")["n"])) == [4, 16, 64, 256]


def test_a_rule_without_a_margin_is_searched_by_its_verdict(falsify):
    assert "that case is refuted" in falsify("hill/own", "x=interval(1,1000)").out


@pytest.mark.parametrize(
    ("check", "word", "message"),
    [
        ("hill/high", WIDE, "choose from hill/low/printed, hill/low/corrected"),
        ("hill/low", "x=interval(3,1)", "the lower first"),
        ("hill/low", "x=interval(1)", "write 'key=interval(low,high)'"),
        ("hill/low", "n=interval(1.5,3)", "whole number"),
        ("hill/low", "y=interval(1,2)", "unknown key 'y'"),
        ("hill/low", "shape=interval(1,2)", "give one of flat"),
        ("hill/low", "seed=1,2", "one seed"),
        ("hill/low", "--budget=0", "--budget"),
    ],
)
def test_bad_input_is_refused_before_any_work(falsify, desk, check, word, message):
    answer = falsify(check, word)
    assert answer.status == 2 and message in answer.err
    assert not (desk.folder / "out").exists()
