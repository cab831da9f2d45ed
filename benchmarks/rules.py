"""The error rates of every verdict rule, on binary, skewed and heavy-tailed outcomes.

    python benchmarks/rules.py            # about two minutes
    python benchmarks/rules.py --quick

Each statement is put on the edge of its range, where errors are likeliest. A false refutation
should then have probability 1e-5, and a false support 0.05, at most. Rates as small as 1e-5 take
millions of trials, so means and slopes go through the rules' interval functions in bulk, and the
rules for counts are summed exactly over the counts.
"""

import argparse
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

import clsverify as cv
from clsverify.study.intervals import SKEWNESS, mean_intervals
from clsverify.study.rules import REFUTE, SUPPORT, slope_interval
from clsverify.study.summary import Estimate, fit_slopes

LAWS = {
    "normal": stats.norm(10),
    "0/1, mean 0.95": stats.bernoulli(0.95),
    "0/1, mean 0.5": stats.bernoulli(0.5),
    "Poisson(0.7)": stats.poisson(0.7),
    "exponential": stats.expon(),
    "lognormal": stats.lognorm(1),
    "Student's t, 3 degrees": stats.t(3, 30),
    "Pareto, index 2.5": stats.pareto(2.5),
    "Pareto, index 1.5": stats.pareto(1.5),
}
REPLICATES = (8, 32)
SIZES = (64, 128, 256)
CHUNK = 50_000
SUPPORT_TRIALS = 20_000

Ends = tuple[np.ndarray, np.ndarray]
Line = tuple[Any, ...]


def student(samples: np.ndarray, outside: float) -> Ends:
    reach = stats.t.isf(outside / 2, samples.shape[1] - 1) * stats.sem(samples, axis=1)
    return samples.mean(axis=1) - reach, samples.mean(axis=1) + reach


def error_rates(
    draw: Callable[[int], Any], interval: Callable[[Any, float], Ends], truth: float, trials: int
) -> tuple[float, float]:
    """How often the truth is refuted, and the worse side's rate of false support."""
    refuted = 0
    for _ in range(trials // CHUNK):
        low, high = interval(draw(CHUNK), REFUTE)
        refuted += np.sum((low > truth) | (high < truth))
    low, high = interval(draw(SUPPORT_TRIALS), SUPPORT)
    return refuted / trials, max(np.mean(low > truth), np.mean(high < truth))


def slopes(cells: list[np.ndarray], outside: float) -> Any:
    with np.errstate(all="ignore"):  # A cell of zeros has no slope, and gets no verdict.
        return slope_interval(Estimate(*fit_slopes(SIZES, cells)), outside)


def means_and_slopes(
    name: str, law: Any, count: int, trials: int, rng: np.random.Generator
) -> list[Line]:
    def draw(rows: int) -> np.ndarray:
        return law.rvs((rows, count), random_state=rng).astype(float)

    def widened(samples: np.ndarray, outside: float) -> Ends:
        return mean_intervals(samples, outside, SKEWNESS)

    found = {
        "Student": error_rates(draw, student, law.mean(), max(CHUNK, trials // 5)),
        "mean_rule": error_rates(draw, widened, law.mean(), trials),
        "slope_rule": error_rates(lambda rows: [draw(rows) for _ in SIZES], slopes, 0, trials),
    }
    return [(rule, name, count, *rates) for rule, rates in found.items()]


def limits(name: str, law: Any, count: int, trials: int, rng: np.random.Generator) -> list[Line]:
    """A level mean, just on the edge of the tolerance."""
    tolerance = 2 * (law.isf(0.01) - law.ppf(0.01) or 1)
    sizes = np.repeat(SIZES, count)
    tallies = []
    for side in (-1, 1):
        rule = cv.limit_rule("y", law.mean() + side * tolerance, tolerance, explained=True)
        samples = law.rvs((trials, len(sizes)), random_state=rng)
        verdicts = [rule.decide(pd.DataFrame({"n": sizes, "y": y})).verdict for y in samples]
        tallies.append([verdicts.count(word) / trials for word in ("refuted", "supported")])
    return [("limit_rule", name, count, *np.max(tallies, axis=0))]


def exact_rates(
    rule: cv.Rule, row: Callable[[int], pd.DataFrame], law: Any, counts: np.ndarray
) -> tuple[float, float]:
    verdicts = np.array([rule.decide(row(count)).verdict for count in counts])
    chances = law.pmf(counts)
    return chances[verdicts == "refuted"].sum(), chances[verdicts == "supported"].sum()


def counting_rules() -> list[Line]:
    def events(total: int) -> Callable[[int], pd.DataFrame]:
        return lambda count: pd.DataFrame({"event": np.arange(total) < count})

    def tail(count: int) -> pd.DataFrame:
        return pd.DataFrame([{"draws": 10_000, **cv.spread(count=[count], bound=[0.01])}])

    def coins(count: int) -> pd.DataFrame:
        return pd.DataFrame([cv.spread(a=[count, 20_000 - count], b=[0.95, 0.05])])

    lines = []
    for total in (59, 400):
        rule, law = cv.exceedance_rule("event", 0.05), stats.binom(total, 0.05)
        rates = exact_rates(rule, events(total), law, np.arange(min(total, 80) + 1))
        lines.append(("exceedance_rule", "0/1, mean 0.05", total, *rates))
    rule, law = cv.tail_rule("count", "draws", "bound"), stats.binom(10_000, 0.01)
    lines.append(("tail_rule", "tail 0.01", 10_000, *exact_rates(rule, tail, law, np.arange(200))))
    rule = cv.same_law_rule("a", "b", known=True)
    equal, apart = (
        exact_rates(rule, coins, stats.binom(20_000, chance), np.arange(18_300, 19_300))
        for chance in (0.95, 0.93)
    )
    return [*lines, ("same_law_rule", "0/1, mean 0.95", 20_000, equal[0], apart[1])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    trials, limit_trials = (CHUNK, 50) if arguments.quick else (1_000_000, 400)
    rng, lines = np.random.default_rng(arguments.seed), counting_rules()
    for name, law in LAWS.items():
        for count in REPLICATES:
            lines += means_and_slopes(name, law, count, trials, rng)
        lines += limits(name, law, REPLICATES[0], limit_trials, rng)
    columns = ["rule", "outcome", "draws", "false refutation", "false support"]
    table = pd.DataFrame(lines, columns=columns).sort_values("rule", kind="stable")
    print(table.to_string(index=False, float_format=lambda rate: f"{rate:.2g}"))
    print(f"{trials:,} trials for means and slopes, and {2 * limit_trials:,} for limits.")


if __name__ == "__main__":
    main()
