"""Verdict rules on synthetic rows whose slope, mean or tail is known."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import clsverify as cv
from clsverify.study import frequency_rules, intervals, rules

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
            lambda rng: pd.DataFrame({"y": rng.standard_normal(40)}),
            0.1,
        ),
        (lambda: cv.slope_rule("y", (-0.5, -0.5)), lambda rng: power_law(rng, -0.5), 0.1),
    ],
)
def test_true_statements_are_refuted_at_the_stated_level(monkeypatch, rule, make, level):
    # A rate of 1e-5 cannot be observed, so the same code is run at a level that can.
    monkeypatch.setattr(rules, "REFUTE", level)
    low, high = stats.binom.interval(0.999, 400, level)
    assert low <= tally(rule(), make, 400)["refuted"] <= high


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


def test_eight_agreeing_draws_neither_support_a_tight_range_nor_refute_the_truth():
    rows = pd.DataFrame({"y": [1] * 8})
    assert cv.mean_rule("y", (0.99, np.inf)).decide(rows).verdict == "inconclusive"
    assert cv.near_rule("y", 0.95, 0.01, exact=True).decide(rows).verdict == "inconclusive"
    assert cv.mean_rule("y", (0.99, np.inf)).decide(pd.concat([rows] * 50)).verdict == "supported"
    assert cv.mean_rule("1 - y", (0.9, 1)).decide(pd.concat([rows] * 8)).verdict == "refuted"


@pytest.mark.parametrize("values", [[5.0] * 8, [0.1 + 0.2, 0.3] * 4])
def test_a_constant_outcome_gives_no_verdict_on_its_mean(values):
    for rule in (cv.mean_rule("y", (0, 10)), cv.near_rule("y", 4.75, 1, exact=True)):
        assert rule.decide(pd.DataFrame({"y": values})).verdict == "inconclusive"


def test_a_slope_of_draws_that_all_agree_has_an_error():
    rows = pd.DataFrame({"n": np.repeat(SIZES, 4), "y": 1})
    assert cv.slope_rule("y", (-0.01, 0.01)).decide(rows).verdict == "inconclusive"
    assert cv.slope_rule("y", (-np.inf, -0.1)).decide(rows).verdict == "inconclusive"
    assert cv.slope_rule("n ** -0.5", (-0.51, -0.49)).decide(rows).verdict == "supported"


@pytest.mark.parametrize(
    "law",
    [stats.bernoulli(0.95), stats.poisson(0.7), stats.skellam(0.2, 0.2), stats.expon()],
    ids=lambda law: law.dist.name,
)
@pytest.mark.parametrize("count", [3, 8, 32])
def test_error_rates_on_discrete_and_skewed_outcomes(law, count):
    samples = law.rvs((10_000, count), random_state=0).astype(float)
    low, high = intervals.mean_intervals(samples, rules.REFUTE, intervals.SKEWNESS)
    assert np.sum((low > law.mean()) | (high < law.mean())) <= 1
    if law.dist.name in ("bernoulli", "expon"):
        low, high = intervals.mean_intervals(samples, rules.SUPPORT, intervals.SKEWNESS)
        assert max(np.mean(low > law.mean()), np.mean(high < law.mean())) < 0.06


def test_the_interval_moves_with_the_units_of_the_outcome():
    rng = np.random.default_rng(0)
    for _ in range(30):
        values = rng.gamma(1, size=12).round(rng.integers(1, 4))
        scale, shift = 10 ** rng.uniform(-150, 150), rng.normal()
        ends = np.array(cv.mean_interval(values))
        assert ends[0] < values.mean() < ends[1]
        assert cv.mean_interval(-scale * (values + shift)) == pytest.approx(
            -scale * (ends[::-1] + shift), rel=1e-9, abs=0
        )


def test_a_mean_clearly_outside_its_range_is_refuted_or_said_to_be_outside():
    rows = pd.DataFrame({"y": 1.77 + 0.06 * np.random.default_rng(0).standard_normal(32)})
    assert cv.mean_rule("y", (0.75, 1.5)).decide(rows).verdict == "refuted"
    assert "not between 0.75 and 1.5" in cv.mean_rule("y", (0.75, 1.5)).decide(rows[:4]).evidence


def approaching(mean, sizes=(16, 64, 256, 1024)):
    n = np.repeat(sizes, 30)
    return pd.DataFrame({"n": n, "y": mean(n) + np.random.default_rng(0).normal(0, 0.01, len(n))})


@pytest.mark.parametrize(
    ("mean", "explained", "verdict"),
    [
        (lambda n: 1 + 20 / n, False, "supported"),
        (lambda n: 1 + 8 / n**0.5, True, "inconclusive"),
        (lambda n: 1 + n / 25_000, False, "inconclusive"),
        (lambda n: 2 + 1 / n, False, "inconclusive"),
        (lambda n: 2 + 1 / n, True, "refuted"),
        (lambda n: 0 * n, "n > 1", "refuted"),
    ],
)
def test_a_limit_is_refuted_only_by_a_plateau_that_theory_explains(mean, explained, verdict):
    rule = cv.limit_rule("y", 1, 0.05, explained=explained)
    assert rule.decide(approaching(mean)).verdict == verdict
    assert rule.decide(approaching(mean, (256, 1024))).verdict == "inconclusive"


def test_growth_at_small_sizes_refutes_a_limit_only_in_a_control():
    rows = power_law(np.random.default_rng(0), 0.5)
    rule = cv.about_limit(cv.slope_rule("y", (-np.inf, -0.1)))
    assert rule.decide(rows.assign(role="check")).verdict == "inconclusive"
    assert rule.decide(rows.assign(role="control")).verdict == "refuted"


@pytest.mark.parametrize(
    "rule",
    [
        cv.at_most_rule("y", 0),
        cv.at_most_rule(0, "-y"),
        cv.at_most_rule("y + 5", "5 + 0 * y"),
        cv.mean_rule("y", (-np.inf, 0)),
        cv.exceedance_rule("y > 0", 0.05),
        cv.exceedance_rule("0 < y", 0.05),
    ],
)
def test_margins_fall_steadily_and_change_sign_where_the_statement_breaks(rule):
    noise = np.random.default_rng(0).normal(0, 0.01, 10)
    shifts = [-3, -1, -0.1, 0.1, 1, 3]
    margins = np.array([rule.decide(pd.DataFrame({"y": y + noise})).margin for y in shifts])
    assert (np.diff(margins) < 0).all() and (np.abs(margins) < 1).all()
    assert np.sign(margins).tolist() == [1, 1, 1, -1, -1, -1]


def test_an_event_with_a_missing_side_may_have_happened():
    rows = pd.DataFrame({"y": [np.nan] * 100})
    assert cv.exceedance_rule("y > 1", 0.05).decide(rows).verdict == "inconclusive"


def test_nothing_pools_unlike_cells_unless_told_to():
    rows = power_law(np.random.default_rng(0), -0.5).assign(**cv.spread(count=[1], bound=[0.5]))
    rows.insert(1, "replicate", np.arange(len(rows)) % 8)
    rows.insert(0, "manifold", ["a", "b"] * 16)
    one_size = rows[rows["n"] == 64]
    attempts = [
        lambda: cv.estimate_slope(rows, "y"),
        lambda: cv.tail_table(one_size, "count", 10),
        lambda: cv.slope_rule("y", (-1, 0)).decide(rows),
        lambda: cv.limit_rule("y", 0, 1).decide(rows),
        lambda: cv.mean_rule("y", (0, 1)).decide(one_size),
        lambda: cv.exceedance_rule("y > 1", 0.5).decide(one_size),
        lambda: cv.tail_rule("count", 10, "bound").decide(one_size),
        lambda: cv.same_law_rule("count", "count").decide(one_size),
    ]
    for attempt in attempts:
        with pytest.raises(cv.InputError, match="differ in manifold"):
            attempt()
    pooled = cv.estimate_slope(rows, "y", across=["manifold"])
    assert pooled == cv.estimate_slope(rows.drop(columns="manifold"), "y")
    measured = rows.drop(columns="manifold").assign(area=rows["n"] ** 2)
    assert cv.estimate_slope(measured, "y", "area").value == pytest.approx(pooled.value / 2)
