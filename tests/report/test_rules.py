"""Verdict rules on synthetic rows whose slope, mean or tail is known."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import clsverify as cv
from clsverify.study import frequency_rules, rules

SIZES = [64, 128, 256, 512]


def power_law(rng, slope, replicates=8, noise=0.1, sizes=SIZES):
    n = np.repeat(sizes, replicates)
    y = n**slope * rng.gamma(noise**-2, noise**2, len(n))
    return pd.DataFrame({"n": n, "y": y})


def tally(rule, make, trials):
    rng = np.random.default_rng(0)
    return Counter(rule.decide(make(rng)).verdict for _ in range(trials))


def test_slope_is_least_squares_on_the_log_means():
    rows = power_law(np.random.default_rng(1), -0.7)
    expected = np.polyfit(np.log(SIZES), np.log(rows.groupby("n")["y"].mean()), 1)[0]
    assert cv.estimate_slope(rows, "y").value == pytest.approx(expected)


def test_slope_intervals_cover_the_true_slope_95_times_in_100():
    rng = np.random.default_rng(2)
    ends = [cv.estimate_slope(power_law(rng, -0.5, 4, 0.2), "y").interval() for _ in range(600)]
    assert 0.925 <= np.mean([low <= -0.5 <= high for low, high in ends]) <= 0.975


@pytest.mark.parametrize(("slope", "verdict"), [(-0.5, "supported"), (0, "refuted")])
def test_clear_slopes_get_the_right_verdict(slope, verdict):
    rule = cv.slope_rule("y", (-0.6, -0.4))
    assert tally(rule, lambda rng: power_law(rng, slope, noise=0.05), 50) == {verdict: 50}


def test_a_slope_on_the_boundary_is_rarely_supported_and_never_refuted():
    found = tally(cv.slope_rule("y", (-np.inf, -0.4)), lambda rng: power_law(rng, -0.4), 400)
    assert found["refuted"] == 0
    assert found["supported"] <= stats.binom.ppf(0.999, 400, 0.025)


@pytest.mark.parametrize(
    ("rule", "make", "level"),
    [
        (
            lambda: cv.near_rule("y", 0, 1, exact=True, skewness=0),
            lambda rng: pd.DataFrame({"y": rng.standard_normal(5)}),
            0.1,
        ),
        (lambda: cv.slope_rule("y", (-0.5, -0.5)), lambda rng: power_law(rng, -0.5), 0.1),
    ],
)
def test_true_statements_are_refuted_at_the_stated_level(monkeypatch, rule, make, level):
    # A rate of 1e-5 cannot be observed, so the same code is run at a level that can.
    monkeypatch.setattr(rules, "REFUTE", level)
    low, high = stats.binom.interval(0.999, 400, level)
    assert low / 2 <= tally(rule(), make, 400)["refuted"] <= high


@pytest.mark.parametrize(
    "options", [{"sizes": [64, 128]}, {"replicates": 1}, {"replicates": 2, "noise": 1.0}]
)
def test_too_little_data_for_a_slope_is_inconclusive(options):
    rule = cv.slope_rule("y", (-0.6, -0.4))
    assert tally(rule, lambda rng: power_law(rng, -0.5, **options), 20) == {"inconclusive": 20}


def test_a_limit_tolerates_a_bias_that_refutes_an_exact_form():
    rows = pd.DataFrame({"y": 1.03 + 0.01 * np.random.default_rng(0).standard_normal(30)})
    assert cv.near_rule("y", 1, 0.05).decide(rows).verdict == "supported"
    assert cv.near_rule("y", 1, 0.05, exact=True).decide(rows).verdict == "refuted"
    assert cv.near_rule("y", 1, 0.05).decide(rows.head(2)).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("sure", "possible", "total", "verdict"),
    [
        (0, 0, 59, "supported"),
        (0, 0, 58, "inconclusive"),
        (0, 9, 100, "inconclusive"),
        (4, 4, 4, "refuted"),
        (3, 3, 3, "inconclusive"),
        (0, 50, 50, "inconclusive"),
    ],
)
def test_exceedances_are_judged_by_exact_binomial_limits(sure, possible, total, verdict):
    rows = pd.DataFrame({"sure": np.arange(total) < sure, "maybe": np.arange(total) < possible})
    assert cv.exceedance_rule("sure", 0.05, "maybe").decide(rows).verdict == verdict


def normal_tail(rng, sd, draws, bound):
    """Counts of |Z|·sd beyond 1, 2, 3 and 4, with the given bounds."""
    beyond = 2 * stats.norm.sf(np.arange(1, 5) / sd)
    counts = rng.multinomial(draws, -np.diff([1, *beyond, 0]))[::-1].cumsum()[::-1][1:]
    return pd.DataFrame([{"draws": draws, **cv.spread(count=counts, bound=bound)}])


HOEFFDING = 2 * np.exp(-(np.arange(1, 5) ** 2) / 2)


@pytest.mark.parametrize(
    ("sd", "draws", "bound", "verdict"),
    [
        (1, 10**6, HOEFFDING, "supported"),
        (1.3, 10**6, HOEFFDING, "refuted"),
        (1, 20, HOEFFDING, "inconclusive"),
        (1, 10**6, [1, 2, 3, 4], "vacuous"),
    ],
)
def test_known_tails_get_the_right_verdict(sd, draws, bound, verdict):
    rule = cv.tail_rule("count", "draws", "bound")
    assert tally(rule, lambda rng: normal_tail(rng, sd, draws, bound), 20) == {verdict: 20}


def test_a_tail_that_equals_its_bound_is_refuted_no_more_often_than_stated(monkeypatch):
    monkeypatch.setattr(frequency_rules, "REFUTE", 0.1)
    exact = 2 * stats.norm.sf(np.arange(1, 5))
    rule = cv.tail_rule("count", "draws", "bound")
    found = tally(rule, lambda rng: normal_tail(rng, 1, 10**6, exact), 200)
    assert 0 < found["refuted"] <= stats.binom.ppf(0.999, 200, 0.1)
    assert found["supported"] <= 10


@pytest.mark.parametrize(("count", "trials"), [(0, 50), (3, 10**6), (17, 40), (40, 40)])
def test_binomial_intervals_match_scipy(count, trials):
    expected = stats.binomtest(count, trials).proportion_ci()
    assert cv.binomial_interval(count, trials) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("known", [False, True])
@pytest.mark.parametrize(
    ("law", "draws", "verdict"),
    [
        ([0.5, 0.3, 0.2], 10**5, "supported"),
        ([0.48, 0.32, 0.2], 10**5, "refuted"),
        ([0.5, 0.3, 0.2], 50, "inconclusive"),
    ],
)
def test_equal_and_unequal_laws(law, draws, verdict, known):
    def make(rng):
        other = [0.5, 0.3, 0.2] if known else rng.multinomial(draws, [0.5, 0.3, 0.2])
        return pd.DataFrame([cv.spread(a=rng.multinomial(draws, law), b=other)])

    assert tally(cv.same_law_rule("a", "b", known=known), make, 10) == {verdict: 10}


@pytest.mark.parametrize(
    ("values", "verdict"),
    [([0, -1e-12], "supported"), ([0, 1e-3], "refuted"), ([0, np.nan], "inconclusive")],
)
def test_one_counterexample_refutes_an_identity_or_an_inequality(values, verdict):
    rows = pd.DataFrame({"y": values})
    assert cv.identity_rule("y").decide(rows).verdict == verdict
    assert cv.at_most_rule("y", 0).decide(rows).verdict == verdict


def study_rows(control=1.0, failures=0):
    rows = pd.DataFrame(
        {
            "role": ["check"] * 40 + ["control"],
            "kind": ["a"] * 20 + ["b"] * 20 + ["c"],
            "seed": 0,
            "replicate": range(41),
            "y": [0.0] * 40 + [control],
            "converged": [False] + [True] * 40,
            "status": "ok",
        }
    )
    rows.loc[20 : 19 + failures, ["status", "y"]] = "failed", np.nan
    return rows


CHECK = cv.Check("claim", "zero", "y is zero.", cv.identity_rule("y"), control=True)


def test_each_case_is_judged_alone_and_unconverged_rows_are_named():
    verdicts = cv.judge(study_rows(), [CHECK])
    assert verdicts[["case", "role", "verdict"]].to_numpy().tolist() == [
        ["kind=a", "check", "supported"],
        ["kind=b", "check", "supported"],
        ["kind=c", "control", "refuted"],
    ]
    assert "1 unconverged, included" in verdicts["evidence"][0]


@pytest.mark.parametrize(
    ("rows", "reason"), [(study_rows(control=0), "not refuted"), (study_rows()[:40], "not run")]
)
def test_a_check_without_a_refuted_control_is_inconclusive(rows, reason):
    checks = cv.judge(rows, [CHECK]).query("role == 'check'")
    assert set(checks["verdict"]) == {"inconclusive"}
    assert checks["evidence"].str.endswith(reason).all()


@pytest.mark.parametrize(("failures", "verdict"), [(1, "supported"), (2, "inconclusive")])
def test_failures_are_counted_and_many_void_a_verdict(failures, verdict):
    line = cv.judge(study_rows(failures=failures), [CHECK]).iloc[1]
    assert line["verdict"] == verdict
    assert f"{failures} of 20 replicates failed" in line["evidence"]
